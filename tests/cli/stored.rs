//! Sessions as people store them: renamed, saved several times, or only as a run's output.

use serde_json::{Value, json};

use crate::incident::{CUT, WHOLE, clean, cut_id};
use crate::readers::junit;
use crate::sandbox::Sandbox;
use crate::story::{Story, UUID};

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A Claude Code session of one prompt and that summary.
fn claude(id: &str, summary: &str) -> String {
    let row = |uuid: &str, parent: Option<&str>, text: &str| json!({"type": "user", "sessionId": id, "uuid": format!("{id}-{uuid}"), "parentUuid": parent, "message": {"content": text}});
    let mut summary = row("b", Some(&format!("{id}-a")), summary);
    summary["isCompactSummary"] = true.into();
    lines(&[row("a", None, WHOLE), summary])
}

fn claude_stream(summary: &str) -> String {
    let event = |kind: &str, text: &str| json!({"type": kind, "session_id": "run", "uuid": text, "isSynthetic": true, "message": {"content": text}});
    let system = |subtype: &str| json!({"type": "system", "subtype": subtype, "session_id": "run"});
    lines(&[
        system("init"),
        event("assistant", WHOLE),
        system("compact_boundary"),
        event("user", summary),
    ])
}

#[test]
fn a_claude_code_session_has_the_id_in_its_records_and_answers_to_its_files_name() {
    let sandbox = Sandbox::new();
    sandbox
        .write("s/a/full.jsonl", claude("first", CUT))
        .write("s/notes.jsonl", claude("other", "Fine."));
    for name in ["first", "full", "fu"] {
        sandbox.run(&format!("show {name} --in s")).exits(0).prints(CUT);
    }
    sandbox.write("s/b/full.jsonl", claude("second", "Fine."));
    sandbox.run("show full --in s").exits(2).complains("first").complains("second");
}

#[test]
fn a_baseline_survives_a_rename() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", claude("first", CUT)).write("b.jsonl", claude("first", CUT));
    sandbox.run("check a.jsonl --write-baseline known.json").exits(0);
    sandbox.run("check b.jsonl --baseline known.json").exits(0).prints("1 in the baseline");
}

