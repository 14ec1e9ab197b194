//! The turn log, whose boundaries and digests are worked out rather than stored.

use compaudit_parsers::{Fidelity, Previous, Role, Session, Severity, Trigger};
use serde_json::{Value, json};

use super::build::*;
use crate::scratch::{Scratch, texts, texts_where, windows};

/// The numbers of the prompts before and after a boundary.
fn prompts(session: &Session, index: usize) -> (String, String) {
    let numbers = |window| texts_where(session, window, |role| *role == Role::User).join(" ");
    let boundary = &session.boundaries[index];
    let (before, after) = (numbers(boundary.before.as_ref().unwrap()), numbers(&boundary.after));
    (before.replace("ask ", ""), after.replace("ask ", ""))
}

fn digest(session: &Session, index: usize) -> String {
    texts_where(session, &session.boundaries[index].after, |role| *role == Role::Digest).concat()
}

/// A session in which `/compact` dropped that turn.
fn dropping(turn: Value) -> Session {
    TurnLog::new().commit(turn).turns(1).replace(1).session()
}

fn with_result(result: Value) -> Value {
    let call = json!({"id": "a", "name": "terminal", "arguments_json": r#"{"command":"ls"}"#});
    let usual = json!({"tool_call_id": "a", "tool_name": "terminal", "status": "success"});
    let step =
        json!({"assistant": null, "tool_calls": [call], "tool_results": [merged(usual, result)]});
    let files = json!([{"path": "src/a.rs", "action": "read"}]);
    merged(stored_turn("go", "ok"), json!({"execution": {"tool_steps": [step], "files": files}}))
}

#[test]
fn raising_the_start_is_a_manual_boundary_with_a_digest_and_no_summary() {
    let session = TurnLog::new().turns(2).replace(1).turns(1).session();
    let digest = "Conversation summary:\n- Earlier turns compacted: 1\n\
                  - Recent user requests:\n- ask 1\n- Assistant outcomes:\n- answer 1";
    let (before, kept) = windows(&session, 0);
    assert_eq!(before, ["ask 1", "answer 1", "ask 2", "answer 2"]);
    assert_eq!(kept, [digest, "ask 2", "answer 2", "ask 3"]);
    assert!(after(&session, Role::Summary).is_empty());
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.trigger, &boundary.fidelity), (Trigger::Manual, &Fidelity::Exact));
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(2000), Some(3000)));
    assert_eq!(texts(&session, &boundary.followed[0]), ["ask 3", "answer 3"]);
}

#[test]
fn a_replacement_that_raises_nothing_or_is_never_committed_is_no_boundary() {
    assert!(TurnLog::new().turns(3).replace(0).session().boundaries.is_empty());
    let mut log = TurnLog::new().turns(3).replace(2);
    log.lines.pop();
    assert!(log.session().boundaries.is_empty());
}

#[test]
fn the_window_slides_before_the_tenth_turn_and_every_one_after() {
    assert!(TurnLog::new().turns(9).session().boundaries.is_empty());
    let session = TurnLog::new().turns(11).session();
    assert_eq!(prompts(&session, 0), ("1 2 3 4 5 6 7 8 9".into(), "6 7 8 9 10".into()));
    assert_eq!(prompts(&session, 1), ("6 7 8 9 10".into(), "7 8 9 10 11".into()));
    let second = &session.boundaries[1];
    assert_eq!((second.trigger, second.previous), (Trigger::Auto, Previous::Boundary(0)));
    let digest = digest(&session, 1);
    assert!(digest.contains("compacted: 6\n") && digest.ends_with("- answer 2\n- answer 3"));
    assert!(digest.contains("- ask 4\n") && !digest.contains("ask 5"));
}

#[test]
fn after_a_compact_its_digest_counts_toward_the_window_and_goes_into_the_next() {
    let session = TurnLog::new().turns(2).replace(1).turns(8).session();
    assert_eq!(prompts(&session, 1), ("2 3 4 5 6 7 8 9".into(), "6 7 8 9 10".into()));
    let expected = "Conversation summary:\n- Earlier turns compacted: 4\n\
        - Previously compacted context:\n- Earlier turns compacted: 1\n\
        - Recent user requests:\n- ask 1\n- Assistant outcomes:\n- answer 1\n\
        - ask 2\n- ask 3\n- ask 4\n- ask 5\n- answer 2\n- answer 3\n- answer 4\n\
        - ... 3 additional line(s) omitted.";
    assert_eq!(digest(&session, 1), expected);
}

#[test]
fn a_digest_collapses_whitespace_and_cuts_each_line_and_the_whole() {
    let session = dropping(stored_turn(&format!(" a \n\t b {}", "é".repeat(200)), ""));
    assert!(digest(&session, 0).ends_with(&format!("requests:\n- a b {}", "é".repeat(76))));

    let long = |n: usize| stored_turn(&format!("{n}q").repeat(99), &format!("{n}a").repeat(99));
    let session = (1..=5).map(long).fold(TurnLog::new(), TurnLog::commit).replace(4).session();
    let digest = digest(&session, 0);
    assert!(digest.len() <= 1200 && digest.contains("2a2a") && !digest.contains("3a3a"));
}

