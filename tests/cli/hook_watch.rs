//! `hook`, in the harnesses that announce no compaction, so that it must watch their logs.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, testdata};

const GEMINI_ID: &str = "4dad2986-ce83-4960-aa06-e9ab85a0bcc1";
const COPILOT_ID: &str = "96225b52-2a1a-40e1-a485-26a88f291ee0";

/// The lines of Gemini CLI's sample that end a turn, its first compression, and the next reply.
const GEMINI_HISTORY: usize = 28;
const GEMINI_BOUNDARY: usize = 39;
const GEMINI_ANSWERED: usize = 44;

/// The lines of Copilot CLI's sample that lie ahead of its first compaction, within it and at its end.
const COPILOT_HISTORY: usize = 14;
const COPILOT_COMPACTING: usize = 18;
const COPILOT_BOUNDARY: usize = 19;

const ALL: usize = usize::MAX;

/// A sample session, of which a part is on disk.
struct Log {
    sandbox: Sandbox,
    name: String,
    whole: String,
}

impl Log {
    fn new(harness: &str, name: &str) -> Self {
        let whole = std::fs::read_to_string(testdata().join(harness).join(name)).unwrap();
        // Long ago, whatever the clock says.
        let whole = whole.replace("\"2026-", "\"2020-");
        Self { sandbox: Sandbox::new(), name: format!(".{harness}/{name}"), whole }
    }

    fn gemini() -> Self {
        Self::new("gemini", "tmp/seedbank/chats/session-2026-11-19T08-41-4dad2986.jsonl")
    }

    fn copilot() -> Self {
        Self::new("copilot", &format!("session-state/{COPILOT_ID}/events.jsonl"))
    }

    fn start(&self, lines: usize) -> String {
        self.whole.split_inclusive('\n').take(lines).collect()
    }

    fn holding(&self, lines: usize) -> &Self {
        self.sandbox.write(&self.name, self.start(lines));
        self
    }

    fn send(&self, payload: &Value) -> Run {
        self.sandbox.pipe("hook", payload.to_string()).exits(0)
    }

    fn gemini_event(&self, event: &str) -> Run {
        self.gemini_tool(event, "any")
    }

    fn gemini_tool(&self, event: &str, tool: &str) -> Run {
        self.send(&json!({
            "hook_event_name": event,
            "session_id": GEMINI_ID,
            "transcript_path": self.sandbox.path(&self.name),
            "tool_name": tool,
        }))
    }

    /// An event is known by a key that only it has.
    fn copilot_event(&self, key: &str) -> Run {
        self.send(&json!({"sessionId": COPILOT_ID, key: "any"}))
    }
}

#[track_caller]
fn is_quiet(run: Run) {
    assert_eq!((run.stdout, run.stderr), (String::new(), String::new()));
}

#[test]
fn gemini_is_briefed_once_by_the_first_event_after_each_compression() {
    let log = Log::gemini();
    is_quiet(log.holding(GEMINI_HISTORY).gemini_event("BeforeAgent"));
    is_quiet(log.holding(GEMINI_BOUNDARY).gemini_event("PreCompress"));
    let reply = &log.gemini_event("BeforeAgent").json()["hookSpecificOutput"];
    assert_eq!(reply["hookEventName"], "BeforeAgent");
    assert!(reply["additionalContext"].as_str().unwrap().contains("brief for boundary 1"));
    is_quiet(log.holding(GEMINI_ANSWERED).gemini_event("AfterTool"));
    // The model has replied since, and that was long ago; but the brief has not been given.
    log.holding(ALL).gemini_event("AfterTool").prints("boundary 2").prints("`lot-audit`");
    is_quiet(log.gemini_event("BeforeAgent"));
}

#[test]
fn a_gemini_sub_agent_does_not_take_its_parents_brief() {
    for (event, tool) in [("AfterTool", "invoke_agent"), ("BeforeAgent", "")] {
        let log = Log::gemini();
        is_quiet(log.holding(GEMINI_BOUNDARY).gemini_tool("BeforeTool", "invoke_agent"));
        is_quiet(log.gemini_tool("AfterTool", "read_file"));
        log.gemini_tool(event, tool).prints("boundary 1");
    }
}

#[test]
fn the_first_call_briefs_a_boundary_only_if_the_model_has_not_gone_on() {
    is_quiet(Log::gemini().holding(GEMINI_ANSWERED).gemini_event("AfterTool"));
    Log::gemini().holding(GEMINI_BOUNDARY).gemini_event("BeforeAgent").prints("boundary 1");
}

