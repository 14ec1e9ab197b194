//! What `codex exec --json` prints. It looks the same whether or not the thread was compacted.

use crate::format::Uncheckable;
use crate::read::json::Fields;

pub(super) const OUTPUT: Uncheckable = Uncheckable {
    kind: "the output of `codex exec --json`",
    advice: "it never shows a compaction; keep ~/.codex/sessions instead",
};

/// Whether the record is the first event of a run.
pub(super) fn opens(record: &Fields<'_>) -> bool {
    record.is("type", "thread.started") && record.has("thread_id")
}

pub(super) fn is_event(record: &Fields<'_>) -> bool {
    let is_item = |item: Fields<'_>| item.text("id").is_some_and(|id| id.starts_with("item_"));
    // Early releases print the protocol's own events.
    let starts_task = |event: Fields<'_>| event.is("type", "task_started");
    opens(record)
        || record.is("type", "item.completed") && record.object("item").is_some_and(is_item)
        || record.has("id") && record.object("msg").is_some_and(starts_task)
}
