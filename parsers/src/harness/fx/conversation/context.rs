//! The items that are in the model's context, and which of them a checkpoint keeps.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use crate::model::{EntryId, Window};

/// What a checkpoint leaves in the context.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    Nothing,
    /// The items after this `seq`, with the prompt of a turn that it divides.
    After(u64),
    /// This turn and later ones, less its first steps and steering messages.
    From {
        turn: u64,
        steps: u64,
        steering: u64,
    },
}

/// What an item is to the rules of [`Keep`].
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Part {
    Prompt,
    Steering,
    /// A reply, which starts a step. Unless it stands `alone`, calls that follow are in that step.
    Reply {
        alone: bool,
    },
    /// The reasoning of the reply before it, and the only model that it is sent to.
    Reasoning(Option<Rc<str>>),
    Call,
    Result,
    Note,
    End,
}

struct Held {
    seq: u64,
    turn: u64,
    part: Part,
    /// Which steering message of its turn it is, or else which step it is in, from 0.
    ordinal: u64,
    entries: Range<EntryId>,
}

/// The turn that is running. Its counts run from its start, across any checkpoint within it.
#[derive(Default)]
struct OpenTurn {
    steps: u64,
    steering: u64,
    /// Whether the newest step can take another call.
    takes_calls: bool,
}

#[derive(Default)]
pub(super) struct Context {
    summary: Window,
    held: Vec<Held>,
    /// How many of `held` the newest checkpoint kept.
    kept: usize,
    turn: u64,
    open: Option<OpenTurn>,
}

impl Context {
    /// The number of the newest turn, and whether it is still running.
    pub fn turn(&self) -> (u64, bool) {
        (self.turn, self.open.is_some())
    }

    pub fn start_turn(&mut self, number: u64) {
        (self.turn, self.open) = (number, Some(OpenTurn::default()));
    }

    pub fn end_turn(&mut self) {
        self.open = None;
    }

    /// Takes back the items of those turns, from that `seq` on.
    pub fn take_back(&mut self, turns: RangeInclusive<u64>, from: u64) {
        let first = self
            .held
            .iter()
            .rposition(|held| held.turn < *turns.start())
            .map_or(0, |last| last + 1);
        let goes = |held: &Held| turns.contains(&held.turn) && held.seq >= from;
        self.kept -=
            self.held[first.min(self.kept)..self.kept].iter().filter(|held| goes(held)).count();
        let gone: Vec<_> = self.held.extract_if(first.., |held| goes(held)).collect();
        // If the turn goes on, its steps and steering messages are numbered as if these had not been.
        if let Some(open) = &mut self.open {
            for held in gone.iter().filter(|held| held.turn == self.turn) {
                match held.part {
                    Part::Steering => open.steering = open.steering.min(held.ordinal),
                    Part::Reply { .. } | Part::Call => open.steps = open.steps.min(held.ordinal),
                    _ => {}
                }
            }
        }
    }

    pub fn push(&mut self, seq: u64, part: Part, entries: Range<EntryId>) {
        let ordinal = self.open.as_mut().map_or(u64::MAX, |open| open.place(&part));
        self.held.push(Held { seq, turn: self.turn, part, ordinal, entries });
    }

    pub fn compact(&mut self, summary: Window, keep: Keep) {
        match keep {
            Keep::Nothing => self.held.clear(),
            Keep::After(seq) => {
                let next = self.held.iter().find(|held| held.seq > seq).map(|held| held.turn);
                let divided = next.or(self.open.as_ref().map(|_| self.turn));
                self.held.retain(|held| {
                    held.seq > seq || held.part == Part::Prompt && Some(held.turn) == divided
                });
            }
            Keep::From { turn, steps, steering } => self.held.retain(|held| match held.part {
                _ if held.turn != turn => held.turn > turn,
                Part::Prompt | Part::End => true,
                Part::Steering => held.ordinal >= steering,
                _ => held.ordinal >= steps,
            }),
        }
        (self.summary, self.kept) = (summary, self.held.len());
    }

    /// What a request to that model would hold now.
    pub fn window(&self, model: Option<&str>) -> Window {
        let sent = self.held.iter().filter(|held| match &held.part {
            Part::Reasoning(Some(own)) => model.is_none_or(|model| **own == *model),
            _ => true,
        });
        let mut window = self.summary.clone();
        sent.for_each(|held| window.push_range(held.entries.clone()));
        window
    }

    /// Whether the running turn's prompt has been written.
    pub fn is_answering(&self) -> bool {
        self.open.is_some() && self.held.last().is_some_and(|held| held.turn == self.turn)
    }

    /// Everything since the newest checkpoint.
    pub fn since_checkpoint(&self) -> Window {
        self.held[self.kept..].iter().map(|held| held.entries.clone()).collect()
    }

    /// The first prompt since the newest checkpoint.
    pub fn next_prompt(&self) -> Option<Range<EntryId>> {
        let prompt = self.held[self.kept..].iter().find(|held| held.part == Part::Prompt);
        prompt.map(|held| held.entries.clone())
    }
}

impl OpenTurn {
    /// Counts an item in, and gives its ordinal.
    fn place(&mut self, part: &Part) -> u64 {
        match part {
            Part::Steering => {
                (self.steering, self.takes_calls) = (self.steering + 1, false);
                return self.steering - 1;
            }
            Part::Reply { alone } => (self.steps, self.takes_calls) = (self.steps + 1, !alone),
            Part::Call if !self.takes_calls => {
                (self.steps, self.takes_calls) = (self.steps + 1, true)
            }
            Part::Result => self.takes_calls = false,
            Part::Prompt | Part::Reasoning(_) | Part::Call | Part::Note | Part::End => {}
        }
        self.steps.saturating_sub(1)
    }
}
