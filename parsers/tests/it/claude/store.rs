//! Which files are sessions, and whose.

use std::io::Write;
use std::path::Path;

use compaudit_parsers::{Depth, Environment, Harness, Severity, Trigger, discover};
use serde_json::json;

use super::log::{FILE, Log};
use crate::scratch::{Scratch, read, texts, windows};
use crate::testdata::in_workspace;

const PROJECT: &str = ".claude/projects/-home-dev-app";

fn compacted() -> Log {
    Log::new().user("u").reply("a").compact("S")
}

#[test]
fn the_default_store_follows_the_configuration_folder() {
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new("/home/dev", variables.iter().copied());
        Harness::named("claude").unwrap().default_stores(&environment)
    };
    assert_eq!(stores(&[])[0], Path::new("/home/dev/.claude/projects"));
    assert_eq!(stores(&[("CLAUDE_CONFIG_DIR", "/etc/cc")])[0], Path::new("/etc/cc/projects"));
}

#[test]
fn the_stores_of_the_programs_that_embed_it_are_searched_too() {
    let scratch = Scratch::new();
    let roots = [
        ".config/claude",
        "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig",
        "Library/Application Support/Claude/local-agent-mode-sessions/a/b/local_1/.claude",
    ];
    let expected = roots.map(|root| scratch.path(&format!("{root}/projects")));
    let environment = Environment::new(scratch.path(""), [("PATH", "")]);
    let stores = Harness::named("claude").unwrap().default_stores(&environment);
    assert_eq!(stores[1..], expected);
}

#[test]
fn a_renamed_and_compressed_file_has_the_id_in_its_rows() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(compacted().text().as_bytes()).unwrap();
    let scratch = Scratch::new();
    let path = scratch.write("saved.txt.gz", gzip.finish().unwrap());
    let session = &read(&path, Depth::Boundaries).0[0];
    assert_eq!((&*session.id, session.boundaries.len()), ("main", 1));
    assert_eq!(session.alias.as_deref(), Some("saved"));
}

#[test]
fn a_session_with_no_boundary_is_ruled_out_without_its_entries() {
    let scratch = Log::new().line(json!({"type": "mode", "sessionId": "main"})).user("u").stored();
    let session = &read(&scratch.path(FILE), Depth::Boundaries).0[0];
    assert_eq!((&*session.id, session.cwd.as_deref()), ("main", Some("/home/dev/app")));
    assert!(session.entries.is_empty());
}

#[test]
fn a_sub_agents_file_is_a_session_with_a_parent() {
    let log =
        Log::new().all(json!({"isSidechain": true, "agentId": "a1"})).user("task").compact("S");
    let scratch = Scratch::new();
    let path = scratch.write_lines(&format!("{PROJECT}/main/subagents/agent-a1.jsonl"), &log.lines);
    let session = scratch.session();
    assert_eq!((&*session.id, session.parent.as_deref()), ("agent-a1", Some("main")));
    assert_eq!(windows(&session, 0).0, ["task"]);
    assert!(discover(&[path], &Harness::all()).sessions[0].subagent);
}

#[test]
fn sub_agents_mixed_into_the_main_file_have_contexts_of_their_own() {
    let log = Log::new().user("u").all(json!({"isSidechain": true}));
    let log = log.root().user("x").root().user("y").under("x").reply("ax").compact("Sx");
    let log = log.under("y").reply("ay").all(json!({"isSidechain": false})).under("u").reply("a");
    let sessions = log.stored().sessions();
    let live: Vec<_> = sessions.iter().map(|session| texts(session, &session.live)).collect();
    assert_eq!(live, [&["u", "a"][..], &["Sx"], &["y", "ay"]]);
    assert_eq!(windows(&sessions[1], 0).0, ["x", "ax"]);
    assert_eq!(sessions[2].parent.as_deref(), Some("main"));
}

#[test]
fn files_that_only_look_like_transcripts_are_passed_over() {
    let scratch = compacted().stored();
    for name in [
        "main/subagents/model-calls/calls.jsonl.record",
        "main/subagents/agent-acompact-1.jsonl",
        "main/tool-results/output.txt",
        "../../.credentials.json",
    ] {
        scratch.write_lines(&format!("{PROJECT}/{name}"), &compacted().lines);
    }
    assert_eq!(scratch.session().id, "main");
}

#[test]
fn rows_are_found_after_any_number_of_titles() {
    let title = json!({"type": "summary", "summary": "Fix login", "leafUuid": "x"});
    let log = (0..500).fold(Log::new(), |log, _| log.line(title.clone()));
    assert_eq!(log.user("u").compact("S").read().boundaries.len(), 1);
}

#[test]
fn a_session_file_with_no_known_row_is_a_problem_unless_it_is_small() {
    let name = format!("{PROJECT}/0b5e1c52-7d0a-4f3e-9a41-6c2f8d7e1b90.jsonl");
    for (lines, problems) in [(3, 0), (3000, 1)] {
        let scratch = Scratch::new();
        scratch.write_lines(&name, &vec![json!({"type": "novel"}); lines]);
        assert_eq!(scratch.read().1.len(), problems);
    }
}

#[test]
fn a_newer_format_never_looks_like_a_session_without_compactions() {
    let upgraded = Log::new().user("u").all(json!({"version": "3.0.1"})).reply("a");
    let newer = Log::new().all(json!({"version": "4.2.0"})).user("u");
    let unknown = Log::new().user("u").row("system", "x").with(json!({"subtype": "snip_boundary"}));
    for log in [upgraded, newer, unknown] {
        let (sessions, problems) = read(&log.stored().path(FILE), Depth::Boundaries);
        assert_eq!(problems.iter().map(|p| p.severity).collect::<Vec<_>>(), [Severity::Incomplete]);
        assert!(!sessions[0].entries.is_empty());
    }
}

#[test]
fn the_sample_session_is_one_manual_compaction() {
    let folder = in_workspace("testdata/claude");
    let (sessions, problems) = read(&folder, Depth::Boundaries);
    assert_eq!(problems, []);
    let [boundary] = &sessions[0].boundaries[..] else { panic!() };
    assert_eq!(boundary.trigger, Trigger::Manual);
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(652_664), Some(20_421)));
}
