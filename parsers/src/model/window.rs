//! An ordered selection of a session's entries.

use std::ops::Range;

use super::EntryId;

/// Entries in the order that the model saw them, stored as ranges of ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    ranges: Vec<Range<u32>>,
}

impl Window {
    /// The entries, first to last.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = EntryId> + Clone + '_ {
        self.ranges.iter().flat_map(|range| range.clone().map(EntryId))
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.ranges.iter().map(ExactSizeIterator::len).sum()
    }

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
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
        for range in &other.ranges {
            self.push_range(EntryId(range.start)..EntryId(range.end));
        }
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
