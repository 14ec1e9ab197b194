//! An ordered selection of a session's entries.

use std::fmt;
use std::iter::successors;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::EntryId;

/// Entries in the order that the model saw them, stored as ranges of ids.
///
/// A prune changes little of a long context, so the windows of a run of prunes share their start.
#[derive(Clone, Default)]
pub struct Window {
    start: Option<Arc<Shared>>,
    ranges: Vec<Range<u32>>,
}

/// An entry as it was first sent, and what is sent in its place from now on, if anything.
pub(crate) type Edit = (EntryId, Option<EntryId>);

/// A window that others start with, as some edits have left it.
struct Shared {
    window: Window,
    edits: Vec<Edit>,
    /// How long the chain of starts is, this one included.
    depth: usize,
}

/// What a window has past one of its starts.
pub(crate) struct Rest {
    pub entries: Window,
    /// Its edits of entries that are not among these.
    pub edits: Vec<Edit>,
}

impl Window {
    /// The entries, first to last.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = EntryId> + Clone + '_ {
        self.all_ranges().flat_map(|range| range.map(EntryId))
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.all_ranges().map(|range| range.len()).sum()
    }

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.iter().next().is_none()
    }

    /// What each of two windows has past the start that they share, if they share one.
    pub(crate) fn past_shared_start(&self, other: &Self) -> Option<[Rest; 2]> {
        let mut starts = [self, other].map(|window| window.starts().peekable());
        let mut unshared = [Vec::new(), Vec::new()];
        loop {
            let first = *starts[0].peek()?;
            let second = *starts[1].peek()?;
            if std::ptr::eq(first, second) {
                break;
            }
            let deeper = usize::from(second.depth > first.depth);
            unshared[deeper].extend(starts[deeper].next());
        }
        Some([self.rest(&unshared[0]), other.rest(&unshared[1])])
    }

    /// What it has from those of its starts on, which are given newest first.
    fn rest(&self, starts: &[&Shared]) -> Rest {
        let (mut ranges, edits) = edited(starts.iter().copied());
        ranges.extend(self.ranges.iter().cloned());
        let mut edits = Vec::from_iter(edits);
        edits.sort_unstable();
        Rest { entries: Self { start: None, ranges }, edits }
    }

    /// The same entries in a window of their own, which is quicker to go through many times.
    pub fn unshared(&self) -> Self {
        Self { start: None, ranges: self.all_ranges().collect() }
    }

    /// A test of whether an entry is in it.
    pub fn membership(&self) -> impl Fn(EntryId) -> bool + Send + Sync + use<> {
        let mut ranges: Vec<_> = self.all_ranges().collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            last.end = if touches { last.end.max(next.end) } else { last.end };
            touches
        });
        move |EntryId(id)| {
            let next = ranges.partition_point(|range| range.end <= id);
            ranges.get(next).is_some_and(|range| range.start <= id)
        }
    }

    /// The window after those edits. Its copies share it, whatever is added to them.
    pub(crate) fn shared(self, edits: Vec<Edit>) -> Self {
        let depth = self.start.as_ref().map_or(0, |start| start.depth) + 1;
        Self { start: Some(Arc::new(Shared { window: self, edits, depth })), ranges: Vec::new() }
    }

    pub(crate) fn push(&mut self, id: EntryId) {
        self.push_range(id..EntryId(id.0 + 1));
    }

    pub(crate) fn push_range(&mut self, ids: Range<EntryId>) {
        let (start, end) = (ids.start.0, ids.end.0);
        match self.ranges.last_mut() {
            _ if start >= end => {}
            Some(last) if last.end == start => last.end = end,
            _ => self.ranges.push(start..end),
        }
    }

    pub(crate) fn append(&mut self, other: &Window) {
        if self.start.is_none() && self.ranges.is_empty() {
            return self.clone_from(other);
        }
        for range in other.all_ranges() {
            self.push_range(EntryId(range.start)..EntryId(range.end));
        }
    }

    /// The newest first.
    fn starts(&self) -> impl Iterator<Item = &Shared> {
        successors(self.start.as_deref(), |start| start.window.start.as_deref())
    }

    fn all_ranges(&self) -> impl DoubleEndedIterator<Item = Range<u32>> + Clone + '_ {
        edited(self.starts()).0.into_iter().chain(self.ranges.iter().cloned())
    }
}

