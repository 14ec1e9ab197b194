//! Writes scripts under a home folder as each harness would, display copies and all.

mod claude;
mod codex;
mod copilot;
mod fx;
mod gemini;
mod grok;
mod mirror;
mod opencode;
mod pi;
mod qwen;
mod requests;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::script::Script;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
pub enum Harness {
    #[strum(to_string = "Claude Code")]
    Claude,
    Codex,
    #[strum(to_string = "Copilot CLI")]
    Copilot,
    #[strum(to_string = "fx")]
    Fx,
    #[strum(to_string = "Gemini CLI")]
    Gemini,
    Grok,
    Mirror,
    #[strum(to_string = "opencode")]
    Opencode,
    #[strum(to_string = "pi")]
    Pi,
    #[strum(to_string = "Qwen Code")]
    Qwen,
    #[strum(to_string = "A log of requests")]
    Requests,
}

impl Harness {
    pub fn write(self, home: &Path, mut scripts: impl Iterator<Item = Script>) -> Result<()> {
        match self {
            Self::Claude => scripts.try_for_each(|script| claude::write(home, script)),
            Self::Codex => scripts.try_for_each(|script| codex::write(home, script)),
            Self::Copilot => scripts.try_for_each(|script| copilot::write(home, script)),
            Self::Fx => scripts.try_for_each(|script| fx::write(home, script)),
            Self::Gemini => scripts.try_for_each(|script| gemini::write(home, script)),
            Self::Grok => scripts.try_for_each(|script| grok::write(home, script)),
            Self::Mirror => mirror::write(home, scripts),
            Self::Opencode => opencode::write(home, scripts),
            Self::Pi => scripts.try_for_each(|script| pi::write(home, script)),
            Self::Qwen => scripts.try_for_each(|script| qwen::write(home, script)),
            Self::Requests => requests::write(home, scripts),
        }
    }
}

/// A JSON Lines file.
struct Lines(BufWriter<File>);

impl Lines {
    fn create(path: &Path) -> Result<Self> {
        Ok(Self(BufWriter::with_capacity(256 << 10, create(path)?)))
    }

    fn push(&mut self, record: &Value) -> Result<()> {
        serde_json::to_writer(&mut self.0, record)?;
        Ok(self.0.write_all(b"\n")?)
    }

    fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

fn create(path: &Path) -> Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(File::create(path)?)
}

fn save(path: &Path, text: &str) -> Result<()> {
    Ok(create(path)?.write_all(text.as_bytes())?)
}

/// Makes a database and fills it in one transaction.
fn database(path: &Path, schema: &str, fill: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
    create(path)?;
    let mut connection = Connection::open(path)?;
    connection.execute_batch(schema)?;
    let transaction = connection.transaction()?;
    fill(&transaction)?;
    Ok(transaction.commit()?)
}

/// The members of both objects.
fn merged(mut first: Value, second: Value) -> Value {
    if let (Value::Object(members), Value::Object(more)) = (&mut first, second) {
        members.extend(more);
    }
    first
}

/// A block of text, which most harnesses spell alike.
fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
