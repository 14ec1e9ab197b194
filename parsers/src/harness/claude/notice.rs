//! The notifications that tell the model of background work.

use memchr::memmem;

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
    if !text.contains("-notification>") {
        return ended;
    }
    for [open, close, open_id, close_id] in KINDS {
        let mut starts = memmem::find_iter(text.as_bytes(), open).peekable();
        while let Some(start) = starts.next() {
            let notice = &text[start + open.len()..starts.peek().copied().unwrap_or(text.len())];
            let notice = up_to(notice, close);
            if has_ended(notice) || has_timed_out(notice) {
                // What a task printed may quote another's notification.
                let ids = up_to(notice, "<summary>").split(open_id).skip(1);
                ended.extend(ids.filter_map(|id| Some(id.split_once(close_id)?.0)));
            }
        }
    }
    ended
}

fn up_to<'a>(text: &'a str, end: &str) -> &'a str {
    &text[..memmem::find(text.as_bytes(), end.as_bytes()).unwrap_or(text.len())]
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
