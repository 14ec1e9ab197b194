//! How Gemini CLI's logs are read.

mod entries;
mod stores;
mod windows;

use compaudit_parsers::Session;
use serde_json::{Value, json};

use crate::scratch::Scratch;

const FILE: &str = ".gemini/tmp/app/chats/session-2026-11-02T10-00-s1.jsonl";
const CONTEXT: &str = "<session_context>tree</session_context>";
pub const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

pub fn text(text: &str) -> Value {
    json!({"text": text})
}

pub fn call(id: &str, tool: &str, arguments: Value) -> Value {
    json!({"functionCall": {"id": id, "name": tool, "args": arguments}})
}

pub fn response(id: &str, output: &str) -> Value {
    json!({"functionResponse": {"id": id, "name": "tool", "response": {"output": output}}})
}

/// How a release stores a new history.
#[derive(Clone, Copy, Debug)]
enum Style {
    /// Its messages, and then a patch that removes the old ones.
    Patch,
    /// One record with the whole list.
    List,
}

const STYLES: [Style; 2] = [Style::Patch, Style::List];

/// A message's type and parts.
type Turn = (&'static str, Value);

#[derive(Clone)]
struct Log {
    records: Vec<Value>,
    /// The ids in the list, after the session context's.
    ids: Vec<String>,
}

impl Log {
    fn new() -> Self {
        let header = json!({"sessionId": "s1", "projectHash": "0a", "kind": "main"});
        Self { records: vec![header, context()], ids: Vec::new() }
    }

    fn record(mut self, record: Value) -> Self {
        self.records.push(record);
        self
    }

    fn fresh(&mut self, (kind, content): Turn) -> Value {
        let number = self.records.len();
        self.ids.push(format!("m{number}-{}", self.ids.len()));
        let time = format!("2026-11-02T10:00:{number:02}.000Z");
        json!({"id": self.ids.last(), "timestamp": time, "type": kind, "content": content})
    }

    fn message(mut self, turn: Turn) -> Self {
        let message = self.fresh(turn);
        self.record(message)
    }

    fn with(mut self, name: &str, value: Value) -> Self {
        self.records.last_mut().unwrap()[name] = value;
        self
    }

    fn user(self, said: &str) -> Self {
        self.message(("user", json!([text(said)])))
    }

    fn reply(self, said: &str) -> Self {
        self.message(("gemini", json!(said))).with("model", json!("m"))
    }

    fn info(self, said: &str) -> Self {
        self.message(("info", json!(said)))
    }

    /// A reply that is written again with its call, and again with the result.
    fn open_call(self, id: &str, tool: &str, arguments: Value, output: &str) -> Self {
        let log = self.reply("");
        let reply = log.records.last().unwrap().clone();
        let mut call = json!({"id": id, "name": tool, "args": arguments});
        let log = log.record(reply.clone()).with("toolCalls", json!([call]));
        call["result"] = json!([response(id, output)]);
        log.record(reply).with("toolCalls", json!([call]))
    }

    fn tool(self, id: &str, tool: &str, arguments: Value, output: &str) -> Self {
        self.open_call(id, tool, arguments, output).message(("user", json!([response(id, output)])))
    }

    fn search(self, id: &str, output: &str) -> Self {
        self.tool(id, "search", json!({"q": id}), output)
    }

    fn restart(self) -> Self {
        self.record(json!({"$set": {"sessionId": "s1"}}))
    }

    /// Stores that history under new ids.
    fn rewrite(mut self, style: Style, history: Vec<Turn>) -> Self {
        let old = std::mem::take(&mut self.ids);
        match style {
            Style::Patch => history
                .into_iter()
                .fold(self, Self::message)
                .record(json!({"$patch": {"removeIds": old}})),
            Style::List => {
                let mut list = vec![context()];
                list.extend(history.into_iter().map(|turn| self.fresh(turn)));
                self.record(json!({"$set": {"messages": list}}))
            }
        }
    }

    fn compress(self, style: Style, summary: &str, tail: &[Turn]) -> Self {
        self.restart().rewrite(style, [&[prompt(summary), answer(ACKNOWLEDGEMENT)], tail].concat())
    }

    fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write_lines(FILE, &self.records);
        scratch
    }

    fn session(&self) -> Session {
        self.scratch().session()
    }
}

fn context() -> Value {
    json!({"id": "context", "type": "user", "content": [text(CONTEXT)]})
}

fn prompt(said: &str) -> Turn {
    ("user", json!([text(said)]))
}

fn answer(said: &str) -> Turn {
    ("gemini", json!([text(said)]))
}

/// What [`Log::search`] wrote, as a rewrite states it.
fn searched(id: &str, output: &str) -> [Turn; 2] {
    let asked = call(id, "search", json!({"q": id}));
    [("gemini", json!([asked])), ("user", json!([response(id, output)]))]
}
