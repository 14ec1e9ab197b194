//! How a compaction itself went: how much it replaced, and what came between it and the last.

use compaudit_parsers::{Fidelity, Kind, Origin, Trigger};
use rustc_hash::FxHashSet;

use super::Scope;
use crate::index::{Index, is_counting};

/// Up to so many tool calls between two compactions are next to no work.
const FEW_CALLS: usize = 5;

/// How a compaction itself went.
pub(crate) struct Course {
    /// The size of the history that left the context, without the harness's own text.
    pub dropped_bytes: usize,
    /// Whether the harness recorded that the summary ran into its length limit.
    pub hit_length_limit: bool,
    /// Whether the summary was asked for in parts, and one of them came back empty.
    pub has_empty_part: bool,
    /// Whether it is the third automatic summary in a row with no prompt and next to no work between.
    pub is_third_in_a_row: bool,
}

pub(super) fn of(scope: &Scope<'_>) -> Course {
    let entries = &scope.session.entries;
    let kept = scope.after.entries.iter().filter_map(|sent| {
        let entry = &entries[sent.id];
        let is_kept = sent.was_before || entry.origin == Origin::Copy;
        (is_kept && is_counting(entry)).then(|| entry.bytes())
    });
    let second = directly_follows(scope.index, scope.position);
    Course {
        dropped_bytes: scope.before.bytes.saturating_sub(kept.sum()),
        hit_length_limit: scope.boundary.hit_length_limit,
        has_empty_part: scope.boundary.has_empty_part,
        is_third_in_a_row: second.and_then(|own| directly_follows(scope.index, own)).is_some(),
    }
}

/// The compaction before this one, if both are automatic and next to nothing happened between them.
fn directly_follows(index: &Index<'_>, position: usize) -> Option<usize> {
    let previous = index.branches.previous(position)?;
    let (session, messages) = (index.session, index.user_messages());
    let last = messages.last_compaction(position)?;
    let window = |position: usize| {
        let boundary = &session.boundaries[position];
        let is_summary = matches!(boundary.kind, Kind::Summary | Kind::Opaque);
        let is_whole = !matches!(boundary.fidelity, Fidelity::Partial(_));
        boundary
            .before
            .as_ref()
            .filter(|_| is_summary && is_whole && boundary.trigger == Trigger::Auto)
    };
    let (earlier, later) = (window(last)?, window(position)?);
    if messages.count(Some(previous)) > messages.count(Some(last))
        || !index.new_messages(position).is_empty()
    {
        return None;
    }
    let earlier: FxHashSet<_> = earlier.iter().collect();
    let new = later.iter().filter(|id| !earlier.contains(id)).map(|id| &session.entries[id]);
    let calls = new.filter(|entry| entry.call().is_some() && entry.origin == Origin::Original);
    (calls.count() <= FEW_CALLS).then_some(last)
}
