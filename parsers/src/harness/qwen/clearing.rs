//! Qwen Code clears old tool results after a pause, or when they grow large, and stores nothing of
//! it. The limits are settings, and a resume brings the text back, so it can only be suspected.

use jiff::SignedDuration;

use crate::model::{Entries, EntryId, Fidelity, Origin, Role, Window};

pub(super) const DOUBT: Fidelity =
    Fidelity::Approximate("Qwen Code may have cleared old tool results, which it does not record");

const PAUSE: SignedDuration = SignedDuration::from_mins(60);

/// How many characters of results set the clearing off.
const SIZE: usize = 500_000;

/// The tools whose results are cleared.
const TOOLS: [&str; 10] = [
    "edit",
    "glob",
    "grep_search",
    "read_file",
    "read_mcp_resource",
    "run_shell_command",
    "skill",
    "web_fetch",
    "web_search",
    "write_file",
];

/// The results in a window that the model may no longer have seen, if there are any.
pub(super) fn doubtful(entries: &Entries, window: &Window) -> Option<Window> {
    let (mut results, mut before_pause, mut replied) = (Vec::new(), 0, None);
    for id in window.iter() {
        let entry = &entries[id];
        match entry.role {
            _ if is_clearable(entries, id) => results.push(id),
            _ if entry.origin != Origin::Original => {}
            Role::Assistant | Role::ToolCall(_) => replied = entry.stamp.time(),
            _ if entry.answers().is_some() => {}
            _ => {
                let times = entry.stamp.time().zip(replied);
                if times.is_some_and(|(now, then)| now.duration_since(then) >= PAUSE) {
                    before_pause = results.len();
                }
            }
        }
    }
    let is_large =
        |size: &dyn Fn(EntryId) -> usize| results.iter().map(|&id| size(id)).sum::<usize>() > SIZE;
    if !(is_large(&|id| entries[id].bytes()) && is_large(&|id| entries.text(id).chars().count())) {
        results.truncate(before_pause);
    }
    (!results.is_empty()).then(|| results.into_iter().collect())
}

fn is_clearable(entries: &Entries, id: EntryId) -> bool {
    let call = entries[id].answers().and_then(|call| entries[call].call());
    !matches!(entries[id].role, Role::ToolOutput { failed: true, .. })
        && call.is_some_and(|call| TOOLS.contains(&&*call.tool))
}
