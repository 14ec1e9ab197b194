//! Mirror: one database, with a protobuf message for each row. The numbers are `mirror.proto`'s.

use std::path::Path;

use anyhow::Result;
use prost::encoding::{bytes, uint64};
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};

use super::database;
use crate::prose::CWD;
use crate::script::{Event, MODEL, Moment, SYSTEM_PROMPT, Script};

const SCHEMA: &str = "
    PRAGMA user_version = 3;
    CREATE TABLE react_session (id TEXT PRIMARY KEY, workspace TEXT, lineage TEXT, fork_points TEXT);
    CREATE TABLE react_system_prompt (hash BLOB PRIMARY KEY, content TEXT);
    CREATE TABLE react_entry (id INTEGER PRIMARY KEY, session_id TEXT, sequence INTEGER,
        entry_id TEXT, payload BLOB, system_prompt_hash BLOB, UNIQUE (session_id, sequence));";

enum Row {
    Chat(Vec<u8>),
    Window(Vec<u8>),
}

pub fn write(home: &Path, mut scripts: impl Iterator<Item = Script>) -> Result<()> {
    database(&home.join(".mirror/state.db"), SCHEMA, |connection| {
        let prompt = Sha256::digest(SYSTEM_PROMPT).to_vec();
        connection
            .execute("INSERT INTO react_system_prompt VALUES (?, ?)", (&prompt, SYSTEM_PROMPT))?;
        scripts.try_for_each(|script| session(connection, script, &prompt))
    })
}

fn session(connection: &Connection, script: Script, prompt: &[u8]) -> Result<()> {
    let (session, mut rng, mut sequence) = (script.id.clone(), script.rng.clone(), 0);
    connection.execute("INSERT INTO react_session VALUES (?, ?, '[]', '[]')", [&session, CWD])?;
    let mut insert = connection.prepare("INSERT INTO react_entry VALUES (NULL, ?, ?, ?, ?, ?)")?;
    let mut opening = Some(Row::Window(Vec::new()));
    for (at, event) in script.events() {
        for row in opening.take().into_iter().chain(rows(event, at)) {
            sequence += 1;
            let id = format!("{:032x}", rng.u128(..));
            let (content, hash) = match row {
                Row::Chat(chat) => ([field(8, field(1, MODEL)), field(4, chat)].concat(), None),
                Row::Window(window) => (field(11, window), Some(prompt)),
            };
            let time = field(3, number(1, at.time.as_second() as u64));
            let payload = [number(1, sequence), field(2, &id), time, content].concat();
            insert.execute(params![session, sequence as i64, id, payload, hash])?;
        }
    }
    Ok(())
}

fn rows(event: Event, at: Moment) -> Vec<Row> {
    let chat = |message| Row::Chat([message, number(7, 1)].concat());
    let usage = || field(5, number(1, at.tokens as u64));
    let assistant = |message: Vec<u8>| chat([field(3, message), usage()].concat());
    match event {
        Event::Prompt(text) => vec![chat(field(2, field(1, text)))],
        Event::Image(data) => vec![chat(field(2, field(2, data)))],
        Event::Answer(text) => vec![assistant(field(1, text))],
        Event::Call(call) => {
            let (name, input) = call.spelled(["read", "file_path"], ["bash", "command"]);
            let function = field(3, [field(1, name), field(2, input.to_string())].concat());
            let asked = field(2, [field(1, &call.id), function].concat());
            let answer = field(4, [field(1, &call.id), field(2, &call.output)].concat());
            vec![assistant([field(1, &call.remark), asked].concat()), chat(answer)]
        }
        Event::Compaction(summary) => vec![Row::Window(field(3, field(4, summary)))],
    }
}

/// A string or a message.
fn field(tag: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(tag, &content.as_ref().to_vec(), &mut encoded);
    encoded
}

fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut encoded = Vec::new();
    uint64::encode(tag, &value, &mut encoded);
    encoded
}
