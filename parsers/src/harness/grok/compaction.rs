//! Makes a boundary of a compaction.

use jiff::Timestamp;

use super::checkpoint::Checkpoint;
use super::context::{self, Part, Slot, Stretch};
use super::item::{Fingerprint, Item, Snapshot};
use super::log::Mark;
use super::replay::Replay;
use super::request::Request;
use super::{pruning, reconcile, segment, user_item};
use crate::read::text::digest;
use crate::source::Source;
use crate::{Boundary, Fidelity, Kind, Origin, Place, Previous, Problem, Role, Stamp, Trigger};

pub(super) const REPLAYED: Fidelity =
    Fidelity::Approximate("rebuilt from the log, which lacks attachments and reminders");
const PRUNED: Fidelity =
    Fidelity::Approximate("old tool results were pruned by Grok's default settings");
const PRUNING_UNKNOWN: Fidelity =
    Fidelity::Approximate("the window's size is not stored, so pruning could not be applied");
const INHERITED: Fidelity = Fidelity::Approximate(
    "no checkpoint says whether the context inherited from the parent stayed",
);
const NO_CHECKPOINT: Fidelity = Fidelity::Partial("the checkpoint cannot be read");
const ONLY_SEGMENT: Fidelity =
    Fidelity::Partial("the log has lost its start, and a segment leaves reasoning out");
const ONLY_HISTORY: Fidelity = Fidelity::Partial("only the context after it is on disk");
const UNLOGGED_SEGMENT: Fidelity =
    Fidelity::Approximate("the log lacks it, and a segment leaves reasoning and pruning out");

pub(super) const UNLOGGED: &str =
    "a compaction is missing from updates.jsonl, so what it lost is unknown";

/// Where the context before a compaction was read from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    Request,
    Segment,
    Log,
}

