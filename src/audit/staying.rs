//! What stays in the context through each prune.
//!
//! A session can have thousands of prunes, each with nearly all of its history in both windows. One
//! pass follows the context through them and sums up what stays, so that the audit of a prune looks
//! only at what it dropped and added. A window's slide counts as a prune, here and in all of the audit.

use std::borrow::Cow;
use std::collections::BTreeSet;

use compaudit_parsers::{Boundary, Change, EntryId, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files;
use super::tally::{Held, Kept, Step, Tally};
use crate::index::{Index, Symbol};

/// The entries that are on both sides of a prune, as far as its audit needs them.
pub(super) struct Staying {
    /// Those about a file that the prune concerns.
    pub entries: Window,
    /// How they all hold each identifier whose fate the prune may decide.
    pub held: Vec<(Symbol, Held)>,
    /// The sums over all other identifiers.
    pub kept: Kept,
}

/// By position. A prune that needs its whole windows has none. `followed` identifiers are always
/// among those that are `held`.
pub(super) fn at_each_prune(index: &Index<'_>, followed: &[Symbol]) -> FxHashMap<usize, Staying> {
    let mut context = Context::new(index);
    let mut prunes = FxHashMap::default();
    let mut last = None;
    for (position, boundary) in index.session.boundaries.iter().enumerate() {
        let Some(before) = boundary.before.as_ref().filter(|_| is_slight(index, boundary)) else {
            continue;
        };
        if last.is_some() && last == boundary.previous.index() {
            context.apply(&boundary.run_up);
        } else {
            context.replace_with(before);
        }
        context.note(&boundary.change.dropped, Step::Leaves);
        prunes.insert(position, context.staying(boundary, followed));
        context.note(&boundary.change.added, Step::Joins);
        last = Some(position);
    }
    prunes
}

/// Whether it is a prune that takes no skill and writes no summary. What is left of a skill, and what
/// completes a cut id, may be anywhere in the new context.
fn is_slight(index: &Index<'_>, boundary: &Boundary) -> bool {
    let is_summary = |id| matches!(index.session.entries[id].role, Role::Summary | Role::Digest);
    !boundary.is_compaction()
        && !index.has_skills(&boundary.change.dropped)
        && !boundary.change.added.iter().any(is_summary)
}

struct Context<'a> {
    index: &'a Index<'a>,
    entries: FxHashSet<EntryId>,
    tally: Tally<'a>,
    /// The calls, results and attachments of each file, by its key.
    by_file: FxHashMap<Cow<'a, str>, BTreeSet<EntryId>>,
}

impl<'a> Context<'a> {
    fn new(index: &'a Index<'a>) -> Self {
        Self {
            index,
            entries: FxHashSet::default(),
            tally: Tally::new(index),
            by_file: FxHashMap::default(),
        }
    }

    fn replace_with(&mut self, window: &Window) {
        let stays = window.membership();
        let dropped = self.entries.iter().copied().filter(|&id| !stays(id)).collect();
        self.note(&dropped, Step::Leaves);
        self.note(window, Step::Joins);
    }

    fn apply(&mut self, change: &Change) {
        self.note(&change.dropped, Step::Leaves);
        self.note(&change.added, Step::Joins);
    }

    fn note(&mut self, entries: &Window, step: Step) {
        for id in entries.iter() {
            let is_change = match step {
                Step::Joins => self.entries.insert(id),
                Step::Leaves => self.entries.remove(&id),
            };
            if !is_change {
                continue;
            }
            self.tally.note(id, step);
            for file in files::named_by(self.index, id) {
                let about = self.by_file.entry(file).or_default();
                match step {
                    Step::Joins => about.insert(id),
                    Step::Leaves => about.remove(&id),
                };
            }
        }
    }

    /// The context has lost what the prune dropped, and not yet gained what it added.
    fn staying(&self, prune: &Boundary, followed: &[Symbol]) -> Staying {
        let Self { index, tally, .. } = self;
        let Change { dropped, added } = &prune.change;
        let files = files::concerned(index, prune);
        let entries: BTreeSet<_> =
            files.iter().filter_map(|file| self.by_file.get(file)).flatten().copied().collect();

        let losing: FxHashSet<_> =
            dropped.iter().flat_map(|id| index.counted(id)).map(|noted| noted.symbol).collect();
        let gone =
            losing.iter().copied().filter(|&symbol| tally.held(symbol, true).present.is_empty());
        let supplied = tally.only_supplied().flat_map(|file| index.spellings(file));
        let in_doubt = gone.chain(supplied).flat_map(|symbol| tally.kin(symbol).chain([symbol]));
        let looked_at = dropped.iter().chain(added.iter()).chain(entries.iter().copied());
        let mentioned = looked_at.flat_map(|id| index.mentions(id)).map(|noted| noted.symbol);
        let concerned = mentioned.chain(in_doubt).chain(followed.iter().copied());
        let concerned: BTreeSet<_> = concerned.map(|symbol| index.file(symbol)).collect();

        let spellings = concerned.iter().flat_map(|&file| index.spellings(file));
        Staying {
            entries: entries.into_iter().collect(),
            held: spellings
                .map(|symbol| (symbol, tally.held(symbol, losing.contains(&symbol))))
                .collect(),
            kept: tally.kept_without(concerned.iter().copied()),
        }
    }
}
