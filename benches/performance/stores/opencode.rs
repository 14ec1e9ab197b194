//! opencode 2.x: one database, with a row of JSON for each message.

use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::{database, merged, text_block};
use crate::prose::CWD;
use crate::script::{Event, MODEL, Moment, Script};

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE session_v2 (id text PRIMARY KEY, parent_id text, directory text, version text,
        revert text, time_created integer, time_updated integer);
    CREATE TABLE session_message (id text PRIMARY KEY, session_id text, type text, seq integer,
        time_created integer, data text);
    CREATE UNIQUE INDEX by_seq ON session_message (session_id, seq);
    CREATE INDEX by_type ON session_message (session_id, type, seq);";

pub fn write(home: &Path, mut scripts: impl Iterator<Item = Script>) -> Result<()> {
    database(&home.join(".local/share/opencode/opencode.db"), SCHEMA, |connection| {
        scripts.try_for_each(|script| session(connection, script))
    })
}

fn session(connection: &Connection, script: Script) -> Result<()> {
    let session = format!("ses_{}", script.id);
    let header = "INSERT INTO session_v2 VALUES (?, NULL, ?, '2.2.5', NULL, 0, 0)";
    connection.execute(header, [&session, CWD])?;
    let mut insert = connection.prepare("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?)")?;
    for (at, event) in script.events() {
        let (id, time) = (format!("msg_{session}_{:07}", at.number), at.time.as_millisecond());
        let (kind, data) = row(event, at);
        let data = merged(data, json!({"time": {"created": time}})).to_string();
        insert.execute(params![id, session, kind, at.number as i64, time, data])?;
    }
    Ok(())
}

fn row(event: Event, at: Moment) -> (&'static str, Value) {
    let assistant = |content: Value| {
        let model = json!({"id": MODEL, "providerID": "example"});
        let tokens = json!({"input": 3, "output": 80, "cache": {"read": at.tokens, "write": 500}});
        ("assistant", json!({"model": model, "content": content, "tokens": tokens}))
    };
    match event {
        Event::Prompt(text) => ("user", json!({"text": text})),
        Event::Image(data) => {
            ("user", json!({"text": "", "files": [{"mime": "image/png", "data": data}]}))
        }
        Event::Answer(text) => assistant(json!([text_block(&text)])),
        Event::Call(call) => {
            let (name, input) = call.spelled(["read", "path"], ["shell", "command"]);
            let content = [text_block(&call.output)];
            let state = json!({"status": "completed", "input": input, "content": content});
            let tool = json!({"type": "tool", "id": call.id, "name": name, "state": state});
            assistant(json!([text_block(&call.remark), tool]))
        }
        Event::Compaction(summary) => {
            ("compaction", json!({"status": "completed", "reason": "auto", "summary": summary}))
        }
    }
}
