//! Decides what a request is: a new conversation, the next step, a retry or the far side of a boundary.

use super::Threader;
use super::loss::Loss;
use super::parent::Fits;
use super::step::{Crossing, Place};
use super::summariser::Found;
use crate::harness::requests::atoms::{self, AtomId, hash};
use crate::harness::requests::gap::Gap;
use crate::harness::requests::shape::Speaker;
use crate::model::{Kind, Trigger};

/// So many bytes in common are more than two conversations share by chance.
const TELLING: u64 = 100;

/// With fewer than these, as in "Done.", even the only request that ends so may be another's.
const LEAST_TELLING: u64 = 20;

impl Threader {
    /// `holder` is the step whose history the provider put ahead of this one's.
    pub(super) fn place(&mut self, step: usize, holder: Option<usize>) -> Place {
        if let Some(twin) = self.repeated(step) {
            return Place::Again(twin);
        }
        if let Some(place) = self.after_block(step) {
            return place;
        }
        let mut fits = match holder {
            Some(holder) => Fits { steps: vec![holder], length: usize::MAX },
            None => self.fits(step),
        };
        if let Some(&parent) = fits.steps.last() {
            let [view, _] = self.steps.left(parent);
            if self.steps[step].hidden == self.steps[parent].hidden
                && self.steps.view(step).starts_with(view)
                && self.steps[parent].adopter.is_none()
            {
                return Place::Next(parent);
            }
            if holder.is_none() && self.wrote_summary(parent, step) {
                fits = Fits::default();
            }
        }
        let place = match fits.steps.last() {
            Some(&parent) => self.after_fit(step, parent, &fits),
            None => self.after_summariser(step),
        };
        place.unwrap_or_else(|| self.without_parent(step))
    }

    /// The earlier request that this one repeats: a retry, a regenerated reply or a second copy.
    fn repeated(&mut self, step: usize) -> Option<usize> {
        let twin = self.twin(step)?;
        // Two compactions may leave the same words, but each has a summariser of its own.
        if let Place::Across(_, crossing) = &self.steps[twin].place
            && self.atoms.newest_reply(self.steps.view(step)).is_none()
        {
            let carriers: Vec<_> = crossing.summary.iter().map(|&(id, _)| id).collect();
            let found = self.summarisers(step, &carriers);
            if found.first().is_some_and(|found| {
                found.step > twin && !matches!(self.steps[found.step].place, Place::Again(_))
            }) {
                return None;
            }
        }
        // Conversations open with the same words.
        let is_opening = self.steps.parent(twin).is_none()
            && self.atoms.newest_reply(self.steps.view(step)).is_none();
        let [own, theirs] = [step, twin].map(|step| &self.steps[step]);
        let is_copy = own.reply.is_some()
            && own.reply == theirs.reply
            && own.about.reply_id == theirs.about.reply_id
            && own.about.started == theirs.about.started;
        (!is_opening || is_copy).then_some(twin)
    }

    /// The place of a request that has a provider's block, and no reply since.
    fn after_block(&mut self, step: usize) -> Option<Place> {
        let view = self.steps.view(step);
        let at = view.iter().rposition(|&id| self.atoms[id].is_block())?;
        let block = view[at];
        let key = self.atoms.newest_block(&[block]);
        let writer = key.and_then(|key| self.writers.get(&key)).copied();
        let has_reply = self.atoms.newest_reply(&view[at..]).is_some();
        if let Some(writer) = writer.filter(|&writer| !self.steps[writer].asks_for_summary) {
            return (!has_reply).then_some(Place::Next(writer));
        }
        // A client may keep a tail after the block, so only its first use is sure to be the boundary.
        if let Some(adopter) = writer.and_then(|writer| self.steps[writer].adopter) {
            return (!has_reply).then_some(Place::Again(adopter));
        }
        let is_waiting = |other: &&usize| !has_reply && self.may_share_session(**other, step);
        let waiting: Vec<_> = self.summarisers.waiting.iter().filter(is_waiting).copied().collect();
        let summariser = writer.or(waiting.first().copied())?;
        self.summarisers.waiting.retain(|&other| other != summariser);
        let mut parent = self.steps.parent(summariser);
        if parent.is_none() && self.steps[summariser].is_partial {
            parent = self.with_kept_prompts(step);
        }
        // A summariser that follows no request is itself the only record of the history.
        let parent = parent.unwrap_or(summariser);
        let mut loss = self.loss(parent, step);
        if self.steps[parent].reply.is_none() && self.steps.extends(&self.atoms, summariser, parent)
        {
            loss.arrived = self.arrived(parent, summariser);
        }
        let mut crossing = self.crossing(parent, step, loss, Vec::new());
        crossing.kind = if self.atoms[block].kind == atoms::Kind::Encrypted {
            Kind::Opaque
        } else {
            Kind::Summary
        };
        crossing.is_doubtful = writer.is_none() && waiting.len() > 1;
        crossing.summarisers = vec![summariser];
        Some(Place::Across(parent, crossing))
    }

