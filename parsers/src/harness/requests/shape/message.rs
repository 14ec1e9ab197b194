//! Takes one message apart.

use super::{elements, first, first_text, objects};
use crate::model::Call;
use crate::read::json::{self, Fields, Raw, push_line};
use crate::read::text::digest;

/// The `name` of a message that holds a compaction's summary.
pub const SUMMARY: &str = "compaction_summary";

/// The `name` of a message that the harness added, such as an instruction file. It is never taken
/// for the summary or for the user's words.
pub const INJECTED: &str = "harness_injected";

/// The `name` of a message with the harness's stock text, whose identifiers are not counted.
pub const BOILERPLATE: &str = "harness_boilerplate";

/// Members of a tool's structured output that are no text for the model to read.
const NOT_TEXT: [&str; 10] = [
    "bytes",
    "data",
    "detail",
    "encrypted_content",
    "file_data",
    "mediaType",
    "media_type",
    "signature",
    "ttl",
    "type",
];

/// A block whose type, or whose one member, has such a word in its name holds no text.
const WITHOUT_TEXT: [&str; 16] = [
    "audio",
    "binary",
    "blob",
    "cachepoint",
    "configuration",
    "container",
    "document",
    "file",
    "image",
    "inline",
    "media",
    "signature",
    "step-",
    "tools",
    "uri",
    "video",
];

/// How the text starts that coding agents send in the user's name.
const HARNESS_TAGS: [&str; 5] = [
    "<command-name>",
    "<environment_context>",
    "<local-command-",
    "<system-reminder>",
    "<user_instructions>",
];

#[derive(Debug)]
pub(crate) enum Part {
    Prose(Speaker, String),
    Call {
        id: String,
        call: Call,
    },
    Output {
        call_id: String,
        failed: bool,
        text: String,
    },
    /// A provider's compaction block, which hides all that comes before it.
    Compaction(String),
    /// One that only the provider can read, by a name for it. That is empty if the log has none.
    Encrypted(String),
    /// The id of an item of an earlier reply, which the provider puts in its place.
    Reference(String),
    /// The strings of a part that is not understood.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Speaker {
    System,
    User,
    Assistant,
    /// The model, in its readable reasoning.
    Thinker,
    Summariser,
    /// The harness, with text about this project.
    Harness,
    /// The harness, with its stock text.
    Boilerplate,
    /// The file is plain text.
    Unknown,
}

/// What the `type` of an item or a content block means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Call,
    Output,
    Reasoning,
    Compaction,
    Reference,
    Other,
}

impl Shape {
    fn of(fields: &Fields<'_>) -> Self {
        let kind = first_text(fields, &["type", "part_kind"]).unwrap_or_default();
        let ends = |ends: &[&str]| ends.iter().any(|end| kind.ends_with(end));
        match &*kind {
            "compaction" | "compaction_summary" | "context_compaction" | "anthropic_compaction" => {
                Self::Compaction
            }
            "item_reference" => Self::Reference,
            _ if kind.contains("easoning") || kind.contains("thinking") => Self::Reasoning,
            _ if ends(&["_call", "tool_use", "tool-call"]) => Self::Call,
            _ if ends(&[
                "_output",
                "_call_response",
                "tool_result",
                "tool-result",
                "tool-return",
            ]) =>
            {
                Self::Output
            }
            _ => Self::Other,
        }
    }
}

/// Whether a value is surely a message, or another item of a message list.
pub(crate) fn is_message(value: Raw<'_>) -> bool {
    let Some(fields) = value.fields() else { return false };
    let says_something =
        ["content", "parts", "text", "tool_calls", "function_call", "reasoning_content"];
    first_text(&fields, &["role", "speaker"]).is_some()
        && says_something.iter().any(|name| fields.has(name))
        || fields.has("lc") && fields.has("kwargs")
        || fields.has("content") && matches!(role(&fields).as_deref(), Some("human" | "ai"))
        || fields.has("parts") && fields.0.len() == 1
        || Shape::of(&fields) != Shape::Other
}

/// The parts of a message, a block, a string or a list of these. What names no role is the speaker's.
pub(crate) fn parts(value: Raw<'_>, speaker: Speaker) -> Vec<Part> {
    let mut parts = Vec::new();
    add(value, speaker, &mut parts);
    parts
}

fn add(value: Raw<'_>, speaker: Speaker, parts: &mut Vec<Part>) {
    if let Some(text) = value.text() {
        parts.push(prose(speaker, text.into()));
    } else if let Some(values) = elements(value) {
        values.into_iter().for_each(|inner| add(inner, speaker, parts));
    } else if let Some(fields) = value.fields() {
        match role(&fields) {
            _ if fields.has("lc") && fields.has("kwargs") => constructed(&fields, speaker, parts),
            Some(role) if Shape::of(&fields) == Shape::Other => {
                message(&fields, &role, speaker, parts)
            }
            _ => block(value, &fields, speaker, parts),
        }
    } else if value.get() != "null" {
        parts.push(Part::Unknown(value.get().to_owned()));
    }
}

