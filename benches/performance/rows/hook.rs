//! The hook runs after every tool call, so it must cost nothing when no compaction has happened.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Outcome;
use crate::bench::{self, Bench, Store};
use crate::plan::Plan;
use crate::prose::CWD;
use crate::stopwatch::{self, Job};
use crate::stores::Harness;

pub fn idle(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store =
        bench.store(Harness::Claude, Plan { boundaries: 200, calls: 340, ..Plan::TYPICAL })?;
    let transcript = bench::files(&store.home).next().context("no transcript")?;
    let job = call(bench, &store, &transcript, "PostToolUse")?;
    let work = format!("`hook` with nothing to say, on {:.0} MB", store.megabytes);
    let milliseconds = bench.time(&work, &[job])?[0].seconds * 1e3;
    // The hook exits with 0 whatever goes wrong.
    let output = bench.output();
    let said = fs::read_to_string(&output)? + &fs::read_to_string(stopwatch::errors(&output))?;
    ensure!(said.is_empty(), "the hook had something to say: {said}");
    let measured = format!("{milliseconds:.1} ms");
    Ok(vec![Outcome { work, target: "under 20 ms", measured, met: Some(milliseconds < 20.0) }])
}

/// The call that hands over the brief, just after the store's last compaction.
pub fn briefing(bench: &Bench<'_>, store: &Store) -> Result<Job> {
    let whole = bench::files(&store.home).next().context("no transcript")?;
    let (text, transcript) = (fs::read_to_string(&whole)?, bench.scratch("projects/-shop"));
    let summary = text.rfind("isCompactSummary").context("no summary")?;
    let end = summary + text[summary..].find('\n').context("a torn summary")?;
    fs::create_dir_all(&transcript)?;
    let transcript = transcript.join(whole.file_name().unwrap_or_default());
    fs::write(&transcript, &text[..=end])?;
    let (announce, output) = (call(bench, store, &transcript, "SessionStart")?, bench.output());
    // A boundary is briefed once, so each run starts with no state.
    let first = move || {
        fs::remove_dir_all(&announce.home).and_then(|()| fs::create_dir(&announce.home))?;
        announce.run(&output).map(drop)
    };
    Ok(Job { first: Some(Box::new(first)), ..call(bench, store, &transcript, "PostToolUse")? })
}

fn call(bench: &Bench<'_>, store: &Store, transcript: &Path, event: &str) -> Result<Job> {
    let payload = json!({
        "hook_event_name": event, "transcript_path": transcript, "cwd": CWD, "source": "compact",
        "session_id": transcript.file_stem().map(|stem| stem.to_string_lossy()),
    });
    let (input, home) = (bench.scratch(event), bench.scratch("home"));
    fs::write(&input, payload.to_string())?;
    fs::create_dir_all(&home)?;
    Ok(Job { input: Some(input), home, ..store.compaudit(&["hook", "claude"]) })
}
