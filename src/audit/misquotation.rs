//! Words that a summary gives as the user's, although the user never wrote them.

use rustc_hash::FxHashSet;

use super::{Scope, SummaryText};
use crate::report::{Excerpt, Location};

/// A quotation that is not the user's.
pub(crate) struct Misquotation {
    /// With credentials masked.
    pub text: String,
    pub place: (Location, Excerpt),
    /// Where the assistant wrote it. `None` if it is from the harness's request for the summary.
    pub written_at: Option<Location>,
}

/// Each wording once. There is none if some history is missing, since the user may have said it there.
pub(super) fn find(scope: &Scope<'_>, summary: &[SummaryText]) -> Vec<Misquotation> {
    let is_damaged = scope.session.owner(scope.position).about.damaged;
    if is_damaged || !scope.index.branches.is_complete(scope.position) {
        return Vec::new();
    }
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for part in summary.iter().filter(|part| part.by_model) {
        let all = scope.index.misattributions(part.entry).iter();
        found.extend(all.filter(|own| seen.insert(&part.text[own.span.clone()])).map(|own| {
            Misquotation {
                text: scope.index.mask(&part.text[own.span.clone()]),
                place: part.place(own.span.clone()),
                written_at: own.written_at.map(|entry| scope.index.locate(entry)),
            }
        }));
    }
    found
}
