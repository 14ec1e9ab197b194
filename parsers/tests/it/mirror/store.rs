//! Builds a Mirror database from rows in protobuf's text format.

use std::path::PathBuf;

use compaudit_parsers::Session;
use prost::Message;
use protox::prost_reflect::{DynamicMessage, Value};
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};

use super::descriptors;
use crate::scratch::Scratch;

const SCHEMA: &str = "
    PRAGMA page_size = 1024;
    PRAGMA synchronous = OFF;
    PRAGMA user_version = 3;
    CREATE TABLE react_session (id TEXT PRIMARY KEY, workspace TEXT, lineage TEXT, fork_points TEXT);
    CREATE TABLE react_system_prompt (hash BLOB PRIMARY KEY, content TEXT);
    CREATE TABLE react_entry (
        id INTEGER PRIMARY KEY, session_id TEXT, sequence INTEGER, entry_id TEXT, payload BLOB,
        system_prompt_hash BLOB, UNIQUE (session_id, sequence)
    );";

pub struct Store {
    pub scratch: Scratch,
    connection: Connection,
    /// The session that rows are added to, last, under its ancestors.
    lineage: Vec<String>,
    fork_points: Vec<i64>,
    /// That session's rows; the first has sequence 1.
    history: Vec<DynamicMessage>,
}

impl Store {
    pub fn empty() -> Self {
        let scratch = Scratch::new();
        let connection = Connection::open(scratch.path("state.db")).unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        Self { scratch, connection, lineage: vec![], fork_points: vec![], history: vec![] }
    }

    /// A store with the session `a`, whose row 1 opens it.
    pub fn new() -> Self {
        Self::empty().session("a", "/home/dev/app").row("context_window { system_prompt: 'rules' }")
    }

    pub fn session(mut self, id: &str, workspace: &str) -> Self {
        self.lineage.push(id.into());
        let points = [&self.fork_points[..], &[i64::MAX]].concat();
        let (lineage, points) = (format!("{:?}", self.lineage), format!("{points:?}"));
        let insert = "INSERT INTO react_session VALUES (?, ?, ?, ?)";
        self.connection.execute(insert, params![id, workspace, lineage, points]).unwrap();
        self
    }

    /// Goes on in a new session that inherits this many rows.
    pub fn branch(mut self, id: &str, rows: usize) -> Self {
        self.history.truncate(rows);
        self.fork_points.push(rows as i64);
        self.session(id, "/home/dev/app")
    }

    /// Adds a row as Mirror would store it. It gets a sequence and an id, its system prompt moves
    /// to the table of prompts, and each `recent { sequence: N }` becomes a copy of that row.
    pub fn row(mut self, text: &str) -> Self {
        let (session, sequence) = (self.lineage.last().unwrap(), self.history.len() + 1);
        let id = format!("{:.32}", hex::encode(Sha256::digest(format!("{session}{sequence}"))));
        let schema = descriptors().get_message_by_name("mirror.agent.v1.AgentMessage").unwrap();
        let text = format!("sequence: {sequence} id: '{id}'\n{text}");
        let mut row = DynamicMessage::parse_text_format(schema, &text).unwrap();
        let hash = member(&mut row, "context_window").map(|window| self.open_window(window));
        let values = params![session, sequence as i64, id, row.encode_to_vec(), hash];
        self.connection
            .execute("INSERT INTO react_entry VALUES (NULL, ?, ?, ?, ?, ?)", values)
            .unwrap();
        self.history.push(row);
        self
    }

    /// Returns the hash of the window's prompt.
    fn open_window(&self, window: &mut DynamicMessage) -> Vec<u8> {
        if let Some(compaction) = member(window, "compaction") {
            for kept in compaction.get_field_by_name_mut("recent").unwrap().as_list_mut().unwrap() {
                let sequence = kept.as_message().unwrap().get_field_by_name("sequence").unwrap();
                let original = &self.history[sequence.as_u64().unwrap() as usize - 1];
                *kept = Value::Message(original.clone());
            }
        }
        let prompt = window.take_field_by_name("system_prompt").unwrap();
        let prompt = prompt.as_str().unwrap();
        let hash = Sha256::digest(prompt).to_vec();
        let insert = "INSERT OR IGNORE INTO react_system_prompt VALUES (?, ?)";
        self.connection.execute(insert, params![hash, prompt]).unwrap();
        hash
    }

    pub fn sql(self, statements: &str) -> Self {
        self.connection.execute_batch(statements).unwrap();
        self
    }

    pub fn user(self, text: &str) -> Self {
        self.row(&format!("chat {{ user {{ content: {text:?} }} }}"))
    }

    pub fn assistant(self, fields: &str) -> Self {
        self.row(&format!("inference {{ model: 'm' }} chat {{ assistant {{ {fields} }} }}"))
    }

    pub fn reply(self, text: &str) -> Self {
        self.assistant(&format!("content: {text:?}"))
    }

    /// Two rows: a call and its output.
    pub fn tool(self, name: &str, arguments: &str, output: &str) -> Self {
        let function = format!("function {{ name: {name:?} arguments: {arguments:?} }}");
        self.assistant(&format!("tool_calls {{ id: 'c' {function} }}")).row(&format!(
            "chat {{ success: true tool {{ tool_call_id: 'c' content: {output:?} }} }}"
        ))
    }

    pub fn compaction(self, fields: &str) -> Self {
        self.row(&format!("context_window {{ system_prompt: 'rules' compaction {{ {fields} }} }}"))
    }

    pub fn compact(self, summary: &str, kept: &[u64]) -> Self {
        let recent: String = kept.iter().map(|n| format!("recent {{ sequence: {n} }} ")).collect();
        self.compaction(&format!("summary: {summary:?} {recent}"))
    }

    pub fn path(&self) -> PathBuf {
        self.scratch.path("state.db")
    }

    /// The store's only session, which must be sound.
    pub fn read(&self) -> Session {
        self.scratch.session()
    }
}

fn member<'a>(message: &'a mut DynamicMessage, name: &str) -> Option<&'a mut DynamicMessage> {
    message.has_field_by_name(name).then(|| message.get_field_by_name_mut(name))??.as_message_mut()
}
