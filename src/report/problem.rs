//! What could not be read or checked.

use std::fmt;

use compaudit_parsers as parsers;
use schemars::JsonSchema;
use serde::Serialize;

use super::Location;

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
    /// How much of the audit it costs.
    pub severity: Severity,
    /// The cause. It never quotes a transcript.
    pub message: String,
    /// Whether the fault is in a file, and not in a revision that was asked for or in the machine.
    #[serde(skip)]
    pub(crate) blames_file: bool,
}

/// How much of the audit a problem costs, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Severity {
    /// A record is damaged. Every whole record was still read.
    Damaged,
    /// A part that the audit needs is missing or of an unknown version. The gate does not pass.
    Incomplete,
    /// A store could not be read, or not to its end.
    Unreadable,
}

impl From<parsers::Problem> for Problem {
    fn from(problem: parsers::Problem) -> Self {
        let severity = match problem.severity {
            parsers::Severity::Damaged => Severity::Damaged,
            parsers::Severity::Incomplete => Severity::Incomplete,
            parsers::Severity::Unreadable => Severity::Unreadable,
        };
        let blames_file = problem.culprit == parsers::Culprit::File;
        Self {
            location: problem.location().into(),
            severity,
            message: problem.message,
            blames_file,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)
    }
}

/// A conversation that cannot show a compaction, or whose harness is not supported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UncheckedFile {
    /// The file.
    #[serde(flatten)]
    pub location: Location,
    /// What it is.
    pub kind: &'static str,
    /// Why it cannot be checked, and what to keep instead.
    pub advice: &'static str,
}

impl UncheckedFile {
    pub(crate) fn cause(&self) -> String {
        format!("{} was not checked: {}", self.kind, self.advice)
    }
}

impl From<&parsers::Unchecked> for UncheckedFile {
    fn from(file: &parsers::Unchecked) -> Self {
        let location = Location::new(file.source.to_string_lossy().into(), file.place);
        Self { location, kind: file.kind, advice: file.advice }
    }
}

impl fmt::Display for UncheckedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.cause())
    }
}
