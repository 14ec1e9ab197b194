//! Finds the boundaries of every branch, and what followed each.

use std::cmp::Reverse;

use super::context::Context;
use super::header::Header;
use super::tree::{Compaction, Event, Gap, NodeId, Stop, Tree};
use crate::{Boundary, Fidelity, Kind, Previous, Session, Trigger, Usage, Window};

/// How many characters of each tool result pi's own summariser is shown, from release 0.56.3.
const SUMMARISER_LIMIT: usize = 2000;

/// Fills in the session's boundaries and the state of its live branch.
pub(super) fn fill(session: &mut Session, tree: &Tree, header: &Header) {
    let mut finder = Finder { tree, header, boundaries: Vec::new(), places: Vec::new() };
    for id in 0..tree.nodes.len() {
        let place = finder.visit(id);
        finder.places.push(place);
    }
    finder.follow_branches();

    if let Some(last) = tree.last() {
        session.live = Context::at(tree, last).window;
        session.head = finder.places[last].newest();
    }
    let usage = |id: NodeId| {
        let Event::Reply(reply) = &tree[id].event else { return None };
        let since = finder.places[id].newest();
        Some(Usage { stamp: tree[id].stamp, tokens: reply.prompt_tokens?, since })
    };
    session.usage = tree.ancestry(tree.last()).filter_map(usage).collect();
    session.usage.reverse();
    session.boundaries = finder.boundaries;
}

/// Where a node stands among the boundaries of its branch.
#[derive(Clone, Copy)]
enum Place {
    /// It is the boundary of this index, or one of the edits that make it up.
    In(usize),
    After(Previous),
}

impl Place {
    fn previous(self) -> Previous {
        match self {
            Self::In(index) => Previous::Boundary(index),
            Self::After(previous) => previous,
        }
    }

    fn newest(self) -> Option<usize> {
        self.previous().index()
    }
}

struct Finder<'a> {
    tree: &'a Tree,
    header: &'a Header,
    boundaries: Vec<Boundary>,
    /// One for each node visited.
    places: Vec<Place>,
}

impl Finder<'_> {
    fn visit(&mut self, id: NodeId) -> Place {
        let node = &self.tree[id];
        let above = match node.parent {
            Some(parent) => self.places[parent],
            None if node.gap == Some(Gap::Start) => Place::After(Previous::Unknown),
            None => Place::After(Previous::None),
        };
        let boundary = match &node.event {
            Event::Compaction(compaction) => Some(self.compaction(id, compaction)),
            // The run's first edit has already spoken for the rest.
            Event::Edit(_) if self.continues_run(id) => return above,
            Event::Edit(edit) if !edit.is_retry => self.prune(id, &edit.key),
            _ => None,
        };
        let Some(boundary) = boundary else { return Place::After(above.previous()) };
        self.boundaries.push(Boundary { previous: above.previous(), ..boundary });
        Place::In(self.boundaries.len() - 1)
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
        boundary.inherited = node.stamp.time().zip(self.header.forked).is_some_and(|(t, f)| t < f);
        boundary.model =
            node.model.and_then(|id| tree.models.get(id)).map(|(_, name)| name.clone());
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
            Event::Reply(reply) => reply.prompt_tokens,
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

    /// Gives each boundary the stretches from it to a leaf or to the next boundary.
    fn follow_branches(&mut self) {
        let tree = self.tree;
        let mut live = vec![false; tree.nodes.len()];
        tree.ancestry(tree.last()).for_each(|id| live[id] = true);

        // Each is the stretch's last node, and the leaf or boundary that ends it.
        let mut ends = Vec::new();
        for (id, node) in tree.nodes.iter().enumerate() {
            if node.first_child.is_none() {
                ends.push((id, id));
            }
            if matches!(self.places[id], Place::In(_)) && !self.continues_run(id) {
                ends.extend(node.parent.map(|parent| (parent, id)));
            }
        }
        ends.sort_by_key(|&(_, by)| (Reverse(live[by]), by));

        for (last, _) in ends {
            let Some(index) = self.places[last].newest() else { continue };
            let outside = |&id: &NodeId| matches!(self.places[id], Place::After(_));
            let stretch: Vec<_> = tree.ancestry(Some(last)).take_while(outside).collect();
            let window = stretch.iter().rev().map(|&id| tree[id].shown.clone()).collect();
            self.boundaries[index].followed.push(window);
        }
    }
}
