//! Runs through a thread's lines, keeping the model's history as Codex does.

use std::path::Path;

use super::branch::{Branch, Turn, Voice};
use super::identity::Lineage;
use super::item::Item;
use super::line::{Metadata, Payload, Tokens};
use crate::model::SourceId;
use crate::read::text::is_uuid;
use crate::timeline::{HeadCopy, Point, Timeline};
use crate::{Charge, EntryId, Fidelity, Role, Session, Stamp, Trigger};

/// Why a compaction could not be read.
pub(super) type Unread = &'static str;

pub(super) struct Replay {
    pub timeline: Timeline,
    /// The branch that the next line belongs to.
    pub branch: Branch,
    /// The script that is running, and whether one of its commands has failed.
    pub script: Option<(EntryId, bool)>,
    /// Whether the current file's own header has gone by. A legacy fork copies its parent's too.
    past_header: bool,
}

/// A place in a thread from which another file goes on.
#[derive(Clone, Default)]
pub(super) struct Start {
    branch: Branch,
    point: Point,
    head: Option<HeadCopy>,
    /// Whether some lines before it are not on disk.
    has_gap: bool,
}

impl Start {
    pub fn after_gap(self) -> Self {
        Self { has_gap: true, ..self }
    }
}

impl Replay {
    pub fn new(session: Session) -> Self {
        let timeline = Timeline::new(session);
        Self { timeline, branch: Branch::default(), script: None, past_header: false }
    }

    pub fn mark(&self) -> Start {
        let (point, head) = (self.timeline.mark(), self.timeline.head_copy());
        Start { branch: self.branch.clone(), point, head, has_gap: false }
    }

    /// Goes on from there as another thread of a family.
    pub fn fork_from(&mut self, mut start: Start) {
        let (head, original) = (start.head.take(), start.point.previous().index());
        self.return_to(start);
        let copy = head.map(|head| self.timeline.inherit(head));
        if let Some(turn) = &mut self.branch.turn {
            let is_undecided = turn.undecided.last().copied() == original;
            turn.undecided = Vec::from_iter(copy.filter(|_| is_undecided));
        }
    }

    pub fn return_to(&mut self, start: Start) {
        self.branch = start.branch;
        self.timeline.return_to(start.point);
        if start.has_gap {
            self.lose_history();
        }
    }

    /// Notes that some lines before this point are not on disk.
    pub fn lose_history(&mut self) {
        self.timeline.admit(Fidelity::Partial("part of the history is not on disk"));
        self.timeline.admit_lost_start();
    }

    pub fn begin_file(&mut self, path: &Path) -> SourceId {
        self.past_header = false;
        self.timeline.session.add_file(path)
    }

    pub fn line(
        &mut self,
        payload: &Payload<'_>,
        ordinal: u64,
        stamp: Stamp,
        lineage: &Lineage<'_>,
    ) -> Result<(), Unread> {
        match payload {
            Payload::Header { system_prompt } => self.header(system_prompt.as_deref(), stamp),
            Payload::Item(item, metadata) => self.item(item, *metadata, stamp),
            Payload::Compacted(compacted) => {
                return self.compact(compacted, ordinal, stamp, lineage);
            }
            Payload::Settings { model, cwd, budget } => {
                self.timeline.set_model(model.as_deref());
                self.branch.budget = *budget;
                self.note_cwd(cwd.as_deref());
            }
            Payload::TurnStarted { id } => {
                let id = id.as_deref().filter(|id| is_uuid(id)).map(String::from);
                self.branch.turn = Some(Turn { id, start: Some(stamp), ..Turn::default() });
            }
            Payload::TurnCompleted { error } => {
                if lineage.is_own()
                    && error.as_deref().is_some_and(|error| self.failed_to_compact(error))
                {
                    self.timeline.session.failed_attempts.push(stamp);
                }
                self.decide(Trigger::Manual);
                self.branch.turn = None;
            }
            Payload::TurnAborted => self.branch.turn = None,
            Payload::RolledBack { turns } => self.roll_back(*turns),
            Payload::Tokens(tokens) => self.count(*tokens, stamp),
            Payload::CommandFailed => self.script = self.script.map(|(call, _)| (call, true)),
            Payload::Echo => return self.echo(),
            Payload::Other => {}
        }
        Ok(())
    }

