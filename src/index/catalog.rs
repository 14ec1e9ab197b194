//! Distinct identifiers, each stored once, and the look-ups that complete a damaged one.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::order::{Order, Side};
use crate::Extractor;
use crate::identifier::credential::Secrets;
use crate::identifier::{Class, Mention, Names, Standing, Words, opaque, opaque_word};

/// Shorter bodies come within two characters of each other by chance.
pub(crate) const SHORTEST_NEAR_MISS: usize = 12;

/// How many identifiers a look-up goes through one by one.
const FEW: usize = 256;

/// A distinct identifier in one [`Catalog`]. Symbols rise in the order of first mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The identifiers that can stand in for each other when one is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// Random characters, looked up by their body.
    Opaque,
    /// Paths, URLs and ARNs, looked up whole.
    Place,
}

/// Whether an identifier may appear in a report, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    Shown,
    Ignored,
    Secret,
}

#[derive(Clone, Copy, Debug)]
struct Stored {
    /// Where its key ends in `keys`; it starts where the last one ends.
    end: usize,
    class: Class,
    family: Option<Family>,
    visibility: Visibility,
}

/// Distinct identifiers. The sorted orders are built when a look-up first needs them.
#[derive(Debug, Default)]
pub(crate) struct Catalog {
    keys: String,
    stored: Vec<Stored>,
    table: HashTable<Symbol>,
    /// The first spelling, where it is not the key.
    spellings: FxHashMap<Symbol, Box<str>>,
    has_secrets: bool,
    /// For each family, from each side.
    orders: [[OnceLock<Order>; 2]; 2],
    by_middle: OnceLock<Vec<(u32, Symbol)>>,
    /// The paths and URLs that have each folder, by its name in lower case.
    by_folder: OnceLock<FxHashMap<String, Vec<Symbol>>>,
}

/// Hex digits mean the same in either case.
pub(crate) fn folded(text: &str) -> Cow<'_, str> {
    let hex = |byte: u8| byte.is_ascii_hexdigit() || byte == b'-';
    let upper = text.bytes().any(|byte| byte.is_ascii_uppercase()) && text.bytes().all(hex);
    if upper { Cow::Owned(text.to_ascii_lowercase()) } else { Cow::Borrowed(text) }
}

fn key_of(class: Class, text: &str) -> Cow<'_, str> {
    if !class.is_opaque() {
        return Cow::Borrowed(text);
    }
    let body = if class == Class::Record { opaque_word::body_of(text) } else { text };
    match folded(body) {
        Cow::Owned(lower) => Cow::Owned(format!("{}{lower}", &text[..text.len() - body.len()])),
        Cow::Borrowed(_) => Cow::Borrowed(text),
    }
}

fn key_in<'a>(keys: &'a str, stored: &[Stored], symbol: Symbol) -> &'a str {
    let start = symbol.index().checked_sub(1).map_or(0, |last| stored[last].end);
    &keys[start..stored[symbol.index()].end]
}

fn family_of(class: Class, key: &str, extractor: &Extractor) -> Option<Family> {
    match class {
        Class::Path | Class::Url => Some(Family::Place),
        Class::Record if key.starts_with("arn:") => Some(Family::Place),
        Class::Uuid | Class::Hash | Class::Record => Some(Family::Opaque),
        Class::Ticket => None,
        Class::Own(_) => {
            let body = opaque::last_part(key);
            let random = body.contains(|c: char| c.is_ascii_digit()) || opaque::is_random(body);
            (extractor.has_pattern(class) && random).then_some(Family::Opaque)
        }
    }
}

impl Catalog {
    pub fn len(&self) -> usize {
        self.stored.len()
    }

    /// The mention's symbol, added if its spelling is new. An identifier that any mention labels
    /// as a credential is treated as one everywhere.
    pub fn intern(&mut self, mention: &Mention<'_>, extractor: &Extractor) -> Symbol {
        let (class, key) = (mention.class, key_of(mention.class, &mention.text));
        let symbol = self.find(class, &key).unwrap_or_else(|| {
            let ignored = extractor.ignores(&mention.text);
            let visibility = if ignored { Visibility::Ignored } else { Visibility::Shown };
            let family = family_of(class, &key, extractor);
            self.push(&key, &mention.text, Stored { end: 0, class, family, visibility })
        });
        if mention.standing == Standing::Secret {
            self.make_secret(symbol);
        }
        symbol
    }

    /// Makes that many bytes of room in each of its long lists, if they can be had.
    pub(super) fn make_room(&mut self, bytes: usize) {
        _ = self.keys.try_reserve(bytes);
        _ = self.stored.try_reserve(bytes / size_of::<Stored>());
    }

