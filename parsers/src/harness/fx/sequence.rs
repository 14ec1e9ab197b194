//! Follows the numbers that every record of a log carries, to notice repeats, gaps and versions.
//!
//! The version 2 log's checksums are not compared: they fail on a log that was only reformatted or
//! redacted, and a torn record shows as broken JSON or as a gap here.

use rustc_hash::FxHashSet;

use super::header::Header;
use crate::model::Fidelity;
use crate::problem::Problems;
use crate::{Place, Problem};

/// The envelope of a record.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub version: u64,
    pub seq: u64,
    pub millis: Option<i64>,
    pub line: u64,
}

/// How a record stands to those above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Next,
    /// It has been read already.
    Repeat,
    /// It is the first in the file, but not in the session.
    AfterLostStart,
    AfterGap,
}

impl Order {
    pub fn fidelity(self) -> Fidelity {
        match self {
            Self::Next | Self::Repeat => Fidelity::Exact,
            Self::AfterLostStart => Fidelity::Partial("the start of the log is missing"),
            Self::AfterGap => Fidelity::Partial("records are missing from the log"),
        }
    }
}

pub(super) struct Sequence<'a> {
    header: &'a Header,
    /// With its time, a number tells a repeated record from one of another log joined to this one.
    seen: FxHashSet<(u64, Option<i64>)>,
    last: u64,
    /// The line of the first gap, and how many there are.
    gaps: Option<(u64, usize)>,
    newer: Option<Position>,
}

impl<'a> Sequence<'a> {
    pub fn new(header: &'a Header) -> Self {
        Self { header, seen: FxHashSet::default(), last: 0, gaps: None, newer: None }
    }

    /// Notes a record's version. A record of a newer one may not parse, so this comes first.
    pub fn check_version(&mut self, at: Position) {
        if at.version > self.header.layout.newest_version() {
            self.newer.get_or_insert(at);
        }
    }

    pub fn admit(&mut self, at: Position) -> Order {
        if !self.seen.insert((at.seq, at.millis)) {
            return Order::Repeat;
        }
        if std::mem::replace(&mut self.last, at.seq).checked_add(1) == Some(at.seq) {
            return Order::Next;
        }
        self.gaps.get_or_insert((at.line, 0)).1 += 1;
        if self.seen.len() == 1 { Order::AfterLostStart } else { Order::AfterGap }
    }

    pub fn report(self, problems: &mut Problems) {
        let path = self.header.log.path();
        if let Some((line, count)) = self.gaps {
            let cause = format!("records are missing above this line; gaps in the log: {count}");
            problems.push(Problem::damaged(path, cause).at(Place::Line(line)));
        }
        if let Some(Position { version, line, .. }) = self.newer {
            let known = self.header.layout.newest_version();
            let cause = format!(
                "fx log version {version} is newer than {known}, so compactions may be missed"
            );
            problems.push(Problem::incomplete(path, cause).at(Place::Line(line)));
        }
    }
}
