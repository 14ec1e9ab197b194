//! The entries that each boundary is the first on its branch to meet.

use compaudit_parsers::Window;

use super::Index;
use super::seen::{FirstSeen, Moment};

impl Index<'_> {
    /// The entries of the window before that were before no earlier boundary on its branch.
    pub fn arrivals(&self, position: usize) -> &Window {
        &self.arrivals.get_or_init(|| of_each_boundary(self))[position]
    }
}

fn of_each_boundary(index: &Index<'_>) -> Vec<Window> {
    let Index { session, branches, .. } = index;
    let (mut met, none) = (FirstSeen::new(session.entries.len()), Window::default());
    let before = |position: usize| session.boundaries[position].before.as_ref().unwrap_or(&none);
    let arrivals = |position| {
        let previous = branches.previous(position);
        // The first boundary of a branch meets all, and need not be noted if it is also the last.
        if previous.is_none() && branches.next(position).is_empty() {
            return before(position).clone();
        }
        let new = before(position).beyond(previous.map_or(&none, before));
        new.iter().filter(|id| met.add(Moment::before(position), id.index(), branches)).collect()
    };
    (0..session.boundaries.len()).map(arrivals).collect()
}
