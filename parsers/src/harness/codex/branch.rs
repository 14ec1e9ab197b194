//! The state of a conversation at one point, which a fork or a revert can start from.

use super::budget::Budget;
use super::line::Tokens;
use crate::{EntryId, Fidelity, Previous, Window};

#[derive(Clone)]
pub(super) struct Branch {
    pub system_prompt: Option<EntryId>,
    /// What the model is sent after the system prompt.
    pub history: Vec<Held>,
    /// How many items at the start of `history` the newest compaction left there.
    pub replaced: usize,
    /// The context that the thread began with, once a compaction has dropped it.
    pub opening: Option<Vec<Held>>,
    pub previous: Previous,
    /// How faithful `history` is.
    pub fidelity: Fidelity,
    /// Whether the model has written nothing since the newest compaction.
    pub awaits_request: bool,
    pub turn: Option<Turn>,
    /// The newest request, as an index into the replay's.
    pub request: Option<usize>,
    pub tokens: Tokens,
    pub budget: Option<Budget>,
    pub model: Option<String>,
}

/// An item of the history.
#[derive(Clone)]
pub(super) struct Held {
    pub voice: Voice,
    pub entries: Window,
    pub fingerprint: u64,
    /// The branch's newest request when the item was written.
    pub request: Option<usize>,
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
        Self { voice, entries, fingerprint: 0, request: None }
    }
}

impl Default for Branch {
    fn default() -> Self {
        Self {
            system_prompt: None,
            history: Vec::new(),
            replaced: 0,
            opening: None,
            previous: Previous::None,
            fidelity: Fidelity::Exact,
            awaits_request: false,
            turn: None,
            request: None,
            tokens: Tokens::default(),
            budget: None,
            model: None,
        }
    }
}

impl Branch {
    pub fn without_start() -> Self {
        let mut branch = Self::default();
        branch.lose_history();
        branch
    }

    /// Notes that some lines before this point are not on disk.
    pub fn lose_history(&mut self) {
        self.fidelity.lower(Fidelity::Partial("part of the history is not on disk"));
        if self.previous == Previous::None {
            self.previous = Previous::Unknown;
        }
    }

    /// The index of the newest boundary.
    pub fn head(&self) -> Option<usize> {
        self.previous.index()
    }

    /// All that the model would be sent now.
    pub fn context(&self) -> Window {
        let mut window: Window = self.system_prompt.into_iter().collect();
        self.history.iter().for_each(|held| window.append(&held.entries));
        window
    }

    /// What has happened since the newest compaction.
    pub fn since_compaction(&self) -> Window {
        let mut window = Window::default();
        self.history.iter().skip(self.replaced).for_each(|held| window.append(&held.entries));
        window
    }

    /// Where the last so many turns start, or the first one if there are fewer. Codex counts
    /// messages in the user's name, a summary among them.
    pub fn start_of_last(&self, turns: usize) -> Option<usize> {
        let starts = self.history.iter().enumerate().rev();
        let starts =
            starts.filter(|(_, held)| matches!(held.voice, Voice::Prompt | Voice::Summary));
        starts.take(turns).last().map(|(index, _)| index)
    }

    /// Goes back to just before the item at that index.
    pub fn rewind(&mut self, index: usize) {
        if let Some(first) = self.history.get(index).filter(|_| index >= self.replaced) {
            self.request = first.request;
        }
        self.history.truncate(index);
        self.replaced = self.replaced.min(index);
    }
}
