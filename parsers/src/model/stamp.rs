//! Where and when something was stored.

use std::path::PathBuf;

use jiff::Timestamp;

/// Names a file, or a table of one, within a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SourceId(pub(crate) u32);

#[derive(Debug)]
pub(super) struct Source {
    pub path: PathBuf,
    pub table: Option<&'static str>,
    /// Whether the file's lines are the lines of its entries' text.
    pub plain_text: bool,
}

/// A compact location and time. [`Session::locate`](super::Session::locate) spells it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed(4))] // A long session has a million.
pub struct Stamp {
    pub(crate) source: SourceId,
    /// The line from 1, or the rowid in a table; 0 for a whole file.
    pub(crate) position: u64,
    millis: i64,
}

const NO_TIME: i64 = i64::MIN;

impl Stamp {
    pub(crate) fn new(source: SourceId, position: u64, time: Option<Timestamp>) -> Self {
        Self { source, position, millis: time.map_or(NO_TIME, |time| time.as_millisecond()) }
    }

    pub(crate) fn line(self) -> (SourceId, u64) {
        (self.source, self.position)
    }

    /// When the record was written, if it says.
    pub fn time(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.millis).ok()
    }
}
