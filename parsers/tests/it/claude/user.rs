//! What the user said or decided other than in a prompt.

use compaudit_parsers::{Role, Session, approved_plan};
use serde_json::json;

use super::log::Log;
use crate::scratch::texts_where;

impl Log {
    fn queue(self, operation: &str, content: Option<&str>) -> Self {
        self.line(json!({"type": "queue-operation", "operation": operation, "content": content}))
    }
}

fn working(release: &str) -> Log {
    Log::new().all(json!({"version": release})).user("start").call("c")
}

fn typed(session: &Session) -> Vec<String> {
    texts_where(session, &session.live, |role| *role == Role::User)
}

fn plan(log: Log) -> Option<String> {
    let session = log.read();
    approved_plan(&session.entries, session.live.iter()).map(|plan| plan.text)
}

#[test]
fn a_queued_message_is_the_users_once_the_model_got_it() {
    let log = working("2.1.40")
        .queue("enqueue", Some("never mind"))
        .queue("popAll", Some("never mind"))
        .queue("enqueue", Some("<task-notification>done</task-notification>"))
        .queue("enqueue", Some("/compact"))
        .queue("enqueue", Some("keep the tests"))
        .queue("remove", None)
        .queue("remove", None)
        .result("c", "out")
        .reply("fine");
    let session = log.read();
    assert_eq!(typed(&session), ["start", "keep the tests"]);
    let message = session.live.iter().find(|&id| session.entries.text(id) == "keep the tests");
    assert!(session.locate(session.entries[message.unwrap()].stamp).to_string().ends_with(":7"));
}

#[test]
fn a_queued_message_that_has_a_row_of_its_own_counts_once() {
    let prompt =
        working("2.1.40").queue("enqueue", Some("next")).queue("dequeue", None).user("next");
    assert_eq!(typed(&prompt.queue("remove", None).reply("fine").read()), ["start", "next"]);
    let attached = working("2.1.120")
        .queue("enqueue", Some("next"))
        .queue("remove", None)
        .attachment(json!({"type": "queued_command", "prompt": "next"}));
    assert_eq!(typed(&attached.read()), ["start", "next"]);
}

#[test]
fn an_answer_to_a_question_is_the_users_and_knows_its_question() {
    let asked = json!({"questions": [{"question": "Which port?"}]});
    let result = r#"User has answered your questions: "Which port?"="not 80". You can now go on."#;
    let session = Log::new().tool("q", "AskUserQuestion", asked).result("q", result).read();
    assert_eq!(typed(&session), ["not 80"]);
    let answer = session.live.iter().last().unwrap();
    assert_eq!(session.entries.question(answer), Some("Which port?"));
}

#[test]
fn only_a_call_that_the_user_stopped_is_refused() {
    let session = Log::new()
        .call("a")
        .error("a", "The user doesn't want to proceed with this tool use.")
        .call("b")
        .error("b", "Exit code 1")
        .read();
    let refused = session.live.iter().filter(|&id| session.entries[id].refused);
    let refused: Vec<_> = refused.map(|id| session.entries.text(id)).collect();
    assert_eq!(refused, ["The user doesn't want to proceed with this tool use."]);
}

#[test]
fn a_command_that_the_user_interrupted_is_refused_although_it_has_an_exit_code() {
    let result = "Exit code 137\n[Request interrupted by user for tool use]\nrunning 3 tests";
    let session = Log::new().call("a").error("a", result).read();
    assert!(session.entries[session.live.iter().last().unwrap()].refused);
}

#[test]
fn the_plan_is_the_last_that_was_approved_in_the_wording_that_was_approved() {
    let ask = |log: Log, id, text| log.tool(id, "ExitPlanMode", json!({"plan": text}));
    let first = || ask(Log::new(), "a", "One.\nTwo.").result("a", "User has approved your plan.");
    assert_eq!(plan(ask(first(), "b", "Other.").error("b", "Refused.")).unwrap(), "One.\nTwo.");
    let edited = "User has approved your plan.\n\n## Approved Plan (edited by user):\nThree.";
    assert_eq!(plan(ask(first(), "b", "Other.").result("b", edited)).unwrap(), "Three.");
    assert_eq!(plan(first().user("Implement the following plan:\n\nFour.")).unwrap(), "Four.");
}

#[test]
fn a_plan_may_be_only_in_the_file_that_the_agent_wrote() {
    let log = Log::new()
        .tool(
            "w",
            "Write",
            json!({"file_path": "/home/dev/.claude/plans/a.md", "content": "Steps."}),
        )
        .tool("e", "ExitPlanMode", json!({}))
        .result("e", "User has approved exiting plan mode.");
    assert_eq!(plan(log).unwrap(), "Steps.");
}

#[test]
fn a_proposed_plan_counts_only_once_it_is_acted_on() {
    let proposed = || Log::new().reply("<proposed_plan>\nSteps.\n</proposed_plan>");
    assert_eq!(plan(proposed().user("Why?")), None);
    assert_eq!(plan(proposed().user("Implement the plan.")).unwrap(), "Steps.");
    let edits = proposed().user("Go.").tool("e", "Edit", json!({"file_path": "a.rs"}));
    assert_eq!(plan(edits).unwrap(), "Steps.");
}

/// The text of the entry at which a monitor ended, after these lines.
fn end_of_monitor(then: impl Fn(Log) -> Log) -> Option<String> {
    let log = working("2.1.40").tool("m", "Monitor", json!({}));
    let session =
        then(log.result("m", "Monitor started (task b1x, timeout 9ms).").reply("wait")).read();
    Some(session.entries.text(session.tasks[0].ended?).into_owned())
}

fn notification(inside: &str) -> String {
    format!("<task-notification>\n<task-id>b1x</task-id>\n{inside}\n</task-notification>")
}

#[test]
fn a_monitor_ends_when_it_times_out_and_not_at_any_other_event() {
    let timed_out = notification("<event>[Monitor timed out]</event>");
    assert_eq!(end_of_monitor(|log| log.user(&timed_out)), Some(timed_out.clone()));
    assert_eq!(end_of_monitor(|log| log.user(&notification("<event>timed out</event>"))), None);
}

#[test]
fn a_task_ends_at_a_notification_that_is_only_in_the_queue() {
    let done = notification("<status>completed</status>");
    let of_agent = "<agent-notification><agent-id>b1x</agent-id><status>failed</status>";
    for notice in [&*done, of_agent] {
        let queued = |log: Log| log.queue("enqueue", Some(notice)).queue("remove", None);
        assert_eq!(end_of_monitor(queued).as_deref(), Some("wait"));
    }
    let delivered = |log: Log| log.queue("enqueue", Some(&done)).queue("dequeue", None).user(&done);
    assert_eq!(end_of_monitor(delivered), Some(done.clone()));
}
