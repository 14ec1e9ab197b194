//! The fate of each identifier of the window before a boundary.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use compaudit_parsers::Kind;
use rustc_hash::FxHashMap;

use super::damage::{Form, Found};
use super::windows::{Carriers, Live};
use super::{Scope, respelling};
use crate::index::Symbol;
use crate::report::{Carrier, Counts, Fate, IdentifierFate, Ratio, Survival};

/// One fate for each of [`Before::live`](super::windows::Before::live), in its order.
pub(super) struct Fates(Vec<Fate>);

impl Fates {
    pub fn new(scope: &Scope<'_>, damage: &Found) -> Self {
        let absent = if scope.boundary.kind == Kind::Opaque { Fate::Unknown } else { Fate::Lost };
        let plain = |live: &Live| scope.after.carriers(live.symbol).map_or(absent, |_| Fate::Kept);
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
        Self(fates)
    }

    /// The identifier's fate, if it counts.
    pub fn of(&self, scope: &Scope<'_>, symbol: Symbol) -> Option<Fate> {
        scope.before.slot(symbol).map(|slot| self.0[slot])
    }

    pub fn iter<'a>(
        &'a self,
        scope: &Scope<'a>,
    ) -> impl Iterator<Item = (&'a Live, Fate)> + use<'a> {
        scope.before.live.iter().zip(self.0.iter().copied())
    }

    pub fn survival(&self, scope: &Scope<'_>, wanted: impl Fn(&Live) -> bool) -> Survival {
        let mut by_class = FxHashMap::<_, Counts>::default();
        for (live, fate) in self.iter(scope).filter(|(live, _)| wanted(live)) {
            by_class.entry(scope.index.catalog.class(live.symbol)).or_default().count(fate);
        }
        let extractor = scope.index.extractor;
        let none = extractor.classes().into_iter().map(|name| (name, Counts::default()));
        let counted =
            by_class.into_iter().map(|(class, counts)| (extractor.class_name(class), counts));
        Survival(none.chain(counted).map(|(name, counts)| (name.to_owned(), counts)).collect())
    }

    pub fn carried_by(&self, scope: &Scope<'_>) -> BTreeMap<Carrier, usize> {
        let mut counts = BTreeMap::new();
        for carrier in self.iter(scope).flat_map(|(live, fate)| carriers(scope, live, fate)) {
            *counts.entry(carrier).or_default() += 1;
        }
        counts
    }

    pub fn by_age(&self, scope: &Scope<'_>) -> Option<[Ratio; 4]> {
        let mut quarters = [Ratio::default(); 4];
        for (live, fate) in self.iter(scope) {
            let quarter = (live.last_offset * 4 / scope.before.bytes.max(1)).min(3);
            quarters[quarter] += Ratio::new(usize::from(fate == Fate::Kept), 1);
        }
        (scope.boundary.before.is_some() && scope.boundary.kind != Kind::Opaque).then_some(quarters)
    }

    pub fn never_reached_summariser(&self, scope: &Scope<'_>) -> Option<usize> {
        let unseen =
            self.iter(scope).filter(|(live, fate)| *fate == Fate::Lost && !live.reached_summariser);
        scope.boundary.before.as_ref().and(scope.boundary.summariser_limit).map(|_| unseen.count())
    }

    /// Each identifier, most recently seen first.
    pub fn list(&self, scope: &Scope<'_>) -> Vec<IdentifierFate> {
        let mut order: Vec<_> = self.iter(scope).collect();
        order.sort_by_key(|(live, _)| Reverse(live.last_offset));
        let identifier = |(live, fate): (&Live, Fate)| IdentifierFate {
            class: scope.index.class_name(live.symbol).to_owned(),
            text: scope.index.spelling(live.symbol),
            cited: live.cited,
            fate,
            carried_by: carriers(scope, live, fate).collect(),
            reached_summariser: scope.boundary.summariser_limit.map(|_| live.reached_summariser),
            last_seen: scope.index.locate_mention(live.last_entry, live.symbol),
        };
        order.into_iter().map(identifier).collect()
    }
}

fn carriers(scope: &Scope<'_>, live: &Live, fate: Fate) -> impl Iterator<Item = Carrier> + use<> {
    // The extractor skips an id that touches an ellipsis. If such an id is whole, it is kept, and
    // the summary is what carries it.
    let trailing_off = (fate == Fate::Kept).then_some(Carriers::SUMMARY);
    scope.after.carriers(live.symbol).or(trailing_off).unwrap_or_default().iter()
}
