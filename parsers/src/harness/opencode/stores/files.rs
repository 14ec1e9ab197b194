//! The `storage` folder of releases up to 1.1, with one JSON file for each session, message and part.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::harness::opencode::header::Header;
use crate::harness::opencode::record::{Millis, Record, Time, may_mark_boundary};
use crate::harness::opencode::timeline::Timeline;
use crate::harness::opencode::v1::{FailedSummary, Walk};
use crate::model::SourceId;
use crate::problem::Problems;
use crate::read::input::{Input, unpacked_name};
use crate::read::{json, records};
use crate::{Depth, Fidelity, Problem, Session, StoredSession};

#[derive(Clone, Debug)]
pub(in crate::harness::opencode) struct Storage {
    root: PathBuf,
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
    pub fn recognises(folder: &Path) -> bool {
        let projects = std::fs::read_dir(folder.join("session")).into_iter().flatten().flatten();
        let mut files = projects.flat_map(|project| project.path().read_dir()).flatten().flatten();
        files.any(|file| stem(&file.path(), "ses_").is_some())
    }

    pub fn new(root: PathBuf) -> Self {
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
        let mut listed = |folder: &Path| problems.note(list(folder)).unwrap_or_default();
        let mut files = BTreeMap::new();
        for folder in listed(&self.messages()) {
            let id = unpacked_name(&folder);
            if id.starts_with("ses_") && folder.is_dir() {
                files.insert(id.to_owned(), None);
            }
        }
        for project in listed(&self.root.join("session")).iter().filter(|path| path.is_dir()) {
            for file in listed(project) {
                if let Some(id) = stem(&file, "ses_").filter(|_| file.is_file()) {
                    files.insert(id.to_owned(), Some(Input::new(&file)));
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

    fn messages(&self) -> PathBuf {
        self.root.join(if self.is_global() { "message" } else { "session/message" })
    }
}

struct SessionFiles {
    storage: Storage,
    id: String,
    /// The session's own file.
    file: Option<Input>,
}

#[derive(Deserialize)]
struct Timed {
    time: Option<Time>,
}

impl SessionFiles {
    fn source(&self) -> PathBuf {
        self.file.as_ref().map_or_else(|| self.messages(), |file| file.path().to_owned())
    }

    fn messages(&self) -> PathBuf {
        self.storage.messages().join(&self.id)
    }

    /// The parts of the message in that file. Folders are named by files, never by their content.
    fn parts(&self, message: &Path) -> Result<Vec<PathBuf>, Problem> {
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
        let mut timeline = Timeline::new(&header, &self.source(), problems);
        if depth == Depth::Boundaries && !self.may_have_boundary(&messages) {
            return Ok(timeline.finish());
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
        Ok(timeline.finish())
    }

    fn may_have_boundary(&self, messages: &[PathBuf]) -> bool {
        let marks = |file: &PathBuf| {
            Input::new(file).text().map_or(true, |text| may_mark_boundary(text.as_bytes()))
        };
        messages.iter().any(marks)
            || messages
                .iter()
                .any(|file| self.parts(file).map_or(true, |all| all.iter().any(marks)))
    }
}

/// Sorts messages that are in order of id by time, since the clock in an id wraps. One that gives
/// no time stays behind its neighbour.
fn sort_by_time(messages: &mut Vec<PathBuf>) {
    let mut latest: Option<Millis> = None;
    let mut timed = Vec::with_capacity(messages.len());
    for file in messages.drain(..) {
        let read = records::document(&Input::new(&file), |text| json::parse::<Timed>(text));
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
    fn load(timeline: &mut Timeline<'_>, path: PathBuf) -> Option<Self> {
        let Some(text) = timeline.problems.note(Input::new(&path).text()) else {
            timeline.lower(Fidelity::Partial("a file could not be read"));
            return None;
        };
        Some(Self { text, source: timeline.session.add_file(path) })
    }

    fn record(&self) -> Record<'_> {
        Record::new(&self.text, self.source, 0)
    }
}

/// The id that names a record's file, if it has that prefix.
fn stem<'p>(file: &'p Path, prefix: &str) -> Option<&'p str> {
    unpacked_name(file).strip_suffix(".json").filter(|id| id.starts_with(prefix))
}

fn list_records(folder: &Path, prefix: &str) -> Result<Vec<PathBuf>, Problem> {
    let mut files = list(folder)?;
    files.retain(|file| stem(file, prefix).is_some() && file.is_file());
    files.dedup_by(|a, b| unpacked_name(a) == unpacked_name(b));
    Ok(files)
}

/// What a folder holds, sorted. The harness makes a folder only once it has something to put there.
fn list(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let paths = folder.read_dir().and_then(|found| found.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = match paths {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => {
            return Err(Problem::unreadable(folder, format!("cannot be listed: {error}")));
        }
        Ok(paths) => paths,
    };
    paths.sort();
    Ok(paths)
}
