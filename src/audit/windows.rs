//! The identifiers in the two windows of a boundary.

use compaudit_parsers::{Boundary, Entry, EntryId, Origin, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};
use strum::VariantArray;

use super::staying::Staying;
use super::tally::Kept;
use crate::index::{Index, Irregular, Symbol, is_citing, is_counting};
use crate::report::Carrier;

/// An identifier that counts in the window before a boundary.
#[derive(Clone, Copy, Debug)]
pub(super) struct Live {
    /// Its first spelling in the window.
    pub symbol: Symbol,
    pub cited: bool,
    /// Unknown at a prune, for one that only stays.
    pub last: Option<LastMention>,
    /// Whether the summariser was shown a mention. Some see only the start of each tool result.
    pub reached_summariser: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LastMention {
    pub entry: EntryId,
    /// The spelling there.
    pub symbol: Symbol,
    /// How many bytes of the window precede it.
    pub offset: usize,
}

/// The window before a boundary; empty if it is unknown. Given what is [`Staying`] through a prune,
/// it has only the entries and identifiers that the prune concerns.
#[derive(Default)]
pub(super) struct Before {
    pub entries: Vec<EntryId>,
    /// In the order of first mention.
    pub live: Vec<Live>,
    /// The identifiers that are not among them.
    pub kept: Kept,
    /// The length of the entries' counted text.
    pub bytes: usize,
    /// The place in `live` of every spelling that the session has for these identifiers.
    slots: FxHashMap<Symbol, usize>,
    /// The window's other spellings of a file, by its first.
    others: FxHashMap<Symbol, Vec<Symbol>>,
}

impl Before {
    pub fn new(index: &Index<'_>, boundary: &Boundary, staying: Option<&Staying>) -> Self {
        let Some(staying) = staying else {
            let entries = boundary.before.iter().flat_map(Window::iter).collect();
            return Self::of_entries(index, boundary, entries);
        };
        let mut entries: Vec<_> =
            boundary.change.dropped.iter().chain(staying.entries.iter()).collect();
        entries.sort_unstable();
        let mut before = Self::of_entries(index, boundary, entries);
        for &(symbol, held) in staying.held.iter().filter(|(_, held)| held.counted) {
            before.add(
                index,
                Live { symbol, cited: held.cited, last: None, reached_summariser: true },
            );
        }
        Self { kept: staying.kept.clone(), ..before }
    }

    fn of_entries(index: &Index<'_>, boundary: &Boundary, entries: Vec<EntryId>) -> Self {
        let mut before = Self::default();
        before.slots.reserve(entries.len());
        for &id in &entries {
            let entry = &index.session.entries[id];
            if !is_counting(entry) {
                continue;
            }
            let shown = shown_to_summariser(index, boundary, id);
            for noted in index.counted(id) {
                let symbol = noted.symbol;
                let mention = Live {
                    symbol,
                    cited: is_citing(entry) && noted.is_outside_own_text(),
                    last: Some(LastMention {
                        entry: id,
                        symbol,
                        offset: before.bytes + noted.offset(),
                    }),
                    reached_summariser: noted.offset() < shown,
                };
                before.add(index, mention);
            }
            before.bytes += entry.bytes();
        }
        Self { entries, ..before }
    }

    fn add(&mut self, index: &Index<'_>, mention: Live) {
        let Some(&slot) = self.slots.get(&mention.symbol) else {
            for spelling in index.spellings(mention.symbol) {
                self.slots.insert(spelling, self.live.len());
            }
            return self.live.push(mention);
        };
        let live = &mut self.live[slot];
        if mention.symbol != live.symbol {
            let others = self.others.entry(live.symbol).or_default();
            if !others.contains(&mention.symbol) {
                others.push(mention.symbol);
            }
        }
        live.cited |= mention.cited;
        live.reached_summariser |= mention.reached_summariser;
        live.last = mention.last;
    }

    /// Each way in which the window spells the identifier, in the order of first mention.
    pub fn spellings(&self, live: &Live) -> impl Iterator<Item = Symbol> + use<'_> {
        let others = self.others.get(&live.symbol).into_iter().flatten();
        [live.symbol].into_iter().chain(others.copied())
    }

    /// Every spelling of every identifier.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.live.iter().flat_map(|live| self.spellings(live))
    }

    /// The identifier's place in `live`, if it counts in any spelling.
    pub fn slot(&self, symbol: Symbol) -> Option<usize> {
        self.slots.get(&symbol).copied()
    }
}

/// How many bytes of an entry the summariser was shown.
fn shown_to_summariser(index: &Index<'_>, boundary: &Boundary, id: EntryId) -> usize {
    let entry = &index.session.entries[id];
    let is_result = matches!(entry.role, Role::ToolOutput { .. }) || entry.answers().is_some();
    let limit = boundary
        .summariser_limit
        .filter(|&limit| is_result && entry.bytes() > limit && !index.mentions(id).is_empty());
    let cut = limit.and_then(|limit| index.text(id).char_indices().nth(limit));
    cut.map_or(usize::MAX, |(offset, _)| offset)
}

