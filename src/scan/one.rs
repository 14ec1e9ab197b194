//! The report on one session, with no more worked out than will be shown.

use compaudit_parsers::{Problem, Session};

use super::rank::rank;
use super::{merge, session};
use crate::Settings;
use crate::audit::Reach;
use crate::index::{Extent, Index, if_text_was_read};
use crate::report::{self, Report, Versions};

/// Which of a session's boundaries an output tells of.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Focus {
    All,
    /// The one at this position. The report has no other.
    One(usize),
    /// So many by rank. Of the others, the report has only what ranks them.
    First(usize),
}

/// The report lists the session even if it has no boundary.
pub(crate) fn audit_one(
    session: &Session,
    settings: &Settings,
    focus: Focus,
) -> Result<Report, Problem> {
    let mut report = match focus {
        Focus::One(position) => {
            let audited = session::audit_some(session, &[position], settings)?;
            let mut report =
                Report::new(Versions::of(&settings.extractor), vec![audited], Vec::new());
            rank(&mut report);
            report
        }
        Focus::First(count) if count < session.boundaries.len() => first(session, settings, count)?,
        _ => alone(session::audit(session, settings)?, settings),
    };
    if session.boundaries.is_empty() {
        report.sessions.push(session::in_full(session, Vec::new));
    }
    Ok(report)
}

fn alone(session: report::Session, settings: &Settings) -> Report {
    merge(vec![(vec![session], Vec::new())], settings, &[])
}

fn first(session: &Session, settings: &Settings, count: usize) -> Result<Report, Problem> {
    let index = || Index::new(session, &settings.extractor, Extent::Boundaries);
    let (index, described) = rayon::join(index, || session::in_full(session, Vec::new));
    let all = Vec::from_iter(0..session.boundaries.len());
    let boundaries = session::boundaries(&index, &all, settings, Reach::Rank);
    let mut report = alone(report::Session { boundaries, ..described }, settings);
    let boundaries = report.sessions.iter_mut().flat_map(|own| &mut own.boundaries);
    let first: Vec<_> = boundaries.filter(|boundary| boundary.rank <= count).collect();
    let positions: Vec<_> = first.iter().map(|boundary| boundary.number - 1).collect();
    let audited = session::boundaries(&index, &positions, settings, Reach::of(settings));
    for (ranked, audited) in first.into_iter().zip(audited) {
        *ranked = report::Boundary { rank: ranked.rank, ..audited };
    }
    if_text_was_read(session, report)
}
