//! What is remembered of a conversation's rows once their text is in the entries.

use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashSet;

use super::line::Id;
use crate::model::Edit;
use crate::{Boundary, EntryId, Fidelity, Stamp};

/// A row's position among the rows of its conversation, in file order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RowId(pub u32);

impl RowId {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub(super) struct Row {
    pub kind: RowKind,
    /// For a compaction, the last row of the history that it replaced.
    pub parent: Option<RowId>,
    /// The first row of the reply that this row is a part of, or whose call it answers.
    pub reply: Option<RowId>,
    pub entries: Range<EntryId>,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RowKind {
    /// A message that asks for a reply.
    Prompt,
    /// One block of a reply.
    Assistant,
    Compaction,
    Prune,
    /// Bookkeeping that only passes the chain on.
    Link,
    Other,
}

/// Why a window that holds a row is not exact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    StartMissing,
    ParentMissing,
    ParentUnnamed,
    UnlistedClearing,
}

impl Doubt {
    pub fn fidelity(self) -> Fidelity {
        match self {
            Self::StartMissing => Fidelity::Partial("the start of the history is not in the file"),
            Self::ParentMissing => {
                Fidelity::Partial("a record is missing, so the file's order is used across the gap")
            }
            Self::ParentUnnamed => Fidelity::Approximate(
                "a record points to a parent that is not in the file, so the file's order is used",
            ),
            Self::UnlistedClearing => {
                Fidelity::Approximate("tool results were cleared, and the file does not say which")
            }
        }
    }
}

/// A boundary as its row describes it, before it has windows.
pub(super) struct Mark {
    pub row: RowId,
    pub boundary: Boundary,
    /// The entries that a prune takes out of the context, and what it puts in their place.
    pub edits: Vec<Edit>,
}

pub(super) struct Compaction {
    pub row: RowId,
    pub summary: Option<RowId>,
    /// The rows that it says it kept.
    pub claim: Claim,
    /// Whether they come before the summary, as when the end of a conversation is summarised.
    pub keeps_start: bool,
    /// Whether it summarised only a part that the user chose.
    pub partial: bool,
    /// Whether the server made it, so that the harness put nothing back.
    pub by_server: bool,
    pub kept: Kept,
}

pub(super) enum Claim {
    Nothing,
    Listed(Vec<Id>),
    Segment { head: Option<Id>, tail: Option<Id> },
}

#[derive(Default)]
pub(super) struct Kept {
    /// The kept rows above the boundary, where the harness leaves them, in order.
    pub rows: Vec<RowId>,
    pub set: FxHashSet<RowId>,
    /// The last kept row below the boundary, where a fork's copy has them.
    pub last_below: Option<RowId>,
}

/// A request's size, at the first row of its reply.
pub(super) struct Request {
    pub reply: RowId,
    pub stamp: Stamp,
    pub tokens: u64,
}

/// Every list is in file order.
#[derive(Default)]
pub(super) struct Tree {
    pub rows: Vec<Row>,
    pub marks: Vec<Mark>,
    pub compactions: Vec<Compaction>,
    pub requests: Vec<Request>,
    /// Each change of system prompt.
    pub system_prompts: Vec<(RowId, EntryId)>,
}

impl Tree {
    pub fn next_id(&self) -> RowId {
        RowId(self.rows.len() as u32)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = RowId> + use<> {
        (0..self.next_id().0).map(RowId)
    }

    /// The first row of the reply that made a call.
    pub fn reply_with(&self, call: EntryId) -> Option<RowId> {
        self.rows[..self.rows.partition_point(|row| row.entries.start <= call)].last()?.reply
    }

    /// The index in `marks` of the boundary at that row.
    pub fn mark_at(&self, row: RowId) -> Option<usize> {
        self.marks.binary_search_by_key(&row, |mark| mark.row).ok()
    }

    pub fn compaction_at(&self, row: RowId) -> Option<&Compaction> {
        self.compaction_above(row.next()).filter(|compaction| compaction.row == row)
    }

    pub fn compaction_above(&self, row: RowId) -> Option<&Compaction> {
        self.compactions[..self.compactions.partition_point(|each| each.row < row)].last()
    }

    /// The compaction into whose kept rows the link from `child` to `parent` leads, as it does
    /// after a rewind. What such a parent had before it is no longer context.
    pub fn keeper(&self, child: RowId, parent: RowId) -> Option<&Compaction> {
        let newest = self.compaction_above(child)?;
        (parent < newest.row && newest.kept.set.contains(&parent)).then_some(newest)
    }

    /// The row before this one in the history of its branch.
    pub fn predecessor(&self, row: RowId) -> Option<RowId> {
        let parent = self[row].parent?;
        Some(self.keeper(row, parent).map_or(parent, |compaction| compaction.row))
    }

    pub fn request_at(&self, reply: RowId) -> Option<&Request> {
        let index = self.requests.binary_search_by_key(&reply, |request| request.reply);
        index.ok().map(|index| &self.requests[index])
    }
}

impl Index<RowId> for Tree {
    type Output = Row;

    fn index(&self, row: RowId) -> &Row {
        &self.rows[row.index()]
    }
}

impl IndexMut<RowId> for Tree {
    fn index_mut(&mut self, row: RowId) -> &mut Row {
        &mut self.rows[row.index()]
    }
}
