//! The page's opening, in the words of the terminal's first screen, and the table of boundaries.

use serde::Serialize;

use super::boundary::Heading;
use super::survival::Kept;
use crate::identifier::path::from_cwd;
use crate::output::cells::{self, Line, Sheet};
use crate::output::overview;
use crate::output::scan::{View, columns};
use crate::report::{Boundary, Level, Location, Ratio, Report, Session};

/// How much of a command or a quotation a reason gives.
const TEXT_CHARACTERS: usize = 120;

#[derive(Serialize)]
pub(super) struct Opening {
    headline: String,
    answers: Vec<(&'static str, String)>,
    survived: Option<Grid>,
    not_counted: Option<String>,
    tally: String,
}

impl Opening {
    pub fn new(report: &Report, view: View) -> Self {
        Self {
            headline: overview::headline(report),
            answers: overview::answers(&report.totals),
            survived: cells::pooled(&report.totals, view).map(Grid::new),
            not_counted: overview::not_counted(&report.totals),
            tally: overview::tally(report),
        }
    }
}

/// One of the terminal's tables. Its first column names the row, and the others hold figures.
#[derive(Serialize)]
pub(super) struct Grid {
    headings: Vec<Vec<String>>,
    rows: Vec<Vec<Vec<String>>>,
}

impl Grid {
    pub fn new(sheet: Sheet) -> Self {
        let heading = |own: &str| own.trim_start_matches('>').lines().map(String::from).collect();
        let text = |line| match line {
            Line::Plain(own) | Line::Faint(own) | Line::Foreign(own) | Line::Level(_, own) => own,
            Line::Boundary(harness, number) => format!("{harness} #{number}"),
        };
        // The terminal lines up a count and its share with spaces, which a browser would collapse.
        let parts = |line| match line {
            Line::Plain(own) if own.ends_with('%') => {
                own.split_whitespace().map(String::from).collect()
            }
            line => vec![text(line)],
        };
        let cell = |lines: Vec<Line>| lines.into_iter().flat_map(parts).collect();
        let headings = sheet.headings().into_iter().map(heading).collect();
        let rows = sheet.rows.into_iter().map(|row| row.into_iter().map(cell).collect());
        Self { headings, rows: rows.collect() }
    }
}

/// How the page refers to a boundary.
#[derive(Serialize)]
pub(super) struct Reference<'a> {
    pub harness: &'a str,
    pub short_id: &'a str,
    /// The id of its section, and with `-row` that of its row.
    pub anchor: String,
    pub has_section: bool,
    /// What shows it in a terminal.
    pub command: Option<String>,
}

/// A boundary in the table, or among the first to open.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    #[serde(flatten)]
    reference: Reference<'a>,
    #[serde(flatten)]
    heading: Heading,
    origin: String,
    source: &'a str,
    reasons: Vec<Reason<'a>>,
    leads: Vec<&'static str>,
    findable: Option<Ratio>,
    kept: [Kept; 3],
    reread_tokens: Option<u64>,
}

#[derive(Serialize)]
struct Reason<'a> {
    sentence: String,
    text: Option<String>,
    location: &'a Location,
    level: Option<Level>,
    more: usize,
}

impl<'a> Row<'a> {
    pub fn new(
        session: &'a Session,
        boundary: &'a Boundary,
        reference: Reference<'a>,
        view: View,
    ) -> Self {
        let reason = |overview::Reason { sentence, text, location, level, more }| Reason {
            sentence,
            text: text.map(|own| {
                overview::shortened(from_cwd(own, session.cwd.as_deref()), TEXT_CHARACTERS)
            }),
            location,
            level,
            more,
        };
        Self {
            reference,
            heading: Heading::new(boundary),
            origin: overview::origin(session, boundary),
            source: &boundary.location.source,
            reasons: overview::reasons(boundary).into_iter().map(reason).collect(),
            leads: boundary.lead_kinds().map(cells::short_name).collect(),
            findable: boundary.findable,
            kept: columns(view.survival(boundary)).map(Kept::new),
            reread_tokens: boundary.cost.map(|cost| cost.reread_tokens),
        }
    }
}
