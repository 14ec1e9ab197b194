//! Where Mirror's stores are, and the states in which they are found.

use std::path::Path;
use std::time::{Duration, SystemTime};

use compaudit_parsers::{
    Depth, Environment, Fidelity, Harness, Place, Previous, Problem, Severity, discover,
};
use serde_json::{Value, json};

use super::in_workspace;
use super::store::Store;
use crate::scratch::{Scratch, read, windows};

/// The compaction is row 5.
fn compacted() -> Store {
    Store::new().user("one").reply("first").user("two").compact("sum", &[4])
}

fn named(problems: &[Problem]) -> Vec<(Severity, Place)> {
    problems.iter().map(|problem| (problem.severity, problem.place)).collect()
}

fn entry_row(row: u64) -> Place {
    Place::Row { table: "react_entry", row }
}

#[test]
fn rows_are_ordered_by_sequence_across_batches_and_gaps() {
    let store = (0..600).fold(Store::new(), |store, n| store.user(&n.to_string()));
    let store = store.compact("sum", &[]);
    let session =
        store.sql("UPDATE react_entry SET id = 9000 - id, sequence = sequence * 1000").read();
    let expected: Vec<_> = (0..600).map(|n| n.to_string()).collect();
    assert_eq!(windows(&session, 0).0[1..], expected);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
    assert_eq!(session.locate(session.boundaries[0].stamp).place, entry_row(9000 - 602));
}

#[test]
fn a_session_whose_history_has_one_window_is_not_decoded() {
    let store = compacted().branch("b", 3).user("other");
    let (sessions, problems) = read(&store.path(), Depth::Boundaries);
    assert_eq!(problems, []);
    assert_eq!(sessions[0].boundaries.len(), 1);
    assert!(sessions[1].entries.is_empty() && sessions[1].cwd.is_some());
}

#[test]
fn a_session_is_as_recent_as_its_last_row() {
    let store = Store::new().row("timestamp { seconds: 1795000000 } log { }");
    let modified = discover(&[store.path()], &Harness::all()).sessions[0].modified;
    assert_eq!(modified, Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1_795_000_000)));
}

#[test]
fn a_row_that_does_not_decode_is_named_and_the_session_goes_on() {
    for payload in ["x'0aff'", "NULL"] {
        let store =
            compacted().sql(&format!("UPDATE react_entry SET payload = {payload} WHERE id = 3"));
        let (sessions, problems) = store.scratch.read();
        assert_eq!(named(&problems), [(Severity::Damaged, entry_row(3))]);
        assert_eq!(windows(&sessions[0], 0).0, ["rules", "one", "two"]);
        assert!(matches!(sessions[0].boundaries[0].fidelity, Fidelity::Partial(_)));
    }
}

#[test]
fn a_ruined_compaction_or_a_missing_prompt_leaves_the_audit_incomplete() {
    let ruined = compacted().sql("UPDATE react_entry SET payload = x'0aff' WHERE id = 5");
    assert_eq!(named(&ruined.scratch.read().1), [(Severity::Incomplete, entry_row(5))]);
    let (sessions, problems) = compacted().sql("DELETE FROM react_system_prompt").scratch.read();
    assert_eq!(named(&problems), [1, 5].map(|row| (Severity::Incomplete, entry_row(row))));
    assert_eq!(windows(&sessions[0], 0).1, ["sum", "two"]);
}

