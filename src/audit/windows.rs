//! The identifiers in the two windows of a boundary.

use compaudit_parsers::{Boundary, EntryId, Origin, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};
use strum::VariantArray;

use super::Reach;
use crate::index::{Index, Symbol, is_citing, is_counting};
use crate::report::Carrier;

/// An identifier that counts in the window before a boundary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Live {
    /// Its first spelling in the window.
    pub symbol: Symbol,
    pub cited: bool,
    /// Its last mention, and the spelling there.
    pub last: (EntryId, Symbol),
    /// How many bytes of the window precede its last mention.
    pub last_offset: usize,
    /// Whether the summariser was shown a mention. Some see only the start of each tool result.
    pub reached_summariser: bool,
}

/// The window before a boundary; empty if it is unknown.
pub(super) struct Before {
    pub window: Window,
    /// In the order of first mention. Only from [`Reach::Counts`] on.
    pub live: Vec<Live>,
    /// The length of the window's counted text.
    pub bytes: usize,
    /// The place in `live` of every spelling that the session has for these identifiers.
    slots: FxHashMap<Symbol, usize>,
    /// The window's other spellings of a file, by its first.
    others: FxHashMap<Symbol, Vec<Symbol>>,
    has_entry: Box<dyn Fn(EntryId) -> bool>,
}

impl Before {
    pub fn new(index: &Index<'_>, boundary: &Boundary, reach: Reach) -> Self {
        let window = boundary.before.as_ref().map(Window::unshared).unwrap_or_default();
        let (live, slots, others) = Default::default();
        let has_entry = Box::new(window.membership());
        let mut before = Self { window: window.clone(), live, bytes: 0, slots, others, has_entry };
        for id in window.iter().filter(|&id| is_counting(&index.session.entries[id])) {
            let (entry, start) = (&index.session.entries[id], before.bytes);
            before.bytes += entry.bytes();
            if reach < Reach::Counts {
                continue;
            }
            let shown = shown_to_summariser(index, boundary, id);
            for noted in index.counted(id) {
                let mention = Live {
                    symbol: noted.symbol,
                    cited: is_citing(entry) && noted.is_outside_own_text(),
                    last: (id, noted.symbol),
                    last_offset: start + noted.offset(),
                    reached_summariser: noted.offset() < shown,
                };
                before.add(index, mention);
            }
        }
        before
    }

    fn add(&mut self, index: &Index<'_>, mention: Live) {
        let Some(&slot) = self.slots.get(&mention.symbol) else {
            self.slots.extend(index.spellings(mention.symbol).map(|own| (own, self.live.len())));
            return self.live.push(mention);
        };
        let live = &mut self.live[slot];
        if mention.symbol != live.symbol {
            let others = self.others.entry(live.symbol).or_default();
            others.extend((!others.contains(&mention.symbol)).then_some(mention.symbol));
        }
        *live = Live {
            symbol: live.symbol,
            cited: live.cited || mention.cited,
            reached_summariser: live.reached_summariser || mention.reached_summariser,
            ..mention
        };
    }

    /// Each way in which the window spells the identifier, in the order of first mention.
    pub fn spellings(&self, live: &Live) -> impl Iterator<Item = Symbol> + use<'_> {
        let others = self.others.get(&live.symbol).into_iter().flatten();
        [live.symbol].into_iter().chain(others.copied())
    }

    /// The identifier's place in `live`, if it counts in any spelling.
    pub fn slot(&self, symbol: Symbol) -> Option<usize> {
        self.slots.get(&symbol).copied()
    }

    pub fn has_entry(&self, id: EntryId) -> bool {
        (self.has_entry)(id)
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

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Carrier> {
        Carrier::VARIANTS.iter().copied().filter(move |&carrier| self.with(carrier) == self)
    }
}

/// The window of the first request after a boundary. What only compaudit's own text has is kept
/// apart, so that the compaction is judged without it.
pub(super) struct After {
    pub entries: Vec<(EntryId, Carrier)>,
    /// Each identifier that is present, with the last entry that has it.
    present: FxHashMap<Symbol, (Carriers, EntryId)>,
    /// Each identifier in compaudit's own text.
    supplied: FxHashMap<Symbol, Carriers>,
    /// The present ones that are also outside the summary. Boilerplate does not count: it may quote
    /// the summary.
    attested: FxHashSet<Symbol>,
}

impl After {
    pub fn new(index: &Index<'_>, boundary: &Boundary, before: &Before) -> Self {
        let entries: Vec<_> =
            boundary.after.iter().map(|id| (id, carrier(index, before, id))).collect();
        let carriers: FxHashMap<_, _> = entries.iter().copied().collect();
        let mut present = FxHashMap::<_, (Carriers, _)>::default();
        let mut supplied = FxHashMap::<_, Carriers>::default();
        for (noted, id) in index.present_after(boundary) {
            if noted.is_outside_own_text() {
                let held = present.entry(noted.symbol).or_insert((Carriers::default(), id));
                *held = (held.0.with(carriers[&id]), id);
            } else {
                let held = supplied.entry(noted.symbol).or_default();
                *held = held.with(carriers[&id]);
            }
        }
        let attesting = entries.iter().filter(|&&(id, carrier)| {
            carrier != Carrier::Summary && index.session.entries[id].role != Role::Boilerplate
        });
        let mentions = attesting.flat_map(|&(id, _)| index.mentions(id));
        let attested = mentions.filter(|own| own.is_outside_own_text()).map(|own| own.symbol);
        Self { attested: attested.collect(), entries, present, supplied }
    }

    /// Whether the identifier is present in something other than the summary.
    pub fn attests(&self, symbol: Symbol) -> bool {
        self.attested.contains(&symbol)
    }

    /// Where the identifier is, if it is present.
    pub fn carriers(&self, symbol: Symbol) -> Option<Carriers> {
        self.present.get(&symbol).map(|&(carriers, _)| carriers)
    }

    /// Where compaudit's own text has the identifier, if it does.
    pub fn supplied(&self, symbol: Symbol) -> Option<Carriers> {
        self.supplied.get(&symbol).copied()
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