    /// Takes in the catalog of a later text, and gives the symbol here of each of its own.
    pub(super) fn merge(&mut self, later: &Self) -> Vec<Symbol> {
        let merged = |own: Symbol| {
            let (key, stored) = (later.key(own), later.stored[own.index()]);
            let known = self.find(stored.class, key);
            let symbol = known.unwrap_or_else(|| self.push(key, later.text(own), stored));
            if later.is_secret(own) {
                self.make_secret(symbol);
            }
            symbol
        };
        later.symbols().map(merged).collect()
    }

    fn push(&mut self, key: &str, spelling: &str, stored: Stored) -> Symbol {
        let symbol = Symbol(self.stored.len() as u32);
        self.keys.push_str(key);
        self.stored.push(Stored { end: self.keys.len(), ..stored });
        self.enter(symbol);
        if key != spelling {
            self.spellings.insert(symbol, spelling.into());
        }
        (self.orders, self.by_middle, self.by_folder) = Default::default();
        symbol
    }

    fn make_secret(&mut self, symbol: Symbol) {
        self.stored[symbol.index()].visibility = Visibility::Secret;
        self.has_secrets = true;
    }

    /// Makes a credential of each identifier that is one of these, or a random part of one.
    pub(super) fn hide(&mut self, secrets: &Secrets, extractor: &Extractor) {
        for value in secrets.values() {
            extractor.mentions(value, &[], Names::Skipped, Words::Known, &mut |mention| {
                let is_telling = mention.class.is_opaque() || mention.span.len() == value.len();
                if let Some(symbol) = self.get(mention.class, &mention.text).filter(|_| is_telling)
                {
                    self.make_secret(symbol);
                }
            });
        }
    }

    /// Puts the newest symbol in the table. A full table is rebuilt in symbol order, which reads
    /// the keys from front to back. Letting it grow would read them at random, and miss the cache.
    fn enter(&mut self, newest: Symbol) {
        let full = self.table.len() == self.table.capacity();
        if full {
            self.table = HashTable::with_capacity(2 * self.table.len().max(64));
        }
        let Self { keys, stored, table, .. } = self;
        let hash = |&symbol: &Symbol| FxBuildHasher.hash_one(key_in(keys, stored, symbol));
        for symbol in (if full { 0 } else { newest.0 }..=newest.0).map(Symbol) {
            table.insert_unique(hash(&symbol), symbol, hash);
        }
    }

    /// The symbol of that class and spelling.
    pub fn get(&self, class: Class, text: &str) -> Option<Symbol> {
        self.find(class, &key_of(class, text))
    }

    fn find(&self, class: Class, key: &str) -> Option<Symbol> {
        let same = |&symbol: &Symbol| self.class(symbol) == class && self.key(symbol) == key;
        self.table.find(FxBuildHasher.hash_one(key), same).copied()
    }

    fn key(&self, symbol: Symbol) -> &str {
        key_in(&self.keys, &self.stored, symbol)
    }

    pub fn class(&self, symbol: Symbol) -> Class {
        self.stored[symbol.index()].class
    }

    /// Its spelling, as first written.
    pub fn text(&self, symbol: Symbol) -> &str {
        self.spellings.get(&symbol).map_or_else(|| self.key(symbol), Box::as_ref)
    }

    /// What look-ups compare: an opaque identifier's body, or all of any other.
    pub fn body(&self, symbol: Symbol) -> &str {
        let Stored { class, family, .. } = self.stored[symbol.index()];
        match (family, class) {
            (Some(Family::Opaque), Class::Record) => opaque_word::body_of(self.key(symbol)),
            (Some(Family::Opaque), Class::Own(_)) => opaque::last_part(self.key(symbol)),
            _ => self.key(symbol),
        }
    }

    pub(crate) fn visibility(&self, symbol: Symbol) -> Visibility {
        self.stored[symbol.index()].visibility
    }

    /// Whether it is neither ignored nor a credential.
    pub fn is_shown(&self, symbol: Symbol) -> bool {
        self.visibility(symbol) == Visibility::Shown
    }

    pub fn has_secrets(&self) -> bool {
        self.has_secrets
    }

    pub fn is_secret(&self, symbol: Symbol) -> bool {
        self.visibility(symbol) == Visibility::Secret
    }

