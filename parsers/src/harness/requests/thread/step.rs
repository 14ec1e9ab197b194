//! A request in its place in a conversation.

use std::fmt;
use std::ops::Range;

use crate::harness::requests::atoms::{AtomId, Atoms};
use crate::harness::requests::exchange::About;
use crate::harness::requests::gap::Gap;
use crate::model::{Kind, Trigger};

pub(in crate::harness::requests) struct Step {
    pub about: About,
    pub place: Place,
    /// The system prompt, apart since it may change with every request.
    pub prompt: Box<[AtomId]>,
    /// All that follows it, with what the provider holds put back and its clearing done.
    pub(super) sent: Span,
    /// How many atoms at the start of that a compaction block hides.
    pub(super) hidden: usize,
    /// `None` if the log does not have it.
    pub reply: Option<Box<[AtomId]>>,
    /// Where in the reply a block is, with which the provider compacted within this call.
    pub block: Option<usize>,
    /// Whether the model saw history that is not known.
    pub is_partial: bool,
    /// Why a boundary may have gone unseen here.
    pub gap: Option<Gap>,
    pub(super) asks_for_summary: bool,
    pub(super) is_compacted: bool,
    /// The first step of its conversation.
    pub(super) root: usize,
    /// The newest step that follows it.
    pub(super) child: Option<usize>,
    /// The step that took its reply for a summary. It is then part of no conversation, unless it
    /// is the only record of the history.
    pub adopter: Option<usize>,
}

impl Step {
    /// Whether it wrote a summary, and nothing went on from it.
    pub fn is_only_summariser(&self) -> bool {
        self.adopter.is_some() && self.child.is_none()
    }
}

/// How a request stands to the earlier ones.
pub(in crate::harness::requests) enum Place {
    /// It starts a conversation.
    First,
    /// It starts one too: it has only part of that step's history, under another agent's prompt.
    Aside(usize),
    /// It follows that step's reply, and has lost nothing.
    Next(usize),
    /// It is sent in the place of that step: a retry, or another prompt after the same summary.
    Again(usize),
    /// It follows that step's reply across a boundary.
    Across(usize, Box<Crossing>),
}

pub(in crate::harness::requests) struct Crossing {
    pub kind: Kind,
    pub trigger: Trigger,
    /// What *before* has beyond the parent's own record: the results of its calls, and its reply
    /// if the log has only this request's copy of that.
    pub arrived: Vec<AtomId>,
    /// The atoms that carry the summary, each with the part of its text that a model wrote.
    pub summary: Vec<(AtomId, Range<usize>)>,
    /// Whether a request that the log does not show may have come between.
    pub is_doubtful: bool,
    /// The summarisers' steps.
    pub summarisers: Vec<usize>,
}

impl Place {
    /// The step of the same conversation from which this one goes on.
    pub fn base(&self) -> Option<usize> {
        match *self {
            Self::First | Self::Aside(_) => None,
            Self::Next(step) | Self::Again(step) | Self::Across(step, _) => Some(step),
        }
    }
}

/// Requests are counted from 1.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::First => write!(f, "starts a conversation"),
            Self::Aside(step) => write!(f, "is another agent's, with part of request {}", step + 1),
            Self::Next(step) => write!(f, "follows request {}", step + 1),
            Self::Again(step) => write!(f, "stands in for request {}", step + 1),
            Self::Across(step, _) => write!(f, "has lost part of request {}", step + 1),
        }
    }
}

/// The first so many atoms of one of the [`Steps`]' lists.
#[derive(Clone, Copy)]
pub(super) struct Span {
    list: usize,
    length: usize,
}

/// The steps of all conversations, in the order that they were made.
#[derive(Default)]
pub(in crate::harness::requests) struct Steps {
    pub all: Vec<Step>,
    /// A request that extends another shares its list, so a history is held once.
    lists: Vec<Vec<AtomId>>,
}

impl Steps {
    pub(super) fn hold(&mut self, sent: Vec<AtomId>) -> Span {
        let length = sent.len();
        self.lists.push(sent);
        Span { list: self.lists.len() - 1, length }
    }

    /// Moves the newest step's atoms to the end of an earlier one's list, if they start with that.
    pub(super) fn share_newest(&mut self, earlier: usize) {
        let list = self.all[earlier].sent.list;
        let Some((own, others)) = self.lists.split_last_mut() else { return };
        let (Some(newest), Some(more)) = (self.all.last_mut(), own.strip_prefix(&others[list][..]))
        else {
            return;
        };
        others[list].extend(more);
        newest.sent.list = list;
        self.lists.pop();
    }

    pub(super) fn sent(&self, step: usize) -> &[AtomId] {
        let Span { list, length } = self.all[step].sent;
        &self.lists[list][..length]
    }

    /// What the model saw after the system prompt.
    pub fn view(&self, step: usize) -> &[AtomId] {
        &self.sent(step)[self.all[step].hidden..]
    }

    /// What a step's reply adds to its conversation.
    pub fn answer(&self, step: usize) -> &[AtomId] {
        match &self.all[step] {
            Step { reply: Some(reply), asks_for_summary: false, .. } => reply,
            _ => &[],
        }
    }

    /// What is left of the view once the call is over, and what the reply adds to that.
    pub(super) fn left(&self, step: usize) -> [&[AtomId]; 2] {
        let reply = self.answer(step);
        match self.all[step].block {
            Some(block) => [&reply[block..=block], &reply[block + 1..]],
            None => [self.view(step), reply],
        }
    }

    /// Whether a step's view opens with all of an earlier one's, and goes on.
    pub(super) fn extends(&self, atoms: &Atoms, step: usize, earlier: usize) -> bool {
        let mut own = atoms.talk(self.view(step));
        let mut theirs = atoms.talk(self.view(earlier)).peekable();
        theirs.peek().is_some() && theirs.all(|key| own.next() == Some(key)) && own.next().is_some()
    }

    /// The step whose history a step was given, in any conversation.
    pub(super) fn parent(&self, mut step: usize) -> Option<usize> {
        loop {
            match self.all[step].place {
                Place::First => return None,
                Place::Again(original) => step = original,
                Place::Aside(parent) | Place::Next(parent) | Place::Across(parent, _) => {
                    return Some(parent);
                }
            }
        }
    }
}

impl std::ops::Index<usize> for Steps {
    type Output = Step;

    fn index(&self, step: usize) -> &Step {
        &self.all[step]
    }
}
