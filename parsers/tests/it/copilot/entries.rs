//! The roles and meanings of what the events hold.

use compaudit_parsers::{Action, Role, Session, approved_plan};
use serde_json::json;

use super::*;
use crate::scratch::{texts, texts_where};

fn typed(session: &Session) -> Vec<String> {
    texts_where(session, &session.live, |role| *role == Role::User)
}

fn bodies(session: &Session) -> Vec<String> {
    texts_where(session, &session.live, |role| matches!(role, Role::SkillBody(_)))
}

#[test]
fn what_the_harness_adds_to_a_prompt_is_not_the_users() {
    let sent = "<current_datetime>2026</current_datetime>\nhook text\n2026\n<reminder>";
    let session = Log::new().user("2026").with("transformedContent", json!(sent)).session();
    assert_eq!(texts(&session, &session.live), ["\nhook text\n", "2026", "\n<reminder>"]);
    assert_eq!(typed(&session), ["2026"]);
}

#[test]
fn a_body_is_found_by_its_digest() {
    // The SHA-256 of "abc".
    let id = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let prefix = "<skill-context name=\"deploy\">\nBase directory for this skill: /deploy\n\n";
    let named = json!({"contentId": id, "prefix": prefix, "suffix": "</skill-context>"});
    let log = Log::new().event("skill.invoked", json!({"name": "other", "content": "abc"}));
    assert_eq!(bodies(&log.event("skill.context_delivered_ref", named).session()), ["abc"]);
}

#[test]
fn a_skill_typed_as_a_command_is_a_body_and_the_command_is_what_is_repeated() {
    let sent = "Follow this:\n<skill-context name=\"deploy\">\nGo slowly.</skill-context>\nstaging";
    let log = Log::new().user("/deploy staging").with("transformedContent", json!(sent));
    assert_eq!(bodies(&log.session()), ["Go slowly."]);
    assert_eq!(typed(&log.compact("sum").session()), ["/deploy staging"]);
}

#[test]
fn the_users_own_commands_are_sent_only_by_newer_releases() {
    for (release, sent) in [("1.0.40", &[][..]), ("1.0.102", &["ls", "a.rs"])] {
        let log = Log::of_release(release)
            .event("tool.user_requested", json!({"arguments": {"command": "ls"}}));
        let session = log.output("a.rs").with("isUserRequested", json!(true)).session();
        assert_eq!(texts(&session, &session.live), sent);
    }
}

#[test]
fn a_command_fails_by_its_exit_code_and_a_refusal_keeps_its_reason() {
    let log = Log::new().call("bash", json!({"command": "make"}));
    let failure = log.clone().output("no\n<exited with exit code 2>").session();
    let last = &failure.entries[failure.live.iter().last().unwrap()];
    assert!(matches!(last.role, Role::ToolOutput { failed: true, .. }) && !last.refused);

    let error = json!({"message": "The user rejected this tool call. User feedback: use just"});
    let refusal = log.output("").with("success", json!(false)).with("error", error).session();
    assert!(refusal.live.iter().any(|id| refusal.entries[id].refused));
    assert_eq!(typed(&refusal), ["use just"]);
}

#[test]
fn a_background_shell_runs_until_its_notification() {
    let log = Log::new().call("bash", json!({"command": "serve"}));
    let log = log.output("<command started in background with shellId: 3>");
    assert_eq!(log.session().tasks[0].ended, None);
    let notice =
        json!({"content": "It ended.", "kind": {"type": "shell_completed", "shellId": "3"}});
    let session = log.event("system.notification", notice).session();
    assert_eq!(session.tasks[0].ended, session.live.iter().last());
}

#[test]
fn to_dos_are_read_from_the_sql_that_changes_them() {
    let query = "INSERT INTO todos (id, title) VALUES ('a', 'Fix (it''s; odd)'), ('b', 'Ship'); \
                 UPDATE todos SET status = 'done' WHERE id IN ('a') AND title != 'b'; SELECT * FROM todos";
    let session = Log::new().call("sql", json!({"query": query})).session();
    let call = session.live.iter().find_map(|id| session.entries[id].call()).unwrap();
    let Action::Plan { replace: false, todos } = &call.action else { panic!("{call:?}") };
    let todos: Vec<_> =
        todos.iter().map(|t| (t.id.as_deref().unwrap(), t.text.as_deref(), t.done)).collect();
    assert_eq!(
        todos,
        [("a", Some("Fix (it's; odd)"), false), ("b", Some("Ship"), false), ("a", None, true)]
    );
}

#[test]
fn an_approved_plan_is_the_file_that_was_created() {
    let log = Log::new()
        .call("create", json!({"path": "/s1/plan.md", "file_text": "1. Ship"}))
        .output("ok");
    let session =
        log.call("exit_plan_mode", json!({"summary": "Short."})).output("Plan approved!").session();
    assert_eq!(approved_plan(&session.entries, session.live.iter()).unwrap().text, "1. Ship");
}
