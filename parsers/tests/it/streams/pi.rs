use compaudit_parsers::{Capture, Fidelity, Severity, Trigger};
use serde_json::{Value, json};

use super::{captured, lines, session, with_strays};
use crate::scratch::windows;

/// 2026-11-02T10:00:01Z, a second after the header.
const NOW: i64 = 1_793_613_601_000;

/// A run's events. The system prompt, like any text of up to four characters, is one token.
struct Run(Vec<Value>);

impl Run {
    fn new() -> Self {
        let header = json!({"type": "session", "version": 3, "id": "run-1", "timestamp": "2026-11-02T10:00:00Z"});
        Self(vec![header, json!({"type": "agent_start"})]).say("system", "sys")
    }

    fn event(mut self, event: Value) -> Self {
        self.0.push(event);
        self
    }

    fn message(self, mut message: Value) -> Self {
        message["timestamp"] = NOW.into();
        self.event(json!({"type": "message_start", "message": message}))
            .event(json!({"type": "message_end", "message": message}))
    }

    fn say(self, role: &str, text: &str) -> Self {
        self.message(json!({"role": role, "content": text}))
    }

    fn compact(self, reason: &str, summary: &str, tokens_after: Option<u32>) -> Self {
        let result = json!({"summary": summary, "firstKeptEntryId": "5d0e", "estimatedTokensAfter": tokens_after});
        self.event(
            json!({"type": "compaction_end", "reason": reason, "aborted": false, "result": result}),
        )
    }

    fn text(&self) -> String {
        lines(&self.0)
    }
}

fn turn() -> Run {
    Run::new().say("user", "u").say("assistant", "a").say("assistant", "b")
}

#[test]
fn the_kept_tail_is_the_messages_that_make_up_the_estimate() {
    let run =
        turn().compact("threshold", "S", Some(4)).say("user", "v").compact("manual", "T", Some(4));
    for text in [run.text(), with_strays(&run.0)] {
        let session = session(&text);
        assert_eq!(windows(&session, 0).0, ["sys", "u", "a", "b"]);
        assert_eq!(windows(&session, 1).0, ["sys", "S", "a", "b", "v"]);
        assert_eq!(windows(&session, 1).1, ["sys", "T", "b", "v"]);
        let facts: Vec<_> = session.boundaries.iter().map(|b| (b.trigger, &b.fidelity)).collect();
        assert_eq!(facts, [(Trigger::Auto, &Fidelity::Exact), (Trigger::Manual, &Fidelity::Exact)]);
        assert_eq!((&*session.id, session.capture), ("run-1", Capture::Stream));
    }
}

#[test]
fn with_no_estimate_that_comes_out_the_default_tail_is_assumed() {
    let long = "x".repeat(80_000);
    for (run, estimate, kept) in [(turn(), Some(99), 0), (turn().say("user", &long), None, 1)] {
        let session = session(&run.compact("threshold", "S", estimate).text());
        assert_eq!(windows(&session, 0).1.len(), 2 + kept);
        assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
    }
}

#[test]
fn a_failed_reply_its_removal_and_a_failed_compaction_are_no_boundary() {
    let edit = json!({"type": "context_edit", "targetId": "77aa", "replacement": null});
    let run = turn()
        .message(json!({"role": "assistant", "content": "half", "stopReason": "error"}))
        .event(json!({"type": "entry_appended", "entry": edit}))
        .event(json!({"type": "compaction_end", "reason": "overflow", "aborted": true}))
        .event(json!({"type": "compaction_end", "reason": "overflow", "aborted": false}))
        .compact("overflow", "S", Some(3));
    let session = session(&run.text());
    assert_eq!(session.failed_attempts.len(), 1);
    assert_eq!((session.boundaries.len(), &session.boundaries[0].fidelity), (1, &Fidelity::Exact));
    assert_eq!(windows(&session, 0).1, ["sys", "S", "b"]);
}

#[test]
fn a_run_that_resumed_an_older_session_is_not_taken_for_all_of_it() {
    let mut run = turn().compact("threshold", "S", Some(2));
    run.0[0]["timestamp"] = "2026-11-01T08:00:00Z".into();
    let session = session(&run.text());
    assert_eq!(session.capture, Capture::PartialStream);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_capture_that_ends_within_a_compaction_is_incomplete() {
    let text = turn().compact("threshold", "S", Some(2)).text();
    assert_eq!(captured(&text[..text.len() - 5]).1[0].severity, Severity::Incomplete);
}
