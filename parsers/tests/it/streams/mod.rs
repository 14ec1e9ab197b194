//! What a headless run prints.

mod claude;
mod opencode;
mod pi;

use compaudit_parsers::{Depth, Harness, Problem, Session, discover};
use serde_json::{Value, json};

use crate::scratch::{Scratch, read};

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn captured(text: &str) -> (Vec<Session>, Vec<Problem>) {
    let scratch = Scratch::new();
    scratch.write("run.log", text);
    read(&scratch.path(""), Depth::Boundaries)
}

/// The only session in a sound capture.
#[track_caller]
fn session(text: &str) -> Session {
    let (mut sessions, problems) = captured(text);
    assert_eq!((sessions.len(), problems), (1, vec![]));
    sessions.remove(0)
}

/// What `2>&1` and a package runner put around the events.
fn with_strays(events: &[Value]) -> String {
    let opening = "npm warn exec one package will be installed\n[runner] starting\n\n".repeat(200);
    let logged = r#"{"level":"info","type":"log","message":"ready"}"#;
    let body = lines(events).replace('\n', "\n(node:41) Warning: { slow: true }\n");
    format!("{opening}{logged}\n{body}Done in 4s")
}

#[test]
fn output_that_cannot_show_a_compaction_is_named_with_what_to_keep() {
    let opencode = |part: Value| json!({"type": "tool_use", "sessionID": "ses_1", "part": part});
    let stored = json!({"type": "session", "version": 3, "id": "p1"});
    for (event, advice) in [
        (json!({"type": "thread.started", "thread_id": "t1"}), ".codex/sessions"),
        (opencode(json!({"partID": "p1"})), "opencode.db"),
        (opencode(json!({})), "may be from opencode 2"),
        (json!({"type": "result", "session_id": "run", "num_turns": 4}), "--verbose"),
    ] {
        let after_a_session = lines(&[stored.clone(), event.clone()]);
        for (text, sessions) in [(with_strays(&[event]), 0), (after_a_session, 1)] {
            let scratch = Scratch::new();
            let found = discover(&[scratch.write("run.log", text)], &Harness::all());
            assert!(found.unchecked[0].advice.contains(advice));
            assert_eq!(found.sessions.len(), sessions);
        }
    }
}

#[test]
fn an_event_that_a_document_quotes_is_no_stream() {
    let scratch = Scratch::new();
    let event = json!({"type": "system", "subtype": "init", "session_id": "run"});
    scratch.write("notes.md", format!("# Events\n\n```json\n{event}\n```\n"));
    assert!(scratch.sessions().is_empty());
}
