//! Decides which boundaries a reader should look at first.

use std::cmp::Reverse;

use crate::report::{Kind, Report};

/// Gives each boundary its rank: by its leads, the strongest first, then by errors and warnings, and
/// then by the tokens read again. How many identifiers went plays no part, since one directory
/// listing can hold thousands. Of two that are equal so far, a compaction comes before a prune, and
/// the newer before the older.
pub(super) fn rank(report: &mut Report) {
    let mut boundaries: Vec<_> =
        report.sessions.iter_mut().flat_map(|session| &mut session.boundaries).collect();
    boundaries.sort_by_cached_key(|boundary| {
        let leads: Vec<_> = boundary.lead_kinds().map(Reverse).collect();
        let findings = boundary.finding_counts();
        let cost = boundary.cost.map_or(0, |cost| cost.reread_tokens);
        let is_compaction = boundary.kind != Kind::Prune;
        Reverse((leads, findings.error, findings.warning, cost, is_compaction, boundary.time))
    });
    (1..).zip(boundaries).for_each(|(rank, boundary)| boundary.rank = rank);
}
