//! Holds the requests' lists of atoms until they are threaded. Most lists start with an earlier one,
//! so each is held as what it adds to that.

use std::iter::successors;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::atoms::{AtomId, hash};

/// Names a list. Equal lists have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ListId(u32);

#[derive(Default)]
pub(super) struct Lists {
    /// For each list, the one that it starts with, and where in `added` the rest is.
    lists: Vec<(Option<ListId>, Range<usize>)>,
    added: Vec<AtomId>,
    /// Each list by its hash.
    ids: FxHashMap<u64, ListId>,
}

impl Lists {
    pub fn hold(&mut self, list: &[AtomId]) -> ListId {
        let mut starts = vec![0];
        for id in list {
            starts.push(hash((starts[starts.len() - 1], id)));
        }
        let known = |(length, start)| Some((length, *self.ids.get(start)?));
        let longest = starts.iter().enumerate().rev().find_map(known);
        let shared = match longest {
            Some((length, id)) if length == list.len() => return id,
            Some((length, _)) => length,
            None => 0,
        };
        let id = ListId(self.lists.len() as u32);
        let start = self.added.len();
        self.added.extend(&list[shared..]);
        self.lists.push((longest.map(|(_, id)| id), start..self.added.len()));
        self.ids.insert(starts[list.len()], id);
        id
    }

    pub fn get(&self, id: ListId) -> Vec<AtomId> {
        let list = |ListId(index): ListId| &self.lists[index as usize];
        let chain = successors(Some(list(id)), |(start, _)| start.map(list));
        let backwards = chain.flat_map(|(_, rest)| self.added[rest.clone()].iter().rev());
        let mut atoms: Vec<_> = backwards.copied().collect();
        atoms.reverse();
        atoms
    }
}
