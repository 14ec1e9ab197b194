//! The fate of each identifier of the window before a boundary.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use compaudit_parsers::Kind;
use rustc_hash::FxHashMap;

use super::damage::{Form, Found};
use super::windows::{Carriers, Live};
use super::{Reach, Scope, respelling};
use crate::index::Symbol;
use crate::report::{Boundary, Carrier, Counts, Fate, IdentifierFate, Ratio, Survival};

/// One fate for each of [`Before::live`](super::windows::Before::live), in its order.
pub(super) struct Fates {
    fates: Vec<Fate>,
    /// What the compaction alone did to those that are kept only through compaudit's own text.
    unaided: FxHashMap<Symbol, Fate>,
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
        let mut unaided = FxHashMap::default();
        for (live, fate) in scope.before.live.iter().zip(&mut fates) {
            if *fate > Fate::Respelled && supplied(scope, live).is_some() {
                unaided.insert(live.symbol, std::mem::replace(fate, Fate::Kept));
            }
        }
        Self { fates, unaided }
    }

    /// The identifier's fate, if it counts.
    pub fn of(&self, scope: &Scope<'_>, symbol: Symbol) -> Option<Fate> {
        scope.before.slot(symbol).map(|slot| self.fates[slot])
    }

    /// The same, had compaudit said nothing.
    pub fn unaided(&self, scope: &Scope<'_>, symbol: Symbol) -> Option<Fate> {
        let slot = scope.before.slot(symbol)?;
        Some(*self.unaided.get(&scope.before.live[slot].symbol).unwrap_or(&self.fates[slot]))
    }

    fn is_restored(&self, live: &Live) -> bool {
        self.unaided.contains_key(&live.symbol)
    }

    pub fn iter<'a>(
        &'a self,
        scope: &Scope<'a>,
    ) -> impl Iterator<Item = (&'a Live, Fate)> + use<'a> {
        scope.before.live.iter().zip(self.fates.iter().copied())
    }

    /// Fills in what a boundary's report says of its identifiers.
    pub fn report(&self, scope: &Scope<'_>, report: &mut Boundary) {
        if scope.boundary.before.is_some() {
            let cited = self.survival(scope, |live| live.cited);
            report.findable = (scope.boundary.kind != Kind::Opaque).then(|| cited.all().findable());
            (report.survival, report.survival_cited) =
                (Some(self.survival(scope, |_| true)), Some(cited));
        }
        report.carried_by = self.carried_by(scope);
        report.survival_by_age = self.by_age(scope);
        report.never_reached_summariser = self.never_reached_summariser(scope);
        report.identifiers = (scope.reach >= Reach::Identifiers).then(|| self.list(scope));
    }

    fn survival(&self, scope: &Scope<'_>, wanted: impl Fn(&Live) -> bool) -> Survival {
        let mut by_class = FxHashMap::<_, Counts>::default();
        for (live, fate) in self.iter(scope).filter(|(live, _)| wanted(live)) {
            let counts = by_class.entry(scope.index.catalog.class(live.symbol)).or_default();
            counts.count(fate);
            counts.restored += usize::from(self.is_restored(live));
        }
        let extractor = scope.index.extractor;
        let none = extractor.classes().into_iter().map(|name| (name, Counts::default()));
        let counted =
            by_class.into_iter().map(|(class, counts)| (extractor.class_name(class), counts));
        Survival(none.chain(counted).map(|(name, counts)| (name.to_owned(), counts)).collect())
    }

    fn carried_by(&self, scope: &Scope<'_>) -> BTreeMap<Carrier, usize> {
        let mut counts = BTreeMap::new();
        for carrier in self.iter(scope).flat_map(|(live, fate)| self.carriers(scope, live, fate)) {
            *counts.entry(carrier).or_default() += 1;
        }
        counts
    }

    fn by_age(&self, scope: &Scope<'_>) -> Option<[Ratio; 4]> {
        let mut quarters = [Ratio::default(); 4];
        for (live, fate) in self.iter(scope) {
            let quarter = (live.last_offset * 4 / scope.before.bytes.max(1)).min(3);
            quarters[quarter] += Ratio::new(usize::from(fate == Fate::Kept), 1);
        }
        (scope.boundary.before.is_some() && scope.boundary.kind != Kind::Opaque).then_some(quarters)
    }

    fn never_reached_summariser(&self, scope: &Scope<'_>) -> Option<usize> {
        let unseen =
            self.iter(scope).filter(|(live, fate)| *fate == Fate::Lost && !live.reached_summariser);
        scope.boundary.before.as_ref().and(scope.boundary.summariser_limit).map(|_| unseen.count())
    }

    /// Each identifier, most recently seen first.
    fn list(&self, scope: &Scope<'_>) -> Vec<IdentifierFate> {
        let mut order: Vec<_> = self.iter(scope).collect();
        order.sort_by_key(|(live, _)| Reverse(live.last_offset));
        let identifier = |(live, fate): (&Live, Fate)| IdentifierFate {
            class: scope.index.class_name(live.symbol).to_owned(),
            text: scope.index.spelling(live.symbol),
            spellings: scope
                .before
                .spellings(live)
                .skip(1)
                .map(|own| scope.index.spelling(own))
                .collect(),
            cited: live.cited,
            fate,
            restored: self.is_restored(live),
            carried_by: self.carriers(scope, live, fate).collect(),
            reached_summariser: scope.boundary.summariser_limit.map(|_| live.reached_summariser),
            last_seen: scope.index.locate_mention(live.last.0, live.last.1),
        };
        order.into_iter().map(identifier).collect()
    }

    fn carriers(
        &self,
        scope: &Scope<'_>,
        live: &Live,
        fate: Fate,
    ) -> impl Iterator<Item = Carrier> + use<> {
        let present = scope.before.spellings(live).filter_map(|own| scope.after.carriers(own));
        let restored = || supplied(scope, live).filter(|_| self.is_restored(live));
        // The extractor skips an id that touches an ellipsis. If such an id is whole, it is kept,
        // and the summary is what carries it.
        let trailing_off = (fate == Fate::Kept).then_some(Carriers::SUMMARY);
        present
            .reduce(Carriers::union)
            .or_else(restored)
            .or(trailing_off)
            .unwrap_or_default()
            .iter()
    }
}

/// Where compaudit's own text has the identifier. Any spelling counts, since a brief shortens paths.
fn supplied(scope: &Scope<'_>, live: &Live) -> Option<Carriers> {
    let spellings = scope.index.spellings(live.symbol);
    spellings.filter_map(|own| scope.after.supplied(own)).reduce(Carriers::union)
}
