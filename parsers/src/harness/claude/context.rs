//! The rows that were in the model's context at some point, and the window that they make.

use std::iter::successors;

use super::tree::{Compaction, Doubt, RowId, RowKind, Tree};
use crate::model::Edit;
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

/// The context up to a row that many boundaries come after: a prune, or a point of rewinding. A
/// walk up the chain can stop there.
pub(super) struct Landing {
    pub row: RowId,
    window: Window,
    fidelity: Fidelity,
    is_headless: bool,
}

/// In file order.
pub(super) fn landings(tree: &Tree, replies: &Replies) -> Vec<Landing> {
    let is_step = |&row: &RowId| matches!(tree[row].kind, RowKind::Prompt | RowKind::Compaction);
    let mut parents: Vec<_> =
        tree.ids().filter(is_step).filter_map(|row| tree[row].parent).collect();
    parents.sort_unstable();
    let forks = parents.chunk_by(PartialEq::eq).filter(|same| same.len() > 1).map(|same| same[0]);
    let prunes =
        tree.marks.iter().map(|mark| mark.row).filter(|&row| tree[row].kind == RowKind::Prune);
    let mut rows: Vec<_> = forks.chain(prunes).collect();
    rows.sort_unstable();
    rows.dedup();
    let mut landings = Vec::new();
    for row in rows {
        let context = Context::at(Point::after(row), tree, replies, &landings);
        if context.last_of_replies <= row {
            let (fidelity, is_headless) = (context.fidelity(), context.is_headless());
            let window = context.unpruned().shared(context.edits().collect());
            landings.push(Landing { row, window, fidelity, is_headless });
        }
    }
    landings
}

pub(super) struct Context<'a> {
    tree: &'a Tree,
    until: RowId,
    /// The compaction that it starts from.
    base: Option<&'a Compaction>,
    /// What it starts from instead. `rows` then has only those that follow.
    landing: Option<&'a Landing>,
    pub rows: Vec<RowId>,
    /// The last row of the chain or of any reply on it, even if that is not written yet.
    last_of_replies: RowId,
}

impl<'a> Context<'a> {
    pub fn at(point: Point, tree: &'a Tree, replies: &Replies, landings: &'a [Landing]) -> Self {
        let (mut rows, mut base, mut landing, mut kept) = (Vec::new(), None, None, &[][..]);
        let mut link = Some((point.until, point.leaf));
        while let Some((child, row)) = link {
            if let Some(keeper) = tree.keeper(child, row) {
                let count = keeper.kept.rows.iter().position(|&each| each == row);
                (base, kept) = (Some(keeper), &keeper.kept.rows[..count.map_or(0, |at| at + 1)]);
                rows.extend((keeper.row.0..=anchor(keeper).0).map(RowId));
                break;
            }
            if let Ok(found) = landings.binary_search_by_key(&row, |landing| landing.row) {
                landing = Some(&landings[found]);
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
        let mut last_of_replies = rows.iter().copied().max().unwrap_or(point.leaf);
        let in_reach = |&row: &RowId| {
            last_of_replies = last_of_replies.max(row);
            row < point.until && base.is_none_or(|base| row > base.row)
        };
        rows.extend(met.into_iter().flat_map(|reply| replies.rows(reply)).filter(in_reach));
        // The rows are two sorted runs, which this sort only merges.
        rows.sort();
        rows.dedup();

        let is_not_a_start = |landing: &Landing| {
            rows.first().copied().unwrap_or(point.until).min(point.until) <= landing.row
                || system_prompt(tree, landing.row.next()) != system_prompt(tree, point.until)
        };
        if landing.is_some_and(is_not_a_start) {
            return Self::at(point, tree, replies, &[]);
        }
        let at = base.map_or(0, |base| rows.partition_point(|&row| row <= anchor(base)));
        rows.splice(at..at, kept.iter().copied());
        Self { tree, until: point.until, base, landing, rows, last_of_replies }
    }

    /// The system prompt and the rows' entries, less what has been pruned.
    pub fn window(&self) -> Window {
        let edits: Vec<_> = self.edits().collect();
        if edits.is_empty() { self.unpruned() } else { self.unpruned().shared(edits) }
    }

    fn unpruned(&self) -> Window {
        let mut window = match self.landing {
            Some(landing) => landing.window.clone(),
            None => system_prompt(self.tree, self.until).into_iter().collect(),
        };
        self.rows.iter().for_each(|&row| window.push_range(self.tree[row].entries.clone()));
        window
    }

    /// Those of the prunes that apply, oldest first: the prunes among the rows, and those that
    /// reached the kept rows before the compaction did.
    pub fn edits(&self) -> impl Iterator<Item = Edit> {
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
        marks.into_iter().flat_map(|index| tree.marks[index].edits.iter().copied())
    }

    pub fn fidelity(&self) -> Fidelity {
        let mut fidelity = self.landing.map_or(Fidelity::Exact, |own| own.fidelity.clone());
        // A compaction's own doubt is about the history that it replaced.
        let rows = self.rows.iter().map(|&row| &self.tree[row]);
        for doubt in rows.filter(|row| row.kind != RowKind::Compaction).filter_map(|row| row.doubt)
        {
            fidelity.lower(doubt.fidelity());
        }
        fidelity
    }

    /// Whether its start is not in the file.
    pub fn is_headless(&self) -> bool {
        self.landing.is_some_and(|landing| landing.is_headless)
            || self.rows.iter().any(|&row| self.tree[row].doubt == Some(Doubt::StartMissing))
    }
}

pub(super) fn system_prompt(tree: &Tree, until: RowId) -> Option<EntryId> {
    let written = tree.system_prompts.partition_point(|&(row, _)| row < until);
    tree.system_prompts[..written].last().map(|&(_, entry)| entry)
}

/// The row that a compaction's kept rows follow.
fn anchor(compaction: &Compaction) -> RowId {
    compaction.summary.filter(|_| !compaction.keeps_start).unwrap_or(compaction.row)
}
