//! The boundaries and windows of the 2.x generation.

use compaudit_parsers::{Fidelity, Kind, Loader, Origin, Previous, Role, Severity, Trigger};
use serde_json::{Value, json};

use super::build::v2::*;
use super::build::{Chat, With, alter, skill_block};
use super::{entry, severities};
use crate::scratch::{texts, thoughts, windows};

/// The prompt `go` and these rows, all of which a compaction then keeps.
fn all_kept(rows: impl IntoIterator<Item = Value>) -> Chat {
    Chat::v2([user("go")].into_iter().chain(rows).chain([keeping(0, "gist")]))
}

fn native(field: &str, prompts: &[(usize, &str)]) -> Value {
    let prompt = |&(n, text): &(usize, &str)| json!({"id": format!("msg_{n}"), "role": "user", "content": [row("text", text)]});
    let sealed =
        json!({"role": "assistant", "content": [{"type": "compaction", "encrypted": "c2VhbGVk"}]});
    let messages: Value = prompts.iter().map(prompt).chain([sealed]).collect();
    compaction("")
        .with("model", reply("")["model"].take())
        .with(field, json!({"messages": messages}))
}

#[test]
fn a_compaction_leaves_its_summary_the_tail_and_the_next_prompt() {
    let session = compacted().read();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["old", "dropped", "recent", "kept"]);
    assert_eq!(after, ["gist", "recent", "kept", "next"]);
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Summary, Trigger::Manual));
    assert_eq!((&boundary.fidelity, boundary.previous), (&Fidelity::Exact, Previous::None));
    assert_eq!(texts(&session, &boundary.followed[0]), ["next", "done"]);
    assert_eq!(texts(&session, &session.live), ["gist", "recent", "kept", "next", "done"]);
    assert_eq!(entry(&session, &boundary.after, "gist").role, Role::Summary);
    assert_eq!(boundary.after.iter().nth(1), boundary.before.as_ref().unwrap().iter().nth(2));
    assert_eq!((session.cwd.as_deref(), session.head), (Some("/srv/app"), Some(0)));
}