fn prose(speaker: Speaker, text: String) -> Part {
    let is_tagged = || HARNESS_TAGS.iter().any(|tag| text.trim_start().starts_with(tag));
    let is_harness = speaker == Speaker::User && is_tagged() && text.trim_end().ends_with('>');
    Part::Prose(if is_harness { Speaker::Harness } else { speaker }, text)
}

fn role(fields: &Fields<'_>) -> Option<String> {
    // LangChain keeps the role in `type`.
    let is_role = |kind: &str| {
        matches!(kind, "system" | "human" | "ai" | "tool" | "AIMessageChunk" | "developer")
    };
    let named = first_text(fields, &["role", "speaker"]);
    Some(named.or_else(|| fields.text("type").filter(|kind| is_role(kind)))?.to_lowercase())
}

/// LangChain's serialised objects. In JavaScript only the name of the class gives the role.
fn constructed(object: &Fields<'_>, speaker: Speaker, parts: &mut Vec<Part>) {
    let fields = object.object("kwargs").unwrap_or_default();
    let class = object.value::<Vec<String>>("id").and_then(|mut path| path.pop());
    let class = class.unwrap_or_default().to_lowercase();
    let by_class = class.split("message").next().unwrap_or_default();
    message(&fields, role(&fields).as_deref().unwrap_or(by_class), speaker, parts);
}

fn message(fields: &Fields<'_>, role: &str, default: Speaker, parts: &mut Vec<Part>) {
    let content = first(fields, &["content", "parts", "text"]);
    let speaker = match role {
        // Gemini gives its system instruction the role of the user.
        _ if default == Speaker::System => Speaker::System,
        "system" | "developer" => Speaker::System,
        "assistant" | "ai" | "aimessagechunk" | "model" | "chatbot" => Speaker::Assistant,
        "user" | "human" => match fields.text("name").as_deref() {
            Some(SUMMARY) => Speaker::Summariser,
            Some(INJECTED) => Speaker::Harness,
            Some(BOILERPLATE) => Speaker::Boilerplate,
            _ => Speaker::User,
        },
        // Some logs give a result the name of its tool as a role.
        _ => return tool_message(fields, content, parts),
    };
    let thought = first_text(fields, &["reasoning_content", "reasoning"]);
    parts.extend(thought.map(|text| Part::Prose(Speaker::Thinker, text.into())));
    let start = parts.len();
    content.into_iter().for_each(|content| add(content, speaker, parts));
    parts.extend(fields.text("refusal").map(|text| Part::Prose(speaker, text.into())));

    // LangChain lists a call again that the content has already, and once more in the provider's shape.
    let extra = fields.object("additional_kwargs").unwrap_or_default();
    let mut asked = objects(fields, "tool_calls");
    if asked.is_empty() {
        asked = objects(&extra, "tool_calls");
    }
    asked.extend(fields.object("function_call"));
    let stated = start..parts.len();
    for asked in &asked {
        let wanted = call_id(asked);
        let is_it = |part: &Part| matches!(part, Part::Call { id, .. } if *id == wanted);
        if !parts[stated.clone()].iter().any(is_it) {
            parts.push(call(asked));
        }
    }
}

fn tool_message(fields: &Fields<'_>, content: Option<Raw<'_>>, parts: &mut Vec<Part>) {
    let is_result =
        |block: &Fields<'_>| Shape::of(block) == Shape::Output || wrapped_result(block).is_some();
    let blocks: Vec<Fields<'_>> = content.and_then(|list| list.parse().ok()).unwrap_or_default();
    let is_definition = content
        .and_then(Raw::fields)
        .is_some_and(|content| content.is("type", "function") || content.has("input_schema"));
    match content {
        Some(content) if blocks.iter().any(is_result) => add(content, Speaker::User, parts),
        // Langfuse lists the tools that were offered as messages.
        _ if is_definition && !fields.has("tool_call_id") => {}
        _ => {
            // `id` would name the message here, not the call.
            let call_id = first_text(fields, &["tool_call_id", "toolCallId"]).unwrap_or_default();
            parts.push(output(fields, call_id.into()));
        }
    }
}

fn wrapped_result<'a>(block: &Fields<'a>) -> Option<Fields<'a>> {
    first(block, &["functionResponse", "function_response", "toolResult"])?.fields()
}

fn block(whole: Raw<'_>, block: &Fields<'_>, speaker: Speaker, parts: &mut Vec<Part>) {
    // Gemini and Converse wrap these two.
    let asked = first(block, &["functionCall", "function_call", "toolUse"]).and_then(Raw::fields);
    if let Some(asked) = asked {
        return parts.push(call(&asked));
    }
    if let Some(answer) = wrapped_result(block) {
        return parts.push(output(&answer, call_id(&answer)));
    }
    match Shape::of(block) {
        Shape::Call => {
            parts.push(call(block));
            // A tool that the provider runs has its result in the same item.
            parts.extend(block.get("output").map(|_| output(block, call_id(block))));
        }
        Shape::Output => parts.push(output(block, call_id(block))),
        Shape::Compaction => parts.extend(compaction(block)),
        Shape::Reference => parts.push(Part::Reference(call_id(block))),
        Shape::Reasoning => thoughts(whole, parts),
        Shape::Other if block.has("reasoningContent") || block.value("thought") == Some(true) => {
            thoughts(whole, parts);
        }
        Shape::Other if block.has("toolCallId") || block.has("function") => parts.push(call(block)),
        Shape::Other if block.has("tool_calls") => message(block, "assistant", speaker, parts),
        Shape::Other => other(whole, block, speaker, parts),
    }
}

