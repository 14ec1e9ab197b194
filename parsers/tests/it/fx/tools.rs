//! Tool results, their sidecars, and skills.

use compaudit_parsers::{Action, Entry, Fidelity, Loader, Place, Role, Session, Severity};
use serde_json::{Value, json};

use super::build::*;
use crate::scratch::{texts, texts_where, windows};

const NAME: &str = "result-search-0123456789abcdef-fedcba9876543210.txt";
const WHOLE: &str = "start of the output, and its end";

/// A result whose line holds only `start`.
fn long_result(name: &str, completeness: &str) -> [Item; 2] {
    let [call, result] = step("a");
    let fields = json!({"preview": "start", "stored_bytes": WHOLE.len(), "artifact_ref": name});
    [call, with(result, merged(fields, json!({"completeness": completeness})))]
}

fn compacted(items: [Item; 2]) -> Vec<Value> {
    events([&[user("go")][..], &items, &[checkpoint(3, "Summary.")]].concat())
}

fn run(items: impl IntoIterator<Item = Item>) -> Session {
    session(EVENTS, &events([user("go")].into_iter().chain(items)))
}

/// The entry that answers the first call, and its text.
fn output(session: &Session) -> (&Entry, String) {
    let (id, entry) = session.entries.iter().find(|(_, entry)| entry.answers().is_some()).unwrap();
    (entry, session.entries.text(id).into_owned())
}

fn shell(id: &str, request: Value, body: Value) -> [Item; 2] {
    [call(id, "shell", json!({"request": request})), result(id, "shell", &body.to_string())]
}

#[test]
fn a_complete_result_is_its_whole_sidecar() {
    let scratch = store(EVENTS, &compacted(long_result(NAME, "complete")));
    scratch.write(&format!(".fx/sessions/s1/tool-results/{NAME}"), WHOLE);
    assert_eq!(windows(&scratch.session(), 0).0, ["go", "q: a", WHOLE]);
}

#[test]
fn a_result_that_was_too_large_is_only_its_preview_and_handle() {
    let scratch = store(EVENTS, &compacted(long_result(NAME, "partial")));
    scratch.write(&format!(".fx/sessions/s1/tool-results/{NAME}"), WHOLE);
    let session = scratch.session();
    let before = session.boundaries[0].before.as_ref().unwrap();
    assert_eq!(texts(&session, before), ["go", "q: a", "start"]);
    assert_eq!(texts_where(&session, before, |role| *role == Role::Boilerplate), [NAME]);
    assert!(output(&session).0.cut);
}

#[test]
fn a_sidecar_that_is_missing_short_or_outside_the_store_leaves_the_preview_and_a_problem() {
    for (name, file, text) in [
        (NAME, "unrelated".to_owned(), WHOLE),
        (NAME, format!("s1/tool-results/{NAME}"), "start of"),
        ("../../outside.txt", "outside.txt".to_owned(), WHOLE),
    ] {
        let scratch = store(EVENTS, &compacted(long_result(name, "complete")));
        scratch.path(".fx/sessions/s1/tool-results/any");
        scratch.write(&format!(".fx/sessions/{file}"), text);
        let (sessions, problems) = scratch.read();
        assert_eq!(windows(&sessions[0], 0).0, ["go", "q: a", "start"]);
        assert!(matches!(sessions[0].boundaries[0].fidelity, Fidelity::Partial(_)));
        assert_eq!(
            (problems[0].severity, problems[0].place),
            (Severity::Incomplete, Place::Line(3))
        );
    }
}

#[test]
fn a_version_2_result_is_a_blob_whatever_its_name() {
    let (hash, map) = ("fedcba9876543210".repeat(4), "c".repeat(64));
    for name in [&format!("result-{hash}.txt"), NAME, "result-moved.txt"] {
        let log = Log::new().record("set", json!({"key": "moved_files", "value": {"map": map}}));
        let scratch = store(LOG, &log.start("go").items(long_result(name, "complete")).lines);
        let moves = json!({"tool-results/result-moved.txt": hash}).to_string();
        scratch.write(&format!(".fx/sessions/v2/s1/blobs/{map}"), moves);
        scratch.write(&format!(".fx/sessions/v2/s1/blobs/{hash}"), WHOLE);
        assert_eq!(output(&scratch.session()).1, WHOLE, "{name}");
    }
}