#[test]
fn a_turn_shows_its_calls_results_and_files_and_a_digest_lists_them() {
    let session =
        dropping(with_result(json!({"output": "exit_code=1\nno", "stored_output_bytes": 14})));
    let (before, _) = windows(&session, 0);
    assert_eq!(before[..5], ["go", "command: ls", "exit_code=1\nno", "src/a.rs", "ok"]);
    let failed = |role: &Role| matches!(role, Role::ToolOutput { failed: true, .. });
    assert!(session.entries.iter().any(|(_, entry)| failed(&entry.role)));
    let evidence = "evidence:\n- terminal success (14 stored bytes)\n- file read: src/a.rs";
    assert!(digest(&session, 0).ends_with(evidence));
    assert_eq!(session.boundaries[0].pointer, None);
}

#[test]
fn a_spilled_result_leaves_its_handle_and_the_start_of_its_preview() {
    let preview = "p".repeat(200);
    let output =
        format!("<tool_result_preview handle=\"r.txt\">\n{preview}\n</tool_result_preview>");
    let session = dropping(with_result(
        json!({"output": output, "output_handle": "r.txt", "preview": preview}),
    ));
    assert_eq!(windows(&session, 0).0[2], preview);
    assert!(digest(&session, 0).contains(&format!("handle=r.txt, preview={})", &preview[..96])));
    assert!(session.boundaries[0].pointer.as_ref().unwrap().contains("r.txt"));
}

#[test]
fn a_background_command_leaves_its_log_and_address() {
    let command = json!({"kind": "background_command", "assistant": null,
                         "log_path": "/var/log/a.log", "url": "http://example.com"});
    let session = dropping(merged(stored_turn("serve", ""), command));
    assert_eq!(windows(&session, 0).0[..3], ["serve", "/var/log/a.log", "http://example.com"]);
    assert!(digest(&session, 0).ends_with("- log=/var/log/a.log, url=http://example.com"));
}

#[test]
fn text_that_is_not_utf8_is_unwrapped() {
    let text = json!({"encoding": "base64", "data": "YS5yc/8="});
    let session = dropping(json!({"kind": "interrupted", "user": {"text": text}}));
    assert_eq!(windows(&session, 0).0[0], "a.rs\u{fffd}");
}

#[test]
fn a_recovery_checkpoint_gives_the_model_in_use_and_no_text() {
    let running = json!({"checkpoint": {"user": {"text": "ask 1"}, "route_model": "routed"}});
    let log = TurnLog::new().record("recovery_checkpoint_set", running);
    let session = log.turns(2).replace(1).session();
    assert_eq!(prompts(&session, 0).0, "1 2");
    assert_eq!(session.boundaries[0].model.as_deref(), Some("routed"));
}

#[test]
fn a_rewritten_log_gives_its_last_compact_and_what_came_after() {
    let log = TurnLog { history: (1..=13).map(numbered_turn).collect(), ..TurnLog::new() };
    let session = log.replace(11).session();
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(prompts(&session, 0), ("8 9 10 11 12".into(), "12 13".into()));
    let boundary = &session.boundaries[0];
    assert!(matches!(boundary.fidelity, Fidelity::Approximate(_)));
    assert_eq!(boundary.previous, Previous::Unknown);
}

#[test]
fn a_replacement_may_take_turns_back() {
    let mut log = TurnLog::new().turns(3).replace(2);
    log.history.truncate(1);
    let session = log.replace(0).session();
    assert_eq!(texts(&session, &session.live), ["ask 1", "answer 1"]);
}

#[test]
fn a_stored_digest_is_a_boundary_whose_before_is_unknown() {
    let stored = json!({"kind": "compacted_summary", "summary": "- old news"});
    let session = TurnLog::new().commit(stored).turns(2).replace(2).session();
    assert_eq!((&session.boundaries[0].before, &*digest(&session, 0)), (&None, "- old news"));
    assert!(digest(&session, 1).contains("compacted context:\n- old news\n"));
}

#[test]
fn a_history_too_long_for_a_small_model_is_approximate() {
    let session = dropping(stored_turn("go", &"word ".repeat(20_000)));
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_replacement_that_does_not_decode_is_a_problem() {
    let mut log = TurnLog::new().turns(2).replace(1);
    log.lines[4]["payload"]["base64"] = "?".into();
    assert_eq!(store(EVENTS, &log.lines).read().1[0].severity, Severity::Incomplete);
}

#[test]
fn a_session_from_before_the_log_is_read_from_its_one_file() {
    let history: Vec<_> = (1..=10).map(numbered_turn).collect();
    let file = json!({"schema_version": 2, "id": "s0", "created_at_ms": 1, "history": history});
    let scratch = Scratch::new();
    scratch.write(".fx/sessions/s0/session.json", file.to_string());
    let session = scratch.session();
    assert_eq!((&*session.id, &*prompts(&session, 0).1), ("s0", "6 7 8 9 10"));
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}
