//! Adds what was spared to a few boundaries of a report, by auditing their sessions again.
//!
//! Which boundaries come first is known only when all have been audited, and every session's
//! identifiers and summaries together would not fit in memory.

use std::collections::BTreeSet;

use compaudit_parsers::{Depth, Discovery};
use rayon::prelude::*;

use super::session;
use crate::Settings;
use crate::report::{Boundary, Problem, Report, Session};

/// Gives the boundaries with those ranks, and their sessions, all that these settings show. `found` is
/// the search that the report was made from. Returns what went wrong.
pub(crate) fn add_detail(
    report: &mut Report,
    ranks: &BTreeSet<usize>,
    found: &Discovery,
    settings: &Settings,
) -> Vec<Problem> {
    let wanted =
        |session: &&mut Session| session.boundaries.iter().any(|b| ranks.contains(&b.rank));
    let sessions = report.sessions.par_iter_mut().filter(wanted);
    sessions.filter_map(|session| add_to(session, ranks, found, settings).err()).collect()
}

fn add_to(
    counted: &mut Session,
    ranks: &BTreeSet<usize>,
    found: &Discovery,
    settings: &Settings,
) -> Result<(), Problem> {
    let changed = || {
        let cause = "the store changed during the scan, so the report lacks some of its detail";
        compaudit_parsers::Problem::new(
            compaudit_parsers::Severity::Damaged,
            &counted.source,
            cause,
        )
    };
    let reading = found.sessions[counted.stored].read(Depth::Boundaries);
    let again = reading.sessions.iter().find(|own| own.id == counted.id).ok_or_else(changed)?;
    let mut wanted: Vec<_> =
        counted.boundaries.iter_mut().filter(|own| ranks.contains(&own.rank)).collect();
    let positions: Vec<_> = wanted.iter().map(|boundary| boundary.number - 1).collect();
    let is_still_there = |(boundary, &position): (&&mut Boundary, &usize)| {
        again.boundaries.get(position).is_some_and(|own| own.key == boundary.lineage.key)
    };
    if !wanted.iter().zip(&positions).all(is_still_there) {
        return Err(changed().into());
    }
    let mut full = session::audit_some(again, &positions, settings)?;
    for (boundary, same) in wanted.iter_mut().zip(&mut full.boundaries) {
        if !boundary.lineage.counted {
            (boundary.survival, boundary.survival_cited) =
                (same.survival.take(), same.survival_cited.take());
            boundary.cost = same.cost;
        }
        boundary.identifiers = same.identifiers.take();
        boundary.summary = same.summary.take();
        boundary.open_work = same.open_work.take();
        boundary.decay = same.decay.take();
        boundary.aftermath.later_messages = std::mem::take(&mut same.aftermath.later_messages);
    }
    (counted.files, counted.timeline) = (full.files, full.timeline);
    Ok(())
}
