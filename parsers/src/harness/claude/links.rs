//! Turns the uuids by which rows name each other into a tree with no cycle and no loose end.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::line::{Id, Line};
use super::tree::{Doubt, Row, RowId, RowKind, Tree};

/// Writes can overtake each other, so a parent may be a few rows below its child. A chain that
/// takes more links than this to get back above the child is taken for a cycle.
const OVERTAKEN: usize = 64;

#[derive(Default)]
pub(super) struct Links {
    rows: FxHashMap<Id, RowId>,
    /// The last row that is more than a link.
    last: Option<RowId>,
    /// A uuid that, if the next row names it as its parent, means that other row.
    stand_in: Option<(Id, RowId)>,
    last_id: Option<Id>,
    /// Rows that are linked in file order because their parent had not been written yet.
    waiting: Vec<(RowId, Id)>,
}

/// A row's parent, and any doubt about it.
type Link = (Option<RowId>, Option<Doubt>);

impl Links {
    pub fn row(&self, id: Id) -> Option<RowId> {
        self.rows.get(&id).copied()
    }

    /// The id of each of the tree's rows.
    pub fn ids(&self, tree: &Tree) -> Vec<Option<Id>> {
        let mut ids = vec![None; tree.rows.len()];
        self.rows.iter().for_each(|(&id, row)| ids[row.index()] = Some(id));
        ids
    }

    pub fn last(&self) -> Option<RowId> {
        self.last
    }

    /// Whether the line is an earlier row written again. The next new row may then be chained to
    /// the repeat, although it continues from the last row that was new.
    pub fn repeats(&mut self, id: Option<Id>) -> bool {
        let Some(id) = id.filter(|id| self.rows.contains_key(id)) else { return false };
        self.stand_in = self.last.map(|last| (id, last));
        true
    }

    /// The link of the ordinary row that will have the id `row`.
    pub fn parent(&mut self, line: &Line<'_>, row: RowId) -> Link {
        let id = match &line.parent_uuid {
            Some(None) => return (None, None),
            Some(Some(uuid)) => Id::of(uuid),
            None => None,
        };
        let Some(id) = id else { return self.in_file_order(Some(Doubt::ParentUnnamed)) };
        if let Some(parent) = self.named(id) {
            return (Some(parent), None);
        }
        self.waiting.push((row, id));
        self.in_file_order(Some(Doubt::ParentMissing))
    }

    /// The link from a compaction to the end of the history that it replaced. The row that it names
    /// is often one that was never stored.
    pub fn logical_parent(&self, uuid: Option<&str>) -> Link {
        match uuid.map(|uuid| self.named(Id::of(uuid)?)) {
            Some(Some(parent)) => (Some(parent), None),
            Some(None) => self.in_file_order(Some(Doubt::ParentUnnamed)),
            None => self.in_file_order(None),
        }
    }

    pub fn in_file_order(&self, doubt: Option<Doubt>) -> Link {
        (self.last, if self.last.is_some() { doubt } else { Some(Doubt::StartMissing) })
    }

    fn named(&self, id: Id) -> Option<RowId> {
        let stand_in = self.stand_in.filter(|&(named, _)| named == id);
        stand_in.map(|(_, row)| row).or_else(|| self.row(id))
    }

    pub fn push(&mut self, id: Option<Id>, row: Row, tree: &mut Tree) {
        let next = tree.next_id();
        self.rows.extend(id.map(|id| (id, next)));
        if row.kind != RowKind::Link {
            (self.last, self.last_id) = (Some(next), id);
        }
        self.stand_in = None;
        tree.rows.push(row);
    }

    /// Adds a row for a line that has no uuid, between the last row and the next.
    pub fn splice(&mut self, mut row: Row, tree: &mut Tree) {
        let (next, last_id) = (tree.next_id(), self.last_id);
        row.parent = self.last;
        self.push(None, row, tree);
        (self.stand_in, self.last_id) = (last_id.map(|id| (id, next)), last_id);
    }

    /// Links the rows whose parent came later. No such link may pass a boundary or close a cycle.
    pub fn settle(&mut self, tree: &mut Tree) {
        let marks_up_to = |tree: &Tree, row| tree.marks.partition_point(|mark| mark.row <= row);
        // From the bottom up, so that every link below a row is final when it is tried.
        for (row, id) in std::mem::take(&mut self.waiting).into_iter().rev() {
            let Some(parent) = self.row(id) else { continue };
            let chain = successors(Some(parent), |&each| tree[each].parent).take(OVERTAKEN);
            let returns = chain
                .map(|each| (each, tree[each].parent.is_none()))
                .find(|&(each, is_root)| each <= row || is_root)
                .is_some_and(|(each, _)| each != row);
            if returns && marks_up_to(tree, row) == marks_up_to(tree, parent) {
                (tree[row].parent, tree[row].doubt) = (Some(parent), None);
            }
        }
    }
}
