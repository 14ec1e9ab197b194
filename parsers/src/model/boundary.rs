//! A point where context was lost, with the windows on either side.

use std::time::Duration;

use super::{Stamp, Tokens, Window};

/// A point where context was lost.
///
/// Its summary is the [`Summary`](super::Role::Summary) and [`Digest`](super::Role::Digest)
/// entries of `after` that are [`Original`](super::Origin::Original) and not in `before`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Boundary {
    /// Equal in every copy of this boundary that a fork, resume or migration made, and unlike the
    /// key of any other boundary of the same harness, in any session.
    pub key: String,
    /// Whether the key is only a digest of time and text, which sessions that were scripted alike
    /// may share. It then proves a copy only with `inherited`, or within one session id.
    pub keyed_by_content: bool,
    /// Whether the store marks this as a copy of a boundary that happened in another session.
    pub inherited: bool,
    /// Whether a search of [commits](crate::Search::commits) found that they did not bring it. It
    /// is then there only as the history of those that they did.
    pub earlier: bool,
    /// What replaced the history.
    pub kind: Kind,
    /// Whether it is a slide: the reset with which a sliding window drops its oldest turns.
    pub sliding: bool,
    /// What set it off.
    pub trigger: Trigger,
    /// How faithful the windows are.
    pub fidelity: Fidelity,
    /// Where and when it was recorded.
    pub stamp: Stamp,
    /// The boundary before it on its branch.
    pub previous: Previous,
    /// The model that was in use.
    pub model: Option<String>,
    /// The size of the context before, as the harness recorded it.
    pub tokens_before: Option<u64>,
    /// The size of the context after, as the harness recorded it.
    pub tokens_after: Option<u64>,
    /// What the summariser's own request was billed for, if the harness recorded it.
    pub summariser: Option<Tokens>,
    /// How long the work stood still, if that is recorded or the records' times show it.
    pub pause: Option<Duration>,
    /// The context just before. `None` if the disk cannot tell, which is not an empty window.
    pub before: Option<Window>,
    /// The context of the first request after.
    pub after: Window,
    /// What it dropped and added. If `before` is unknown, all of `after` is added.
    pub change: Change,
    /// The same from the `after` of the previous boundary to this one's `before`. With no previous
    /// one, all of `before` is added.
    pub run_up: Change,
    /// For each branch that goes on from here, the live one first: what happened up to that
    /// branch's next boundary of any kind, starting with the next prompt, which `after` has too.
    pub followed: Vec<Window>,
    /// How many characters of each tool result the summariser was shown, if not all.
    pub summariser_limit: Option<usize>,
    /// Where the agent was told that the dropped text can be fetched: a path or a handle.
    pub pointer: Option<String>,
    /// Whether the harness may have put skills back without this format recording it.
    pub unrecorded_reinjection: bool,
    /// How many of the files touched last the harness may have put back without a record.
    pub unrecorded_files: usize,
    /// Whether the harness recorded that the summary ran into its length limit.
    pub hit_length_limit: bool,
    /// Whether the summary was asked for in parts, and one of them came back empty.
    pub has_empty_part: bool,
}

impl Boundary {
    /// False for a prune and for a slide. Those keep nearly all of the context, and may come at every
    /// turn.
    pub fn is_compaction(&self) -> bool {
        self.kind != Kind::Prune && !self.sliding
    }

    /// An exact boundary with empty windows, for a parser to fill in.
    pub(crate) fn new(key: impl Into<String>, kind: Kind, stamp: Stamp) -> Self {
        Self {
            key: key.into(),
            keyed_by_content: false,
            inherited: false,
            earlier: false,
            kind,
            sliding: false,
            trigger: Trigger::Unknown,
            fidelity: Fidelity::Exact,
            stamp,
            previous: Previous::None,
            model: None,
            tokens_before: None,
            tokens_after: None,
            summariser: None,
            pause: None,
            before: None,
            after: Window::default(),
            change: Change::default(),
            run_up: Change::default(),
            followed: Vec::new(),
            summariser_limit: None,
            pointer: None,
            unrecorded_reinjection: false,
            unrecorded_files: 0,
            hit_length_limit: false,
            has_empty_part: false,
        }
    }

    /// The same, for a store in which no id survives copying.
    pub(crate) fn keyed_by_content(digest: impl Into<String>, kind: Kind, stamp: Stamp) -> Self {
        Self { keyed_by_content: true, ..Self::new(digest, kind, stamp) }
    }
}

/// How one window differs from an earlier one. It is short for a prune, however long they are.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The entries that only the earlier window has.
    pub dropped: Window,
    /// The entries that only the later window has.
    pub added: Window,
}

/// What replaced the history at a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A readable summary.
    Summary,
    /// A summary that is encrypted or absent from disk.
    Opaque,
    /// Nothing; only tool output or injected text was cleared.
    Prune,
    /// Nothing; the history was dropped with no summary.
    Reset,
}

/// What set a boundary off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trigger {
    /// The user asked for it.
    Manual,
    /// The harness decided.
    Auto,
    /// The disk cannot tell.
    Unknown,
}

impl Trigger {
    /// The trigger that a store names by the usual word.
    pub(crate) fn named(word: Option<&str>) -> Self {
        match word {
            Some("manual") => Self::Manual,
            Some("auto") => Self::Auto,
            _ => Self::Unknown,
        }
    }
}

/// How faithful a boundary's windows are, from best to worst, with the reason when not exact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// They hold what the harness sent.
    Exact,
    /// They may differ from what the harness sent, because the store leaves something out.
    Approximate(&'static str),
    /// Some history is missing.
    Partial(&'static str),
}

impl Fidelity {
    /// Takes `other` if it is of a worse grade; the first reason within a grade stands.
    pub(crate) fn lower(&mut self, other: Self) {
        if std::mem::discriminant(self) != std::mem::discriminant(&other) && other > *self {
            *self = other;
        }
    }
}

/// What came before a boundary on its branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Previous {
    /// The start of the conversation.
    None,
    /// The boundary with this index in [`Session::boundaries`](super::Session::boundaries),
    /// which is always a lower one.
    Boundary(usize),
    /// History that is not on disk and may have had boundaries.
    Unknown,
}

impl Previous {
    /// The index of the boundary, if it is one.
    pub fn index(self) -> Option<usize> {
        match self {
            Self::Boundary(index) => Some(index),
            Self::None | Self::Unknown => None,
        }
    }
}

impl From<Option<usize>> for Previous {
    fn from(index: Option<usize>) -> Self {
        index.map_or(Self::None, Self::Boundary)
    }
}
