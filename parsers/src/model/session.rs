//! One conversation.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;

use super::forks::Forks;
use super::stamp::Source;
use super::{Boundary, Charge, Entries, EntryId, Harness, SourceId, Stamp, Window};
use crate::source::{self, Archives};
use crate::{Location, Place};

pub(crate) type KnownDigests = Arc<Mutex<HashMap<PathBuf, Option<String>>>>;

/// One conversation, with every branch of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Session {
    /// The harness that wrote it.
    pub harness: Harness,
    /// Its id in that harness.
    pub id: String,
    /// Another name that it answers to: that of its file, where files are named for sessions.
    pub alias: Option<String>,
    /// What kind of record of it this is.
    pub capture: Capture,
    /// The file, folder or database that holds it.
    pub source: PathBuf,
    /// The working directory.
    pub cwd: Option<String>,
    /// The user's home folder, if the store says.
    pub home: Option<String>,
    /// The same for every worktree and clone of one repository, if the store tells them.
    pub repository: Option<String>,
    /// The harness's release, if it is stored.
    pub version: Option<String>,
    /// The id of the session that started it, if it is a sub-agent.
    pub parent: Option<String>,
    /// The text that the model saw. An entry that no window names counts for nothing.
    pub entries: Entries,
    /// The boundaries of all branches, in the order that they happened.
    pub boundaries: Vec<Boundary>,
    /// The context at the end of the live branch.
    pub live: Window,
    /// The index of the newest boundary on the live branch.
    pub head: Option<usize>,
    /// The size of each request on the live branch, where the harness recorded it.
    pub usage: Vec<Usage>,
    /// What each response of any branch was billed for, in the order of the records, where the
    /// harness keeps that. A summariser's is with its boundary.
    pub charges: Vec<Charge>,
    /// The model of the charges, once for each change.
    pub(super) models: Vec<String>,
    /// The sessions of one long file share this, so that it is hashed once.
    pub(crate) known_digests: KnownDigests,
    /// Background commands, and sub-agents that the agent can address by an id.
    pub tasks: Vec<Task>,
    /// Where the harness recorded that it tried to compact and could not, so that nothing was lost.
    pub failed_attempts: Vec<Stamp>,
    /// Whether a record could not be read, so that text may be missing from any window. In a family,
    /// ask a boundary's [`owner`](Self::owner).
    pub damaged: bool,
    pub(crate) forks: Forks,
    /// The times of its first and last record, if it has no entries to tell them.
    pub(crate) span: Option<[Timestamp; 2]>,
    /// `source` in a form that can be opened, also where it is in an archive or in git.
    pub(crate) store: Option<source::Source>,
    pub(super) sources: Vec<Source>,
}

/// What kind of record a session was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    /// The harness's own store, or a copy or export of it.
    Store,
    /// The output of a headless run, with all that the model was sent.
    Stream,
    /// The output of a headless run, without the prompt or other text that the model was sent.
    PartialStream,
}

/// The size of one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The record that gives it.
    pub stamp: Stamp,
    /// Prompt tokens, cached ones included.
    pub tokens: u64,
    /// The index of the newest boundary before the request.
    pub since: Option<usize>,
}

/// A command that ran in the background, or a sub-agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// The tool call that started it.
    pub call: EntryId,
    /// The id by which the agent can ask about it.
    pub id: Option<String>,
    /// The entry that told the model that it had ended, or if that is not stored, the one before.
    pub ended: Option<EntryId>,
}

impl Session {
    pub(crate) fn new(harness: Harness, id: impl Into<String>, source: impl Into<PathBuf>) -> Self {
        Self {
            harness,
            id: id.into(),
            alias: None,
            capture: Capture::Store,
            source: source.into(),
            cwd: None,
            home: None,
            repository: None,
            version: None,
            parent: None,
            entries: Entries::default(),
            boundaries: Vec::new(),
            live: Window::default(),
            head: None,
            usage: Vec::new(),
            charges: Vec::new(),
            models: Vec::new(),
            known_digests: KnownDigests::default(),
            tasks: Vec::new(),
            failed_attempts: Vec::new(),
            damaged: false,
            forks: Forks::default(),
            span: None,
            store: None,
            sources: Vec::new(),
        }
    }

