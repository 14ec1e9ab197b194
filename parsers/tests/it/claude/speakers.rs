//! Which of the text that is sent in the user's name is the user's.

use compaudit_parsers::Role;
use serde_json::json;

use super::log::Log;
use crate::scratch::texts_where;

const REJECTED: &str = "The user doesn't want to proceed with this tool use. So, the user said:\n";

fn typed(log: Log) -> Vec<String> {
    let session = log.read();
    texts_where(&session, &session.live, |role| *role == Role::User)
}

#[test]
fn what_a_harness_or_another_agent_wrote_is_not_the_users() {
    for text in [
        "Tool loaded.",
        "<agent-notification>\n<agent-id>a1</agent-id>\n</agent-notification>",
        "Another Claude session sent a message:\n<teammate-message>Merge.</teammate-message>\nReply.",
        "<agent-message from=\"lead\">\nMerge.\n</agent-message>",
        "Stop hook feedback:\nRun the tests.",
        "Operation stopped by hook: The till is locked.",
    ] {
        assert_eq!(typed(Log::new().user(text)), [""; 0], "{text}");
    }
}

#[test]
fn a_command_that_the_user_ran_is_told_from_a_request() {
    let session = Log::new().user("<bash-input>git push</bash-input>").user("git pull").read();
    let are_commands = session.live.iter().map(|id| session.entries.is_command(id));
    assert_eq!(Vec::from_iter(are_commands), [true, false]);
}

#[test]
fn a_hosts_orders_are_split_off_on_either_side_of_a_prompt() {
    let orders = "<system-instruction>\nRename the branch.\n</system-instruction>";
    let reminder = "<system-reminder>Be brief.</system-reminder>";
    for text in [format!("{orders}\n\nMend it."), format!("Mend it.\n\n{orders}\n{reminder}\n")] {
        assert_eq!(typed(Log::new().user(&text)), ["Mend it."]);
    }
}

#[test]
fn what_a_record_says_of_its_origin_counts_for_more_than_its_wording() {
    assert_eq!(typed(Log::new().user("Go on.").with(json!({"promptSource": "system"}))), [""; 0]);
    for origin in [json!({"promptSource": "typed"}), json!({"origin": {"kind": "human"}})] {
        assert_eq!(typed(Log::new().user("Tool loaded.").with(origin)), ["Tool loaded."]);
    }
    let queued = json!({"type": "queued_command", "prompt": "Merge.", "origin": {"kind": "peer"}});
    assert_eq!(typed(Log::new().attachment(queued)), [""; 0]);
}

#[test]
fn a_denial_through_the_sdk_is_a_refusal_and_may_be_in_the_users_words() {
    let denied = |holds: bool| {
        let about =
            json!({"holdsPersonsWords": holds, "permissionDecision": {"source": "user_reject"}});
        Log::new().call("c").error("c", "Not that file.").with(about)
    };
    assert_eq!(typed(denied(true)), ["Not that file."]);
    assert_eq!(typed(denied(false)), [""; 0]);
    for session in [denied(true).read(), denied(false).read()] {
        assert!(session.entries.iter().any(|(_, entry)| entry.refused));
    }
}

#[test]
fn of_the_note_about_clarifying_only_the_answers_are_the_users() {
    let note = "The user wants to clarify these questions.\n    Ask them.\n\n    Questions asked:\n\
        - \"Where?\"\n  Answer: here\n  User notes: for now\n- \"When?\"\n  (No answer provided)\n\n\
        Note: The user's next message may contain a correction.";
    let log = Log::new().call("c").error("c", &format!("{REJECTED}{note}"));
    assert_eq!(typed(log), ["here", "for now"]);
}
