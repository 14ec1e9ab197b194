//! Places in stores.

use std::fmt;
use std::sync::Arc;

use compaudit_parsers as parsers;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// A place in a store: a line of a file, a row of a table, or a whole file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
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
            parsers::Place::File => file,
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
