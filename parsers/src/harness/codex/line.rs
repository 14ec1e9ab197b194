//! The lines of a rollout, reduced to what bears on the model's context.

use std::hash::BuildHasher;

use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Deserialize;
use serde::de::Error as _;

use super::budget::Budget;
use super::item::Item;
use super::rollout::Layout;
use crate::read::json::{self, Fields, Raw, Text};
use crate::read::records::{Parser, Record};
use crate::read::time;

/// A file with none of these has neither a boundary nor the echo of one.
pub(super) const MARKERS: [&str; 3] =
    ["compacted\"", "ContextCompaction\"", "\"codex_error_info\""];

pub(super) struct Line<'a> {
    pub time: Option<Timestamp>,
    pub ordinal: Option<u64>,
    pub payload: Payload<'a>,
}

pub(super) enum Payload<'a> {
    Header {
        system_prompt: Option<Text<'a>>,
    },
    Item(Item<'a>, Metadata),
    Compacted(Compacted<'a>),
    Settings {
        model: Option<Text<'a>>,
        cwd: Option<Text<'a>>,
        budget: Option<Budget>,
    },
    TurnStarted {
        id: Option<Text<'a>>,
    },
    TurnCompleted {
        error: Option<Text<'a>>,
    },
    TurnAborted,
    RolledBack {
        turns: usize,
    },
    Tokens(Tokens),
    /// A command ended with an error, which the output of a script that ran it need not show.
    CommandFailed,
    /// The display's notice of a compaction.
    Echo,
    Other,
}

/// What Codex notes beside an item.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Metadata {
    /// True for what the summariser wrote.
    pub compaction_output: Option<bool>,
    /// How many tokens of this tool output are sent.
    pub fallback_token_limit_override: Option<usize>,
}

pub(super) struct Compacted<'a> {
    /// The readable summary behind its fixed first line, or else empty.
    pub message: Option<Text<'a>>,
    pub replacement: Option<Vec<(Item<'a>, Metadata)>>,
    /// The id of the context window that starts here.
    pub window: Option<Text<'a>>,
}

/// A `token_count` event's figures. Codex often repeats the last ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    pub last_token_usage: TokenUsage,
    total_token_usage: TokenUsage,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(super) struct TokenUsage {
    /// Zero where the total is Codex's own estimate and no request was made.
    pub input_tokens: u64,
    pub total_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    /// Reasoning is included.
    output_tokens: u64,
}

impl TokenUsage {
    pub fn billed(self) -> Option<crate::Tokens> {
        crate::Tokens::with_prompt(
            self.input_tokens,
            self.cached_input_tokens,
            self.cache_write_input_tokens,
            self.output_tokens,
        )
        .sent()
    }
}

#[derive(Deserialize)]
struct Envelope<'a, P> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    timestamp: Option<Raw<'a>>,
    ordinal: Option<u64>,
    payload: P,
    metadata: Option<Raw<'a>>,
}

type Reader<'a> = fn(&Fields<'a>, Option<Raw<'a>>) -> Result<Payload<'a>, json::Error>;

impl<'a> Line<'a> {
    pub fn parse(text: &'a str, layout: Layout) -> Result<Self, json::Error> {
        let error = match json::parse::<Envelope<'a, Fields<'a>>>(text) {
            Ok(line) => {
                let payload = match reader(&line.kind) {
                    Some(read) => read(&line.payload, line.metadata)?,
                    None => Payload::Other,
                };
                let time = line.timestamp.and_then(|raw| time::iso(&raw.text()?));
                return Ok(Self { time, ordinal: line.ordinal, payload });
            }
            Err(error) => error,
        };
        let line = Fields::parse(text)?;
        let payload = match line.text("type") {
            Some(kind) if reader(&kind).is_some() => return Err(error),
            Some(_) if layout == Layout::Bare => item(&line, None)?,
            None if layout != Layout::Bare => return Err(error),
            _ => Payload::Other,
        };
        let ordinal = line.value("ordinal");
        Ok(Self { time: None, ordinal, payload })
    }
}

impl Parser for Layout {
    type Parsed<'a> = Line<'a>;

    fn parse<'a>(&self, record: Record<'a>) -> Result<Line<'a>, json::Error> {
        Line::parse(record.text, *self)
    }
}

/// How to read the payload of a type of line, if it matters.
fn reader<'a>(kind: &str) -> Option<Reader<'a>> {
    Some(match kind {
        "response_item" => item,
        "event_msg" => |payload, _| event(payload),
        "compacted" => |payload, _| compacted(payload).map(Payload::Compacted),
        "turn_context" => |payload, _| Ok(settings(payload)),
        "session_meta" => |payload, _| Ok(header(payload)),
        "inter_agent_communication" => {
            |payload, _| Ok(Payload::Item(Item::agent_message(payload)?, Metadata::default()))
        }
        _ => return None,
    })
}

