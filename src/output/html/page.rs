//! What the page holds: totals, a row for every boundary, and detail for the worst.

use std::iter::repeat;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Request;
use super::boundary::BoundarySection;
use super::chart::Chart;
use super::decay::Cohort;
use super::row::{Opener, Reference, Row};
use super::survival::Table;
use super::trend::{Trend, trends};
use crate::output::view::runs::{self, Listed};
use crate::output::view::{List, Overview, Pick, sentences};
use crate::report::{Boundary, Problem, Report, Session, SourceFile, Totals};

/// How many problems, source files and rows of a timeline are listed.
const ROWS: usize = 100;

#[derive(Serialize)]
pub(super) struct Page<'a> {
    command: Option<&'a str>,
    narrowing: &'a [String],
    counts_only: bool,
    cited: bool,
    all: bool,
    totals: &'a Totals,
    opening: &'a Overview<'a>,
    to_open: Vec<Opener<'a>>,
    other_errors: Option<(&'a str, Opener<'a>)>,
    survival: [Table<'a>; 2],
    /// For each group, the anchor of its first row.
    group_anchors: Vec<String>,
    trends: Vec<Trend<'a>>,
    problems: List<&'a Problem>,
    rows: Vec<Row<'a>>,
    /// How many boundaries have a section.
    detailed: usize,
    /// What shows the first that has none.
    next_command: Option<String>,
    /// Their sessions, in the order of rank.
    sessions: Vec<Section<'a>>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, opening: &'a Overview<'a>, request: &'a Request<'_>) -> Self {
        let view = request.view;
        let ids = &opening.ids;
        let detailed = report.first_and_to_open(view.limit(super::DETAILED));
        let has_section = |boundary: &Boundary| {
            detailed.binary_search_by_key(&boundary.rank, |(_, other)| other.rank).is_ok()
        };
        let anchor_of = |session: &Session, boundary: &Boundary| {
            format!("{}-b{}", anchor(report, session), boundary.number)
        };
        let opener = |pick: &'a Pick<'a>| Opener {
            pick,
            anchor: anchor_of(pick.session, pick.boundary),
            number: pick.boundary.number,
            source: &pick.boundary.location.source,
        };

        let groups = report.groups.as_deref().unwrap_or_default();
        let members = groups.iter().enumerate();
        let members = members.flat_map(|(place, group)| group.ranks.iter().zip(repeat(place)));
        let group_by_rank: FxHashMap<_, _> = members.collect();
        let mut group_anchors = vec![String::new(); groups.len()];
        let mut rows = Vec::new();
        for listed in runs::fold(report, &opening.boundaries, has_section) {
            let Listed { session, boundary, .. } = listed;
            let reference = Reference {
                short_id: ids.of(&session.id),
                anchor: anchor_of(session, boundary),
                has_section: has_section(boundary),
                group: group_by_rank.get(&boundary.rank).copied(),
            };
            if let Some(group) = reference.group
                && group_anchors[group].is_empty()
            {
                group_anchors[group].clone_from(&reference.anchor);
            }
            rows.push(Row::new(&listed, reference, view));
        }
        let next = opening.boundaries.iter().find(|(_, boundary)| !has_section(boundary));
        let next_command = next.and_then(|(session, boundary)| {
            let address = (request.commands.address)(session, ids.of(&session.id))?;
            Some(address.at_boundary("show", boundary.number) + " --format html")
        });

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
            counts_only: request.counts_only,
            cited: view.cited,
            all: view.all,
            totals,
            opening,
            to_open: opening.to_open.iter().map(opener).collect(),
            other_errors: opening
                .other_errors
                .as_ref()
                .map(|(text, first)| (&**text, opener(first))),
            survival: [&totals.survival, &totals.survival_cited].map(Table::new),
            group_anchors,
            trends: trends(report, view.by),
            problems: List::cut(report.problems_by_severity(), view.limit(ROWS)),
            rows,
            detailed: detailed.len(),
            next_command,
            sessions: sessions.map(section).collect(),
        }
    }
}

/// Names a session's section by its place in the report, since ids are neither unique nor ours.
fn anchor(report: &Report, session: &Session) -> String {
    format!("s{}", report.sessions.element_offset(session).unwrap_or_default() + 1)
}

/// Gathers ranked boundaries under their sessions. Each session then opens with its worst.
fn by_session<'a>(ranked: &[(&'a Session, &'a Boundary)]) -> Vec<(&'a Session, Vec<&'a Boundary>)> {
    let mut sessions = IndexMap::<_, (&Session, Vec<&Boundary>)>::new();
    for &(session, boundary) in ranked {
        let key = std::ptr::from_ref(session);
        sessions.entry(key).or_insert((session, Vec::new())).1.push(boundary);
    }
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
    project: Option<String>,
    version: Option<&'a str>,
    /// What gives all of it a page of its own.
    command: Option<String>,
    parent: Option<&'a str>,
    files: List<&'a SourceFile>,
    timeline: Option<Chart>,
    decay: Vec<Cohort<'a>>,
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
        let mut in_order = chosen.to_vec();
        in_order.sort_by_key(|boundary| boundary.number);
        Self {
            anchor,
            harness: session.harness,
            id: &session.id,
            short_id,
            source: &session.source,
            cwd: session.cwd.as_deref(),
            project: sentences::project(session),
            version: session.version.as_deref(),
            command: (request.commands.address)(session, short_id).map(|address| address.page()),
            parent: session.parent.as_deref(),
            files: List::cut(session.files.as_deref().unwrap_or_default().iter(), view.limit(ROWS)),
            timeline: Chart::new(session, &in_order, view.limit(ROWS)),
            decay: in_order.iter().copied().filter_map(Cohort::new).collect(),
            boundaries: List {
                shown: chosen
                    .iter()
                    .map(|boundary| BoundarySection::new(session, boundary, view))
                    .collect(),
                more: session.boundaries.len() - chosen.len(),
            },
        }
    }
}
