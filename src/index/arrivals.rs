//! The entries that each boundary is the first on its branch to meet.

use compaudit_parsers::{EntryId, Session, Window};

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
            let new = newcomers(self.session, position);
            if self.branches.previous(position).is_none() {
                return new;
            }
            let moment = Moment::before(position);
            new.iter().filter(|id| !met.by(moment, id.index(), &self.branches)).collect()
        })
    }

    /// Whether the entry was in the window before an earlier boundary on this one's branch.
    pub fn was_met_earlier(&self, position: usize, id: EntryId) -> bool {
        self.branches.previous(position).is_some_and(|previous| {
            let Arrivals { met, .. } = self.arrivals.get_or_init(|| Arrivals::new(self));
            met.by(Moment::before(previous), id.index(), &self.branches)
        })
    }
}

impl Arrivals {
    fn new(index: &Index<'_>) -> Self {
        let Index { session, branches, .. } = index;
        let mut met = FirstSeen::new(session.entries.len());
        let arrivals = |position| {
            (!branches.next(position).is_empty()).then(|| {
                let new = newcomers(session, position);
                let moment = Moment::before(position);
                new.iter().filter(|id| met.add(moment, id.index(), branches)).collect()
            })
        };
        let followed = (0..session.boundaries.len()).map(arrivals).collect();
        Self { met, followed }
    }
}

/// The entries of the window before a boundary that have joined the context since the window
/// before the previous one, in order.
pub(crate) fn newcomers(session: &Session, position: usize) -> Window {
    let boundary = &session.boundaries[position];
    let Some(previous) = boundary.previous.index() else { return boundary.run_up.added.clone() };
    let has_left = boundary.run_up.dropped.membership();
    let carried = session.boundaries[previous].change.added.iter().filter(|&id| !has_left(id));
    carried.chain(boundary.run_up.added.iter()).collect()
}
