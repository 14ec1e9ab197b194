//! How Copilot CLI's event logs are read.

mod entries;
mod recap;
mod stores;
mod windows;

use compaudit_parsers::Session;
use serde_json::{Value, json};

use crate::scratch::Scratch;

const FILE: &str = ".copilot/session-state/s1/events.jsonl";

#[derive(Clone)]
struct Log {
    events: Vec<Value>,
}

impl Log {
    fn new() -> Self {
        Self::of_release("1.0.102")
    }

    fn of_release(release: &str) -> Self {
        let context = json!({"cwd": "/srv/app", "repository": "acme/app"});
        let data = json!({"sessionId": "s1", "copilotVersion": release, "context": context});
        Self { events: Vec::new() }.event("session.start", data)
    }

    fn event(mut self, kind: &str, data: Value) -> Self {
        let number = self.events.len();
        let id = format!("00000000-0000-4000-8000-{number:012}");
        let time = format!("2026-11-02T10:{:02}:{:02}.000Z", number / 60, number % 60);
        self.events.push(
            json!({"type": kind, "data": data, "id": id, "timestamp": time, "parentId": null}),
        );
        self
    }

    /// Sets a member of the newest event's data.
    fn with(mut self, name: &str, value: Value) -> Self {
        self.events.last_mut().unwrap()["data"][name] = value;
        self
    }

    fn user(self, text: &str) -> Self {
        let sent = format!("<current_datetime>2026</current_datetime>\n\n{text}");
        self.event("user.message", json!({"content": text, "transformedContent": sent}))
    }

    fn reply(self, text: &str) -> Self {
        self.event("assistant.message", json!({"content": text, "model": "m"}))
    }

    fn call(self, tool: &str, arguments: Value) -> Self {
        self.reply("").with(
            "toolRequests",
            json!([{"toolCallId": "c", "name": tool, "arguments": arguments}]),
        )
    }

    fn output(self, text: &str) -> Self {
        let result = json!({"content": text, "detailedContent": "for display"});
        self.event(
            "tool.execution_complete",
            json!({"toolCallId": "c", "success": true, "result": result}),
        )
    }

    fn load(self, name: &str, body: &str) -> Self {
        let path = format!("/skills/{name}/SKILL.md");
        let sent = format!("<skill-context name=\"{name}\">\n{body}</skill-context>");
        self.event("skill.invoked", json!({"name": name, "path": path, "content": body}))
            .event("user.message", json!({"content": sent, "source": format!("skill-{name}")}))
    }

    fn start(self) -> Self {
        self.event("session.compaction_start", json!({}))
    }

    fn complete(self, summary: &str) -> Self {
        self.event(
            "session.compaction_complete",
            json!({"success": true, "summaryContent": summary}),
        )
    }

    fn compact(self, summary: &str) -> Self {
        self.start().complete(summary)
    }

    fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write_lines(FILE, &self.events);
        scratch
    }

    fn session(&self) -> Session {
        self.scratch().session()
    }
}

fn one_turn() -> Log {
    Log::new().user("one").reply("first")
}
