//! One window of a session as a message list in the OpenAI Chat shape, which `diff` reads and most
//! model APIs accept.

use std::ops::Range;

use compaudit_parsers::messages::{BOILERPLATE, INJECTED, SUMMARY};
use compaudit_parsers::{Action, EntryId, Role, ToolCall, Window};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use crate::index::Index;

#[derive(Debug, Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub(crate) enum Message {
    System {
        content: String,
    },
    User {
        /// Set where the harness speaks in the user's place.
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<&'static str>,
        content: String,
    },
    Assistant {
        content: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<serde_json::Value>,
    },
    Tool {
        tool_call_id: String,
        content: String,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
}

/// The window's entries in order, with credentials masked. APIs want exactly one result for each
/// call, directly after it, so results are moved there.
pub(crate) fn messages(index: &Index<'_>, window: &Window) -> Vec<Message> {
    let entries = &index.session.entries;
    let text = |id| index.mask(&index.text(id));
    let is_call = |id: &EntryId| entries[*id].call().is_some();
    let mut results: FxHashMap<_, _> =
        window.iter().filter(is_call).map(|call| (call, Vec::new())).collect();
    let mut spoken = Vec::new();
    for id in window.iter() {
        let answered = entries[id].answers().and_then(|call| results.get_mut(&call));
        answered.unwrap_or(&mut spoken).push(id);
    }
    // Only what leads a list is its system prompt.
    spoken.sort_by_key(|&id| entries[id].role != Role::System);

    let call_id = |call: EntryId| format!("call_{}", call.index());
    let request = |&id: &EntryId| {
        let call = entries[id].call()?;
        let arguments = arguments(&text(id), command_lines(call, &index.text(id)));
        let function = json!({"name": call.tool, "arguments": arguments});
        Some(json!({"id": call_id(id), "type": "function", "function": function}))
    };
    let result = |call: &EntryId| Message::Tool {
        tool_call_id: call_id(*call),
        content: results[call].iter().map(|&id| text(id)).collect::<Vec<_>>().join("\n"),
        is_error: results[call]
            .iter()
            .any(|&id| matches!(entries[id].role, Role::ToolOutput { failed: true, .. })),
    };
    let mut messages = Vec::new();
    // Calls belong in one message if none of them had been answered when the next was made.
    let is_parallel = |a: &EntryId, b: &EntryId| {
        is_call(a) && is_call(b) && results[a].first().is_none_or(|answer| answer > b)
    };
    for run in spoken.chunk_by(is_parallel) {
        if is_call(&run[0]) {
            let tool_calls = run.iter().filter_map(request).collect();
            messages.push(Message::Assistant { content: None, tool_calls });
            messages.extend(run.iter().map(result));
        } else {
            messages.push(prose(&entries[run[0]].role, text(run[0])));
        }
    }
    messages
}

fn prose(role: &Role, content: String) -> Message {
    let name = match role {
        Role::System => return Message::System { content },
        Role::Assistant => {
            return Message::Assistant { content: Some(content), tool_calls: Vec::new() };
        }
        Role::User => None,
        Role::Summary => Some(SUMMARY),
        Role::Boilerplate => Some(BOILERPLATE),
        _ => Some(INJECTED),
    };
    Message::User { name, content }
}

/// The lines of a call's text that continue its shell command, counted from 0.
fn command_lines(call: &ToolCall, text: &str) -> Range<usize> {
    let Action::Shell { command } = &call.action else { return 0..0 };
    let line_after = |end| text.get(..end).map_or(0, |start| start.split('\n').count());
    line_after(command.start)..line_after(command.end)
}

/// Turns `name: value` lines back into a JSON object. The store's nesting and types are gone, but
/// the object flattens to the same lines. A text that starts with no name was the tool's raw input.
fn arguments(text: &str, command: Range<usize>) -> String {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
    };
    let mut members = IndexMap::<&str, String>::new();
    for (number, line) in text.split('\n').enumerate().filter(|_| !text.is_empty()) {
        let named = line.split_once(": ").filter(|(name, _)| {
            is_name(name) && !members.contains_key(name) && !command.contains(&number)
        });
        match (named, members.last_mut()) {
            (Some((name, value)), _) => _ = members.insert(name, value.to_owned()),
            (None, Some((_, value))) => value.extend(["\n", line]),
            (None, None) => return text.to_owned(),
        }
    }
    json!(members).to_string()
}
