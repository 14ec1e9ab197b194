//! Claude Code: a row for each block, a display copy of each result, and progress lines.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Lines, merged, text_block};
use crate::prose::{CWD, uuid};
use crate::script::{Event, MODEL, Moment, Script};

pub fn write(home: &Path, script: Script) -> Result<()> {
    let (session, mut rng) = (script.id.clone(), script.rng.clone());
    let path = home.join(format!(".claude/projects/-home-dev-shop/{session}.jsonl"));
    let (mut lines, mut leaf) = (Lines::create(&path)?, Value::Null);
    for (at, event) in script.events() {
        for row in rows(event, at, &uuid(&mut rng).replace('-', ""), leaf.clone()) {
            let id = Value::from(uuid(&mut rng));
            let opening = json!({
                "parentUuid": std::mem::replace(&mut leaf, id.clone()), "isSidechain": false,
                "userType": "external", "cwd": CWD, "sessionId": session, "version": "2.1.50",
                "gitBranch": "main",
            });
            lines.push(&merged(merged(opening, row), json!({"uuid": id, "timestamp": at.time})))?;
        }
    }
    lines.finish()
}

fn rows(event: Event, at: Moment, request: &str, leaf: Value) -> Vec<Value> {
    let user = |content| json!({"type": "user", "message": {"role": "user", "content": content}});
    let assistant = |block: Value| {
        let usage = json!({
            "input_tokens": 3, "cache_creation_input_tokens": 500,
            "cache_read_input_tokens": at.tokens,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 500},
            "output_tokens": 80, "service_tier": "standard",
        });
        let message = json!({
            "model": MODEL, "id": format!("msg_{request}"), "type": "message", "role": "assistant",
            "content": [block], "stop_reason": null, "stop_sequence": null, "usage": usage,
        });
        json!({"message": message, "requestId": format!("req_{request}"), "type": "assistant"})
    };
    match event {
        Event::Prompt(text) => vec![user(json!(text))],
        Event::Image(data) => {
            vec![user(json!([{"type": "image", "source": {"type": "base64", "data": data}}]))]
        }
        Event::Answer(text) => vec![assistant(text_block(&text))],
        Event::Call(call) => {
            let (name, input) = call.spelled(["Read", "file_path"], ["Bash", "command"]);
            let (id, output) = (&call.id, &call.output);
            let result = json!([{"tool_use_id": id, "type": "tool_result", "content": output}]);
            let progress = json!({"type": "bash_progress", "fullOutput": output});
            vec![
                assistant(text_block(&call.remark)),
                assistant(json!({"type": "tool_use", "id": id, "name": name, "input": input})),
                json!({"type": "progress", "data": progress, "parentToolUseID": id}),
                merged(user(result), json!({"toolUseResult": {"stdout": output, "stderr": ""}})),
            ]
        }
        Event::Compaction(summary) => vec![
            json!({
                "parentUuid": null, "logicalParentUuid": leaf, "type": "system",
                "subtype": "compact_boundary",
                "compactMetadata": {"trigger": "auto", "preTokens": at.tokens},
            }),
            merged(user(json!(summary)), json!({"isCompactSummary": true})),
        ],
    }
}