    /// Registers a file that the session is read from.
    pub(crate) fn add_file(&mut self, path: impl Into<PathBuf>) -> SourceId {
        self.add_source(Source { path: path.into(), table: None, plain_text: false })
    }

    /// Registers a file that is the text itself, with no records around it.
    pub(crate) fn add_text_file(&mut self, path: impl Into<PathBuf>) -> SourceId {
        self.add_source(Source { path: path.into(), table: None, plain_text: true })
    }

    /// Registers a table that the session is read from.
    pub(crate) fn add_table(&mut self, path: impl Into<PathBuf>, table: &'static str) -> SourceId {
        self.add_source(Source { path: path.into(), table: Some(table), plain_text: false })
    }

    fn add_source(&mut self, source: Source) -> SourceId {
        self.sources.push(source);
        SourceId(self.sources.len() as u32 - 1)
    }

    /// Spells out a stamp of this session.
    pub fn locate(&self, stamp: Stamp) -> Location<'_> {
        let Some(source) = self.sources.get(stamp.source.0 as usize) else {
            return Location { path: &self.source, place: Place::File };
        };
        let place = match (source.table, stamp.position) {
            (Some(table), row) => Place::Row { table, row },
            (None, 0) => Place::File,
            (None, line) => Place::Line(line),
        };
        Location { path: &source.path, place }
    }

    /// Whether the stamp is in a plain text, so that an entry's second line is on the next line of
    /// the file rather than in the same record.
    pub fn is_plain_text(&self, stamp: Stamp) -> bool {
        self.sources.get(stamp.source.0 as usize).is_some_and(|source| source.plain_text)
    }

    /// The files that the session was read from, sorted.
    pub fn files(&self) -> Vec<&Path> {
        self.paths((0..self.sources.len() as u32).map(SourceId))
    }

    pub(super) fn paths(&self, sources: impl Iterator<Item = SourceId>) -> Vec<&Path> {
        let mut files: Vec<_> = sources.map(|id| &*self.sources[id.0 as usize].path).collect();
        files.sort();
        files.dedup();
        files
    }

    /// Each of its [`files`](Self::files), with its SHA-256 in hex. That is unknown for a pipe, and
    /// for a file that can no longer be read.
    pub fn digests(&self) -> Vec<(&Path, Option<String>)> {
        let mut archives = Archives::default();
        let mut digest = |path: &Path| {
            let file = match &self.store {
                Some(store) => store.shown_as(path),
                None => source::Source::new(path),
            };
            let mut known = self.known_digests.lock().unwrap_or_else(PoisonError::into_inner);
            known.entry(path.to_owned()).or_insert_with(|| archives.locate(&file).sha256()).clone()
        };
        self.files().into_iter().map(|path| (path, digest(path))).collect()
    }

    /// The time of the newest entry, boundary or charge that has one.
    pub fn updated(&self) -> Option<Timestamp> {
        self.times().max()
    }

    /// The time of the oldest.
    pub fn started(&self) -> Option<Timestamp> {
        self.times().min()
    }

    fn times(&self) -> impl Iterator<Item = Timestamp> {
        let entries = self.entries.iter().map(|(_, entry)| entry.stamp);
        let stamps = entries.chain(self.boundaries.iter().map(|boundary| boundary.stamp));
        let charges = self.charges.first().into_iter().chain(self.charges.last());
        let stamps = stamps.chain(charges.map(|charge| charge.stamp));
        stamps.filter_map(|stamp| stamp.time()).chain(self.span.into_iter().flatten())
    }
}