#[test]
fn a_tail_may_reach_back_past_the_previous_compaction() {
    let second = keeping(1, "second").with("reason", "auto");
    let session = Chat::v2([user("a"), user("b"), keeping(1, "first"), reply("c"), second]).read();
    let (before, after) = windows(&session, 1);
    assert_eq!(before, ["first", "b", "c"]);
    assert_eq!(after, ["second", "b", "c"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
    assert_eq!(session.boundaries[1].trigger, Trigger::Auto);
}

#[test]
fn only_a_completed_compaction_row_is_a_boundary() {
    let unfinished = ["running", "failed"].map(|status| keeping(0, "no").with("status", status));
    let session = Chat::v2([user(r#"{"type":"compaction"}"#)].into_iter().chain(unfinished)).read();
    assert!(session.boundaries.is_empty());
    assert_eq!(session.live.len(), 1);
}

#[test]
fn token_counts_come_from_the_requests_on_either_side() {
    let sized = |input| {
        reply("r").with("tokens", json!({"input": input, "cache": {"read": 20, "write": 3}}))
    };
    let cost = keeping(0, "gist").with("tokens/input", 7);
    let refused = reply("").with("tokens/input", 0);
    let session = Chat::v2([user("a"), sized(900), refused, cost, sized(100), sized(200)]).read();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(923), Some(123)));
    assert_eq!(boundary.model.as_deref(), Some("large"));
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(923, None), (123, Some(0)), (223, Some(0))]);
}

#[test]
fn a_tail_cuts_a_result_after_1250_characters() {
    let (fits, long) = ("é".repeat(1250), "😀".repeat(1251));
    let session = all_kept([assistant([shell("a", &fits), shell("b", &long)])]).read();
    let after = &session.boundaries[0].after;
    let cut = format!("{}\n[truncated]", "😀".repeat(1250));
    assert_eq!(texts(&session, after), ["gist", "go", "command: a", &fits, "command: b", &cut]);
    let (whole, copy) = (entry(&session, after, "é"), entry(&session, after, "😀"));
    assert_eq!((whole.origin, whole.cut), (Origin::Original, false));
    assert_eq!((copy.origin, copy.cut), (Origin::Copy, true));
}

#[test]
fn a_tail_cuts_a_skill_that_the_tool_loaded_but_not_one_that_was_attached_or_activated() {
    let body = |name| skill_block(name, &"rule ".repeat(400));
    let session = all_kept([
        assistant([tool("skill", json!({"id": "loaded"}), &body("loaded"))]),
        user("use it").with("skills", json!([{"id": "attached", "text": body("attached")}])),
        row("skill", &body("activated")).with("name", "activated"),
    ])
    .read();
    let skills = session.boundaries[0].after.iter().map(|id| &session.entries[id]);
    let skills: Vec<_> = skills
        .filter_map(|entry| match &entry.role {
            Role::SkillBody(skill) if skill.loader == Loader::Harness => {
                assert_eq!(skill.path, Some(format!("/skills/{}/SKILL.md", skill.name)));
                Some((&*skill.name, entry.cut))
            }
            _ => None,
        })
        .collect();
    assert_eq!(skills, [("loaded", true), ("attached", false), ("activated", false)]);
}

#[test]
fn a_tail_has_reasoning_only_before_release_2_2() {
    let chat = all_kept([assistant([row("reasoning", "hmm"), row("text", "so")])]);
    let session = chat.read();
    assert_eq!(windows(&session, 0).0, ["go", "hmm", "so"]);
    assert_eq!(thoughts(&session), ["hmm"]);
    assert_eq!(windows(&session, 0).1, ["gist", "go", "so"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);

    let chat = chat.with("version", "2.1.2");
    assert!(matches!(chat.read().boundaries[0].fidelity, Fidelity::Approximate(_)));
    let never_upgraded = chat.stored();
    alter(&never_upgraded, "DROP TABLE session_part");
    assert_eq!(windows(&never_upgraded.session(), 0).1, ["gist", "go", "hmm", "so"]);
}

#[test]
fn the_reasoning_of_a_failed_reply_is_not_sent() {
    let failed = assistant([row("reasoning", "hmm"), row("text", "so")]).with("error/type", "x");
    assert_eq!(windows(&all_kept([failed]).read(), 0).0, ["go", "so"]);
}

#[test]
fn a_tail_names_an_attachment_without_its_contents() {
    let source = json!({"type": "uri", "uri": "file:///srv/my%20app/a.txt"});
    let files = json!([
        {"mime": "text/plain", "name": "a.txt", "source": source, "data": "aGVsbG8="},
        {"mime": "application/x-directory", "name": "src", "data": "bGliLnJz"},
        {"mime": "image/png", "name": "b.png", "data": "aW1hZ2U="},
    ]);
    let session = all_kept([user("see").with("files", files)]).read();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["go", "see", "a.txt", "hello", "src", "lib.rs", "b.png"]);
    assert_eq!(after, ["gist", "go", "see", "a.txt", "src", "b.png"]);
    let file = entry(&session, session.boundaries[0].before.as_ref().unwrap(), "hello");
    assert_eq!(file.role, Role::File("/srv/my app/a.txt".into()));
}

#[test]
fn a_tail_keeps_notices_and_the_users_commands_but_not_system_rows() {
    let command = |name| json!({"type": "shell", "command": name, "output": {"output": "out"}});
    let session = all_kept([
        row("synthetic", "notice"),
        row("system", "rules"),
        command("ls"),
        command("hidden").with("metadata/background", true),
        json!({"type": "location-switched", "location": {"directory": "/tmp"}}),
        json!({"type": "idle"}),
        json!({"type": "agent-switched"}),
    ])
    .read();
    let moved = "The working directory has been changed to /tmp.";
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["go", "notice", "rules", "ls", "out", moved]);
    assert_eq!(after, ["gist", "go", "notice", "ls", "out", moved]);
    assert_eq!(entry(&session, &session.live, "notice").role, Role::Injected);
}

#[test]
fn a_tail_keeps_a_tools_error_without_its_output() {
    let failed =
        shell("make", "so far").with("state/status", "error").with("state/error/message", "boom");
    let (before, after) = windows(&all_kept([assistant([failed])]).read(), 0);
    assert_eq!(before, ["go", "command: make", "so far\nboom"]);
    assert_eq!(after, ["gist", "go", "command: make", "boom"]);
}

#[test]
fn a_non_zero_exit_is_a_failure_and_metadata_is_not_context() {
    let metadata = json!({"exit": 2, "output": "display copy"});
    let session =
        all_kept([assistant([shell("make", "no").with("state/metadata", metadata)])]).read();
    assert_eq!(windows(&session, 0).0, ["go", "command: make", "no"]);
    let output = entry(&session, &session.live, "no");
    assert!(matches!(output.role, Role::ToolOutput { call: Some(_), failed: true }));
}

