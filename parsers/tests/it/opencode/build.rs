//! Builds sessions of either generation and writes them to each kind of store.
//!
//! A session's message at index `n` gets the id `msg_<n>` and is created at `time(n)`.

use std::path::Path;

use compaudit_parsers::Session;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::scratch::Scratch;

pub const DATABASE: &str = "opencode/opencode.db";

const SESSION_COLUMNS: &str = "id text PRIMARY KEY, parent_id text, directory text, version text,
    revert text, time_created integer, time_updated integer";

const V1_TABLES: &str = "
    CREATE TABLE IF NOT EXISTS message (id text PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE IF NOT EXISTS part (id text PRIMARY KEY, message_id, session_id, data);
    CREATE INDEX IF NOT EXISTS part_of_message ON part (message_id, id);";

const V2_TABLES: &str = "
    CREATE TABLE IF NOT EXISTS session_message
        (id text PRIMARY KEY, session_id, type, seq, time_created, data);
    CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, type, data);";

pub fn time(index: usize) -> i64 {
    1_795_000_000_000 + 1000 * (index as i64 + 1)
}

pub trait With {
    /// The same object with that member set. A path such as `state/time` names a nested one.
    fn with(self, path: &str, value: impl Into<Value>) -> Value;
}

impl With for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Value {
        *path.split('/').fold(&mut self, |object, name| &mut object[name]) = value.into();
        self
    }
}

/// A session, held as its export.
#[derive(Clone)]
pub struct Chat {
    pub info: Value,
    pub messages: Vec<Value>,
}

impl Chat {
    pub fn v1(messages: impl IntoIterator<Item = Value>) -> Self {
        let mut chat = Self::new("1.19.5", messages);
        for (n, message) in chat.messages.iter_mut().enumerate() {
            message["info"]["id"] = format!("msg_{n}").into();
            message["info"]["time"]["created"] = time(n).into();
            for (k, part) in message["parts"].as_array_mut().unwrap().iter_mut().enumerate() {
                part["id"] = format!("prt_{n}_{k}").into();
            }
        }
        chat
    }

    pub fn v2(rows: impl IntoIterator<Item = Value>) -> Self {
        let mut chat = Self::new("2.2.5", rows);
        for (n, row) in chat.messages.iter_mut().enumerate() {
            let n = row["copy_of"].as_u64().map_or(n, |original| original as usize);
            if row["id"].is_null() {
                row["id"] = format!("msg_{n}").into();
            }
            row["time"]["created"] = time(n).into();
        }
        chat
    }

    fn new(version: &str, messages: impl IntoIterator<Item = Value>) -> Self {
        let messages: Vec<_> = messages.into_iter().collect();
        let time = json!({"created": time(0) - 1, "updated": time(messages.len())});
        let info =
            json!({"id": "ses_a", "directory": "/srv/app", "version": version, "time": time});
        Self { info, messages }
    }

    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        self.info = self.info.with(path, value);
        self
    }

    /// A copy under another id, with new ids for all that is in it.
    pub fn renamed(&self, id: &str) -> Self {
        let messages = Value::from(self.messages.clone()).to_string();
        let messages =
            messages.replace("msg_", &format!("msg_{id}")).replace("prt_", &format!("prt_{id}"));
        Self {
            info: self.info.clone().with("id", id),
            messages: messages.parse::<Value>().unwrap().as_array().unwrap().clone(),
        }
    }

    pub fn fork(&self) -> Self {
        self.renamed("ses_fork").with("time/created", time(self.messages.len()))
    }

    /// The session as it is read back from a database of its own.
    pub fn read(&self) -> Session {
        self.stored().session()
    }

    pub fn stored(&self) -> Scratch {
        let scratch = Scratch::new();
        self.insert(&open(&scratch.path(DATABASE)));
        scratch
    }

    pub fn export(&self) -> Value {
        json!({"info": self.info, "messages": self.messages})
    }

    pub fn insert(&self, database: &Connection) {
        let is_v1 = self.messages[0].get("info").is_some();
        let (sessions, tables) =
            if is_v1 { ("session", V1_TABLES) } else { ("session_v2", V2_TABLES) };
        let create =
            format!("BEGIN; CREATE TABLE IF NOT EXISTS {sessions} ({SESSION_COLUMNS}); {tables}");
        database.execute_batch(&create).unwrap();
        let run = |statement: &str, object: &Value, more: Value| {
            let values = (object.to_string(), more.to_string());
            database.prepare_cached(statement).unwrap().execute(values).unwrap();
        };
        let header = format!(
            "INSERT INTO {sessions} VALUES (?2 ->> '$', ?1 ->> 'parentID', ?1 ->> 'directory',
             ?1 ->> 'version', ?1 ->> 'revert', ?1 ->> '$.time.created', ?1 ->> '$.time.updated')"
        );
        let session = &self.info["id"];
        run(&header, &self.info, session.clone());
        // Newest first, so that the order of the rows says nothing.
        for (n, message) in self.messages.iter().enumerate().rev() {
            if !is_v1 {
                let row =
                    "INSERT INTO session_message VALUES (?1 ->> 'id', ?2 ->> 0, ?1 ->> 'type',
                           ?2 ->> 1, ?1 ->> '$.time.created', json_remove(?1, '$.id', '$.type'))";
                run(row, message, json!([session, 3 * n]));
                continue;
            }
            let row = "INSERT INTO message VALUES
                       (?1 ->> 'id', ?2 ->> '$', ?1 ->> '$.time.created', json_remove(?1, '$.id'))";
            run(row, &message["info"], session.clone());
            for part in message["parts"].as_array().unwrap().iter().rev() {
                let row = "INSERT INTO part VALUES (?1 ->> 'id', ?2 ->> 0, ?2 ->> 1, json_remove(?1, '$.id'))";
                run(row, part, json!([message["info"]["id"], session]));
            }
        }
        database.execute_batch("COMMIT").unwrap();
    }

    /// Writes the JSON-file store under `opencode/storage`.
    pub fn write_files(&self, scratch: &Scratch) {
        self.write_under(scratch, "opencode/storage", ["session/global", "message", "part"]);
    }

    /// Writes it in the older layout, which has a `storage` folder for each project.
    pub fn write_project_files(&self, scratch: &Scratch) {
        let parts = format!("session/part/{}", id(&self.info));
        let folders = ["session/info", "session/message", &parts];
        self.write_under(scratch, "opencode/project/app/storage", folders);
    }

    fn write_under(&self, scratch: &Scratch, root: &str, [sessions, messages, parts]: [&str; 3]) {
        let write = |folder: &str, object: &Value| {
            scratch.write(&format!("{root}/{folder}/{}.json", id(object)), format!("{object:#}"));
        };
        write(sessions, &self.info);
        for message in &self.messages {
            write(&format!("{messages}/{}", id(&self.info)), &message["info"]);
            for part in message["parts"].as_array().unwrap() {
                write(&format!("{parts}/{}", id(&message["info"])), part);
            }
        }
    }
}

