//! Finding fx's sessions, and telling them from the rest of its folder.

use std::path::Path;

use compaudit_parsers::{Depth, Environment, Harness, Severity, discover};
use serde_json::{Value, json};

use super::build::*;
use crate::scratch::{Scratch, read, windows};
use crate::testdata::in_workspace;

/// A session with no boundary in each kind of log, with the name of its version field.
fn quiet_logs() -> [(&'static str, Vec<Value>, &'static str); 3] {
    [
        (EVENTS, TurnLog::new().turns(8).lines, "schema_version"),
        (EVENTS, events([user("go")]), "schema_version"),
        (LOG, Log::new().turn("go", "ok").lines, "v"),
    ]
}

#[test]
fn the_store_is_under_the_home_folder() {
    let environment = Environment::new("/home/dev", [("XDG_DATA_HOME", "/elsewhere")]);
    let stores = Harness::named("fx").unwrap().default_stores(&environment);
    assert_eq!(stores, [Path::new("/home/dev/.fx/sessions")]);
}

#[test]
fn a_conversation_log_is_described_by_the_file_beside_it() {
    let scratch = store(EVENTS, &events([user("go"), checkpoint(1, "Summary.")]));
    assert_eq!(scratch.session().id, "s1");
    let about =
        json!({"schema_version": 4, "id": "real", "workspace_root": "/srv/app", "model": "m"});
    scratch.write(".fx/sessions/s1/session.json", about.to_string());
    let session = scratch.session();
    assert_eq!((&*session.id, session.cwd.as_deref()), ("real", Some("/srv/app")));
    assert_eq!(session.boundaries[0].model.as_deref(), Some("m"));
}

#[test]
fn a_sub_agent_is_known_in_each_kind_of_log() {
    let scratch = store(EVENTS, &TurnLog::new().lines);
    scratch.write(".fx/sessions/s1/subagent/control.json", r#"{"parent_id":"p"}"#);
    scratch.write_lines(".fx/sessions/s2/events.jsonl", &events([user("go")]));
    scratch.write(".fx/sessions/s2/session.json", r#"{"subagent_child":true}"#);
    let child = Log::created(json!({"id": "s3", "role": "child", "parent": "p"}));
    scratch.write_lines(".fx/sessions/v2/s3/log.jsonl", &child.lines);
    let found = discover(&[scratch.path(".fx")], &Harness::all());
    assert_eq!(found.sessions.iter().filter(|stored| stored.subagent).count(), 3);
    let parents: Vec<_> = scratch.sessions().into_iter().map(|session| session.parent).collect();
    assert_eq!(parents, [Some("p".into()), None, Some("p".into())]);
}

#[test]
fn a_converted_session_is_read_only_in_its_new_form() {
    for (name, lines, _) in &quiet_logs()[..2] {
        let scratch = store(name, lines);
        let converted = scratch.write_lines(LOG, &Log::new().lines);
        assert_eq!(scratch.session().source, converted);
    }
}

#[test]
fn keys_caches_and_saved_output_are_not_opened() {
    let scratch = store(EVENTS, &events([user("go")]));
    scratch.write_lines(LOG, &Log::created(json!({"id": "s2"})).lines);
    let look_alike = Log::created(json!({"id": "s3"})).lines;
    for name in [
        "auth.json",
        "history.jsonl",
        "sessions/latest/a.json",
        "sessions/s1/checkpoint.json",
        "sessions/s1/tool-results/result-a.txt",
        "sessions/v2/.staging/s3/log.jsonl",
        "sessions/v2/s1/blobs/a",
    ] {
        scratch.write_lines(&format!(".fx/{name}"), &look_alike);
    }
    assert_eq!(scratch.sessions().iter().map(|s| &*s.id).collect::<Vec<_>>(), ["s1", "s2"]);
}

#[test]
fn a_session_with_no_boundary_is_ruled_out_without_its_entries() {
    for (name, lines, _) in quiet_logs() {
        let scratch = store(name, &lines);
        let (sessions, problems) = read(&scratch.path(name), Depth::Boundaries);
        assert!(sessions[0].entries.is_empty() && problems.is_empty());
        assert!(!scratch.session().entries.is_empty());
    }
    let scratch = store(EVENTS, &TurnLog::new().turns(10).lines);
    assert_eq!(read(&scratch.path(EVENTS), Depth::Boundaries).0[0].boundaries.len(), 1);
}

#[test]
fn a_newer_version_is_read_with_a_problem() {
    for (name, mut lines, field) in quiet_logs() {
        lines.iter_mut().for_each(|line| line[field] = 9.into());
        let scratch = store(name, &lines);
        let (sessions, problems) = read(&scratch.path(name), Depth::Boundaries);
        assert!(!sessions[0].entries.is_empty());
        assert!(problems[0].severity == Severity::Incomplete && problems[0].message.contains('9'));
    }
}

#[test]
fn a_log_in_an_unknown_format_is_a_problem_only_in_fxs_own_folder() {
    for (name, expected) in [(EVENTS, 1), (LOG, 1), ("app/events.jsonl", 0)] {
        let scratch = Scratch::new();
        scratch.write(name, "{\"format\":\"other\"}\n");
        assert_eq!(scratch.read().1.len(), expected, "{name}");
    }
}

#[test]
fn the_sample_session_keeps_one_job_id_of_two() {
    let sample = in_workspace("testdata/fx");
    let (sessions, problems) = read(&sample, Depth::Boundaries);
    assert_eq!(problems, []);
    let (before, after) = windows(&sessions[0], 0);
    let (before, after) = (before.concat(), after.concat());
    assert!(before.contains("3f6c1b2e-") && before.contains("a92d07c5-"));
    assert!(after.contains("3f6c1b2e-") && !after.contains("a92d07c5-"));
}
