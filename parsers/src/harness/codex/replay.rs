//! Runs through a thread's lines, keeping the model's history as Codex does.

use std::path::Path;

use super::branch::{Branch, Turn, Voice};
use super::identity::Lineage;
use super::item::Item;
use super::line::{Metadata, Payload, Tokens};
use super::transcript::Transcript;
use crate::model::SourceId;
use crate::read::text::is_uuid;
use crate::{Boundary, Fidelity, Previous, Role, Session, Stamp, Trigger, Usage};

/// Why a compaction could not be read.
pub(super) type Unread = &'static str;

pub(super) struct Replay {
    pub transcript: Transcript,
    /// The branch that the next line belongs to.
    pub branch: Branch,
    boundaries: Vec<Growing>,
    /// The requests of all branches, each with the index of the one before it.
    requests: Vec<(Usage, Option<usize>)>,
    /// Whether the current file's own header has gone by. A legacy fork copies its parent's too.
    past_header: bool,
}

/// A boundary that later lines still add to.
struct Growing {
    boundary: Boundary,
    /// Whether a request has fixed its *after*.
    requested: bool,
    /// Which of the previous boundary's `followed` leads here.
    arrival: Option<usize>,
}

impl Replay {
    pub fn new(session: Session) -> Self {
        Self {
            transcript: Transcript::new(session),
            branch: Branch::default(),
            boundaries: Vec::new(),
            requests: Vec::new(),
            past_header: false,
        }
    }

    pub fn begin_file(&mut self, path: &Path) -> SourceId {
        self.past_header = false;
        self.transcript.session.add_file(path)
    }

    pub fn line(
        &mut self,
        payload: Payload<'_>,
        ordinal: u64,
        stamp: Stamp,
        lineage: &Lineage<'_>,
    ) -> Result<(), Unread> {
        match payload {
            Payload::Header { system_prompt } => self.header(system_prompt.as_deref(), stamp),
            Payload::Item(item, metadata) => self.item(&item, metadata, stamp),
            Payload::Compacted(compacted) => {
                return self.compact(&compacted, ordinal, stamp, lineage);
            }
            Payload::Settings { model, cwd, budget } => {
                self.branch.model = model.map(String::from);
                self.branch.budget = budget;
                self.transcript.note_cwd(cwd.as_deref());
            }
            Payload::TurnStarted { id } => {
                let id = id.filter(|id| is_uuid(id)).map(String::from);
                self.branch.turn = Some(Turn { id, ..Turn::default() });
            }
            Payload::TurnCompleted => {
                self.decide(Trigger::Manual);
                self.branch.turn = None;
            }
            Payload::TurnAborted => self.branch.turn = None,
            Payload::RolledBack { turns } => self.roll_back(turns),
            Payload::Tokens(tokens) => self.count(tokens, stamp),
            Payload::CommandFailed => self.transcript.note_failed_command(),
            Payload::Echo => return self.echo(),
            Payload::Other => {}
        }
        Ok(())
    }

    fn header(&mut self, system_prompt: Option<&str>, stamp: Stamp) {
        if std::mem::replace(&mut self.past_header, true) {
            return;
        }
        let entries = &mut self.transcript.session.entries;
        let current = self.branch.system_prompt.map(|id| entries.text(id));
        if let Some(text) = system_prompt.filter(|&text| current.as_deref() != Some(text)) {
            self.branch.system_prompt = Some(entries.push(Role::System, text, stamp));
        }
    }

