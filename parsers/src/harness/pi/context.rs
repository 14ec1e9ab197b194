//! The context that pi builds at a node.

use rustc_hash::FxHashMap;

use super::tree::{Compaction, Event, Gap, NodeId, PromptChange, Tail, Tree};
use crate::{EntryId, Fidelity, Window};

pub(super) struct Context {
    pub window: Window,
    pub fidelity: Fidelity,
    /// The size of the newest request since the compaction that the context starts with.
    pub prompt_tokens: Option<u64>,
    /// Whether a failed reply was left out.
    pub withholds: bool,
}

impl Context {
    pub fn at(tree: &Tree, end: NodeId) -> Self {
        let path = Path::to(tree, end);
        let mut context = Self {
            window: path.system_prompt(tree),
            fidelity: Fidelity::Exact,
            prompt_tokens: path.since.iter().rev().find_map(|&id| match &tree[id].event {
                Event::Reply(reply) => reply.prompt_tokens(),
                _ => None,
            }),
            withholds: false,
        };
        if let Some((id, compaction)) = path.compaction {
            context.window.push_range(tree[id].shown.clone());
            // What lies above a compaction matters only if it keeps some of it.
            if compaction.tail != Tail::None || tree[id].gap == Some(Gap::Parent) {
                context.note_gap(tree[id].gap);
            }
        }
        let edits: FxHashMap<_, _> = path
            .kept()
            .filter_map(|id| match &tree[id].event {
                Event::Edit(edit) => Some((edit.target, &edit.replacement)),
                _ => None,
            })
            .collect();
        for id in path.kept() {
            let node = &tree[id];
            context.note_gap(node.gap);
            let mut shown = node.shown.clone();
            match (&node.event, edits.get(&id)) {
                (Event::Compaction(_), _) => continue,
                (_, Some(&replacement)) => shown = replacement.clone(),
                (Event::Reply(reply), None) => {
                    context.withholds |= reply.withheld;
                    // Releases before 1.3 send another model's reasoning as text and later ones
                    // drop it. A file can only show that it is older than 0.86.
                    let foreign = node.model != tree[end].model && tree.stores_system_prompt;
                    if foreign && shown.start < reply.reasoning_end {
                        shown.start = reply.reasoning_end;
                        context.fidelity.lower(Fidelity::Approximate(
                            "another model's reasoning is left out, as pi does from release 1.3",
                        ));
                    }
                }
                _ => {}
            }
            context.window.push_range(shown);
        }
        context
    }

    fn note_gap(&mut self, gap: Option<Gap>) {
        self.fidelity.lower(gap.map_or(Fidelity::Exact, Gap::fidelity));
    }
}

impl Gap {
    pub fn fidelity(self) -> Fidelity {
        Fidelity::Partial(match self {
            Self::Start => "the file starts in mid-conversation",
            Self::Parent => "a record's parent is missing, so file order was followed",
            Self::Output => "tool output was pruned from the file",
        })
    }
}

/// The part of a branch that is still in the context, oldest first.
struct Path<'a> {
    compaction: Option<(NodeId, &'a Compaction)>,
    tail: Vec<NodeId>,
    since: Vec<NodeId>,
}

impl<'a> Path<'a> {
    fn to(tree: &'a Tree, end: NodeId) -> Self {
        let mut path = Self { compaction: None, tail: Vec::new(), since: Vec::new() };
        for id in tree.ancestry(Some(end)) {
            if let Event::Compaction(compaction) = &tree[id].event {
                path.compaction = Some((id, compaction));
                path.tail = kept_tail(tree, id, compaction.tail);
                break;
            }
            path.since.push(id);
        }
        path.tail.reverse();
        path.since.reverse();
        path
    }

    fn kept(&self) -> impl Iterator<Item = NodeId> {
        self.tail.iter().chain(&self.since).copied()
    }

    /// The compaction's prompt stands for every system message before it, those in the tail too.
    fn system_prompt(&self, tree: &Tree) -> Window {
        let carried = self.compaction.iter().flat_map(|(_, compaction)| &compaction.prompt);
        let later = self.since.iter().flat_map(|&id| match &tree[id].event {
            Event::System(changes) => changes.as_slice(),
            _ => &[],
        });
        let mut parts: Vec<Option<EntryId>> = Vec::new();
        let mut sections = FxHashMap::default();
        for change in carried.chain(later) {
            match change {
                PromptChange::Append(entry) => parts.push(Some(*entry)),
                PromptChange::Section(name, entry) => {
                    let place = *sections.entry(name).or_insert(parts.len());
                    match parts.get_mut(place) {
                        Some(part) => *part = *entry,
                        None => parts.push(*entry),
                    }
                }
            }
        }
        parts.into_iter().flatten().collect()
    }
}

/// Newest first.
fn kept_tail(tree: &Tree, compaction: NodeId, tail: Tail) -> Vec<NodeId> {
    let earlier = tree.ancestry(tree[compaction].parent);
    match tail {
        Tail::None => Vec::new(),
        Tail::FromBeforeStart => earlier.collect(),
        Tail::From(first) => {
            let kept: Vec<_> = earlier.take_while(|&id| id >= first).collect();
            if kept.last() == Some(&first) { kept } else { Vec::new() }
        }
    }
}
