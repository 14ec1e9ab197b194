//! What happened after a boundary, up to the next compaction.

use compaudit_parsers::{EntryId, Failure, Origin, Session};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::Index;

const ERROR_CHARACTERS: usize = 160;

/// A harness needs no more bytes than this to say that it cancelled a call.
const LONGEST_NOTICE: usize = 400;

/// What happened after a boundary. A prune does not end it, since the summary is still in force.
pub(super) struct Sequel {
    /// The new entries of all branches, each once, the live branch first.
    pub entries: Vec<EntryId>,
    /// Those that come after a prune.
    pub past_prunes: Vec<EntryId>,
    /// The output of each call.
    pub outputs: FxHashMap<EntryId, EntryId>,
    /// The calls that the harness gave up without running them.
    cancelled: FxHashSet<EntryId>,
}

impl Sequel {
    pub fn new(index: &Index<'_>, position: usize) -> Self {
        let session = index.session;
        let is_prune = |&position: &usize| !session.boundaries[position].is_compaction();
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
        let outputs: FxHashMap<_, _> =
            entries.iter().filter_map(|&id| Some((session.entries[id].answers()?, id))).collect();
        let is_cancellation = |output| {
            is_failure(session, output)
                && session.entries[output].bytes() <= LONGEST_NOTICE
                && Failure::of(&index.text(output)) == Some(Failure::Cancelled)
        };
        let cancelled = outputs.iter().filter(|&(_, &output)| is_cancellation(output));
        let cancelled = cancelled.map(|(&call, _)| call).collect();
        Self { entries, past_prunes, outputs, cancelled }
    }

    /// Whether the call failed, was refused or was cancelled.
    pub fn came_to_nothing(&self, session: &Session, call: EntryId) -> bool {
        self.outputs.get(&call).is_some_and(|&output| is_failure(session, output))
    }

    /// Whether the call failed or was refused. One that the harness cancelled did neither.
    pub fn failed(&self, session: &Session, call: EntryId) -> bool {
        self.came_to_nothing(session, call) && !self.cancelled.contains(&call)
    }

    /// Whether the user refused or interrupted the call.
    pub fn refused(&self, session: &Session, call: EntryId) -> bool {
        self.outputs.get(&call).is_some_and(|&output| session.entries[output].refused)
    }

    /// Whether the call failed by itself, and not because the user stopped it.
    pub fn went_wrong(&self, session: &Session, call: EntryId) -> bool {
        self.failed(session, call) && !self.refused(session, call)
    }

    /// The start of what the call returned, if it went wrong.
    pub fn error(&self, index: &Index<'_>, call: EntryId) -> Option<String> {
        let output = self.outputs.get(&call).filter(|_| self.went_wrong(index.session, call))?;
        Some(error_text(index, &index.text(*output))).filter(|own| !own.is_empty())
    }

    pub fn calls(&self, session: &Session) -> impl DoubleEndedIterator<Item = EntryId> {
        self.entries.iter().copied().filter(|&id| session.entries[id].call().is_some())
    }
}

/// The start of an error, masked and without the tags that a harness puts around it.
pub(super) fn error_text(index: &Index<'_>, error: &str) -> String {
    index.opening_of(&untagged(error), ERROR_CHARACTERS)
}

pub(super) fn untagged(error: &str) -> String {
    error.replace("<tool_use_error>", "").replace("</tool_use_error>", "")
}

pub(super) fn is_failure(session: &Session, output: EntryId) -> bool {
    matches!(session.entries[output].role, compaudit_parsers::Role::ToolOutput { failed: true, .. })
}

/// About how many tokens an entry is, at four bytes each.
pub(super) fn tokens(session: &Session, id: EntryId) -> u64 {
    session.entries[id].bytes().div_ceil(4) as u64
}
