//! Which files are sessions, and whose.

use std::path::Path;

use compaudit_parsers::{Environment, Harness, Severity};
use serde_json::json;

use super::*;

fn compressed() -> Log {
    one_turn().compress("manual", "sum", &[])
}

fn everywhere(mut log: Log, name: &str, value: &Value) -> Log {
    log.rows.iter_mut().for_each(|row| row[name] = value.clone());
    log
}

#[test]
fn default_stores_follow_the_variables_and_the_settings() {
    let scratch = Scratch::new();
    scratch.write("own/settings.json", r#"{"advanced": {"runtimeOutputDir": "~/set"}}"#);
    let stores = |variables: &[(&str, &str)]| {
        let environment = Environment::new(scratch.path(""), variables.iter().copied());
        Harness::named("qwen").unwrap().default_stores(&environment)
    };
    let own = ("QWEN_HOME", "~/own");
    assert_eq!(stores(&[]), [scratch.path(".qwen/projects")]);
    assert_eq!(stores(&[own]), [scratch.path("set/projects"), scratch.path("own/projects")]);
    assert_eq!(stores(&[own, ("QWEN_RUNTIME_DIR", "/run")])[0], Path::new("/run/projects"));
}

#[test]
fn the_rows_are_not_taken_for_claude_codes_and_nothing_in_the_root_is_opened() {
    let scratch = compressed().scratch();
    scratch.write_lines(".qwen/usage_record.jsonl", &compressed().rows);
    let session = scratch.session();
    assert_eq!((session.harness.name(), &*session.id), ("qwen", "s1"));
    assert_eq!(
        (session.cwd.as_deref(), session.version.as_deref()),
        (Some("/srv/app"), Some("0.24.4"))
    );
}

#[test]
fn a_branch_inherits_the_boundary_that_it_copied() {
    let fork = everywhere(compressed(), "forkedFrom", &json!({"sessionId": "s0"}));
    let (source, fork) = (compressed().session(), fork.session());
    assert_eq!(source.boundaries[0].key, fork.boundaries[0].key);
    assert!(fork.boundaries[0].inherited && !source.boundaries[0].inherited);
}

#[test]
fn joined_files_give_a_session_for_each_agent_and_repeated_rows_count_once() {
    let child = everywhere(compressed(), "agentId", &json!("7"));
    let rows = [compressed().rows, child.rows, compressed().rows].concat();
    let sessions = Log { rows, ..Log::default() }.scratch().sessions();
    let about: Vec<_> =
        sessions.iter().map(|s| (&*s.id, s.parent.as_deref(), s.boundaries.len())).collect();
    assert_eq!(about, [("s1", None, 1), ("agent-7", Some("s1"), 1)]);
}

#[test]
fn a_compression_whose_history_has_another_name_is_a_problem() {
    let log = one_turn().system("chat_compression", json!({"history": summarised("sum")}));
    let problems = log.scratch().read().1;
    assert!(problems.iter().any(|own| own.severity == Severity::Incomplete), "{problems:?}");
}
