//! Finding sessions, however they were saved.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use compaudit_parsers::{Depth, Environment, Fidelity, Harness, Kind, Previous, Severity};
use serde_json::json;

use super::builder::{Grok, PROJECT, before, said};
use crate::scratch::{Scratch, read};
use crate::testdata::in_workspace;

fn compacted() -> Grok {
    Grok::new().prompt("one").reply("a").compact("S").prompt("two").reply("b")
}

#[test]
fn the_default_store_honours_grok_home() {
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new("/home/dev", variables.iter().copied());
        Harness::named("grok").unwrap().default_stores(&environment)
    };
    assert_eq!(stores(&[]), [PathBuf::from("/home/dev/.grok/sessions")]);
    assert_eq!(stores(&[("GROK_HOME", "/g")]), [PathBuf::from("/g/sessions")]);
}

#[test]
fn any_file_in_the_folder_names_the_session() {
    let scratch = Scratch::new();
    let folder = compacted().write(&scratch);
    for file in ["updates.jsonl", "chat_history.jsonl", "compaction_checkpoints/s1-c1.json"] {
        let (sessions, problems) = read(&folder.join(file), Depth::Boundaries);
        assert_eq!((sessions.len(), problems), (1, vec![]));
        assert_eq!(before(&sessions[0], 0), ["one", "a"]);
    }
}

#[test]
fn a_session_with_no_boundary_is_ruled_out_unread() {
    let scratch = Grok::pruning().chat(20).scratch();
    let (sessions, _) = read(&scratch.path(PROJECT), Depth::Boundaries);
    assert!(sessions[0].entries.is_empty());
    assert_eq!((&*sessions[0].id, sessions[0].cwd.as_deref()), ("s1", Some("/home/dev/app")));
}

#[test]
fn a_history_alone_gives_the_last_summary_and_no_before() {
    for name in [&format!("{PROJECT}/s1/chat_history.jsonl"), "saved.txt"] {
        let scratch = Scratch::new();
        scratch.write_lines(name, &compacted().context);
        let session = scratch.session();
        let [boundary] = &session.boundaries[..] else { panic!() };
        assert_eq!((&boundary.before, boundary.previous), (&None, Previous::Unknown));
        assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
        assert_eq!(said(&session, &boundary.after), ["one", "S", "two"]);
        assert_eq!(said(&session, &boundary.followed[0]), ["two", "b"]);
        assert_eq!(session.cwd.as_deref(), Some("/home/dev/app"));
    }
}

#[test]
fn a_log_alone_has_its_boundaries_but_not_their_summaries() {
    let scratch = Scratch::new();
    scratch.write_lines("saved.txt", &compacted().log);
    let (sessions, problems) = scratch.read();
    assert_eq!((&*sessions[0].id, sessions[0].boundaries[0].kind), ("s1", Kind::Opaque));
    assert_eq!(before(&sessions[0], 0), ["one", "a"]);
    assert_eq!(problems[0].severity, Severity::Incomplete);
}

#[test]
fn a_log_that_was_renamed_or_packed_in_its_folder_is_still_read() {
    for name in ["old.log", "updates.jsonl.gz"] {
        let scratch = Scratch::new();
        let log = compacted().write(&scratch).join("updates.jsonl");
        let file = fs::File::create(log.with_file_name(name)).unwrap();
        let mut packer = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
        packer.write_all(&fs::read(&log).unwrap()).unwrap();
        packer.finish().unwrap();
        fs::remove_file(log).unwrap();
        assert_eq!(before(&scratch.session(), 0), ["one", "a"]);
    }
}

#[test]
fn files_saved_among_other_things_hide_none_of_them() {
    let scratch = Grok::named("s2").chat(1).scratch();
    let saved = Grok::new().chat(1);
    scratch.write_lines("updates.jsonl", &saved.log);
    scratch.write_lines("chat_history.jsonl", &saved.context);
    let ids: Vec<_> = scratch.sessions().into_iter().map(|session| session.id).collect();
    assert_eq!(ids, ["s2", "s1"]);
}

