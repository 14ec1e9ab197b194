//! What happened after a boundary, up to the next compaction.

use compaudit_parsers::{EntryId, Kind, Origin, Session};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::Index;

/// What happened after a boundary. A prune does not end it, since the summary is still in force.
pub(super) struct Sequel {
    /// The new entries of all branches, each once, the live branch first.
    pub entries: Vec<EntryId>,
    /// Those that come after a prune.
    pub past_prunes: Vec<EntryId>,
    /// The output of each call.
    pub outputs: FxHashMap<EntryId, EntryId>,
}

impl Sequel {
    pub fn new(index: &Index<'_>, position: usize) -> Self {
        let session = index.session;
        let is_prune = |&position: &usize| session.boundaries[position].kind == Kind::Prune;
        let mut seen = FxHashSet::default();
        let mut followed = |position: usize| -> Vec<_> {
            let ids = session.boundaries[position].followed.iter().flat_map(|window| window.iter());
            ids.filter(|&id| session.entries[id].origin == Origin::Original && seen.insert(id))
                .collect()
        };
        let (mut entries, mut past_prunes) = (followed(position), Vec::new());
        let mut open = if is_prune(&position) { Vec::new() } else { vec![position] };
        while let Some(position) = open.pop() {
            for prune in index.branches.next(position).iter().copied().filter(is_prune) {
                past_prunes.extend(followed(prune));
                open.push(prune);
            }
        }
        entries.extend(&past_prunes);
        let outputs =
            entries.iter().filter_map(|&id| Some((session.entries[id].answers()?, id))).collect();
        Self { entries, past_prunes, outputs }
    }

    /// Whether the call's tool reported a failure.
    pub fn failed(&self, session: &Session, call: EntryId) -> bool {
        self.outputs.get(&call).is_some_and(|&output| is_failure(session, output))
    }
}

pub(super) fn is_failure(session: &Session, output: EntryId) -> bool {
    matches!(session.entries[output].role, compaudit_parsers::Role::ToolOutput { failed: true, .. })
}

/// About how many tokens an entry is, at four bytes each.
pub(super) fn tokens(session: &Session, id: EntryId) -> u64 {
    session.entries[id].bytes().div_ceil(4) as u64
}