#[test]
fn a_history_that_starts_at_a_compaction_has_no_before() {
    let session = compacted().sql("DELETE FROM react_entry WHERE sequence < 5").read();
    let boundary = &session.boundaries[0];
    assert_eq!((&boundary.before, boundary.previous), (&None, Previous::Unknown));
    assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_broken_lineage_is_a_problem_and_the_sessions_own_rows_are_read() {
    for damage in ["", "UPDATE react_session SET fork_points = '[1'"] {
        let store = Store::new().user("one").branch("b", 2).user("two").compact("sum", &[]);
        let gone = "DELETE FROM react_session WHERE id = 'a'; DELETE FROM react_entry WHERE id < 3";
        let (sessions, problems) = store.sql(gone).sql(damage).scratch.read();
        let place = Place::Row { table: "react_session", row: 2 };
        assert_eq!(named(&problems), [(Severity::Incomplete, place)]);
        assert_eq!(windows(&sessions[0], 0).0, ["two"]);
        assert_eq!(sessions[0].boundaries[0].previous, Previous::Unknown);
    }
}

#[test]
fn an_empty_lineage_added_columns_and_a_lost_version_are_sound() {
    for change in [
        "UPDATE react_session SET lineage = '[]', fork_points = '[]'",
        "ALTER TABLE react_session ADD title TEXT; PRAGMA user_version = 4",
        "PRAGMA user_version = 0",
    ] {
        assert_eq!(compacted().sql(change).read().boundaries.len(), 1, "{change}");
    }
}

#[test]
fn the_first_two_schemas_are_refused_with_the_way_to_upgrade() {
    let first = "ALTER TABLE react_session RENAME TO react_sessions;
        ALTER TABLE react_entry RENAME TO react_entries; PRAGMA user_version = 1";
    for change in [first, "PRAGMA user_version = 2"] {
        let (_, problems) = compacted().sql(change).scratch.read();
        assert_eq!(named(&problems), [(Severity::Unreadable, Place::File)]);
        assert!(problems[0].message.contains("mirror --database"));
    }
}

#[test]
fn a_newer_schema_is_read_as_far_as_it_goes_and_reported() {
    let (sessions, problems) = compacted().sql("PRAGMA user_version = 5").scratch.read();
    assert_eq!(named(&problems), [(Severity::Incomplete, Place::File)]);
    assert_eq!(sessions[0].boundaries.len(), 1);
}

#[test]
fn a_renamed_archive_is_read_and_mirrors_other_files_are_not() {
    let (scratch, bytes) = (Scratch::new(), std::fs::read(compacted().path()).unwrap());
    scratch.write(".mirror/cli.db", &bytes);
    scratch.write(".mirror/memory/memory.sqlite3", &bytes);
    scratch.write("saved.bin", zstd::encode_all(&*bytes, 1).unwrap());
    assert_eq!(scratch.session().boundaries.len(), 1);
}

#[test]
fn the_default_store_follows_the_variable() {
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new("/home/dev", variables.iter().copied());
        Harness::named("mirror").unwrap().default_stores(&environment)
    };
    assert_eq!(stores(&[]), [Path::new("/home/dev/.mirror/state.db")]);
    assert_eq!(stores(&[("MIRROR_STATE_DB", "/srv/m.db")]), [Path::new("/srv/m.db")]);
}

fn journal() -> Vec<Value> {
    let row = |n: u8, name: &str, payload: Value| json!({"sequence": n.to_string(), "id": format!("m{n}"), "timestamp": "2026-11-02T10:00:00Z", name: payload});
    let call =
        json!({"id": "c", "function": {"name": "read", "arguments": r#"{"file_path":"a.rs"}"#}});
    let reply = json!({"toolCalls": [call], "reasoningDetails": [{"text": "hm"}]});
    let kept = row(4, "chat", json!({"user": {"content": "two"}}));
    let compaction = json!({"summary": "sum", "recent": [kept], "contextTokensAfter": "30"});
    vec![
        row(1, "contextWindow", json!({"systemPrompt": "old\n- Working directory: /app\n"})),
        row(2, "chat", json!({"assistant": reply, "usage": {"promptTokens": "900"}})),
        row(3, "chat", json!({"tool": {"toolCallId": "c", "content": "out"}, "success": true})),
        kept,
        row(5, "contextWindow", json!({"systemPrompt": "new", "compaction": compaction})),
    ]
}

#[test]
fn the_http_servers_file_is_read_and_its_repeated_records_count_once() {
    let scratch = Scratch::new();
    scratch.write_lines("run.jsonl", &[journal(), journal()].concat());
    let session = scratch.session();
    assert_eq!((&*session.id, session.cwd.as_deref()), ("run", Some("/app")));
    assert_eq!(windows(&session, 0).0[1..], ["hm", "file_path: a.rs", "out", "two"]);
    assert_eq!(windows(&session, 0).1, ["new", "sum", "two"]);
    let [boundary] = &session.boundaries[..] else { panic!() };
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(30)));
    assert_eq!(boundary.stamp.time(), "2026-11-02T10:00:00Z".parse().ok());
}

#[test]
fn a_record_of_the_wrong_shape_is_named_and_the_rest_is_read() {
    let (scratch, mut records) = (Scratch::new(), journal());
    records[2]["chat"]["tool"]["content"] = json!(7);
    scratch.write_lines("run.jsonl", &records);
    let (sessions, problems) = scratch.read();
    assert_eq!(named(&problems), [(Severity::Damaged, Place::Line(3))]);
    assert_eq!(sessions[0].boundaries.len(), 1);
}

#[test]
fn the_sample_is_one_sound_session_with_one_compaction() {
    let (sessions, problems) = read(&in_workspace("testdata/mirror"), Depth::Boundaries);
    assert_eq!(problems, []);
    assert_eq!(sessions.iter().map(|session| session.boundaries.len()).collect::<Vec<_>>(), [1]);
}
