//! Places in stores, and what went wrong at them.

use std::fmt;
use std::sync::Arc;

use compaudit_parsers as parsers;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// A place in a store: a line of a file, a row of a table, or a whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    // Shared, since a long session's report has hundreds of thousands of places in one file.
    #[serde(serialize_with = "as_text")]
    #[schemars(with = "String")]
    pub source: Arc<str>,
    /// The line, from 1, after decompression.
    pub line: Option<u64>,
    /// The SQLite table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<&'static str>,
    /// The `rowid` in that table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
}

fn as_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl Location {
    pub(crate) fn new(source: Arc<str>, place: parsers::Place) -> Self {
        let file = Self { source, line: None, table: None, row: None };
        match place {
            parsers::Place::Line(line) => Self { line: Some(line), ..file },
            parsers::Place::Row { table, row } => {
                Self { table: Some(table), row: Some(row), ..file }
            }
            _ => file,
        }
    }

    /// Whether it is in standard input, and so in no file.
    pub(crate) fn is_stdin(&self) -> bool {
        &*self.source == "<stdin>"
    }

    /// The place within the file, such as `:12` or `:part#7`; empty for a whole file.
    pub fn place(&self) -> String {
        match (self.line, self.table, self.row) {
            (Some(line), ..) => format!(":{line}"),
            (_, Some(table), Some(row)) => format!(":{table}#{row}"),
            _ => String::new(),
        }
    }
}

impl From<parsers::Location<'_>> for Location {
    fn from(location: parsers::Location<'_>) -> Self {
        Self::new(location.path.to_string_lossy().into(), location.place)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.source, self.place())
    }
}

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
            _ => Severity::Unreadable,
        };
        Self { location: problem.location().into(), severity, message: problem.message }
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
        let location = Location::new(file.source.to_string_lossy().into(), parsers::Place::File);
        Self { location, kind: file.kind, advice: file.advice }
    }
}

impl fmt::Display for UncheckedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.cause())
    }
}
