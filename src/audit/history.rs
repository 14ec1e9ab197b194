//! What came before each boundary on its branch.

use compaudit_parsers::{EntryId, Fidelity, Kind, Previous, Session};
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Symbol};

/// The tree of a session's boundaries, and the identifiers that the model had seen on each branch.
pub(super) struct History {
    nodes: Vec<Node>,
    /// For each symbol, the first boundary that knew it and the last entry that mentioned it.
    seen: Vec<Option<(u32, EntryId)>>,
    /// The first boundary on each further branch that knew it.
    elsewhere: FxHashMap<Symbol, Vec<u32>>,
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

impl History {
    pub fn new(session: &Session, catalog: &Catalog) -> Self {
        let mut nodes: Vec<Node> = Vec::with_capacity(session.boundaries.len());
        for (position, boundary) in session.boundaries.iter().enumerate() {
            let previous = match boundary.previous {
                Previous::Boundary(previous) if previous < position => Some(previous),
                _ => None,
            };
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
        Self { nodes, seen: vec![None; catalog.len()], elsewhere: FxHashMap::default() }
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

    /// Notes that the model had seen the identifier by this boundary.
    pub fn see(&mut self, position: usize, symbol: Symbol, entry: EntryId) {
        let first = self.seen[symbol.index()].map_or(position as u32, |(first, _)| first);
        self.seen[symbol.index()] = Some((first, entry));
        if !self.knows(position, symbol) {
            self.elsewhere.entry(symbol).or_default().push(position as u32);
        }
    }

    /// Whether the identifier was in any window on the branch that leads to this boundary.
    pub fn knows(&self, position: usize, symbol: Symbol) -> bool {
        let leads_here = |&earlier: &u32| {
            let Node { place, size, .. } = self.nodes[earlier as usize];
            (place..place + size).contains(&self.nodes[position].place)
        };
        self.seen[symbol.index()].is_some_and(|(first, _)| {
            leads_here(&first)
                || self.elsewhere.get(&symbol).is_some_and(|others| others.iter().any(leads_here))
        })
    }

    pub fn last_seen(&self, symbol: Symbol) -> Option<EntryId> {
        self.seen[symbol.index()].map(|(_, entry)| entry)
    }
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
