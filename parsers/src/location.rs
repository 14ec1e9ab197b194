//! Places in a store.

use std::fmt;
use std::path::Path;

/// A place in a store that a person can look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file.
    pub path: &'a Path,
    /// The place within it.
    pub place: Place,
}

/// A place within a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The file as a whole.
    File,
    /// A line, counted from 1 after decompression.
    Line(u64),
    /// A row of a SQLite table.
    Row {
        /// The table's name.
        table: &'static str,
        /// The row's `rowid`.
        row: u64,
    },
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match self.place {
            Place::File => write!(f, "{path}"),
            Place::Line(line) => write!(f, "{path}:{line}"),
            Place::Row { table, row } => write!(f, "{path}:{table}#{row}"),
        }
    }
}
