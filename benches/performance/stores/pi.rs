//! pi: a chain of messages, with no display copies.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Lines, merged, text_block};
use crate::prose::CWD;
use crate::script::{Event, MODEL, Moment, Script};

pub fn write(home: &Path, script: Script) -> Result<()> {
    let name = format!("2026-11-18T11-06-40-000Z_{}.jsonl", script.id);
    let mut lines = Lines::create(&home.join(".pi/agent/sessions/--home-dev-shop--").join(name))?;
    lines.push(&json!({"type": "session", "version": 3, "id": script.id, "cwd": CWD}))?;
    let (mut count, mut leaf) = (script.rng.clone().u32(..1 << 31), Value::Null);
    for (at, event) in script.events() {
        for mut record in records(event, at) {
            count += 1;
            let id = Value::from(format!("{count:08x}"));
            if let Some(kept) = record.get_mut("firstKeptEntryId") {
                kept.clone_from(&leaf);
            }
            let parent = std::mem::replace(&mut leaf, id.clone());
            let links =
                json!({"type": record["type"], "id": id, "parentId": parent, "timestamp": at.time});
            lines.push(&merged(links, record))?;
        }
    }
    lines.finish()
}

fn records(event: Event, at: Moment) -> Vec<Value> {
    let message = |message| json!({"type": "message", "message": message});
    let user = |block: Value| message(json!({"role": "user", "content": [block]}));
    let assistant = |content: Value| {
        message(json!({
            "role": "assistant", "content": content, "provider": "example", "model": MODEL,
            "usage": {"input": 3, "output": 80, "cacheRead": at.tokens, "cacheWrite": 500},
        }))
    };
    match event {
        Event::Prompt(text) => vec![user(text_block(&text))],
        Event::Image(data) => vec![user(json!({"type": "image", "data": data}))],
        Event::Answer(text) => vec![assistant(json!([text_block(&text)]))],
        Event::Call(call) => {
            let (name, input) = call.spelled(["read", "path"], ["bash", "command"]);
            let asked =
                json!({"type": "toolCall", "id": call.id, "name": name, "arguments": input});
            let result = json!({
                "role": "toolResult", "toolCallId": call.id, "toolName": name,
                "content": [text_block(&call.output)], "isError": false,
            });
            vec![assistant(json!([text_block(&call.remark), asked])), message(result)]
        }
        Event::Compaction(summary) => vec![json!({
            "type": "compaction", "summary": summary, "firstKeptEntryId": null,
            "tokensBefore": at.tokens,
        })],
    }
}
