//! The entries that each boundary is the first on its branch to meet.

use compaudit_parsers::{Session, Window};

use super::Index;
use super::seen::{FirstSeen, Moment};

/// Only boundaries that others follow are worked out ahead. Each of a thousand rewound compactions
/// is the first on its branch to meet nearly all of the history.
pub(super) struct Arrivals {
    met: FirstSeen,
    followed: Vec<Option<Window>>,
}

impl Index<'_> {
    /// The entries of the window before that were before no earlier boundary on its branch.
    pub fn arrivals(&self, position: usize) -> Window {
        let Arrivals { met, followed } = self.arrivals.get_or_init(|| Arrivals::new(self));
        followed[position].clone().unwrap_or_else(|| {
            let previous = self.branches.previous(position);
            let (new, moment) =
                (unshared(self.session, previous, position), Moment::before(position));
            if previous.is_none() {
                return new;
            }
            new.iter().filter(|id| !met.by(moment, id.index(), &self.branches)).collect()
        })
    }
}

impl Arrivals {
    fn new(index: &Index<'_>) -> Self {
        let Index { session, branches, .. } = index;
        let mut met = FirstSeen::new(session.entries.len());
        let arrivals = |position| {
            (!branches.next(position).is_empty()).then(|| {
                let new = unshared(session, branches.previous(position), position);
                let moment = Moment::before(position);
                new.iter().filter(|id| met.add(moment, id.index(), branches)).collect()
            })
        };
        let followed = (0..session.boundaries.len()).map(arrivals).collect();
        Self { met, followed }
    }
}

/// What of the window before a boundary may not have been before an earlier one.
pub(super) fn unshared(session: &Session, earlier: Option<usize>, position: usize) -> Window {
    let before = |position: usize| session.boundaries[position].before.as_ref();
    match (before(position), earlier.and_then(before)) {
        (Some(own), Some(earlier)) => own.beyond(earlier),
        (own, _) => own.cloned().unwrap_or_default(),
    }
}
