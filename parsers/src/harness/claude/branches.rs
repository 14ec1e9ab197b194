//! Which boundary each row comes after, and where each branch ends.
//!
//! The tree forks far more often than the conversation does: parallel results, hook output and
//! progress lines all leave dead ends. So only *steps* make a branch: prompts, replies and
//! boundaries. A branch ends at a boundary, or at a step that no other step follows.

use std::cmp::Reverse;
use std::iter::successors;

use super::context::Point;
use super::tree::{RowId, RowKind, Tree};

pub(super) struct Branches {
    places: Vec<Place>,
    /// What lies under each of the tree's marks, up to the next.
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// The index of the nearest mark at or above the row on its branch.
    mark: Option<u32>,
    /// The nearest step at or above it.
    step: Option<RowId>,
    live: bool,
    /// Whether this row is a step that another follows.
    continued: bool,
}

pub(super) struct Span {
    /// The first row of the first reply that is not a copy of a kept one.
    pub first_reply: Option<RowId>,
    pub last_row: RowId,
    /// The end of each branch: the live one, then the newest first.
    pub ends: Vec<Point>,
}

impl Branches {
    /// `newest` is the last row of the live branch.
    pub fn of(tree: &Tree, newest: Option<RowId>) -> Self {
        let span = |row| Span { first_reply: None, last_row: row, ends: Vec::new() };
        let spans = tree.marks.iter().map(|mark| span(mark.row)).collect();
        let mut branches = Self { places: places(tree), spans };
        for row in successors(newest, |&row| tree.predecessor(row)) {
            branches.places[row.index()].live = true;
        }
        branches.fill_spans(tree);
        branches
    }

    /// The index of the nearest mark at or above a row on its branch.
    pub fn mark(&self, row: RowId) -> Option<usize> {
        self.places[row.index()].mark.map(|index| index as usize)
    }

    pub fn is_live(&self, row: RowId) -> bool {
        self.places[row.index()].live
    }

    /// Goes from the bottom up, so the first row met under a step is the last of its branch.
    fn fill_spans(&mut self, tree: &Tree) {
        let mut ends = Vec::new();
        for row in tree.ids().rev().filter(|&row| tree[row].kind != RowKind::Link) {
            if matches!(tree[row].kind, RowKind::Compaction | RowKind::Prune)
                && let Some(mark) = tree.predecessor(row).and_then(|above| self.mark(above))
            {
                ends.extend(Point::before(row, tree).map(|end| (mark, self.is_live(row), end)));
            }
            let (Some(mark), Some(step)) = (self.mark(row), self.places[row.index()].step) else {
                continue;
            };
            if !std::mem::replace(&mut self.places[step.index()].continued, true) {
                ends.push((mark, self.is_live(step), Point::after(row)));
            }
            let span = &mut self.spans[mark];
            span.last_row = span.last_row.max(row);
            if tree[row].reply == Some(row) && row > last_copy(tree, tree.marks[mark].row) {
                span.first_reply = Some(row);
            }
        }
        ends.sort_by_key(|&(_, live, _)| Reverse(live));
        for (mark, _, end) in ends {
            self.spans[mark].ends.push(end);
        }
    }
}

/// The last row that only restates what a boundary kept, or else the boundary's own.
pub(super) fn last_copy(tree: &Tree, boundary: RowId) -> RowId {
    tree.compaction_at(boundary).and_then(|own| own.kept.last_below).unwrap_or(boundary)
}

fn places(tree: &Tree) -> Vec<Place> {
    let mut places = vec![Place::default(); tree.rows.len()];
    let (mut placed, mut unplaced) = (vec![false; places.len()], Vec::new());
    for start in tree.ids() {
        // A parent can be below its child, and must have its place first.
        let chain = successors(Some(start), |&row| tree.predecessor(row));
        unplaced.extend(chain.take_while(|row| !placed[row.index()]));
        while let Some(row) = unplaced.pop() {
            let above = tree.predecessor(row).map(|row| places[row.index()]).unwrap_or_default();
            let (mark, step) = match tree[row].kind {
                RowKind::Compaction | RowKind::Prune => {
                    (tree.mark_at(row).map(|index| index as u32), Some(row))
                }
                RowKind::Prompt => (above.mark, Some(row)),
                RowKind::Assistant => (above.mark, tree[row].reply),
                RowKind::Link | RowKind::Other => (above.mark, above.step),
            };
            if let Some(followed) = above.step.filter(|_| step != above.step) {
                places[followed.index()].continued = true;
            }
            let place = &mut places[row.index()];
            (place.mark, place.step, placed[row.index()]) = (mark, step, true);
        }
    }
    places
}
