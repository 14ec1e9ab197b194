//! Threads the calls of a log into conversations, and finds their boundaries.
//!
//! Each call is taken in the order of its start:
//!
//! 1. [`view`] rebuilds what the model saw.
//! 2. [`parent`] finds the request that wrote its newest reply, or [`summariser`] the one that wrote
//!    its summary.
//! 3. [`loss`] compares the two, and [`place`] decides what the call is.
//!
//! No step looks through all earlier calls, so a call costs the same in a log of any size.

mod agent;
mod index;
mod loss;
mod parent;
mod place;
mod step;
mod summariser;
mod view;

use rustc_hash::FxHashMap;

use self::parent::Parents;
pub(super) use self::step::{Crossing, Place, Step, Steps};
use self::summariser::Summarisers;
use super::atoms::{self, AtomId, Atoms, Link, hash};
use super::exchange::{About, Asked, Exchange, Known};
use super::gap::Gap;
use super::links::Reused;
use super::lists::Lists;
use crate::model::{Kind, Trigger};

/// A log, threaded.
pub(super) struct Threads {
    pub atoms: Atoms,
    pub steps: Steps,
    /// The calls whose requests the log does not show.
    pub unseen: Vec<(About, Gap)>,
}

#[derive(Default)]
struct Threader {
    atoms: Atoms,
    lists: Lists,
    steps: Steps,
    reused: Reused,
    parents: Parents,
    summarisers: Summarisers,
    /// The atoms of each item of a reply that has an id.
    items: FxHashMap<Link, Box<[AtomId]>>,
    /// The step with each reply's id, and the newest in each conversation that a provider holds.
    named: FxHashMap<u64, usize>,
    /// The step that wrote each call and each block, by its key.
    writers: FxHashMap<u64, usize>,
    /// Each result as it was first sent, also in a request that failed.
    results: FxHashMap<Link, AtomId>,
    /// The first step across each boundary, by its parent and what it kept.
    crossings: FxHashMap<u64, usize>,
    /// The summarisers of each conversation's newest summary, by its first step.
    last_summarisers: FxHashMap<usize, Vec<usize>>,
    /// How many steps there were when the newest call came whose request is not shown.
    newest_unseen: usize,
}

pub(super) fn thread(mut exchanges: Vec<Exchange>, known: Known) -> Threads {
    let (atoms, lists, items) = known.into_parts();
    let mut threader = Threader { atoms, lists, items, ..Threader::default() };
    for exchange in &exchanges {
        if let Some(Ok(asked)) = &exchange.sent {
            let reply = exchange.reply.as_deref().unwrap_or_default();
            threader.reused.note(&threader.atoms, &threader.lists.get(asked.rest), reply);
        }
    }
    threader.steps.all.reserve_exact(exchanges.len());
    let mut unseen = Vec::new();
    // The exchanges give their room back as the steps take theirs.
    exchanges.reverse();
    while let Some(mut exchange) = exchanges.pop() {
        if exchanges.len() < exchanges.capacity() / 4 * 3 {
            exchanges.shrink_to_fit();
        }
        match exchange.sent.take() {
            Some(Ok(asked)) => threader.add(exchange, asked),
            Some(Err(gap)) if !exchange.failed => {
                threader.newest_unseen = threader.steps.all.len();
                unseen.push((exchange.about, gap));
            }
            _ => {}
        }
    }
    threader.atoms.close();
    Threads { atoms: threader.atoms, steps: threader.steps, unseen }
}

impl Threader {
    fn add(&mut self, exchange: Exchange, asked: Asked) {
        let listed = self.lists.get(asked.rest);
        self.note_results(&listed);
        if exchange.failed {
            return;
        }
        let conversation = asked.conversation;
        let has_cleared = exchange.cleared.is_some_and(|count| count > 0);
        let (new, holder) = self.rebuild(exchange, asked, &listed);
        let step = self.steps.all.len();
        self.steps.all.push(new);
        let mut place = self.place(step, holder);
        if let Place::Across(parent, crossing) = &mut place {
            if crossing.kind == Kind::Prune && has_cleared {
                crossing.trigger = Trigger::Auto;
            }
            crossing.is_doubtful |=
                *parent < self.newest_unseen && self.rests_on_order(*parent, step, crossing);
        }
        self.settle(step, place);
        self.index(step, conversation);
    }

    /// Whether a call that is not shown could have been a boundary's summariser or its real parent.
    fn rests_on_order(&self, parent: usize, step: usize, crossing: &Crossing) -> bool {
        let newest =
            |list: &[AtomId]| list.iter().copied().rfind(|&id| self.atoms[id].is_written());
        let written = newest(self.steps.answer(parent));
        // If something follows the parent already, the call that is not shown may have said the same.
        let has_its_reply = written.is_some()
            && written == newest(self.steps.sent(step))
            && self.steps[parent].child.is_none();
        if crossing.summarisers.is_empty() {
            return written.is_none() || !matches!(crossing.kind, Kind::Prune | Kind::Reset);
        }
        let follows = |&summariser: &usize| self.steps.parent(summariser) == Some(parent);
        !has_its_reply && !crossing.summarisers.iter().any(follows)
    }

    fn note_results(&mut self, sent: &[AtomId]) {
        let newest = sent.iter().rev().take_while(|&&id| !self.atoms[id].is_written());
        for &id in newest.filter(|&&id| self.atoms[id].is_result() && self.atoms[id].has_id()) {
            self.results.entry(self.atoms[id].link).or_insert(id);
        }
    }

    /// Gives a step its place, and tells the steps that it concerns.
    fn settle(&mut self, step: usize, place: Place) {
        let root = place.base().map_or(step, |base| self.steps[base].root);
        let parent = match &place {
            Place::First | Place::Aside(_) | Place::Again(_) => None,
            Place::Next(parent) => {
                if self.steps[step].is_compacted && !self.steps[*parent].is_compacted {
                    self.steps.all[step].gap.get_or_insert(Gap::ItemLeftOut);
                }
                Some(*parent)
            }
            Place::Across(parent, crossing) => {
                for &summariser in &crossing.summarisers {
                    self.steps.all[summariser].adopter.get_or_insert(step);
                }
                if !crossing.summarisers.is_empty() {
                    self.last_summarisers.insert(root, crossing.summarisers.clone());
                }
                Some(*parent)
            }
        };
        if let Some(parent) = parent {
            self.steps.all[parent].child = Some(step);
        }
        if let Some(base) = place.base() {
            self.steps.share_newest(base);
        }
        self.summarisers.note_end(root, step, parent);
        self.steps.all[step].root = root;
        self.steps.all[step].place = place;
    }

    /// Lets later requests find a step.
    fn index(&mut self, step: usize, conversation: Option<u64>) {
        self.index_as_parent(step);
        let Step { about, reply, asks_for_summary, .. } = &self.steps[step];
        for name in about.reply_id.as_deref().map(hash).into_iter().chain(conversation) {
            self.named.insert(name, step);
        }
        let mut shows_block = false;
        for atom in reply.iter().flatten().map(|&id| &self.atoms[id]) {
            let is_named = atom.has_id() || atom.kind == atoms::Kind::Compaction;
            if is_named && !atom.is_result() {
                self.writers.insert(atom.key, step);
            }
            shows_block |= is_named && atom.is_block();
        }
        let has_block =
            reply.as_deref().is_none_or(|reply| reply.iter().any(|&id| self.atoms[id].is_block()));
        if *asks_for_summary && has_block && !shows_block {
            self.summarisers.waiting.push(step);
        }
    }
}
