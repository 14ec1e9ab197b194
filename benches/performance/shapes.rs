//! Stores of the shapes on which a careless audit would take the square of their size.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::prose::{CWD, uuid};

/// One shape, at a size that is also measured tenfold.
pub struct Shape {
    pub name: &'static str,
    pub size: usize,
    pub write: fn(&Path, usize) -> Result<()>,
    /// Each is run in the store's folder.
    pub commands: &'static [&'static str],
}

/// Each shape that is traced names `t1.rs` near its start.
const ALL: &[&str] =
    &["check .", "scan .", "show .", "recover .", "trace t1.rs .", "scan --format json ."];

const FOLDER_WIDE: &[&str] = &["check .", "scan .", "trace t1.rs .", "scan --format json ."];

pub const SHAPES: [Shape; 3] = [
    Shape { name: "prunes", size: 200, write: prunes, commands: ALL },
    Shape { name: "Codex forks", size: 30, write: forks, commands: FOLDER_WIDE },
    Shape {
        name: "snapshots in git",
        size: 500,
        write: snapshots,
        commands: &["check --git main"],
    },
];

/// A Claude Code session, row by row.
struct Rows {
    text: String,
    id: String,
    leaf: Value,
    rng: Rng,
}

impl Rows {
    fn new(seed: usize) -> Self {
        let mut rng = Rng::with_seed(seed as u64);
        let mut rows = Self { text: String::new(), id: uuid(&mut rng), leaf: Value::Null, rng };
        rows.user("Tidy the shop.");
        rows
    }

    fn add(&mut self, kind: &str, mut row: Value) -> &mut Self {
        let id = Value::from(uuid(&mut self.rng));
        let parent = std::mem::replace(&mut self.leaf, id.clone());
        let link =
            if row["subtype"] == "compact_boundary" { "logicalParentUuid" } else { "parentUuid" };
        (row["parentUuid"], row["uuid"], row["type"]) = (Value::Null, id, kind.into());
        (row[link], row["sessionId"], row["cwd"]) = (parent, self.id.clone().into(), CWD.into());
        let _ = writeln!(self.text, "{row}");
        self
    }

    fn user(&mut self, text: &str) -> &mut Self {
        self.add("user", json!({"message": {"content": text}}))
    }

    fn reply(&mut self, block: Value) -> &mut Self {
        let (id, usage) = (uuid(&mut self.rng), json!({"input_tokens": 9000}));
        self.add("assistant", json!({"message": {"id": id, "content": [block], "usage": usage}}))
    }

    fn say(&mut self, text: &str) -> &mut Self {
        self.reply(json!({"type": "text", "text": text}))
    }

    /// Returns the call's id.
    fn call(&mut self, name: &str, input: Value, output: &str) -> String {
        let id = format!("toolu_{}", self.rng.u64(..));
        self.reply(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        self.add("user", json!({"message": {"content": [result]}}));
        id
    }

    fn compact(&mut self, summary: &str) -> &mut Self {
        self.add("system", json!({"subtype": "compact_boundary"}));
        self.add("user", json!({"message": {"content": summary}, "isCompactSummary": true}));
        self.user("Carry on.").say("Done.")
    }

    fn save(&self, folder: &Path) -> Result<()> {
        Ok(fs::write(folder.join(format!("{}.jsonl", self.id)), &self.text)?)
    }
}

fn prunes(folder: &Path, count: usize) -> Result<()> {
    let mut rows = Rows::new(0);
    for number in 0..count {
        let output = format!("order:{}", uuid(&mut rows.rng));
        let call = rows.call("Read", json!({"file_path": format!("{CWD}/t{number}.rs")}), &output);
        let cleared = json!({"compactedToolIds": [call]});
        rows.add(
            "system",
            json!({"subtype": "microcompact_boundary", "microcompactMetadata": cleared}),
        );
    }
    rows.compact("Tidied order:5d1f07aa….").save(folder)
}

/// Each fork goes on from the end of the last, and compacts once.
fn forks(folder: &Path, count: usize) -> Result<()> {
    let (mut rng, mut base, mut ordinal) = (Rng::with_seed(1), Value::Null, 0);
    let message = |role, text: String| json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]});
    for number in 0..count {
        let (id, summary) = (uuid(&mut rng), format!("Step {number} is done."));
        let mut about = json!({"id": id, "cwd": CWD, "history_mode": "paginated"});
        if !base.is_null() {
            about["history_base"] = base;
        }
        let replacement = [message("user", summary.clone())];
        let payloads = [
            ("session_meta", about),
            ("response_item", message("user", format!("Ship order:{}.", uuid(&mut rng)))),
            ("response_item", message("assistant", format!("See lib/t{number}.rs."))),
            ("compacted", json!({"message": summary, "replacement_history": replacement})),
            ("response_item", message("user", "Carry on.".into())),
            ("response_item", message("assistant", "Done.".into())),
        ];
        let mut text = String::new();
        for (kind, payload) in payloads {
            writeln!(text, "{}", json!({"ordinal": ordinal, "type": kind, "payload": payload}))?;
            ordinal += 1;
        }
        fs::write(folder.join(format!("rollout-2026-11-18T11-06-40-{id}.jsonl")), text)?;
        base = json!({"thread_id": id, "end_ordinal_exclusive": ordinal});
    }
    Ok(())
}

/// One commit with five snapshots of each session.
fn snapshots(folder: &Path, count: usize) -> Result<()> {
    let mut commands =
        "commit refs/heads/main\ncommitter a <a@example.com> 0 +0000\ndata 0\n".to_owned();
    for session in 0..count / 5 {
        let mut rows = Rows::new(session);
        for snapshot in 0..5 {
            let text = &rows.say("Working.").compact("Worked.").text;
            let path = format!("{session}/{snapshot}/full.jsonl");
            writeln!(commands, "M 644 inline {path}\ndata {}\n{text}", text.len())?;
        }
    }
    for (arguments, input) in [(["init", "--quiet"], ""), (["fast-import", "--quiet"], &commands)] {
        let mut git = Command::new("git");
        let mut git = git.args(arguments).current_dir(folder).stdin(Stdio::piped()).spawn()?;
        git.stdin.take().context("git takes no input")?.write_all(input.as_bytes())?;
        ensure!(git.wait()?.success(), "git failed");
    }
    Ok(())
}
