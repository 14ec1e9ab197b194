//! How pi's session files are read.

mod entries;
mod stores;
mod windows;

use compaudit_parsers::{Role, Session, Window};
use serde_json::{Value, json};

use crate::scratch::Scratch;

/// A session file in which record `n`, counted from 1 below the header, has the id `"n"`.
#[derive(Clone)]
struct Log {
    records: Vec<Value>,
    leaf: Value,
}

impl Log {
    fn new() -> Self {
        let header = json!({"type": "session", "version": 3, "id": "s1", "cwd": "/home/dev/app"});
        Self { records: vec![header], leaf: Value::Null }
    }

    fn record(mut self, mut record: Value) -> Self {
        let number = self.records.len();
        record["id"] = number.to_string().into();
        record["parentId"] = std::mem::replace(&mut self.leaf, record["id"].clone());
        record["timestamp"] = format!("2026-11-02T10:00:{number:02}.000Z").into();
        self.records.push(record);
        self
    }

    /// Sets a field of the newest record, or of its message.
    fn with(mut self, name: &str, value: Value) -> Self {
        let record = self.records.last_mut().unwrap();
        let owner = if record["type"] == "message" { &mut record["message"] } else { record };
        owner[name] = value;
        self
    }

    fn rewind(self, to: &str) -> Self {
        Self { leaf: to.into(), ..self }
    }

    fn message(self, message: Value) -> Self {
        self.record(json!({"type": "message", "message": message}))
    }

    fn user(self, text: &str) -> Self {
        self.message(json!({"role": "user", "content": text}))
    }

    fn blocks(self, content: Value) -> Self {
        self.message(
            json!({"role": "assistant", "content": content, "provider": "p", "model": "m"}),
        )
    }

    fn reply(self, text: &str) -> Self {
        self.blocks(json!([{"type": "text", "text": text}]))
    }

    fn call(self, tool: &str, arguments: Value) -> Self {
        self.blocks(json!([{"type": "toolCall", "id": "c", "name": tool, "arguments": arguments}]))
    }

    fn output(self, text: &str) -> Self {
        let content = json!([{"type": "text", "text": text}]);
        self.message(json!({"role": "toolResult", "toolCallId": "c", "content": content}))
    }

    fn read(self, path: &str, text: &str) -> Self {
        self.call("read", json!({"path": path})).output(text)
    }

    fn system(self, sections: Value) -> Self {
        self.message(json!({"role": "system", "content": "", "sections": sections}))
    }

    fn compact(self, summary: &str, first_kept: &str) -> Self {
        self.record(
            json!({"type": "compaction", "summary": summary, "firstKeptEntryId": first_kept}),
        )
    }

    fn compact_all(self, summary: &str) -> Self {
        let own = self.records.len().to_string();
        self.compact(summary, &own)
    }

    fn edit(self, target: &str, content: Option<&str>) -> Self {
        let replacement = content.map(|content| json!({"content": content}));
        self.record(json!({"type": "context_edit", "targetId": target, "replacement": replacement}))
    }

    fn without(mut self, records: std::ops::Range<usize>) -> Self {
        self.records.drain(records);
        self
    }

    fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write_lines("log.jsonl", &self.records);
        scratch
    }

    fn session(&self) -> Session {
        self.scratch().session()
    }
}

fn roles(session: &Session, window: &Window) -> Vec<Role> {
    window.iter().map(|id| session.entries[id].role.clone()).collect()
}
