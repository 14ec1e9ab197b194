//! Follows one window's identifiers through the boundaries after it.

use std::collections::BTreeMap;

use compaudit_parsers::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::fate::Fates;
use crate::index::{Index, Symbol};
use crate::report::{Decay, DecayCounts, Fate};

/// How many boundaries a window is followed through, its own included.
const FOLLOWED: usize = 12;

/// What decay needs to remember of a boundary.
pub(super) struct Cohort {
    /// The identifiers before it, unless they are unknown.
    before: Option<Vec<Symbol>>,
    after: FxHashSet<Symbol>,
    kind: Kind,
}

impl Cohort {
    pub fn new(scope: &Scope<'_>, fates: &Fates) -> Self {
        let before = scope.before.live.iter().map(|live| scope.index.file(live.symbol));
        let new = scope.after.symbols().filter(|&symbol| scope.before.slot(symbol).is_none());
        let kept =
            fates.iter(scope).filter(|&(_, fate)| fate == Fate::Kept).map(|(live, _)| live.symbol);
        Self {
            before: scope.boundary.before.as_ref().map(|_| before.collect()),
            after: new.chain(kept).map(|symbol| scope.index.file(symbol)).collect(),
            kind: scope.boundary.kind,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Survivor,
    Reacquired,
    Unknown,
    Lost,
}

impl Status {
    fn after(self, symbol: Symbol, boundary: &Cohort) -> Self {
        match (self, boundary.after.contains(&symbol), boundary.kind) {
            (Self::Survivor, true, _) => Self::Survivor,
            (_, true, _) => Self::Reacquired,
            (Self::Lost, false, _) => Self::Lost,
            (_, false, Kind::Opaque) | (Self::Unknown, false, Kind::Prune) => Self::Unknown,
            _ => Self::Lost,
        }
    }

    fn count(self, counts: &mut DecayCounts) {
        counts.before += 1;
        counts.survivors += usize::from(self == Self::Survivor);
        counts.reacquired += usize::from(self == Self::Reacquired);
        counts.unknown += usize::from(self == Self::Unknown);
    }
}

/// The boundary and the later ones that its window is followed through, along the newest branch of
/// its own session.
pub(super) fn followed(index: &Index<'_>, position: usize) -> impl Iterator<Item = usize> {
    let end = index.session.owner(position).own().end;
    let next = move |&position: &usize| {
        index.branches.next(position).iter().copied().take_while(|&next| next < end).last()
    };
    std::iter::successors(Some(position), next).take(FOLLOWED)
}

/// One step for each of the boundaries that are [`followed`], whose cohorts must be given.
pub(super) fn of(
    position: usize,
    cohorts: &FxHashMap<usize, Cohort>,
    index: &Index<'_>,
) -> Option<Vec<Decay>> {
    let symbols = cohorts[&position].before.as_ref()?;
    let mut statuses = vec![Status::Survivor; symbols.len()];
    let step = |position: usize| {
        let (mut all, mut classes, cohort) =
            (DecayCounts::default(), BTreeMap::new(), &cohorts[&position]);
        for (status, &symbol) in statuses.iter_mut().zip(symbols) {
            *status = status.after(symbol, cohort);
            status.count(&mut all);
            status.count(classes.entry(index.class_name(symbol)).or_default());
        }
        let classes = classes.into_iter().map(|(name, counts)| (name.to_owned(), counts)).collect();
        Decay { boundary: index.session.owner(position).number(position), all, classes }
    };
    Some(followed(index, position).map(step).collect())
}
