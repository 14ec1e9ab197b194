//! fx's conversation log, with each long result in a file of its own.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Lines, save};
use crate::prose::CWD;
use crate::script::{Call, Event, Script};

/// How much of a result stands in the log.
const PREVIEW: usize = 4096;

pub fn write(home: &Path, script: Script) -> Result<()> {
    let folder = home.join(".fx/sessions").join(&script.id);
    let (mut lines, mut seq) = (Lines::create(&folder.join("events.jsonl"))?, 0);
    let about = json!({"schema_version": 4, "id": script.id, "workspace_root": CWD});
    save(&folder.join("session.json"), &about.to_string())?;
    for (at, event) in script.events() {
        let reply = |text: &str| json!({"assistant": {"text": text, "provider_replay": null}});
        let items = match event {
            Event::Prompt(text) => vec![json!({"user": {"text": text}})],
            Event::Image(data) => vec![json!({"user": {"text": "", "images": [{"data": data}]}})],
            Event::Answer(text) => vec![reply(&text), json!({"turn_completed": {"files": []}})],
            Event::Call(call) => {
                let (name, input) = call.spelled(["read_file", "path"], ["shell", "command"]);
                let asked = json!({
                    "call_id": call.id, "tool_name": name, "arguments_json": input.to_string(),
                });
                let result = result(&folder, &call, name)?;
                vec![
                    reply(&call.remark),
                    json!({"tool_call": asked}),
                    json!({"tool_result": result}),
                ]
            }
            Event::Compaction(summary) => {
                vec![json!({"context_checkpoint": {"covers_through_seq": seq, "summary": summary}})]
            }
        };
        for item in items {
            seq += 1;
            let time = at.time.as_millisecond();
            lines.push(
                &json!({"schema_version": 3, "seq": seq, "timestamp_ms": time, "event": item}),
            )?;
        }
    }
    lines.finish()
}

fn result(folder: &Path, call: &Call, tool: &str) -> Result<Value> {
    let Call { id, output, .. } = call;
    let name = format!("result-{id}.txt");
    if output.len() > PREVIEW {
        save(&folder.join("tool-results").join(&name), output)?;
    }
    Ok(json!({
        "call_id": id, "tool_name": tool, "status": "success", "artifact_ref": name,
        "stored_bytes": output.len(), "completeness": "complete",
        "preview": output[..output.floor_char_boundary(PREVIEW)],
    }))
}