#[test]
fn a_log_is_parsed_only_when_it_gains_the_sign_of_a_boundary() {
    let log = Log::gemini();
    log.holding(GEMINI_BOUNDARY).gemini_event("BeforeAgent").prints("boundary 1");
    let unreadable = "x".repeat(log.start(GEMINI_BOUNDARY).len());
    log.sandbox.write(&log.name, format!("{unreadable}\n"));
    is_quiet(log.gemini_event("AfterTool"));
    log.sandbox
        .write(&log.name, format!("{unreadable}\nGot it. Thanks for the additional context!\n"));
    log.gemini_event("AfterTool").complains("added nothing");
    is_quiet(log.gemini_event("AfterTool"));
}

#[test]
fn copilot_is_briefed_when_its_background_compaction_ends_however_long_that_takes() {
    let log = Log::copilot();
    is_quiet(log.copilot_event("prompt"));
    is_quiet(log.holding(COPILOT_HISTORY).copilot_event("trigger"));
    for _ in 0..5 {
        is_quiet(log.holding(COPILOT_COMPACTING).copilot_event("toolName"));
    }
    let half_written = log.start(COPILOT_BOUNDARY);
    log.sandbox.write(&log.name, &half_written[..half_written.len() - 9]);
    is_quiet(log.copilot_event("toolName"));
    let reply = log.holding(COPILOT_BOUNDARY).copilot_event("toolName").json();
    let brief = reply["additionalContext"].as_str().unwrap();
    assert!(brief.contains("boundary 1") && brief.contains("ledger.txt"), "{brief}");
    is_quiet(log.copilot_event("prompt"));
}

#[test]
fn a_harness_that_counts_bytes_gets_ten_thousand_at_most() {
    let mut log = Log::copilot();
    let paths: String = (0..2000).map(|n| format!(r"src/été_{n}/größe.rs\n")).collect();
    log.whole = log.whole.replace("1. const timeout", &paths);
    let payload = json!({"sessionId": COPILOT_ID, "prompt": "On."}).to_string();
    let reply = log.holding(COPILOT_BOUNDARY).sandbox.pipe("hook --budget 10000", payload).json();
    let brief = reply["additionalContext"].as_str().unwrap();
    assert!(brief.contains("größe") && (8000..=10_000).contains(&brief.len()), "{}", brief.len());
}

#[test]
fn a_failed_compaction_does_not_bring_the_last_brief_again() {
    let mut log = Log::copilot();
    log.whole = log.whole.replace(r#"true,"trigger":"manual""#, r#"false,"trigger":"manual""#);
    log.holding(COPILOT_BOUNDARY).copilot_event("prompt").prints("boundary 1");
    is_quiet(log.holding(ALL).copilot_event("prompt"));
}

#[test]
fn a_log_that_a_rewind_shortened_is_watched_from_its_start() {
    let log = Log::copilot();
    log.sandbox.write(&log.name, log.start(COPILOT_HISTORY) + &"\n".repeat(log.whole.len()));
    is_quiet(log.copilot_event("prompt"));
    log.holding(COPILOT_BOUNDARY).copilot_event("prompt").prints("boundary 1");
}

#[test]
fn a_copilot_sub_agent_does_not_take_its_parents_brief() {
    let log = Log::copilot();
    is_quiet(
        log.holding(COPILOT_BOUNDARY).send(&json!({"sessionId": "child", "toolName": "bash"})),
    );
    log.send(&json!({"sessionId": "../x", "toolName": "bash"})).complains("not a name");
    log.copilot_event("toolName").prints("boundary 1");
}

#[test]
fn a_scan_knows_the_brief_as_gemini_stores_it() {
    let log = Log::gemini();
    let brief = log.holding(GEMINI_BOUNDARY).sandbox.run("recover .gemini --budget 8000").stdout;
    let stored = format!("<hook_context>{}</hook_context>", brief.replace('>', "&gt;"));
    let content = json!([{"text": "Go on."}, {"text": stored}]);
    let prompt = json!({"id": "next", "type": "user", "content": content});
    log.sandbox.write(&log.name, format!("{}{prompt}\n", log.start(GEMINI_BOUNDARY)));
    let report = log.sandbox.run("scan .gemini --format json").json();
    let boundary = &report["sessions"][0]["boundaries"][0];
    assert_eq!(boundary["fidelity"], "exact");
    assert_eq!(boundary["survival"]["uuid"]["restored"], 2, "{boundary}");
}
