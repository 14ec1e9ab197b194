//! The context at a row, as a fork that leaves from there inherits it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::line::Id;
use super::tree::{Doubt, RowKind, Tree};
use crate::model::Line;
use crate::{EntryId, Window};

pub(super) struct Start {
    /// The first line of the parent that the fork does not share.
    pub line: Line,
    pub system_prompt: Option<EntryId>,
    pub rows: Vec<Inherited>,
    /// The index of the newest boundary, and what has followed it.
    pub head: Option<(usize, Window)>,
    /// The index of the newest request among those of the live branch.
    pub last_request: Option<usize>,
}

/// A row of the parent. It keeps its id, since the fork's first compaction may list it as kept.
pub(super) struct Inherited {
    pub id: Option<Id>,
    pub entries: Range<EntryId>,
    pub doubt: Option<Doubt>,
}

/// The rows of a context that has all of its own, as its prunes have left them.
pub(super) fn rows(context: &Context<'_>, tree: &Tree, ids: &[Option<Id>]) -> Vec<Inherited> {
    let edits: FxHashMap<_, _> = context.edits().collect();
    let mut inherited = Vec::new();
    for &at in &context.rows {
        let row = &tree[at];
        // A compaction's own doubt is about the history that it replaced.
        let doubt = if row.kind == RowKind::Compaction { None } else { row.doubt };
        let entries = EntryId::each(row.entries.clone());
        if entries.clone().any(|entry| edits.contains_key(&entry)) {
            let sent =
                entries.filter_map(|entry| edits.get(&entry).copied().unwrap_or(Some(entry)));
            inherited.extend(sent.map(|entry| Inherited {
                id: None,
                entries: entry.alone(),
                doubt,
            }));
        } else {
            inherited.push(Inherited { id: ids[at.index()], entries: row.entries.clone(), doubt });
        }
    }
    inherited
}
