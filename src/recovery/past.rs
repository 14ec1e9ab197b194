//! What the sections of a brief are drawn from.

use compaudit_parsers::{Action, Boundary, Entries, EntryId, Role};
use rustc_hash::FxHashSet;

use super::history;
use crate::audit::DamagedIds;
use crate::index::Index;

/// The history of a boundary's branch, and how to quote from it.
pub(super) struct Past<'a> {
    pub index: &'a Index<'a>,
    pub position: usize,
    /// Oldest first, through every boundary.
    pub history: Vec<EntryId>,
    pub damaged: &'a DamagedIds,
    /// The calls that failed or that the user refused.
    in_vain: FxHashSet<EntryId>,
}

impl<'a> Past<'a> {
    pub fn new(index: &'a Index<'a>, position: usize, damaged: &'a DamagedIds) -> Self {
        let history = history(index.reader, Some(position));
        let entries = history.iter().map(|&id| &index.session.entries[id]);
        let in_vain = entries
            .filter(|entry| {
                entry.refused || matches!(entry.role, Role::ToolOutput { failed: true, .. })
            })
            .filter_map(|entry| entry.answers())
            .collect();
        Self { index, position, history, damaged, in_vain }
    }

    pub fn entries(&self) -> &'a Entries {
        &self.index.session.entries
    }

    pub fn boundary(&self) -> &'a Boundary {
        &self.index.session.boundaries[self.position]
    }

    /// Whether the entry is a call that failed or that the user refused.
    pub fn was_in_vain(&self, call: EntryId) -> bool {
        self.in_vain.contains(&call)
    }

    /// The script, if the entry is a shell command that was not in vain.
    pub fn script(&self, id: EntryId) -> Option<String> {
        let Action::Shell { command } = &self.entries()[id].call()?.action else { return None };
        if self.was_in_vain(id) {
            return None;
        }
        self.index.text(id).get(command.clone()).map(str::to_owned)
    }

    /// A text of that entry with no credential and no damaged id.
    pub fn safe(&self, text: &str, said_in: EntryId) -> String {
        self.damaged.explain(&self.index.mask(text.trim()), Some(said_in))
    }
}