    /// Whether the newest reply is a summary, put in as the model's own words.
    fn wrote_summary(&mut self, writer: usize, step: usize) -> bool {
        if self.steps[writer].reply.is_none() || self.steps.extends(&self.atoms, step, writer) {
            return false;
        }
        if self.steps[writer].adopter.is_some() {
            return true;
        }
        // A window that keeps only the last reply looks the same, so the agent itself must have been asked.
        let is_asked = || {
            let view = self.steps.view(step);
            let instruction =
                self.steps.view(writer).last().map(|&id| self.atoms.text(id).to_lowercase());
            self.atoms.newest_reply(view).is_some_and(|reply| reply.start == 0)
                && instruction.is_some_and(|text| text.contains("summar"))
        };
        let is_apart = self.steps.parent(writer).is_none()
            || !self.is_same_agent(writer, step, &[])
            || is_asked();
        is_apart && self.summarised(writer, step).is_some()
    }

    /// The place of a request whose newest reply is known. `None` if that may be by chance.
    fn after_fit(&mut self, step: usize, mut parent: usize, fits: &Fits) -> Option<Place> {
        let mut loss = self.loss(parent, step);
        let has_block = loss.ahead.iter().any(|&id| self.atoms[id].is_block());
        if !loss.has_dropped && !has_block {
            return Some(if loss.has_pruned {
                Place::Across(parent, self.pruning(loss))
            } else {
                Place::Next(parent)
            });
        }
        let prompt =
            self.steps[step].prompt.iter().filter(|id| !self.steps[parent].prompt.contains(id));
        let ahead: Vec<_> = prompt.chain(&loss.ahead).copied().collect();
        let mut found = self.summarisers(step, &[&ahead[..], &loss.behind].concat());
        found.retain(|found| found.step != parent);
        let history = found.first().and_then(|first| self.summarised(first.step, step));
        // Text behind the newest reply may be any tool's or sub-agent's answer.
        found.retain(|found| {
            history.is_some() || found.carriers.iter().any(|(id, _)| ahead.contains(id))
        });
        if let Some(history) = history.filter(|_| fits.steps.len() > 1) {
            let goes_on = |fit: &&usize| {
                self.steps[**fit].root == self.steps[history].root && **fit >= history
            };
            parent = fits.steps.iter().rfind(goes_on).copied().unwrap_or(history);
            loss = self.loss(parent, step);
        }
        if history.is_none() && !has_block && !self.is_sure(step, parent, fits, &loss) {
            return None;
        }
        Some(self.across(step, parent, loss, found))
    }

    /// Whether a request that shares only its last atoms with another really follows it. A log that
    /// starts late has replies that no request wrote, and another conversation may have said the same.
    fn is_sure(&self, step: usize, parent: usize, fits: &Fits, loss: &Loss) -> bool {
        let sent = self.steps.sent(step);
        let history = &sent[..self.atoms.newest_reply(sent).map_or(0, |reply| reply.end)];
        let talk = history.iter().map(|&id| &self.atoms[id]).filter(|atom| atom.is_talk());
        let shared = talk.clone().rev().take(fits.length);
        let bytes: u64 = shared.clone().map(|atom| u64::from(atom.bytes)).sum();
        let session = &self.steps[step].about.session;
        if fits.length == usize::MAX
            || shared.clone().any(atoms::Atom::has_id)
            || session.is_some() && *session == self.steps[parent].about.session
        {
            return true;
        }
        let has_other_work = loss.ahead.iter().any(|&id| self.atoms[id].kind == atoms::Kind::Call)
            || loss.ahead.iter().filter(|&&id| self.atoms[id].is_written()).count() > 1;
        let is_all_shared = fits.length > 1 && talk.count() == fits.length;
        let is_alone =
            fits.steps.iter().all(|&other| self.steps[other].root == self.steps[parent].root);
        !has_other_work
            && self.may_share_session(parent, step)
            && (bytes >= TELLING || is_all_shared || is_alone && bytes >= LEAST_TELLING)
    }

    /// The place of a request that has a summariser's reply, and no reply of the agent's.
    fn after_summariser(&mut self, step: usize) -> Option<Place> {
        let whole = [&self.steps[step].prompt, self.steps.view(step)].concat();
        let mut found = self.summarisers(step, &whole);
        let first = found.first()?.clone();
        let original = match self.steps[first.step].place {
            Place::Again(original)
                if self.steps[original].reply == self.steps[first.step].reply =>
            {
                original
            }
            _ => first.step,
        };
        if let Some(adopter) = self.steps[original].adopter {
            let is_bare = whole.iter().all(|id| {
                !self.atoms[*id].is_written()
                    || found
                        .iter()
                        .any(|found| found.carriers.iter().any(|(carrier, _)| carrier == id))
            });
            return (is_bare && self.is_same_agent(adopter, step, &[original]))
                .then_some(Place::Again(adopter));
        }
        let Some(parent) = self.summarised(first.step, step) else {
            let is_in_prompt =
                first.carriers.iter().any(|(id, _)| self.steps[step].prompt.contains(id));
            if is_in_prompt && self.is_known_agent(step, first.step) {
                self.steps.all[step].gap.get_or_insert(Gap::NoParent);
            }
            return None;
        };
        let loss = self.loss(parent, step);
        found.retain(|found| self.steps[found.step].adopter.is_none());
        loss.has_dropped.then(|| self.across(step, parent, loss, found))
    }

