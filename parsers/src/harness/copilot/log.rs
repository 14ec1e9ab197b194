//! Reads one log: a session, with the sub-agents whose events are mixed into it.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::event::{Event, START};
use super::replay::Replay;
use super::{HARNESS, LOG};
use crate::model::{Fidelity, Session};
use crate::problem::Problems;
use crate::read::sign::Sign;
use crate::read::text::is_uuid;
use crate::read::{records, repository};
use crate::source::Source;
use crate::{Depth, Place, Problem};

const NEWEST_VERSION: u64 = 1;

/// A log with none of these has no boundary, known or unknown.
const MARKERS: [&str; 4] =
    ["session.compaction_", "session.context_cleared", "session.truncation", "summaryContent"];

/// What gives away the event of a boundary.
const SIGNS: [Sign; 4] = [
    Sign { name: "summaryContent", value: "" },
    Sign { name: "type", value: r#""session.compaction_c"# },
    Sign { name: "type", value: r#""session.context_cl"# },
    Sign { name: "type", value: r#""session.trunc"# },
];

/// What the event that opens a session says.
#[derive(Clone, Default)]
pub(super) struct Header {
    pub id: String,
    /// The log's version; `None` if it has lost its start.
    format: Option<u64>,
    pub release: Option<String>,
    pub model: Option<String>,
    cwd: Option<String>,
    repository: Option<String>,
    /// When the session began. An event that is older than this was copied by a fork.
    pub time: Option<Timestamp>,
    /// Whether a `plan.md` lies beside the log.
    pub has_plan: bool,
}

impl Header {
    pub fn read(file: &Source) -> Self {
        // Whatever is wrong with the file is reported when it is read.
        let first = records::find(file, |record| Ok(Some(Self::of(file, &record.parse()?))));
        first.ok().flatten().flatten().unwrap_or_else(|| {
            let id = match file.names_upward() {
                [LOG, folder, ..] if !folder.is_empty() => folder.to_owned(),
                _ => file.stem(),
            };
            Self { id, has_plan: has_plan(file), ..Self::default() }
        })
    }

    fn of(file: &Source, event: &Event<'_>) -> Option<Self> {
        let id = (&*event.kind == START).then(|| event.string("sessionId"))??;
        let context = event.data.object("context").unwrap_or_default();
        let host = context.text("repositoryHost");
        let address = |name| format!("{}:{name}", host.as_deref().unwrap_or("github.com"));
        Some(Self {
            id,
            format: Some(event.data.value("version").unwrap_or(1)),
            release: event.string("copilotVersion"),
            model: event.string("selectedModel"),
            cwd: context.text("cwd").map(String::from),
            repository: context
                .text("repository")
                .and_then(|name| repository::key(&address(String::from(name)))),
            time: event.time(),
            has_plan: has_plan(file),
        })
    }

    fn session(&self, file: &Source, agent: Option<&str>) -> Session {
        let mut session = Session::new(HARNESS, agent.unwrap_or(&self.id), file.path());
        (session.cwd, session.repository) = (self.cwd.clone(), self.repository.clone());
        (session.version, session.parent) = (self.release.clone(), agent.map(|_| self.id.clone()));
        session
    }
}

fn has_plan(file: &Source) -> bool {
    file.name() == LOG && file.folder().sidecar("plan.md").is_some()
}

pub(super) fn read(
    file: &Source,
    header: &Header,
    depth: Depth,
    problems: &mut Problems,
) -> Result<Vec<Session>, Problem> {
    if header.format > Some(NEWEST_VERSION) {
        let cause = format!(
            "written in a Copilot CLI format newer than version {NEWEST_VERSION}; compactions may be missed"
        );
        problems.push(Problem::incomplete(file.path(), cause).at(Place::Line(1)));
    }
    if depth == Depth::Boundaries && !file.may_contain(&MARKERS) {
        return Ok(vec![header.session(file, None)]);
    }
    let mut log = Log::new(file, header);
    records::read(file, &SIGNS, problems, |record| {
        let event: Event<'_> = record.parse()?;
        event.check_type().map(|()| log.add(&event, record.line))
    })?;
    Ok(log.replays.into_iter().map(|replay| replay.finish(problems)).collect())
}

struct Log<'a> {
    file: &'a Source,
    header: &'a Header,
    /// The session's own, and then each sub-agent's.
    replays: Vec<Replay>,
    /// The place of each sub-agent, by its id and by the id of the call that started it.
    places: FxHashMap<String, usize>,
    /// The ids of the events so far.
    seen: FxHashSet<Box<str>>,
}

impl<'a> Log<'a> {
    fn new(file: &'a Source, header: &'a Header) -> Self {
        let mut main = Replay::new(header.session(file, None), header);
        if header.format.is_none() {
            main.timeline.admit_lost_start();
            main.timeline.admit(Fidelity::Partial("the start of the log is missing"));
            main.recap.doubt(Fidelity::Partial("the start of the log is missing"));
        }
        let (places, seen) = Default::default();
        Self { file, header, replays: vec![main], places, seen }
    }

    fn add(&mut self, event: &Event<'_>, line: u64) {
        // Redaction can give many events one id.
        let id = event.id.as_deref().unwrap_or_default();
        if !self.seen.insert(id.into()) && is_uuid(id) {
            return;
        }
        let call = match &*event.kind {
            "subagent.started" => event.data.text("toolCallId"),
            _ => event.data.text("parentToolCallId"),
        };
        let names: Vec<_> = event.agent_id.iter().chain(&call).map(|name| &**name).collect();
        let place = names.first().map_or(0, |&first| {
            let known = names.iter().find_map(|&name| self.places.get(name).copied());
            known.unwrap_or_else(|| {
                let session = self.header.session(self.file, Some(first));
                let header = Header { has_plan: false, ..self.header.clone() };
                self.replays.push(Replay::new(session, &header));
                self.replays.len() - 1
            })
        });
        self.places.extend(names.into_iter().map(|name| (name.to_owned(), place)));
        self.replays[place].add(event, line);
    }
}
