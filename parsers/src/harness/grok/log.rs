//! Reads `updates.jsonl` as events, in the order that they happened.

use std::collections::VecDeque;

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::item::Fingerprint;
use super::tool::Output;
use crate::Problem;
use crate::problem::Problems;
use crate::read::json::{Fields, Raw, Text};
use crate::read::sign::Sign;
use crate::read::{records, time};
use crate::source::Source;

/// What gives away the record of a boundary.
const SIGNS: [Sign; 1] = [Sign { name: "sessionUpdate", value: r#""compaction_checkpoint"# }];

pub(super) const CHECKPOINT: &str = "compaction_checkpoint";
pub(super) const FAILED: &str = "auto_compact_failed";
pub(super) const COMPLETED: &str = "auto_compact_completed";

/// A line is written late by a few lines at most, so only this much is held back to be sorted.
const HELD_LINES: usize = 256;
const HELD_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct Line {
    pub event: Event,
    pub number: u64,
    pub time: Option<Timestamp>,
    /// The same for every line of one response.
    pub stream: Option<i64>,
    /// The size of the context when the line was written.
    pub tokens: Option<u64>,
    /// The event's serial number and the agent's clock.
    order: Option<(u64, i64)>,
}

#[derive(Debug, Hash)]
pub(super) enum Event {
    Chunk { speaker: Speaker, text: String, model: Option<String> },
    Call { id: Fingerprint, tool: String, arguments: String },
    Result { call: Fingerprint, output: Output },
    TaskEnded { id: String },
    TurnEnded,
    AutoCompactionStarted { tokens: Option<u64>, window: Option<u64> },
    AutoCompactionFailed,
    AutoCompactionCancelled,
    Checkpoint(Mark),
    CompactionCompleted { before: Option<u64>, after: Option<u64> },
    Rewind { to: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Speaker {
    User {
        prompt: Option<u32>,
    },
    /// Grok, prompting the model by itself, as when a background task ends.
    Harness {
        prompt: Option<u32>,
    },
    Thought,
    Reply,
}

/// The line that marks a compaction.
#[derive(Debug, Hash)]
pub(super) struct Mark {
    pub id: Option<String>,
    pub file: Option<String>,
    /// The index of the next prompt.
    pub prompt: Option<u32>,
    pub created_at: Option<Timestamp>,
}

/// A line: `params` in an envelope, or in the oldest files bare.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    timestamp: Option<Raw<'a>>,
    params: Option<Params<'a>>,
    update: Option<Fields<'a>>,
    #[serde(rename = "_meta")]
    meta: Option<Meta<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Params<'a> {
    update: Option<Fields<'a>>,
    #[serde(rename = "_meta")]
    meta: Option<Meta<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta<'a> {
    #[serde(borrow)]
    event_id: Option<Text<'a>>,
    agent_timestamp_ms: Option<i64>,
    stream_start_ms: Option<i64>,
    total_tokens: Option<u64>,
}

/// Whether a record is a line of the log, and not another agent's JSON-RPC traffic.
pub(super) fn recognises(record: &Fields<'_>) -> bool {
    !record.has("jsonrpc") && session_id(record).is_some()
}

pub(super) fn session_id(record: &Fields<'_>) -> Option<String> {
    let inner = record.object("params");
    let params = inner.as_ref().unwrap_or(record);
    params.object("update")?.get("sessionUpdate")?;
    params.text("sessionId").map(String::from)
}

/// Gives each line that bears on the context to `visit`, once.
pub(super) fn read(
    input: &Source,
    problems: &mut Problems,
    mut visit: impl FnMut(Line),
) -> Result<(), Problem> {
    let (mut held, mut seen) = (Held::default(), FxHashSet::default());
    let (mut any_record, mut any_update) = (false, false);
    records::read(input, &SIGNS, problems, |record| {
        let Envelope { timestamp, params, update, meta } = record.parse()?;
        let Params { update, meta } = params.unwrap_or(Params { update, meta });
        any_record = true;
        let Some((kind, update)) = update.and_then(|u| Some((u.text("sessionUpdate")?, u))) else {
            return Ok(());
        };
        any_update = true;
        let Some(event) = event(&kind, &update) else { return Ok(()) };
        let meta = meta.unwrap_or_default();
        let serial = meta.event_id.as_deref().and_then(|id| id.rsplit('-').next()?.parse().ok());
        let order = serial.zip(meta.agent_timestamp_ms);
        if serial.is_some() && !seen.insert(Fingerprint::of((serial, order, &event))) {
            return Ok(());
        }
        // A fork rewrites the envelope's time, but not the agent's.
        let written = || Timestamp::from_second(timestamp?.parse().ok()?).ok();
        let time = meta.agent_timestamp_ms.and_then(time::millis).or_else(written);
        let (stream, tokens) = (meta.stream_start_ms, meta.total_tokens);
        held.insert(Line { event, number: record.line, time, stream, tokens, order });
        while let Some(line) = held.overflow() {
            visit(line);
        }
        Ok(())
    })?;
    held.lines.into_iter().for_each(visit);
    if any_record && !any_update {
        problems.push(Problem::incomplete(input.path(), "no record is in a known format"));
    }
    Ok(())
}

/// The newest lines, sorted. Two writers share the log, and a checkpoint often overtakes the
/// result or prompt that set it off.
#[derive(Default)]
struct Held {
    lines: VecDeque<Line>,
    bytes: usize,
}

impl Held {
    fn insert(&mut self, line: Line) {
        let overtook = |earlier: &&Line| match (earlier.order, line.order) {
            (Some((serial, clock)), Some(own)) => serial > own.0 && clock >= own.1,
            _ => false,
        };
        let at = self.lines.len() - self.lines.iter().rev().take_while(overtook).count();
        self.bytes += line.event.bytes();
        self.lines.insert(at, line);
    }

    fn overflow(&mut self) -> Option<Line> {
        let full = self.lines.len() > HELD_LINES || self.bytes > HELD_BYTES;
        let line = full.then(|| self.lines.pop_front())??;
        self.bytes -= line.event.bytes();
        Some(line)
    }
}

impl Event {
    fn bytes(&self) -> usize {
        match self {
            Self::Chunk { text, .. } | Self::Call { arguments: text, .. } => text.len(),
            Self::Result { output, .. } => output.text.len(),
            _ => 0,
        }
    }
}

fn event(kind: &str, update: &Fields<'_>) -> Option<Event> {
    let object = |name| update.object(name).unwrap_or_default();
    let id = |fields: &Fields<'_>, name| Some(Fingerprint::of(&*fields.text(name)?));
    let chunk = |speaker, model| {
        let text = object("content").text("text").unwrap_or_default().into();
        Event::Chunk { speaker, text, model }
    };
    Some(match kind {
        "user_message_chunk" => {
            let meta = object("_meta");
            let prompt = meta.value("promptIndex");
            let speaker = match (meta.value("hostTurn"), meta.value("hideFromScrollback")) {
                (Some(true), _) => return None,
                (_, Some(true)) => Speaker::Harness { prompt },
                _ => Speaker::User { prompt },
            };
            chunk(speaker, meta.text("modelId").map(String::from))
        }
        "agent_thought_chunk" => chunk(Speaker::Thought, None),
        "agent_message_chunk" => chunk(Speaker::Reply, None),
        "tool_call" => Event::Call {
            id: id(update, "toolCallId")?,
            tool: update.text("title").unwrap_or_default().into(),
            arguments: update.get("rawInput").map(Raw::unquoted).unwrap_or_default().into(),
        },
        "tool_call_update" => {
            Event::Result { output: Output::of(update)?, call: id(update, "toolCallId")? }
        }
        "task_completed" => {
            let id = object("task_snapshot").text("task_id").or_else(|| update.text("task_id"))?;
            Event::TaskEnded { id: id.into() }
        }
        "subagent_finished" => Event::TaskEnded { id: update.text("subagent_id")?.into() },
        "turn_completed" => Event::TurnEnded,
        "auto_compact_started" => Event::AutoCompactionStarted {
            tokens: update.value("tokens_used"),
            window: update.value("context_window"),
        },
        FAILED => Event::AutoCompactionFailed,
        "auto_compact_cancelled" => Event::AutoCompactionCancelled,
        CHECKPOINT => Event::Checkpoint(Mark {
            id: update.text("checkpoint_id").map(String::from),
            file: update.text("checkpoint_file").map(String::from),
            prompt: update.value("prompt_index_at_compaction"),
            created_at: update.text("created_at").and_then(|at| time::iso(&at)),
        }),
        COMPLETED => Event::CompactionCompleted {
            before: update.value("tokens_before"),
            after: update.value("tokens_after"),
        },
        "rewind_marker" => Event::Rewind { to: update.value("target_prompt_index")? },
        _ => return None,
    })
}
