//! Which folders are sessions, and which of their files are read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{about, item, log};
use crate::format::Store;
use crate::read::folder::list;
use crate::read::input::{Content, Input, unpacked_name};
use crate::read::records;

pub(super) const LOG: &str = "updates.jsonl";
pub(super) const HISTORY: &str = "chat_history.jsonl";
pub(super) const CHECKPOINTS: &str = "compaction_checkpoints";
pub(super) const REQUESTS: &str = "compaction_requests";
pub(super) const SEGMENTS: &str = "compaction";

const OWN_FOLDERS: [&str; 6] =
    [CHECKPOINTS, REQUESTS, SEGMENTS, "recap_requests", "subagents", "terminal"];
const OWN_LINES: [&str; 5] =
    [LOG, HISTORY, "events.jsonl", "feedback.jsonl", "rewind_points.jsonl"];

/// The files of one session.
#[derive(Clone, Debug)]
pub(super) struct Files {
    /// The session's folder, or its only file.
    pub source: PathBuf,
    /// Where checkpoints, requests and segments are looked for; `None` for standard input.
    pub folder: Option<PathBuf>,
    pub log: Option<Input>,
    pub history: Option<Input>,
}

impl Files {
    /// One for each session. A log and a history that lie side by side under their own names are
    /// one session even in a folder that is not.
    pub fn of(stores: Vec<Store>) -> Vec<Self> {
        let files = stores.into_iter().filter_map(|store| match store {
            Store::Folder(folder) => Some(Self::in_folder(folder)),
            Store::File(input) => Some(Self::around(input)),
            Store::Database(_) => None,
        });
        let mut all: Vec<_> = files.collect();
        let with_log = all.iter().filter(|files| files.log.is_some());
        let claimed: HashSet<_> =
            with_log.filter_map(|files| Some(files.history.as_ref()?.path().to_owned())).collect();
        all.retain(|files| !claimed.contains(&files.source));
        all
    }

    fn in_folder(folder: PathBuf) -> Self {
        let find = |name, kind| Input::find(folder.join(name)).or_else(|| renamed(&folder, kind));
        let (log, history) = (find(LOG, Lines::Log), find(HISTORY, Lines::History));
        Self { source: folder.clone(), folder: Some(folder), log, history }
    }

    fn around(input: Input) -> Self {
        let source = input.path().to_owned();
        let folder = source.is_file().then(|| match source.parent() {
            Some(parent) if parent != Path::new("") => parent.to_owned(),
            _ => PathBuf::from("."),
        });
        if Lines::of(&input) == Some(Lines::History) {
            return Self { source, folder, log: None, history: Some(input) };
        }
        let beside = unpacked_name(&source) == LOG;
        let history = Input::find(source.with_file_name(HISTORY)).filter(|_| beside);
        Self { source, folder, log: Some(input), history }
    }

    /// A running session may have gained files since it was found.
    pub fn as_they_are_now(&self) -> Self {
        if self.is_folder() { Self::in_folder(self.source.clone()) } else { self.clone() }
    }

    pub fn is_folder(&self) -> bool {
        self.folder.as_ref() == Some(&self.source)
    }

    pub fn modified(&self) -> Option<SystemTime> {
        let inputs = self.log.iter().chain(&self.history);
        inputs.filter_map(|input| input.path().metadata().ok()?.modified().ok()).max()
    }

    /// The file of that name within the session's folder.
    pub fn sidecar(&self, name: &str) -> Option<Input> {
        Input::sidecar(self.folder.as_deref()?, name)
    }

    /// The files in one of the session's subfolders whose names end so, sorted.
    pub fn sidecars(&self, subfolder: &str, extension: &str) -> Vec<Input> {
        let paths = self.folder.iter().flat_map(|folder| list(&folder.join(subfolder)));
        let paths = paths.filter(|path| unpacked_name(path).ends_with(extension));
        let sidecar =
            |path: PathBuf| self.sidecar(&format!("{subfolder}/{}", path.file_name()?.to_str()?));
        paths.filter_map(sidecar).collect()
    }

    pub fn has_checkpoints(&self) -> bool {
        self.is_folder() && !list(&self.source.join(CHECKPOINTS)).is_empty()
    }
}

pub(super) fn is_session(folder: &Path) -> bool {
    let summary = Input::find(folder.join(about::FILE));
    if summary.as_ref().is_some_and(about::recognises) {
        return true;
    }
    let holds = |name| Input::find(folder.join(name)).is_some_and(|f| Lines::of(&f).is_some());
    (holds(LOG) || holds(HISTORY)) && (summary.is_some() || !may_hold_other_stores(folder))
}

/// Nothing in a session's folder is searched, so a log that was saved into a folder of other
/// things must not make that folder a session.
fn may_hold_other_stores(folder: &Path) -> bool {
    list(folder).iter().any(|path| match unpacked_name(path) {
        name if path.is_dir() => !OWN_FOLDERS.contains(&name),
        name if name.ends_with(".jsonl") => !OWN_LINES.contains(&name),
        name => name.ends_with(".db") || name.ends_with(".sqlite"),
    })
}

/// A log or history that is in its session's folder under another name.
fn renamed(folder: &Path, kind: Lines) -> Option<Input> {
    let is_candidate = |path: &PathBuf| {
        let name = unpacked_name(path);
        let set_aside =
            [".corrupt", ".lock", ".pre-strip", ".tmp"].iter().any(|s| name.ends_with(s));
        !set_aside && !OWN_LINES.contains(&name) && path.is_file()
    };
    let mut inputs = list(folder).into_iter().filter(is_candidate).map(Input::new);
    inputs.find(|input| input.content() == Ok(Content::Json) && Lines::of(input) == Some(kind))
}

/// The two JSON Lines files that hold a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lines {
    Log,
    History,
}

impl Lines {
    fn of(input: &Input) -> Option<Self> {
        let kind = records::probe(input, |record| {
            let log = log::recognises(record).then_some(Self::Log);
            log.or_else(|| item::recognises(record).then_some(Self::History))
        });
        kind.ok()?
    }
}
