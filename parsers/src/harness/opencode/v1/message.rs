//! A 1.x message and its parts, as they are stored.

use std::borrow::Cow;
use std::time::Duration;

use serde::Deserialize;

use crate::harness::opencode::record::{Counts, Millis, Record, Time, ToolMetadata, is_true};
use crate::read::json::{Raw, Text};
use crate::timeline::Timeline;
use crate::{Stamp, Tokens};

pub(super) struct Message<'a> {
    pub id: Text<'a>,
    pub speaker: Speaker,
    pub stamp: Stamp,
    pub created: Option<Millis>,
    /// The user message that this one answers.
    pub parent: Option<Text<'a>>,
    /// Whether the summariser wrote it, which alone makes no boundary.
    pub is_summary: bool,
    pub finished: bool,
    pub hit_length_limit: bool,
    pub failure: Option<Failure>,
    pub model: Option<Text<'a>>,
    pub tokens: Option<Tokens>,
    pub time_taken: Option<Duration>,
    pub cwd: Option<Text<'a>>,
    pub parts: Vec<Part<'a>>,
    /// The first releases kept parts of another shape inside the message.
    pub has_inline_parts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Speaker {
    User,
    Assistant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    Aborted,
    Other,
}

#[derive(Deserialize)]
struct Info<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    role: Speaker,
    time: Option<Time>,
    #[serde(rename = "parentID")]
    parent: Option<Text<'a>>,
    /// On a user message, an object of diffs.
    summary: Option<Raw<'a>>,
    finish: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
    #[serde(rename = "modelID")]
    model: Option<Text<'a>>,
    tokens: Option<Counts>,
    path: Option<Paths<'a>>,
    parts: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Paths<'a> {
    #[serde(borrow)]
    cwd: Option<Text<'a>>,
}

pub(super) struct Part<'a> {
    pub stamp: Stamp,
    pub data: PartData<'a>,
    column_id: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct PartData<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    #[serde(rename = "type")]
    pub kind: PartKind,
    pub text: Option<Text<'a>>,
    pub synthetic: Option<bool>,
    pub ignored: Option<bool>,
    pub tool: Option<Text<'a>>,
    pub state: Option<ToolState<'a>>,
    pub auto: Option<bool>,
    pub overflow: Option<bool>,
    pub tail_start_id: Option<Text<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum PartKind {
    Text,
    Reasoning,
    Tool,
    Compaction,
    StepStart,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct ToolState<'a> {
    #[serde(borrow)]
    pub status: Text<'a>,
    pub input: Option<Raw<'a>>,
    pub output: Option<Text<'a>>,
    pub error: Option<Text<'a>>,
    pub metadata: Option<ToolMetadata<'a>>,
    pub time: Option<Time>,
}

impl Part<'_> {
    pub fn id(&self) -> Option<&str> {
        self.column_id.or(self.data.id.as_deref())
    }
}

impl<'a> Message<'a> {
    /// `None` if the message is damaged. A damaged part is left out alone.
    pub fn parse(
        timeline: &mut Timeline,
        record: Record<'a>,
        parts: &[Record<'a>],
    ) -> Option<Self> {
        let info: Info<'a> = record.parse(timeline)?;
        let Some(id) = record.id.map(|id| Text(Cow::Borrowed(id))).or(info.id) else {
            record.leave_out(timeline, "it has no id");
            return None;
        };
        let created = info.time.and_then(|time| time.created).or(record.created);
        let part = |part: &Record<'a>| {
            let data = part.parse(timeline)?;
            Some(Part { stamp: part.stamp(created), data, column_id: part.id })
        };
        let failure = |error: Raw<'_>| match error.fields() {
            Some(error) if error.is("name", "MessageAbortedError") => Failure::Aborted,
            _ => Failure::Other,
        };
        Some(Self {
            id,
            speaker: info.role,
            stamp: record.stamp(created),
            created,
            parent: info.parent,
            is_summary: info.role == Speaker::Assistant && is_true(info.summary),
            finished: info.finish.is_some(),
            hit_length_limit: info.finish.is_some_and(|why| why.get() == r#""length""#)
                || info
                    .error
                    .and_then(Raw::fields)
                    .is_some_and(|error| error.is("name", "MessageOutputLengthError")),
            failure: info.error.map(failure),
            model: info.model,
            tokens: info.tokens.and_then(Counts::billed),
            time_taken: info.time.and_then(Time::taken),
            cwd: info.path.and_then(|paths| paths.cwd),
            parts: parts.iter().filter_map(part).collect(),
            has_inline_parts: info.parts.is_some(),
        })
    }

    /// The parts that later requests carry. A failed reply is left out whole, unless the user
    /// stopped it after it had said or done something.
    pub fn sent_parts(&self) -> &[Part<'a>] {
        let acts =
            |part: &Part<'_>| !matches!(part.data.kind, PartKind::StepStart | PartKind::Reasoning);
        match self.failure {
            None => &self.parts,
            Some(Failure::Aborted) if self.parts.iter().any(acts) => &self.parts,
            Some(_) => &[],
        }
    }
}
