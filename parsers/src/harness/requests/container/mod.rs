//! Finds the model calls in a log's records. Each kind of log has a thin reader here.
//!
//! No reader looks at a header, since headers hold keys.

mod attributes;
mod bedrock;
pub(super) mod claude;
mod dialect;
mod http;
mod langfuse;
mod langsmith;
mod litellm;
mod otlp;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::gap::Gap;
use super::shape::{Counts, Part, Reply, Request, Speaker, elements, first, is_message};
use crate::read::json::{self, Fields, Raw};
use crate::read::time;

/// What loggers put in the place of messages that they hide.
const REDACTIONS: [&str; 2] = ["redacted-by-litellm", "__REDACTED__"];

/// One call of a model, or the half of one that a record has.
#[derive(Debug, Default)]
pub(crate) struct Logged<'a> {
    /// Its part of the record, if the record has several calls.
    pub within: Option<&'a str>,
    pub sent: Sent<'a>,
    pub reply: Option<Reply>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub failed: bool,
    pub session: Option<String>,
    /// The model and the token counts, where the log has them beside the bodies.
    pub model: Option<String>,
    pub tokens: Counts,
    /// The id of its span or run, which all its records share, and that of the one around it.
    pub span: Option<String>,
    pub parent_span: Option<String>,
    /// Whether the log says that the request had a compaction item, which it leaves out.
    pub is_compacted: bool,
    /// The length and hash of its longest text, if that could have been cut without a mark.
    pub longest: Option<(usize, u64)>,
}

/// What a record has of a request.
#[derive(Debug, Default)]
pub(crate) enum Sent<'a> {
    Request(Request<'a>),
    Lacking(Gap),
    /// Another record has it, if this one is a model call's at all.
    #[default]
    Elsewhere,
}

/// Takes each call of a record. What a call borrows may last no longer than that.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(Logged<'_>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    /// A request's body and nothing else.
    Body,
    /// A `request` with its `response`, as claude-trace and most loggers of one's own write them.
    Pair,
    Har,
    LiteLlm,
    Otlp,
    Langfuse,
    LangSmith,
    Bedrock,
}

impl Container {
    /// The container that a record looks like. It may still turn out to have no call.
    pub fn of(record: &Fields<'_>) -> Option<Self> {
        let has = |names: &[&str]| names.iter().any(|name| record.has(name));
        Some(if has(&["resourceSpans", "resourceLogs"]) {
            Self::Otlp
        } else if record.has("call_type") && record.has("startTime") {
            Self::LiteLlm
        } else if record.is("schemaType", "ModelInvocationLog") {
            Self::Bedrock
        } else if langsmith::is_its(record) {
            Self::LangSmith
        } else if langfuse::is_its(record) {
            Self::Langfuse
        } else if record.get("log").is_some_and(|log| log.get().starts_with('{')) {
            Self::Har
        } else if has(&["request", "body"]) {
            Self::Pair
        } else if has(&["messages", "input", "contents"]) {
            Self::Body
        } else {
            return None;
        })
    }

    pub fn read(self, record: &Fields<'_>, visit: Visit<'_>) {
        match self {
            Self::Body => http::body(record, visit),
            Self::Pair => http::pair(record, None, visit),
            Self::Har => http::har(record, visit),
            Self::LiteLlm => litellm::read(record, visit),
            Self::Otlp => otlp::read(record, visit),
            Self::Langfuse => langfuse::read(record, visit),
            Self::LangSmith => langsmith::read(record, visit),
            Self::Bedrock => bedrock::read(record, visit),
        }
    }
}

/// Whether a record proves that its file is a log of requests.
pub(super) fn recognises(record: &Fields<'_>) -> bool {
    match Container::of(record) {
        None => false,
        Some(Container::Body) => http::is_surely_body(record),
        Some(Container::Har) => record.object("log").is_some_and(|log| log.has("entries")),
        Some(Container::Pair) => {
            let mut has_call = false;
            http::pair(record, None, &mut |_| has_call = true);
            has_call
        }
        // A trace may go on for long before its first model call.
        Some(_) => true,
    }
}

impl<'a> Sent<'a> {
    /// What a tracer recorded as a call's input: a body, a list of messages or one message.
    fn observed(input: Option<&'a str>) -> Self {
        let Some(input) = input else { return Self::Lacking(Gap::NoMessages) };
        let Ok(value) = json::parse::<Raw<'a>>(input) else {
            return Self::Lacking(match input.trim_start() {
                text if REDACTIONS.contains(&text) => Gap::Redacted,
                text if text.starts_with(['{', '[']) => Gap::Cut,
                _ => Gap::NoMessages,
            });
        };
        let request = match value.fields() {
            Some(body) => {
                Request::of(&body).or_else(|| is_message(value).then(|| Request::of_list(value)))
            }
            None => Some(Request::of_list(value))
                .filter(|list| list.messages.iter().any(|&item| is_message(item))),
        };
        request.map_or(Self::Lacking(Gap::NoMessages), Self::checked)
    }

    /// A request, unless a logger has hidden its messages.
    fn checked(request: Request<'a>) -> Self {
        let is_hidden = |message: &Raw<'_>| {
            // A longer message only quotes the word.
            let json = message.get();
            json.len() < 200 && REDACTIONS.iter().any(|word| json.contains(&format!("\"{word}\"")))
        };
        if request.messages.last().is_some_and(is_hidden) {
            Self::Lacking(Gap::Redacted)
        } else {
            Self::Request(request)
        }
    }
}

/// What a tracer recorded as a call's output: a reply in any shape, or the text of one.
fn observed_reply(output: &str) -> Option<Reply> {
    let value = json::parse::<Raw<'_>>(output).ok();
    let is_structured = |value: &Raw<'_>| value.fields().is_some() || elements(*value).is_some();
    if let Some(value) = value.filter(is_structured) {
        return Some(Reply::of(value));
    }
    let is_cut = output.starts_with("{\"") || output.starts_with("[{");
    // A tracer that meets a stream may record only Python's name for the object.
    let is_object = output.starts_with('<') && output.ends_with('>') && output.contains(" at 0x");
    if is_cut || is_object || REDACTIONS.contains(&output) {
        return None;
    }
    Some(Reply::saying(vec![Part::Prose(Speaker::Assistant, output.to_owned())]))
}

/// The first of those members, as a time in any of the ways that loggers write one.
fn time_in(record: &Fields<'_>, names: &[&str]) -> Option<Timestamp> {
    let written = first(record, names)?.unquoted();
    let Ok(number) = written.parse::<f64>() else {
        let without_zone = || Offset::UTC.to_timestamp(written.parse::<DateTime>().ok()?).ok();
        return time::iso(&written)
            .or_else(without_zone)
            .or_else(|| jiff::fmt::rfc2822::parse(&written).ok().map(|time| time.timestamp()));
    };
    // The size of the number tells its unit: seconds, or a thousandth of the unit before.
    let nanoseconds =
        [1e9, 1e6, 1e3, 1.0].into_iter().map(|unit| number * unit).find(|&time| time < 1e20)?;
    Timestamp::from_nanosecond(nanoseconds as i128).ok().filter(|_| number > 0.0)
}