fn header<'a>(payload: &Fields<'a>) -> Payload<'a> {
    let text = |raw: Raw<'a>| raw.text().or_else(|| raw.fields()?.text("text"));
    Payload::Header { system_prompt: payload.get("base_instructions").and_then(text) }
}

fn item<'a>(payload: &Fields<'a>, metadata: Option<Raw<'a>>) -> Result<Payload<'a>, json::Error> {
    // Codex's own note of what a tool showed the user. On the tool's output the mark hides nothing.
    let is_marked = || metadata?.fields()?.get("delivered_assistant_message");
    if payload.is("type", "message") && is_marked().is_some() {
        return Ok(Payload::Other);
    }
    let metadata = metadata.map(Raw::parse).transpose()?.unwrap_or_default();
    Ok(Item::parse(payload)?.map_or(Payload::Other, |item| Payload::Item(item, metadata)))
}

/// `retained_context` and `guardian_history` are left alone: they serve the approval reviewer, and
/// quote text that the model has lost.
fn compacted<'a>(payload: &Fields<'a>) -> Result<Compacted<'a>, json::Error> {
    let stored: Option<Vec<Fields<'a>>> =
        payload.get("replacement_history").map(Raw::parse).transpose()?;
    let metadata = payload.value("replacement_history_metadata");
    let metadata: Vec<Option<Metadata>> = metadata.unwrap_or_default();
    let read = |(index, fields): (usize, &Fields<'a>)| {
        let metadata = metadata.get(index).copied().flatten().unwrap_or_default();
        Some(Item::parse(fields).transpose()?.map(|item| (item, metadata)))
    };
    let replacement = stored.map(|items| items.iter().enumerate().filter_map(read).collect());
    Ok(Compacted {
        message: payload.text("message"),
        replacement: replacement.transpose()?,
        window: payload.text("window_id"),
    })
}

fn settings<'a>(payload: &Fields<'a>) -> Payload<'a> {
    let budget = payload.get("truncation_policy").and_then(|raw| Budget::of_policy(&raw.fields()?));
    Payload::Settings { model: payload.text("model"), cwd: payload.text("cwd"), budget }
}

fn event<'a>(payload: &Fields<'a>) -> Result<Payload<'a>, json::Error> {
    let failed = |command: &Fields<'_>| command.get("exit_code").is_some_and(|c| c.get() != "0");
    Ok(match payload.text("type").as_deref().unwrap_or_default() {
        "task_started" | "turn_started" => Payload::TurnStarted { id: payload.text("turn_id") },
        "task_complete" | "turn_complete" => Payload::TurnCompleted {
            error: payload.object("error").and_then(|error| error.text("message")),
        },
        "turn_aborted" => Payload::TurnAborted,
        "thread_rolled_back" => {
            let turns = payload.get("num_turns").ok_or_else(|| json::Error::custom("no count"))?;
            Payload::RolledBack { turns: turns.parse()? }
        }
        "token_count" => {
            let tokens = payload.value("info");
            tokens.map_or(Payload::Other, Payload::Tokens)
        }
        "context_compacted" => Payload::Echo,
        "exec_command_end" if failed(payload) => Payload::CommandFailed,
        "item_completed" => match payload.object("item") {
            Some(item) if item.is("type", "ContextCompaction") => Payload::Echo,
            Some(item) if item.is("type", "CommandExecution") && failed(&item) => {
                Payload::CommandFailed
            }
            _ => Payload::Other,
        },
        _ => Payload::Other,
    })
}

/// Spots lines that were written to a file a second time.
///
/// Equal lines alone prove nothing where there are no ordinals, because a legacy fork stamps all
/// that it copies within a moment. There a repeat must also go back in time, continue one that
/// did, or follow its original at once.
#[derive(Default)]
pub(super) struct Repeats {
    seen: FxHashSet<u64>,
    /// The hashes that are not yet in `seen`. A sound file never needs that table.
    pending: Vec<u64>,
    highest: Option<u64>,
    last: Option<u64>,
    latest: Option<Timestamp>,
    under_way: bool,
}

impl Repeats {
    pub fn includes(&mut self, line: &Line<'_>, text: &str) -> bool {
        if matches!(line.payload, Payload::Other) || line.time.is_none() {
            return false;
        }
        let hash = FxBuildHasher.hash_one(text);
        let doubled = self.last.replace(hash) == Some(hash);
        let doubled = doubled && matches!(line.payload, Payload::Compacted(_));
        let renumbered = line.ordinal.is_some() && line.ordinal <= self.highest;
        if renumbered || line.time < self.latest || self.under_way || doubled {
            self.seen.extend(self.pending.drain(..));
            self.under_way = !self.seen.insert(hash);
        } else {
            self.pending.push(hash);
        }
        (self.latest, self.highest) = (self.latest.max(line.time), self.highest.max(line.ordinal));
        self.under_way
    }
}
