//! Codex: an item for the model and an event for the screen, and local compactions.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::Lines;
use crate::prose::CWD;
use crate::script::{Event, MODEL, Moment, SYSTEM_PROMPT, Script};

const ITEM: &str = "response_item";
const EVENT: &str = "event_msg";
const SUMMARY_OPENING: &str = "Another language model started to solve this problem, and wrote:";

pub fn write(home: &Path, script: Script) -> Result<()> {
    let name = format!("rollout-2026-11-18T11-06-40-{}.jsonl", script.id);
    let mut lines = Lines::create(&home.join(".codex/sessions/2026/11/18").join(name))?;
    let about = json!({
        "id": script.id, "cwd": CWD, "source": "cli", "base_instructions": {"text": SYSTEM_PROMPT},
    });
    let mut header = Some(("session_meta", about));
    for (at, event) in script.events() {
        for (kind, payload) in header.take().into_iter().chain(payloads(event, at)) {
            lines.push(&json!({"timestamp": at.time, "type": kind, "payload": payload}))?;
        }
    }
    lines.finish()
}

fn message(role: &str, part: Value) -> Value {
    json!({"type": "message", "role": role, "content": [part]})
}

fn payloads(event: Event, at: Moment) -> Vec<(&'static str, Value)> {
    let user = |text: &str| message("user", json!({"type": "input_text", "text": text}));
    let reply = |text: &str| {
        let item = message("assistant", json!({"type": "output_text", "text": text}));
        [(EVENT, json!({"type": "agent_message", "message": text})), (ITEM, item)]
    };
    let usage = json!({"input_tokens": at.tokens, "total_tokens": at.tokens + 80});
    let count = (EVENT, json!({"type": "token_count", "info": {"last_token_usage": usage}}));
    match event {
        Event::Prompt(text) => vec![
            (EVENT, json!({"type": "task_started"})),
            ("turn_context", json!({"cwd": CWD, "model": MODEL})),
            (ITEM, user(&text)),
            (EVENT, json!({"type": "user_message", "message": text})),
        ],
        Event::Image(data) => {
            let url = format!("data:image/png;base64,{data}");
            vec![(ITEM, message("user", json!({"type": "input_image", "image_url": url})))]
        }
        Event::Answer(text) => {
            [reply(&text), [count, (EVENT, json!({"type": "task_complete"}))]].concat()
        }
        Event::Call(call) => {
            let (name, input) = call.spelled(["read_file", "file_path"], ["exec_command", "cmd"]);
            let (id, output) = (&call.id, &call.output);
            let asked = json!({
                "type": "function_call", "name": name, "arguments": input.to_string(), "call_id": id,
            });
            let shown = json!({"type": "exec_command_end", "aggregated_output": output});
            let answer = json!({"type": "function_call_output", "call_id": id, "output": output});
            let calling = [(ITEM, asked), (EVENT, shown), (ITEM, answer), count];
            reply(&call.remark).into_iter().chain(calling).collect()
        }
        Event::Compaction(summary) => {
            let text = format!("{SUMMARY_OPENING}\n{summary}");
            vec![("compacted", json!({"message": text, "replacement_history": [user(&text)]}))]
        }
    }
}
