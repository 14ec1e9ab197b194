//! Writes a session as a few lines of story. It is stored in pi's format, the simplest.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub const CWD: &str = "/home/dev/app";
pub const ATOM: &str = "atom:f6b7c841329064dd9c3a99e7c3b24f01";
pub const UUID: &str = "9c41d7e2-5b0a-4f3c-8e17-d2a6b94c07f5";
pub const SHA: &str = "4be91f07c3a85d26e0b7f9142c68da35017e9bf2";

pub struct Story {
    records: Vec<Value>,
    /// The entry that the next one follows.
    leaf: Option<usize>,
    /// The first entry that the next compaction keeps.
    tail: Option<usize>,
}

impl Story {
    pub fn new() -> Self {
        Self::with_id("story")
    }

    pub fn with_id(id: &str) -> Self {
        let header = json!({"type": "session", "version": 3, "id": id, "cwd": CWD, "timestamp": "2026-11-02T09:00:00Z"});
        Self { records: vec![header], leaf: None, tail: None }
    }

    pub fn working_in(mut self, cwd: &str) -> Self {
        self.records[0]["cwd"] = cwd.into();
        self
    }

    fn id(&self, line: usize) -> String {
        format!("{}-{line}", self.records[0]["id"].as_str().unwrap())
    }

    /// Appends any record, as the child of the last.
    pub fn record(mut self, mut record: Value) -> Self {
        let line = self.records.len();
        record["id"] = self.id(line).into();
        record["parentId"] = self.leaf.map(|leaf| self.id(leaf)).into();
        record["timestamp"] =
            format!("2026-11-02T{:02}:{:02}:00Z", 9 + line / 60 % 12, line % 60).into();
        self.records.push(record);
        self.leaf = Some(line);
        self
    }

    fn message(self, message: Value) -> Self {
        self.record(json!({"type": "message", "message": message}))
    }

    pub fn system(self, text: &str) -> Self {
        self.message(json!({"role": "system", "content": text}))
    }

    pub fn user(self, text: &str) -> Self {
        self.message(json!({"role": "user", "content": text}))
    }

    pub fn assistant(self, text: &str) -> Self {
        let usage =
            json!({"input": 1000 + 100 * self.records.len(), "cacheRead": 0, "cacheWrite": 0});
        self.message(json!({"role": "assistant", "model": "sage-1", "usage": usage, "content": [{"type": "text", "text": text}]}))
    }

    /// A call and its result, on two lines.
    pub fn tool(self, name: &str, arguments: Value, result: Result<&str, &str>) -> Self {
        let id = format!("call{}", self.records.len());
        let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
        let (Ok(text) | Err(text)) = result;
        self.message(json!({"role": "assistant", "model": "sage-1", "content": [call]}))
            .message(json!({"role": "toolResult", "toolCallId": id, "toolName": name, "isError": result.is_err(), "content": text}))
    }

    pub fn shell(self, command: &str, output: &str) -> Self {
        self.tool("bash", json!({"command": command}), Ok(output))
    }

    pub fn read(self, path: &str, contents: &str) -> Self {
        self.tool("read", json!({"path": path}), Ok(contents))
    }

    /// The next compaction keeps everything from here on.
    pub fn keep(mut self) -> Self {
        self.tail = Some(self.records.len());
        self
    }

    pub fn compact(mut self, summary: &str) -> Self {
        let first = self.tail.take().unwrap_or(self.records.len());
        let kept = self.id(first);
        let mut compaction = json!({"type": "compaction", "summary": summary, "firstKeptEntryId": kept, "tokensBefore": 90_000});
        if let Some(system) =
            self.records.iter().find(|record| record["message"]["role"] == "system")
        {
            compaction["systemMessage"] = system["message"].clone();
        }
        self.record(compaction)
    }

    /// Starts a new branch after the entry on that line of the file.
    pub fn rewind_to(mut self, line: usize) -> Self {
        self.leaf = Some(line - 1);
        self
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    /// A sandbox with the session in `story.jsonl`.
    pub fn save(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("story.jsonl", self.text());
        sandbox
    }

    /// Its boundaries in the JSON report, with their identifiers.
    pub fn audit(&self) -> Vec<Value> {
        let report =
            self.save().run("scan story.jsonl --format json --identifiers").exits(0).json();
        assert_eq!(report["problems"], json!([]));
        report["sessions"][0]["boundaries"].as_array().unwrap().clone()
    }
}
