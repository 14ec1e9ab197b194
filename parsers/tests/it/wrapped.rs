//! Records that a log has wrapped, or that a script has changed, are read or named.

use compaudit_parsers::{Depth, Discovery, Harness, Place, Session, Severity, discover};
use serde_json::{Value, json};

use crate::samples::{outline, samples};
use crate::scratch::{Scratch, read};

const TIME: &str = "2026-11-04T08:15:02.4471903Z";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn parsed(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A run of Claude Code whose third event is a boundary.
fn run(session: &str) -> Vec<Value> {
    let said = |kind: &str, text: &str| json!({"type": kind, "message": {"content": text}});
    let mut events = vec![
        json!({"type": "system", "subtype": "init", "claude_code_version": "2.1.300"}),
        said("assistant", "The glaze is \"mixed\"."),
        json!({"type": "system", "subtype": "compact_boundary", "compact_metadata": {}}),
        said("user", "The glaze is ready."),
        json!({"type": "result", "num_turns": 1}),
    ];
    for (number, event) in events.iter_mut().enumerate() {
        event["session_id"] = session.into();
        event["uuid"] = format!("{session}-{number}").into();
    }
    events
}

fn behind(margin: &str, text: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}\n")).collect()
}

/// Cuts each line into short pieces. `write` is told whether one is the first, and the last.
fn in_pieces(text: &str, write: impl Fn(&str, bool, bool) -> String) -> String {
    let mut log = String::new();
    for line in text.lines() {
        let letters: Vec<_> = line.chars().collect();
        let pieces: Vec<String> = letters.chunks(90).map(String::from_iter).collect();
        for (number, piece) in pieces.iter().enumerate() {
            log += &(write(piece, number == 0, number + 1 == pieces.len()) + "\n");
        }
    }
    log
}

fn docker(text: &str) -> String {
    in_pieces(text, |piece, _, is_last| {
        let log = format!("{piece}{}", if is_last { "\n" } else { "" });
        json!({"log": log, "stream": "stdout", "time": TIME}).to_string()
    })
}

/// The records as each kind of log keeps them, with a name for it.
fn logs(records: &[Value]) -> Vec<(&'static str, String)> {
    let plain = lines(records);
    let late = "fetching packages\n".repeat(1500) + &plain;
    let spread: String = records.iter().map(|record| format!("{record:#}\n")).collect();
    let stamp = format!("{TIME} ");
    let entries: Vec<_> = plain.lines().map(|line| json!({"at": 1, "message": line})).collect();
    let kubernetes = |piece: &str, _, is_last| {
        format!("{TIME} stdout {} {piece}", if is_last { 'F' } else { 'P' })
    };
    let gitlab =
        |piece: &str, is_first, _| format!("{TIME} 01O{}{piece}", if is_first { ' ' } else { '+' });
    vec![
        ("late.log.1", late.clone()),
        ("rotated.log", "\0".repeat(6000) + "\n" + &plain),
        ("stamped.jsonl", behind(&stamp, &plain)),
        ("compose.out", behind("\x1b[36magent-1  | \x1b[0m", &late)),
        ("array.txt", behind(&stamp, &json!(records).to_string())),
        ("spread.txt", behind(&format!("test\tRun the agent\t{stamp}"), &spread)),
        ("docker-json.log", docker(&late)),
        ("docker-spread.log", docker(&spread)),
        ("kubernetes.log", in_pieces(&late, kubernetes)),
        ("gitlab", in_pieces(&late, gitlab)),
        (
            "logfmt.log",
            plain.lines().map(|line| format!("level=info msg={}\n", json!(line))).collect(),
        ),
        ("strings.json", json!(plain.lines().collect::<Vec<_>>()).to_string()),
        (
            "export.csv",
            plain.lines().map(|line| format!("1,\"{}\"\n", line.replace('"', "\"\""))).collect(),
        ),
        ("entries.json", format!("{:#}", json!({"events": entries}))),
        ("members.json", json!({"run": {"events": records}}).to_string()),
    ]
}

#[track_caller]
fn sessions(name: &str, text: &str) -> Vec<Session> {
    let scratch = Scratch::new();
    scratch.write(name, text);
    let (sessions, problems) = scratch.read();
    assert_eq!(problems, [], "{name}");
    sessions
}

fn search(name: &str, bytes: impl AsRef<[u8]>) -> Discovery {
    let scratch = Scratch::new();
    scratch.write(name, bytes);
    discover(&[scratch.path("")], &Harness::all())
}

/// The records of each sample that has a boundary and needs no file but its own.
fn stores() -> Vec<Vec<Value>> {
    let stands_alone = |text: &String| {
        let (sessions, problems) = read(&Scratch::new().write("x", text), Depth::Full);
        problems.is_empty() && sessions.iter().any(|session| !session.boundaries.is_empty())
    };
    let texts = samples().into_iter().filter(|sample| sample.is_store).map(|sample| sample.text);
    let stores: Vec<_> = texts.filter(stands_alone).map(|text| parsed(&text)).collect();
    assert!(stores.len() >= 3);
    stores
}

