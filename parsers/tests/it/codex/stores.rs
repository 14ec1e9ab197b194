//! Finding rollouts, and reading them as they really are.

use std::path::Path;

use compaudit_parsers::{
    Depth, Environment, Fidelity, Harness, Kind, Place, Previous, Severity, Trigger, discover,
};

use super::*;
use crate::scratch::{read, texts, texts_where, windows};
use crate::testdata::in_workspace;

fn text(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn sound() -> Vec<Value> {
    vec![header(1), user("one"), assistant("done"), summarised("so far", &[user("one")])]
}

fn severities(scratch: &Scratch) -> Vec<Severity> {
    read(&scratch.path("."), Depth::Boundaries).1.iter().map(|problem| problem.severity).collect()
}

#[test]
fn the_default_store_is_under_codex_home() {
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new("/home/dev", variables.iter().copied());
        Harness::named("codex").unwrap().default_stores(&environment)
    };
    assert_eq!(stores(&[])[0], Path::new("/home/dev/.codex/sessions"));
    let moved = stores(&[("CODEX_HOME", "/data")]);
    assert_eq!(moved, ["/data/sessions", "/data/archived_sessions"].map(Path::new));
}

#[test]
fn credentials_indexes_and_temporary_files_are_not_opened() {
    let scratch = Scratch::new();
    for name in ["auth.json", "history.jsonl", "state_5.sqlite", &format!("{}.tmp", path(1))] {
        scratch.write_lines(&format!(".codex/{name}"), &sound());
    }
    assert!(scratch.sessions().is_empty());
    scratch.write_lines("elsewhere/history.jsonl", &sound());
    assert_eq!(scratch.sessions().len(), 1);
}

#[test]
fn a_plain_rollout_is_preferred_to_its_archive() {
    let scratch = Scratch::new();
    let packed = zstd::encode_all(text(&sound()).as_bytes(), 1).unwrap();
    let archive = scratch.write(&format!("{}.zst", path(1)), packed);
    assert_eq!(scratch.session().source, archive);
    let plain = scratch.write_lines(&path(1), &sound());
    assert_eq!(scratch.session().source, plain);
}

#[test]
fn two_copies_of_a_rollout_are_two_sessions_with_one_key() {
    let scratch = Scratch::new();
    scratch.write_lines("monday.jsonl", &sound());
    scratch.write_lines("tuesday.txt", &[sound(), vec![user("two")]].concat());
    let [first, second] = &scratch.sessions()[..] else { panic!() };
    assert_eq!((&first.id, &first.boundaries[0].key), (&second.id, &second.boundaries[0].key));
}

#[test]
fn a_session_with_no_boundary_is_ruled_out_unread() {
    let scratch = Scratch::new();
    let header = with(header(1), "source", json!({"subagent": "review"}));
    let file = scratch.write_lines(&path(1), &[header, user(r#"Is it "compacted"?"#)]);
    let stored = discover(&[file], &Harness::all()).sessions.remove(0);
    let session = stored.read(Depth::Boundaries).sessions.remove(0);
    assert!(stored.subagent && stored.modified.is_some() && session.entries.is_empty());
    assert_eq!((session.id, session.cwd.as_deref()), (id(1), Some("/srv/app")));
}

#[test]
fn a_file_that_has_lost_its_start_is_partial() {
    let late = numbered(40, &sound()[2..]);
    for lines in [late.clone(), [numbered(0, &[header(1)]), late].concat()] {
        let scratch = Scratch::new();
        scratch.write_lines(&path(1), &lines);
        let session = scratch.session();
        let boundary = &session.boundaries[0];
        assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
        assert_eq!((&session.id, boundary.previous), (&id(1), Previous::Unknown));
        assert_eq!(windows(&session, 0).0, ["done"]);
    }
}

#[test]
fn before_is_unknown_in_a_file_that_starts_at_a_boundary() {
    let compaction = summarised("so far", &[user("one")]);
    for lines in [vec![compaction.clone()], vec![header(1), compaction]] {
        let scratch = Scratch::new();
        scratch.write_lines("cut.jsonl", &lines);
        let session = scratch.session();
        assert_eq!(session.boundaries[0].before, None);
        assert_eq!(texts(&session, &session.boundaries[0].after), ["one", "so far"]);
    }
}

#[test]
fn lines_that_were_written_again_count_once() {
    for lines in [timed(0, &sound()), timed(0, &numbered(0, &sound()))] {
        for from in 0..lines.len() {
            let scratch = Scratch::new();
            scratch.write_lines(&path(1), &[&lines[..], &lines[from..]].concat());
            let session = scratch.session();
            assert_eq!(session.boundaries.len(), 1);
            assert_eq!(texts(&session, &session.live), ["one", "so far"]);
        }
    }
}

#[test]
fn equal_lines_that_a_fork_copied_in_one_moment_all_count() {
    let at_once = [user("go"), assistant("ok"), user("go")].map(|line| timed(0, &[line]).remove(0));
    assert_eq!(session(&at_once).live.len(), 3);
}

#[test]
fn a_damaged_record_is_named_and_the_rest_is_read() {
    let mistyped = with(user(""), "content", 7.into());
    for damage in [r#"{"type":"response_item","payl"#.to_owned(), mistyped.to_string()] {
        let scratch = Scratch::new();
        scratch
            .write(&path(1), format!("{}{damage}\n{}", text(&sound()[..2]), text(&sound()[2..])));
        let (sessions, problems) = scratch.read();
        assert_eq!(windows(&sessions[0], 0).0, ["one", "done"]);
        let found: Vec<_> = problems.iter().map(|p| (p.severity, p.place)).collect();
        assert_eq!(found, [(Severity::Damaged, Place::Line(3))]);
    }
}

#[test]
fn a_lone_surrogate_and_a_torn_last_line_are_not_damage() {
    let scratch = Scratch::new();
    scratch.write(&path(1), text(&sound()).replace("so far", r"so \ud83d far") + r#"{"type":"ev"#);
    let session = scratch.session();
    let summaries = texts_where(&session, &session.live, |role| *role == Role::Summary);
    assert!(summaries[0].ends_with("\u{fffd} far"), "{summaries:?}");
}

#[test]
fn a_format_that_is_not_known_never_looks_like_no_compactions() {
    let echo = with(event("item_completed"), "item", json!({"type": "ContextCompaction"}));
    for lines in [
        vec![with(header(1), "history_mode", "chunked".into())],
        vec![header(1), user("one"), line("condensed", json!({})), echo],
        vec![header(1), user("one"), line("compacted", json!({"digest": "so far"}))],
        vec![json!({"kind": "something else"})],
    ] {
        let scratch = Scratch::new();
        scratch.write_lines(&path(1), &lines);
        assert_eq!(severities(&scratch), [Severity::Incomplete], "{lines:?}");
    }
}

#[test]
fn the_sample_session_keeps_its_prompts_across_an_encrypted_compaction() {
    let folder = in_workspace("testdata/codex");
    let (sessions, problems) = read(&folder, Depth::Boundaries);
    assert_eq!(problems, []);
    let session = &sessions[0];
    let [boundary] = &session.boundaries[..] else { panic!() };
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Opaque, Trigger::Auto));
    assert_eq!(boundary.fidelity, Fidelity::Exact);
    let prompts = |window| texts_where(session, window, |role| *role == Role::User);
    assert_eq!(prompts(&boundary.after), prompts(boundary.before.as_ref().unwrap()));
    assert_eq!(skills(session).len(), 1);
}
