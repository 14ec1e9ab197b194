//! The rows that were in the model's context at some point, and the window that they make.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::tree::{Compaction, RowId, RowKind, Tree};
use crate::{EntryId, Fidelity, Window};

/// A moment in a conversation.
#[derive(Clone, Copy)]
pub(super) struct Point {
    /// The last row of the chain.
    pub leaf: RowId,
    /// The first row that had not been written yet.
    pub until: RowId,
}

impl Point {
    pub fn after(leaf: RowId) -> Self {
        Self { leaf, until: leaf.next() }
    }

    /// The moment before a row was added to its parent.
    pub fn before(row: RowId, tree: &Tree) -> Option<Self> {
        Some(Self { leaf: tree[row].parent?, until: row })
    }
}

/// The rows of every reply. Each result's parent is its own call, so a single chain passes only
/// some of the results of parallel calls.
pub(super) struct Replies(Vec<(RowId, RowId)>);

impl Replies {
    pub fn of(tree: &Tree) -> Self {
        let mut pairs: Vec<_> =
            tree.ids().filter_map(|row| Some((tree[row].reply?, row))).collect();
        pairs.sort_unstable();
        Self(pairs)
    }

    fn rows(&self, reply: RowId) -> impl Iterator<Item = RowId> {
        let from = self.0.partition_point(|&(own, _)| own < reply);
        self.0[from..].iter().take_while(move |&&(own, _)| own == reply).map(|&(_, row)| row)
    }
}

pub(super) struct Context<'a> {
    tree: &'a Tree,
    until: RowId,
    /// The compaction that it starts from.
    base: Option<&'a Compaction>,
    pub rows: Vec<RowId>,
}

impl<'a> Context<'a> {
    pub fn at(point: Point, tree: &'a Tree, replies: &Replies) -> Self {
        let (mut rows, mut base, mut kept) = (Vec::new(), None, &[][..]);
        let mut link = Some((point.until, point.leaf));
        while let Some((child, row)) = link {
            if let Some(keeper) = tree.keeper(child, row) {
                let count = keeper.kept.rows.iter().position(|&each| each == row);
                (base, kept) = (Some(keeper), &keeper.kept.rows[..count.map_or(0, |at| at + 1)]);
                rows.extend((keeper.row.0..=anchor(keeper).0).map(RowId));
                break;
            }
            rows.push(row);
            if tree[row].kind == RowKind::Compaction {
                base = tree.compaction_at(row);
                kept = base.map_or(kept, |base| &base.kept.rows);
                break;
            }
            link = tree[row].parent.map(|parent| (row, parent));
        }

        let blocks = rows.iter().chain(kept).filter(|&&row| tree[row].kind == RowKind::Assistant);
        let mut met: Vec<_> = blocks.filter_map(|&row| tree[row].reply).collect();
        met.sort_unstable();
        met.dedup();
        let in_reach = |&row: &RowId| row < point.until && base.is_none_or(|base| row > base.row);
        rows.extend(met.into_iter().flat_map(|reply| replies.rows(reply)).filter(in_reach));
        // The rows are two sorted runs, which this sort only merges.
        rows.sort();
        rows.dedup();

        let at = base.map_or(0, |base| rows.partition_point(|&row| row <= anchor(base)));
        rows.splice(at..at, kept.iter().copied());
        Self { tree, until: point.until, base, rows }
    }

    /// The system prompt and the rows' entries, less what has been pruned.
    pub fn window(&self) -> Window {
        let Tree { system_prompts, marks, .. } = self.tree;
        let mut window = Window::default();
        let prompts =
            &system_prompts[..system_prompts.partition_point(|&(row, _)| row < self.until)];
        window.extend(prompts.last().map(|&(_, entry)| entry));

        let pruned = self.prunes().into_iter().flat_map(|index| &marks[index].edits);
        let edits: FxHashMap<_, _> = pruned.copied().collect();
        for entries in self.rows.iter().map(|&row| &self.tree[row].entries) {
            if edits.is_empty() {
                window.push_range(entries.clone());
            } else {
                let ids = EntryId::each(entries.clone());
                window.extend(ids.filter_map(|id| edits.get(&id).copied().unwrap_or(Some(id))));
            }
        }
        window
    }

    /// The marks of the prunes that apply, oldest first: those among the rows, and those that
    /// reached the kept rows before the compaction did.
    fn prunes(&self) -> Vec<usize> {
        let tree = self.tree;
        let earlier = self.base.into_iter().flat_map(|base| {
            let oldest = base.kept.rows.iter().min().copied().unwrap_or(base.row);
            let history = successors(Some(base.row), |&row| tree.predecessor(row));
            history.take_while(move |&row| row > oldest)
        });
        let rows = earlier.chain(self.rows.iter().copied());
        let prunes = rows.filter(|&row| tree[row].kind == RowKind::Prune);
        let mut marks: Vec<_> = prunes.filter_map(|row| tree.mark_at(row)).collect();
        marks.sort_unstable();
        marks.dedup();
        marks
    }

    pub fn fidelity(&self) -> Fidelity {
        let mut fidelity = Fidelity::Exact;
        // A compaction's own doubt is about the history that it replaced.
        let rows = self.rows.iter().map(|&row| &self.tree[row]);
        for doubt in rows.filter(|row| row.kind != RowKind::Compaction).filter_map(|row| row.doubt)
        {
            fidelity.lower(doubt.fidelity());
        }
        fidelity
    }
}

/// The row that a compaction's kept rows follow.
fn anchor(compaction: &Compaction) -> RowId {
    compaction.summary.filter(|_| !compaction.keeps_start).unwrap_or(compaction.row)
}