fn id(object: &Value) -> &str {
    object["id"].as_str().unwrap()
}

/// A database in write-ahead mode, as opencode keeps it.
pub fn open(path: &Path) -> Connection {
    let database = Connection::open(path).unwrap();
    database.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL").unwrap();
    database
}

/// Changes the database in a scratch folder.
pub fn alter(scratch: &Scratch, statements: &str) {
    open(&scratch.path(DATABASE)).execute_batch(statements).unwrap();
}

/// A skill as the harness hands it to the model.
pub fn skill_block(name: &str, body: &str) -> String {
    format!(
        "<skill_content name=\"{name}\">\n{body}\n\nBase directory for this skill: /skills/{name}\n\
         </skill_content>"
    )
}

pub mod v1 {
    use super::*;

    /// A summary with a tail of one turn, and one more turn after it.
    pub fn compacted() -> Chat {
        let turns = [user("old"), reply("dropped"), user("recent"), reply("kept")];
        Chat::v1(turns.into_iter().chain([
            request(2),
            summary(4, "gist"),
            user("next"),
            reply("done"),
        ]))
    }

    pub fn text(text: &str) -> Value {
        json!({"type": "text", "text": text})
    }

    pub fn prompt(parts: impl IntoIterator<Item = Value>) -> Value {
        json!({"info": {"role": "user", "summary": {"diffs": []}}, "parts": Value::from_iter(parts)})
    }

    pub fn assistant(parts: impl IntoIterator<Item = Value>) -> Value {
        let info = json!({"role": "assistant", "modelID": "large", "finish": "stop"});
        json!({"info": info, "parts": Value::from_iter(parts)})
    }

    pub fn user(said: &str) -> Value {
        prompt([text(said)])
    }

    pub fn reply(said: &str) -> Value {
        assistant([text(said)])
    }

    pub fn tool(name: &str, input: Value, output: &str) -> Value {
        let state =
            json!({"status": "completed", "input": input, "output": output, "title": "shown"});
        json!({"type": "tool", "tool": name, "callID": "call_1", "state": state})
    }

    pub fn bash(command: &str, output: &str) -> Value {
        tool("bash", json!({"command": command}), output)
    }

    pub fn compaction() -> Value {
        json!({"type": "compaction", "auto": false})
    }

    /// A request for a summary that keeps the messages from that index on.
    pub fn request(tail: usize) -> Value {
        prompt([compaction().with("tail_start_id", format!("msg_{tail}"))])
    }

    pub fn summary(request: usize, said: &str) -> Value {
        reply(said).with("info/summary", true).with("info/parentID", format!("msg_{request}"))
    }

    pub fn failed_summary(request: usize) -> Value {
        summary(request, "half").with("info/finish", ()).with("info/error/name", "APIError")
    }
}

pub mod v2 {
    use super::*;

    /// A summary with a tail of one turn, and one more turn after it.
    pub fn compacted() -> Chat {
        let turns = [user("old"), reply("dropped"), user("recent"), reply("kept")];
        Chat::v2(turns.into_iter().chain([keeping(2, "gist"), user("next"), reply("done")]))
    }

    pub fn row(kind: &str, text: &str) -> Value {
        json!({"type": kind, "text": text})
    }

    pub fn user(text: &str) -> Value {
        row("user", text)
    }

    pub fn assistant(content: impl IntoIterator<Item = Value>) -> Value {
        let model = json!({"id": "large", "providerID": "acme"});
        json!({"type": "assistant", "model": model, "content": Value::from_iter(content)})
    }

    pub fn reply(text: &str) -> Value {
        assistant([row("text", text)])
    }

    pub fn tool(name: &str, input: Value, output: &str) -> Value {
        let state =
            json!({"status": "completed", "input": input, "content": [row("text", output)]});
        json!({"type": "tool", "id": "call_1", "name": name, "state": state})
    }

    pub fn shell(command: &str, output: &str) -> Value {
        tool("shell", json!({"command": command}), output)
    }

    pub fn compaction(summary: &str) -> Value {
        json!({"type": "compaction", "status": "completed", "reason": "manual", "summary": summary})
    }

    /// A compaction that keeps the rows from that index on.
    pub fn keeping(tail: usize, summary: &str) -> Value {
        compaction(summary).with("metadata/keepID", format!("msg_{tail}"))
    }
}