#[test]
fn a_shell_result_is_decoded_and_fails_by_its_exit_code() {
    for (code, failed) in [(0, false), (2, true)] {
        let body = json!({"state": "completed", "exit_code": code, "output_delta": "a.rs\nb.rs"});
        let session = run(shell("a", json!({"action": "run", "command": "ls"}), body));
        let (entry, text) = output(&session);
        assert_eq!(entry.role, Role::ToolOutput { call: entry.answers(), failed });
        assert_eq!(text, "a.rs\nb.rs");
    }
}

#[test]
fn a_shell_preview_is_decoded_wherever_it_was_cut() {
    for end in ["", "\\", "\\u00"] {
        let preview = format!(r#"{{"exit_code":0,"output_delta":"a.rs\nb.rs{end}"#);
        let result = with(result("a", "shell", &preview), json!({"completeness": "partial"}));
        assert_eq!(output(&run([call("a", "shell", json!({})), result])).1, "a.rs\nb.rs");
    }
}

#[test]
fn a_command_that_keeps_running_is_a_task_until_a_result_says_otherwise() {
    let state = |id: Value, state| json!({"session_id": id, "state": state, "output_delta": "."});
    let start = shell("a", json!({"command": "make"}), state("sh-1".into(), "running"));
    let wait = shell("b", json!({"session_id": "sh-1"}), state(Value::Null, "completed"));
    let open = run(start.clone());
    assert_eq!((open.tasks[0].id.as_deref(), open.tasks[0].ended), (Some("sh-1"), None));
    let ended = run([start, wait].concat());
    assert!(ended.tasks.len() == 1 && ended.tasks[0].ended.is_some());
}

#[test]
fn what_the_user_typed_into_a_refusal_is_their_own_entry() {
    let [call, result] = step("a");
    let refusal = json!({"status": "failure", "permission_feedback": ["use staging"]});
    let session = run([call, with(result, refusal)]);
    assert!(matches!(output(&session).0.role, Role::ToolOutput { failed: true, .. }));
    let typed = texts_where(&session, &session.live, |role| *role == Role::User);
    assert_eq!(typed, ["go", "use staging"]);
}

fn skill(resource: &str, complete: bool) -> Session {
    let tag =
        format!(r#"name="Ship" location="/s/ship" resource="{resource}" complete="{complete}""#);
    let body = format!("<skill_content {tag}>\nRules\n</skill_content>");
    let arguments = json!({"location": "skill:ns:0/ship", "resource": resource});
    run([call("a", "skill", arguments), result("a", "skill", &body)])
}

#[test]
fn a_skill_takes_its_name_and_path_from_the_result() {
    let session = skill("SKILL.md", true);
    let (entry, _) = output(&session);
    let Role::SkillBody(body) = &entry.role else { panic!("{entry:?}") };
    assert_eq!((&*body.name, body.path.as_deref()), ("Ship", Some("/s/ship/SKILL.md")));
    assert_eq!((body.loader, entry.cut), (Loader::Harness, false));
    assert_eq!(session.entries[body.call.unwrap()].call().unwrap().skill(), Some("Ship"));
    assert!(output(&skill("SKILL.md", false)).0.cut);
}

#[test]
fn a_skills_side_file_is_no_load() {
    let session = skill("notes.md", true);
    let (entry, _) = output(&session);
    assert!(matches!(entry.role, Role::ToolOutput { .. }));
    assert_eq!(session.entries[entry.answers().unwrap()].call().unwrap().action, Action::Other);
}

#[test]
fn reading_a_skill_file_loads_it() {
    let read = call("a", "read_file", json!({"path": "/s/ship/SKILL.md"}));
    let session = run([read, result("a", "read_file", "Rules")]);
    assert!(
        matches!(&output(&session).0.role, Role::SkillBody(body) if body.loader == Loader::File)
    );
}

#[test]
fn a_call_that_was_denied_or_aborted_is_refused_and_one_that_failed_is_not() {
    let denial = r#"{"error":{"type":"tool_permission_denied","reason":"user_denied"}}"#;
    for (body, refused) in [(denial, true), ("aborted by user", true), ("no such file", false)] {
        let failure = with(result("a", "search", body), json!({"status": "failure"}));
        let session =
            Log::new().start("go").items([call("a", "search", json!({})), failure]).session();
        assert_eq!(session.live.iter().any(|id| session.entries[id].refused), refused, "{body}");
    }
}
