//! Builds a transcript. A row is named by its text, which is also its uuid.

use compaudit_parsers::{Entry, Role, Session, Window};
use serde_json::{Value, json};

use crate::scratch::{Scratch, texts};

pub const FILE: &str = ".claude/projects/-home-dev-app/main.jsonl";

#[derive(Clone, Default)]
pub struct Log {
    pub lines: Vec<Value>,
    leaf: Value,
    shared: Value,
}

fn merge(into: &mut Value, fields: Value) {
    match (into, fields) {
        (Value::Object(into), Value::Object(fields)) => {
            for (name, value) in fields {
                merge(into.entry(name).or_insert(Value::Null), value);
            }
        }
        (into, value) => *into = value,
    }
}

impl Log {
    pub fn new() -> Self {
        Self::default()
            .all(json!({"sessionId": "main", "cwd": "/home/dev/app", "version": "2.1.358"}))
    }

    /// Gives these fields to every later row.
    pub fn all(mut self, fields: Value) -> Self {
        merge(&mut self.shared, fields);
        self
    }

    /// Gives these fields to the last line.
    pub fn with(mut self, fields: Value) -> Self {
        merge(self.lines.last_mut().unwrap(), fields);
        self
    }

    /// Makes the next row a child of that one.
    pub fn under(mut self, uuid: &str) -> Self {
        self.leaf = uuid.into();
        self
    }

    pub fn root(mut self) -> Self {
        self.leaf = Value::Null;
        self
    }

    pub fn line(mut self, line: Value) -> Self {
        self.lines.push(line);
        self
    }

    pub fn row(self, kind: &str, uuid: &str) -> Self {
        let (row, shared) =
            (json!({"type": kind, "uuid": uuid, "parentUuid": self.leaf}), self.shared.clone());
        self.line(row).with(shared).under(uuid)
    }

    pub fn user(self, text: &str) -> Self {
        self.row("user", text).with(json!({"message": {"content": text}}))
    }

    pub fn meta(self, text: &str) -> Self {
        self.user(text).with(json!({"isMeta": true}))
    }

    pub fn reply(self, text: &str) -> Self {
        self.block(text, json!({"type": "text", "text": text}))
    }

    pub fn block(self, uuid: &str, block: Value) -> Self {
        let message = json!({"id": uuid, "model": "opus", "content": [block]});
        self.row("assistant", uuid).with(json!({"message": message}))
    }

    /// Makes the last row a part of the reply that began with that one.
    pub fn joining(self, first: &str) -> Self {
        self.with(json!({"message": {"id": first}}))
    }

    pub fn tokens(self, count: u64) -> Self {
        let usage = json!({"input_tokens": 1, "cache_read_input_tokens": count - 1});
        self.with(json!({"message": {"usage": usage}}))
    }

    pub fn tool(self, id: &str, name: &str, input: Value) -> Self {
        self.block(id, json!({"type": "tool_use", "id": id, "name": name, "input": input}))
    }

    /// A call whose text is `run: ID`.
    pub fn call(self, id: &str) -> Self {
        self.tool(id, "Probe", json!({"run": id}))
    }

    pub fn result(self, call: &str, text: &str) -> Self {
        self.answer(call, text, false)
    }

    pub fn error(self, call: &str, text: &str) -> Self {
        self.answer(call, text, true)
    }

    fn answer(self, call: &str, text: &str, failed: bool) -> Self {
        let block = json!({"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed});
        self.under(call).row("user", text).with(json!({"message": {"content": [block]}}))
    }

    pub fn attachment(self, attachment: Value) -> Self {
        let uuid = format!("attachment {}", self.lines.len());
        self.row("attachment", &uuid).with(json!({"attachment": attachment}))
    }

    pub fn rendered(self, attachment: Value, text: &str) -> Self {
        let fields = json!({"uuid": text, "rendered": [{"content": text}]});
        self.attachment(attachment).with(fields).under(text)
    }

    pub fn boundary(self, uuid: &str) -> Self {
        let fields = json!({
            "subtype": "compact_boundary",
            "logicalParentUuid": self.leaf,
            "compactMetadata": {"trigger": "auto"},
        });
        self.root().row("system", uuid).with(fields)
    }

    pub fn about(self, metadata: Value) -> Self {
        self.with(json!({"compactMetadata": metadata}))
    }

    pub fn keeping(self, anchor: &str, uuids: &[&str]) -> Self {
        self.about(json!({"preservedMessages": {"anchorUuid": anchor, "uuids": uuids}}))
    }

    pub fn summary(self, text: &str) -> Self {
        self.user(text).with(json!({"isCompactSummary": true}))
    }

    /// A boundary that keeps nothing, and its summary.
    pub fn compact(self, summary: &str) -> Self {
        self.boundary(&format!("before {summary}")).summary(summary)
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    pub fn stored(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write_lines(FILE, &self.lines);
        scratch
    }

    pub fn read(&self) -> Session {
        self.stored().session()
    }
}

/// Each entry of a window with its text.
pub fn entries<'a>(session: &'a Session, window: &Window) -> Vec<(&'a Entry, String)> {
    window.iter().map(|id| (&session.entries[id], session.entries.text(id).into_owned())).collect()
}

/// Asserts the role and text of every entry in the context at the end of a session.
#[track_caller]
pub fn assert_live(log: &Log, expected: &[(Role, &str)]) {
    let session = log.read();
    let live = entries(&session, &session.live);
    let live: Vec<_> = live.iter().map(|(entry, text)| (entry.role.clone(), text.trim())).collect();
    assert_eq!(live, expected);
}

pub fn followed(session: &Session, index: usize) -> Vec<Vec<String>> {
    session.boundaries[index].followed.iter().map(|window| texts(session, window)).collect()
}
