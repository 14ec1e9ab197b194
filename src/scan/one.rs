//! The report on one session, with all its lists for the boundaries that will be shown.

use compaudit_parsers::{Problem, Session};

use super::session::{self, AuditedSession, Digests};
use super::{Selection, lists, merge, ranked};
use crate::audit::Auditor;
use crate::index::{Extent, with_index};
use crate::report::Report;
use crate::{Detail, Settings};

/// Audits every boundary, and gives so many by rank their lists. The report has the session even if
/// that has no boundary.
pub(crate) fn audit_session(
    session: &Session,
    listed: usize,
    settings: &Settings,
) -> Result<Report, Problem> {
    described(session, settings, |auditor| {
        let all = Vec::from_iter(0..session.boundaries.len());
        let audited = AuditedSession::with(
            &session.whole(),
            session::boundaries(auditor, &all, Detail::Counts)?,
        );
        let mut report = merge(vec![audited], Vec::new(), settings, &Selection::default());
        let boundaries = report.sessions.iter_mut().flat_map(|session| &mut session.boundaries);
        let wanted = boundaries.filter(|boundary| boundary.rank <= listed);
        lists::add(wanted.map(|boundary| (boundary.number - 1, boundary)).collect(), auditor)?;
        if session.boundaries.is_empty() {
            report.sessions.push(AuditedSession::with(&session.whole(), Vec::new()).about);
        }
        Ok(report)
    })
}

/// Audits only the boundary at that position, with all its lists.
pub(crate) fn audit_boundary(
    session: &Session,
    position: usize,
    settings: &Settings,
) -> Result<Report, Problem> {
    described(session, settings, |auditor| {
        let audited = AuditedSession::with(
            &session.whole(),
            session::boundaries(auditor, &[position], Detail::Full)?,
        );
        Ok(ranked(vec![audited], Vec::new(), settings))
    })
}

/// The report that `audit` gives, with the session's timeline and digests.
fn described(
    session: &Session,
    settings: &Settings,
    audit: impl FnOnce(&Auditor<'_>) -> Result<Report, Problem> + Send,
) -> Result<Report, Problem> {
    let audit = || {
        with_index(session, &settings.extractor, Extent::Boundaries, |index| {
            audit(&Auditor::new(index, settings))
        })
    };
    let (report, files) = rayon::join(audit, || Digests::of(session).files_of(&session.whole()));
    let mut report = report?;
    if let Some(described) = report.sessions.first_mut() {
        described.files = Some(files);
        // A long session's timeline is large, so it is made once the index has gone.
        described.timeline = Some(session::timeline(&session.whole()));
    }
    Ok(report)
}
