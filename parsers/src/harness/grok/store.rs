//! Which folders are sessions, and which of their files are read.

use std::collections::HashSet;
use std::time::SystemTime;

use super::{about, item, log};
use crate::format::Store;
use crate::read::records;
use crate::source::{Content, Source};

pub(super) const LOG: &str = "updates.jsonl";
pub(super) const HISTORY: &str = "chat_history.jsonl";
pub(super) const CHECKPOINTS: &str = "compaction_checkpoints";
pub(super) const REQUESTS: &str = "compaction_requests";
pub(super) const SEGMENTS: &str = "compaction";

/// A member near the start of every checkpoint.
const CHECKPOINT_KEY: &str = "\"compacted_history\"";

const OWN_FOLDERS: [&str; 6] =
    [CHECKPOINTS, REQUESTS, SEGMENTS, "recap_requests", "subagents", "terminal"];
const OWN_FILES: [&str; 14] = [
    LOG,
    HISTORY,
    about::FILE,
    "announcement_state.json",
    "events.jsonl",
    "feedback.jsonl",
    "plan.json",
    "plan_mode.json",
    "prompt_context.json",
    "resources_state.json",
    "rewind_points.jsonl",
    "signals.json",
    "tool_definitions.json",
    "usage.json",
];

/// The ends of the names of the files that Grok sets aside.
const SET_ASIDE: [&str; 4] = [".corrupt", ".lock", ".pre-strip", ".tmp"];

/// The files of one session.
#[derive(Clone, Debug)]
pub(super) struct Files {
    /// The session's folder, or its only file.
    pub source: Source,
    /// Where checkpoints, requests and segments are looked for; `None` for standard input.
    pub folder: Option<Source>,
    pub log: Option<Source>,
    pub history: Option<Source>,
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
        let claimed: HashSet<_> = with_log.filter_map(|files| files.history.clone()).collect();
        all.retain(|files| !claimed.contains(&files.source));
        all
    }

    fn in_folder(folder: Source) -> Self {
        let find = |name, kind| folder.join(name).find().or_else(|| renamed(&folder, kind));
        let (log, history) = (find(LOG, Lines::Log), find(HISTORY, Lines::History));
        Self { source: folder.clone(), folder: Some(folder), log, history }
    }

    fn around(input: Source) -> Self {
        let source = input.clone();
        let folder = source.is_file().then(|| source.folder());
        if Lines::of(&input) == Some(Lines::History) {
            return Self { source, folder, log: None, history: Some(input) };
        }
        let beside = source.name() == LOG;
        let history = source.sibling(HISTORY).find().filter(|_| beside);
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
        inputs.filter_map(Source::modified).max()
    }

    /// The file of that name within the session's folder.
    pub fn sidecar(&self, name: &str) -> Option<Source> {
        self.folder.as_ref()?.sidecar(name)
    }

    /// The files in one of the session's subfolders whose names end so, sorted.
    pub fn sidecars(&self, subfolder: &str, extension: &str) -> Vec<Source> {
        let paths = self.folder.iter().flat_map(|folder| folder.join(subfolder).list());
        let paths = paths.filter(|path| path.name().ends_with(extension));
        let sidecar = |path: Source| {
            self.sidecar(&format!("{subfolder}/{}", path.inner_path().file_name()?.to_str()?))
        };
        paths.filter_map(sidecar).collect()
    }

    pub fn has_checkpoints(&self) -> bool {
        self.is_folder() && !self.source.join(CHECKPOINTS).list().is_empty()
    }
}

pub(super) fn is_session(folder: &Source) -> bool {
    if folder.join(about::FILE).find().as_ref().is_some_and(about::recognises) {
        return true;
    }
    let holds = |name| folder.join(name).find().is_some_and(|f| Lines::of(&f).is_some());
    let holds_checkpoint = || {
        let is_checkpoint =
            |file: &Source| file.start().is_ok_and(|own| own.contains(CHECKPOINT_KEY));
        folder.join(CHECKPOINTS).list().iter().filter(|file| file.is_file()).any(is_checkpoint)
    };
    (holds(LOG) || holds(HISTORY) || holds_checkpoint()) && !may_hold_other_stores(folder)
}

/// Nothing in a session's folder is searched, so a log that was saved into a folder of other
/// things must not make that folder a session.
fn may_hold_other_stores(folder: &Source) -> bool {
    let log = Files::in_folder(folder.clone()).log;
    folder.list().iter().any(|path| match path.name() {
        name if path.is_dir() => !OWN_FOLDERS.contains(&name),
        _ if is_own(path) || Some(path) == log.as_ref() => false,
        name if name.ends_with(".log") => true,
        _ => !matches!(path.content(), Ok(Content::Text | Content::Other)),
    })
}

fn is_own(file: &Source) -> bool {
    OWN_FILES.contains(&file.name()) || SET_ASIDE.iter().any(|end| file.name().ends_with(end))
}

/// A log or history that is in its session's folder under another name.
fn renamed(folder: &Source, kind: Lines) -> Option<Source> {
    let is_candidate = |path: &Source| !is_own(path) && path.is_file();
    let mut inputs = folder.list().into_iter().filter(is_candidate);
    inputs.find(|input| input.content() == Ok(Content::Json) && Lines::of(input) == Some(kind))
}

/// The two JSON Lines files that hold a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lines {
    Log,
    History,
}

impl Lines {
    fn of(input: &Source) -> Option<Self> {
        let kind = records::probe(input, |record| {
            let log = log::recognises(record).then_some(Self::Log);
            log.or_else(|| item::recognises(record).then_some(Self::History))
        });
        kind.ok()?
    }
}
