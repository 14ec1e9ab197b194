//! What a check did not see. Every format lists it, so that nothing passes quietly.

use std::cmp::Reverse;

use super::Checked;
use crate::report::{Boundary, Level, Location, Problem, Session, Severity, UncheckedFile};

/// One thing that a check did not see.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Gap<'a> {
    /// There was no session, and `--allow-empty` was not given.
    NoSession,
    Problem(&'a Problem),
    /// With the level that the gate gives it.
    File(&'a UncheckedFile, Level),
    Unchecked(&'a Session, &'a Boundary),
}

impl Checked {
    /// The gaps in reading the stores, worst first.
    pub fn gaps_in_reading(&self) -> Vec<Gap<'_>> {
        let problems = self.report.problems.iter().map(Gap::Problem);
        let mut gaps: Vec<_> =
            self.gate.no_session.then_some(Gap::NoSession).into_iter().chain(problems).collect();
        let files = self.report.unchecked_files.iter();
        gaps.extend(files.map(|file| Gap::File(file, self.gate.unchecked_level)));
        gaps.sort_by_key(|gap| Reverse(gap.level()));
        gaps
    }

    /// Those, and then each boundary that could not be checked, even if its finding is turned off.
    pub fn gaps(&self) -> Vec<Gap<'_>> {
        let unchecked = self.report.boundaries().filter(|(_, boundary)| !boundary.is_checked());
        let mut gaps = self.gaps_in_reading();
        gaps.extend(unchecked.map(|(session, boundary)| Gap::Unchecked(session, boundary)));
        gaps
    }
}

impl<'a> Gap<'a> {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoSession => "no-session",
            Self::Problem(problem) => match problem.severity {
                Severity::Damaged => "damaged-record",
                Severity::Incomplete => "incomplete-store",
                Severity::Unreadable => "unreadable-store",
            },
            Self::File(..) => "unchecked-file",
            Self::Unchecked(..) => "unchecked-boundary",
        }
    }

    /// An error keeps the check from passing.
    pub fn level(self) -> Level {
        match self {
            Self::Problem(Problem { severity: Severity::Damaged, .. }) => Level::Warning,
            Self::NoSession | Self::Problem(_) => Level::Error,
            Self::File(_, level) => level,
            Self::Unchecked(..) => Level::Note,
        }
    }

    pub fn location(self) -> Option<&'a Location> {
        match self {
            Self::NoSession => None,
            Self::Problem(problem) => Some(&problem.location),
            Self::File(file, _) => Some(&file.location),
            Self::Unchecked(_, boundary) => Some(&boundary.location),
        }
    }
}
