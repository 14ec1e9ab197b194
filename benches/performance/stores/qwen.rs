//! Qwen Code: a chain of rows, with a telemetry row for each reply and a display copy of each result.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::gemini::{ACKNOWLEDGEMENT, image, parts};
use super::{Lines, merged};
use crate::prose::{CWD, uuid};
use crate::script::{Event, MODEL, Moment, Script};

pub fn write(home: &Path, script: Script) -> Result<()> {
    let (session, mut rng) = (script.id.clone(), script.rng.clone());
    let path = home.join(format!(".qwen/projects/-home-dev-shop/chats/{session}.jsonl"));
    let (mut lines, mut leaf) = (Lines::create(&path)?, Value::Null);
    for (at, event) in script.events() {
        for row in rows(event, at) {
            let id = Value::from(uuid(&mut rng));
            let links = json!({
                "uuid": id, "parentUuid": std::mem::replace(&mut leaf, id.clone()),
                "sessionId": session, "timestamp": at.time, "cwd": CWD, "version": "0.24.4",
            });
            lines.push(&merged(links, row))?;
        }
    }
    lines.finish()
}

fn rows(event: Event, at: Moment) -> Vec<Value> {
    let said = |role, parts: Value| json!({"role": role, "parts": parts});
    let input = |kind, part: Value| json!({"type": kind, "message": said("user", json!([part]))});
    let system = |subtype, payload: Value| json!({"type": "system", "subtype": subtype, "systemPayload": payload});
    let reply = |parts: Value| {
        let event = json!({"event.name": "qwen-code.api_response", "model": MODEL, "input_token_count": at.tokens});
        let usage = json!({"promptTokenCount": at.tokens, "candidatesTokenCount": 80});
        vec![
            system("ui_telemetry", json!({"uiEvent": event})),
            json!({"type": "assistant", "model": MODEL, "message": said("model", parts), "usageMetadata": usage}),
        ]
    };
    match event {
        Event::Prompt(text) => vec![input("user", json!({"text": text}))],
        Event::Image(data) => vec![input("user", image(&data))],
        Event::Answer(text) => reply(json!([{"text": text}])),
        Event::Call(call) => {
            let (asked, result) = parts(&call);
            let shown =
                json!({"toolCallResult": {"callId": call.id, "resultDisplay": call.output}});
            let mut rows = reply(json!([{"text": call.remark}, {"functionCall": asked}]));
            rows.push(merged(input("tool_result", result), shown));
            rows
        }
        Event::Compaction(summary) => {
            let summary = summary + "\n\nResume the prior task using the summary above.";
            let history = [
                said("user", json!([{"text": summary}])),
                said("model", json!([{"text": ACKNOWLEDGEMENT}])),
            ];
            let info = json!({"originalTokenCount": at.tokens, "triggerReason": "token_limit"});
            vec![system("chat_compression", json!({"info": info, "compressedHistory": history}))]
        }
    }
}
