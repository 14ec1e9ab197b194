//! What came back from a model.

use super::{Counts, Part, Speaker, elements, first, first_text, objects, parts, stream};
use crate::read::json::{self, Fields, Raw};

#[derive(Debug, Default)]
pub(crate) struct Reply {
    /// `None` if the log has only what is known about the reply, and not its content.
    pub items: Option<Vec<Item>>,
    pub id: Option<String>,
    pub model: Option<String>,
    /// When it was made, in seconds since 1970.
    pub created: Option<i64>,
    pub tokens: Counts,
    /// See [`Counts::of_compaction`].
    pub compaction: Option<Counts>,
    pub failed: bool,
    /// Whether it is the output of `/responses/compact`.
    pub is_compaction: bool,
    /// How many results the provider cleared. `None` if this copy of the reply would not say.
    pub cleared: Option<usize>,
}

/// Some parts, with the id by which a later request may refer to them.
#[derive(Debug)]
pub(crate) struct Item {
    pub id: Option<String>,
    pub parts: Vec<Part>,
}

impl Reply {
    /// An HTTP body: JSON, or server-sent events. `None` if it is neither.
    pub fn of_body(body: &str) -> Option<Self> {
        match json::parse(body) {
            Ok(value) => Some(Self::of(value)),
            Err(_) => stream::of_text(body),
        }
    }

    /// A whole reply, the events of a stream, some messages or blocks, or the bare text.
    pub fn of(value: Raw<'_>) -> Self {
        if let Some(events) = stream::events(value) {
            return stream::joined(&events);
        }
        let Some(fields) = value.fields() else {
            return Self::saying(parts(value, Speaker::Assistant));
        };
        let mut reply = Self::about(&fields);
        if let Some(choice) = objects(&fields, "choices").first() {
            reply.items = first(choice, &["message", "text"]).map(|message| vec![chosen(message)]);
            // A gateway that rewrites Anthropic's reply in this shape may leave its edits out.
            reply.cleared = reply.cleared.filter(|_| fields.has("context_management"));
        } else if let Some(generations) = fields.get("generations") {
            return generated(generations, &fields);
        } else if let Some(output) = fields.get("output").and_then(elements) {
            reply.items = Some(output.into_iter().map(Item::named).collect());
        } else if let Some(message) = message(value, &fields) {
            reply.items = Some(vec![Item::of(parts(message, Speaker::Assistant))]);
        }
        reply
    }

    pub fn saying(parts: Vec<Part>) -> Self {
        Self { items: Some(vec![Item::of(parts)]), ..Self::default() }
    }

    /// All but the content.
    pub(super) fn about(fields: &Fields<'_>) -> Self {
        let usage =
            first(fields, &["usage", "usageMetadata", "usage_metadata"]).and_then(Raw::fields);
        let model = first_text(fields, &["model", "modelVersion", "model_version"]);
        Self {
            items: None,
            id: first_text(fields, &["id", "responseId", "response_id"]).map(String::from),
            model: model.map(String::from),
            created: first(fields, &["created", "created_at"]).and_then(|time| time.parse().ok()),
            tokens: usage.as_ref().map(Counts::of).unwrap_or_default(),
            compaction: usage.as_ref().and_then(Counts::of_compaction),
            failed: fields.get("error").is_some()
                || fields.is("status", "failed")
                || fields.is("type", "error"),
            is_compaction: fields.is("object", "response.compaction"),
            cleared: Some(cleared(fields)),
        }
    }
}

impl Item {
    pub(super) fn of(parts: Vec<Part>) -> Self {
        Self { id: None, parts }
    }

    pub(super) fn named(item: Raw<'_>) -> Self {
        let id = item.fields().and_then(|item| item.text("id")).map(String::from);
        Self { id, parts: parts(item, Speaker::Assistant) }
    }
}

pub(super) fn cleared(fields: &Fields<'_>) -> usize {
    let management = fields.object("context_management").unwrap_or_default();
    let edits = objects(&management, "applied_edits");
    edits
        .iter()
        .filter_map(|edit| edit.value::<usize>("cleared_tool_uses"))
        .fold(0, usize::saturating_add)
}

/// Where the shapes that have one message keep it.
fn message<'a>(whole: Raw<'a>, fields: &Fields<'a>) -> Option<Raw<'a>> {
    if let Some(candidate) = objects(fields, "candidates").first() {
        return candidate.get("content");
    }
    if ["role", "lc", "tool_calls"].iter().any(|name| fields.has(name)) {
        return Some(whole);
    }
    let conversed = || fields.object("output")?.get("message");
    first(fields, &["content", "message", "completion"]).or_else(conversed)
}

/// LiteLLM keeps Anthropic's compaction block beside the message.
fn chosen(message: Raw<'_>) -> Item {
    let extra = message.fields().and_then(|message| message.object("provider_specific_fields"));
    let extra = extra.unwrap_or_default();
    let streamed = extra.object("compaction_delta").and_then(|delta| delta.text("content"));
    let mut said = match (streamed, extra.get("compaction_blocks")) {
        (Some(summary), _) => vec![Part::Compaction(summary.into())],
        (None, Some(blocks)) => parts(blocks, Speaker::Assistant),
        (None, None) => Vec::new(),
    };
    said.extend(parts(message, Speaker::Assistant));
    Item::of(said)
}

/// LangChain's result, of which the first generation of the first prompt counts.
fn generated(generations: Raw<'_>, result: &Fields<'_>) -> Reply {
    let mut generation = generations;
    while let Some(&inner) = elements(generation).unwrap_or_default().first() {
        generation = inner;
    }
    let generation = generation.fields().unwrap_or_default();
    let Some(said) = first(&generation, &["message", "text"]) else { return Reply::default() };
    let message = said.fields().unwrap_or_default();
    let message = message.object("kwargs").unwrap_or(message);
    let about = message.object("response_metadata").unwrap_or_default();
    let total = || result.object("llm_output")?.object("token_usage");
    Reply {
        id: about.text("id").map(String::from),
        model: first_text(&about, &["model_name", "model"]).map(String::from),
        tokens: message
            .object("usage_metadata")
            .or_else(total)
            .as_ref()
            .map(Counts::of)
            .unwrap_or_default(),
        cleared: about.get("context_management").map(|_| cleared(&about)),
        ..Reply::saying(parts(said, Speaker::Assistant))
    }
}
