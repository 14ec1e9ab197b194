//! The hex ids that a tool or the user had already cut, so that a summary only repeats them.
//!
//! They matter only for a cut that nothing fits, which is rare, so they are found on first use.

use compaudit_parsers::{Entry, Role};
use rustc_hash::FxHashMap;

use super::Index;
use super::seen::{FirstSeen, Moment};
use crate::identifier::ellipsis;

impl Index<'_> {
    /// Whether a tool or the user had written that [spelling](ellipsis::cut_hex) on the branch, up
    /// to that boundary.
    pub fn was_given(&self, position: usize, cut: &str) -> bool {
        let GivenCuts { numbers, first } = self.given_cuts.get_or_init(|| GivenCuts::new(self));
        let number = numbers.get(cut);
        number.is_some_and(|&number| first.by(Moment::before(position), number, &self.branches))
    }
}

pub(super) struct GivenCuts {
    numbers: FxHashMap<String, usize>,
    first: FirstSeen,
}

impl GivenCuts {
    fn new(index: &Index<'_>) -> Self {
        let Index { session, branches, .. } = index;
        let mut numbers = FxHashMap::default();
        let mut sightings = Vec::new();
        let mut entries = FirstSeen::new(session.entries.len());
        for (moment, window) in Moment::with_additions(session) {
            let given = window.iter().filter(|&id| is_given(&session.entries[id]));
            for id in given.filter(|id| entries.add(moment, id.index(), branches)) {
                for cut in ellipsis::cuts(&index.without_own_text(id)) {
                    let next = numbers.len();
                    sightings.push((moment, *numbers.entry(cut).or_insert(next)));
                }
            }
        }
        let mut first = FirstSeen::new(numbers.len());
        for (moment, number) in sightings {
            first.add(moment, number, branches);
        }
        Self { numbers, first }
    }
}

/// Whether a tool or the user wrote the entry, and so none of its cuts is the model's.
pub(super) fn is_given(entry: &Entry) -> bool {
    matches!(entry.role, Role::User | Role::ToolOutput { .. } | Role::File(_) | Role::SkillBody(_))
}
