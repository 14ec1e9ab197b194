//! Replays fx's choice of which turns a request holds.
//!
//! A request has a digest of the turns before `start`, then the turns from there on. `/compact`
//! raises `start`: a manual boundary. If that leaves more than [`WINDOW`] pieces, all but the last
//! [`KEPT`] turns go into the digest too. Nothing records this, and it happens again on every later
//! turn: an automatic boundary each time. *Before* is the previous turn's request with that turn;
//! *after* is the new request up to its prompt.

use std::ops::Range;

use super::digest::Digest;
use super::turn::Turn;
use crate::harness::fx::sequence::Order;
use crate::model::{Boundary, EntryId, Fidelity, Kind, Previous, Role, Stamp, Trigger};
use crate::problem::Problems;
use crate::read::text;
use crate::timeline::Timeline;
use crate::{Session, Window};

/// The most turns that a request holds, counting a digest as one.
pub(super) const WINDOW: usize = 8;
const KEPT: usize = 4;

/// fx also drops turns to fit a share of the model's window, which is not stored. This is its
/// allowance for a model that it does not know: 24,000 tokens of four bytes.
const BUDGET_BYTES: usize = 96_000;

struct Held {
    fingerprint: u64,
    entries: Range<EntryId>,
    digest: Digest,
}

pub(super) struct History {
    pub timeline: Timeline,
    turns: Vec<Held>,
    /// A digest that an older release stored as the first turn.
    stored_digest: Option<String>,
    /// The first turn that `/compact` left, and the digest of those before it.
    start: usize,
    compacted: Digest,
    /// The first turn that the window left, and the digest of those from `start` to it.
    first: usize,
    slid: Digest,
    /// The entries of the digest in use.
    summary: Window,
}

impl History {
    pub fn new(session: Session, model: Option<&str>) -> Self {
        let mut timeline = Timeline::new(session);
        timeline.set_model(model);
        Self {
            timeline,
            turns: Vec::new(),
            stored_digest: None,
            start: 0,
            compacted: Digest::default(),
            first: 0,
            slid: Digest::default(),
            summary: Window::default(),
        }
    }

    /// Turns are known by their place, so a lost one spoils every later boundary, until a
    /// replacement restates them.
    pub fn lose_records(&mut self, order: Order) {
        self.timeline.admit(order.fidelity());
        if order == Order::AfterLostStart {
            self.timeline.admit_lost_start();
        }
    }

    /// Appends a turn whose last request had that many tokens.
    pub fn commit(&mut self, turn: &Turn<'_>, tokens: Option<u64>, stamp: Stamp) {
        if let Some(summary) = turn.summary().filter(|_| self.turns.is_empty()) {
            return self.open_with(summary, turn, stamp);
        }
        if let Some(first) = self.first_of(self.turns.len()) {
            let before = self.window();
            self.slide(first);
            self.mark(Some(before), Trigger::Auto, stamp);
        }
        let tokens = tokens.filter(|&tokens| tokens > 0);
        if let Some(boundary) = self.timeline.unanswered() {
            boundary.tokens_after = tokens.filter(|_| turn.took_one_request());
        }
        self.hold(turn, stamp);
        tokens.inspect(|&tokens| self.timeline.record_usage(stamp, tokens));
    }

