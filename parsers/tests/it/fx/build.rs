//! Builders for fx's logs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use compaudit_parsers::{Role, Session};
use serde_json::{Value, json};

use crate::scratch::{Scratch, texts_where};

pub const EVENTS: &str = ".fx/sessions/s1/events.jsonl";
pub const LOG: &str = ".fx/sessions/v2/s1/log.jsonl";

const START: usize = 1_794_000_000_000;

/// An item's type and data, which the conversation log and the version 2 log spell alike.
pub type Item = (&'static str, Value);

pub fn user(text: &str) -> Item {
    ("user", json!({"text": text}))
}

pub fn steering(text: &str) -> Item {
    ("steering", json!({"text": text}))
}

pub fn reply(text: &str) -> Item {
    ("assistant", json!({"text": text, "provider_replay": null}))
}

pub fn call(id: &str, tool: &str, arguments: Value) -> Item {
    let arguments = arguments.to_string();
    ("tool_call", json!({"call_id": id, "tool_name": tool, "arguments_json": arguments}))
}

pub fn result(id: &str, tool: &str, body: &str) -> Item {
    let data = json!({"call_id": id, "tool_name": tool, "status": "success", "preview": body});
    with(("tool_result", data), json!({"completeness": "complete", "stored_bytes": body.len()}))
}

/// A call that reads `q: <id>` and its result, which reads `<id> found`.
pub fn step(id: &str) -> [Item; 2] {
    [call(id, "search", json!({"q": id})), result(id, "search", &format!("{id} found"))]
}

pub fn done() -> Item {
    ("turn_completed", json!({"files": []}))
}

pub fn checkpoint(covers_through_seq: u64, summary: &str) -> Item {
    ("context_checkpoint", json!({"covers_through_seq": covers_through_seq, "summary": summary}))
}

pub fn with((kind, data): Item, more: Value) -> Item {
    (kind, merged(data, more))
}

pub fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// A conversation log, numbered from 1.
pub fn events(items: impl IntoIterator<Item = Item>) -> Vec<Value> {
    let line = |((kind, data), seq): (Item, usize)| {
        let event = json!({kind: data});
        json!({"schema_version": 3, "seq": seq, "timestamp_ms": START + seq, "event": event})
    };
    items.into_iter().zip(1..).map(line).collect()
}

/// A version 2 log.
pub struct Log {
    pub lines: Vec<Value>,
    turn: u64,
}

impl Log {
    pub fn new() -> Self {
        Self::created(json!({}))
    }

    pub fn created(about: Value) -> Self {
        let about = merged(json!({"id": "s1", "workspace": "/srv/app", "role": "root"}), about);
        Self { lines: Vec::new(), turn: 0 }.record("session_created", about)
    }

    pub fn record(mut self, kind: &str, fields: Value) -> Self {
        let seq = self.lines.len() + 1;
        let envelope = json!({"v": 1, "seq": seq, "ts": START + seq, "kind": kind, "crc": "0"});
        self.lines.push(merged(envelope, fields));
        self
    }

    pub fn start(mut self, prompt: &str) -> Self {
        self.turn += 1;
        let turn = self.turn;
        self.record("turn_started", json!({"turn": turn})).items([user(prompt)])
    }

    pub fn items(self, items: impl IntoIterator<Item = Item>) -> Self {
        let turn = self.turn;
        let item = |log: Self, (kind, data): Item| {
            log.record("item", json!({"turn": turn, "type": kind, "data": data}))
        };
        items.into_iter().fold(self, item)
    }

    pub fn end(self, kind: &str) -> Self {
        let turn = self.turn;
        self.record(kind, json!({"turn": turn}))
    }

    pub fn turn(self, prompt: &str, answer: &str) -> Self {
        self.start(prompt).items([reply(answer), ("turn_end", json!({}))]).end("turn_committed")
    }

    pub fn compacted(self, summary: &str, keep: Value) -> Self {
        self.record("compacted", json!({"data": merged(json!({"summary": summary}), keep)}))
    }

    pub fn session(&self) -> Session {
        session(LOG, &self.lines)
    }
}

/// A turn log.
pub struct TurnLog {
    pub lines: Vec<Value>,
    pub history: Vec<Value>,
}

impl TurnLog {
    pub fn new() -> Self {
        let about =
            json!({"id": "s1", "workspace_root": "/srv/app", "preferences": {"model": "saved"}});
        Self { lines: Vec::new(), history: Vec::new() }.record("session_started", about)
    }

    pub fn record(mut self, kind: &str, payload: Value) -> Self {
        let seq = self.lines.len() + 1;
        self.lines.push(json!({
            "schema_version": 1, "log_generation": "g", "seq": seq, "timestamp_ms": START + seq,
            "kind": kind, "payload": payload,
        }));
        self
    }

    pub fn commit(mut self, turn: Value) -> Self {
        self.history.push(turn.clone());
        let tokens = 1000 * self.history.len();
        self.record("history_turn_committed", json!({"turn": turn, "total_input_tokens": tokens}))
    }

    /// That many more turns, each `ask N` and `answer N`.
    pub fn turns(self, count: usize) -> Self {
        let next = self.history.len() + 1;
        (next..next + count).map(numbered_turn).fold(self, Self::commit)
    }

    /// Restates the history, in two chunks.
    pub fn replace(self, start: usize) -> Self {
        let state = json!({"history": self.history, "context_history_start": start}).to_string();
        let chunk = |bytes| json!({"base64": BASE64_STANDARD.encode(bytes)});
        let (head, tail) = state.as_bytes().split_at(10);
        self.record("state_replacement_started", json!({"reason": "compaction"}))
            .record("state_replacement_chunk", chunk(head))
            .record("state_replacement_chunk", chunk(tail))
            .record("state_replacement_committed", json!({}))
    }

    pub fn session(&self) -> Session {
        session(EVENTS, &self.lines)
    }
}

pub fn stored_turn(prompt: &str, answer: &str) -> Value {
    json!({"kind": "assistant", "user": {"text": prompt}, "assistant": answer})
}

pub fn numbered_turn(number: usize) -> Value {
    stored_turn(&format!("ask {number}"), &format!("answer {number}"))
}

pub fn store(name: &str, lines: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_lines(name, lines);
    scratch
}

pub fn session(name: &str, lines: &[Value]) -> Session {
    store(name, lines).session()
}

/// The texts in that role after the first boundary.
pub fn after(session: &Session, role: Role) -> Vec<String> {
    texts_where(session, &session.boundaries[0].after, |own| *own == role)
}
