//! Gives a few boundaries of a report their stories, or all their lists too.
//!
//! Which boundaries come first is known only when all have been audited, and every session's
//! identifiers together would not fit in memory. So the sessions of those few are read again.

use std::collections::BTreeSet;

use compaudit_parsers::{self as parsers, Depth, Discovery, Severity};
use rayon::prelude::*;

use super::session;
use crate::audit::Auditor;
use crate::index::{Extent, with_index};
use crate::report::{Boundary, Problem, Report, Session};
use crate::{Detail, Settings};

/// What a second reading adds to a report.
#[derive(Clone, Copy)]
pub(crate) enum Addition {
    Stories,
    /// Also the lists of the boundaries and of their sessions.
    Everything,
}

/// Adds to the boundaries with those ranks. `found` is the search that the report was made from.
/// Returns what went wrong.
pub(crate) fn add_detail(
    report: &mut Report,
    addition: Addition,
    ranks: &BTreeSet<usize>,
    found: &Discovery,
    settings: &Settings,
) -> Vec<Problem> {
    let is_wanted = |session: &&mut Session| {
        session.boundaries.iter().any(|boundary| ranks.contains(&boundary.rank))
    };
    let sessions = report.sessions.par_iter_mut().filter(is_wanted);
    let problems =
        sessions.filter_map(|session| read_again(session, addition, ranks, found, settings).err());
    problems.map(Problem::from).collect()
}

fn read_again(
    reported: &mut Session,
    addition: Addition,
    ranks: &BTreeSet<usize>,
    found: &Discovery,
    settings: &Settings,
) -> Result<(), parsers::Problem> {
    let wanted = reported.boundaries.iter_mut().filter(|boundary| ranks.contains(&boundary.rank));
    let mut wanted: Vec<_> = wanted.collect();
    let reading = found.sessions[reported.stored].read(Depth::Boundaries);
    let is_unchanged = |session: &&parsers::Session| {
        session.id == reported.id && wanted.iter().all(|boundary| is_still_in(session, boundary))
    };
    let Some(session) = reading.sessions.iter().find(is_unchanged) else {
        let cause = "the store changed during the scan, so the report lacks some of its detail";
        return Err(parsers::Problem::new(Severity::Damaged, &reported.source, cause));
    };
    with_index(session, &settings.extractor, Extent::Boundaries, |index| {
        let auditor = Auditor::new(index, settings);
        match addition {
            Addition::Stories => add_stories(&mut wanted, &auditor),
            Addition::Everything => add(wanted, &auditor)?,
        }
        Ok(())
    })?;
    if let Addition::Everything = addition {
        reported.files = Some(session::source_files(session));
        reported.timeline = Some(session::timeline(&session.whole()));
    }
    Ok(())
}

fn is_still_in(session: &parsers::Session, reported: &Boundary) -> bool {
    session.boundaries.get(reported.number - 1).is_some_and(|boundary| {
        boundary.stamp.time() == reported.time
            && reported.location == session.locate(boundary.stamp).into()
    })
}

/// Gives some boundaries of the auditor's session their stories and all their lists.
pub(super) fn add(
    mut boundaries: Vec<&mut Boundary>,
    auditor: &Auditor<'_>,
) -> Result<(), parsers::Problem> {
    add_stories(&mut boundaries, auditor);
    let positions: Vec<_> = boundaries.iter().map(|boundary| boundary.number - 1).collect();
    for (lists, boundary) in auditor.lists(&positions, Detail::Full)?.into_iter().zip(boundaries) {
        lists.add_to(boundary);
    }
    Ok(())
}

fn add_stories(boundaries: &mut [&mut Boundary], auditor: &Auditor<'_>) {
    boundaries.par_iter_mut().for_each(|boundary| {
        boundary.story = Some(auditor.story(boundary.number - 1, &boundary.leads));
    });
}
