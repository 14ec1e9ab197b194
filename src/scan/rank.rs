//! Decides which boundaries a reader should look at first.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::report::{Boundary, LeadKind, Level, Report, Subject};

/// How much a boundary calls for a look; the fields count in their order. How many identifiers went
/// plays no part, since one directory listing can hold thousands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    /// The kinds of lead that show work going wrong, the strongest first.
    harm: Vec<Reverse<LeadKind>>,
    /// Whether the summary failed, or puts words into the user's mouth.
    has_bad_summary: bool,
    errors: usize,
    other_leads: Vec<Reverse<LeadKind>>,
    warnings: usize,
    cost: u64,
    is_compaction: bool,
    time: Option<Timestamp>,
}

pub(super) fn rank(report: &mut Report) {
    let mut boundaries: Vec<_> =
        report.sessions.iter_mut().flat_map(|session| &mut session.boundaries).collect();
    boundaries.sort_by_cached_key(|boundary| Reverse(Weight::of(boundary)));
    (1..).zip(boundaries).for_each(|(rank, boundary)| boundary.rank = rank);
}

impl Weight {
    fn of(boundary: &Boundary) -> Self {
        let leads = boundary.lead_kinds().map(Reverse);
        let (harm, other_leads) = leads.partition(|kind| kind.0.shows_harm());
        let findings = boundary.finding_counts();
        let has_bad_summary = boundary.findings.iter().any(|finding| {
            finding.level > Level::Note
                && matches!(finding.rule.subject(), Subject::Summary | Subject::Quotation)
        });
        Self {
            harm,
            has_bad_summary,
            errors: findings.error,
            other_leads,
            warnings: findings.warning,
            cost: boundary.cost.map_or(0, |cost| cost.reread_tokens),
            is_compaction: boundary.is_compaction(),
            time: boundary.time,
        }
    }
}
