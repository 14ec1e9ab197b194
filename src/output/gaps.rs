//! What a check did not see. Every format lists it, so that nothing passes quietly.

use super::words;
use crate::gate::{Checked, Verdict};
use crate::report::{Boundary, Level, Location, Problem, Session, Severity};

/// One thing that a check did not see.
#[derive(Clone, Copy, Debug)]
pub(super) enum Gap<'a> {
    /// There was no session, and `--allow-empty` was not given.
    NoSession,
    Problem(&'a Problem),
    Unchecked(&'a Session, &'a Boundary),
}

impl<'a> Gap<'a> {
    /// Those of the stores, worst first.
    pub fn in_reading(Checked { report, gate }: &'a Checked) -> Vec<Self> {
        let empty = gate.verdict == Verdict::Incomplete && gate.unread == 0;
        let problems = report.problems.iter().map(Self::Problem);
        let mut gaps: Vec<_> =
            empty.then_some(Self::NoSession).into_iter().chain(problems).collect();
        gaps.sort_by_key(|gap| std::cmp::Reverse(gap.level()));
        gaps
    }

    /// Those, and then the boundaries that could not be checked, whatever became of their findings.
    pub fn all(checked: &'a Checked) -> Vec<Self> {
        let unchecked = checked.report.boundaries().filter(|(_, boundary)| !boundary.is_checked());
        let mut gaps = Self::in_reading(checked);
        gaps.extend(unchecked.map(|(session, boundary)| Self::Unchecked(session, boundary)));
        gaps
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NoSession => "no-session",
            Self::Problem(problem) => match problem.severity {
                Severity::Damaged => "damaged-record",
                Severity::Incomplete => "incomplete-store",
                Severity::Unreadable => "unreadable-store",
            },
            Self::Unchecked(..) => "unchecked-boundary",
        }
    }

    /// An error is what makes the check incomplete.
    pub fn level(self) -> Level {
        match self {
            Self::Problem(Problem { severity: Severity::Damaged, .. }) => Level::Warning,
            Self::NoSession | Self::Problem(_) => Level::Error,
            Self::Unchecked(..) => Level::Note,
        }
    }

    pub fn location(self) -> Option<&'a Location> {
        match self {
            Self::NoSession => None,
            Self::Problem(problem) => Some(&problem.location),
            Self::Unchecked(_, boundary) => Some(&boundary.location),
        }
    }

    /// The cause. It may hold a file name, so it is not yet inert.
    pub fn message(self) -> String {
        match self {
            Self::NoSession => "no session was found, so nothing was checked".into(),
            Self::Problem(problem) => problem.message.clone(),
            Self::Unchecked(session, boundary) => format!(
                "{} could not be checked: its summary cannot be read",
                words::origin(session, boundary).unwrap_or_default()
            ),
        }
    }
}
