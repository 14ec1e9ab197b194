//! What the page holds: totals for every boundary, a row for many, and detail for the worst.

use indexmap::IndexMap;
use serde::Serialize;

use super::Request;
use super::boundary::BoundarySection;
use super::chart::Chart;
use super::decay::Cohort;
use super::row::{Opener, Reference, Row};
use super::survival::Table;
use crate::output::view::{List, Overview};
use crate::report::{Boundary, Problem, Report, Session, SourceFile, Totals};

/// How many rows each table about the whole report has.
const ROWS: usize = 100;
/// How many of a session's windows have a decay chart.
const COHORTS: usize = 6;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    command: Option<&'a str>,
    narrowing: &'a [String],
    cited: bool,
    totals: &'a Totals,
    opening: &'a Overview<'a>,
    to_open: Vec<Opener<'a>>,
    survival: [Table<'a>; 2],
    problems: List<&'a Problem>,
    overview: List<Row<'a>>,
    /// How many boundaries have a section.
    detailed: usize,
    /// Their sessions, in the order of rank.
    sessions: Vec<Section<'a>>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, opening: &'a Overview<'a>, request: &'a Request<'_>) -> Self {
        let view = request.view;
        let ids = &opening.ids;
        let detailed = report.first_and_to_open(view.limit(super::DETAILED));
        let has_section = |boundary: &Boundary| {
            detailed.binary_search_by_key(&boundary.rank, |(_, own)| own.rank).is_ok()
        };
        let reference = |session: &'a Session, boundary: &Boundary| {
            let short_id = ids.of(&session.id);
            let number = boundary.number;
            let show = (request.show)(session, short_id);
            Reference {
                harness: session.harness,
                short_id,
                anchor: format!("{}-b{number}", anchor(report, session)),
                has_section: has_section(boundary),
                command: show.map(|show| format!("{show} --boundary {number}")),
            }
        };
        // A section links back to its row, so it has one however far down that is.
        let rows = opening.boundaries.iter().enumerate();
        let rows = rows.filter(|(place, (_, own))| *place < view.limit(ROWS) || has_section(own));
        let rows: Vec<_> = rows
            .map(|(_, &(session, boundary))| Row::new(boundary, reference(session, boundary), view))
            .collect();
        let to_open = opening
            .to_open
            .iter()
            .map(|pick| Opener::new(pick, reference(pick.session, pick.boundary)));

        let section = |(session, chosen): (&'a Session, Vec<_>)| {
            Section::new(session, ids.of(&session.id), anchor(report, session), &chosen, request)
        };
        // `show` lists its session even if nothing was compacted, and the timeline is worth seeing.
        let whole = report.sessions.iter().filter(|session| session.boundaries.is_empty());
        let sessions = by_session(&detailed).into_iter().chain(whole.map(|s| (s, Vec::new())));

        let totals = &report.totals;
        Self {
            command: request.command.as_deref(),
            narrowing: &request.narrowing,
            cited: view.cited,
            totals,
            opening,
            to_open: to_open.collect(),
            survival: [&totals.survival, &totals.survival_cited].map(Table::new),
            problems: List::cut(report.problems_by_severity(), view.limit(ROWS)),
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
