//! A session's records without their text: what each adds to the context, and which it follows.

use std::ops::{Index, Range};

use crate::{EntryId, Kind, Stamp, Tokens};

/// A node's position in the file. A parent's is always lower than its child's.
pub(super) type NodeId = usize;

/// An index into [`Tree::models`].
pub(super) type ModelId = usize;

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// The name of each model that the session used, once for each provider of it.
    pub models: Vec<String>,
    /// Whether any system prompt is on disk, which dates the file to release 0.86 or later.
    pub stores_system_prompt: bool,
}

#[derive(Debug)]
pub(super) struct Node {
    pub parent: Option<NodeId>,
    pub first_child: Option<NodeId>,
    /// Why text may be missing at or just above this node.
    pub gap: Option<Gap>,
    pub stamp: Stamp,
    /// The model that was selected at this point of the branch.
    pub model: Option<ModelId>,
    /// The entries that it adds to the conversation.
    pub shown: Range<EntryId>,
    pub event: Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gap {
    /// The file begins in mid-conversation.
    Start,
    /// The parent is not in the file, so the record above stands in for it.
    Parent,
    /// The harness has rewritten the record without its output.
    Output,
}

#[derive(Debug)]
pub(super) enum Event {
    /// Bookkeeping that the model never sees.
    Silent,
    /// Anything that is sent as a user message.
    Input,
    Reply(Reply),
    /// A tool's result, with the way in which the reply that asked for it ended.
    Output(Stop),
    System(Vec<PromptChange>),
    Edit(Box<Edit>),
    Compaction(Box<Compaction>),
}

#[derive(Debug)]
pub(super) struct Reply {
    pub stop: Stop,
    /// Where its reasoning, which comes first in [`Node::shown`], ends.
    pub reasoning_end: EntryId,
    /// Also for one that was stopped. Boxed, to keep the other nodes small.
    pub billed: Option<Box<Tokens>>,
    /// Whether it has text or calls that are not sent back, because it failed.
    pub withheld: bool,
}

impl Reply {
    /// The size of the context, which the counts of a failed reply need not tell.
    pub fn prompt_tokens(&self) -> Option<u64> {
        if self.stop.failed() { None } else { Some(self.billed.as_ref()?.prompt()) }
    }
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Finished,
    /// It ran into the output limit.
    Length,
    Aborted,
    Error,
    /// The provider refused the request as too large.
    Overflow,
}

impl Stop {
    pub fn failed(self) -> bool {
        matches!(self, Self::Aborted | Self::Error | Self::Overflow)
    }

    /// Whether pi takes such a reply out of the context in order to try again.
    pub fn is_retried(self) -> bool {
        matches!(self, Self::Length | Self::Error | Self::Overflow)
    }
}

#[derive(Debug)]
pub(super) enum PromptChange {
    Append(EntryId),
    /// Replaces the section of that name, or removes it.
    Section(String, Option<EntryId>),
}

#[derive(Debug)]
pub(super) struct Edit {
    pub key: String,
    pub target: NodeId,
    /// What the target shows from here on.
    pub replacement: Range<EntryId>,
    /// Whether it only clears a failed attempt away, which loses nothing.
    pub is_retry: bool,
}

/// A record that starts the context afresh. Its node shows the summary.
#[derive(Debug)]
pub(super) struct Compaction {
    pub key: String,
    pub kind: Kind,
    pub prompt: Vec<PromptChange>,
    pub tail: Tail,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    pub summariser: Option<Tokens>,
    pub has_empty_half: bool,
    /// Whether an extension wrote the summary in place of pi's own summariser.
    pub by_extension: bool,
}

/// The earlier records that a compaction keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    None,
    /// Those from this one on, provided that it is an ancestor.
    From(NodeId),
    /// All that are on disk, since the tail starts before the file does.
    FromBeforeStart,
}

impl Tree {
    /// A node and its ancestors, newest first.
    pub fn ancestry(&self, from: Option<NodeId>) -> impl Iterator<Item = NodeId> + Clone {
        std::iter::successors(from, |&id| self[id].parent)
    }

    /// The nodes that first came after this one, oldest first.
    pub fn sequel(&self, of: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[of].first_child, |&id| self[id].first_child)
    }

    /// The end of the live branch.
    pub fn last(&self) -> Option<NodeId> {
        self.nodes.len().checked_sub(1)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}
