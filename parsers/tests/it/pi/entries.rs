//! What the model sees of each record, and in which role.

use compaudit_parsers::{Loader, Role};
use serde_json::{Value, json};

use super::{Log, roles};
use crate::scratch::{texts, texts_where};

fn live(log: &Log) -> Vec<String> {
    let session = log.session();
    texts(&session, &session.live)
}

/// The name, loader and text of each skill body.
fn skills(log: &Log) -> Vec<(String, Loader, String)> {
    let session = log.session();
    let skill = |id| match &session.entries[id].role {
        Role::SkillBody(body) => {
            Some((body.name.clone(), body.loader, session.entries.text(id).into_owned()))
        }
        _ => None,
    };
    session.live.iter().filter_map(skill).collect()
}

fn listing(path: &str) -> Log {
    let list = format!("<skill><name>ship</name><location>{path}</location></skill>");
    Log::new().system(json!({"skills": list}))
}

#[test]
fn failed_replies_private_commands_and_bookkeeping_are_not_seen() {
    let log = Log::new().reply("broken").with("stopReason", json!("error"));
    let log = log.reply("stopped").with("stopReason", json!("aborted"));
    let log = log.message(json!({"role": "bashExecution", "command": "ls", "output": "a"}));
    let log = log.with("excludeFromContext", json!(true));
    let log = log.record(json!({"type": "novel", "content": {"a": 1}, "summary": 2}));
    assert_eq!(live(&log.user("seen")), ["seen"]);
}

#[test]
fn images_signatures_redacted_reasoning_and_details_are_not_text() {
    let log = Log::new().blocks(json!([
        {"type": "thinking", "thinking": "hm", "thinkingSignature": "c2ln"},
        {"type": "thinking", "thinking": "hidden", "redacted": true},
        {"type": "image", "data": "aW1n"},
    ]));
    assert_eq!(live(&log.output("out").with("details", json!({"diff": "x"}))), ["hm", "out"]);
}

#[test]
fn a_users_command_shows_its_output_and_where_the_rest_is() {
    let log = Log::new().message(json!({
        "role": "bashExecution", "command": "make", "output": "oops", "exitCode": 2,
        "truncated": true, "fullOutputPath": "/var/spill.log",
    }));
    let session = log.session();
    assert_eq!(texts(&session, &session.live), ["make", "oops", "/var/spill.log"]);
    assert_eq!(roles(&session, &session.live)[1], Role::ToolOutput { call: None, failed: true });
}

#[test]
fn extension_messages_and_branch_summaries_are_injected() {
    let log =
        Log::new().record(json!({"type": "custom_message", "content": "a", "display": false}));
    let log = log.message(json!({"role": "hookMessage", "content": "b"}));
    let session = log.record(json!({"type": "branch_summary", "summary": "c"})).session();
    let injected = texts_where(&session, &session.live, |role| *role == Role::Injected);
    assert_eq!(injected, ["a", "b", "c"]);
}

#[test]
fn only_what_a_model_wrote_is_the_summary() {
    let (read, modified) =
        ("<read-files>\na.rs\n</read-files>", "<modified-files>\nb.rs\n</modified-files>");
    let text =
        format!("old\n\n{read}\n\n---\n\n**Turn Context (split turn):**\n\nnew\n\n{modified}");
    let session = Log::new().user("one").compact_all(&text).session();
    let with = |wanted| texts_where(&session, &session.live, |role| *role == wanted);
    assert_eq!(with(Role::Summary), ["old", "new"]);
    assert_eq!(with(Role::Injected), [read, modified]);
}

#[test]
fn a_file_list_that_never_closes_is_the_models_text() {
    let session = Log::new().compact_all("a\n<read-files>\nb").session();
    assert_eq!(roles(&session, &session.live), [Role::Summary]);
}

#[test]
fn a_skill_command_splits_into_the_body_and_what_was_typed() {
    for text in [
        "<skill name=\"ship\" location=\"/s/ship/SKILL.md\">\nReferences are relative to /s/ship.\n\nTag it.\n</skill>\n\nv2",
        "Skill location: /s/ship/SKILL.md\n\nTag it.\n\n---\n\nUser: v2",
    ] {
        let log = Log::new().user(text);
        assert_eq!(skills(&log), [("ship".into(), Loader::Harness, "Tag it.".into())]);
        let session = log.session();
        assert_eq!(texts_where(&session, &session.live, |role| *role == Role::User), ["v2"]);
    }
}

