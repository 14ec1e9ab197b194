//! The roles and meanings of what the rows hold.

use compaudit_parsers::{Action, Origin, Role};
use serde_json::json;

use super::*;
use crate::scratch::{texts, texts_where, thoughts};

#[test]
fn thoughts_are_sent_back_and_speech_is_not() {
    let log = Log::default().user("spoken").with("subtype", json!("realtime_message"));
    let session = log.message("assistant", json!([{"text": "hmm", "thought": true}])).session();
    assert_eq!(texts(&session, &session.live), ["hmm"]);
    assert_eq!(thoughts(&session), ["hmm"]);
}

#[test]
fn a_message_typed_in_mid_turn_is_the_users_and_a_scheduled_one_is_not() {
    let log = Log::default().user("\n[User message received during tool execution]: slower");
    let log = log.with("subtype", json!("mid_turn_user_message"));
    let session = log.user("hourly check").with("subtype", json!("cron")).session();
    assert_eq!(texts_where(&session, &session.live, |role| *role == Role::User), ["slower"]);
}

#[test]
fn recent_files_are_put_back_and_a_skill_file_among_them_is_a_body() {
    let file = |path: &str| {
        let heading = "Recently accessed file (full current content embedded):";
        said("user", text(&format!("{heading}\n\n## {path}\n\n```\nbody\n```")))
    };
    let session =
        one_turn().compress("manual", "sum", &[file("/a.rs"), file("/deploy/SKILL.md")]).session();
    let bodies = session.live.iter().filter(|&id| session.entries.text(id) == "body");
    let [file, skill] = &bodies.map(|id| &session.entries[id]).collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!((&file.role, file.origin), (&Role::File("/a.rs".into()), Origin::Reinjected));
    assert!(matches!(&skill.role, Role::SkillBody(body) if body.name == "deploy"));
}

#[test]
fn a_skill_is_loaded_by_its_tool_or_its_command_but_not_by_a_refusal_to_load_it_again() {
    let body = "Base directory for this skill: /app/deploy\nGo slowly.\n";
    let log = Log::default().user(&format!("{body}\n/deploy staging"));
    let log = log.tool("skill", json!({"skill": "deploy"}), body);
    let session = log.tool("skill", json!({"skill": "deploy"}), "It is already loaded.").session();
    let is_body = |role: &Role| matches!(role, Role::SkillBody(body) if body.name == "deploy");
    assert_eq!(texts_where(&session, &session.live, is_body), [body, body]);
    assert_eq!(
        texts_where(&session, &session.live, |role| *role == Role::User),
        ["/deploy staging"]
    );
}

#[test]
fn a_wrapped_call_means_what_the_real_tool_does() {
    let wrapped = json!({"name": "edit", "arguments": {"file_path": "a.rs"}});
    let session = Log::default().tool("tool_call", wrapped, "ok").session();
    let call = session.live.iter().find_map(|id| session.entries[id].call()).unwrap();
    assert_eq!((&*call.tool, &call.action, &*call.paths[0]), ("edit", &Action::Edit, "a.rs"));
}

#[test]
fn a_background_shell_runs_until_its_notification() {
    let started = "Background shell started.\nid: bg_7\npid: 4";
    let log = Log::default().tool("run_shell_command", json!({"command": "serve"}), started);
    assert_eq!(log.session().tasks[0].ended, None);
    let session = log.user("<task-notification>\n<task-id>bg_7</task-id>").session();
    assert_eq!(session.tasks[0].ended, session.live.iter().last());
}
