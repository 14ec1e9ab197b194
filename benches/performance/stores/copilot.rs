//! Copilot CLI: an event for each step of a call, and a display copy of each result.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Lines, merged};
use crate::prose::{CWD, uuid};
use crate::script::{Event, MODEL, Moment, SYSTEM_PROMPT, Script};

pub fn write(home: &Path, script: Script) -> Result<()> {
    let path = home.join(format!(".copilot/session-state/{}/events.jsonl", script.id));
    let (mut lines, mut rng, mut leaf) = (Lines::create(&path)?, script.rng.clone(), Value::Null);
    let about = json!({"sessionId": script.id, "version": 1, "copilotVersion": "1.0.102", "context": {"cwd": CWD}});
    lines.push(&json!({"type": "session.start", "data": about}))?;
    lines.push(&json!({"type": "system.message", "data": {"content": SYSTEM_PROMPT}}))?;
    for (at, event) in script.events() {
        for (kind, data) in events(event, at) {
            let id = Value::from(uuid(&mut rng));
            let parent = std::mem::replace(&mut leaf, id.clone());
            lines.push(&json!({"type": kind, "data": data, "id": id, "timestamp": at.time, "parentId": parent}))?;
        }
    }
    lines.finish()
}

fn events(event: Event, at: Moment) -> Vec<(&'static str, Value)> {
    let reply = |text: &str, requests: Value| {
        vec![
            ("assistant.turn_start", json!({})),
            ("session.usage_record", json!({"usage": {"model": MODEL, "inputTokens": at.tokens}})),
            (
                "assistant.message",
                json!({"model": MODEL, "content": text, "toolRequests": requests}),
            ),
        ]
    };
    match event {
        Event::Prompt(text) => {
            let sent = format!("<current_datetime>{}</current_datetime>\n\n{text}", at.time);
            vec![("user.message", json!({"content": text, "transformedContent": sent}))]
        }
        Event::Image(data) => {
            vec![(
                "user.message",
                json!({"content": "", "attachments": [{"type": "blob", "data": data}]}),
            )]
        }
        Event::Answer(text) => reply(&text, json!([])),
        Event::Call(call) => {
            let (name, arguments) = call.spelled(["view", "path"], ["bash", "command"]);
            let asked = json!({"toolCallId": call.id, "arguments": arguments});
            let result = json!({"content": call.output, "detailedContent": call.output});
            let mut events =
                reply(&call.remark, json!([merged(asked.clone(), json!({"name": name}))]));
            events.extend([
                ("tool.execution_start", merged(asked, json!({"toolName": name}))),
                (
                    "tool.execution_complete",
                    json!({"toolCallId": call.id, "success": true, "result": result}),
                ),
            ]);
            events
        }
        Event::Compaction(summary) => vec![
            ("session.compaction_start", json!({"trigger": "threshold"})),
            (
                "session.compaction_complete",
                json!({"success": true, "summaryContent": summary, "preCompactionTokens": at.tokens}),
            ),
        ],
    }
}