/// What some starts, given newest first, add to those before them; and their edits of the latter.
/// Of two edits of one entry the newer counts.
fn edited<'a>(
    starts: impl IntoIterator<Item = &'a Shared>,
) -> (Vec<Range<u32>>, FxHashMap<EntryId, Option<EntryId>>) {
    let (mut backwards, mut edits) = (Vec::<Range<u32>>::new(), FxHashMap::default());
    let mut put_before = |ids: Range<u32>| match backwards.last_mut() {
        Some(next) if next.start == ids.end => next.start = ids.start,
        _ => backwards.push(ids),
    };
    for start in starts {
        for &(entry, stand_in) in start.edits.iter().rev() {
            edits.entry(entry).or_insert(stand_in);
        }
        for range in start.window.ranges.iter().rev().cloned() {
            if edits.is_empty() {
                put_before(range);
                continue;
            }
            let sent =
                range.rev().map(EntryId).filter_map(|id| edits.remove(&id).unwrap_or(Some(id)));
            sent.for_each(|EntryId(id)| put_before(id..id + 1));
        }
    }
    backwards.reverse();
    (backwards, edits)
}

impl Drop for Shared {
    /// Dropping a long chain by recursion would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut earlier) = self.window.start.take().and_then(Arc::into_inner) {
            self.window.start = earlier.window.start.take();
        }
    }
}

impl PartialEq for Window {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Window {}

impl fmt::Debug for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Window").field("ranges", &self.unshared().ranges).finish()
    }
}

impl Extend<EntryId> for Window {
    fn extend<I: IntoIterator<Item = EntryId>>(&mut self, ids: I) {
        ids.into_iter().for_each(|id| self.push(id));
    }
}

impl FromIterator<EntryId> for Window {
    fn from_iter<I: IntoIterator<Item = EntryId>>(ids: I) -> Self {
        let mut window = Self::default();
        window.extend(ids);
        window
    }
}

impl FromIterator<Range<EntryId>> for Window {
    fn from_iter<I: IntoIterator<Item = Range<EntryId>>>(ranges: I) -> Self {
        let mut window = Self::default();
        ranges.into_iter().for_each(|ids| window.push_range(ids));
        window
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(window: &Window) -> Vec<u32> {
        window.iter().map(|id| id.0).collect()
    }

    fn then(window: &Window, added: Range<u32>) -> Window {
        let mut longer = window.clone();
        longer.extend(added.map(EntryId));
        longer
    }

    fn edit(entry: u32, stand_in: Option<u32>) -> Edit {
        (EntryId(entry), stand_in.map(EntryId))
    }

    #[test]
    fn a_stand_in_takes_its_entrys_place_until_a_newer_one_does() {
        let first = then(&Window::default(), 0..4).shared(vec![edit(1, Some(4)), edit(2, None)]);
        let second = then(&first, 5..7).shared(vec![edit(1, Some(7)), edit(5, None)]);
        assert_eq!(ids(&first), [0, 4, 3]);
        assert_eq!(ids(&then(&second, 8..9)), [0, 7, 3, 6, 8]);
        assert_eq!((second.len(), second.unshared()), (4, second.clone()));
        let has = second.membership();
        assert_eq!(Vec::from_iter((0..9).filter(|&id| has(EntryId(id)))), [0, 3, 6, 7]);
    }

    #[test]
    fn only_what_a_prune_changed_is_past_the_shared_start() {
        let start = then(&Window::default(), 0..100).shared(Vec::new());
        let before = then(&start, 100..101);
        let after = then(&before.clone().shared(vec![edit(7, Some(101))]), 102..103);
        let [old, new] = before.past_shared_start(&after).unwrap();
        assert_eq!((ids(&old.entries), old.edits), (vec![100], vec![]));
        assert_eq!((ids(&new.entries), new.edits), (vec![100, 102], vec![edit(7, Some(101))]));
        assert!(before.past_shared_start(&before.unshared()).is_none());
    }

    #[test]
    fn a_long_run_of_prunes_is_dropped_without_recursion() {
        let last =
            (0..200_000).fold(Window::default(), |own, n| then(&own, n..n + 1).shared(vec![]));
        assert_eq!(last.len(), 200_000);
    }
}
