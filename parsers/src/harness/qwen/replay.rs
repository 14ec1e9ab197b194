//! Plays the rows onto a timeline, in the order of the file.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::row::{Event, Info, Message, Row};
use super::{clearing, history};
use crate::harness::gemini::parts::{Writer, hash};
use crate::model::{EntryId, Fidelity, Origin, Role, Session, SourceId, Stamp, Trigger, Window};
use crate::problem::Problems;
use crate::read::time;
use crate::timeline::{Point, Timeline};

/// Where a branch stands after a row. Rows that change nothing share their parent's.
#[derive(Default)]
struct State {
    point: Point,
    /// The entries from this one on are *pending*: the model has not answered them yet.
    pending: Option<EntryId>,
}

pub(super) struct Replay {
    writer: Writer,
    source: SourceId,
    states: FxHashMap<u64, Rc<State>>,
    /// The state that the timeline is in.
    now: Rc<State>,
    /// Each boundary's estimate of its size, in case no request follows.
    estimates: Vec<Option<u64>>,
}

impl Replay {
    pub fn new(session: Session, source: SourceId) -> Self {
        let writer = Writer::new(Timeline::new(session));
        let (states, now, estimates) = Default::default();
        Self { writer, source, states, now, estimates }
    }

    pub fn add(&mut self, row: &Row<'_>, event: Event, line: u64) {
        let id = hash(&*row.uuid);
        if self.states.contains_key(&id) {
            return;
        }
        let stamp = Stamp::new(self.source, line, row.timestamp.as_deref().and_then(time::iso));
        if row.is_failed_compression() && row.forked_from.is_none() {
            self.writer.timeline.session.failed_attempts.push(stamp);
        }
        let parent = self.parent(row);
        if matches!(event, Event::Silent) {
            self.states.insert(id, parent);
            return;
        }
        let timeline = &mut self.writer.timeline;
        if !Rc::ptr_eq(&parent, &self.now) {
            timeline.end_branch();
            timeline.return_to(parent.point.clone());
        }
        let pending = match event {
            Event::Input(message) => {
                let first = timeline.session.entries.next_id();
                self.say(&message, stamp);
                parent.pending.or(Some(first))
            }
            Event::Reply { message, tokens } => {
                timeline.request(stamp, row.model.as_deref(), tokens);
                self.say(&message, stamp);
                None
            }
            Event::Compression { info, history } => {
                self.compress(row, &info, &history, parent.pending, stamp);
                None
            }
            Event::ApiError => None,
            Event::Rewind | Event::Silent => parent.pending,
        };
        self.now = Rc::new(State { point: self.writer.timeline.mark(), pending });
        self.states.insert(id, Rc::clone(&self.now));
    }

    pub fn finish(self, problems: &mut Problems) -> Session {
        let mut session = self.writer.timeline.finish_timed(problems);
        for (boundary, estimate) in session.boundaries.iter_mut().zip(self.estimates) {
            boundary.tokens_after = boundary.tokens_after.or(estimate);
        }
        session
    }

    /// If the parent is not in the file, the row above stands in for it.
    fn parent(&mut self, row: &Row<'_>) -> Rc<State> {
        let timeline = &mut self.writer.timeline;
        match row.parent_uuid.as_deref().map(|parent| self.states.get(&hash(parent))) {
            Some(Some(parent)) => return Rc::clone(parent),
            None => return Rc::default(),
            Some(None) if self.states.is_empty() => {
                timeline.admit_lost_start();
                timeline.admit(Fidelity::Partial("the start of the session is missing"));
            }
            Some(None) => timeline.admit(Fidelity::Partial("a row is missing from the history")),
        }
        self.now = Rc::new(State { point: timeline.mark(), pending: self.now.pending });
        Rc::clone(&self.now)
    }

    fn say(&mut self, message: &Message, stamp: Stamp) {
        for part in &message.parts {
            let piece = self.writer.write(part, message.speaker, Origin::Original, stamp);
            self.writer.timeline.say(EntryId::each(piece.entries));
        }
    }

    fn compress(
        &mut self,
        row: &Row<'_>,
        info: &Info,
        history: &[Message],
        pending: Option<EntryId>,
        stamp: Stamp,
    ) {
        let before = self.writer.timeline.context();
        let (kind, mut kept) = history::write(&mut self.writer, history, &before, stamp);
        if let Some(pending) = pending.filter(|_| info.trigger() != Trigger::Manual) {
            kept.append(&self.still_to_send(pending, history));
        }
        let timeline = &mut self.writer.timeline;
        let mut boundary = timeline.boundary(&*row.uuid, kind, stamp);
        (boundary.trigger, boundary.inherited) = (info.trigger(), row.forked_from.is_some());
        boundary.tokens_before = info.original_token_count.or(boundary.tokens_before);
        let entries = &timeline.session.entries;
        if let Some(doubtful) = clearing::doubtful(entries, &before) {
            boundary.fidelity.lower(clearing::DOUBT);
            boundary.unrecorded_reinjection =
                doubtful.iter().any(|id| matches!(entries[id].role, Role::SkillBody(_)));
        }
        self.estimates.push(info.new_token_count);
        timeline.cut(boundary, kept);
    }

    /// The pending messages that the stored history does not end with. Past the hard limit the
    /// history is stored without the message that set the compression off.
    fn still_to_send(&self, pending: EntryId, history: &[Message]) -> Window {
        let last = history.last().into_iter();
        let stored: Vec<_> =
            last.flat_map(|last| last.parts.iter().map(|part| part.key(last.speaker))).collect();
        let timeline = &self.writer.timeline;
        let added = timeline.added().iter().filter(|&id| id >= pending).collect();
        let pieces: Vec<_> = self.writer.pieces(&added).collect();
        let row_of = |first: EntryId| timeline.session.entries[first].stamp;
        let messages = pieces.chunk_by(|a, b| row_of(a.entries.start) == row_of(b.entries.start));
        let missing = messages.filter(|message| !stored.contains(&message[0].key));
        missing.flatten().map(|piece| piece.entries.clone()).collect()
    }
}