    fn header(&mut self, system_prompt: Option<&str>, stamp: Stamp) {
        if std::mem::replace(&mut self.past_header, true) {
            return;
        }
        let entries = &self.timeline.session.entries;
        let current = self.timeline.system_prompt().map(|id| entries.text(id));
        if let Some(text) = system_prompt.filter(|&text| current.as_deref() != Some(text)) {
            let entry = self.timeline.session.entries.push(Role::System, text, stamp);
            self.timeline.set_system_prompt(entry);
        }
    }

    fn item(&mut self, item: &Item<'_>, metadata: Metadata, stamp: Stamp) {
        let Some(mut held) = self.write(item, metadata, stamp) else {
            return;
        };
        if metadata.compaction_output == Some(true) {
            held.voice = Voice::Summariser;
        }
        if held.voice.is_model() {
            self.fix_after();
        }
        if held.voice != Voice::Summariser {
            self.decide(Trigger::Auto);
        }
        if let Some(turn) = &mut self.branch.turn {
            turn.items += 1;
        }
        self.branch.marks.push(self.timeline.mark());
        self.timeline.say(held.entries.iter());
        self.branch.history.push(held);
    }

    /// Whether the turn that ends in this error was to compact. Any other has at least a prompt.
    fn failed_to_compact(&self, error: &str) -> bool {
        let is_bare = |turn: &Turn| turn.items == 0 && turn.compactions == 0;
        error.contains("compact task") || self.branch.turn.as_ref().is_some_and(is_bare)
    }

    /// Settles the trigger of the boundaries that were the first thing in this turn.
    fn decide(&mut self, trigger: Trigger) {
        for index in self.branch.turn.iter_mut().flat_map(|turn| turn.undecided.drain(..)) {
            self.timeline.session.boundaries[index].trigger = trigger;
        }
    }

    fn count(&mut self, tokens: Tokens, stamp: Stamp) {
        if std::mem::replace(&mut self.branch.tokens, tokens) == tokens {
            return;
        }
        let last = tokens.last_token_usage;
        let size = if last.input_tokens > 0 { last.input_tokens } else { last.total_tokens };
        if let Some(head) = self.timeline.head().filter(|_| size > 0) {
            head.tokens_after.get_or_insert(size);
        }
        if let Some(billed) = last.billed() {
            self.timeline.record_usage(stamp, size);
            // A legacy fork gives its copies new times, but keeps the running totals.
            let turn = self.branch.turn.as_ref().and_then(|turn| turn.id.as_deref());
            self.timeline.charge(stamp, billed).key = Charge::key_of((turn, tokens));
        }
    }

    fn roll_back(&mut self, turns: usize) {
        let Some(start) = self.branch.start_of_last(turns) else { return };
        if start < self.branch.replaced() {
            let doubt = Fidelity::Approximate("an undo reached back into a compaction");
            if let Some(head) = self.timeline.unanswered() {
                head.fidelity.lower(doubt.clone());
            }
            self.timeline.admit(doubt);
            self.fix_after();
        }
        self.timeline.end_branch();
        self.rewind(start);
    }

    /// Goes back to just before the item at that index of the history.
    pub fn rewind(&mut self, index: usize) {
        let replaced = self.branch.replaced();
        if let Some(point) = self.branch.marks.drain(index.saturating_sub(replaced)..).next() {
            self.timeline.take_back(point);
        }
        self.branch.history.truncate(index);
        if index < replaced {
            self.timeline.replace(self.branch.window());
        }
    }

    /// An echo with no `compacted` line before it means a lost line or a new format.
    fn echo(&mut self) -> Result<(), Unread> {
        let in_this_turn = self.branch.turn.as_ref().is_some_and(|turn| turn.compactions > 0);
        if in_this_turn || self.branch.awaits_request {
            return Ok(());
        }
        self.lose_history();
        Err("a compaction is announced here, but its record is missing or of an unknown type")
    }

    fn fix_after(&mut self) {
        self.timeline.fix_after();
        self.branch.awaits_request = false;
    }
}
