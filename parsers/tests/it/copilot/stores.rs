//! Which files are logs, and whose sessions they hold.

use std::path::Path;

use compaudit_parsers::{Environment, Harness, Severity};
use serde_json::json;

use super::*;
use crate::scratch::{texts, windows};

fn compacted() -> Log {
    one_turn().compact("sum")
}

#[test]
fn the_variable_replaces_the_harnesss_folder() {
    let environment = Environment::new("/home/dev", [("COPILOT_HOME", "/srv/own")]);
    let stores = Harness::named("copilot").unwrap().default_stores(&environment);
    assert_eq!(stores, [Path::new("/srv/own/session-state")]);
}

#[test]
fn the_header_describes_the_session_and_the_configuration_is_not_opened() {
    let scratch = Scratch::new();
    for name in ["own/session-state/s1/events.jsonl", "own/config.json"] {
        scratch.write_lines(name, &compacted().events);
    }
    let Session { id, cwd, version, .. } = scratch.session();
    let about = [Some(id), cwd, version].map(Option::unwrap);
    assert_eq!(about, ["s1", "/srv/app", "1.0.102"]);
}

#[test]
fn a_sub_agent_shares_the_file_but_not_the_context() {
    let mut log = one_turn().event("subagent.started", json!({"toolCallId": "c"})).user("task");
    log.events[3..].iter_mut().for_each(|event| event["agentId"] = json!("a1"));
    let log = log.reply("done").with("parentToolCallId", json!("c"));
    let sessions = log.compact("sum").scratch().sessions();
    assert_eq!(windows(&sessions[0], 0).0, ["one", "first"]);
    assert_eq!((&*sessions[1].id, sessions[1].parent.as_deref()), ("a1", Some("s1")));
    assert_eq!(texts(&sessions[1], &sessions[1].live), ["task", "done"]);
}

#[test]
fn a_fork_inherits_the_compactions_that_are_older_than_it() {
    let mut fork = compacted().reply("later").compact("own");
    fork.events[0]["timestamp"] = fork.events[5]["timestamp"].clone();
    let (source, fork) = (compacted().session(), fork.session());
    assert_eq!(fork.boundaries[0].key, source.boundaries[0].key);
    assert_eq!(fork.boundaries.iter().map(|b| b.inherited).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn joined_logs_give_a_session_each_and_repeated_events_count_once() {
    let mut other = compacted();
    other.events[0]["data"]["sessionId"] = json!("s2");
    let events = [compacted().events, compacted().events, other.events].concat();
    let scratch = Scratch::new();
    scratch.write_lines("all.jsonl", &events);
    let sessions = scratch.sessions();
    let counts: Vec<_> = sessions.iter().map(|s| (&*s.id, s.boundaries.len())).collect();
    assert_eq!(counts, [("s1", 1), ("s2", 1)]);
}

#[test]
fn a_newer_format_is_read_and_reported() {
    let log = Log::new().with("version", json!(2)).user("one").compact("sum");
    let (sessions, problems) = log.scratch().read();
    assert_eq!((sessions[0].boundaries.len(), problems[0].severity), (1, Severity::Incomplete));
}

#[test]
fn a_repository_is_the_same_as_in_a_harness_that_stores_its_address() {
    let git = json!({"repository_url": "git@github.com:acme/app.git"});
    let header = json!({"id": "01a20000-0001-7000-8000-000000000000", "cwd": "/a", "git": git});
    let scratch = compacted().scratch();
    scratch.write_lines("codex.jsonl", &[json!({"type": "session_meta", "payload": header})]);
    let [codex, copilot] = &scratch.sessions()[..] else { panic!() };
    assert!(copilot.repository.is_some() && copilot.repository == codex.repository);
}
