//! Sessions that follow each other in one file.

use compaudit_parsers::{Depth, Place, Session};
use serde_json::{Value, json};

use crate::samples::{outline, samples};
use crate::scratch::{Scratch, read};

fn read_text(text: &str) -> Vec<Session> {
    let (sessions, problems) = read(&Scratch::new().write("all.jsonl", text), Depth::Full);
    assert_eq!(problems, []);
    sessions
}

fn ids(records: &[Value]) -> Vec<String> {
    let text: String = records.iter().map(|record| format!("{record}\n")).collect();
    let ids = |text: &str| read_text(text).into_iter().map(|own| own.id).collect::<Vec<_>>();
    assert_eq!(ids(&text), ids(&json!(records).to_string()));
    ids(&text)
}

/// The sample sessions that need no file but their own.
fn whole_files() -> Vec<String> {
    let alone = |text: &String| read(&Scratch::new().write("x", text), Depth::Full).1.is_empty();
    let stores = samples().into_iter().filter(|sample| sample.is_store);
    stores.map(|sample| sample.text).filter(alone).collect()
}

#[test]
fn any_two_harnesses_sessions_are_read_as_they_would_be_apart() {
    let files = whole_files();
    assert!(files.len() >= 3);
    for (first, second) in files.iter().flat_map(|a| files.iter().map(move |b| (a, b))) {
        if first != second {
            let apart: Vec<_> =
                [first, second].into_iter().flat_map(|own| read_text(own)).collect();
            assert_eq!(outline(&read_text(&format!("{first}{second}"))), outline(&apart));
        }
    }
}

#[test]
fn lines_are_counted_from_the_top_of_the_file() {
    let files = whole_files();
    let line = |session: &Session| session.locate(session.boundaries[0].stamp).place;
    let alone = read_text(&files[1]).remove(0);
    let Place::Line(own) = line(&alone) else { panic!() };
    let joined = read_text(&files[..2].concat());
    let same = joined.iter().find(|session| session.id == alone.id).unwrap();
    assert_eq!(line(same), Place::Line(files[0].lines().count() as u64 + own));
}

fn row(session: &str, uuid: &str, parent: Option<&str>) -> Value {
    json!({"type": "user", "sessionId": session, "uuid": uuid, "parentUuid": parent, "message": {"content": uuid}})
}

#[test]
fn a_new_claude_code_id_starts_a_session_unless_the_chain_goes_on() {
    let first = || row("s1", "a", None);
    assert_eq!(ids(&[first(), row("s2", "b", None)]), ["s1", "s2"]);
    assert_eq!(ids(&[first(), row("s2", "b", Some("lost"))]), ["s1", "s2"]);
    assert_eq!(ids(&[first(), row("s2", "b", Some("a"))]), ["s2"]);
}

#[test]
fn rows_that_are_only_skimmed_hide_no_seam_and_no_boundary() {
    let written = |session: &str, uuid: &str, parent: Option<&str>| {
        let message = json!({"content": "x".repeat(2000)});
        json!({"parentUuid": parent, "type": "user", "message": message, "uuid": uuid, "sessionId": session})
    };
    let first = || [written("s1", "a", None), written("s1", "b", Some("a"))];
    let then = |last: Value| ids(&[&first()[..], &[last]].concat());
    assert_eq!(then(written("s1", "c", Some("b"))), ["s1"]);
    assert_eq!(then(written("s2", "c", None)), ["s1", "s2"]);
    assert_eq!(then(written("s2", "c", Some("b"))), ["s2"]);
    assert_eq!(then(json!({"type": "session", "version": 3, "id": "p1"})), ["s1", "p1"]);

    let boundary = json!({"parentUuid": null, "logicalParentUuid": "b", "type": "system",
        "subtype": "compact_boundary", "uuid": "c", "sessionId": "s1"});
    let lines: String = first().iter().chain([&boundary]).map(|row| format!("{row}\n")).collect();
    let scratch = Scratch::new();
    let (sessions, _) = read(&scratch.write("kept.jsonl", lines), Depth::Boundaries);
    assert_eq!(sessions[0].boundaries.len(), 1);
}

#[test]
fn the_bookkeeping_that_opens_a_claude_code_session_is_no_damage_in_the_one_before() {
    let header = json!({"type": "session", "version": 3, "id": "p1"});
    let queued = json!({"type": "queue-operation", "sessionId": "s1", "message": "later"});
    assert_eq!(ids(&[header, queued.clone(), queued, row("s1", "a", None)]), ["s1", "p1"]);
}

#[test]
fn a_codex_header_starts_a_session_unless_a_fork_copied_it() {
    let header = |id: &str, parent: Option<&str>, minute: u8| json!({"timestamp": format!("2026-11-02T10:0{minute}:00Z"), "type": "session_meta", "payload": {"id": id, "forked_from_id": parent}});
    let event = json!({"type": "event_msg", "payload": {"type": "token_count"}});
    assert_eq!(ids(&[header("t1", None, 1), header("t2", None, 2)]), ["t1", "t2"]);
    let fork = [header("t2", Some("t1"), 5), header("t1", None, 5), event];
    assert_eq!(ids(&fork), ["t2"]);
    assert_eq!(ids(&[&fork[..], &[header("t1", None, 1)]].concat()), ["t1", "t2"]);
}

#[test]
fn each_pi_header_with_a_new_id_starts_a_session() {
    let header = |id: &str| json!({"type": "session", "version": 3, "id": id});
    assert_eq!(ids(&[header("p1"), header("p1"), header("p2")]), ["p1", "p2"]);
}
