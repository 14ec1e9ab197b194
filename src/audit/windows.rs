//! The identifiers in the two windows of a boundary.

use compaudit_parsers::{Boundary, EntryId, Origin, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};
use strum::VariantArray;

use crate::index::{Index, Symbol, is_citing, is_counting};
use crate::report::Carrier;

/// An identifier that counts in the window before a boundary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Live {
    pub symbol: Symbol,
    pub cited: bool,
    pub last_entry: EntryId,
    /// How many bytes of the window precede its last mention.
    pub last_offset: usize,
    /// Whether the summariser was shown a mention. Some see only the start of each tool result.
    pub reached_summariser: bool,
}

/// The window before a boundary; empty if it is unknown.
#[derive(Default)]
pub(super) struct Before {
    /// In the order of first mention.
    pub live: Vec<Live>,
    /// The length of the window's counted text.
    pub bytes: usize,
    slots: FxHashMap<Symbol, usize>,
    entries: FxHashSet<EntryId>,
}

impl Before {
    pub fn new(index: &Index<'_>, boundary: &Boundary) -> Self {
        let mut before = Self::default();
        before.entries.reserve(boundary.before.as_ref().map_or(0, Window::len));
        for id in boundary.before.iter().flat_map(|window| window.iter()) {
            let entry = &index.session.entries[id];
            before.entries.insert(id);
            if !is_counting(entry) {
                continue;
            }
            let shown = shown_to_summariser(index, boundary, id);
            for noted in index.counted(id) {
                let mention = Live {
                    symbol: noted.symbol,
                    cited: is_citing(entry),
                    last_entry: id,
                    last_offset: before.bytes + noted.offset(),
                    reached_summariser: noted.offset() < shown,
                };
                before.add(mention);
            }
            before.bytes += entry.bytes();
        }
        before
    }

    fn add(&mut self, mut mention: Live) {
        let slot = *self.slots.entry(mention.symbol).or_insert(self.live.len());
        match self.live.get_mut(slot) {
            Some(live) => {
                mention.cited |= live.cited;
                mention.reached_summariser |= live.reached_summariser;
                *live = mention;
            }
            None => self.live.push(mention),
        }
    }

    /// The identifier's place in `live`, if it counts.
    pub fn slot(&self, symbol: Symbol) -> Option<usize> {
        self.slots.get(&symbol).copied()
    }

    pub fn has_entry(&self, id: EntryId) -> bool {
        self.entries.contains(&id)
    }
}

/// How many bytes of an entry the summariser was shown.
fn shown_to_summariser(index: &Index<'_>, boundary: &Boundary, id: EntryId) -> usize {
    let entry = &index.session.entries[id];
    let is_result = matches!(entry.role, Role::ToolOutput { .. }) || entry.answers().is_some();
    let limit = boundary
        .summariser_limit
        .filter(|&limit| is_result && entry.bytes() > limit && !index.mentions(id).is_empty());
    let cut = limit.and_then(|limit| index.session.entries.text(id).char_indices().nth(limit));
    cut.map_or(usize::MAX, |(offset, _)| offset)
}

/// The parts of the new context that hold an identifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Carriers(u8);

impl Carriers {
    pub const SUMMARY: Self = Self(1 << Carrier::Summary as u8);

    pub fn with(self, carrier: Carrier) -> Self {
        Self(self.0 | 1 << carrier as u8)
    }

    pub fn iter(self) -> impl Iterator<Item = Carrier> {
        Carrier::VARIANTS.iter().copied().filter(move |&carrier| self.with(carrier) == self)
    }
}

/// The window of the first request after a boundary.
pub(super) struct After {
    pub entries: Vec<(EntryId, Carrier)>,
    /// Each identifier that is present, with the last entry that has it.
    present: FxHashMap<Symbol, (Carriers, EntryId)>,
    /// Those that are also outside the summary. Boilerplate does not count: it may quote the summary.
    attested: FxHashSet<Symbol>,
}

impl After {
    pub fn new(index: &Index<'_>, boundary: &Boundary, before: &Before) -> Self {
        let entries: Vec<_> =
            boundary.after.iter().map(|id| (id, carrier(index, before, id))).collect();
        let carriers: FxHashMap<_, _> = entries.iter().copied().collect();
        let mut present = FxHashMap::<_, (Carriers, _)>::default();
        for (symbol, id) in index.present_after(boundary) {
            let held = present.entry(symbol).or_insert((Carriers::default(), id));
            *held = (held.0.with(carriers[&id]), id);
        }
        let attesting = entries.iter().filter(|&&(id, carrier)| {
            carrier != Carrier::Summary && index.session.entries[id].role != Role::Boilerplate
        });
        let attested =
            attesting.flat_map(|&(id, _)| index.mentions(id)).map(|noted| noted.symbol).collect();
        Self { entries, present, attested }
    }

    /// Whether the identifier is present in something other than the summary.
    pub fn attests(&self, symbol: Symbol) -> bool {
        self.attested.contains(&symbol)
    }

    /// Where the identifier is, if it is present.
    pub fn carriers(&self, symbol: Symbol) -> Option<Carriers> {
        self.present.get(&symbol).map(|&(carriers, _)| carriers)
    }

    pub fn last_seen(&self, symbol: Symbol) -> Option<EntryId> {
        self.present.get(&symbol).map(|&(_, entry)| entry)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.present.keys().copied()
    }
}

fn carrier(index: &Index<'_>, before: &Before, id: EntryId) -> Carrier {
    let entry = &index.session.entries[id];
    match (&entry.role, entry.origin) {
        (Role::System, _) => Carrier::System,
        (Role::Boilerplate, _) | (_, Origin::Reinjected) => Carrier::Injected,
        _ if before.has_entry(id) => Carrier::Tail,
        (Role::Injected | Role::File(_), _) => Carrier::Injected,
        (Role::Summary | Role::Digest, Origin::Original) => Carrier::Summary,
        (Role::User | Role::SkillBody(_), Origin::Original) => Carrier::NextPrompt,
        _ => Carrier::Tail,
    }
}
