//! The tree of a session's boundaries: a rewind starts a new branch.

use std::ops::Range;

use compaudit_parsers::{Boundary, Fidelity, Kind, Previous, Session};

/// One node for each boundary, in the session's order.
pub(crate) struct Branches {
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
struct Node {
    previous: Option<usize>,
    next: Vec<usize>,
    /// Its place in a depth-first walk. Its descendants have the next `size - 1` places.
    place: usize,
    size: usize,
    generation: u32,
    /// Whether boundaries before the first on its branch may be missing.
    start_unknown: bool,
    /// Whether it or a boundary before it lacks some history.
    partial: bool,
}

impl Branches {
    pub fn new(session: &Session) -> Self {
        let mut nodes: Vec<Node> = Vec::with_capacity(session.boundaries.len());
        for (position, boundary) in session.boundaries.iter().enumerate() {
            let previous = boundary.previous.index().filter(|&previous| previous < position);
            let mut node = Node { previous, size: 1, ..Node::default() };
            match previous.map(|previous| &mut nodes[previous]) {
                Some(parent) => {
                    parent.next.push(position);
                    (node.generation, node.start_unknown, node.partial) =
                        (parent.generation, parent.start_unknown, parent.partial);
                }
                None => node.start_unknown = boundary.previous != Previous::None,
            }
            node.generation += u32::from(matches!(boundary.kind, Kind::Summary | Kind::Opaque));
            node.partial |= node.start_unknown
                || boundary.before.is_none()
                || matches!(boundary.fidelity, Fidelity::Partial(_));
            nodes.push(node);
        }
        number_depth_first(&mut nodes);
        Self { nodes }
    }

    pub fn previous(&self, position: usize) -> Option<usize> {
        self.nodes[position].previous
    }

    /// The boundaries that come directly after this one, one for each branch.
    pub fn next(&self, position: usize) -> &[usize] {
        &self.nodes[position].next
    }

    /// The generation if it can be known, and the least that it can be.
    pub fn generation(&self, position: usize) -> (Option<u32>, u32) {
        let node = &self.nodes[position];
        ((!node.start_unknown).then_some(node.generation), node.generation)
    }

    /// Whether all the history up to the boundary is on disk.
    pub fn is_complete(&self, position: usize) -> bool {
        !self.nodes[position].partial
    }

    /// Whether `earlier` is that boundary, or comes before it on its branch.
    pub(super) fn leads_to(&self, earlier: usize, position: usize) -> bool {
        self.subtree(earlier).contains(&self.nodes[position].place)
    }

    /// The places, in a depth-first walk, of a boundary and then of all that descend from it.
    pub(super) fn subtree(&self, position: usize) -> Range<usize> {
        let Node { place, size, .. } = self.nodes[position];
        place..place + size
    }
}

/// A boundary and those before it on its branch, newest first.
pub(crate) fn branch(
    session: &Session,
    last: Option<usize>,
) -> impl Iterator<Item = (usize, &Boundary)> {
    let at = |position: usize| Some((position, session.boundaries.get(position)?));
    std::iter::successors(last.and_then(at), move |(_, boundary)| at(boundary.previous.index()?))
}

/// A parent always has a lower index than its children, so two passes do without recursion.
fn number_depth_first(nodes: &mut [Node]) {
    for position in (0..nodes.len()).rev() {
        if let Some(previous) = nodes[position].previous {
            nodes[previous].size += nodes[position].size;
        }
    }
    let (mut free, mut free_root) = (vec![0; nodes.len()], 0);
    for (position, node) in nodes.iter_mut().enumerate() {
        let slot = node.previous.map_or(&mut free_root, |previous| &mut free[previous]);
        node.place = *slot;
        *slot += node.size;
        free[position] = node.place + 1;
    }
}
