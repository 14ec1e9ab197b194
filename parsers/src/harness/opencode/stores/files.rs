//! The `storage` folder of releases up to 1.1, with one JSON file for each session, message and part.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::harness::opencode::header::Header;
use crate::harness::opencode::record::{Millis, Record, Time, may_mark_boundary};
use crate::harness::opencode::v1::{FailedSummary, Walk};
use crate::model::SourceId;
use crate::problem::Problems;
use crate::read::{json, records};
use crate::source::Source;
use crate::timeline::Timeline;
use crate::{Depth, Fidelity, Problem, Session, StoredSession};

#[derive(Clone, Debug)]
pub(in crate::harness::opencode) struct Storage {
    root: Source,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    /// `session/<project>/<session>.json`, `message/<session>/` and `part/<message>/`.
    Global,
    /// Older, and one for each project: `session/info/<session>.json`,
    /// `session/message/<session>/` and `session/part/<session>/<message>/`.
    PerProject,
}

impl Storage {
    pub fn recognises(folder: &Source) -> bool {
        let mut files =
            folder.join("session").list().into_iter().flat_map(|project| project.list());
        files.any(|file| stem(&file, "ses_").is_some())
    }

    pub fn new(root: Source) -> Self {
        let per_project = root.join("session/info").is_dir() && !root.join("message").is_dir();
        Self { layout: if per_project { Layout::PerProject } else { Layout::Global }, root }
    }

    pub fn is_global(&self) -> bool {
        self.layout == Layout::Global
    }

    /// Its sessions other than the `imported` ones, even those of which only messages are left.
    pub fn sessions(
        &self,
        imported: &FxHashSet<String>,
        problems: &mut Problems,
    ) -> Vec<StoredSession> {
        let mut listed = |folder: &Source| problems.note(list(folder)).unwrap_or_default();
        let mut files = BTreeMap::new();
        for folder in listed(&self.messages()) {
            let id = folder.name();
            if id.starts_with("ses_") && folder.is_dir() {
                files.insert(id.to_owned(), None);
            }
        }
        for project in listed(&self.root.join("session")).iter().filter(|path| path.is_dir()) {
            for file in listed(project) {
                if let Some(id) = stem(&file, "ses_").filter(|_| file.is_file()) {
                    files.insert(id.to_owned(), Some(file.clone()));
                }
            }
        }
        files.retain(|id, _| !imported.contains(id));
        let stored = |(id, file)| {
            let session = SessionFiles { storage: self.clone(), id, file };
            let header = session.header().unwrap_or_else(|_| Header::unknown(&session.id));
            header.listed(&session.source(), move |depth, problems| {
                session.read(depth, problems).map(|session| vec![session])
            })
        };
        files.into_iter().map(stored).collect()
    }

    fn messages(&self) -> Source {
        self.root.join(if self.is_global() { "message" } else { "session/message" })
    }
}

struct SessionFiles {
    storage: Storage,
    id: String,
    /// The session's own file.
    file: Option<Source>,
}

#[derive(Deserialize)]
struct Timed {
    time: Option<Time>,
}

impl SessionFiles {
    fn source(&self) -> Source {
        self.file.clone().unwrap_or_else(|| self.messages())
    }

    fn messages(&self) -> Source {
        self.storage.messages().join(&self.id)
    }

    /// The parts of the message in that file. Folders are named by files, never by their content.
    fn parts(&self, message: &Source) -> Result<Vec<Source>, Problem> {
        let folder = match self.storage.layout {
            Layout::Global => self.storage.root.join("part"),
            Layout::PerProject => self.storage.root.join("session/part").join(&self.id),
        };
        list_records(&folder.join(stem(message, "msg_").unwrap_or_default()), "prt_")
    }

    fn header(&self) -> Result<Header, Problem> {
        let Some(file) = &self.file else { return Ok(Header::unknown(&self.id)) };
        Ok(Header { id: self.id.clone(), ..records::document(file, Header::parse)? })
    }

    fn read(&self, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
        let header = problems.note(self.header()).unwrap_or_else(|| Header::unknown(&self.id));
        if header.time.updated > header.time.created && !self.storage.messages().is_dir() {
            let cause = "the folder that holds the session's messages is missing";
            problems.push(Problem::incomplete(self.storage.messages(), cause));
        }
        let mut messages = list_records(&self.messages(), "msg_")?;
        let mut timeline = header.timeline(self.source().path());
        if depth == Depth::Boundaries && !self.may_have_boundary(&messages) {
            return Ok(header.finish(timeline, problems));
        }
        sort_by_time(&mut messages);
        let mut walk = Walk::new(&header, FailedSummary::Cuts);
        for message in messages {
            let parts = timeline.problems.note(self.parts(&message)).unwrap_or_default();
            let Some(message) = File::load(&mut timeline, message) else { continue };
            let parts = parts.into_iter().filter_map(|part| File::load(&mut timeline, part));
            let parts: Vec<_> = parts.collect();
            let parts: Vec<_> = parts.iter().map(File::record).collect();
            walk.message(&mut timeline, message.record(), &parts);
        }
        walk.finish(&mut timeline);
        Ok(header.finish(timeline, problems))
    }

    fn may_have_boundary(&self, messages: &[Source]) -> bool {
        let marks =
            |file: &Source| file.text().map_or(true, |text| may_mark_boundary(text.as_bytes()));
        messages.iter().any(marks)
            || messages
                .iter()
                .any(|file| self.parts(file).map_or(true, |all| all.iter().any(marks)))
    }
}

/// Sorts messages that are in order of id by time, since the clock in an id wraps. One that gives
/// no time stays behind its neighbour.
fn sort_by_time(messages: &mut Vec<Source>) {
    let mut latest: Option<Millis> = None;
    let mut timed = Vec::with_capacity(messages.len());
    for file in messages.drain(..) {
        let read = records::document(&file, |text| json::parse::<Timed>(text));
        latest = read.ok().and_then(|message| message.time?.created).or(latest);
        timed.push((latest, file));
    }
    timed.sort_by_key(|(time, _)| *time);
    messages.extend(timed.into_iter().map(|(_, file)| file));
}

/// A message or a part.
struct File {
    text: String,
    source: SourceId,
}

impl File {
    fn load(timeline: &mut Timeline, path: Source) -> Option<Self> {
        let Some(text) = timeline.problems.note(path.text()) else {
            timeline.admit(Fidelity::Partial("a file could not be read"));
            return None;
        };
        Some(Self { text, source: timeline.session.add_file(path.path()) })
    }

    fn record(&self) -> Record<'_> {
        Record::new(&self.text, self.source, 0)
    }
}

/// The id that names a record's file, if it has that prefix.
fn stem<'p>(file: &'p Source, prefix: &str) -> Option<&'p str> {
    file.name().strip_suffix(".json").filter(|id| id.starts_with(prefix))
}

fn list_records(folder: &Source, prefix: &str) -> Result<Vec<Source>, Problem> {
    let mut files = list(folder)?;
    files.retain(|file| stem(file, prefix).is_some() && file.is_file());
    files.dedup_by(|a, b| a.name() == b.name());
    Ok(files)
}

/// What a folder holds, sorted. The harness makes a folder only once it has something to put there.
fn list(folder: &Source) -> Result<Vec<Source>, Problem> {
    match folder.entries() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(folder.not_listed(error)),
        Ok(entries) => Ok(entries.into_iter().map(|(source, _)| source).collect()),
    }
}
