//! Tool results, to-dos and background tasks.

use compaudit_parsers::{Action, Role};
use serde_json::json;

use super::log::{Log, entries};
use crate::scratch::{texts, texts_where};

#[test]
fn a_result_is_its_text_blocks_and_not_the_display_copy() {
    let parts = json!([{"type": "text", "text": "one"}, {"type": "image", "source": {"data": "AA"}},
        {"type": "text", "text": "two"}]);
    let block = json!({"type": "tool_result", "tool_use_id": "c", "content": parts});
    let fields = json!({"message": {"content": [block]}, "toolUseResult": {"stdout": "far more"}});
    let session = Log::new().call("c").row("user", "r").with(fields).read();
    assert_eq!(texts(&session, &session.live), ["run: c", "one\ntwo"]);
}

#[test]
fn spilled_output_is_cut() {
    let session = Log::new().call("c").result("c", "<persisted-output>\nPreview").read();
    assert!(entries(&session, &session.live)[1].0.cut);
}

#[test]
fn the_strings_of_a_json_answer_are_decoded() {
    let session = Log::new().call("c").result("c", r#"{"body":"See\nsrc/a.rs"}"#).read();
    assert_eq!(texts(&session, &session.live)[1], "body: See\nsrc/a.rs");
}

#[test]
fn the_reason_for_a_rejection_is_the_users() {
    let text = "The user doesn't want to proceed with this tool use. To go on, the user said:\nNo.";
    let session = Log::new().call("c").error("c", text).read();
    assert_eq!(texts_where(&session, &session.live, |role| *role == Role::User), ["No."]);
    let call = session.live.iter().next();
    assert_eq!(entries(&session, &session.live)[1].0.role, Role::ToolOutput { call, failed: true });
}

#[test]
fn task_tools_change_to_dos_by_the_id_that_their_creation_returned() {
    let log = Log::new()
        .tool("c1", "TaskCreate", json!({"subject": "Ship"}))
        .result("c1", "Task #7 created successfully: Ship")
        .tool("c2", "TaskUpdate", json!({"taskId": "7", "status": "completed"}))
        .result("c2", "Updated")
        .tool("c3", "TaskUpdate", json!({"taskId": "7", "owner": "me"}))
        .tool("c4", "TaskUpdate", json!({"taskId": "8", "status": "pending"}))
        .error("c4", "No such task");
    let session = log.read();
    let changes = session.entries.iter().filter_map(|(_, entry)| match &entry.call()?.action {
        Action::Plan { replace: false, todos } => todos.first(),
        _ => None,
    });
    let changes: Vec<_> = changes.map(|t| (t.id.as_deref(), t.text.as_deref(), t.done)).collect();
    assert_eq!(changes, [(Some("7"), Some("Ship"), false), (Some("7"), None, true)]);
}

#[test]
fn a_background_task_runs_until_the_model_is_told_that_it_ended() {
    let start = |log: Log, id: &str| {
        let text = format!("Command running in background with ID: {id}. Output is in a file.");
        log.tool(id, "Bash", json!({"command": "make"})).result(id, &text)
    };
    let notice = |id, status| {
        format!(
            "<task-notification>\n<task-id>{id}</task-id>\n<tool-use-id>toolu_1</tool-use-id>\n{status}"
        )
    };
    let done = "<status>completed</status>";
    let log = ["b1", "b2", "b3", "b4"].into_iter().fold(Log::new(), start);
    let log = log
        .tool("agent", "Agent", json!({"prompt": "Look"}))
        .result("agent", "Async agent launched successfully.\nagentId: a1 (internal)")
        .user(&notice("a1", done))
        .user(&notice("b1", "<event>still going</event>"))
        .tool("stop", "TaskStop", json!({"task_id": "b2"}))
        .result("stop", "Stopped")
        .tool("poll", "BashOutput", json!({"bash_id": "b3"}))
        .result("poll", "<status>failed</status>")
        .attachment(json!({"type": "queued_command", "prompt": notice("b4", done)}));
    let session = log.read();
    let tasks =
        session.tasks.iter().map(|task| (task.id.as_deref().unwrap(), task.ended.is_some()));
    let expected = [("b1", false), ("b2", true), ("b3", true), ("b4", true), ("a1", true)];
    assert_eq!(tasks.collect::<Vec<_>>(), expected);
    assert!(texts(&session, &session.live).iter().all(|text| !text.contains("toolu_1")));
    assert!(texts_where(&session, &session.live, |role| *role == Role::User).is_empty());
}

#[test]
fn a_sub_agent_that_has_reported_back_is_a_task_that_has_ended() {
    let report = "All is well.\nagentId: a0c41e77b9d2f5a63 (for resuming)";
    let session = Log::new().tool("t", "Task", json!({})).result("t", report).read();
    let [task] = &session.tasks[..] else { panic!("{:?}", session.tasks) };
    assert_eq!((task.id.as_deref(), task.ended.is_some()), (Some("a0c41e77b9d2f5a63"), true));
}
