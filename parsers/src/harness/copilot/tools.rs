//! What Copilot CLI's tools mean, and the background work that their results tell of.

use std::sync::Arc;

use super::todos;
use crate::model::{Action, Call, EntryId, Role, Stamp};
use crate::read::json::{Fields, Raw};
use crate::read::text::between;
use crate::timeline::{Output, Timeline};

/// What stands between a refusal and the reason that the user typed.
const FEEDBACK: &str = "The user rejected this tool call. User feedback: ";

pub(super) fn call(timeline: &mut Timeline, request: &Fields<'_>, stamp: Stamp) -> EntryId {
    let tool = request.text("name").unwrap_or_default();
    let arguments = request.get("arguments").map(Raw::unquoted).unwrap_or_default();
    let fields = || Fields::parse(&arguments).unwrap_or_default();
    let usual_name = match &*tool {
        "view" => "read",
        "str_replace_editor" if fields().is("command", "view") => "read",
        "create" | "str_replace_editor" => "edit",
        other => other,
    };
    let mut call = Call::new(usual_name, &arguments);
    call.meaning.tool = tool.to_string();
    if let Action::Read { partial } = &mut call.meaning.action {
        *partial |= fields().get("view_range").is_some();
    } else if &*tool == "sql"
        && let Some(plan) = fields().text("query").and_then(|query| todos::changes(&query))
    {
        call.meaning.action = plan;
    }
    let call = timeline.session.entries.push_call(call, stamp);
    timeline.calls.insert(&request.text("toolCallId").unwrap_or_default(), call);
    call
}

pub(super) fn result(timeline: &mut Timeline, data: &Fields<'_>, stamp: Stamp) {
    let call = data.text("toolCallId").and_then(|id| timeline.calls.get(&id));
    let succeeded = data.value("success") != Some(false);
    let (holder, name) = if succeeded { ("result", "content") } else { ("error", "message") };
    let text = data.object(holder).and_then(|holder| holder.text(name)).unwrap_or_default();
    let reason = text.strip_prefix(FEEDBACK).filter(|_| !succeeded).unwrap_or_default();
    let text = &text[..text.len() - reason.len()];

    let entries = &mut timeline.session.entries;
    let tool = call.and_then(|call| entries[call].call()).map(|call| call.tool.clone());
    let tool = tool.unwrap_or_default();
    let status = text.lines().next_back().filter(|last| last.starts_with('<')).unwrap_or_default();
    let stored_code = data.object("shellExecution").and_then(|shell| shell.value("exitCode"));
    let code: Option<i64> =
        stored_code.or_else(|| between(status, "exit code ", ">")?.parse().ok());
    let failed = !succeeded || code.is_some_and(|code| code != 0);
    let output = Output {
        cut: text.starts_with("Output too large to read at once"),
        // A plan that was turned down is no error to the harness.
        refused: tool == "exit_plan_mode" && !text.starts_with("Plan approved"),
        ..Output::new(call, text, failed)
    };
    let output = output.push(entries, stamp).start;
    entries.push_text(Role::User, reason, stamp);

    let Some(call) = call else { return };
    if let Role::ToolCall(meaning) = &mut entries.get_mut(call).role {
        match (&meaning.action, data.value::<Vec<Fields<'_>>>("fileEdits")) {
            (Action::Plan { .. }, _) if failed => Arc::make_mut(meaning).action = Action::Other,
            (Action::Edit, Some(edits)) if meaning.paths.is_empty() => {
                let paths = edits.iter().filter_map(|edit| edit.text("path")).map(String::from);
                Arc::make_mut(meaning).paths = paths.collect();
            }
            _ => {}
        }
    }
    if let Some(id) = started_task(text, status).filter(|id| !timeline.tasks.is_running(id)) {
        timeline.tasks.start(id, call);
    } else if succeeded && (code.is_some() || tool.starts_with("stop_")) {
        let arguments = entries.text(call);
        let id = arguments.lines().find_map(|line| line.strip_prefix("shellId: "));
        timeline.tasks.end(id.unwrap_or_default(), output);
    }
}

/// The id in a result which says that the work goes on. A shell's result ends in its `status`.
fn started_task<'a>(text: &'a str, status: &'a str) -> Option<&'a str> {
    let goes_on = status.starts_with("<command started in") || status.contains(" is still running");
    let shell = status.split_once("shellId: ").filter(|_| goes_on);
    let shell = shell.and_then(|(_, rest)| rest.split([' ', '>']).next());
    let agent = text.strip_prefix("Agent started in background with agent_id: ");
    shell.or_else(|| Some(agent?.split_whitespace().next()?.trim_end_matches('.')))
}
