//! The roles and meanings of what a log holds.

use compaudit_parsers::{Action, Entry, Loader, Role, Session, approved_plan};
use serde_json::json;

use super::*;
use crate::scratch::{texts, texts_where};

fn last(session: &Session) -> &Entry {
    &session.entries[session.live.iter().last().unwrap()]
}

fn actions(session: &Session) -> Vec<&Action> {
    session.live.iter().filter_map(|id| Some(&session.entries[id].call()?.action)).collect()
}

#[test]
fn only_what_the_user_typed_is_the_users() {
    let parts = [
        "I ran the following shell command:\nls\n\nThis produced the following result:\na.rs",
        "see @a.rs",
        "\n--- Content from referenced files ---",
        "\nContent from @a.rs:\n",
        "fn main() {}",
        "\n--- End of content ---",
        "<hook_context>be brief</hook_context>",
        "User steering update:\n<user_input>\nslower\n</user_input>\nRe-plan.",
    ];
    let session = Log::new().message(("user", json!(parts.map(text)))).session();
    let of = |role: Role| texts_where(&session, &session.live, |own| *own == role);
    assert_eq!(of(Role::User), ["see @a.rs", "slower"]);
    assert_eq!(of(Role::File("a.rs".into())), ["fn main() {}"]);
}

#[test]
fn thoughts_and_notices_are_never_sent() {
    let parts = json!([{"text": "hmm", "thought": true}, "said", {"inlineData": {"data": "AA"}}]);
    let log = Log::new().info("notice").message(("gemini", parts));
    let session = log.with("thoughts", json!([{"description": "hmm"}])).session();
    assert_eq!(texts(&session, &session.live), [CONTEXT, "said"]);
}

#[test]
fn an_activated_skill_is_a_body_with_its_file() {
    let body = "<activated_skill name=\"deploy\">\n<instructions>Go slowly.</instructions>\n\
                <available_resources>\n/app/skills/deploy/\n└───SKILL.md\n</available_resources>";
    let session = Log::new().tool("a", "activate_skill", json!({"name": "deploy"}), body).session();
    let Role::SkillBody(skill) = &last(&session).role else { panic!() };
    assert_eq!((&*skill.name, skill.loader), ("deploy", Loader::Harness));
    assert_eq!(skill.path.as_deref(), Some("/app/skills/deploy/SKILL.md"));
}

#[test]
fn a_command_fails_by_its_exit_code() {
    for (status, failed) in [("", false), ("Exit Code: 2\n", true)] {
        let output = format!("<untrusted_context>\nOutput: x\n{status}</untrusted_context>");
        let session = Log::new()
            .tool("a", "run_shell_command", json!({"command": "cat a.rs"}), &output)
            .session();
        assert!(
            matches!(last(&session).role, Role::ToolOutput { failed: own, .. } if own == failed)
        );
        let call = session.entries[last(&session).answers().unwrap()].call().unwrap();
        assert_eq!((&*call.tool, &call.paths[..]), ("run_shell_command", &["a.rs".to_owned()][..]));
    }
}

#[test]
fn to_dos_are_read_from_the_list_and_from_the_tracker() {
    let list = json!({"todos": [{"description": "ship", "status": "completed"}]});
    let log = Log::new().tool("a", "write_todos", list, "ok");
    let log =
        log.tool("b", "tracker_create_task", json!({"title": "test"}), "Created task 1f: test");
    let session = log.session();
    let [Action::Plan { replace: true, todos: all }, Action::Plan { replace: false, todos: new }] =
        &actions(&session)[..]
    else {
        panic!()
    };
    assert_eq!((all[0].text.as_deref(), all[0].done), (Some("ship"), true));
    assert_eq!((new[0].id.as_deref(), new[0].done), (Some("1f"), false));
}

#[test]
fn a_plan_counts_only_once_it_is_approved() {
    let written = json!({"file_path": "/tmp/plans/a.md", "content": "1. Ship"});
    for (verdict, plan) in [("Plan approved. Go on.", Some("1. Ship")), ("Plan rejected.", None)] {
        let log = Log::new().tool("a", "write_file", written.clone(), "ok");
        let session =
            log.tool("b", "exit_plan_mode", json!({"plan_filename": "a.md"}), verdict).session();
        let approved = approved_plan(&session.entries, session.live.iter());
        assert_eq!(approved.map(|plan| plan.text).as_deref(), plan);
    }
}

#[test]
fn answers_refusals_and_background_commands_are_noticed() {
    let asked = json!({"questions": [{"question": "Which port?"}]});
    let log = Log::new().tool("a", "ask_user", asked, r#"{"answers":{"0":"8080"}}"#);
    let session = log.session();
    assert_eq!(session.entries.question(session.live.iter().last().unwrap()), Some("Which port?"));

    let error = json!({"error": "[Operation Cancelled] Reason: User denied execution."});
    let refused = json!([{"functionResponse": {"id": "a", "response": error}}]);
    assert!(last(&Log::new().message(("user", refused)).session()).refused);

    let started = "Command is running in background. PID: 412. Initial output:";
    let session =
        Log::new().tool("a", "run_shell_command", json!({"command": "serve"}), started).session();
    assert_eq!(session.tasks[0].id.as_deref(), Some("412"));
}
