//! Gemini CLI: each reply written again as its call progresses, and each result stored twice.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Lines, merged, save};
use crate::prose::{CWD, uuid};
use crate::script::{Call, Event, MODEL, Moment, Script};

pub const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

pub fn write(home: &Path, script: Script) -> Result<()> {
    let (session, mut rng, project) =
        (script.id.clone(), script.rng.clone(), home.join(".gemini/tmp/shop"));
    save(&project.join(".project_root"), CWD)?;
    let mut lines =
        Lines::create(&project.join(format!("chats/session-2026-11-18T11-06-{session}.jsonl")))?;
    lines.push(&json!({"sessionId": session, "projectHash": "5f".repeat(32), "kind": "main"}))?;
    let mut ids = Vec::new();
    for (at, event) in script.events() {
        let old = matches!(event, Event::Compaction(_)).then(|| std::mem::take(&mut ids));
        if old.is_some() {
            lines.push(&json!({"$set": {"sessionId": session}}))?;
        }
        for versions in messages(event, at) {
            ids.push(uuid(&mut rng));
            for version in versions {
                lines.push(&merged(json!({"id": ids.last(), "timestamp": at.time}), version))?;
            }
        }
        if let Some(old) = old {
            lines.push(&json!({"$patch": {"removeIds": old}}))?;
        }
        lines.push(&json!({"$set": {"lastUpdated": at.time}}))?;
    }
    lines.finish()
}

/// Each message, as often as it is written.
fn messages(event: Event, at: Moment) -> Vec<Vec<Value>> {
    let user = |part: Value| vec![json!({"type": "user", "content": [part]})];
    let reply = |text: &str| {
        let tokens = json!({"input": at.tokens, "output": 80, "cached": 0});
        json!({"type": "gemini", "content": text, "thoughts": [], "tokens": tokens, "model": MODEL})
    };
    match event {
        Event::Prompt(text) => vec![user(json!({"text": text}))],
        Event::Image(data) => vec![user(image(&data))],
        Event::Answer(text) => vec![vec![reply(&text)]],
        Event::Call(call) => {
            let (asked, result) = parts(&call);
            let with = |call: &Value| json!({"toolCalls": [call]});
            let shown =
                json!({"status": "success", "result": [result], "resultDisplay": call.output});
            let versions = [json!({}), with(&asked), with(&merged(asked.clone(), shown))];
            vec![versions.map(|more| merged(reply(&call.remark), more)).into(), user(result)]
        }
        Event::Compaction(summary) => vec![
            user(json!({"text": summary})),
            vec![json!({"type": "gemini", "content": [{"text": ACKNOWLEDGEMENT}]})],
        ],
    }
}

pub fn image(data: &str) -> Value {
    json!({"inlineData": {"mimeType": "image/png", "data": data}})
}

/// A call's function, and the part that answers it.
pub fn parts(call: &Call) -> (Value, Value) {
    let (name, args) = call.spelled(["read_file", "file_path"], ["run_shell_command", "command"]);
    let response = json!({"id": call.id, "name": name, "response": {"output": call.output}});
    (json!({"id": call.id, "name": name, "args": args}), json!({"functionResponse": response}))
}
