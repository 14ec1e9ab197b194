//! Tells the kinds of log apart, and whose session a log is, without reading it through.

use super::EVENTS;
use crate::Problem;
use crate::read::json::Fields;
use crate::read::records;
use crate::source::Source;

/// The ways in which fx has stored a session, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layout {
    /// One `session.json` with every turn in it.
    Snapshot,
    TurnLog,
    ConversationLog,
    Version2,
}

impl Layout {
    /// The layout that has such a record, with the record's version.
    pub fn of(record: &Fields<'_>) -> Option<(Self, u64)> {
        let has = |names: &[&str]| names.iter().all(|name| record.has(name));
        let opens = |name, bracket| record.get(name).is_some_and(|v| v.get().starts_with(bracket));
        if has(&["v", "seq", "ts", "kind"])
            && (record.has("crc") || record.is("kind", "session_created"))
        {
            return Some((Self::Version2, record.value("v")?));
        }
        let version = record.value("schema_version")?;
        let layout = if has(&["log_generation", "seq", "kind", "payload"]) {
            Self::TurnLog
        } else if has(&["seq", "timestamp_ms"]) && opens("event", '{') {
            Self::ConversationLog
        } else if has(&["id", "created_at_ms"]) && opens("history", '[') && version <= 2 {
            Self::Snapshot
        } else {
            return None;
        };
        Some((layout, version))
    }

    pub fn newest_version(self) -> u64 {
        match self {
            Self::TurnLog => 1,
            Self::Snapshot | Self::Version2 => 2,
            Self::ConversationLog => 3,
        }
    }
}

/// What a log's first record and the small files beside it say.
#[derive(Debug)]
pub(super) struct Header {
    pub log: Source,
    pub layout: Layout,
    version: u64,
    pub id: String,
    /// False if `id` is only the name of a file or folder.
    pub id_is_stored: bool,
    pub cwd: Option<String>,
    pub model: Option<String>,
    pub parent: Option<String>,
    pub subagent: bool,
    /// The last `seq` that a fork copied from its source; 0 if this is no fork.
    pub inherited_through: u64,
    /// What was wrong with the files beside the log, to be told when the session is read.
    pub problems: Vec<Problem>,
}

impl Header {
    pub fn read(log: Source) -> Result<Self, Problem> {
        let header = records::find(&log, |record| Ok(Self::from_record(&log, &record.parse()?)))?;
        let changed =
            || Problem::unreadable(log.path(), "the file changed while it was being read");
        let mut header = header.ok_or_else(changed)?;
        if matches!(header.layout, Layout::TurnLog | Layout::ConversationLog) {
            header.read_beside("session.json", Self::describe);
            header.read_beside("subagent/control.json", |header, control| {
                header.parent = string(control, "parent_id");
            });
        }
        header.subagent |= header.parent.is_some();
        Ok(header)
    }

    pub fn is_known_version(&self) -> bool {
        self.version <= self.layout.newest_version()
    }

    fn from_record(log: &Source, record: &Fields<'_>) -> Option<Self> {
        let (layout, version) = Layout::of(record)?;
        let mut header = Self {
            log: log.clone(),
            layout,
            version,
            id: id_from_path(log),
            id_is_stored: false,
            cwd: None,
            model: None,
            parent: None,
            subagent: false,
            inherited_through: 0,
            problems: Vec::new(),
        };
        let member = |name| record.object(name).unwrap_or_default();
        if layout == Layout::Snapshot {
            header.describe(record);
        } else if record.is("kind", "session_started") {
            header.describe(&member("payload"));
        } else if record.is("kind", "session_created") {
            header.describe(record);
            header.subagent = record.is("role", "child");
            header.parent = string(record, "parent").or_else(|| string(&member("parent"), "id"));
            header.inherited_through = member("forked_from").value("seq").unwrap_or(0);
        }
        Some(header)
    }

    /// Fills in what is not known yet.
    fn describe(&mut self, about: &Fields<'_>) {
        if let Some(id) = string(about, "id").filter(|_| !self.id_is_stored) {
            (self.id, self.id_is_stored) = (id, true);
        }
        let preferences = about.object("preferences");
        let cwd = string(about, "workspace_root").or_else(|| string(about, "workspace"));
        self.cwd = self.cwd.take().or(cwd);
        self.model = self.model.take().or(string(preferences.as_ref().unwrap_or(about), "model"));
        self.subagent |= about.value("subagent_child") == Some(true);
    }

    fn read_beside(&mut self, name: &str, take: impl FnOnce(&mut Self, &Fields<'_>)) {
        let Some(file) = self.log.folder().sidecar(name) else { return };
        let read = records::document(&file, |text| Fields::parse(text).map(|f| take(self, &f)));
        if let Err(problem) = read {
            self.problems.push(Problem::damaged(file.path(), problem.message));
        }
    }
}

/// fx names a session's folder by its id.
fn id_from_path(log: &Source) -> String {
    let in_place = [EVENTS, super::LOG].contains(&log.name());
    let folder =
        log.inner_path().parent().and_then(|folder| folder.file_name()).filter(|_| in_place);
    folder.map_or_else(|| log.stem(), |name| name.to_string_lossy().into_owned())
}

fn string(fields: &Fields<'_>, name: &str) -> Option<String> {
    fields.text(name).map(String::from).filter(|text| !text.is_empty())
}
