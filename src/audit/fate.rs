//! The fate of each identifier of the window before a boundary.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use compaudit_parsers::Kind;
use rustc_hash::FxHashMap;

use super::damage::{Form, Found};
use super::windows::{Carriers, Live};
use super::{Scope, respelling};
use crate::identifier::Class;
use crate::index::Symbol;
use crate::report::{Carrier, Counts, Fate, IdentifierFate, Ratio, Survival};

/// The sums of the fates at one boundary.
pub(crate) struct Survivors {
    pub all: Survival,
    pub cited: Survival,
    pub carried_by: BTreeMap<Carrier, usize>,
    /// Only for a summary that can be read, or a reset.
    pub by_age: Option<[Ratio; 4]>,
    /// Only where the harness cuts the summariser's input.
    pub never_reached_summariser: Option<usize>,
}

/// What became of one identifier that is followed through a session.
pub(crate) struct FollowedFate {
    pub symbol: Symbol,
    pub fate: Fate,
    pub carried_by: Vec<Carrier>,
    pub reached_summariser: Option<bool>,
}

/// One fate for each of [`Before::live`](super::windows::Before::live), in its order.
pub(super) struct Fates {
    fates: Vec<Fate>,
    /// By their place there, those that are kept only through compaudit's own text.
    restored: FxHashMap<usize, Restored>,
}

struct Restored {
    /// What the compaction alone did to it.
    unaided: Fate,
    carriers: Carriers,
}

impl Fates {
    pub fn new(scope: &Scope<'_>, damage: &Found) -> Self {
        let absent = if scope.boundary.kind == Kind::Opaque { Fate::Unknown } else { Fate::Lost };
        let is_present = |symbol| scope.after.carriers(symbol).is_some();
        let plain =
            |live| if scope.before.spellings(live).any(is_present) { Fate::Kept } else { absent };
        let mut fates: Vec<_> = scope.before.live.iter().map(plain).collect();
        let mut improve = |symbol: Symbol, fate: Fate| {
            if let Some(slot) = scope.before.slot(symbol) {
                fates[slot] = fates[slot].min(fate);
            }
        };
        damage.whole.iter().for_each(|&symbol| improve(symbol, Fate::Kept));
        respelling::each(scope, &damage.spellings, |symbol| improve(symbol, Fate::Respelled));
        for &(symbol, form) in &damage.originals {
            improve(symbol, if form == Form::Altered { Fate::Altered } else { Fate::Truncated });
        }
        // Any spelling restores it, since a brief shortens paths.
        let mut restored = FxHashMap::<_, Restored>::default();
        for (symbol, carriers) in scope.after.supplied() {
            let Some(slot) = scope.before.slot(symbol) else { continue };
            if let Some(already) = restored.get_mut(&slot) {
                already.carriers = already.carriers.union(carriers);
            } else if fates[slot] > Fate::Respelled {
                restored.insert(slot, Restored { unaided: fates[slot], carriers });
                fates[slot] = Fate::Kept;
            }
        }
        Self { fates, restored }
    }

    /// The identifier's fate, if it counts.
    pub fn of(&self, scope: &Scope<'_>, symbol: Symbol) -> Option<Fate> {
        scope.before.slot(symbol).map(|slot| self.fates[slot])
    }

    /// The same, had compaudit said nothing.
    pub fn unaided(&self, scope: &Scope<'_>, symbol: Symbol) -> Option<Fate> {
        let slot = scope.before.slot(symbol)?;
        Some(self.restored.get(&slot).map_or(self.fates[slot], |restored| restored.unaided))
    }