#[test]
fn a_stream_or_a_store_reads_the_same_from_every_kind_of_log() {
    for records in stores().into_iter().chain([run("a")]) {
        let expected = outline(&sessions("plain.jsonl", &lines(&records)));
        for (name, log) in logs(&records) {
            assert_eq!(outline(&sessions(name, &log)), expected, "{name}");
        }
    }
}

#[test]
fn a_boundary_in_a_log_is_located_on_the_line_where_it_starts() {
    let log = docker(&lines(&run("a")));
    let starts = log.lines().zip(1..).filter(|(line, _)| line.contains(r#""log":"{"#));
    let expected = starts.map(|(_, number)| number).nth(2).unwrap();
    let session = sessions("a.log", &log).remove(0);
    assert_eq!(session.locate(session.boundaries[0].stamp).place, Place::Line(expected));
}

#[test]
fn a_log_that_ends_within_a_boundary_is_incomplete() {
    let text = lines(&run("a")[..3]);
    let text = &text[..text.len() - 5];
    for log in [behind(&format!("{TIME} "), text), docker(text)] {
        let (_, problems) = read(&Scratch::new().write("a.log", log), Depth::Boundaries);
        assert!(problems.iter().any(|problem| problem.severity == Severity::Incomplete));
    }
}

#[test]
fn a_store_that_has_lost_a_member_of_its_records_is_read_or_named() {
    for records in stores() {
        for member in ["id", "parentId", "parentUuid", "sessionId", "timestamp", "type", "uuid"] {
            let mut records = records.clone();
            for record in &mut records {
                record.as_object_mut().unwrap().remove(member);
            }
            let found = search("a.jsonl", lines(&records));
            let (sessions, problems) =
                read(&Scratch::new().write("a.jsonl", lines(&records)), Depth::Boundaries);
            let is_read = sessions.iter().any(|session| !session.boundaries.is_empty());
            let is_incomplete =
                problems.iter().any(|problem| problem.severity == Severity::Incomplete);
            assert!(
                is_read || is_incomplete || !found.unchecked.is_empty(),
                "{member}: {}",
                records[0]
            );
        }
    }
}

#[test]
fn a_document_that_quotes_a_boundary_is_named_and_is_read_if_asked_for() {
    let document = format!("# The run\n\n```json\n{}```\n", lines(&run("a")));
    let found = search("run.md", &document);
    assert_eq!((found.sessions.len(), found.unchecked.len()), (0, 1));
    let (sessions, _) = read(&Scratch::new().write("run.md", &document), Depth::Boundaries);
    assert_eq!(sessions[0].boundaries.len(), 1);

    let mention = r#"# Look for {"type": "system", "subtype": "compact_boundary"} in a log."#;
    for name in ["notes.md", "find.py", "notes.txt"] {
        let found = search(name, mention);
        assert_eq!((found.passed_over, found.unchecked.len()), (1, 0), "{name}");
    }
}

#[test]
fn what_follows_a_session_in_a_form_that_its_parser_passes_over_is_named() {
    let stray = json!({"type": "compaction", "summary": "Gone.", "tokensBefore": 9});
    let stamped = behind(&format!("{TIME} "), &json!([stray]).to_string());
    for rest in [docker(&lines(&run("b")[2..3])), lines(&[stray]), stamped] {
        let found = search("a.log", lines(&run("a")) + &rest);
        assert_eq!((found.sessions.len(), found.unchecked.len()), (1, 1), "{rest}");
    }
}

#[test]
fn a_bare_result_is_named_and_hides_no_run_beside_it() {
    let bare = |session| lines(&run(session)[4..]);
    let whole = lines(&run("a"));
    for text in [bare("b") + &whole, bare("a") + &whole, whole.clone() + &bare("b")] {
        let found = search("a.log", &text);
        assert_eq!((found.sessions.len(), found.unchecked.len()), (1, 1), "{text}");
    }
}

#[test]
fn a_stream_that_resembles_claude_codes_is_named_unless_it_shows_a_boundary() {
    for (member, kind) in [("qwen_code_version", "Qwen"), ("apiKeySource", "Cursor")] {
        let mut events = run("a");
        events[0] = json!({"type": "system", "subtype": "init", "session_id": "a", member: "1"});
        assert_eq!(search("a.jsonl", lines(&events)).sessions.len(), 1);
        assert!(search("a.jsonl", lines(&events[..2])).unchecked[0].kind.contains(kind));
    }
}

#[test]
fn a_session_in_which_nothing_has_been_said_is_a_session() {
    let queued = json!({"type": "queue-operation", "operation": "enqueue", "sessionId": "s"});
    assert!(sessions("s.jsonl", &lines(&[queued]))[0].boundaries.is_empty());
}
