//! Reads one log: a session, and in old releases the sub-agents whose rows are mixed into it.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use super::line::{Id, Line, Parser, Type};
use super::log::Log;
use super::transcript::{Closed, Transcript};
use super::{HARNESS, meter, stream};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::sign::Sign;
use crate::source::Source;
use crate::{Depth, Kind, Location, Place, Problem, Session};

/// What gives away the row of a boundary or of its summary.
const SIGNS: [Sign; 8] = [
    Sign { name: "logicalParentUuid", value: "\"" },
    Sign { name: "subtype", value: r#""compact_b"# },
    Sign { name: "subtype", value: r#""microcompact_b"# },
    Sign { name: "compactMetadata", value: "{" },
    Sign { name: "isCompactSummary", value: "true" },
    Sign { name: "content", value: r#""This session is being continued from"# },
    Sign { name: "type", value: r#""content-replacement"# },
    Sign { name: "type", value: r#""compaction""# },
];

/// A file with none of these has no boundary, known or unknown, no attempt at one, and no row of the
/// next release.
pub(super) const MARKERS: [&str; 6] = [
    "_boundary\"",
    "isCompactSummary",
    "content-replacement",
    "\"compact",
    FAILED_COMPACTION,
    "\"version\":\"3.",
];

/// How the output of a `/compact` that failed begins.
pub(super) const FAILED_COMPACTION: &str = "Error during compaction";

const NEWEST_MAJOR_VERSION: u32 = 2;

pub(super) fn read(
    log: &Log,
    depth: Depth,
    problems: &mut Problems,
) -> Result<Vec<Session>, Problem> {
    if let Some(session) = ruled_out(log, depth).or_else(|| with_charges_only(log, depth)) {
        return Ok(vec![session]);
    }
    if let [input] = &log.files()[..]
        && is_stream(input)?
    {
        let session = stream::read(input, &log.id, problems)?;
        problems.extend(Vec::from_iter(torn_summary(&session, input)));
        return Ok(vec![session]);
    }
    let mut threads = Threads::new(log);
    threads.read(problems)?;
    let only_sidechains = threads.main.is_empty();
    let (main, mut sessions) = threads.close(problems);
    let main = main.finish();
    match sessions.first_mut() {
        Some(first) if only_sidechains => first.id = main.id,
        _ => sessions.insert(0, main),
    }
    Ok(sessions)
}

fn is_stream(input: &Source) -> Result<bool, Problem> {
    let first = records::find(input, |record| {
        let record: Fields<'_> = record.parse()?;
        let printed = stream::session_id(&record).is_some();
        Ok((printed || record.has("parentUuid")).then_some(printed))
    });
    Ok(first? == Some(true))
}

/// A summary is a row of its own, and what is left of a torn one need not show what it was.
fn torn_summary(session: &Session, input: &Source) -> Option<Problem> {
    let last = session.boundaries.last()?;
    let cause = "the file is cut off within this compaction's summary, so it was not checked";
    let Location { path, place } = session.locate(last.stamp);
    let ends_here =
        last.kind == Kind::Opaque && last.followed.is_empty() && records::ends_torn(input);
    ends_here.then(|| Problem::incomplete(path, cause).at(place))
}

/// The session as its first row describes it, if a search of its bytes shows that no more is needed.
pub(super) fn ruled_out(log: &Log, depth: Depth) -> Option<Session> {
    let files = log.files();
    if depth != Depth::Boundaries || files.iter().any(|file| file.may_contain(&MARKERS)) {
        return None;
    }
    first_row(files.first()?, |line| {
        let mut session = Session::new(HARNESS, &log.id, log.source.path());
        session.cwd = line.cwd.as_deref().map(str::to_owned);
        session.version = line.version.as_deref().map(str::to_owned);
        session.parent = parent_session(line);
        novelty(line).is_none().then_some(session)
    })
}

/// The same with its charges, for which only a few rows need to be parsed.
fn with_charges_only(log: &Log, depth: Depth) -> Option<Session> {
    match &log.files()[..] {
        [file] if depth == Depth::Tokens => {
            meter::with_charges(ruled_out(log, Depth::Boundaries)?, file)
        }
        _ => None,
    }
}

fn first_row<T>(input: &Source, look: impl Fn(&Line<'_>) -> Option<T>) -> Option<T> {
    let seen = records::find(input, |record| {
        let line = Line::parse(record)?;
        Ok((line.uuid.is_some() && line.session_id.is_some()).then(|| look(&line)))
    });
    seen.ok()??
}

fn parent_session(line: &Line<'_>) -> Option<String> {
    line.session_id.as_deref().filter(|_| line.is_sidechain == Some(true)).map(str::to_owned)
}

/// Why a row suggests a format in which boundaries could go unnoticed.
fn novelty(line: &Line<'_>) -> Option<&'static str> {
    let version = line.version.as_deref().unwrap_or_default();
    let dot = version.bytes().position(|byte| byte == b'.');
    let major = version[..dot.unwrap_or(version.len())].parse().ok();
    let subtype = line.subtype.as_deref().unwrap_or_default();
    let known = line.r#type == Type::System
        && matches!(subtype, "compact_boundary" | "microcompact_boundary");
    if major.is_some_and(|major: u32| major > NEWEST_MAJOR_VERSION) {
        Some("written by a Claude Code newer than 2.x; boundaries may have been missed")
    } else if (subtype.ends_with("_boundary") || line.compact_metadata.is_some()) && !known {
        Some("a boundary of an unknown kind, which was not audited")
    } else {
        None
    }
}

/// The conversations in a log, each with a context of its own.
pub(super) struct Threads<'a> {
    log: &'a Log,
    pub main: Transcript,
    /// Whether only the history of a fork is wanted, so that the rest need not be read.
    pub ends_at_fork: bool,
    sidechains: Vec<Transcript>,
    /// The sidechain of each agent's id, or of each row where rows name no agent.
    owners: FxHashMap<Id, usize>,
}

impl<'a> Threads<'a> {
    pub fn new(log: &'a Log) -> Self {
        Self::with(log, Transcript::new(Session::new(HARNESS, &log.id, log.source.path())))
    }

    pub fn with(log: &'a Log, main: Transcript) -> Self {
        Self {
            log,
            main,
            ends_at_fork: false,
            sidechains: Vec::new(),
            owners: FxHashMap::default(),
        }
    }

    pub fn read(&mut self, problems: &mut Problems) -> Result<(), Problem> {
        for file in self.log.files() {
            self.main.enter(file.path());
            let mut of_file = Problems::default();
            self.read_file(&file, &mut of_file)?;
            let of_file = of_file.into_vec();
            self.main.note_problems(&of_file);
            problems.extend(of_file);
            if self.has_ended() {
                break;
            }
        }
        Ok(())
    }

    fn read_file(&mut self, file: &Source, problems: &mut Problems) -> Result<(), Problem> {
        let mut unknown = None;
        records::read_parsed(file, &SIGNS, problems, &Parser, |line, record| {
            if line.is_linked() {
                unknown = unknown.or_else(|| Some((novelty(line)?, record.line)));
                self.of(line, file).add(line, record.line);
            }
            if self.has_ended() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if let Some((cause, line)) = unknown {
            problems.push(Problem::incomplete(file.path(), cause).at(Place::Line(line)));
        }
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.ends_at_fork && !self.main.expects_forks()
    }

    fn of(&mut self, line: &Line<'_>, file: &Source) -> &mut Transcript {
        let aside = match line.r#type {
            _ if self.main.is_fork() => false,
            Type::ContentReplacement => line.agent_id.is_some() || self.main.is_empty(),
            _ => line.is_sidechain == Some(true),
        };
        let Some(index) = aside.then(|| self.sidechain(line)).flatten() else {
            return &mut self.main;
        };
        self.sidechains[index].enter(file.path());
        &mut self.sidechains[index]
    }

    fn sidechain(&mut self, line: &Line<'_>) -> Option<usize> {
        let agent = line.agent_id.as_deref().and_then(Id::of);
        let parent = line.parent_uuid.as_ref().and_then(Option::as_deref);
        let owner = |id| self.owners.get(&id).copied();
        let newest = self.sidechains.len().checked_sub(1);
        let known = match (agent, parent.or(line.logical_parent_uuid.as_deref())) {
            (Some(agent), _) => owner(agent),
            (None, Some(parent)) => Id::of(parent).and_then(owner).or(newest),
            (None, None) if line.r#type == Type::User => line.id().and_then(owner),
            (None, None) => newest,
        };
        if line.r#type == Type::ContentReplacement {
            return known;
        }
        let index = known.unwrap_or_else(|| self.start_sidechain(line));
        self.owners.extend(agent.or_else(|| line.id()).map(|id| (id, index)));
        Some(index)
    }

    fn start_sidechain(&mut self, line: &Line<'_>) -> usize {
        let name = line.agent_id.as_deref().or(line.uuid.as_deref()).unwrap_or_default();
        let mut session = Session::new(HARNESS, format!("agent-{name}"), self.log.source.path());
        session.parent = parent_session(line);
        self.sidechains.push(Transcript::new(session));
        self.sidechains.len() - 1
    }

    /// The main conversation, and the sub-agents whose rows were mixed into it.
    pub fn close(self, problems: &mut Problems) -> (Closed, Vec<Session>) {
        let has_main = !self.main.is_empty();
        let mut main = self.main.close();
        let mut agents: Vec<_> =
            self.sidechains.into_iter().map(|agent| agent.close().finish()).collect();
        if has_main {
            agents.iter_mut().for_each(|agent| agent.parent = Some(main.session.id.clone()));
        }
        if let Some(last) = self.log.files().last().filter(|_| !self.ends_at_fork) {
            for session in [&mut main.session].into_iter().chain(&mut agents) {
                let torn = Vec::from_iter(torn_summary(session, last));
                if let Some(boundary) = session.boundaries.last() {
                    session.forks.note_problems(boundary.stamp.source, &torn);
                }
                problems.extend(torn);
            }
        }
        (main, agents)
    }
}
