//! Appends the entries of one row.

use crate::{Entries, EntryId, Role, Stamp};

pub(super) struct Writer<'a> {
    pub entries: &'a mut Entries,
    pub stamp: Stamp,
}

impl Writer<'_> {
    /// Appends the text unless it is blank.
    pub fn push(&mut self, role: Role, text: &str) -> Option<EntryId> {
        self.entries.push_text(role, text, self.stamp)
    }
}