#[test]
fn reading_a_skills_file_in_any_way_loads_it() {
    let printed = json!({"role": "bashExecution", "command": "cat ship/SKILL.md", "output": "Go."});
    for log in [
        Log::new().read("/s/ship/SKILL.md", "Go."),
        Log::new().read("skill://ship", "Go."),
        Log::new().message(printed),
        listing("/home/dev/app/.pi/skills/lone.md").read(".pi/skills/lone.md", "Go."),
    ] {
        assert_eq!(skills(&log), [("ship".into(), Loader::File, "Go.".into())]);
    }
}

#[test]
fn an_extension_that_sends_a_listed_skills_file_loads_it() {
    let file = "---\nname: ship\n---\nGo.";
    let log = listing("/s/ship.md").record(json!({"type": "custom_message", "content": file}));
    assert_eq!(skills(&log), [("ship".into(), Loader::Harness, file.into())]);
}

#[test]
fn neither_the_list_of_skills_nor_a_failed_read_is_a_load() {
    let log = listing("/s/ship.md").read("/s/ship.md", "No such file");
    assert_eq!(skills(&log.with("isError", json!(true))), []);
}

#[test]
fn output_that_pi_shortened_is_cut() {
    let session = Log::new().read("a", "top\n\n[Showing lines 1-2000 of 2500.]").session();
    assert!(session.entries[session.live.iter().next_back().unwrap()].cut);
}

#[test]
fn a_mentioned_file_is_attached() {
    let files = json!([{"path": "a.rs", "content": "fn a() {}"}]);
    let session = Log::new().message(json!({"role": "fileMention", "files": files})).session();
    assert_eq!(roles(&session, &session.live), [Role::Injected, Role::File("a.rs".into())]);
}

#[test]
fn a_scripts_calls_count_without_text_that_the_model_never_saw() {
    let nested = |name: &str, status: &str, arguments: Value| json!({"name": name, "status": status, "arguments": arguments});
    let calls = [
        nested("write", "ok", json!({"path": "a.rs", "content": "computed"})),
        nested("edit", "error", json!({"path": "b.rs"})),
        nested("bash", "ok", json!({"command": "cat c.rs"})),
    ];
    let log = Log::new().call("codemode", json!({"code": "run('cat c.rs')"})).output("done");
    let session = log.with("nestedCalls", json!({"calls": calls})).session();
    let call = |id| Some((session.entries[id].call()?.paths.join(" "), session.entries.text(id)));
    let calls: Vec<_> = session.live.iter().filter_map(call).skip(1).collect();
    assert_eq!(calls, [("a.rs".into(), "".into()), ("c.rs".into(), "cat c.rs".into())]);
}

#[test]
fn an_extensions_encrypted_history_is_opaque_but_for_the_messages_that_it_keeps() {
    let kept = json!({"role": "user", "content": [{"type": "input_text", "text": "rule"}]});
    let history =
        json!({"replacementHistory": [kept, {"type": "compaction", "encrypted_content": "x"}]});
    for details in [history.clone(), json!({"remote": history})] {
        let session =
            Log::new().user("rule").compact_all("stub").with("details", details).session();
        let boundary = &session.boundaries[0];
        assert_eq!(boundary.kind, compaudit_parsers::Kind::Opaque);
        assert_eq!(roles(&session, &boundary.after), [Role::Digest, Role::User]);
    }
}

#[test]
fn either_half_of_a_split_turns_summary_may_be_empty() {
    let has_empty_part = |history: &str, turn: &str| {
        let summary = format!("{history}\n\n---\n\n**Turn Context (split turn):**\n\n{turn}");
        Log::new().user("ask").compact_all(&summary).session().boundaries[0].has_empty_part
    };
    assert!(has_empty_part("old", "\n\n<read-files>\na.rs\n</read-files>"));
    assert!(has_empty_part("", "new"));
    assert!(!has_empty_part("old", "new") && !has_empty_part("No prior history.", "new"));
}
