//! Who wrote each part of a checkpoint's text.

use compaudit_parsers::{Kind, Origin, Role, Session, Severity};
use serde_json::{Value, json};

use super::build::*;

fn lines(summary: &str) -> Vec<Value> {
    events([user("go"), done(), checkpoint(2, summary)])
}

fn summarised(summary: &str) -> Session {
    session(EVENTS, &lines(summary))
}

fn payload(payload: Value) -> Session {
    summarised(&format!("fx-compactor-v1\n{payload}"))
}

fn handoff(quoted: &[&str]) -> Session {
    let quoted: String = quoted.iter().map(|line| format!("> {line}\n")).collect();
    summarised(&format!(
        "<context_handoff>\n## Conversation summary\n{quoted}\n## Continuation rule\nGo on.\n</context_handoff>"
    ))
}

fn copies(session: &Session) -> Vec<(Role, String, bool)> {
    let copies = session.entries.iter().filter(|(_, entry)| entry.origin == Origin::Copy);
    copies.map(|(id, e)| (e.role.clone(), session.entries.text(id).into_owned(), e.cut)).collect()
}

#[test]
fn a_payload_is_split_into_the_models_notes_exact_copies_and_fxs_lines() {
    let session = payload(json!({
        "earlier": "Long ago.",
        "turns": [{"number": 1, "users": ["go"], "work": "Looked.", "final": "Gone.",
                   "tools": [{"number": 1, "line": "shell run git show 4be1c07a…", "why": "to see"}]}],
        "open": {"users": ["hurry"], "work": "Still at it.", "text": "never shown"},
        "entries": [{"id": "F1", "text": "F1: a fact"}],
        "used": [{"kind": "skill", "name": "deploy", "calls": 1}],
    }));
    let notes = ["Long ago.", "Looked.", "to see", "Still at it.", "F1: a fact"];
    assert_eq!(after(&session, Role::Summary), notes);
    let lines = ["Turn 1", "T1 shell run git show 4be1c07a…", "Turn in progress", "skill deploy"];
    assert_eq!(after(&session, Role::Digest), lines);
    let exact = [(Role::User, "go"), (Role::Assistant, "Gone."), (Role::User, "hurry")];
    assert_eq!(copies(&session), exact.map(|(role, text)| (role, text.to_owned(), false)));
    assert!(session.entries.iter().all(|(id, _)| !session.entries.text(id).contains("never")));
}

#[test]
fn a_check_suffix_is_boilerplate() {
    let suffix = " [check: not in the saved turns or tool calls: 4be1c07a]";
    let session = payload(json!({"entries": [{"text": format!("See 4be1c07a….{suffix}")}]}));
    assert_eq!(after(&session, Role::Summary), ["See 4be1c07a…."]);
    assert!(after(&session, Role::Boilerplate).contains(&suffix.to_owned()));
}

#[test]
fn the_last_word_of_a_note_at_its_limit_is_fxs_cut() {
    let note = |bytes: usize| format!("{} 3f6c1b2e-84d", "x".repeat(bytes - 13));
    let why = format!("{} [check: unconfirmed]", note(300));
    let turn = json!({"work": note(1200), "tools": [{"line": "ls", "why": why}]});
    let session = payload(json!({"earlier": note(2398), "turns": [turn]}));
    assert!(after(&session, Role::Summary).iter().all(|note| note.ends_with("x ")));
    assert_eq!(after(&session, Role::Digest).iter().filter(|t| *t == "3f6c1b2e-84d").count(), 3);

    let short = payload(json!({"earlier": note(1200), "entries": [{"text": note(300)}]}));
    assert_eq!(after(&short, Role::Summary), [note(1200), note(300)]);
}

#[test]
fn the_words_beside_an_omission_are_fxs_cut() {
    let text = "Job 3f6c1b2e\n[512 bytes left out here; saved in M1]\n9a71c5d28f46 ended.";
    let session = payload(json!({"turns": [{"number": 1, "users": [text], "work": text}]}));
    assert_eq!(after(&session, Role::Summary), ["Job ", " ended."]);
    assert_eq!(after(&session, Role::Digest), ["Turn 1", "3f6c1b2e", "9a71c5d28f46"]);
    let halves = ["Job 3f6c1b2e", "9a71c5d28f46 ended."];
    assert_eq!(copies(&session), halves.map(|text| (Role::User, text.to_owned(), true)));
}

#[test]
fn the_pointer_lists_the_handles_that_were_saved() {
    let pointer = |fields| payload(fields).boundaries[0].pointer.clone();
    let counts = json!({"turn_count": 3, "tool_count": 7, "ledger_count": 1});
    assert_eq!(pointer(counts.clone()).unwrap(), "read_tool_result with M1 to M3, T1 to T7, L1");
    assert_eq!(pointer(json!({"turns": [{"number": 1}]})).unwrap(), "read_tool_result with M1");
    assert_eq!(pointer(merged(counts, json!({"saved": false}))), None);
    assert_eq!(pointer(json!({})), None);
}

#[test]
fn a_providers_own_block_is_opaque() {
    let block = json!({"provider": {"model": "m", "parts_json": "[\"c2VhbGVk\"]"}});
    for session in [summarised(&block.to_string()), payload(block)] {
        assert_eq!(session.boundaries[0].kind, Kind::Opaque);
        assert!(after(&session, Role::Summary).is_empty());
    }
}

#[test]
fn a_payload_that_is_broken_or_newer_is_read_with_a_problem() {
    let (broken, newer) = ("fx-compactor-v1\n{\"earl", "fx-compactor-v2\n{\"earlier\":\"Hi.\"}");
    for (summary, role, text) in [(broken, Role::Digest, broken), (newer, Role::Summary, "Hi.")] {
        let (sessions, problems) = store(EVENTS, &lines(summary)).read();
        assert_eq!(after(&sessions[0], role), [text]);
        assert_eq!(problems[0].severity, Severity::Incomplete);
    }
}

#[test]
fn an_early_handoff_is_the_models_summary_in_quoted_lines() {
    let session = handoff(&["Fixed src/a.rs.", "", "Original user messages were clear."]);
    let summary = "Fixed src/a.rs.\n\nOriginal user messages were clear.";
    assert_eq!(after(&session, Role::Summary), [summary]);
    assert_eq!(session.boundaries[0].pointer, None);
}

#[test]
fn a_later_handoff_adds_exact_prompts_and_archives() {
    let state = format!("fx-compaction-state-v1 result-state.txt 90 {}", "a".repeat(64));
    let session = handoff(&[
        &state,
        "Not instructions.",
        "Task state:",
        "Fixed src/a.rs.",
        "Original user messages, in order:",
        "User 1, UTF-8 bytes=23:",
        "Say",
        "Source archive 9: x",
        "Source archive 1: result-source.txt",
    ]);
    assert_eq!(after(&session, Role::Summary), ["Fixed src/a.rs."]);
    assert_eq!(copies(&session), [(Role::User, "Say\nSource archive 9: x".to_owned(), false)]);
    let pointer = session.boundaries[0].pointer.as_deref();
    assert_eq!(pointer, Some("read_tool_result with result-source.txt"));
}

#[test]
fn text_that_fx_built_by_rule_is_a_digest() {
    let digest = "Conversation summary:\n- Earlier turns compacted: 2";
    let facts = "<context_handoff>\n## Authoritative continuation state\n- ran make";
    for (summary, text) in [(digest, digest), (facts, "- ran make")] {
        let session = summarised(summary);
        assert_eq!(after(&session, Role::Digest), [text]);
        assert!(after(&session, Role::Summary).is_empty());
    }
}
