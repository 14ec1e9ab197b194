//! Appends the entries of one row.

use crate::{Entries, EntryId, Origin, Role, Stamp};

pub(super) struct Writer<'a> {
    pub entries: &'a mut Entries,
    pub stamp: Stamp,
}

impl Writer<'_> {
    /// Appends the text unless it is blank.
    pub fn push(&mut self, role: Role, text: &str) -> Option<EntryId> {
        (!text.trim_start().is_empty()).then(|| self.entries.push(role, text, self.stamp))
    }

    /// Sets the origin of every entry from `start` on.
    pub fn mark_since(&mut self, start: EntryId, origin: Origin) {
        for id in start.0..self.entries.next_id().0 {
            self.entries.get_mut(EntryId(id)).origin = origin;
        }
    }
}