    pub fn iter<'a>(
        &'a self,
        scope: &'a Scope<'_>,
    ) -> impl Iterator<Item = (&'a Live, Fate)> + use<'a> {
        scope.before.live.iter().zip(self.fates.iter().copied())
    }

    /// The sums, unless the window before is unknown.
    pub fn survivors(&self, scope: &Scope<'_>) -> Option<Survivors> {
        let Scope { boundary, before, .. } = scope;
        boundary.before.as_ref()?;
        let unseen =
            self.iter(scope).filter(|(live, fate)| *fate == Fate::Lost && !live.reached_summariser);
        let has_ages = boundary.is_compaction() && boundary.kind != Kind::Opaque;
        Some(Survivors {
            all: self.survival(scope, &before.kept.all, |_| true),
            cited: self.survival(scope, &before.kept.cited, |live| live.cited),
            carried_by: self.carried_by(scope),
            by_age: has_ages.then(|| self.by_age(scope)),
            never_reached_summariser: boundary.summariser_limit.map(|_| unseen.count()),
        })
    }

    /// `kept` counts the wanted identifiers that have no place among these.
    fn survival(
        &self,
        scope: &Scope<'_>,
        kept: &FxHashMap<Class, usize>,
        is_wanted: impl Fn(&Live) -> bool,
    ) -> Survival {
        let all_kept = |count| Counts { before: count, kept: count, ..Counts::default() };
        let mut by_class: FxHashMap<_, _> =
            kept.iter().map(|(&class, &count)| (class, all_kept(count))).collect();
        for (slot, (live, fate)) in self.iter(scope).enumerate() {
            if is_wanted(live) {
                let counts = by_class.entry(scope.index.catalog.class(live.symbol)).or_default();
                counts.count(fate);
                counts.restored += usize::from(self.restored.contains_key(&slot));
            }
        }
        let extractor = scope.index.extractor;
        let none = extractor.classes().into_iter().map(|name| (name, Counts::default()));
        let counted =
            by_class.into_iter().map(|(class, counts)| (extractor.class_name(class), counts));
        Survival(none.chain(counted).map(|(name, counts)| (name.to_owned(), counts)).collect())
    }

    fn carried_by(&self, scope: &Scope<'_>) -> BTreeMap<Carrier, usize> {
        let mut counts = BTreeMap::from_iter(scope.before.kept.carried_by.clone());
        counts.retain(|_, count| *count > 0);
        for carrier in (0..self.fates.len()).flat_map(|slot| self.carriers(scope, slot).iter()) {
            *counts.entry(carrier).or_default() += 1;
        }
        counts
    }

    fn by_age(&self, scope: &Scope<'_>) -> [Ratio; 4] {
        let mut quarters = [Ratio::default(); 4];
        for (last, fate) in self.iter(scope).filter_map(|(live, fate)| Some((live.last?, fate))) {
            let quarter = (last.offset * 4 / scope.before.bytes.max(1)).min(3);
            quarters[quarter] += Ratio::new(usize::from(fate == Fate::Kept), 1);
        }
        quarters
    }

    /// Each identifier, most recently seen first. The scope must have the whole windows.
    pub fn list(&self, scope: &Scope<'_>) -> Vec<IdentifierFate> {
        let Scope { index, before, boundary, .. } = scope;
        let slots = before.live.iter().enumerate();
        let mut order: Vec<_> =
            slots.filter_map(|(slot, live)| Some((slot, live, live.last?))).collect();
        order.sort_by_key(|(.., last)| Reverse(last.offset));
        let identifiers = order.into_iter().map(|(slot, live, last)| IdentifierFate {
            class: index.class_name(live.symbol).to_owned(),
            text: index.spelling(live.symbol),
            spellings: before
                .spellings(live)
                .skip(1)
                .map(|symbol| index.spelling(symbol))
                .collect(),
            cited: live.cited,
            fate: self.fates[slot],
            restored: self.restored.contains_key(&slot),
            carried_by: self.carriers(scope, slot).iter().collect(),
            reached_summariser: boundary.summariser_limit.map(|_| live.reached_summariser),
            last_seen: index.locate_mention(last.entry, last.symbol),
        });
        identifiers.collect()
    }

    /// The fate of each of the symbols that counts.
    pub fn of_each(&self, scope: &Scope<'_>, symbols: &[Symbol]) -> Vec<FollowedFate> {
        let followed = |&symbol: &Symbol| {
            let slot = scope.before.slot(symbol)?;
            let reached_summariser = scope.before.live[slot].reached_summariser;
            Some(FollowedFate {
                symbol,
                fate: self.fates[slot],
                carried_by: self.carriers(scope, slot).iter().collect(),
                reached_summariser: scope.boundary.summariser_limit.map(|_| reached_summariser),
            })
        };
        symbols.iter().filter_map(followed).collect()
    }

    fn carriers(&self, scope: &Scope<'_>, slot: usize) -> Carriers {
        if self.fates[slot] != Fate::Kept {
            return Carriers::default();
        }
        if let Some(restored) = self.restored.get(&slot) {
            return restored.carriers;
        }
        let spellings = scope.before.spellings(&scope.before.live[slot]);
        let present = spellings.filter_map(|symbol| scope.after.carriers(symbol));
        // The extractor skips an id that touches an ellipsis. If such an id is whole, it is kept,
        // and the summary is what carries it.
        present.reduce(Carriers::union).unwrap_or(Carriers::SUMMARY)
    }
}
