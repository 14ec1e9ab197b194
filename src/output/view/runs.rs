//! The rows of a table of boundaries. A sliding window has a boundary at most turns, so a run of its
//! slides is one row.

use rustc_hash::FxHashMap;

use crate::report::{Boundary, Report, Session};

pub(crate) struct Listed<'a> {
    pub session: &'a Session,
    pub boundary: &'a Boundary,
    /// How many other slides it stands for.
    pub more: usize,
}

/// The first in that order stands for its run. A slide that has something to say, or that
/// `stands_alone`, has a row of its own.
pub(crate) fn fold<'a>(
    report: &Report,
    ordered: &[(&'a Session, &'a Boundary)],
    stands_alone: impl Fn(&Boundary) -> bool,
) -> Vec<Listed<'a>> {
    let all_runs = report.sessions.iter().flat_map(|session| {
        session.boundaries.chunk_by(|earlier, later| earlier.sliding && later.sliding)
    });
    let mut run_by_rank = FxHashMap::default();
    for (number, run) in all_runs.filter(|run| run.len() > 1).enumerate() {
        let quiet = run.iter().filter(|slide| slide.findings.is_empty() && slide.leads.is_empty());
        run_by_rank.extend(quiet.map(|slide| (slide.rank, number)));
    }
    let mut rows = Vec::<Listed<'a>>::new();
    let mut row_by_run = FxHashMap::default();
    for &(session, boundary) in ordered {
        let row = match run_by_rank.get(&boundary.rank) {
            Some(run) => *row_by_run.entry(run).or_insert(rows.len()),
            None => rows.len(),
        };
        match rows.get_mut(row) {
            Some(first) if !stands_alone(boundary) => first.more += 1,
            _ => rows.push(Listed { session, boundary, more: 0 }),
        }
    }
    rows
}
