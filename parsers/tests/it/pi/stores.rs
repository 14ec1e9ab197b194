//! Where session files are, and the states in which they are found.

use std::io::Write;
use std::path::Path;

use compaudit_parsers::{Depth, Environment, Fidelity, Harness, Place, Previous, Role, Severity};
use serde_json::json;

use super::Log;
use crate::scratch::{Scratch, read, windows};
use crate::testdata::in_workspace;

fn compacted() -> Log {
    Log::new().user("one").reply("first").user("two").reply("second").compact("sum", "3")
}

fn version_1(mut log: Log) -> Log {
    log.records[0].as_object_mut().unwrap().remove("version");
    for record in log.records[1..].iter_mut().map(|record| record.as_object_mut().unwrap()) {
        record.retain(|name, _| name != "id" && name != "parentId");
        if let Some(kept) = record.remove("firstKeptEntryId") {
            let index: u64 = kept.as_str().unwrap().parse().unwrap();
            record.insert("firstKeptEntryIndex".into(), index.into());
        }
    }
    log
}

#[test]
fn version_1_counts_its_tail_from_the_header_and_keeps_its_key_when_upgraded() {
    let (old, new) = (version_1(compacted()).session(), compacted().session());
    assert_eq!(windows(&old, 0), windows(&new, 0));
    assert_eq!(old.boundaries[0].key, new.boundaries[0].key);
}

