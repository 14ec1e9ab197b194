//! How a branch starts and ends, and the boundaries that are known only once a stretch is over.

use super::about::dispensable;
use super::compaction::{REPLAYED, UNLOGGED};
use super::context::{self, Part, Slot, Stretch};
use super::item::{Fingerprint, Item, Snapshot};
use super::replay::Replay;
use super::user_item::Author;
use super::{pruning, reconcile};
use crate::read::text::digest;
use crate::{Boundary, Fidelity, Kind, Origin, Previous, Problem, Role, Stamp, Trigger};

const START_MISSING: Fidelity = Fidelity::Partial("the start of the history is not on disk");

impl Replay<'_> {
    /// Starts the context with what the log leaves out.
    pub fn open(&mut self, history: Option<&Snapshot>) {
        let inherited = history
            .zip(self.about.inherited_items)
            .and_then(|(history, count)| Some((history, inherited_items(history, count)?)));
        if let Some((history, items)) = inherited {
            self.inherited = reconcile::slots(&mut self.session, &[], history, items, None);
            for slot in &self.inherited {
                self.session.entries.get_mut(slot.entry).origin = Origin::Copy;
            }
            self.compactions.extend(self.inherited.iter().map(|slot| slot.print));
            self.current.slots.clone_from(&self.inherited);
        } else {
            if let Some(input) = self.files.sidecar("system_prompt.txt")
                && let Some(text) = self.problems.note(input.text().map_err(dispensable))
            {
                let stamp = Stamp::new(self.session.add_file(input.path()), 0, None);
                let entries = &mut self.session.entries;
                self.current.slots.push(Slot::push(
                    entries,
                    Part::System,
                    Role::System,
                    &text,
                    stamp,
                ));
            }
            // `<user_info>` and the list of skills count towards a result's age, whatever they say.
            let stamp = Stamp::new(self.log, 0, None);
            let entries = &mut self.session.entries;
            let unknown = Slot::push(entries, Part::Reminder, Role::Boilerplate, "", stamp);
            self.user_info_at = Some(self.current.slots.len() + 1);
            self.current.slots.extend([unknown; 2]);
        }
        self.current.opening = self.current.slots.len();
    }

    /// Undoes a prompt and all after it. Once there has been a compaction Grok does so by
    /// rebuilding the context from the log's text, which loses every call and result.
    pub fn rewind(&mut self, prompt: u32) {
        let mut stretch = std::mem::take(&mut self.current);
        self.clear_by_rule(&mut stretch);
        let rebuilds = stretch.boundary.is_some();
        if rebuilds {
            self.close(&stretch, None, REPLAYED);
        }
        while stretch.first_prompt > prompt
            && let Some(earlier) = self.earlier.pop()
        {
            stretch = earlier;
        }
        stretch.truncate(prompt);
        if rebuilds {
            stretch.keep_only_text();
        }
        self.usage.truncate(self.usage.partition_point(|&(own, _)| own < prompt));
        // A prune on the abandoned branch is not on this one.
        let own = |since: Option<usize>| since >= stretch.boundary;
        for (_, usage) in self.usage.iter_mut().rev().take_while(|(_, usage)| own(usage.since)) {
            usage.since = stretch.boundary;
        }
        (self.current, self.next_prompt) = (stretch, prompt);
    }

    /// Ends the live branch, whose context is the history if that is up to date.
    pub fn end(&mut self, history: Option<&Snapshot>) {
        self.replay_unlogged();
        let unlogged = history.and_then(|history| Some((history, self.unlogged_summary(history)?)));
        if let Some((history, summary_at)) = unlogged {
            let logged = self.current.clone();
            self.close(&logged, None, REPLAYED);
            self.unlogged_compaction(history, summary_at);
        }
        if self.unmarked > 0 || unlogged.is_some() && self.files.log.is_some() {
            self.problems.push(Problem::incomplete(&self.files.source, UNLOGGED));
        }
        let (live, fidelity) = match history.filter(|history| self.is_up_to_date(history)) {
            Some(history) => {
                (reconcile::stretch(&mut self.session, &self.current, history), Fidelity::Exact)
            }
            None => {
                let mut live = std::mem::take(&mut self.current);
                if history.is_none_or(Snapshot::shows_pruning) {
                    self.clear_by_rule(&mut live);
                }
                (live, REPLAYED)
            }
        };
        self.session.head = self.close(&live, None, fidelity).index();
        self.session.live = context::shown(&live.slots);
    }

    /// Where the history has a summary that no compaction in the log can have left.
    fn unlogged_summary(&self, history: &Snapshot) -> Option<usize> {
        let known = self.compactions.contains(&Fingerprint::of_text(history.summary()?));
        let unread = self.current.boundary.is_some() && self.current.start_missing;
        // A sub-agent that resumes another starts with that one's summary.
        let resumed = self.about.subagent && self.files.log.is_some();
        // A fork into another folder rewrites the paths in its history, but not in its checkpoints.
        let moved = self.current.boundary.is_some_and(|at| self.session.boundaries[at].inherited);
        let explained = known || unread || resumed || moved;
        history.items.iter().rposition(Item::is_summary).filter(|_| !explained)
    }

    fn is_up_to_date(&self, history: &Snapshot) -> bool {
        let Stretch { slots, opening, .. } = &self.current;
        let is_summary = |slot: &&Slot| self.session.entries[slot.entry].role == Role::Summary;
        let summary = slots.iter().take(*opening).rfind(is_summary).map(|slot| slot.print);
        let prompts = slots.iter().skip(*opening).filter(|slot| slot.part.is_prompt()).count();
        summary.is_none_or(|print| history.summary().map(Fingerprint::of_text) == Some(print))
            && history.users().count() >= prompts
            && self.current.has_its_calls_in(history)
    }

    pub fn clear_by_rule(&mut self, stretch: &mut Stretch) {
        if self.prunes {
            pruning::clear_stored(stretch, &mut self.session.entries);
        }
    }

    /// `Partial` if the stretch opens with history that is not on disk.
    pub fn completeness(&self, stretch: &Stretch) -> Fidelity {
        let is_summary = |slot: &Slot| self.session.entries[slot.entry].role == Role::Summary;
        let unexplained = stretch.boundary.is_none() && stretch.slots.iter().any(is_summary);
        if stretch.start_missing || unexplained { START_MISSING } else { Fidelity::Exact }
    }

    /// Tells the boundary that a stretch starts at what followed it, and adds a boundary for any
    /// pruning since. Returns the last of the two, which is what `compaction`, if any, comes after.
    pub fn close(
        &mut self,
        stretch: &Stretch,
        compaction: Option<&Boundary>,
        mut fidelity: Fidelity,
    ) -> Previous {
        let (slots, first) = (&stretch.slots, stretch.first_event());
        let pruned_at = pruning::end_of_run(stretch);
        if let Some(index) = stretch.boundary {
            let boundary = &mut self.session.boundaries[index];
            boundary.after = context::unpruned(&slots[..stretch.end_of_prompt(first)]);
            let followed = slots.get(first..pruned_at.unwrap_or(slots.len())).unwrap_or_default();
            // The branch that ends last is the live one.
            boundary.followed.insert(0, context::happened(followed));
        }
        let completeness = self.completeness(stretch);
        let previous = match stretch.boundary {
            None if completeness != Fidelity::Exact => Previous::Unknown,
            index => index.into(),
        };
        let Some(at) = pruned_at else { return previous };
        fidelity.lower(completeness);
        let mut prune = self.prune(stretch, at, compaction);
        (prune.previous, prune.fidelity) = (previous, fidelity);
        let index = self.session.boundaries.len();
        self.session.boundaries.push(prune);
        if let Some(prompt) = slots.get(at).and_then(|slot| slot.part.prompt_index()) {
            let later = self.usage.iter_mut().rev().take_while(|(own, _)| *own >= prompt);
            later.for_each(|(_, usage)| usage.since = Some(index));
        }
        Previous::Boundary(index)
    }

    fn prune(&self, stretch: &Stretch, at: usize, compaction: Option<&Boundary>) -> Boundary {
        let slots = &stretch.slots;
        let entry = slots[at.min(slots.len() - 1)].entry;
        let stamp = self.session.entries[entry].stamp;
        // A fork keeps checkpoint ids and the agent's clock, but not the session's id.
        let key = match (compaction, stamp.time()) {
            (Some(compaction), _) => format!("prune-before-{}", compaction.key),
            (None, Some(time)) => {
                let cwd = self.session.cwd.as_deref().unwrap_or_default();
                digest([cwd, &time.to_string(), &self.session.entries.text(entry)])
            }
            (None, None) => format!("prune-{}:{}", self.session.id, { stamp.position }),
        };
        let mut prune = Boundary::new(key, Kind::Prune, stamp);
        prune.inherited = compaction.map_or(self.about.inherits(stamp.time()), |c| c.inherited);
        prune.trigger = Trigger::Auto;
        prune.model.clone_from(&self.model);
        prune.before = Some(context::unpruned(&slots[..at]));
        prune.after = context::shown(&slots[..stretch.end_of_prompt(at)]);
        prune.followed = vec![context::happened(&slots[at..])];
        prune
    }
}

/// The history's first `count` items, unless they are only the system prompt, or a compaction
/// that needed the room has replaced them by its own opening.
fn inherited_items(history: &Snapshot, count: usize) -> Option<&[Item]> {
    let compacted = history.users().next()?.author == Author::Compaction;
    let replaced = compacted && history.items.iter().filter(|item| item.is_summary()).count() == 1;
    let end = history.items.partition_point(|item| item.number < count);
    (count > 1 && !replaced).then(|| &history.items[..end])
}
