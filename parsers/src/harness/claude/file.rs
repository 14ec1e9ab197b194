//! Reads one file: a session, and in old releases the sub-agents whose rows are mixed into it.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use super::line::{Id, Line, Parser, Type};
use super::transcript::Transcript;
use super::{HARNESS, meter, stream};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::sign::Sign;
use crate::source::Source;
use crate::{Depth, Kind, Location, Place, Problem, Session};

/// What gives away the row of a boundary or of its summary.
const SIGNS: [Sign; 7] = [
    Sign { name: "logicalParentUuid", value: "\"" },
    Sign { name: "subtype", value: r#""compact_b"# },
    Sign { name: "subtype", value: r#""microcompact_b"# },
    Sign { name: "compactMetadata", value: "{" },
    Sign { name: "isCompactSummary", value: "true" },
    Sign { name: "content", value: r#""This session is being continued from"# },
    Sign { name: "type", value: r#""content-replacement"# },
];

/// A file with none of these has no boundary, known or unknown, and no row of the next release.
const MARKERS: [&str; 4] =
    ["_boundary\"", "isCompactSummary", "content-replacement", "\"version\":\"3."];

const NEWEST_MAJOR_VERSION: u32 = 2;

pub(super) fn read(
    input: &Source,
    id: &str,
    depth: Depth,
    problems: &mut Problems,
) -> Result<Vec<Session>, Problem> {
    if depth != Depth::Full
        && !input.may_contain(&MARKERS)
        && let Some(session) = without_entries(input, id)
    {
        if depth != Depth::Tokens {
            return Ok(vec![session]);
        }
        if let Some(session) = meter::with_charges(session, input) {
            return Ok(vec![session]);
        }
    }
    let sessions = if is_stream(input)? {
        vec![stream::read(input, id, problems)?]
    } else {
        rows(input, id, problems)?
    };
    for problem in sessions.iter().filter_map(|session| torn_summary(session, input)) {
        problems.push(problem);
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

fn rows(input: &Source, id: &str, problems: &mut Problems) -> Result<Vec<Session>, Problem> {
    let (mut threads, mut unknown) = (Threads::new(input, id), None);
    records::read_parsed(input, &SIGNS, problems, &Parser, |line, record| {
        if line.is_linked() {
            unknown = unknown.or_else(|| Some((novelty(line)?, record.line)));
            threads.of(line).add(line, record.line);
        }
        ControlFlow::Continue(())
    })?;
    if let Some((cause, line)) = unknown {
        problems.push(Problem::incomplete(input.path(), cause).at(Place::Line(line)));
    }
    Ok(threads.finish())
}

/// The session as its first row describes it, unless that row calls for a closer look.
fn without_entries(input: &Source, id: &str) -> Option<Session> {
    first_row(input, |line| {
        let mut session = Session::new(HARNESS, id, input.path());
        session.cwd = line.cwd.as_deref().map(str::to_owned);
        session.version = line.version.as_deref().map(str::to_owned);
        session.parent = parent_session(line);
        novelty(line).is_none().then_some(session)
    })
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

/// The conversations in a file, each with a context of its own.
struct Threads<'a> {
    input: &'a Source,
    main: Transcript,
    sidechains: Vec<Transcript>,
    /// The sidechain of each agent's id, or of each row where rows name no agent.
    owners: FxHashMap<Id, usize>,
}

impl<'a> Threads<'a> {
    fn new(input: &'a Source, id: &str) -> Self {
        let main = Transcript::new(Session::new(HARNESS, id, input.path()));
        Self { input, main, sidechains: Vec::new(), owners: FxHashMap::default() }
    }

    fn of(&mut self, line: &Line<'_>) -> &mut Transcript {
        let aside = match line.r#type {
            Type::ContentReplacement => line.agent_id.is_some() || self.main.is_empty(),
            _ => line.is_sidechain == Some(true),
        };
        let Some(index) = aside.then(|| self.sidechain(line)).flatten() else {
            return &mut self.main;
        };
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
        let mut session = Session::new(HARNESS, format!("agent-{name}"), self.input.path());
        session.parent = parent_session(line);
        self.sidechains.push(Transcript::new(session));
        self.sidechains.len() - 1
    }

    fn finish(self) -> Vec<Session> {
        let only_sidechains = self.main.is_empty();
        let main = self.main.finish();
        let mut sessions: Vec<_> = self.sidechains.into_iter().map(Transcript::finish).collect();
        match sessions.first_mut() {
            Some(first) if only_sidechains => first.id = main.id,
            _ => {
                sessions.iter_mut().for_each(|agent| agent.parent = Some(main.id.clone()));
                sessions.insert(0, main);
            }
        }
        sessions
    }
}
