//! Which identifiers the model had seen by each boundary, and where it last saw them.

use compaudit_parsers::{EntryId, Window};
use rustc_hash::FxHashMap;

use super::{Branches, Index, Symbol};

impl Index<'_> {
    /// Whether the identifier is in the window before that boundary, or in any earlier window on
    /// its branch.
    pub fn was_seen(&self, position: usize, symbol: Symbol) -> bool {
        let first = self.first_seen.get_or_init(|| FirstSeen::of_symbols(self));
        first.by(Moment::before(position), symbol.index(), &self.branches)
    }

    /// The last entry that had the identifier up to that boundary, on any branch.
    pub fn last_seen(&self, position: usize, symbol: Symbol) -> Option<EntryId> {
        let LastSeen(changes) = self.last_seen.get_or_init(|| LastSeen::new(self));
        let wanted = (symbol, Moment::before(position));
        let end = changes.partition_point(|&(own, moment, _)| (own, moment) <= wanted);
        changes[..end].last().filter(|(own, ..)| *own == symbol).map(|&(.., entry)| entry)
    }
}

/// One of a session's windows. They are ordered by boundary, with before ahead of after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment(u32);

impl Moment {
    fn before(position: usize) -> Self {
        Self(2 * position as u32)
    }

    fn after(position: usize) -> Self {
        Self(2 * position as u32 + 1)
    }

    fn position(self) -> usize {
        self.0 as usize / 2
    }
}

/// For each of some numbered things, the first window that had it on each branch.
pub(super) struct FirstSeen {
    first: Vec<Option<Moment>>,
    /// The same for branches that the first window does not lead to.
    elsewhere: FxHashMap<usize, Vec<Moment>>,
}

impl FirstSeen {
    fn new(things: usize) -> Self {
        Self { first: vec![None; things], elsewhere: FxHashMap::default() }
    }

    /// Windows overlap, so an entry's mentions are gone through only where it is new to a branch.
    fn of_symbols(index: &Index<'_>) -> Self {
        let Index { session, catalog, branches, .. } = index;
        let (mut entries, mut symbols) =
            (Self::new(session.entries.len()), Self::new(catalog.len()));
        for (position, boundary) in session.boundaries.iter().enumerate() {
            let before = boundary.before.iter().map(|window| (Moment::before(position), window));
            for (moment, window) in before.chain([(Moment::after(position), &boundary.after)]) {
                let new = window.iter().filter(|id| entries.add(moment, id.index(), branches));
                for noted in new.flat_map(|id| index.mentions(id)) {
                    symbols.add(moment, noted.symbol.index(), branches);
                }
            }
        }
        symbols
    }

    /// Returns whether the thing is new to the window's branch.
    fn add(&mut self, moment: Moment, thing: usize, branches: &Branches) -> bool {
        let is_new = !self.by(moment, thing, branches);
        if is_new && *self.first[thing].get_or_insert(moment) != moment {
            self.elsewhere.entry(thing).or_default().push(moment);
        }
        is_new
    }

    /// Whether that window, or an earlier one on its branch, had the thing.
    fn by(&self, moment: Moment, thing: usize, branches: &Branches) -> bool {
        let leads_here =
            |own: &Moment| *own <= moment && branches.leads_to(own.position(), moment.position());
        self.first[thing].is_some_and(|first| {
            leads_here(&first)
                || self.elsewhere.get(&thing).is_some_and(|others| others.iter().any(leads_here))
        })
    }
}

/// Each window in which an identifier's last mention moved to another entry, sorted.
pub(super) struct LastSeen(Vec<(Symbol, Moment, EntryId)>);

impl LastSeen {
    fn new(index: &Index<'_>) -> Self {
        let mut changes = Vec::new();
        // For each symbol, the newest window that had it and its last entry there.
        let mut newest = vec![None; index.catalog.len()];
        let mut note = |moment, (symbol, id): (Symbol, EntryId)| {
            let held = &mut newest[symbol.index()];
            // Each window is walked backwards, so only the first mention that is met matters.
            if held.is_none_or(|(own, _)| own != moment) {
                let moved = held.replace((moment, id)).is_none_or(|(_, last)| last != id);
                changes.extend(moved.then_some((symbol, moment, id)));
            }
        };
        for (position, boundary) in index.session.boundaries.iter().enumerate() {
            for id in boundary.before.iter().flat_map(Window::iter).rev() {
                let mentions = index.mentions(id).iter();
                mentions.for_each(|noted| note(Moment::before(position), (noted.symbol, id)));
            }
            let after = index.present_after(boundary).into_iter().rev();
            after.for_each(|(noted, id)| note(Moment::after(position), (noted.symbol, id)));
        }
        changes.sort_unstable();
        Self(changes)
    }
}
