//! Decides which boundaries a reader should look at first.

use std::cmp::Reverse;

use crate::report::{Kind, Level, Report, Survival};

/// Gives each boundary its rank: by errors that a later call used, then all errors, warnings, and
/// identifiers that are gone, or only the `cited` ones. A prune ranks below an equal compaction.
pub(crate) fn rank(report: &mut Report, cited: bool) {
    let mut boundaries: Vec<_> =
        report.sessions.iter_mut().flat_map(|session| &mut session.boundaries).collect();
    boundaries.sort_by_cached_key(|boundary| {
        let survival = if cited { &boundary.survival_cited } else { &boundary.survival };
        let counts = survival.as_ref().map(Survival::all);
        let gone = counts.map(|counts| counts.lost + counts.truncated + counts.altered);
        let used = boundary.findings.iter().any(|f| f.used && f.level == Level::Error);
        let findings = boundary.finding_counts();
        Reverse((used, findings.error, findings.warning, boundary.kind != Kind::Prune, gone))
    });
    (1..).zip(boundaries).for_each(|(rank, boundary)| boundary.rank = rank);
}
