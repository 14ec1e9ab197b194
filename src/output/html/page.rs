//! What the page holds: totals for every boundary, a row for many, and detail for the worst.

use serde::Serialize;

use super::boundary::BoundarySection;
use super::chart::Chart;
use super::decay::Cohort;
use super::list::List;
use super::overview::{GroupRow, Row};
use super::survival::Table;
use crate::output::scan::View;
use crate::output::words::{self, ShortIds};
use crate::report::{Boundary, Problem, Report, Session, SourceFile, Totals};

/// How many boundaries have a section of their own.
const DETAILED: usize = 20;
/// How many rows each table about the whole report has.
const ROWS: usize = 100;
/// How many of a session's windows have a decay chart.
const COHORTS: usize = 6;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    versions: String,
    cited: bool,
    totals: &'a Totals,
    coverage: String,
    left_out: Option<String>,
    survival: [Table<'a>; 2],
    by: Option<String>,
    groups: List<GroupRow<'a>>,
    problems: List<&'a Problem>,
    overview: List<Row<'a>>,
    /// How many boundaries have a section, and how many have none.
    detailed: usize,
    undetailed: usize,
    /// The sessions of the former, in the order of their worst.
    sessions: Vec<Section<'a>>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, view: View) -> Self {
        let ranked = report.boundaries_by_rank();
        let (worst, rest) = ranked.split_at(ranked.len().min(view.limit(DETAILED)));
        let ids = ShortIds::new(&report.sessions);
        let anchor = |session| anchor(report, session);

        let row = |(rank, &(session, boundary)): (usize, &(&'a Session, &'a Boundary))| {
            let section = (rank < worst.len()).then(|| anchor(session));
            Row::new(session, ids.of(&session.id), boundary, section, view)
        };
        let section = |(session, chosen): (&'a Session, Vec<_>)| {
            Section::new(session, ids.of(&session.id), anchor(session), &chosen, view)
        };
        let groups = report.groups.as_deref().unwrap_or_default();

        // `show` lists its session even if nothing was compacted, and the timeline is worth seeing.
        let whole = report.sessions.iter().filter(|session| session.boundaries.is_empty());
        let sessions = by_session(worst).into_iter().chain(whole.map(|s| (s, Vec::new())));

        let totals = &report.totals;
        Self {
            versions: words::versions(&report.versions),
            cited: view.cited,
            totals,
            coverage: words::coverage(totals),
            left_out: words::left_out(totals, view.cited),
            survival: [&totals.survival, &totals.survival_cited].map(Table::new),
            by: view.by.map(|by| by.to_string()),
            groups: List::cut(groups.iter().map(|g| GroupRow::new(g, view)), view.limit(ROWS)),
            problems: List::cut(report.problems_by_severity(), view.limit(ROWS)),
            overview: List::cut(ranked.iter().enumerate().map(row), view.limit(ROWS)),
            detailed: worst.len(),
            undetailed: rest.len(),
            sessions: sessions.map(section).collect(),
        }
    }
}

/// Names a session's section by its place in the report, since ids are neither unique nor ours.
fn anchor(report: &Report, session: &Session) -> String {
    format!("s{}", report.sessions.element_offset(session).unwrap_or_default() + 1)
}

/// Gathers ranked boundaries under their sessions, and puts each session's back in order.
fn by_session<'a>(ranked: &[(&'a Session, &'a Boundary)]) -> Vec<(&'a Session, Vec<&'a Boundary>)> {
    let mut sessions: Vec<(&Session, Vec<&Boundary>)> = Vec::new();
    for &(session, boundary) in ranked {
        match sessions.iter_mut().find(|(own, _)| std::ptr::eq(*own, session)) {
            Some((_, boundaries)) => boundaries.push(boundary),
            None => sessions.push((session, vec![boundary])),
        }
    }
    sessions.iter_mut().for_each(|(_, boundaries)| boundaries.sort_by_key(|b| b.number));
    sessions
}

/// A session and those of its boundaries that are shown in detail.
#[derive(Serialize)]
struct Section<'a> {
    anchor: String,
    harness: &'a str,
    id: &'a str,
    short_id: &'a str,
    source: &'a str,
    cwd: Option<&'a str>,
    parent: Option<&'a str>,
    files: List<&'a SourceFile>,
    timeline: Option<Chart>,
    decay: List<Cohort<'a>>,
    boundaries: List<BoundarySection<'a>>,
}

impl<'a> Section<'a> {
    fn new(
        session: &'a Session,
        short_id: &'a str,
        anchor: String,
        chosen: &[&'a Boundary],
        view: View,
    ) -> Self {
        let cohorts: Vec<_> = chosen.iter().copied().filter_map(Cohort::new).collect();
        Self {
            anchor,
            harness: session.harness,
            id: &session.id,
            short_id,
            source: &session.source,
            cwd: session.cwd.as_deref(),
            parent: session.parent.as_deref(),
            files: List::cut(session.files.as_deref().unwrap_or_default().iter(), view.limit(ROWS)),
            timeline: Chart::new(session, chosen, view.limit(ROWS)),
            decay: List::cut(cohorts, view.limit(COHORTS)),
            boundaries: List {
                shown: chosen.iter().map(|boundary| BoundarySection::new(boundary, view)).collect(),
                more: session.boundaries.len() - chosen.len(),
            },
        }
    }
}
