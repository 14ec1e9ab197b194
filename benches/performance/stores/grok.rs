//! Grok: a log for the screen, and snapshots of the context before and after each compaction.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Lines, merged, save, text_block};
use crate::prose::CWD;
use crate::script::{Call, Event, MODEL, Moment, SYSTEM_PROMPT, Script, Tool};

const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation.";

pub fn write(home: &Path, script: Script) -> Result<()> {
    let folder = home.join(".grok/sessions/%2Fhome%2Fdev%2Fshop").join(&script.id);
    let about = json!({
        "info": {"id": script.id, "cwd": CWD}, "session_summary": "", "chat_format_version": 1,
    });
    save(&folder.join("summary.json"), &about.to_string())?;
    save(&folder.join("system_prompt.txt"), SYSTEM_PROMPT)?;
    let log = Lines::create(&folder.join("updates.jsonl"))?;
    let (id, context) = (script.id.clone(), vec![system()]);
    let mut session = Session { id, folder, log, context, updates: 0, prompts: 0 };
    script.events().try_for_each(|(at, event)| session.add(event, at))?;
    let mut history = Lines::create(&session.folder.join("chat_history.jsonl"))?;
    session.context.iter().try_for_each(|item| history.push(item))?;
    history.finish().and(session.log.finish())
}

struct Session {
    id: String,
    folder: PathBuf,
    log: Lines,
    context: Vec<Value>,
    updates: usize,
    prompts: usize,
}

impl Session {
    fn add(&mut self, event: Event, at: Moment) -> Result<()> {
        match event {
            Event::Prompt(text) => {
                let item = user(&format!("<user_query>\n{text}\n</user_query>"));
                self.context.push(merged(item, json!({"prompt_index": self.prompts})));
                let meta = json!({"promptIndex": self.prompts, "modelId": MODEL});
                self.prompts += 1;
                let chunk = json!({"content": text_block(&text), "_meta": meta});
                self.update("user_message_chunk", chunk, at)
            }
            Event::Image(data) => {
                let chunk = json!({"content": {"type": "image", "data": data}});
                self.update("user_message_chunk", chunk, at)
            }
            Event::Answer(text) => self.reply(&text, json!([]), at),
            Event::Call(call) => self.call(&call, at),
            Event::Compaction(summary) => self.compact(&summary, at),
        }
    }

    fn reply(&mut self, text: &str, calls: Value, at: Moment) -> Result<()> {
        self.context.push(json!({"type": "assistant", "content": text, "tool_calls": calls}));
        self.update("agent_message_chunk", json!({"content": text_block(text)}), at)
    }

    fn call(&mut self, call: &Call, at: Moment) -> Result<()> {
        let Call { id, output, .. } = call;
        let (name, input) =
            call.spelled(["read_file", "target_file"], ["run_terminal_command", "command"]);
        let asked = json!([{"id": id, "name": name, "arguments": input.to_string()}]);
        self.reply(&call.remark, asked, at)?;
        self.update("tool_call", json!({"toolCallId": id, "title": name, "rawInput": input}), at)?;
        self.context.push(json!({"type": "tool_result", "tool_call_id": id, "content": output}));
        let raw = match call.tool {
            Tool::Read => json!({"type": "ReadFile", "FileContent": {"content": output}}),
            Tool::Shell => json!({"type": "Bash", "output_for_prompt": output, "exit_code": 0}),
        };
        let shown = json!([{"type": "content", "content": text_block(output)}]);
        let update =
            json!({"toolCallId": id, "status": "completed", "content": shown, "rawOutput": raw});
        self.update("tool_call_update", update, at)
    }

    fn compact(&mut self, summary: &str, at: Moment) -> Result<()> {
        let summary = user(&format!("{SUMMARY_OPENING}\n\nSummary:\n{summary}"));
        let after = vec![system(), merged(summary, json!({"synthetic_reason": "compaction_meta"}))];
        let mut before = std::mem::replace(&mut self.context, after);
        before.push(user("Summarise the conversation."));
        let id = format!("{}-{}", self.id, at.number);
        let request = json!({"created_at": at.time, "chat_history": before, "error": null});
        save(&self.folder.join(format!("compaction_requests/{id}.json")), &format!("{request:#}"))?;
        let file = format!("compaction_checkpoints/{id}.json");
        save(
            &self.folder.join(&file),
            &format!("{:#}", json!({"compacted_history": self.context})),
        )?;
        let mark = json!({
            "checkpoint_id": id, "checkpoint_file": file, "created_at": at.time,
            "prompt_index_at_compaction": self.prompts,
        });
        self.update("compaction_checkpoint", mark, at)
    }

    fn update(&mut self, kind: &str, fields: Value, at: Moment) -> Result<()> {
        self.updates += 1;
        let meta = json!({
            "eventId": format!("{}-{}", self.id, self.updates),
            "agentTimestampMs": at.time.as_millisecond(), "totalTokens": at.tokens,
        });
        let update = merged(json!({"sessionUpdate": kind}), fields);
        self.log.push(&json!({
            "timestamp": at.time.as_second(), "method": "session/update",
            "params": {"sessionId": self.id, "update": update, "_meta": meta},
        }))
    }
}

fn system() -> Value {
    json!({"type": "system", "content": SYSTEM_PROMPT})
}

fn user(text: &str) -> Value {
    json!({"type": "user", "content": [text_block(text)]})
}
