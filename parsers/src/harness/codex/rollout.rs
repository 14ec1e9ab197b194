//! What a rollout's name and first lines say about it.

use std::ops::ControlFlow;
use std::path::Path;

use jiff::Timestamp;

use super::catalogue::root_of;
use crate::Problem;
use crate::problem::Problems;
use crate::read::json::{Fields, Raw};
use crate::read::text::is_uuid;
use crate::read::{records, repository, time};
use crate::source::{Position, Source};

/// One file of a thread.
#[derive(Debug)]
pub(super) struct Rollout {
    pub input: Source,
    /// The Codex root that it lies in.
    pub root: Option<Source>,
    /// The thread's id, which is the session's.
    pub thread: String,
    /// What a [`Base`] calls it: the thread's id, unless a revert began this file.
    pub id: String,
    pub header: Header,
}

/// The first `session_meta` line.
#[derive(Debug, Default)]
pub(super) struct Header {
    pub layout: Layout,
    thread: Option<String>,
    time: Option<Timestamp>,
    pub cwd: Option<String>,
    pub version: Option<String>,
    pub repository: Option<String>,
    pub subagent: bool,
    /// The thread that started this sub-agent.
    pub parent: Option<String>,
    pub base: Option<Base>,
    /// The thread that this one was forked from, then its forebears as far as the file names them.
    pub ancestors: Vec<String>,
    /// The ordinal of a sub-agent's first line of its own.
    pub own_from: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Layout {
    /// The file has lost its start.
    #[default]
    Headless,
    /// Items stand on their lines with no envelope, as in the first releases.
    Bare,
    Enveloped,
    /// The header has a `history_mode` that is not known.
    Newer,
}

/// The start of another rollout, which this one continues without copying it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Base {
    pub rollout: String,
    /// The first ordinal that is not shared.
    pub end: u64,
}

/// Equal for two copies of one rollout. The base tells a renamed revert from the first file.
pub(super) type Identity = (String, Option<Base>);

impl Rollout {
    pub fn open(input: Source) -> Result<Self, Problem> {
        let header = Header::read(&input)?;
        let name = Name::of(&input);
        let named = || name.map_or_else(|| input.stem(), |name| name.thread.to_owned());
        let thread = header.thread.clone().unwrap_or_else(named);
        let id = name.and_then(|name| name.revert).map_or_else(|| thread.clone(), str::to_owned);
        Ok(Self { root: root_of(&input), input, thread, id, header })
    }

    pub fn identity(&self) -> Identity {
        (self.id.clone(), self.header.base.clone())
    }

    /// Equal only for the same records of the same file.
    pub fn place(&self) -> (Source, Position) {
        (self.input.clone(), self.input.records().start)
    }

    pub fn path(&self) -> &Path {
        self.input.path()
    }

    /// The ordinal of its first line.
    pub fn start(&self) -> u64 {
        self.header.base.as_ref().map_or(0, |base| base.end)
    }

    /// Sorts a thread's files from oldest to newest.
    pub fn age(&self) -> impl Ord + '_ {
        (Name::of(&self.input).map(|name| (name.time, name.id())), self.header.time, self.start())
    }
}

impl Header {
    fn read(input: &Source) -> Result<Self, Problem> {
        let mut header = Self::default();
        // Damage is reported when the file is replayed.
        records::read_until(input, &[], &mut Problems::default(), |record| {
            let line = Fields::parse(record.text)?;
            let meta = line.get("payload").filter(|_| line.is("type", "session_meta"));
            match (header.layout, meta.and_then(Raw::fields)) {
                (Layout::Headless, Some(meta)) => header = Self::new(&meta),
                (_, Some(copied)) => header.note_copied(&copied),
                (Layout::Headless, None) if is_bare_header(&line) => {
                    header = Self { layout: Layout::Bare, ..Self::new(&line) };
                }
                (_, None) => return Ok(ControlFlow::Break(())),
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(header)
    }

    fn new(meta: &Fields<'_>) -> Self {
        let text = |name| meta.text(name).map(String::from);
        let subagent = meta.get("source").and_then(|source| source.fields()?.get("subagent"));
        let spawner = || subagent?.fields()?.object("thread_spawn")?.text("parent_thread_id");
        let parent = text("parent_thread_id").or_else(|| spawner().map(String::from));
        let top = text("session_id").filter(|top| !meta.is("id", top));
        let base =
            meta.get("history_base").map(|base| Base::new(&base.fields().unwrap_or_default()));
        let known = matches!(text("history_mode").as_deref(), None | Some("legacy" | "paginated"));
        Self {
            layout: if known { Layout::Enveloped } else { Layout::Newer },
            thread: text("id"),
            time: meta.text("timestamp").and_then(|text| time::iso(&text)),
            cwd: text("cwd"),
            version: text("cli_version"),
            repository: meta
                .object("git")
                .and_then(|git| repository::key(&git.text("repository_url")?)),
            subagent: subagent.is_some(),
            parent: subagent.and(parent.or_else(|| text("forked_from_id")).or(top)),
            base,
            ancestors: text("forked_from_id").into_iter().collect(),
            own_from: meta.value("subagent_history_start_ordinal"),
        }
    }

    /// A legacy fork's copy of its parent starts with the parent's own header.
    fn note_copied(&mut self, meta: &Fields<'_>) {
        if meta.text("id").as_deref() != self.thread.as_deref() {
            let ids = ["id", "forked_from_id"].into_iter().filter_map(|name| meta.text(name));
            self.ancestors.extend(ids.map(String::from));
        }
    }
}

impl Base {
    /// One that is malformed names no rollout, and so counts as missing.
    fn new(base: &Fields<'_>) -> Self {
        let end = base.value("end_ordinal_exclusive");
        let rollout = end.and(base.text("thread_id")).unwrap_or_default().into();
        Self { rollout, end: end.unwrap_or_default() }
    }
}

pub(super) fn is_bare_header(record: &Fields<'_>) -> bool {
    const FIELDS: [&str; 3] = ["id", "timestamp", "instructions"];
    FIELDS.iter().all(|name| record.has(name))
        && record.0.iter().all(|(name, _)| FIELDS.contains(&&**name) || **name == *"git")
}

/// The parts of `rollout-<time>-<thread id>[_<rollout id>].jsonl`.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    time: &'a str,
    thread: &'a str,
    revert: Option<&'a str>,
}

impl<'a> Name<'a> {
    pub fn of(path: &'a Source) -> Option<Self> {
        let name = path.name().strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let (time, ids) = name.split_at_checked("2026-01-31T23-59-59-".len())?;
        let (thread, revert) = ids.split_once('_').map_or((ids, None), |(a, b)| (a, Some(b)));
        (is_uuid(thread) && revert.is_none_or(is_uuid)).then_some(Self { time, thread, revert })
    }

    /// The rollout's id.
    pub fn id(self) -> &'a str {
        self.revert.unwrap_or(self.thread)
    }
}