#[test]
fn a_baseline_that_knows_a_session_by_any_snapshots_file_name_still_matches() {
    let sandbox = Sandbox::new();
    // Under the id `full`, the finding has the fingerprint that release 1 gave it in `full.jsonl`.
    let as_named = claude("first", CUT).replace(r#""sessionId":"first""#, r#""sessionId":"full""#);
    sandbox
        .write("old.jsonl", as_named)
        .run("check old.jsonl --write-baseline known.json")
        .exits(0);
    sandbox
        .write("s/copy.jsonl", claude("first", CUT))
        .run("check s --baseline known.json")
        .exits(1);
    sandbox
        .write("s/full.jsonl", claude("first", CUT))
        .run("check s --baseline known.json")
        .exits(0);
}

#[test]
fn snapshots_count_once_and_the_longest_is_the_session() {
    let early = || Story::new().read("src/db.rs", "fn open() {}");
    let (sandbox, compacted) = (Sandbox::new(), early().compact("Tidy src/db.rs."));
    sandbox.write("s/1.jsonl", early().text()).write("s/2.jsonl", compacted.text());
    sandbox.write("s/3.jsonl", compacted.read("src/db.rs", "fn open() {}").text());
    for command in ["scan s", "show story --in s"] {
        let report = sandbox.run(&format!("{command} --format json")).exits(0).json();
        assert_eq!([&report["totals"]["sessions"], &report["totals"]["boundaries"]], [1, 1]);
        assert_eq!(report["sessions"][0]["boundaries"][0]["file_counts"]["reread"], 1);
    }
}

#[test]
fn a_run_that_was_kept_as_a_stream_and_as_a_store_counts_once() {
    let result = json!({"summary": "Tidied src/db.rs."});
    let stream = [
        json!({"type": "session", "version": 3, "id": "clean"}),
        json!({"type": "compaction_end", "aborted": false, "result": result}),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("s/a.jsonl", lines(&stream)).write("s/b.jsonl", clean().text());
    let report = sandbox.run("scan s --format json").exits(0).json();
    assert_eq!([&report["totals"]["sessions"], &report["totals"]["boundaries"]], [1, 1]);
    assert!(report["sessions"][0]["source"].as_str().unwrap().ends_with("b.jsonl"));
}

#[test]
fn a_stream_fails_on_a_cut_id_but_with_no_prompt_none_is_called_invented() {
    let sandbox = Sandbox::new();
    sandbox.pipe("check -", claude_stream(CUT)).exits(1).prints(CUT);
    sandbox.pipe("check - --fail-on note", claude_stream(UUID)).exits(0);
    sandbox.pipe("check - --fail-on note", claude("stored", UUID)).exits(1).prints("invented-id");
}

#[test]
fn a_torn_summary_makes_the_check_incomplete_wherever_it_was_cut() {
    let text = claude_stream("All is well.");
    for lost in [3, 40, text.lines().last().unwrap().len() - 1] {
        Sandbox::new().pipe("check -", &text[..text.len() - lost]).exits(2);
    }
}

#[test]
fn every_log_of_a_grok_store_may_be_named() {
    let (sandbox, project) =
        (Sandbox::with_testdata(), "testdata/grok/sessions/%2Fhome%2Fdev%2Ftileserver");
    sandbox.write(&format!("{project}/prompt_history.jsonl"), r#"{"prompt":"Hello"}"#);
    let logs = format!(
        "{project}/prompt_history.jsonl {project}/01a21f3c-6b7e-7c41-9d52-8e0f4a6b13c7/updates.jsonl"
    );
    assert_eq!(sandbox.run(&format!("check {logs}")).code, sandbox.run("check testdata/grok").code);
}

#[test]
fn an_ellipsis_cuts_an_id_however_it_was_respelled() {
    for ellipsis in ["â€¦", "ΓÇª", r"\u2026", r"\\u2026", "&hellip;"] {
        let check =
            |text: String| Sandbox::new().pipe("check --text -", text.replace('…', ellipsis));
        check("See 9c41d7e2… now.".into()).exits(1).prints("9c41d7e2");
        check("See …6b94c07f5 now.".into()).exits(1);
        check(format!("See 9c41d7e2…07f5, that is {UUID}… and so on…")).exits(0);
        let story = cut_id().text().replace('…', json!(ellipsis).to_string().trim_matches('"'));
        let report = Sandbox::new().pipe("check - --format json", story).exits(1).json();
        assert_eq!(report["sessions"][0]["boundaries"][0]["findings"][0]["used"], true);
    }
}

#[test]
fn the_verdict_counts_summaries_apart_from_prunes() {
    let edit =
        json!({"type": "context_edit", "targetId": "story-3", "replacement": {"content": "gone"}});
    let story = Story::new().user("List").shell("ls", "a b").record(edit).compact("Listed.");
    story.save().run("check story.jsonl").exits(0).prints("1 summary and 1 prune checked");
}

#[test]
fn an_annotation_names_a_file_only_within_the_checkout_and_from_its_root() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/logs/s.jsonl", cut_id().text()).write("else/s.jsonl", cut_id().text());
    let annotate = |path: &str| {
        let mut command = sandbox.command(&["check", path, "--format", "github"]);
        crate::sandbox::Run::of(command.env("GITHUB_WORKSPACE", sandbox.path("repo")), "").exits(1)
    };
    annotate(sandbox.path("repo/logs/s.jsonl").to_str().unwrap())
        .prints(",file=logs/s.jsonl,line=5");
    annotate("else/s.jsonl").omits("file=").prints("else/s.jsonl:5");
}

#[test]
fn no_two_junit_tests_share_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("s/a.jsonl", claude("first", CUT)).write("s/b.jsonl", claude("second", CUT));
    sandbox.write("s/c.jsonl", claude("first", CUT).replace("first-", "resumed-"));
    let tests = junit(&sandbox.run("check s --format junit").exits(1));
    let names: std::collections::HashSet<_> = tests.iter().map(|[name, _]| name).collect();
    assert_eq!([names.len(), tests.len()], [4, 4]);
}
