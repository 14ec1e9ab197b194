//! Takes the text out of one message, in whichever API's shape it is.
//!
//! The shapes do not clash: what is a content block in one API is an item of the list in another,
//! under a different `type`. So there is one reader, and nobody has to say which API it is.

use super::{BOILERPLATE, INJECTED, SUMMARY};
use crate::model::Call;
use crate::read::json::{self, Fields, Raw, push_line};
use crate::read::text::digest;

/// Members of a tool's structured output that are no text for the model to read.
const NOT_TEXT: [&str; 9] = [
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

/// A part of a message, with the line on which the message starts.
#[derive(Debug)]
pub(super) struct Piece {
    pub line: u64,
    pub part: Part,
}

#[derive(Debug)]
pub(super) enum Part {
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
    /// A compaction item that only the provider can read, by its digest.
    Encrypted(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Speaker {
    System,
    User,
    Assistant,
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
    Other,
}

impl Shape {
    fn of(fields: &Fields<'_>) -> Self {
        let kind = fields.text("type").unwrap_or_default();
        let ends = |ends: &[&str]| ends.iter().any(|end| kind.ends_with(end));
        match &*kind {
            "reasoning" => Self::Reasoning,
            "compaction" | "compaction_summary" | "context_compaction" => Self::Compaction,
            _ if ends(&["_call", "tool_use", "tool-call"]) => Self::Call,
            _ if ends(&["_call_output", "tool_result", "tool-result"]) => Self::Output,
            _ => Self::Other,
        }
    }
}

/// Whether an object is surely a message, or another item of a message list.
pub(super) fn is_item(fields: &Fields<'_>) -> bool {
    let says_something = ["content", "parts", "tool_calls", "function_call", "reasoning_content"];
    fields.text("role").is_some() && says_something.iter().any(|name| fields.has(name))
        || Shape::of(fields) != Shape::Other
}

/// The parts of an item of a message list; `None` if it is no such thing.
pub(super) fn of_item(item: &Fields<'_>) -> Option<Vec<Part>> {
    let content = item.get("content").or(item.get("parts"));
    let mut parts = Vec::new();
    if Shape::of(item) != Shape::Other {
        block(Speaker::Assistant, item, &mut parts);
        return Some(parts);
    }
    let speaker = match &*item.text("role").or_else(|| item.text("type"))? {
        "system" | "developer" => Speaker::System,
        "assistant" | "ai" | "model" => Speaker::Assistant,
        "tool" | "function" => {
            let is_result = |block: &Fields<'_>| Shape::of(block) == Shape::Output;
            if !content.is_some_and(|content| blocks(content).iter().any(is_result)) {
                return Some(vec![output(item)]);
            }
            Speaker::User
        }
        _ => match item.text("name").as_deref() {
            Some(SUMMARY) => Speaker::Summariser,
            Some(INJECTED) => Speaker::Harness,
            Some(BOILERPLATE) => Speaker::Boilerplate,
            _ => Speaker::User,
        },
    };
    prose(speaker, item, &["reasoning_content", "reasoning"], &mut parts);
    parts.extend(content.into_iter().flat_map(|content| of_content(speaker, content)));
    prose(speaker, item, &["refusal"], &mut parts);
    parts.extend(item.get("tool_calls").into_iter().flat_map(blocks).map(|asked| call(&asked)));
    parts.extend(item.object("function_call").map(|asked| call(&asked)));
    Some(parts)
}

/// The parts of a message's content: a string, a block or a list of them.
pub(super) fn of_content(speaker: Speaker, content: Raw<'_>) -> Vec<Part> {
    let mut parts = Vec::new();
    for value in content.parse().unwrap_or_else(|_| vec![content]) {
        match (value.text(), value.fields()) {
            (Some(text), _) => parts.push(Part::Prose(speaker, text.into())),
            (None, Some(fields)) => block(speaker, &fields, &mut parts),
            (None, None) => {}
        }
    }
    parts
}

fn blocks(list: Raw<'_>) -> Vec<Fields<'_>> {
    list.parse().unwrap_or_default()
}

fn block(speaker: Speaker, block: &Fields<'_>, parts: &mut Vec<Part>) {
    // Gemini's API wraps these two.
    parts.extend(block.object("functionCall").map(|asked| call(&asked)));
    parts.extend(block.object("functionResponse").map(|answer| output(&answer)));
    match Shape::of(block) {
        Shape::Call => {
            parts.push(call(block));
            // A tool that the provider runs has its result in the same item.
            parts.extend(block.get("output").map(|_| output(block)));
        }
        Shape::Output => parts.push(output(block)),
        Shape::Compaction if block.text("content").is_none() => {
            let sealed = block.text("encrypted_content").unwrap_or_default();
            parts.push(Part::Encrypted(digest([&*sealed])));
        }
        Shape::Compaction | Shape::Reasoning | Shape::Other => {
            prose(speaker, block, &["text", "thinking", "refusal", "content"], parts);
            let lists = ["summary", "content"].into_iter().filter_map(|name| block.get(name));
            lists.flat_map(blocks).for_each(|inner| prose(speaker, &inner, &["text"], parts));
            let source = block.object("source");
            if let Some(document) = source.filter(|source| source.is("type", "text")) {
                prose(speaker, &document, &["data"], parts);
            }
        }
    }
}

/// Adds the first of those members that is a string.
fn prose(speaker: Speaker, fields: &Fields<'_>, names: &[&str], parts: &mut Vec<Part>) {
    let text = names.iter().find_map(|name| fields.text(name));
    parts.extend(text.map(|text| Part::Prose(speaker, text.into())));
}

fn call_id(fields: &Fields<'_>) -> String {
    let names = ["call_id", "tool_call_id", "tool_use_id", "toolCallId", "id", "name"];
    names.iter().find_map(|name| fields.text(name)).unwrap_or_default().into()
}

fn call(fields: &Fields<'_>) -> Part {
    let inner = fields.get("function").or(fields.get("custom")).and_then(Raw::fields);
    let asked = inner.as_ref().unwrap_or(fields);
    let name = ["name", "toolName", "type"].iter().find_map(|name| asked.text(name));
    let name = name.unwrap_or_default();
    let tool = name.strip_suffix("_call").filter(|_| !asked.has("name")).unwrap_or(&name);
    let arguments = ["arguments", "input", "args", "action", "operation"];
    let arguments = arguments.iter().find_map(|name| asked.get(name));
    let call = match arguments.and_then(Raw::text) {
        Some(encoded) => Call::new(tool, &encoded),
        None => Call::of_json(tool, arguments),
    };
    Part::Call { id: call_id(fields), call }
}

fn output(fields: &Fields<'_>) -> Part {
    let result =
        ["output", "content", "result", "response"].iter().find_map(|name| fields.get(name));
    let kind = result.and_then(Raw::fields).and_then(|result| result.text("type"));
    let failed =
        fields.value("is_error") == Some(true) || kind.is_some_and(|kind| kind.contains("error"));
    let text = result.map(output_text).unwrap_or_default();
    Part::Output { call_id: call_id(fields), failed, text }
}

fn output_text(result: Raw<'_>) -> String {
    if let Some(text) = result.text() {
        return decoded(&text);
    }
    let mut lines = String::new();
    result.scalars(|name, value| match name {
        Some("text" | "value") => push_line(&mut lines, None, &decoded(value)),
        _ if name.is_some_and(|name| NOT_TEXT.contains(&name)) || value.starts_with("data:") => {}
        _ => push_line(&mut lines, name, value),
    });
    lines
}

/// Tools often answer in JSON, whose escapes would stick to the words beside them.
fn decoded(text: &str) -> String {
    let nested = text.starts_with(['{', '[']).then(|| json::parse::<Raw<'_>>(text).ok());
    nested.flatten().map_or_else(|| text.to_owned(), Raw::flatten)
}
