//! The hook runs after every tool call, so it must cost nothing when no compaction has happened.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Outcome;
use crate::bench::{self, Bench};
use crate::plan::Plan;
use crate::prose::CWD;
use crate::stopwatch::{self, Job};
use crate::stores::Harness;

pub fn idle(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store =
        bench.store(Harness::Claude, Plan { boundaries: 200, calls: 340, ..Plan::TYPICAL })?;
    let transcript = bench::files(&store.home).next().context("no transcript")?;
    let event = json!({
        "hook_event_name": "PostToolUse", "transcript_path": transcript, "cwd": CWD,
        "session_id": transcript.file_stem().map(|stem| stem.to_string_lossy()), "tool_name": "Bash",
    });
    let (input, home) = (bench.scratch("event.json"), bench.scratch("home"));
    fs::write(&input, event.to_string())?;
    let job = Job { input: Some(input), home, ..store.compaudit(&["hook", "claude"]) };
    let work = format!("`hook` with nothing to say, on {:.0} MB", store.megabytes);
    let milliseconds = bench.time(&work, &[job])?[0].seconds * 1e3;
    // The hook exits with 0 whatever goes wrong.
    let output = bench.output();
    let said = fs::read_to_string(&output)? + &fs::read_to_string(stopwatch::errors(&output))?;
    ensure!(said.is_empty(), "the hook had something to say: {said}");
    let measured = format!("{milliseconds:.1} ms");
    Ok(vec![Outcome { work, target: "under 20 ms", measured, met: Some(milliseconds < 20.0) }])
}
