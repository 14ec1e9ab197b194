//! The boundaries and windows of the 1.x generation.

use compaudit_parsers::{Depth, Fidelity, Kind, Loader, Origin, Previous, Role, Session, Trigger};
use serde_json::{Value, json};

use super::build::v1::*;
use super::build::{Chat, With, skill_block, time};
use super::entry;
use crate::scratch::{Scratch, texts, texts_where, windows};

/// What the model sees of these messages, after the prompt `go`.
fn seen(messages: impl IntoIterator<Item = Value>) -> (Session, Vec<String>) {
    let session = Chat::v1([user("go")].into_iter().chain(messages)).read();
    let seen = texts(&session, &session.live).split_off(1);
    (session, seen)
}

fn kinds(session: &Session) -> Vec<Kind> {
    session.boundaries.iter().map(|boundary| boundary.kind).collect()
}

/// A command whose output is cleared at that time.
fn pruned(command: &str, output: &str, at: i64) -> Value {
    assistant([bash(command, output).with("state/time/compacted", at)])
}

#[test]
fn a_summary_is_followed_by_its_tail_word_for_word() {
    let session = compacted().read();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["old", "dropped", "recent", "kept"]);
    assert_eq!(after, ["gist", "recent", "kept", "next"]);
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Summary, Trigger::Manual));
    assert_eq!((&boundary.fidelity, boundary.previous), (&Fidelity::Exact, Previous::None));
    assert_eq!(texts_where(&session, &boundary.after, |role| *role == Role::Summary), ["gist"]);
    assert_eq!(texts(&session, &boundary.followed[0]), ["next", "done"]);
}

#[test]
fn without_a_tail_only_the_summary_is_left() {
    let ask = || prompt([compaction().with("auto", true)]);
    let messages = [user("a"), ask(), summary(1, "first"), user("b"), ask(), summary(4, "second")];
    let session = Chat::v1(messages).read();
    assert_eq!(windows(&session, 1), (vec!["first".into(), "b".into()], vec!["second".into()]));
    assert_eq!(session.boundaries[1].trigger, Trigger::Auto);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn the_summarisers_tokens_and_reasoning_are_neither_the_context_size_nor_the_summary() {
    let sized = |message: Value, input| message.with("info/tokens/input", input);
    let thought = json!([{"type": "reasoning", "text": "hmm"}]);
    let answer = sized(summary(2, ""), 5).with("parts", thought);
    let messages = [user("a"), sized(reply("b"), 900), request(1), answer, sized(reply("c"), 80)];
    let session = Chat::v1(messages).read();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(80)));
    assert_eq!(texts_where(&session, &boundary.after, |role| *role == Role::Summary), [""]);
    assert_eq!(texts(&session, &boundary.after), ["hmm", "", "b"]);
}

#[test]
fn a_prompt_queued_behind_the_request_is_only_after_the_boundary() {
    let messages = [user("a"), prompt([compaction()]), user("queued"), summary(1, "gist")];
    let (before, after) = windows(&Chat::v1(messages).read(), 0);
    assert_eq!(before, ["a"]);
    assert_eq!(after, ["queued", "gist"]);
}

#[test]
fn a_failed_compaction_that_names_a_tail_drops_all_before_it() {
    let messages = [user("a"), prompt([compaction()]), summary(1, "gist"), user("b")];
    let session = Chat::v1(messages.into_iter().chain([request(3), failed_summary(4)])).read();
    assert_eq!(kinds(&session), [Kind::Summary, Kind::Reset]);
    assert_eq!(windows(&session, 1), (vec!["gist".into(), "b".into()], vec!["b".into()]));
}

#[test]
fn a_compaction_that_failed_without_a_tail_or_has_not_ended_cuts_nothing() {
    let running = summary(2, "so far").with("info/finish", ());
    for rest in [
        vec![prompt([compaction()]), failed_summary(2)],
        vec![request(1)],
        vec![request(1), running],
    ] {
        let (session, seen) = seen([user("a")].into_iter().chain(rest));
        assert_eq!((kinds(&session), &*seen[0]), (vec![], "a"));
    }
}

#[test]
fn the_summarisers_answer_to_an_ordinary_prompt_is_ordinary_text() {
    let (session, seen) = seen([summary(0, "gist").with("info/mode", "compaction")]);
    assert_eq!((kinds(&session), seen), (vec![], vec!["gist".to_owned()]));
    assert_eq!(entry(&session, &session.live, "gist").role, Role::Assistant);
}

