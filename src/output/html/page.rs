//! What the page holds: totals for every boundary, a row for many, and detail for the worst.

use indexmap::IndexMap;
use serde::Serialize;

use super::Request;
use super::boundary::BoundarySection;
use super::chart::Chart;
use super::decay::Cohort;
use super::list::List;
use super::overview::{Grid, Opening, Reference, Row};
use super::survival::Table;
use crate::output::groups;
use crate::output::words::{self, ShortIds};
use crate::report::{Boundary, Problem, Report, Session, SourceFile, Totals};

/// How many rows each table about the whole report has.
const ROWS: usize = 100;
/// How many of a session's windows have a decay chart.
const COHORTS: usize = 6;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    versions: String,
    command: Option<&'a str>,
    narrowing: &'a [String],
    cited: bool,
    totals: &'a Totals,
    coverage: String,
    opening: Opening,
    to_open: Vec<Row<'a>>,
    survival: [Table<'a>; 2],
    by: Option<String>,
    groups: Option<Grid>,
    more_groups: usize,
    problems: List<&'a Problem>,
    order: String,
    overview: List<Row<'a>>,
    /// How many boundaries have a section.
    detailed: usize,
    /// Their sessions, in the order of rank.
    sessions: Vec<Section<'a>>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, request: &'a Request<'_>) -> Self {
        let (view, ids) = (request.view, ShortIds::new(report));
        let detailed = report.first_and_to_open(view.limit(super::DETAILED));
        let has_section = |boundary: &Boundary| {
            detailed.binary_search_by_key(&boundary.rank, |(_, own)| own.rank).is_ok()
        };
        let row = |(session, boundary): (&'a Session, &'a Boundary)| {
            let (short_id, number) = (ids.of(&session.id), boundary.number);
            let show = (request.show)(session, short_id);
            let reference = Reference {
                harness: session.harness,
                short_id,
                anchor: format!("{}-b{number}", anchor(report, session)),
                has_section: has_section(boundary),
                command: show.map(|show| format!("{show} --boundary {number}")),
            };
            Row::new(session, boundary, reference, view)
        };
        // A section links back to its row, so it has one however far down that is.
        let order = view.sort.unwrap_or_default();
        let rows = report.boundaries_in(order, view.cited).into_iter().enumerate();
        let rows = rows.filter(|(place, (_, own))| *place < view.limit(ROWS) || has_section(own));
        let rows: Vec<_> = rows.map(|(_, own)| row(own)).collect();

        let section = |(session, chosen): (&'a Session, Vec<_>)| {
            Section::new(session, ids.of(&session.id), anchor(report, session), &chosen, request)
        };
        // `show` lists its session even if nothing was compacted, and the timeline is worth seeing.
        let whole = report.sessions.iter().filter(|session| session.boundaries.is_empty());
        let sessions = by_session(&detailed).into_iter().chain(whole.map(|s| (s, Vec::new())));

        let (totals, all_groups) = (&report.totals, report.groups.as_deref().unwrap_or_default());
        let groups = view.cut(all_groups, ROWS);
        Self {
            versions: words::versions(&report.versions),
            command: request.command.as_deref(),
            narrowing: &request.narrowing,
            cited: view.cited,
            totals,
            coverage: words::coverage(totals),
            opening: Opening::new(report, view),
            to_open: report.to_open().into_iter().map(row).collect(),
            survival: [&totals.survival, &totals.survival_cited].map(Table::new),
            by: view.by.map(|by| by.to_string()),
            groups: view.by.map(|by| Grid::new(groups::sheet(groups, by, view))),
            more_groups: all_groups.len() - groups.len(),
            problems: List::cut(report.problems_by_severity(), view.limit(ROWS)),
            order: order.to_string(),
            overview: List { more: totals.boundaries - rows.len(), shown: rows },
            detailed: detailed.len(),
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
    let mut sessions = IndexMap::<_, (&Session, Vec<&Boundary>)>::new();
    for &(session, boundary) in ranked {
        let key = std::ptr::from_ref(session);
        sessions.entry(key).or_insert((session, Vec::new())).1.push(boundary);
    }
    sessions.values_mut().for_each(|(_, boundaries)| boundaries.sort_by_key(|b| b.number));
    sessions.into_values().collect()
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
    version: Option<&'a str>,
    /// What gives all of it a page of its own.
    command: Option<String>,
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
        request: &Request<'_>,
    ) -> Self {
        let view = request.view;
        let cohorts: Vec<_> = chosen.iter().copied().filter_map(Cohort::new).collect();
        Self {
            anchor,
            harness: session.harness,
            id: &session.id,
            short_id,
            source: &session.source,
            cwd: session.cwd.as_deref(),
            version: session.version.as_deref(),
            command: (request.show)(session, short_id).map(|show| show + " --all --format html"),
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