#[test]
fn a_saved_log_hides_no_other_store_whatever_its_name() {
    let other = r#"{"type":"session","version":3,"id":"other","cwd":"/srv/app"}"#;
    for name in ["pi.jsonl", "run.ndjson", "run.json", "run.log", "run"] {
        let scratch = Scratch::new();
        scratch.write_lines("updates.jsonl", &Grok::new().chat(1).log);
        scratch.write("summary.json", r#"{"passed": 3}"#);
        scratch.write(name, other);
        let ids: Vec<_> = scratch.read().0.into_iter().map(|session| session.id).collect();
        assert_eq!(ids, ["s1", "other"], "{name}");
    }
}

#[test]
fn a_long_working_directory_is_read_from_its_own_file() {
    let scratch = Scratch::new();
    scratch.write("sessions/deep-0123456789abcdef/.cwd", "/home/dev/deep\n");
    scratch
        .write_lines("sessions/deep-0123456789abcdef/s1/updates.jsonl", &Grok::new().chat(1).log);
    assert_eq!(scratch.session().cwd.as_deref(), Some("/home/dev/deep"));
}

#[test]
fn credentials_and_look_alikes_are_passed_over() {
    let scratch = Scratch::new();
    let log = compacted().log;
    scratch.write_lines(".grok/auth.json", &log);
    scratch.write_lines(&format!("{PROJECT}/prompt_history.jsonl"), &log);
    let mut traffic = log[0].clone();
    traffic["jsonrpc"] = "2.0".into();
    scratch.write_lines("editor/traffic.jsonl", &[traffic]);
    assert!(scratch.sessions().is_empty());
}

#[test]
fn a_log_in_an_unknown_format_is_a_problem() {
    let grok = Grok::new().with(|grok| grok.log = vec![json!({"event": "new"})]);
    assert_eq!(grok.scratch().read().1[0].severity, Severity::Incomplete);
}

#[test]
fn a_damaged_line_is_named_and_the_record_on_it_is_read() {
    let scratch = Scratch::new();
    let log = compacted().write(&scratch).join("updates.jsonl");
    let mut lines: Vec<_> = fs::read_to_string(&log).unwrap().lines().map(String::from).collect();
    lines[2].insert_str(0, "{\"timestamp\":1,\"meth");
    fs::write(&log, lines.join("\n")).unwrap();
    let (sessions, problems) = scratch.read();
    assert_eq!(before(&sessions[0], 0), ["one", "a"]);
    assert_eq!(problems.iter().map(|p| p.severity).collect::<Vec<_>>(), [Severity::Damaged]);
}

#[test]
fn old_lines_are_bare_and_their_prompts_are_counted() {
    let mut grok =
        Grok::new().prompt("one").reply("a").chat(1).rewind(1).prompt("two").compact("S");
    for line in &mut grok.log {
        let mut update = line["params"]["update"].take();
        update.as_object_mut().unwrap().remove("_meta");
        *line = json!({"sessionId": "s1", "update": update});
    }
    let session = grok.session();
    assert_eq!(before(&session, 0), ["one", "a", "two"]);
    assert_eq!(session.boundaries[0].previous, Previous::None);
}

#[test]
fn an_old_history_is_chat_completions_messages() {
    let function = json!({"name": "read_file", "arguments": r#"{"target_file":"a.rs"}"#});
    let grok = Grok::new()
        .item(json!({"role": "user", "content": "<user_query>\ngo\n</user_query>"}))
        .item(json!({"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}))
        .item(json!({"role": "tool", "tool_call_id": "a", "content": "A"}))
        .item(json!({"type": "assistant", "content": "ok", "reasoning": {"text": "hm"}}));
    let session = grok.about("chat_format_version", 0).session();
    assert_eq!(said(&session, &session.live), ["go", "target_file: a.rs", "A", "hm", "ok"]);
}

#[test]
fn the_sample_session_is_a_summary_of_a_summary() {
    let sample = in_workspace("testdata/grok");
    let (sessions, problems) = read(&sample, Depth::Boundaries);
    assert_eq!(problems, []);
    let [first, second] = &sessions[0].boundaries[..] else { panic!() };
    assert_eq!((&first.fidelity, &second.fidelity), (&Fidelity::Exact, &Fidelity::Exact));
    assert_eq!(second.previous, Previous::Boundary(0));
}