#[test]
fn in_the_first_releases_a_summary_alone_is_a_boundary() {
    let chat = Chat::v1([user("a"), summary(0, "gist").with("info/finish", ()), user("b")]);
    let session = chat.with("version", "0.9.11").read();
    assert_eq!(windows(&session, 0).1, ["gist", "b"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_summary_that_finished_with_an_error_cuts_only_in_the_file_store() {
    let answer = failed_summary(1).with("info/finish", "error");
    let chat = Chat::v1([user("a"), prompt([compaction()]), answer]).with("version", "1.1.65");
    assert_eq!(kinds(&chat.read()), []);
    let files = Scratch::new();
    chat.write_files(&files);
    assert_eq!(kinds(&files.session()), [Kind::Reset]);
}

#[test]
fn the_prompt_that_is_stored_again_after_an_overflow_is_a_copy() {
    let ask = prompt([compaction().with("overflow", true)]);
    let (session, seen) = seen([user("big"), ask, summary(2, "gist"), user("big"), reply("ok")]);
    assert_eq!(seen, ["big", "ok"]);
    assert_eq!(entry(&session, &session.boundaries[0].after, "big").origin, Origin::Copy);
    assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["ok"]);
}

#[test]
fn the_stamps_between_two_messages_are_one_prune() {
    let session = Chat::v1([
        user("a"),
        pruned("x", "one", time(3) + 2),
        pruned("y", "two", time(3) + 1),
        pruned("z", "three", time(5) + 1),
        user("b"),
        reply("c"),
    ])
    .read();
    assert_eq!(kinds(&session), [Kind::Prune, Kind::Prune]);
    assert_eq!(session.boundaries[0].trigger, Trigger::Auto);
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["a", "command: x", "one", "command: y", "two", "command: z", "three"]);
    assert_eq!(after, ["a", "command: x", "command: y", "command: z", "three", "b"]);
    assert_eq!(windows(&session, 1).1, ["a", "command: x", "command: y", "command: z", "b", "c"]);
    let placeholders = texts_where(&session, &session.live, |role| *role == Role::Boilerplate);
    assert_eq!(placeholders, ["[Old tool result content cleared]"; 3]);
}

#[test]
fn an_output_is_cleared_only_in_the_windows_after_its_stamp() {
    let chat = |at| {
        Chat::v1([user("a"), pruned("x", "out", at), request(1), summary(2, "gist"), user("b")])
    };
    assert_eq!(windows(&chat(time(1) + 1).read(), 1).1, ["gist", "command: x", "b"]);
    assert_eq!(windows(&chat(time(4) + 1).read(), 0).1, ["gist", "command: x", "out", "b"]);
}

#[test]
fn clearing_an_output_that_has_left_the_context_is_no_boundary() {
    let (session, _) =
        seen([pruned("x", "out", time(9)), prompt([compaction()]), summary(2, "gist")]);
    assert_eq!(kinds(&session), [Kind::Summary]);
}

#[test]
fn a_failed_reply_is_sent_only_if_it_was_aborted_after_it_had_begun() {
    let failed = |name: &str, part| assistant([part]).with("info/error/name", name);
    let (_, seen) = seen([
        failed("APIError", text("refused")),
        failed("MessageAbortedError", text("thought").with("type", "reasoning")),
        failed("MessageAbortedError", text("begun")),
    ]);
    assert_eq!(seen, ["begun"]);
}

#[test]
fn only_typed_text_is_the_users() {
    let synthetic = |said| text(said).with("synthetic", true);
    let (session, seen) = seen([prompt([
        text("hidden").with("ignored", true),
        synthetic(r#"Called the Read tool with the following input: {"filePath":"/srv/a.rs"}"#),
        synthetic("fn main"),
        synthetic("a plugin's note"),
        synthetic("Continue if you have next steps."),
        json!({"type": "file", "url": "data:image/png;base64,AAAA"}),
    ])]);
    assert_eq!(seen, ["filePath: /srv/a.rs", "fn main", "a plugin's note"]);
    assert_eq!(entry(&session, &session.live, "fn main").role, Role::File("/srv/a.rs".into()));
    assert_eq!(texts_where(&session, &session.live, |role| *role == Role::User), ["go"]);
}

#[test]
fn a_failed_tool_shows_its_error_or_what_it_printed_before_it_was_interrupted() {
    let failed = |metadata| {
        let state = json!({"status": "error", "input": {}, "error": "boom", "metadata": metadata});
        bash("", "").with("state", state)
    };
    let parts =
        [failed(json!({"output": "no"})), failed(json!({"output": "half", "interrupted": true}))];
    let (session, _) = seen([assistant(parts)]);
    let failures = |role: &Role| matches!(role, Role::ToolOutput { failed: true, .. });
    assert_eq!(texts_where(&session, &session.live, failures), ["boom", "half"]);
}

#[test]
fn the_reason_for_rejecting_a_tool_is_the_users() {
    let error = "The user rejected permission to use this specific tool call with the following \
                 feedback: keep the logs";
    let rejected = bash("rm log", "").with("state/status", "error").with("state/error", error);
    let (session, _) = seen([assistant([rejected])]);
    assert_eq!(
        texts_where(&session, &session.live, |role| *role == Role::User),
        ["go", "keep the logs"]
    );
}

#[test]
fn a_skill_is_loaded_by_its_tool_a_slash_command_or_a_read() {
    let command = "Ship it.\n\nBase directory for this skill: file:///my%20skills/ship\n\
                   Relative paths in this skill are relative to it.\n\nto staging";
    let (session, seen) = seen([
        assistant([tool("skill", json!({"name": "lint"}), &skill_block("lint", "Lint it."))]),
        assistant([tool("read", json!({"filePath": "/skills/test/SKILL.md"}), "Test it.")]),
        user(command),
    ]);
    let skills: Vec<_> = (session.live.iter())
        .filter_map(|id| match &session.entries[id].role {
            Role::SkillBody(skill) => Some((&*skill.name, skill.path.as_deref()?, skill.loader)),
            _ => None,
        })
        .collect();
    let expected = [
        ("lint", "/skills/lint/SKILL.md", Loader::Harness),
        ("test", "/skills/test/SKILL.md", Loader::File),
        ("ship", "/my skills/ship/SKILL.md", Loader::Harness),
    ];
    assert_eq!(skills, expected);
    assert_eq!(seen.last().unwrap(), "to staging");
}

#[test]
fn a_folder_that_the_read_tool_lists_is_no_file() {
    let listing = "<path>/srv</path>\n<type>directory</type>\n<entries>\na.rs\n</entries>";
    let (session, _) = seen([assistant([tool("read", json!({"filePath": "/srv"}), listing)])]);
    let call = session.entries.iter().find_map(|(_, entry)| entry.call()).unwrap();
    assert_eq!((call.paths.len(), call.files_read().count()), (1, 0));
}

#[test]
fn a_background_sub_agent_is_a_task_until_its_notice_arrives() {
    let metadata = json!({"background": true, "sessionId": "ses_b"});
    let notice =
        text("<task id=\"ses_b\" state=\"completed\">\nfine\n</task>").with("synthetic", true);
    let task = tool("task", json!({}), "started").with("state/metadata", metadata);
    let (session, _) = seen([assistant([task]), prompt([notice])]);
    assert_eq!(session.tasks[0].ended, session.live.iter().last());
}

#[test]
fn a_revert_may_start_within_a_message() {
    let chat = Chat::v1([user("a"), assistant([text("b"), text("undone")]), user("also undone")]);
    let session = chat.with("revert", json!({"messageID": "msg_1", "partID": "prt_1_1"})).read();
    assert_eq!(texts(&session, &session.live), ["a", "b"]);
}

#[test]
fn a_session_that_lacks_its_start_is_partial() {
    for (missing, before) in [(1, Some(3)), (3, Some(1)), (4, None), (5, None)] {
        let mut chat = compacted();
        chat.messages.drain(..missing);
        let session = chat.read();
        let boundary = &session.boundaries[0];
        assert_eq!(boundary.before.as_ref().map(|before| before.len()), before);
        assert_eq!(boundary.previous, Previous::Unknown);
        assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
        assert_eq!(texts(&session, &boundary.after).contains(&"kept".into()), before.is_some());
    }
}

#[test]
fn a_summary_with_a_broken_link_answers_the_request_before_it() {
    let mut chat = compacted();
    chat.messages[5]["info"]["parentID"] = "msg_gone".into();
    let session = chat.read();
    assert_eq!(windows(&session, 0).1, ["gist", "recent", "kept", "next"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_summary_that_ran_into_the_length_limit_says_so() {
    let hit = |finish| {
        let answer = summary(1, "gist").with("info/finish", finish);
        Chat::v1([user("go"), prompt([compaction()]), answer]).read().boundaries[0].hit_length_limit
    };
    assert!(hit("length") && !hit("stop"));
}

#[test]
fn a_pruning_plugins_summary_is_a_boundary_whose_losses_are_unknown() {
    let range = json!({"startId": "m0001", "endId": "m0002", "summary": "gist"});
    for content in [json!([range]), range] {
        let compress = assistant([tool("compress", json!({"content": content}), "Compressed.")]);
        let scratch = Chat::v1([user("go"), reply("old"), compress, reply("new")]).stored();
        let session = &crate::scratch::read(&scratch.path(""), Depth::Boundaries).0[0];
        assert_eq!(kinds(session), [Kind::Opaque]);
        assert_eq!(windows(session, 0), (vec!["go".into(), "old".into()], vec!["gist".into()]));
        assert_eq!(texts(session, &session.live), ["go", "old", "gist", "new"]);
    }
}

#[test]
fn a_summary_that_failed_and_cut_nothing_is_a_failed_attempt() {
    let session =
        Chat::v1([user("go"), reply("old"), prompt([compaction()]), failed_summary(2)]).read();
    assert_eq!((session.failed_attempts.len(), session.boundaries.len()), (1, 0));
}
