//! Plays the tree's nodes onto a timeline, in the order of the file.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::header::Header;
use super::tree::{Compaction, Event, Gap, NodeId, Reply, Stop, Tree};
use crate::model::{Boundary, EntryId, Fidelity, Kind, Trigger, Window};
use crate::timeline::{Point, Timeline};

/// How many characters of each tool result pi's own summariser is shown, from release 0.56.3.
const SUMMARISER_LIMIT: usize = 2000;

pub(super) fn play(timeline: &mut Timeline, tree: &Tree, header: &Header) {
    let mut replay = Replay { timeline, tree, header };
    // Only a node that the file comes back to needs a mark.
    let parents = tree
        .nodes
        .iter()
        .enumerate()
        .filter_map(|(id, node)| node.parent.filter(|parent| parent + 1 != id));
    let mut marks: FxHashMap<_, _> = parents.map(|parent| (parent, Point::default())).collect();
    for (id, node) in tree.nodes.iter().enumerate() {
        if node.parent != id.checked_sub(1) {
            if tree[id - 1].first_child.is_none() {
                replay.timeline.end_branch();
            }
            replay.timeline.return_to(node.parent.map(|at| marks[&at].clone()).unwrap_or_default());
        }
        replay.visit(id);
        if let Some(mark) = marks.get_mut(&id) {
            *mark = replay.timeline.mark();
        }
    }
    timeline.replace(tree.last().map(|last| Context::at(tree, last).window).unwrap_or_default());
}

struct Replay<'a> {
    timeline: &'a mut Timeline,
    tree: &'a Tree,
    header: &'a Header,
}

impl Replay<'_> {
    fn visit(&mut self, id: NodeId) {
        let node = &self.tree[id];
        if node.gap == Some(Gap::Start) {
            self.timeline.admit_lost_start();
        }
        let boundary = match &node.event {
            Event::Compaction(compaction) => Some(self.compaction(id, compaction)),
            // The first edit of a run stands for all of it.
            Event::Edit(edit) if !edit.is_retry && !self.continues_run(id) => {
                self.prune(id, &edit.key)
            }
            Event::Reply(reply @ Reply { billed: Some(billed), .. }) => {
                let model = node.model.and_then(|id| self.tree.models.get(id));
                self.timeline.session.charge(node.stamp, model.map(String::as_str), **billed);
                if let Some(tokens) = reply.prompt_tokens() {
                    self.timeline.record_usage(node.stamp, tokens);
                }
                None
            }
            _ => None,
        };
        let Some(mut boundary) = boundary else {
            return self.timeline.say(EntryId::each(node.shown.clone()));
        };
        // Edits and a change of model reach back into the history, so both windows are snapshots.
        let after = std::mem::take(&mut boundary.after);
        self.timeline.cut(boundary, after);
        self.timeline.fix_after();
    }

    fn is_prune(&self, id: NodeId) -> bool {
        matches!(&self.tree[id].event, Event::Edit(edit) if !edit.is_retry)
    }

    fn continues_run(&self, id: NodeId) -> bool {
        let leads_here =
            |parent| self.is_prune(parent) && self.tree[parent].first_child == Some(id);
        self.is_prune(id) && self.tree[id].parent.is_some_and(leads_here)
    }

    fn compaction(&self, id: NodeId, compaction: &Compaction) -> Boundary {
        let mut boundary = self.boundary(&compaction.key, compaction.kind, id, id);
        boundary.tokens_before = compaction.tokens_before.or(boundary.tokens_before);
        boundary.tokens_after = compaction.tokens_after.or(boundary.tokens_after);
        boundary.summariser = compaction.summariser;
        boundary.has_empty_part = compaction.has_empty_half;
        boundary.trigger = match compaction.kind {
            Kind::Reset => Trigger::Manual,
            _ if self.follows_overflow(id) || self.is_mid_turn(id) => Trigger::Auto,
            _ => Trigger::Unknown,
        };
        // Only a stored system prompt proves that the release is recent enough to have the limit.
        let limited = self.tree.stores_system_prompt && !compaction.by_extension;
        if limited && compaction.kind == Kind::Summary {
            boundary.summariser_limit = Some(SUMMARISER_LIMIT);
        }
        boundary
    }

    /// The run of edits that starts here, unless its targets had all left the context already.
    fn prune(&self, first: NodeId, key: &str) -> Option<Boundary> {
        let run = self.tree.sequel(first).take_while(|&id| self.is_prune(id));
        let last = run.last().unwrap_or(first);
        let boundary = self.boundary(key, Kind::Prune, first, last);
        (boundary.before != Some(Context::at(self.tree, last).window)).then_some(boundary)
    }

    fn boundary(&self, key: &str, kind: Kind, first: NodeId, last: NodeId) -> Boundary {
        let (tree, node) = (self.tree, &self.tree[first]);
        let mut boundary = Boundary::keyed_by_content(key, kind, node.stamp);
        boundary.previous = self.timeline.previous();
        boundary.inherited = node.stamp.time().zip(self.header.forked).is_some_and(|(t, f)| t < f);
        boundary.model = node.model.and_then(|id| tree.models.get(id)).cloned();
        boundary.fidelity = node.gap.map_or(Fidelity::Exact, Gap::fidelity);

        let until_next = || {
            tree.sequel(last).take_while(|&id| {
                let next_prune = kind == Kind::Prune && self.is_prune(id);
                !next_prune && !matches!(tree[id].event, Event::Compaction(_))
            })
        };
        let unanswered = until_next().take_while(|&id| !matches!(tree[id].event, Event::Reply(_)));
        let after = Context::at(tree, unanswered.last().unwrap_or(last));
        let before = node.parent.map(|parent| Context::at(tree, parent));
        for context in before.iter().chain([&after]) {
            boundary.fidelity.lower(context.fidelity.clone());
            if context.withholds && self.header.is_early() {
                boundary.fidelity.lower(Fidelity::Approximate(
                    "failed replies are left out, though releases this old sometimes sent them",
                ));
            }
        }
        boundary.tokens_before = before.as_ref().and_then(|before| before.prompt_tokens);
        boundary.tokens_after = until_next().find_map(|id| match &tree[id].event {
            Event::Reply(reply) => reply.prompt_tokens(),
            _ => None,
        });
        let at_root = node.gap.is_none().then(Window::default);
        boundary.before = before.map(|before| before.window).or(at_root);
        boundary.after = after.window;
        boundary
    }

    fn follows_overflow(&self, id: NodeId) -> bool {
        let last = self.first_message(self.tree.ancestry(self.tree[id].parent));
        matches!(last, Some(Event::Reply(reply)) if reply.stop == Stop::Overflow)
    }

    /// After `/compact` the model waits for a prompt, so a reply with none shows that pi went on.
    fn is_mid_turn(&self, id: NodeId) -> bool {
        matches!(self.first_message(self.tree.sequel(id)), Some(Event::Reply(_)))
    }

    fn first_message(&self, nodes: impl Iterator<Item = NodeId>) -> Option<&Event> {
        let mut events = nodes.map(|id| &self.tree[id].event);
        events.find(|event| !matches!(event, Event::Silent | Event::System(_) | Event::Edit(_)))
    }
}
