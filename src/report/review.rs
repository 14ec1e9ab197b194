//! The report of `compaudit review`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Boundary, Kind, Lead, Location, Problem, Report, Session, Story, Versions};

/// The stories of some compactions, in the order of rank.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Review<'a> {
    /// What made it.
    #[serde(flatten)]
    pub versions: &'a Versions,
    /// How many stories there are to read in all.
    pub total: usize,
    /// How many of them come before these.
    pub skipped: usize,
    /// Those that were asked for.
    pub stories: Vec<Reviewed<'a>>,
    /// What could not be read.
    pub problems: &'a [Problem],
}

/// One boundary of a review.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Reviewed<'a> {
    /// The session's harness.
    harness: &'a str,
    /// The session's id.
    session: &'a str,
    /// The file, folder or database that holds the session.
    source: &'a str,
    /// The boundary's number.
    boundary: usize,
    /// What replaced the history.
    kind: Kind,
    /// When it happened.
    #[schemars(with = "Option<String>")]
    time: Option<Timestamp>,
    /// Where it is recorded.
    location: &'a Location,
    /// What followed that is worth a look, the strongest kind first.
    leads: &'a [Lead],
    /// Its story; null if the store changed while it was read.
    story: Option<&'a Story>,
    #[serde(skip)]
    pub of: (&'a Session, &'a Boundary),
}

/// Which stories a review tells.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Chosen {
    /// So many by rank, after so many others.
    Ranked { top: usize, skip: usize },
    /// That of the boundary with this number, in the session at this place in the report.
    One { session: usize, number: usize },
}

impl<'a> Review<'a> {
    pub fn new(report: &'a Report, chosen: Chosen) -> Self {
        let mut all = report.boundaries_by_rank();
        let (top, skip) = match chosen {
            Chosen::Ranked { top, skip } => {
                // A prune leaves the agent's picture of its task as it was, and a session has many.
                all.retain(|(_, boundary)| boundary.is_compaction() || boundary.is_worth_opening());
                (top, skip)
            }
            Chosen::One { session, number } => {
                all.retain(|&(holder, boundary)| {
                    std::ptr::eq(holder, &report.sessions[session]) && boundary.number == number
                });
                (1, 0)
            }
        };
        Self {
            versions: &report.versions,
            total: all.len(),
            skipped: skip.min(all.len()),
            stories: all.into_iter().skip(skip).take(top).map(Reviewed::new).collect(),
            problems: &report.problems,
        }
    }
}

impl<'a> Reviewed<'a> {
    fn new((session, boundary): (&'a Session, &'a Boundary)) -> Self {
        Self {
            harness: session.harness,
            session: &session.id,
            source: &session.source,
            boundary: boundary.number,
            kind: boundary.kind,
            time: boundary.time,
            location: &boundary.location,
            leads: &boundary.leads,
            story: boundary.story.as_ref(),
            of: (session, boundary),
        }
    }
}