    /// Whether the agent at `step`, which is not the summariser's, has made a request of late.
    fn is_known_agent(&self, step: usize, summariser: usize) -> bool {
        const LOOKED_BACK: usize = 32;
        let mut recent = (step.saturating_sub(LOOKED_BACK)..step).rev();
        !self.is_same_agent(summariser, step, &[summariser])
            && recent
                .any(|other| other != summariser && self.is_same_agent(other, step, &[summariser]))
    }

    fn without_parent(&mut self, step: usize) -> Place {
        let view = self.steps.view(step);
        let has_reply = self.atoms.newest_reply(view).is_some();
        let has_block =
            self.steps[step].is_compacted || view.iter().any(|&id| self.atoms[id].is_block());
        let compacted = if has_reply || self.steps[step].is_partial {
            None
        } else if has_block {
            self.with_kept_prompts(step)
        } else {
            self.stripped_to_prompts(step)
        };
        if let Some(parent) = compacted {
            let loss = self.loss(parent, step);
            let mut crossing = self.crossing(parent, step, loss, Vec::new());
            crossing.kind = Kind::Opaque;
            // Any text that is new here is a prompt, since the summary cannot be read.
            crossing.summary.retain(|&(id, _)| self.atoms[id].is_block());
            return Place::Across(parent, crossing);
        }
        let is_open = |&other: &usize| {
            self.steps[other].child.is_none()
                && self.steps[other].adopter.is_none()
                && self.is_same_agent(other, step, &[])
        };
        if has_reply && let Some(parent) = self.opening(step).filter(is_open) {
            let loss = self.loss(parent, step);
            return if loss.has_pruned {
                Place::Across(parent, self.pruning(loss))
            } else {
                Place::Next(parent)
            };
        }
        if has_reply || has_block {
            self.steps.all[step].gap.get_or_insert(Gap::NoParent);
        }
        Place::First
    }

    /// The place of a request that has lost some of its parent's work.
    fn across(&mut self, step: usize, parent: usize, loss: Loss, found: Vec<Found>) -> Place {
        let summarisers: Vec<_> = found.iter().map(|found| found.step).collect();
        if !self.is_same_agent(parent, step, &summarisers) {
            return Place::Aside(parent);
        }
        // The same summary or cut of the same parent counts once, whatever prompt follows it.
        let view = self.steps.view(step);
        if let Some(reply) = self.atoms.newest_reply(view) {
            let first = *self.crossings.entry(hash((parent, &view[..reply.end]))).or_insert(step);
            if first != step {
                return Place::Again(first);
            }
        }
        Place::Across(parent, self.crossing(parent, step, loss, found))
    }

    fn crossing(&self, parent: usize, step: usize, loss: Loss, found: Vec<Found>) -> Box<Crossing> {
        let atoms = &self.atoms;
        let whole = |&id: &AtomId| (id, 0..atoms[id].bytes as usize);
        let block = loss.ahead.iter().find(|&&id| atoms[id].is_block());
        let summary: Vec<_> = if let Some(block) = block {
            vec![whole(block)]
        } else if found.is_empty() {
            let view = self.steps.view(step);
            let before = [&self.steps[parent].prompt, self.steps.view(parent)].concat();
            // With no reply to go by, the last message is taken for the next prompt.
            let has_prompt = atoms.newest_reply(view).is_none() && loss.ahead.len() > 1;
            let ahead = &loss.ahead[..loss.ahead.len() - usize::from(has_prompt)];
            let may_be_summary = |id: &&AtomId| match atoms[**id].kind {
                atoms::Kind::Text(Speaker::User | Speaker::Assistant | Speaker::Summariser) => true,
                atoms::Kind::Text(Speaker::System) => atoms.has_grown(**id, &before),
                _ => false,
            };
            let prompt = self.steps[step].prompt.iter().filter(|id| !before.contains(id));
            prompt.chain(ahead).filter(may_be_summary).map(whole).collect()
        } else {
            found.iter().flat_map(|found| found.carriers.clone()).collect()
        };
        let kind = match block.map(|&id| atoms[id].kind) {
            Some(atoms::Kind::Encrypted) => Kind::Opaque,
            _ if summary.is_empty() => Kind::Reset,
            _ => Kind::Summary,
        };
        // A client that still sends what a block hides has had it from an ordinary reply.
        let is_providers = block.is_some() && self.steps[step].hidden > 0;
        Box::new(Crossing {
            kind,
            trigger: if is_providers { Trigger::Auto } else { Trigger::Unknown },
            arrived: loss.arrived,
            summary,
            is_doubtful: false,
            summarisers: found.iter().map(|found| found.step).collect(),
        })
    }

    fn pruning(&self, loss: Loss) -> Box<Crossing> {
        Box::new(Crossing {
            kind: Kind::Prune,
            trigger: Trigger::Unknown,
            arrived: loss.arrived,
            summary: Vec::new(),
            is_doubtful: false,
            summarisers: Vec::new(),
        })
    }
}