fn thoughts(block: Raw<'_>, parts: &mut Vec<Part>) {
    block.scalars(|name, text| {
        if matches!(name, Some("text" | "thinking" | "reasoning" | "content")) {
            parts.push(Part::Prose(Speaker::Thinker, text.to_owned()));
        }
    });
}

fn other(whole: Raw<'_>, block: &Fields<'_>, speaker: Speaker, parts: &mut Vec<Part>) {
    let source = block.object("source").unwrap_or_default();
    let document =
        if source.is("type", "text") { source.get("data") } else { source.get("content") };
    let is_textless = |name: &str| {
        let name = name.to_lowercase();
        WITHOUT_TEXT.iter().any(|word| name.contains(word))
    };
    let kind = block.text("type");
    if document.is_none() && kind.as_deref().is_some_and(is_textless) {
        return;
    }
    if let Some(text) = document.or(first(block, &["text", "refusal", "content", "parts"])) {
        return add(text, speaker, parts);
    }
    let is_empty = |(name, value): &(json::Text<'_>, Raw<'_>)| {
        **name == *"type" || value.get() == "null" || kind.is_none() && is_textless(name)
    };
    if !block.0.iter().all(is_empty) {
        parts.push(Part::Unknown(output_text(whole)));
    }
}

fn compaction(block: &Fields<'_>) -> Option<Part> {
    if let Some(summary) = first_text(block, &["content"]) {
        return Some(Part::Compaction(summary.into()));
    }
    // Anthropic's block has no content if the compaction failed, and then hides nothing.
    let name = first_text(block, &["encrypted_content", "id"]).filter(|_| !block.has("content"));
    match name {
        Some(name) => Some(Part::Encrypted(digest([&*name]))),
        None if block.is("type", "anthropic_compaction") => Some(Part::Encrypted(String::new())),
        None => None,
    }
}

fn call_id(fields: &Fields<'_>) -> String {
    let names = ["call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id"];
    first_text(fields, &names).unwrap_or_default().into()
}

fn call(fields: &Fields<'_>) -> Part {
    let inner = first(fields, &["function", "custom"]).and_then(Raw::fields);
    let asked = inner.as_ref().unwrap_or(fields);
    let name = first_text(asked, &["name", "toolName", "tool_name", "type"]).unwrap_or_default();
    let tool = if asked.has("name") { &name } else { name.trim_end_matches("_call") };
    let arguments = first(asked, &["arguments", "input", "args", "action", "operation"]);
    let call = match arguments.and_then(Raw::text) {
        Some(encoded) => Call::new(tool, &encoded),
        None => Call::of_json(tool, arguments),
    };
    Part::Call { id: call_id(fields), call }
}

fn output(fields: &Fields<'_>, call_id: String) -> Part {
    let result = first(fields, &["output", "content", "result", "response", "parts"]);
    let kind = result.and_then(Raw::fields).and_then(|result| result.text("type"));
    let failed = fields.value("is_error") == Some(true)
        || fields.is("status", "error")
        || kind.is_some_and(|kind| kind.contains("error"));
    Part::Output { call_id, failed, text: result.map(output_text).unwrap_or_default() }
}

fn output_text(result: Raw<'_>) -> String {
    if let Some(text) = result.text() {
        return decoded(&text);
    }
    let mut lines = String::new();
    result.scalars(|name, value| match name {
        Some("text" | "value") => push_line(&mut lines, None, &decoded(value)),
        // Gemini takes only objects, so its clients wrap a tool's text in one.
        Some("result" | "output") if lines.is_empty() => lines = decoded(value),
        Some("data") if !is_encoded(value) => push_line(&mut lines, name, value),
        _ if name.is_some_and(|name| NOT_TEXT.contains(&name)) || value.starts_with("data:") => {}
        _ => push_line(&mut lines, name, value),
    });
    lines
}

/// Whether a text may be the base64 of a picture, rather than a hash or some words.
fn is_encoded(text: &str) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    text.len().is_multiple_of(4)
        && !text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.bytes().all(is_digit)
}

/// Tools often answer in JSON, whose escapes would stick to the words beside them.
fn decoded(text: &str) -> String {
    let nested = text.starts_with(['{', '[']).then(|| json::parse::<Raw<'_>>(text).ok());
    nested.flatten().map_or_else(|| text.to_owned(), Raw::flatten)
}
