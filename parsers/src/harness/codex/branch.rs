//! The history item by item, as Codex's rules for compacting and undoing need it.

use super::budget::Budget;
use super::line::Tokens;
use crate::model::{Stamp, Window};
use crate::timeline::Point;

#[derive(Clone, Default)]
pub(super) struct Branch {
    /// What the model is sent after the system prompt.
    pub history: Vec<Held>,
    /// Where the timeline was before each item that came after the newest compaction.
    pub marks: Vec<Point>,
    /// The context that the thread began with, once a compaction has dropped it.
    pub opening: Option<Vec<Held>>,
    /// Whether the model has written nothing since the newest compaction.
    pub awaits_request: bool,
    pub turn: Option<Turn>,
    pub tokens: Tokens,
    pub budget: Option<Budget>,
}

/// An item of the history.
#[derive(Clone)]
pub(super) struct Held {
    pub voice: Voice,
    pub entries: Window,
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Voice {
    /// A message that the user sent.
    Prompt,
    /// A readable summary, which Codex sends as a user message.
    Summary,
    /// A message that Codex added.
    Context,
    Reply,
    Reasoning,
    Call,
    Output,
    /// Anything that Codex marks as the summariser's.
    Summariser,
}

/// The lines from `task_started` to `task_complete`.
#[derive(Clone, Default)]
pub(super) struct Turn {
    /// Its id, if that is a UUID and so names no other turn.
    pub id: Option<String>,
    pub start: Option<Stamp>,
    /// How many items it has had.
    pub items: usize,
    pub compactions: usize,
    /// Its boundaries whose trigger depends on whether an item is still to come.
    pub undecided: Vec<usize>,
}

impl Voice {
    /// Whether an item in this voice shows that a request was made.
    pub fn is_model(self) -> bool {
        matches!(self, Self::Reply | Self::Reasoning | Self::Call | Self::Summariser)
    }
}

impl Held {
    /// An item that has no line of its own, and so no later copy.
    pub fn made(voice: Voice, entries: Window) -> Self {
        Self { voice, entries, fingerprint: 0 }
    }
}

impl Branch {
    /// How many items at the start of the history the newest compaction left there.
    pub fn replaced(&self) -> usize {
        self.history.len() - self.marks.len()
    }

    pub fn window(&self) -> Window {
        self.history.iter().flat_map(|held| held.entries.iter()).collect()
    }

    /// Where the last so many turns start, or the first one if there are fewer. Codex counts
    /// messages in the user's name, a summary among them.
    pub fn start_of_last(&self, turns: usize) -> Option<usize> {
        let starts = self.history.iter().enumerate().rev();
        let starts =
            starts.filter(|(_, held)| matches!(held.voice, Voice::Prompt | Voice::Summary));
        starts.take(turns).last().map(|(index, _)| index)
    }
}
