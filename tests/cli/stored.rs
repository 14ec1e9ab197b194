//! Sessions as people store them: renamed, saved several times, or only as a run's output.

use serde_json::{Value, json};

use crate::incident::{CUT, WHOLE, cut_id};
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
