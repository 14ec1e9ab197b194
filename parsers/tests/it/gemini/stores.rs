//! Which files are logs, and whose sessions they hold.

use std::path::Path;

use compaudit_parsers::{Depth, Environment, Harness, discover};
use serde_json::json;

use super::*;
use crate::scratch::{read, windows};

fn compressed() -> Log {
    Log::new().user("one").reply("first").compress(Style::Patch, "sum", &[])
}

#[test]
fn the_variable_replaces_the_home_folder() {
    let environment = Environment::new("/home/dev", [("GEMINI_CLI_HOME", "/srv")]);
    let stores = Harness::named("gemini").unwrap().default_stores(&environment);
    assert_eq!(stores, ["/srv/.gemini/tmp", "/srv/.cache/.gemini/tmp"].map(Path::new));
}

#[test]
fn a_sub_agent_names_its_parent_and_both_have_the_projects_folder() {
    let (scratch, mut child) = (compressed().scratch(), compressed());
    child.records[0] = json!({"sessionId": "s2", "projectHash": "0a", "kind": "subagent"});
    scratch.write_lines(".gemini/tmp/app/chats/s1/s2.jsonl", &child.records);
    scratch.write(".gemini/tmp/app/.project_root", "/srv/app\n");
    let sessions = scratch.sessions();
    let about: Vec<_> =
        sessions.iter().map(|s| (&*s.id, s.parent.as_deref(), s.cwd.as_deref())).collect();
    assert_eq!(about, [("s2", Some("s1"), Some("/srv/app")), ("s1", None, Some("/srv/app"))]);
}

#[test]
fn nothing_beside_the_chats_is_opened_and_a_resumes_empty_log_is_no_session() {
    let scratch = compressed().scratch();
    for name in ["oauth_creds.json", "history/a.jsonl", "tmp/app/logs.json"] {
        scratch.write_lines(&format!(".gemini/{name}"), &compressed().records);
    }
    scratch.write_lines(".gemini/tmp/app/chats/session-later-s1.jsonl", &Log::new().records);
    assert_eq!(scratch.session().boundaries.len(), 1);
}

#[test]
fn the_older_single_object_is_named_as_one_that_cannot_be_checked() {
    let object = json!({"sessionId": "s1", "projectHash": "0a", "messages": [context()]});
    let scratch = Scratch::new();
    scratch.write("saved/full.jsonl", format!("{object:#}"));
    let found = discover(&[scratch.path("saved")], &Harness::all());
    assert!(found.sessions.is_empty() && found.problems.is_empty());
    assert_eq!(found.unchecked.len(), 1);
}

#[test]
fn joined_logs_give_a_session_each_and_a_snapshot_counts_once() {
    let (first, mut second) = (compressed(), compressed());
    second.records[0]["sessionId"] = json!("s2");
    let longer = first.clone().user("two").reply("second").compress(Style::Patch, "next", &[]);
    let records = [first.records, longer.records, second.records].concat();
    let scratch = Scratch::new();
    let (sessions, problems) = read(&scratch.write_lines("all.jsonl", &records), Depth::Boundaries);
    assert_eq!(problems, []);
    let counts: Vec<_> = sessions.iter().map(|s| (&*s.id, s.boundaries.len())).collect();
    assert_eq!(counts, [("s1", 2), ("s2", 1)]);
    assert_eq!(windows(&sessions[0], 1).0, [CONTEXT, "sum", "two", "second"]);
}