impl Replay<'_> {
    /// The stamp is that of the line in the log, or of the checkpoint if the log has none.
    pub fn compact(&mut self, mark: &Mark, stamp: Stamp) {
        let unnamed = || format!("{}:{}", self.session.id, { stamp.position });
        let key = mark.id.clone().or_else(|| mark.file.clone()).unwrap_or_else(unnamed);
        let started = self.started.take();
        if !self.compactions.insert(Fingerprint::of(&key)) {
            return;
        }
        let time = mark.created_at.or(stamp.time());
        let (stamp, is_logged) =
            (Stamp::new(stamp.source, stamp.position, time), stamp.source == self.log);
        let checkpoint = self.checkpoint(mark, stamp);
        let after = checkpoint.as_ref().map(|checkpoint| &checkpoint.history);
        let summary = after.and_then(Snapshot::summary);
        let request = time.and_then(|time| self.requests.claim(time, self.problems));
        let segment = summary.and_then(|summary| self.segments.claim(summary, time));

        let opens_log =
            self.current.boundary.is_none() && self.current.slots.len() == self.current.opening;
        self.current.start_missing |=
            opens_log && mark.prompt != Some(0) && self.inherited.is_empty();

        let kind = if summary.is_some() { Kind::Summary } else { Kind::Opaque };
        let mut boundary = Boundary::new(key, kind, stamp);
        let stated = request.as_ref().filter(|request| request.succeeded).map(|r| r.trigger);
        let logged = match started {
            Some(_) => Trigger::Auto,
            // The line that announces an automatic one would have stood above this.
            None if !is_logged || opens_log && self.current.start_missing => Trigger::Unknown,
            None => Trigger::Manual,
        };
        boundary.trigger = stated.filter(|&own| own != Trigger::Unknown).unwrap_or(logged);
        boundary.inherited = self.about.inherits(time);
        boundary.tokens_before = started.flatten();

        let (mut before, basis) = self.before(request.as_ref(), segment.as_ref());
        let fidelity = &mut boundary.fidelity;
        fidelity.lower(match basis {
            Basis::Segment if self.current.boundary.is_none() && self.current.start_missing => {
                ONLY_SEGMENT
            }
            Basis::Segment if !is_logged => UNLOGGED_SEGMENT,
            Basis::Request | Basis::Segment => Fidelity::Exact,
            Basis::Log if is_logged => REPLAYED,
            Basis::Log => ONLY_HISTORY,
        });
        if self.prunes {
            self.prune_last_request(&mut before, fidelity);
        }
        boundary.previous = self.close(&before, Some(&boundary), boundary.fidelity.clone());
        if is_logged || basis != Basis::Log {
            boundary.before = Some(context::shown(&before.slots));
        } else {
            self.problems.push(Problem::incomplete(&self.files.source, UNLOGGED));
        }
        if after.is_none() {
            boundary.fidelity.lower(NO_CHECKPOINT);
        }
        boundary.fidelity.lower(self.completeness(&before));
        if self.about.inherited_items.is_some_and(|items| items > 1) {
            boundary.fidelity.lower(INHERITED);
        }
        let mut slots = self.kept_by_design(&before);
        if let Some(after) = after {
            slots = self.opening(&slots, after, &after.items, time);
        }
        if !self.inherited.is_empty() {
            let own = slots.into_iter().filter(|slot| slot.part != Part::System);
            slots = self.inherited.iter().copied().chain(own).collect();
        }
        self.uncounted = Some(self.begin(boundary, after, slots));
        self.current.first_prompt = mark.prompt.unwrap_or(self.next_prompt);
    }

    /// The compaction that left a summary in the history, when the log does not have it. Grok
    /// overwrites the history, so nothing else is known of that compaction or of any before it.
    pub fn unlogged_compaction(&mut self, history: &Snapshot, summary_at: usize) {
        let is_reminder = |item: &&Item| {
            item.user().is_some_and(|user| user.prompt.is_none() && user.query().is_none())
        };
        let (head, rest) = history.items.split_at(summary_at + 1);
        let items = &history.items[..head.len() + rest.iter().take_while(is_reminder).count()];
        let key = digest(head.iter().filter_map(|item| Some(item.user()?.text.as_str())));
        let source = self.session.add_file(&history.path);
        let stamp = Stamp::new(source, head[summary_at].line, None);
        let mut boundary = Boundary::new(key, Kind::Summary, stamp);
        (boundary.fidelity, boundary.previous) = (ONLY_HISTORY, Previous::Unknown);
        let inherited = self.inherited.clone();
        let slots = self.opening(&inherited, history, items, None);
        self.begin(boundary, Some(history), slots);
    }

    fn checkpoint(&mut self, mark: &Mark, stamp: Stamp) -> Option<Checkpoint> {
        let cause = "the checkpoint that this line names is missing, so its summary is unchecked";
        let log = self.session.locate(stamp).path;
        let missing = Problem::incomplete(log, cause).at(Place::Line(stamp.position));
        let checkpoint = Checkpoint::read(self.files, mark, missing, self.problems);
        let user_info_at = self.user_info_at.take();
        let checkpoint = checkpoint?;
        self.learn_from(&checkpoint.history);
        if let Some((at, user_info)) = user_info_at.zip(checkpoint.first_user_info.as_ref()) {
            let stamp = Stamp::new(self.session.add_file(&checkpoint.history.path), 0, None);
            for (offset, (role, text)) in user_info.pieces().into_iter().enumerate() {
                let slot =
                    Slot::push(&mut self.session.entries, Part::Attachment, role, text, stamp);
                self.current.slots.insert(at + offset, slot);
                self.current.opening += 1;
            }
        }
        Some(checkpoint)
    }

    /// The context that was compacted, from the best source that has all of it.
    fn before(&mut self, request: Option<&Request>, segment: Option<&Source>) -> (Stretch, Basis) {
        request.inspect(|request| self.learn_from(&request.history));
        let whole = request.filter(|request| {
            request.succeeded
                && (request.has_its_start(self.about.subagent) || !self.inherited.is_empty())
                && self.current.has_its_calls_in(&request.history)
                && !request.is_lossy()
        });
        if let Some(request) = whole {
            (reconcile::stretch(&mut self.session, &self.current, &request.history), Basis::Request)
        } else if let Some(mut segment) = segment.and_then(|s| segment::read(s, self.problems)) {
            self.learn_from(&segment);
            segment::identify_calls(&mut segment, &self.current, &self.session.entries);
            (reconcile::stretch(&mut self.session, &self.current, &segment), Basis::Segment)
        } else {
            let mut replayed = request.map_or_else(
                || self.current.clone(),
                |request| {
                    reconcile::attachments(&mut self.session, &self.current, &request.history)
                },
            );
            self.clear_by_rule(&mut replayed);
            (replayed, Basis::Log)
        }
    }

    fn prune_last_request(&mut self, before: &mut Stretch, fidelity: &mut Fidelity) {
        let entries = &mut self.session.entries;
        let last = self.usage.last().filter(|(_, usage)| usage.since == before.boundary);
        let Some(&(_, usage)) = last else { return };
        match self.context_window {
            Some(window)
                if usage.tokens > window / 2 && pruning::prune_request(before, entries) =>
            {
                fidelity.lower(PRUNED);
            }
            None if pruning::prune_request(&mut before.clone(), entries) => {
                fidelity.lower(PRUNING_UNKNOWN);
            }
            _ => {}
        }
    }

    /// The system prompt and the last typed prompt, which every compaction keeps.
    fn kept_by_design(&self, before: &Stretch) -> Vec<Slot> {
        let system = before.in_context().find(|slot| slot.part == Part::System);
        let typed = |slot: &&Slot| self.session.entries[slot.entry].role == Role::User;
        let prompt = before.in_context().rfind(typed);
        let prompt = prompt.map(|&slot| Slot { part: Part::Prompt(None), ..slot });
        system.copied().into_iter().chain(prompt).collect()
    }

    /// Slots for the items that a compaction left, of which only the summary is new text.
    fn opening(
        &mut self,
        kept: &[Slot],
        snapshot: &Snapshot,
        items: &[Item],
        time: Option<Timestamp>,
    ) -> Vec<Slot> {
        let new = self.session.entries.next_id();
        let slots = reconcile::slots(&mut self.session, kept, snapshot, items, time);
        let mut has_summary = false;
        for slot in slots.iter().rev().filter(|slot| slot.entry >= new) {
            let entry = self.session.entries.get_mut(slot.entry);
            entry.origin = match entry.role {
                Role::Summary if !std::mem::replace(&mut has_summary, true) => Origin::Original,
                Role::Injected | Role::File(_) | Role::SkillBody(_) => Origin::Reinjected,
                _ => Origin::Copy,
            };
        }
        slots
    }

    /// Adds the boundary, starts the stretch that follows it, and returns the boundary's index.
    fn begin(
        &mut self,
        mut boundary: Boundary,
        after: Option<&Snapshot>,
        slots: Vec<Slot>,
    ) -> usize {
        let summary = after.and_then(|after| after.users().rev().find_map(|user| user.summary()));
        if let Some(summary) = summary {
            self.compactions.insert(Fingerprint::of_text(summary.written));
            boundary.pointer = user_item::pointer(summary.closing).map(str::to_owned);
        }
        boundary.model.clone_from(&self.model);
        let index = self.session.boundaries.len();
        self.session.boundaries.push(boundary);
        let next = Stretch {
            boundary: Some(index),
            first_prompt: self.next_prompt,
            start_missing: after.is_none(),
            opening: slots.len(),
            slots,
        };
        self.earlier.push(std::mem::replace(&mut self.current, next));
        index
    }
}