    /// The identifiers whose body starts with `head` and, after that, ends with `tail`.
    pub fn fitting<'a>(
        &'a self,
        family: Family,
        head: &'a str,
        tail: &'a str,
    ) -> impl Iterator<Item = Symbol> + 'a {
        let starting = || self.starting(family, head);
        let ending = || self.ending(family, tail);
        let range = match (head, tail) {
            (_, "") => starting(),
            ("", _) => ending(),
            _ => std::cmp::min_by_key(starting(), ending(), |range| range.len()),
        };
        let fits = move |&symbol: &Symbol| {
            self.body(symbol).strip_prefix(head).is_some_and(|rest| rest.ends_with(tail))
        };
        range.iter().copied().filter(fits)
    }

    /// Paths and URLs among which are all those that end so and have each of the folders.
    pub fn places_with<'a>(&self, end: &str, folders: impl Iterator<Item = &'a str>) -> &[Symbol] {
        let having = |folder: &str| {
            let all = self.by_folder.get_or_init(|| self.grouped_by_folder());
            all.get(&folder.to_ascii_lowercase()).map_or(&[][..], Vec::as_slice)
        };
        folders.fold(self.ending(Family::Place, end), |fewest, folder| match fewest.len() {
            0..=FEW => fewest,
            _ => std::cmp::min_by_key(fewest, having(folder), |places| places.len()),
        })
    }

    /// The opaque identifiers that differ from `body` by at most two substituted characters, or only
    /// after its first eight random ones. Some may be given twice.
    pub fn near<'a>(&'a self, body: &'a str) -> impl Iterator<Item = Symbol> + 'a {
        // Two substitutions leave one of three parts untouched.
        let [start, middle, end] = thirds(body);
        let middles = self.by_middle.get_or_init(|| self.sorted_by_middle());
        let wanted = FxBuildHasher.hash_one(middle) as u32;
        let same_middle = &middles[middles.partition_point(|&(hash, _)| hash < wanted)..];
        let same_middle = same_middle
            .iter()
            .take_while(move |(hash, _)| *hash == wanted)
            .map(|(_, symbol)| symbol);
        // A part that a great many ids share says nothing of which one was meant.
        let sharing = [self.starting(Family::Opaque, start), self.ending(Family::Opaque, end)];
        let sharing = sharing.into_iter().flat_map(|range| range.iter().take(FEW));
        let substituted = sharing.chain(same_middle.take(FEW)).filter(move |&&symbol| {
            let known = self.body(symbol);
            known.len() == body.len()
                && known.bytes().zip(body.bytes()).filter(|(a, b)| a != b).count() <= 2
        });
        let head = body.get(..opaque::eighth_random(body)).unwrap_or(body);
        let diverging = self.starting(Family::Opaque, head).iter();
        // A known short form of the same id is not another id.
        substituted
            .chain(diverging)
            .copied()
            .filter(move |&symbol| !body.starts_with(self.body(symbol)))
    }

    fn starting(&self, family: Family, head: &str) -> &[Symbol] {
        self.order(family, Side::Start).having(head, |symbol| self.body(symbol))
    }

    fn ending(&self, family: Family, tail: &str) -> &[Symbol] {
        self.order(family, Side::End).having(tail, |symbol| self.body(symbol))
    }

    fn order(&self, family: Family, side: Side) -> &Order {
        let bodies = || self.members(family).map(|symbol| (symbol, self.body(symbol)));
        self.orders[family as usize][side as usize].get_or_init(|| Order::new(side, bodies()))
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.stored.len() as u32).map(Symbol)
    }

    fn members(&self, family: Family) -> impl Iterator<Item = Symbol> {
        self.symbols().filter(move |symbol| self.stored[symbol.index()].family == Some(family))
    }

    fn grouped_by_folder(&self) -> FxHashMap<String, Vec<Symbol>> {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for symbol in self.members(Family::Place) {
            for folder in self.key(symbol).rsplit(['/', '\\']).skip(1) {
                let group = groups.entry(folder.to_ascii_lowercase()).or_default();
                group.extend((group.last() != Some(&symbol)).then_some(symbol));
            }
        }
        groups
    }

    fn sorted_by_middle(&self) -> Vec<(u32, Symbol)> {
        let long = self
            .members(Family::Opaque)
            .filter(|&symbol| self.body(symbol).len() >= SHORTEST_NEAR_MISS);
        let hashed = |symbol| (FxBuildHasher.hash_one(thirds(self.body(symbol))[1]) as u32, symbol);
        let mut order: Vec<_> = long.map(hashed).collect();
        order.sort_unstable();
        order
    }
}

fn thirds(body: &str) -> [&str; 3] {
    let [first, second] = [1, 2].map(|n| body.floor_char_boundary(body.len() * n / 3));
    [&body[..first], &body[first..second], &body[second..]]
}