/// The parts of the new context that hold an identifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Carriers(u8);

impl Carriers {
    pub const KINDS: usize = Carrier::VARIANTS.len();
    pub const SUMMARY: Self = Self(1 << Carrier::Summary as u8);

    pub fn those(holds: impl Fn(Carrier) -> bool) -> Self {
        let holding = Carrier::VARIANTS.iter().copied().filter(|&carrier| holds(carrier));
        holding.fold(Self::default(), Self::with)
    }

    pub fn with(self, carrier: Carrier) -> Self {
        Self(self.0 | 1 << carrier as u8)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Carrier> {
        Carrier::VARIANTS.iter().copied().filter(move |&carrier| self.with(carrier) == self)
    }
}

/// An entry of the window after a boundary.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub id: EntryId,
    pub carrier: Carrier,
    /// Whether the window before has it too.
    pub was_before: bool,
}

/// The window of the first request after a boundary. What only compaudit's own text has is kept
/// apart, so that the compaction is judged without it. Given what is [`Staying`] through a prune,
/// it has only the entries and identifiers that the prune concerns.
#[derive(Default)]
pub(super) struct After {
    pub entries: Vec<Sent>,
    /// Each identifier that is present, with the last of `entries` that has it.
    present: FxHashMap<Symbol, (Carriers, Option<EntryId>)>,
    /// Each identifier in compaudit's own text.
    supplied: FxHashMap<Symbol, Carriers>,
    /// The present ones that are also outside the summary. Boilerplate does not count: it may quote
    /// the summary.
    attested: FxHashSet<Symbol>,
}

impl After {
    pub fn new(
        index: &Index<'_>,
        boundary: &Boundary,
        before: &Before,
        staying: Option<&Staying>,
    ) -> Self {
        let mut after = Self::default();
        let is_added = boundary.change.added.membership();
        let irregular = Irregular::among(index, before.symbols());
        let mut add = |id| {
            let was_before = !is_added(id);
            let carrier = carrier(&index.session.entries[id], was_before);
            after.add(index, Sent { id, carrier, was_before }, &irregular);
        };
        match staying {
            Some(staying) => {
                staying.entries.iter().chain(boundary.change.added.iter()).for_each(&mut add)
            }
            None => boundary.after.iter().for_each(&mut add),
        }
        for &(symbol, held) in staying.iter().flat_map(|staying| &staying.held) {
            if !held.present.is_empty() {
                let (carriers, _) = after.present.entry(symbol).or_default();
                *carriers = carriers.union(held.present);
            }
            if !held.supplied.is_empty() {
                let carriers = after.supplied.entry(symbol).or_default();
                *carriers = carriers.union(held.supplied);
            }
        }
        after
    }

    fn add(&mut self, index: &Index<'_>, sent: Sent, irregular: &Irregular<'_>) {
        for noted in irregular.with_mentions(sent.id) {
            if noted.is_outside_own_text() {
                let (carriers, last) = self.present.entry(noted.symbol).or_default();
                *carriers = carriers.with(sent.carrier);
                *last = Some(sent.id);
            } else {
                let carriers = self.supplied.entry(noted.symbol).or_default();
                *carriers = carriers.with(sent.carrier);
            }
        }
        if sent.carrier != Carrier::Summary
            && index.session.entries[sent.id].role != Role::Boilerplate
        {
            let mentions =
                index.mentions(sent.id).iter().filter(|noted| noted.is_outside_own_text());
            self.attested.extend(mentions.map(|noted| noted.symbol));
        }
        self.entries.push(sent);
    }

    /// Whether the identifier is present in something other than the summary.
    pub fn attests(&self, symbol: Symbol) -> bool {
        self.attested.contains(&symbol)
    }

    /// Where the identifier is, if it is present.
    pub fn carriers(&self, symbol: Symbol) -> Option<Carriers> {
        self.present.get(&symbol).map(|&(carriers, _)| carriers)
    }

    /// Each identifier in compaudit's own text, and where that is.
    pub fn supplied(&self) -> impl Iterator<Item = (Symbol, Carriers)> {
        self.supplied.iter().map(|(&symbol, &carriers)| (symbol, carriers))
    }

    pub fn last_seen(&self, symbol: Symbol) -> Option<EntryId> {
        self.present.get(&symbol)?.1
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.present.keys().copied()
    }
}

/// The part of the new context that an entry is in.
pub(super) fn carrier(entry: &Entry, was_before: bool) -> Carrier {
    match (&entry.role, entry.origin) {
        (Role::System, _) => Carrier::System,
        (Role::Boilerplate, _) | (_, Origin::Reinjected) => Carrier::Injected,
        _ if was_before => Carrier::Tail,
        (Role::Injected | Role::File(_), _) => Carrier::Injected,
        (Role::Summary | Role::Digest, Origin::Original) => Carrier::Summary,
        (Role::User | Role::SkillBody(_), Origin::Original) => Carrier::NextPrompt,
        (_, Origin::Copy) | (Role::Assistant | Role::ToolCall(_) | Role::ToolOutput { .. }, _) => {
            Carrier::Tail
        }
    }
}