    /// Takes a restatement of the whole history. Most only repeat it, or raise `start`.
    pub fn replace(&mut self, turns: &[Turn<'_>], start: usize, stamp: Stamp) {
        let start = start.min(turns.len());
        let same = |(held, turn): &(&Held, &Turn<'_>)| held.fingerprint == turn.fingerprint();
        let shared = self.turns.iter().zip(turns).take_while(same).count();
        let lowered = start < self.start && self.compacted_any();
        self.timeline.clear_doubts();
        if shared < self.turns.len() || lowered {
            self.rewind(shared, start, stamp);
        }
        // `/compact` keeps one turn, which dates it among turns that are new here.
        let compacted_at = (start + 1).clamp(shared, turns.len());
        let (mut earlier, later) = turns[shared..].split_at(compacted_at - shared);
        if let [first, rest @ ..] = earlier
            && first.summary().is_some()
        {
            self.commit(first, None, stamp);
            earlier = rest;
        }
        if start > self.start {
            self.compact(earlier, start, stamp);
        } else {
            earlier.iter().for_each(|turn| self.commit(turn, None, stamp));
        }
        later.iter().for_each(|turn| self.commit(turn, None, stamp));
    }

    pub fn finish(mut self, problems: &mut Problems) -> Session {
        self.timeline.replace(self.window());
        self.timeline.finish(problems)
    }

    /// A `/compact` that came after these turns.
    fn compact(&mut self, unseen: &[Turn<'_>], start: usize, stamp: Stamp) {
        // Another one may have come between them, so where the window slid is not known.
        let is_unsure = self.turns.len() + unseen.len() > 2 && unseen.len() > 1;
        self.timeline.fix_after();
        let first_before = self.first;
        for turn in unseen {
            if let Some(first) = self.first_of(self.turns.len()) {
                self.slide(first);
            }
            self.hold(turn, stamp);
        }
        if self.first != first_before {
            self.write_digest(stamp);
        }
        let before = self.window();
        self.raise_start(start);
        let boundary = self.mark(Some(before), Trigger::Manual, stamp);
        if is_unsure {
            let reason = "the log does not say whether /compact was used before";
            boundary.fidelity.lower(Fidelity::Approximate(reason));
            boundary.previous = Previous::Unknown;
        }
    }

    /// Goes back to the first `turns` turns.
    fn rewind(&mut self, turns: usize, start: usize, stamp: Stamp) {
        self.turns.truncate(turns);
        self.stored_digest.take_if(|_| turns == 0);
        let (stored, start) = (usize::from(self.stored_digest.is_some()), start.min(self.start));
        (self.start, self.compacted) = (stored, Digest::default());
        self.raise_start(start.min(turns).max(stored));
        // The last request was made before its own turn joined the history.
        if let Some(first) = self.first_of(turns.saturating_sub(1)) {
            self.slide(first);
        }
        self.write_digest(stamp);
        self.timeline.replace(self.window());
    }

    fn open_with(&mut self, summary: &str, turn: &Turn<'_>, stamp: Stamp) {
        let entries = self.timeline.session.entries.since(self.timeline.session.entries.next_id());
        let digest = Digest::default();
        self.turns.push(Held { fingerprint: turn.fingerprint(), entries, digest });
        self.stored_digest = Some(summary.to_owned());
        self.raise_start(1);
        let boundary = self.mark(None, Trigger::Unknown, stamp);
        boundary.previous = Previous::Unknown;
        boundary.fidelity.lower(Fidelity::Partial("the turns before this digest were not kept"));
    }

    /// Appends a turn, whose first request holds its prompt.
    fn hold(&mut self, turn: &Turn<'_>, stamp: Stamp) {
        let start = self.timeline.session.entries.next_id();
        let prompt = self.timeline.session.entries.push_text(Role::User, turn.prompt(), stamp);
        self.timeline.say(prompt);
        self.timeline.fix_after();
        let answer = self.timeline.session.entries.next_id();
        turn.push_answer(&mut self.timeline, stamp);
        self.timeline.say(EntryId::each(self.timeline.session.entries.since(answer)));
        let entries = self.timeline.session.entries.since(start);
        self.turns.push(Held { fingerprint: turn.fingerprint(), entries, digest: turn.digest() });
    }

    fn compacted_any(&self) -> bool {
        self.start > usize::from(self.stored_digest.is_some())
    }

    /// The first turn of a request made after that many, if the window moves for it.
    fn first_of(&self, turns: usize) -> Option<usize> {
        let pieces = usize::from(self.start > 0) + turns.saturating_sub(self.start);
        (pieces > WINDOW).then(|| turns - KEPT).filter(|&first| first > self.first)
    }

    fn slide(&mut self, first: usize) {
        self.turns[self.first..first].iter().for_each(|turn| self.slid.append(&turn.digest));
        self.first = first;
    }

    fn raise_start(&mut self, start: usize) {
        self.turns[self.start..start].iter().for_each(|turn| self.compacted.append(&turn.digest));
        (self.start, self.first, self.slid) = (start, start, Digest::default());
    }

    fn write_digest(&mut self, stamp: Stamp) -> String {
        let text = self.slid.render(self.compacted.render(self.stored_digest.clone()));
        let (text, start) = (text.unwrap_or_default(), self.timeline.session.entries.next_id());
        self.timeline.session.entries.push_text(Role::Digest, &text, stamp);
        self.summary = [self.timeline.session.entries.since(start)].into_iter().collect();
        text
    }

    fn window(&self) -> Window {
        let mut window = self.summary.clone();
        self.turns[self.first..].iter().for_each(|turn| window.push_range(turn.entries.clone()));
        window
    }

    /// Records that `start` or `first` has just risen.
    fn mark(&mut self, before: Option<Window>, trigger: Trigger, stamp: Stamp) -> &mut Boundary {
        let digest = self.write_digest(stamp);
        let place = format!("{} {}", self.start, self.first);
        let key = text::digest([&*self.timeline.session.id, &place, &digest]);
        let mut boundary = self.timeline.boundary(key, Kind::Summary, stamp);
        let entries =
            before.iter().flat_map(Window::iter).map(|id| &self.timeline.session.entries[id]);
        if entries.map(|entry| entry.bytes()).sum::<usize>() > BUDGET_BYTES {
            let reason = "fx may have dropped more turns to fit a window size that is not stored";
            boundary.fidelity.lower(Fidelity::Approximate(reason));
        }
        boundary.pointer = text::between(&digest, " stored bytes, handle=", ".txt")
            .map(|handle| format!("read_tool_result with {handle}.txt, for that result only"));
        (boundary.before, boundary.trigger) = (before, trigger);
        let doubt = self.timeline.fidelity();
        let index = self.timeline.cut(boundary, self.window());
        self.timeline.admit(doubt);
        &mut self.timeline.session.boundaries[index]
    }
}