    fn item(&mut self, item: &Item<'_>, metadata: Metadata, stamp: Stamp) {
        let Some(mut held) = self.transcript.write(item, metadata, &mut self.branch, stamp) else {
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
        self.branch.history.push(held);
    }

    /// Settles the trigger of the boundaries that were the first thing in this turn.
    fn decide(&mut self, trigger: Trigger) {
        for index in self.branch.turn.iter_mut().flat_map(|turn| turn.undecided.drain(..)) {
            self.boundaries[index].boundary.trigger = trigger;
        }
    }

    fn count(&mut self, tokens: Tokens, stamp: Stamp) {
        if std::mem::replace(&mut self.branch.tokens, tokens) == tokens {
            return;
        }
        let (last, since) = (tokens.last_token_usage, self.branch.head());
        let size = if last.input_tokens > 0 { last.input_tokens } else { last.total_tokens };
        if let Some(head) = self.head().filter(|_| size > 0) {
            head.boundary.tokens_after.get_or_insert(size);
        }
        if last.input_tokens > 0 {
            let earlier = self.branch.request.replace(self.requests.len());
            self.requests.push((Usage { stamp, tokens: size, since }, earlier));
        }
    }

    /// The size of the newest request, unless a boundary has come since.
    pub fn last_request(&self) -> Option<u64> {
        let (usage, _) = self.requests.get(self.branch.request?)?;
        (usage.since == self.branch.head()).then_some(usage.tokens)
    }

    fn roll_back(&mut self, turns: usize) {
        let Some(start) = self.branch.start_of_last(turns) else { return };
        if start < self.branch.replaced {
            let doubt = Fidelity::Approximate("an undo reached back into a compaction");
            if let Some(head) = self.head().filter(|head| !head.requested) {
                head.boundary.fidelity.lower(doubt.clone());
            }
            self.branch.fidelity.lower(doubt);
            self.fix_after();
        }
        self.end_branch();
        self.branch.rewind(start);
    }

    /// An echo with no `compacted` line before it means a lost line or a new format.
    fn echo(&mut self) -> Result<(), Unread> {
        let in_this_turn = self.branch.turn.as_ref().is_some_and(|turn| turn.compactions > 0);
        if in_this_turn || self.branch.awaits_request {
            return Ok(());
        }
        self.branch.lose_history();
        Err("a compaction is announced here, but its record is missing or of an unknown type")
    }

    fn head(&mut self) -> Option<&mut Growing> {
        self.boundaries.get_mut(self.branch.head()?)
    }

    /// A request is being made: if it is the first since the newest boundary, it is its *after*.
    pub fn fix_after(&mut self) {
        self.draft_after();
        self.branch.awaits_request = false;
        if let Some(head) = self.head() {
            head.requested = true;
        }
    }

    /// Until a request is made, *after* is what one would hold.
    fn draft_after(&mut self) {
        let head = self.branch.head().and_then(|index| self.boundaries.get_mut(index));
        if let Some(head) = head.filter(|head| !head.requested) {
            head.boundary.after = self.branch.context();
        }
    }

    /// Gives the newest boundary what followed it on this branch, and says at which index.
    pub fn end_branch(&mut self) -> Option<usize> {
        self.draft_after();
        let followed = &mut self.boundaries.get_mut(self.branch.head()?)?.boundary.followed;
        followed.push(self.branch.since_compaction());
        Some(followed.len() - 1)
    }

    /// Makes a boundary the branch's newest, and returns its index.
    pub fn push_boundary(&mut self, boundary: Boundary, arrival: Option<usize>) -> usize {
        let index = self.boundaries.len();
        self.boundaries.push(Growing { boundary, requested: false, arrival });
        self.branch.previous = Previous::Boundary(index);
        index
    }

    /// The key of the branch's newest boundary.
    pub fn previous_key(&self) -> Option<&str> {
        Some(&self.boundaries.get(self.branch.head()?)?.boundary.key)
    }

    /// Ends the current branch as the live one.
    pub fn finish(mut self) -> Session {
        let mut step = self.branch.head().zip(self.end_branch());
        while let Some((index, live)) = step {
            let Growing { boundary, arrival, .. } = &mut self.boundaries[index];
            boundary.followed[..=live].rotate_right(1);
            step = boundary.previous.index().zip(*arrival);
        }
        let request = |index: Option<usize>| self.requests.get(index?);
        let requests = std::iter::successors(request(self.branch.request), |(_, at)| request(*at));
        let mut usage: Vec<_> = requests.map(|&(usage, _)| usage).collect();
        usage.reverse();

        let mut session = self.transcript.finish();
        session.boundaries = self.boundaries.into_iter().map(|growing| growing.boundary).collect();
        (session.live, session.head) = (self.branch.context(), self.branch.head());
        session.usage = usage;
        session
    }
}
