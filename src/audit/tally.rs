//! A running count of the identifiers in a context, as entries join and leave it.

use compaudit_parsers::EntryId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::respelling::kinship;
use super::windows::{Carriers, carrier};
use crate::identifier::Class;
use crate::index::{Index, Irregular, Noted, Symbol, is_citing};
use crate::report::Carrier;

/// How the entries of a context hold one spelling of an identifier.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    /// Whether it counts towards survival.
    pub counted: bool,
    pub cited: bool,
    /// Where it is, outside compaudit's own text.
    pub present: Carriers,
    /// Where compaudit's own text has it.
    pub supplied: Carriers,
}

/// The sums over identifiers that a prune leaves as they were.
#[derive(Clone, Default)]
pub(super) struct Kept {
    pub all: FxHashMap<Class, usize>,
    pub cited: FxHashMap<Class, usize>,
    pub carried_by: FxHashMap<Carrier, usize>,
}

/// The identifiers of a context, taken as if all of its entries were to stay.
pub(super) struct Tally<'a> {
    index: &'a Index<'a>,
    irregular: Irregular<'a>,
    mentions: FxHashMap<Symbol, Mentions>,
    /// The symbols of `mentions`, by their [`kinship`].
    kin: FxHashMap<&'a str, FxHashSet<Symbol>>,
    /// The [files](Index::file) that count, but that only compaudit's own text has.
    only_supplied: FxHashSet<Symbol>,
    /// Over all others that count.
    kept: Kept,
}

/// How many entries mention one spelling in each way.
#[derive(Default, PartialEq)]
struct Mentions {
    counted: isize,
    cited: isize,
    extracted: Places,
    /// As an [`Irregular`] path, which is looked for only where it counts.
    as_phrase: Places,
}

/// By [`Carrier`].
#[derive(Default, PartialEq)]
struct Places {
    present: [i32; Carriers::KINDS],
    supplied: [i32; Carriers::KINDS],
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Joins = 1,
    Leaves = -1,
}

impl<'a> Tally<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self {
            index,
            irregular: Irregular::all(index),
            mentions: FxHashMap::default(),
            kin: FxHashMap::default(),
            only_supplied: FxHashSet::default(),
            kept: Kept::default(),
        }
    }

    pub fn note(&mut self, id: EntryId, step: Step) {
        let index = self.index;
        let entry = &index.session.entries[id];
        let place = carrier(entry, true);
        for &noted in index.mentions(id) {
            let counts = index.counts(id, noted);
            let cites = counts && is_citing(entry) && noted.is_outside_own_text();
            self.change(noted.symbol, |mentions| {
                mentions.counted += isize::from(counts) * step as isize;
                mentions.cited += isize::from(cites) * step as isize;
                mentions.extracted.note(noted, place, step);
            });
        }
        for noted in self.irregular.find(id) {
            self.change(noted.symbol, |mentions| mentions.as_phrase.note(noted, place, step));
        }
    }

    /// How the context holds a spelling. `counts_elsewhere` says that it counts in an entry that has left.
    pub fn held(&self, symbol: Symbol, counts_elsewhere: bool) -> Held {
        let Some(mentions) = self.mentions.get(&symbol) else { return Held::default() };
        let counted = mentions.counted > 0;
        let mut held = Held { counted, cited: mentions.cited > 0, ..Held::default() };
        mentions.extracted.add_to(&mut held);
        if counted || counts_elsewhere {
            mentions.as_phrase.add_to(&mut held);
        }
        held
    }

    /// The symbols in the context that might be another spelling of this one.
    pub fn kin(&self, symbol: Symbol) -> impl Iterator<Item = Symbol> {
        let kin = kinship(&self.index.catalog, symbol).and_then(|kinship| self.kin.get(kinship));
        kin.into_iter().flatten().copied()
    }

    pub fn only_supplied(&self) -> impl Iterator<Item = Symbol> {
        self.only_supplied.iter().copied()
    }

    /// The sums over all identifiers but those [files](Index::file), each of which is given once.
    pub fn kept_without(&self, files: impl Iterator<Item = Symbol>) -> Kept {
        let mut kept = self.kept.clone();
        for file in files {
            kept.note(self.index.catalog.class(file), self.in_any_spelling(file), Step::Leaves);
        }
        kept
    }

    fn change(&mut self, symbol: Symbol, change: impl FnOnce(&mut Mentions)) {
        let catalog = &self.index.catalog;
        let file = self.index.file(symbol);
        let old = self.in_any_spelling(file);
        let mentions = self.mentions.entry(symbol).or_default();
        let is_new = *mentions == Mentions::default();
        change(mentions);
        let is_gone = *mentions == Mentions::default();
        if is_gone {
            self.mentions.remove(&symbol);
        }
        if let Some(kinship) = kinship(catalog, symbol) {
            if is_gone {
                self.kin.entry(kinship).or_default().remove(&symbol);
            } else if is_new {
                self.kin.entry(kinship).or_default().insert(symbol);
            }
        }
        let new = self.in_any_spelling(file);
        self.kept.note(catalog.class(file), old, Step::Leaves);
        self.kept.note(catalog.class(file), new, Step::Joins);
        if new.counted && new.present.is_empty() {
            self.only_supplied.insert(file);
        } else {
            self.only_supplied.remove(&file);
        }
    }

    /// How the context holds an identifier, in those of its spellings that count.
    fn in_any_spelling(&self, file: Symbol) -> Held {
        let spellings = self.index.spellings(file).map(|symbol| self.held(symbol, false));
        spellings.filter(|held| held.counted).fold(Held::default(), |all, held| Held {
            counted: true,
            cited: all.cited || held.cited,
            present: all.present.union(held.present),
            supplied: all.supplied.union(held.supplied),
        })
    }
}

impl Places {
    fn note(&mut self, noted: Noted, carrier: Carrier, step: Step) {
        let counts =
            if noted.is_outside_own_text() { &mut self.present } else { &mut self.supplied };
        counts[carrier as usize] += step as i32;
    }

    fn add_to(&self, held: &mut Held) {
        let among = |counts: &[i32]| Carriers::those(|carrier| counts[carrier as usize] > 0);
        held.present = held.present.union(among(&self.present));
        held.supplied = held.supplied.union(among(&self.supplied));
    }
}

impl Kept {
    fn note(&mut self, class: Class, held: Held, step: Step) {
        if held.present.is_empty() {
            return;
        }
        let count = |sum: &mut usize| *sum = sum.saturating_add_signed(step as isize);
        count(self.all.entry(class).or_default());
        if held.cited {
            count(self.cited.entry(class).or_default());
        }
        for carrier in held.present.iter() {
            count(self.carried_by.entry(carrier).or_default());
        }
    }
}
