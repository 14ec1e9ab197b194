//! Commands, scripts and sub-agents that were still running when their call returned.

use super::message::NOTIFICATION;
use super::output::Output;
use crate::model::EntryId;
use crate::read::json::{Fields, Raw};
use crate::read::text::between;
use crate::timeline::{Tasks, Timeline};

/// Reads the output in entry `answer` for a task that starts or ends.
pub(super) fn output(timeline: &mut Timeline, call: EntryId, answer: EntryId, output: &Output<'_>) {
    let (entries, tasks) = (&timeline.session.entries, &mut timeline.tasks);
    let Some(asked) = entries[call].call() else { return };
    match asked.tool.rsplit("__").next().unwrap_or_default() {
        "write_stdin" | "wait" | "close_agent" if output.running.is_none() => {
            let arguments = entries.text(call);
            let named = arguments.lines().filter_map(|line| line.split_once(": "));
            for (_, id) in named.filter(|(name, _)| name.ends_with("id") || *name == "target") {
                tasks.end(id, answer);
            }
        }
        "spawn_agent" => {
            let agent = Fields::parse(&output.text).ok().and_then(|r| r.text("agent_id"));
            start(tasks, agent.as_deref(), call);
        }
        // The result has a key for each agent that has finished.
        "wait_agent" => {
            for key in output.text.split("\":{").filter_map(|text| text.rsplit('"').next()) {
                tasks.end(key, answer);
            }
        }
        _ => start(tasks, output.running, call),
    }
}

/// Reads a message from Codex for the end of a sub-agent.
pub(super) fn notice(tasks: &mut Tasks, entry: EntryId, text: &str) {
    if text.starts_with(NOTIFICATION)
        && let Some(notice) = between(text, NOTIFICATION, "</subagent_notification>")
        && let Ok(notice) = Fields::parse(notice)
        && let Some(id) = notice.get("agent_path").or(notice.get("agent_id")).and_then(Raw::text)
    {
        tasks.end(&id, entry);
    }
}

fn start(tasks: &mut Tasks, id: Option<&str>, call: EntryId) {
    if let Some(id) = id.filter(|&id| !tasks.is_running(id)) {
        tasks.start(id, call);
    }
}
