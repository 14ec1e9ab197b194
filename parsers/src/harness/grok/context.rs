//! The context between two compactions, as a list of entries and what became of each.

use rustc_hash::FxHashSet;

use super::item::{Body, Fingerprint, Snapshot};
use crate::{Entries, EntryId, Role, Stamp, Window};

/// An entry's place in the conversation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// The text as it first stood.
    pub entry: EntryId,
    pub part: Part,
    pub shown: Shown,
    /// Of the id for a call, and else of the text.
    pub print: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    System,
    /// The start of a `user` item that a turn began with or that the user interjected.
    Prompt(Option<u32>),
    /// The start of any other `user` item.
    Reminder,
    /// More of the `user` item before it.
    Attachment,
    Thought,
    Reply,
    Call,
    /// A result, or one of the skills that it printed. All have the whole result's fingerprint.
    Result,
    /// The end of a background task. The log has the moment, but not what the model was told.
    TaskEnded,
}

impl Part {
    /// Grok measures a result's age in `user` items.
    pub fn starts_user_item(self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Reminder)
    }

    pub fn is_response(self) -> bool {
        matches!(self, Self::Thought | Self::Reply | Self::Call)
    }

    pub fn is_prompt(self) -> bool {
        matches!(self, Self::Prompt(_))
    }

    pub fn prompt_index(self) -> Option<u32> {
        match self {
            Self::Prompt(index) => index,
            _ => None,
        }
    }
}

/// What the model now gets of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shown {
    Whole,
    /// This placeholder.
    Cleared(EntryId),
    /// This copy of its two ends.
    Trimmed(EntryId),
    /// Nothing, since a rewind rebuilt the context without it.
    Dropped,
}

impl Slot {
    pub fn new(entry: EntryId, part: Part, print: Fingerprint) -> Self {
        Self { entry, part, shown: Shown::Whole, print }
    }

    /// Appends an entry and returns its slot.
    pub fn push(entries: &mut Entries, part: Part, role: Role, text: &str, stamp: Stamp) -> Self {
        let entry = entries.push(role, text, stamp);
        if part == Part::Thought {
            entries.reasoning_since(entry);
        }
        Self::new(entry, part, Fingerprint::of_text(text))
    }

    pub fn in_context(&self) -> bool {
        self.shown != Shown::Dropped
    }

    pub fn is_pruned(&self) -> bool {
        matches!(self.shown, Shown::Cleared(_) | Shown::Trimmed(_))
    }
}

/// The context as the model gets it.
pub(super) fn shown(slots: &[Slot]) -> Window {
    let entry = |slot: &Slot| match slot.shown {
        Shown::Whole => Some(slot.entry),
        Shown::Cleared(entry) | Shown::Trimmed(entry) => Some(entry),
        Shown::Dropped => None,
    };
    slots.iter().filter_map(entry).collect()
}

/// The context as it would be had nothing been pruned.
pub(super) fn unpruned(slots: &[Slot]) -> Window {
    slots.iter().filter(|slot| slot.in_context()).map(|slot| slot.entry).collect()
}

/// What happened, whether or not it is still in the context.
pub(super) fn happened(slots: &[Slot]) -> Window {
    slots.iter().map(|slot| slot.entry).collect()
}

/// One branch of the conversation from a compaction, or from the start, to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Stretch {
    /// The index of the boundary that it starts at.
    pub boundary: Option<usize>,
    /// The index of the first prompt after that boundary.
    pub first_prompt: u32,
    /// Whether what it opened with is not on disk.
    pub start_missing: bool,
    /// How many of the slots it opened with.
    pub opening: usize,
    pub slots: Vec<Slot>,
}

impl Stretch {
    pub fn in_context(&self) -> impl DoubleEndedIterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.in_context())
    }

    /// Where the first prompt or response after the opening is.
    pub fn first_event(&self) -> usize {
        let is_event = |at: &usize| {
            let part = self.slots[*at].part;
            part.is_prompt() || part.is_response() || part == Part::Result
        };
        (self.opening..self.slots.len()).find(is_event).unwrap_or(self.slots.len())
    }

    /// Where the prompt at `at` ends; `at` itself if there is none there.
    pub fn end_of_prompt(&self, at: usize) -> usize {
        match self.slots.get(at..) {
            Some([first, rest @ ..]) if first.part.is_prompt() => {
                at + 1 + rest.iter().take_while(|slot| slot.part == Part::Attachment).count()
            }
            _ => at,
        }
    }

    /// Where the newest response is.
    pub fn last_response(&self) -> Option<usize> {
        self.slots.iter().rposition(|slot| slot.in_context() && slot.part.is_response())
    }

    /// Drops the prompt of that index and all that came after it.
    pub fn truncate(&mut self, prompt: u32) {
        let undone = |at: &usize| self.slots[*at].part.prompt_index().is_some_and(|n| n >= prompt);
        if let Some(at) = (self.opening..self.slots.len()).find(undone) {
            self.slots.truncate(at);
        }
    }

    /// Leaves only typed prompts and replies in the context, after its opening.
    pub fn keep_only_text(&mut self) {
        for slot in self.slots.iter_mut().skip(self.opening) {
            if !slot.part.is_prompt() && slot.part != Part::Reply {
                slot.shown = Shown::Dropped;
            }
        }
    }

    /// Whether a snapshot has every call that is in the context.
    pub fn has_its_calls_in(&self, snapshot: &Snapshot) -> bool {
        let stored = snapshot.items.iter().filter_map(|item| match item.body {
            Body::Call { id, .. } => Some(id),
            _ => None,
        });
        let stored: FxHashSet<_> = stored.collect();
        self.in_context().all(|slot| slot.part != Part::Call || stored.contains(&slot.print))
    }
}