#[test]
fn a_failed_reply_in_an_early_format_makes_the_windows_approximate() {
    let log = Log::new().reply("half").with("stopReason", json!("aborted")).compact_all("sum");
    assert!(matches!(version_1(log).session().boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_fork_inherits_the_boundaries_that_are_older_than_it() {
    let mut fork = compacted().user("three").compact_all("own");
    fork.records[0] = json!({
        "type": "session", "version": 3, "id": "s2", "parentSession": "/old.jsonl",
        "timestamp": "2026-11-02T10:00:05.500Z",
    });
    let (fork, parent) = (fork.session(), compacted().session());
    assert_eq!(fork.boundaries.iter().map(|b| b.inherited).collect::<Vec<_>>(), [true, false]);
    assert_eq!(fork.boundaries[0].key, parent.boundaries[0].key);
    assert_ne!(fork.boundaries[1].key, parent.boundaries[0].key);
}

#[test]
fn a_title_may_stand_above_the_header() {
    let mut log = compacted();
    log.records.insert(0, json!({"type": "title", "title": "Work"}));
    let session = log.session();
    assert_eq!((&*session.id, session.cwd.as_deref()), ("s1", Some("/home/dev/app")));
}

#[test]
fn repeated_records_count_once() {
    let mut log = compacted();
    log.records.extend_from_within(..);
    let session = log.session();
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(windows(&session, 0), windows(&compacted().session(), 0));
}

#[test]
fn a_missing_record_is_bridged_by_file_order() {
    let session = compacted().without(3..4).session();
    assert_eq!(windows(&session, 0).0, ["one", "first", "second"]);
    assert_eq!(windows(&session, 0).1, ["sum", "second"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_file_that_starts_inside_the_tail_keeps_all_that_it_has() {
    let log = Log::new().user("one").reply("first").user("two").compact("sum", "1");
    let session = log.without(0..3).session();
    assert_eq!(windows(&session, 0).1, ["sum", "two"]);
    assert_eq!(session.boundaries[0].previous, Previous::Unknown);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)));
}

#[test]
fn before_is_unknown_in_a_file_that_starts_at_a_compaction() {
    assert_eq!(compacted().without(0..5).session().boundaries[0].before, None);
}

#[test]
fn records_that_name_each_other_as_parents_are_read_in_file_order() {
    let mut log = compacted();
    log.records[1]["parentId"] = json!("2");
    assert_eq!(windows(&log.session(), 0).0, ["one", "first", "two", "second"]);
}

#[test]
fn a_record_of_the_wrong_shape_is_named_and_the_rest_is_read() {
    let mut log = compacted();
    log.records[2]["message"]["content"] = json!(7);
    let (sessions, problems) = log.scratch().read();
    let named: Vec<_> = problems.iter().map(|problem| (problem.place, problem.severity)).collect();
    assert_eq!(named, [(Place::Line(3), Severity::Damaged)]);
    assert_eq!(windows(&sessions[0], 0).0, ["one", "two", "second"]);
}

#[test]
fn a_session_without_boundaries_is_not_parsed_but_a_newer_version_is_reported() {
    let mut log = Log::new().user(r#"Is "compaction" near?"#);
    log.records[0]["version"] = json!(5);
    let scratch = log.scratch();
    let (sessions, problems) = read(&scratch.path("log.jsonl"), Depth::Boundaries);
    assert!(sessions[0].entries.is_empty() && sessions[0].cwd.is_some());
    assert_eq!(problems[0].severity, Severity::Incomplete);
}

#[test]
fn in_version_4_the_entries_are_among_other_writes_one_or_several_to_a_line() {
    let entries = Log::new().user("one").reply("first").compact("sum", "2").records.split_off(1);
    let [prompt, reply, compaction] = [0, 1, 2].map(|at| {
        let mut entry = entries[at].clone();
        (entry["kind"], entry["timestamp"]) = (json!("entry"), json!(1_794_000_000_000_u64));
        entry
    });
    let tip = json!({"kind": "value", "namespace": "pi.branch.tip", "value": "2"});
    let step = json!({"kind": "record", "type": "tool_started", "id": "r"});
    for version in ["v", "version"] {
        let header = json!({"kind": "header", version: 4, "id": "s4", "cwd": "/srv/app"});
        let scratch = Scratch::new();
        let lines = [header, prompt.clone(), json!([reply, tip]), compaction.clone(), step.clone()];
        scratch.write_lines("log.jsonl", &lines);
        let session = scratch.session();
        assert_eq!((&*session.id, session.cwd.as_deref()), ("s4", Some("/srv/app")));
        let (before, after) = windows(&session, 0);
        assert_eq!([before, after], [["one", "first"], ["sum", "first"]]);
        assert_eq!(session.head, Some(0));
    }
}

#[test]
fn oh_my_pis_profiles_and_data_folder_are_searched() {
    let scratch = Scratch::new();
    scratch.write(".omp/profiles/work/agent/config.yml", "");
    let environment = Environment::new(scratch.path(""), [("XDG_DATA_HOME", "/data")]);
    let stores = Harness::named("pi").unwrap().default_stores(&environment);
    for store in [scratch.path(".omp/profiles/work/agent/sessions"), "/data/omp/sessions".into()] {
        assert!(stores.contains(&store), "{stores:?}");
    }
}

#[test]
fn a_renamed_archive_is_read() {
    let mut archive = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    compacted().records.iter().for_each(|record| writeln!(archive, "{record}").unwrap());
    let scratch = Scratch::new();
    scratch.write("saved.bin", archive.finish().unwrap());
    assert_eq!(scratch.session().boundaries.len(), 1);
}

#[test]
fn credentials_are_not_opened_and_a_strange_session_file_is_a_problem() {
    let scratch = Scratch::new();
    scratch.write_lines(".pi/agent/auth.json", &compacted().records);
    let strange =
        scratch.write_lines(".pi/agent/sessions/--a--/b.jsonl", &[json!({"kind": "new"})]);
    let (sessions, problems) = scratch.read();
    assert!(sessions.is_empty());
    assert_eq!(problems.iter().map(|problem| &problem.source).collect::<Vec<_>>(), [&strange]);
}

#[test]
fn default_stores_follow_the_variables_and_the_settings() {
    let scratch = Scratch::new();
    scratch.write("own/settings.json", r#"{"sessionDir": "~/set"}"#);
    let stray = scratch.write_lines("own/stray.jsonl", &compacted().records);
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new(scratch.path(""), variables.iter().copied());
        Harness::named("pi").unwrap().default_stores(&environment)
    };
    assert_eq!(stores(&[])[0], scratch.path(".pi/agent/sessions"));
    let own = ("PI_CODING_AGENT_DIR", "~/own");
    assert_eq!(stores(&[own])[..3], [scratch.path("own/sessions"), scratch.path("set"), stray]);
    assert_eq!(stores(&[own, ("PI_CODING_AGENT_SESSION_DIR", "/flat")])[1], Path::new("/flat"));
}

#[test]
fn the_sample_session_has_three_generations_and_reads_its_skill_again() {
    let folder = in_workspace("testdata/pi");
    let (sessions, problems) = read(&folder, Depth::Full);
    assert_eq!(problems, []);
    let session = &sessions[0];
    let previous: Vec<_> = session.boundaries.iter().map(|boundary| boundary.previous).collect();
    assert_eq!(previous, [Previous::None, Previous::Boundary(0), Previous::Boundary(1)]);
    let has_skill = |window| {
        super::roles(session, window).iter().any(|role| matches!(role, Role::SkillBody(_)))
    };
    let first = &session.boundaries[0];
    assert!(!has_skill(&first.after) && has_skill(&first.followed[0]));
}