#[test]
fn a_call_that_is_still_being_written_has_its_input_so_far() {
    let state = json!({"status": "streaming", "input": r#"{"path":"src/a"#});
    let session = all_kept([assistant([shell("", "").with("state", state)])]).read();
    assert_eq!(windows(&session, 0).0, ["go", r#"{"path":"src/a"#]);
}

#[test]
fn rows_of_session_part_replace_a_messages_content() {
    let scratch = all_kept([reply("stale")]).stored();
    alter(
        &scratch,
        r#"INSERT INTO session_part VALUES ('msg_1', 'ses_a', 1, 'text', '{"text":"second"}'),
           ('msg_1', 'ses_a', 0, 'text', '{"type":"text","text":"first"}')"#,
    );
    assert_eq!(windows(&scratch.session(), 0).0, ["go", "first", "second"]);
}

#[test]
fn a_tail_stored_as_one_string_is_split_into_copies_by_role() {
    let tail = "[User]: two\nlines\n\n[Assistant tool call]: skill({\"id\":\"deploy\"})\n\
                [Tool result]: rules\n[truncated]\n\n[Assistant]: ok";
    for field in ["metadata/recent", "recent"] {
        let session = Chat::v2([user("go"), compaction("gist").with(field, tail)]).read();
        let expected = ["gist", "two\nlines", "id: deploy", "rules\n[truncated]", "ok"];
        assert_eq!(windows(&session, 0).1, expected);
        let [prompt, skill] = ["two", "rules"].map(|start| entry(&session, &session.live, start));
        assert_eq!((&prompt.role, prompt.origin), (&Role::User, Origin::Copy));
        assert!(matches!(skill.role, Role::SkillBody(_)) && skill.cut);
    }
}

#[test]
fn a_providers_compaction_is_opaque_and_keeps_the_prompts_that_it_returned() {
    for field in ["native", "providerContext"] {
        let rows = [user("a"), reply("b"), native(field, &[(0, "a"), (99, "older")]), user("c")];
        let session = Chat::v2(rows).read();
        assert_eq!(session.boundaries[0].kind, Kind::Opaque);
        assert_eq!(windows(&session, 0).1, ["a", "older", "c"]);
        assert_eq!(entry(&session, &session.live, "a").origin, Origin::Original);
        assert_eq!(entry(&session, &session.live, "older").origin, Origin::Copy);
    }
}

#[test]
fn another_model_is_sent_the_history_in_place_of_a_providers_compactions() {
    let sealed = || native("native", &[(0, "a")]);
    let rows = [user("a"), reply("b"), sealed(), reply("c"), sealed(), reply("d")];
    let switched = rows.into_iter().chain([reply("e").with("model/id", "small")]);
    let session = Chat::v2(switched.clone().chain([compaction("gist")])).read();
    assert_eq!(windows(&session, 1).0, ["a", "c"]);
    assert_eq!(windows(&session, 2).0, ["a", "b", "c", "d", "e"]);
    let back = Chat::v2(switched.chain([reply("f")])).read();
    assert_eq!(texts(&back, &back.live), ["a", "d", "e", "f"]);
}

#[test]
fn a_background_command_is_a_task_until_its_notice_arrives() {
    let started = |id| {
        shell("serve", "started")
            .with("state/metadata", json!({"status": "running", "shellID": id}))
    };
    let notice = row("synthetic", "over").with("metadata/shellID", "sh_1");
    let session =
        Chat::v2([user("go"), assistant([started("sh_1"), started("sh_2")]), notice]).read();
    let tasks: Vec<_> =
        session.tasks.iter().map(|t| (t.id.as_deref(), t.ended.is_some())).collect();
    assert_eq!(tasks, [(Some("sh_1"), true), (Some("sh_2"), false)]);
}

#[test]
fn what_was_undone_is_a_branch_that_is_not_live() {
    let rows = [user("a"), compaction("first"), user("b"), user("undone"), compaction("second")];
    let session = Chat::v2(rows).with("revert/messageID", "msg_3").read();
    assert_eq!((session.boundaries.len(), session.head), (2, Some(0)));
    assert_eq!(texts(&session, &session.live), ["first", "b"]);
    let followed: Vec<_> =
        session.boundaries[0].followed.iter().map(|w| texts(&session, w)).collect();
    assert_eq!(followed, [vec!["b"], vec!["b", "undone"]]);
}

#[test]
fn a_session_that_starts_at_a_compaction_has_an_unknown_before() {
    let session = Chat::v2([keeping(99, "gist"), user("a"), compaction("again")]).read();
    let [first, second] = &session.boundaries[..] else { panic!() };
    assert_eq!((&first.before, first.previous), (&None, Previous::Unknown));
    assert!(matches!(first.fidelity, Fidelity::Partial(_)));
    assert_eq!(second.fidelity, Fidelity::Exact);
}

#[test]
fn a_tail_that_starts_at_a_missing_row_makes_the_boundary_partial() {
    let session = Chat::v2([user("a"), keeping(99, "gist")]).read();
    assert_eq!(windows(&session, 0).1, ["gist"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_compaction_that_is_not_understood_is_a_problem() {
    for row in [compaction("gist").with("status", "staged"), compaction("").with("summary", ())] {
        let (_, problems) = Chat::v2([user("a"), row]).stored().read();
        assert_eq!(severities(&problems), [Severity::Incomplete]);
    }
}

#[test]
fn a_brief_that_was_stored_when_the_agent_stopped_was_in_the_first_request() {
    let brief = "# Recovery brief for boundary 2\n";
    let run = [compaction("first"), reply("a"), compaction("second"), reply("b")];
    let rows = [user("go")].into_iter().chain(run).chain([row("synthetic", brief), user("next")]);
    let session = Chat::v2(rows).read();
    assert_eq!(texts(&session, &session.boundaries[1].after), ["second", brief]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}
