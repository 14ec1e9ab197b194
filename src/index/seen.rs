//! Which identifiers the model had seen by each boundary, and where it last saw them.

use std::num::NonZeroU32;

use compaudit_parsers::{EntryId, Session, Window};
use rustc_hash::FxHashMap;

use super::{Branches, Index, Irregular, Symbol};

impl Index<'_> {
    /// Whether the identifier is in the window before that boundary, or in any earlier window on
    /// its branch.
    pub fn was_seen(&self, position: usize, symbol: Symbol) -> bool {
        let first = self.first_seen.get_or_init(|| FirstSeen::of_symbols(self));
        first.by(Moment::before(position), symbol.index(), &self.branches)
    }

    /// The last entry that had the identifier up to that boundary, on any branch of its session.
    pub fn last_seen(&self, position: usize, symbol: Symbol) -> Option<EntryId> {
        let LastSeen(changes) = self.last_seen.get_or_init(|| LastSeen::new(self));
        let wanted = (symbol, Moment::before(position));
        let end = changes.partition_point(|&(own, moment, _)| (own, moment) <= wanted);
        let of_symbol = changes[..end].iter().rev().take_while(|(own, ..)| *own == symbol);
        let is_in_history = self.session.owner(position).holds();
        of_symbol.map(|&(.., entry)| entry).find(|&id| is_in_history(&self.session.entries[id]))
    }
}

/// One of a session's windows. They are ordered by boundary, with before ahead of after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(NonZeroU32);

impl Moment {
    pub fn before(position: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(2 * position as u32))
    }

    fn after(position: usize) -> Self {
        Self(Self::before(position).0.saturating_add(1))
    }

    /// Each of a session's windows, with the entries that the one before it did not have.
    pub fn with_additions(session: &Session) -> impl Iterator<Item = (Self, &Window)> {
        session.boundaries.iter().enumerate().flat_map(|(position, boundary)| {
            [
                (Self::before(position), &boundary.run_up.added),
                (Self::after(position), &boundary.change.added),
            ]
        })
    }

    fn position(self) -> usize {
        (self.0.get() - 1) as usize / 2
    }

    /// How many of some moments a depth-first walk has met when it gets to this one.
    fn place_among(self, sorted: &[Self], branches: &Branches) -> usize {
        let place = |own: Self| branches.subtree(own.position()).start;
        match sorted.last() {
            Some(&last) if place(last) <= place(self) => sorted.len(),
            _ => sorted.partition_point(|&own| place(own) <= place(self)),
        }
    }
}

/// For each of some numbered things, the first window that had it on each branch.
pub(super) struct FirstSeen {
    first: Vec<Option<Moment>>,
    /// The same for branches that the first window does not lead to, in depth-first order. None of
    /// them leads to another.
    elsewhere: FxHashMap<usize, Vec<Moment>>,
}

impl FirstSeen {
    pub fn new(things: usize) -> Self {
        Self { first: vec![None; things], elsewhere: FxHashMap::default() }
    }

    /// Windows overlap, so an entry's mentions are gone through only where it is new to a branch.
    fn of_symbols(index: &Index<'_>) -> Self {
        let Index { session, catalog, branches, .. } = index;
        let (mut entries, mut symbols) =
            (Self::new(session.entries.len()), Self::new(catalog.len()));
        for (moment, window) in Moment::with_additions(session) {
            let new = window.iter().filter(|id| entries.add(moment, id.index(), branches));
            for noted in new.flat_map(|id| index.mentions(id)) {
                symbols.add(moment, noted.symbol.index(), branches);
            }
        }
        symbols
    }

    /// Returns whether the thing is new to the window's branch.
    pub fn add(&mut self, moment: Moment, thing: usize, branches: &Branches) -> bool {
        let is_new = !self.by(moment, thing, branches);
        if is_new && *self.first[thing].get_or_insert(moment) != moment {
            let others = self.elsewhere.entry(thing).or_default();
            others.insert(moment.place_among(others, branches), moment);
        }
        is_new
    }

    /// Whether that window, or an earlier one on its branch, had the thing.
    pub fn by(&self, moment: Moment, thing: usize, branches: &Branches) -> bool {
        let leads_here =
            |own: &Moment| *own <= moment && branches.leads_to(own.position(), moment.position());
        let nearest =
            |others: &Vec<_>| others[..moment.place_among(others, branches)].last().copied();
        self.first[thing].is_some_and(|first| {
            leads_here(&first)
                || self.elsewhere.get(&thing).and_then(nearest).is_some_and(|own| leads_here(&own))
        })
    }
}

/// Each window in which an identifier's last mention moved to another entry, sorted.
pub(super) struct LastSeen(Vec<(Symbol, Moment, EntryId)>);

impl LastSeen {
    fn new(index: &Index<'_>) -> Self {
        let mut moves = Vec::new();
        // For each symbol, the newest window that had it and its last entry there.
        let mut newest = vec![None; index.catalog.len()];
        let mut note = |moment, (symbol, id): (Symbol, EntryId)| {
            let held = &mut newest[symbol.index()];
            // Each window is walked backwards, so only the first mention that is met matters.
            if held.is_none_or(|(own, _)| own != moment) {
                let moved = held.replace((moment, id)).is_none_or(|(_, last)| last != id);
                moves.extend(moved.then_some((symbol, moment, id)));
            }
        };
        for (position, boundary) in index.session.boundaries.iter().enumerate() {
            let mut note_all = |moment, window: &Window| {
                for id in window.iter().rev() {
                    index.mentions(id).iter().for_each(|noted| note(moment, (noted.symbol, id)));
                }
            };
            if !boundary.is_compaction() {
                note_all(Moment::before(position), &boundary.run_up.added);
                note_all(Moment::after(position), &boundary.change.added);
                continue;
            }
            boundary.before.iter().for_each(|window| note_all(Moment::before(position), window));
            let counted =
                boundary.before.iter().flat_map(Window::iter).flat_map(|id| index.counted(id));
            let irregular = Irregular::among(index, counted.map(|noted| noted.symbol));
            for id in boundary.after.iter().rev() {
                for noted in irregular.with_mentions(id) {
                    note(Moment::after(position), (noted.symbol, id));
                }
            }
        }
        moves.sort_unstable();
        Self(moves)
    }
}
