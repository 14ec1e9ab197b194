//! A gateway's log: JSON Lines of requests with their replies, in which all conversations take turns.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::Lines;
use crate::script::{Event, MODEL, Moment, SYSTEM_PROMPT, Script};

const INSTRUCTION: &str = "Summarise the conversation so far.";

pub fn write(home: &Path, scripts: impl Iterator<Item = Script>) -> Result<()> {
    let mut lines = Lines::create(&home.join("logs/calls.jsonl"))?;
    let mut agents: Vec<_> =
        scripts.map(|script| (Agent::new(script.kept_replies()), script.events())).collect();
    while !agents.is_empty() {
        let mut calls = Vec::new();
        agents.retain_mut(|(agent, events)| {
            let Some((at, event)) = events.next() else { return false };
            calls.extend(agent.act(event, at));
            true
        });
        calls.iter().try_for_each(|call| lines.push(call))?;
    }
    lines.finish()
}

struct Agent {
    /// The messages after the system prompt.
    history: Vec<Value>,
    /// How many replies it keeps, if it has a sliding window.
    window: Option<usize>,
}

impl Agent {
    fn new(window: Option<usize>) -> Self {
        Self { history: Vec::new(), window }
    }

    /// The call that an event takes, if it takes one.
    fn act(&mut self, event: Event, at: Moment) -> Option<Value> {
        let user = |content: Value| json!({"role": "user", "content": content});
        let assistant = |text: &str| json!({"role": "assistant", "content": text});
        let (reply, result) = match event {
            Event::Prompt(text) => {
                self.history.push(user(text.into()));
                return None;
            }
            Event::Image(data) => {
                let url = format!("data:image/png;base64,{data}");
                self.history.push(user(json!([{"type": "image_url", "image_url": {"url": url}}])));
                return None;
            }
            Event::Compaction(summary) => {
                self.history.push(user(INSTRUCTION.into()));
                let call = self.call(&assistant(&summary), at);
                self.history =
                    vec![user(format!("Earlier in this conversation:\n{summary}").into())];
                return Some(call);
            }
            Event::Answer(text) => (assistant(&text), None),
            Event::Call(call) => {
                let (name, input) = call.spelled(["read_file", "path"], ["bash", "command"]);
                let function = json!({"name": name, "arguments": input.to_string()});
                let mut reply = assistant(&call.remark);
                reply["tool_calls"] =
                    json!([{"id": call.id, "type": "function", "function": function}]);
                (
                    reply,
                    Some(json!({"role": "tool", "tool_call_id": call.id, "content": call.output})),
                )
            }
        };
        self.slide();
        let call = self.call(&reply, at);
        self.history.push(reply);
        self.history.extend(result);
        Some(call)
    }

    /// Drops all ahead of the oldest reply that the window holds.
    fn slide(&mut self) {
        let replies =
            self.history.iter().enumerate().filter(|(_, message)| message["role"] == "assistant");
        if let Some((oldest, _)) = self.window.and_then(|window| replies.rev().nth(window - 1)) {
            self.history.drain(..oldest);
        }
    }

    fn call(&self, reply: &Value, at: Moment) -> Value {
        let system = json!({"role": "system", "content": SYSTEM_PROMPT});
        let messages: Vec<_> = [&system].into_iter().chain(&self.history).collect();
        json!({
            "timestamp": at.time,
            "request": {"model": MODEL, "messages": messages},
            "response": {
                "object": "chat.completion", "choices": [{"index": 0, "message": reply}],
                "usage": {"prompt_tokens": at.tokens, "completion_tokens": 80},
            },
        })
    }
}
