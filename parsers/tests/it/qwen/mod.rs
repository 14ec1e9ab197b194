//! How Qwen Code's session files are read.

mod entries;
mod stores;
mod windows;

use compaudit_parsers::Session;
use serde_json::{Value, json};

use crate::gemini::{ACKNOWLEDGEMENT, call, response, text};
use crate::scratch::Scratch;

const FILE: &str = ".qwen/projects/-srv-app/chats/s1.jsonl";
const INSTRUCTION: &str = "\n\nResume the prior task using the summary above. Do not greet.";

/// A session file in which row `n`, counted from 1, has the id `"n"`.
#[derive(Clone, Default)]
struct Log {
    rows: Vec<Value>,
    leaf: Value,
    hours: usize,
}

impl Log {
    fn row(mut self, mut row: Value) -> Self {
        let number = self.rows.len() + 1;
        row["uuid"] = number.to_string().into();
        row["parentUuid"] = std::mem::replace(&mut self.leaf, row["uuid"].clone());
        row["timestamp"] = format!("2026-11-02T{:02}:00:{number:02}.000Z", self.hours).into();
        self.rows.push(row);
        self.with("sessionId", json!("s1"))
            .with("cwd", json!("/srv/app"))
            .with("version", json!("0.24.4"))
    }

    fn with(mut self, name: &str, value: Value) -> Self {
        self.rows.last_mut().unwrap()[name] = value;
        self
    }

    fn message(self, kind: &str, parts: Value) -> Self {
        self.row(json!({"type": kind, "message": {"parts": parts}}))
    }

    fn user(self, said: &str) -> Self {
        self.message("user", json!([text(said)]))
    }

    fn reply(self, said: &str) -> Self {
        self.message("assistant", json!([text(said)]))
    }

    fn tool(self, tool: &str, arguments: Value, output: &str) -> Self {
        self.message("assistant", json!([call("c", tool, arguments)]))
            .message("tool_result", json!([response("c", output)]))
    }

    fn system(self, subtype: &str, payload: Value) -> Self {
        self.row(json!({"type": "system", "subtype": subtype, "systemPayload": payload}))
    }

    fn rewind(self, to: &str) -> Self {
        Self { leaf: to.into(), ..self }.system("rewind", json!({}))
    }

    fn pause(self) -> Self {
        Self { hours: self.hours + 2, ..self }
    }

    fn store(self, trigger: &str, history: &[Value]) -> Self {
        let info =
            json!({"triggerReason": trigger, "originalTokenCount": 900, "newTokenCount": 700});
        self.system("chat_compression", json!({"info": info, "compressedHistory": history}))
    }

    fn compress(self, trigger: &str, summary: &str, more: &[Value]) -> Self {
        self.store(trigger, &[&summarised(summary), more].concat())
    }

    fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write_lines(FILE, &self.rows);
        scratch
    }

    fn session(&self) -> Session {
        self.scratch().session()
    }
}

fn said(role: &str, part: Value) -> Value {
    json!({"role": role, "parts": [part]})
}

fn summarised(summary: &str) -> [Value; 2] {
    [said("user", text(&format!("{summary}{INSTRUCTION}"))), said("model", text(ACKNOWLEDGEMENT))]
}

fn one_turn() -> Log {
    Log::default().user("one").reply("first")
}
