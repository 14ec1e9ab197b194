//! The notifications that tell the model of background work.

use crate::read::text::between;

/// Each element's opening and closing tags, and those of the id in it.
const KINDS: [[&str; 4]; 2] = [
    ["<task-notification>", "</task-notification>", "<task-id>", "</task-id>"],
    ["<agent-notification>", "</agent-notification>", "<agent-id>", "</agent-id>"],
];

pub(super) fn opens(text: &str) -> bool {
    KINDS.iter().any(|[open, ..]| text.starts_with(open))
}

/// The ids of the tasks that the notifications in a message say are over.
pub(super) fn ended_tasks(text: &str) -> Vec<&str> {
    let mut ended = Vec::new();
    for [open, close, open_id, close_id] in KINDS {
        for notice in text.split(open).skip(1) {
            let notice = notice.split_once(close).map_or(notice, |(inside, _)| inside);
            // What a task printed may quote another's notification.
            let (header, _) = notice.split_once("<summary>").unwrap_or((notice, ""));
            if has_ended(notice) || has_timed_out(notice) {
                let ids = header.split(open_id).skip(1);
                ended.extend(ids.filter_map(|id| Some(id.split_once(close_id)?.0)));
            }
        }
    }
    ended
}

pub(super) fn has_ended(report: &str) -> bool {
    between(report, "<status>", "</status>").is_some_and(|s| !matches!(s, "running" | "pending"))
}

/// A monitor that reaches its limit sends one last event, and no status.
fn has_timed_out(notice: &str) -> bool {
    let event = between(notice, "<event>", "</event>").unwrap_or_default();
    let last = event.lines().next_back().and_then(|last| last.strip_prefix("[Monitor "));
    last.is_some_and(|how| {
        ["timed out", "expired", "stopped"].iter().any(|end| how.starts_with(end))
    })
}

/// A notification, less the harness's id for the call that started the task.
pub(super) fn without_call_id(text: &str) -> String {
    const TAG: &str = "<tool-use-id>";
    if !text.contains(TAG) {
        return text.to_owned();
    }
    text.split_inclusive('\n').filter(|line| !line.starts_with(TAG)).collect()
}
