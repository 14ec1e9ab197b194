//! What `claude -p --verbose` prints as `stream-json`, or as one array.
//!
//! An event is a row under other names, and their order is the chain. So each is turned into the
//! [`Line`] that the store would have had. The prompt and all attachments are not printed.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::HARNESS;
use super::block::Block;
use super::line::{CompactMetadata, Id, Line, Message, Preserved, Type};
use super::transcript::Transcript;
use crate::problem::Problems;
use crate::read::json::{self, Fields, Raw, Text, TextOr};
use crate::read::records;
use crate::read::sign::Sign;
use crate::source::Source;
use crate::{Capture, Fidelity, Place, Problem, Session};

/// What gives away the event of a boundary or of its summary.
const SIGNS: [Sign; 4] = [
    Sign { name: "subtype", value: r#""compact_b"# },
    Sign { name: "compact_metadata", value: "{" },
    Sign { name: "content", value: r#""This session is being continued from"# },
    Sign { name: "text", value: r#""This session is being continued from"# },
];

const SUMMARY_OPENING: &str = "This session is being continued from";

/// Opens the result of a `Skill` call, whose body is the next synthetic message.
const LAUNCH: &str = "Launching skill:";

const UNPRINTED: Fidelity =
    Fidelity::Approximate("an output stream leaves out the prompt and every attachment");

/// The id of the session, if the record is an event that shows a part of it.
pub(super) fn session_id<'a>(event: &Fields<'a>) -> Option<Text<'a>> {
    let id = event.text("session_id").filter(|_| !event.has("parentUuid"))?;
    let shows = match event.text("type").as_deref()? {
        "system" => event.is("subtype", "init") || event.is("subtype", "compact_boundary"),
        "user" | "assistant" => event.object("message").is_some_and(|own| own.has("content")),
        _ => false,
    };
    shows.then_some(id)
}

/// Whether the record is the last event of a run, which is all that is printed without `--verbose`.
pub(super) fn is_result(event: &Fields<'_>) -> bool {
    event.is("type", "result") && event.has("session_id") && event.has("num_turns")
}

pub(super) fn read(input: &Source, id: &str, problems: &mut Problems) -> Result<Session, Problem> {
    let mut stream = Stream::new(Session::new(HARNESS, id, input.path()));
    stream.transcript.enter(input.path());
    records::read_output(input, &SIGNS, problems, |record| {
        stream.event(&record.parse()?, record.line)
    })?;
    if let Some(line) = stream.unknown_boundary {
        let cause = "a boundary of an unknown kind, which was not audited";
        problems.push(Problem::incomplete(input.path(), cause).at(Place::Line(line)));
    }
    let mut session = stream.transcript.close().finish();
    session.capture = Capture::PartialStream;
    for boundary in &mut session.boundaries {
        boundary.fidelity.lower(UNPRINTED);
    }
    Ok(session)
}

struct Stream {
    transcript: Transcript,
    cwd: Option<String>,
    version: Option<String>,
    /// Whether the opening event has come, so that the first row is the start of the run.
    opened: bool,
    /// The uuid of the newest row.
    last: Option<String>,
    /// How many rows have needed a uuid made up for them.
    unnamed: usize,
    stage: Stage,
    /// The `Skill` calls whose bodies are still to come.
    launched: VecDeque<String>,
    /// What hooks printed for the context that a compaction is about to start, with its line.
    held: Vec<(String, u64)>,
    unknown_boundary: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Running,
    AwaitingSummary,
    /// No reply has followed the summary yet.
    Summarised,
}

impl Stream {
    fn new(session: Session) -> Self {
        Self {
            transcript: Transcript::new(session),
            cwd: None,
            version: None,
            opened: false,
            last: None,
            unnamed: 0,
            stage: Stage::Running,
            launched: VecDeque::new(),
            held: Vec::new(),
            unknown_boundary: None,
        }
    }

    fn event(&mut self, event: &Fields<'_>, number: u64) -> Result<(), json::Error> {
        // A sub-agent has a context of its own, of which only a part is printed.
        if event.get("parent_tool_use_id").is_some() {
            return Ok(());
        }
        let timestamp = event.text("timestamp").or_else(|| event.text("written_at"));
        let line = Line { uuid: event.text("uuid"), timestamp, ..Line::default() };
        let message = || event.get("message").map(Raw::parse::<Message<'_>>).transpose();
        match (event.text("type").as_deref(), event.text("subtype")) {
            (Some("system"), Some(subtype)) => self.system(event, subtype, line, number),
            (Some("assistant"), _) => {
                let message = message()?.unwrap_or_default();
                self.add(Line { r#type: Type::Assistant, message, ..line }, number);
                self.stage = Stage::Running;
                self.launched.clear();
            }
            (Some("user"), _) => {
                let message = message()?.unwrap_or_default();
                self.user(event, Line { r#type: Type::User, message, ..line }, number);
            }
            _ => {}
        }
        Ok(())
    }

    fn system<'a>(&mut self, event: &Fields<'a>, subtype: Text<'a>, line: Line<'a>, number: u64) {
        match &*subtype {
            "init" => {
                self.opened = true;
                self.cwd = event.text("cwd").map(String::from);
                self.version = event.text("claude_code_version").map(String::from);
                self.release_held();
            }
            "compact_boundary" => {
                let about = event.object("compact_metadata").unwrap_or_default();
                let (subtype, compact_metadata) = (Some(subtype), Some(Box::new(metadata(&about))));
                self.add(Line { r#type: Type::System, subtype, compact_metadata, ..line }, number);
                self.stage = Stage::AwaitingSummary;
            }
            "hook_response" if event.is("hook_event", "SessionStart") => {
                self.held.extend(hook_text(event).map(|text| (text, number)));
                if self.stage == Stage::Summarised {
                    self.release_held();
                }
            }
            "status" if event.is("compact_result", "failed") => {
                self.transcript.note_failed_attempt(&line, number);
            }
            other if other.ends_with("_boundary") || event.has("compact_metadata") => {
                self.unknown_boundary.get_or_insert(number);
            }
            _ => {}
        }
    }

    fn user<'a>(&mut self, event: &Fields<'a>, mut line: Line<'a>, number: u64) {
        let synthetic = event.value("isSynthetic") == Some(true);
        let text = line.message.content.as_ref().map(TextOr::text).unwrap_or_default();
        let is_summary = match (self.stage, text.starts_with(SUMMARY_OPENING)) {
            (Stage::AwaitingSummary, true) => true,
            (Stage::AwaitingSummary, false) => {
                !text.is_empty() && (synthetic || event.value("isReplay") != Some(true))
            }
            // The capture may have lost its start, and the boundary with it.
            (_, opens_so) => opens_so && synthetic,
        };
        if is_summary {
            self.add(Line { is_compact_summary: Some(true), ..line }, number);
            self.stage = Stage::Summarised;
            return self.release_held();
        }
        if let Some(TextOr::List(blocks)) = &line.message.content {
            self.launched.extend(blocks.iter().filter_map(|block| match block {
                Block::Result { call, text, .. } if text.starts_with(LAUNCH) => {
                    Some(String::from(&**call))
                }
                _ => None,
            }));
        }
        line.origin = event.get("origin");
        if synthetic {
            line.is_meta = Some(true);
            line.source_tool_use_id = self.launched.pop_front().map(owned);
        }
        self.add(line, number);
    }

    /// A hook's output is printed when it runs, which is ahead of the context that it joins.
    fn release_held(&mut self) {
        for (text, number) in std::mem::take(&mut self.held) {
            let mut line = Line { r#type: Type::User, is_meta: Some(true), ..Line::default() };
            line.message.content = Some(TextOr::Text(owned(text)));
            self.add(line, number);
        }
    }

    /// Adds the line as the child of the one before.
    fn add(&mut self, mut line: Line<'_>, number: u64) {
        let uuid = line.uuid.take().filter(|uuid| Id::of(uuid).is_some()).map(String::from);
        let uuid = uuid.unwrap_or_else(|| {
            self.unnamed += 1;
            format!("row {}", self.unnamed)
        });
        let parent = self.last.replace(uuid.clone());
        line.uuid = Some(owned(uuid));
        line.parent_uuid = (self.opened || parent.is_some()).then(|| parent.map(owned));
        (line.cwd, line.version) = (self.cwd.clone().map(owned), self.version.clone().map(owned));
        self.transcript.add(&line, number);
    }
}

fn owned(text: String) -> Text<'static> {
    Text(Cow::Owned(text))
}

/// What a hook that succeeded gave the model: its output, or one member of that if it is JSON.
fn hook_text(event: &Fields<'_>) -> Option<String> {
    let succeeded = event.value::<i64>("exit_code").is_none_or(|code| code == 0);
    let printed = event.text("stdout").filter(|_| succeeded)?;
    match Fields::parse(printed.trim()) {
        Ok(answer) => Some(answer.object("hookSpecificOutput")?.text("additionalContext")?.into()),
        Err(_) => Some(printed.into()),
    }
}

fn metadata<'a>(about: &Fields<'a>) -> CompactMetadata<'a> {
    let preserved = |name| {
        about.object(name).map(|kept| Preserved {
            anchor_uuid: kept.text("anchor_uuid"),
            uuids: kept.value("uuids"),
            head_uuid: kept.text("head_uuid").unwrap_or_default(),
            tail_uuid: kept.text("tail_uuid").unwrap_or_default(),
            ..Preserved::default()
        })
    };
    CompactMetadata {
        trigger: about.text("trigger"),
        pre_tokens: about.value("pre_tokens"),
        post_tokens: about.value("post_tokens"),
        duration_ms: about.value("duration_ms"),
        preserved_messages: preserved("preserved_messages"),
        preserved_segment: preserved("preserved_segment"),
        ..CompactMetadata::default()
    }
}
