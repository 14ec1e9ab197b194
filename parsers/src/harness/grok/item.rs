//! The context as Grok stores it in its history, checkpoints and summariser requests.

use std::hash::{BuildHasher, Hash};
use std::path::PathBuf;

use rustc_hash::FxBuildHasher;
use serde::Deserialize;

use super::pruning;
use super::user_item::{Author, UserItem};
use crate::Problem;
use crate::problem::Problems;
use crate::read::content::TextBlock;
use crate::read::json::{self, Fields, Raw, Text, TextOr};
use crate::read::records;
use crate::read::sign::Sign;
use crate::read::text::LineFinder;
use crate::source::Source;

/// Stands for a call id or a text, so that two can be compared without keeping either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(value: impl Hash) -> Self {
        Self(FxBuildHasher.hash_one(value))
    }

    /// Grok's files differ in the white space around the same text.
    pub fn of_text(text: &str) -> Self {
        Self::of(text.trim())
    }
}

/// A stored copy of the context at one moment.
#[derive(Debug)]
pub(super) struct Snapshot {
    pub path: PathBuf,
    pub items: Vec<Item>,
    /// False for a segment, which leaves reasoning out.
    pub has_thoughts: bool,
}

/// A stored item, or one call or text of an item that has several.
#[derive(Debug)]
pub(super) struct Item {
    /// Which stored item it is from, counted from 0.
    pub number: usize,
    pub line: u64,
    pub body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    System(String),
    User(UserItem),
    Thought(String),
    Reply(String),
    Call { id: Fingerprint, tool: String, arguments: String },
    Result { call: Option<Fingerprint>, text: String },
}

impl Item {
    pub fn user(&self) -> Option<&UserItem> {
        match &self.body {
            Body::User(user) => Some(user),
            _ => None,
        }
    }

    pub fn is_summary(&self) -> bool {
        self.user().is_some_and(|user| user.summary().is_some())
    }
}

impl Snapshot {
    fn empty(input: &Source) -> Self {
        Self { path: input.path().to_owned(), items: Vec::new(), has_thoughts: true }
    }

    /// Reads a file that has an item on each line.
    pub fn of_lines(
        input: &Source,
        signs: &[Sign],
        problems: &mut Problems,
    ) -> Result<Self, Problem> {
        let (mut snapshot, mut number) = (Self::empty(input), 0);
        records::read(input, signs, problems, |record| {
            snapshot.push(record.parse()?, number, record.line);
            number += 1;
            Ok(())
        })?;
        if number > 0 && snapshot.items.is_empty() {
            problems.push(Problem::incomplete(input.path(), "no record is in a known format"));
        }
        Ok(snapshot)
    }

    /// Reads the elements of a list, which must be borrowed from `document`.
    pub fn of_list(input: &Source, document: &str, list: &[Raw<'_>]) -> Result<Self, json::Error> {
        let (mut snapshot, mut lines) = (Self::empty(input), LineFinder::new(document, 1));
        for (number, raw) in list.iter().enumerate() {
            snapshot.push(raw.parse()?, number, lines.line_of(raw.get()));
        }
        Ok(snapshot)
    }

    pub fn users(&self) -> impl DoubleEndedIterator<Item = &UserItem> {
        self.items.iter().filter_map(Item::user)
    }

    /// The text of the newest summary.
    pub fn summary(&self) -> Option<&str> {
        self.users().rev().find_map(|user| Some(user.summary()?.written))
    }

    pub fn shows_pruning(&self) -> bool {
        self.items.iter().any(|item| match &item.body {
            Body::Result { text, .. } => pruning::is_cleared(text) || pruning::is_trimmed(text),
            _ => false,
        })
    }

    fn push(&mut self, stored: Stored<'_>, number: usize, line: u64) {
        let mut push = |body| self.items.push(Item { number, line, body });
        let text = stored.content.map(TextOr::into_text).map(String::from).unwrap_or_default();
        match stored.r#type.or(stored.role).as_deref() {
            Some("system") => push(Body::System(text)),
            Some("user") => {
                let author = Author::of(stored.synthetic_reason.and_then(Raw::text).as_deref());
                push(Body::User(UserItem { text, author, prompt: stored.prompt_index }));
            }
            Some("reasoning") => {
                let summary =
                    stored.summary.map(TextOr::into_text).map(String::from).unwrap_or_default();
                [summary, text].into_iter().map(Body::Thought).for_each(push);
            }
            Some("assistant") => {
                let inline = stored.reasoning.or(stored.reasoning_content);
                let thought =
                    inline.and_then(|raw| raw.text().or_else(|| raw.fields()?.text("text")));
                thought.into_iter().for_each(|thought| push(Body::Thought(thought.into())));
                push(Body::Reply(text));
                stored.tool_calls.iter().flatten().map(call).for_each(push);
            }
            Some("tool_result" | "tool") => {
                let call = stored.tool_call_id.as_deref().map(Fingerprint::of);
                push(Body::Result { call, text });
            }
            Some("backend_tool_call") => {
                push(backend_call(&stored.kind.and_then(Raw::fields).unwrap_or_default()));
            }
            Some(_) if !text.is_empty() => {
                push(Body::User(UserItem { text, author: Author::Harness, prompt: None }));
            }
            _ => {}
        }
    }
}

/// Whether a record can only be a line of `chat_history.jsonl`.
pub(super) fn recognises(record: &Fields<'_>) -> bool {
    let Some(content) = record.get("content").map(Raw::get) else { return false };
    if record.is("type", "user") {
        let marked = record.has("synthetic_reason") || record.has("prompt_index");
        content.starts_with('[') && (marked || content.contains("\"<user_query>"))
    } else {
        let system = record.is("type", "system") || record.is("role", "system");
        system && content.starts_with("\"You are Grok") && record.0.len() == 2
    }
}

/// An item, or in the oldest files a Chat Completions message.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Stored<'a> {
    r#type: Option<Text<'a>>,
    role: Option<Text<'a>>,
    content: Option<TextOr<'a, TextBlock<'a>>>,
    summary: Option<TextOr<'a, TextBlock<'a>>>,
    synthetic_reason: Option<Raw<'a>>,
    prompt_index: Option<u32>,
    tool_calls: Option<Vec<Fields<'a>>>,
    tool_call_id: Option<Text<'a>>,
    reasoning: Option<Raw<'a>>,
    reasoning_content: Option<Raw<'a>>,
    kind: Option<Raw<'a>>,
}

fn call(call: &Fields<'_>) -> Body {
    let function = call.object("function");
    let named = function.as_ref().unwrap_or(call);
    Body::Call {
        id: Fingerprint::of(&*call.text("id").unwrap_or_default()),
        tool: named.text("name").unwrap_or_default().into(),
        arguments: named.get("arguments").map(Raw::unquoted).unwrap_or_default().into(),
    }
}

/// A search that xAI's server ran. Its results are not stored.
fn backend_call(kind: &Fields<'_>) -> Body {
    let input = ["action", "input", "code", "query"].iter().find_map(|name| kind.get(name));
    let tool = ["name", "tool_type", "type"].iter().find_map(|name| kind.text(name));
    Body::Call {
        id: Fingerprint::of(&*kind.text("id").unwrap_or_default()),
        tool: tool.map_or_else(|| "backend_tool_call".to_owned(), String::from),
        arguments: input.map(Raw::unquoted).unwrap_or_default().into(),
    }
}
