//! What went wrong in reading a store.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Location, Place};

/// Something that is wrong with a store. Its message never quotes a transcript.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Problem {
    /// The file or folder.
    pub source: PathBuf,
    /// The place within it.
    pub place: Place,
    /// How much of the audit it costs.
    pub severity: Severity,
    /// The cause.
    pub message: String,
    /// What is at fault.
    pub culprit: Culprit,
}

/// What is at fault in a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Culprit {
    /// The file or folder that it names.
    File,
    /// A git repository, which lacks the revision, commit or path that it names.
    Repository,
    /// The machine, which could not hold a temporary copy of the file.
    Machine,
}

/// How much of the audit a problem costs, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// A record is damaged. Every whole record was still read.
    Damaged,
    /// The store was read, but a part that the audit needs is missing or of an unknown version.
    Incomplete,
    /// The store could not be read, or not to its end.
    Unreadable,
}

impl Problem {
    /// A problem with a file or folder as a whole.
    pub fn new(severity: Severity, source: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        let source = source.as_ref().to_owned();
        Self {
            source,
            place: Place::File,
            severity,
            message: cause.to_string(),
            culprit: Culprit::File,
        }
    }

    pub(crate) fn damaged(source: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self::new(Severity::Damaged, source, cause)
    }

    pub(crate) fn incomplete(source: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self::new(Severity::Incomplete, source, cause)
    }

    pub(crate) fn unreadable(source: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self::new(Severity::Unreadable, source, cause)
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub(crate) fn blaming(self, culprit: Culprit) -> Self {
        Self { culprit, ..self }
    }

    /// Where it is.
    pub fn location(&self) -> Location<'_> {
        Location { path: &self.source, place: self.place }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location(), self.message)
    }
}

impl std::error::Error for Problem {}

/// A conversation that cannot show a compaction, or whose harness is not supported.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unchecked {
    /// The file.
    pub source: PathBuf,
    /// The first place in it that cannot be checked, if the rest can.
    pub place: Place,
    /// What it is.
    pub kind: &'static str,
    /// Why it cannot be checked, and what to keep instead.
    pub advice: &'static str,
}

/// A ruined file must not bury the report, so only this many of its records are named.
const NAMED_PER_FILE: usize = 20;

/// The problems met in reading one session.
#[derive(Debug, Default)]
pub(crate) struct Problems {
    named: Vec<Problem>,
    /// How many damaged records each file has had.
    damaged: Vec<(PathBuf, usize)>,
    /// Whether a file ended within a record. That is no problem, since it may still be being written.
    pub ends_torn: bool,
    /// What a harness found that it cannot check, in listing its sessions.
    pub unchecked: Vec<Unchecked>,
}

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        if problem.severity == Severity::Damaged {
            match self.damaged.last_mut() {
                Some((source, count)) if *source == problem.source => *count += 1,
                _ => self.damaged.push((problem.source.clone(), 1)),
            }
            if self.damaged.last().is_some_and(|&(_, count)| count > NAMED_PER_FILE) {
                return;
            }
        }
        self.named.push(problem);
    }

    /// Whether a record was damaged.
    pub fn has_damage(&self) -> bool {
        !self.damaged.is_empty()
    }

    /// Adds the problems that were collected in another list.
    pub fn append(&mut self, other: Self) {
        self.named.extend(other.named);
        self.damaged.extend(other.damaged);
    }

    /// Adds problems whose number has been limited already.
    pub fn extend(&mut self, problems: Vec<Problem>) {
        self.named.extend(problems);
    }

    /// The value, or `None` after noting the problem.
    pub fn note<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.push(problem)).ok()
    }

    pub fn into_vec(mut self) -> Vec<Problem> {
        for (source, count) in self.damaged {
            if count > NAMED_PER_FILE {
                let more = count - NAMED_PER_FILE;
                self.named.push(Problem::damaged(source, format!("{more} more damaged records")));
            }
        }
        self.named
    }
}
