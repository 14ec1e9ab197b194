//! The formats of `check` and `scan` that are meant for other programs.

use serde_json::{Value, json};

use crate::incident::{CUT, cut_id, sandbox};
use crate::readers::{csv, json_lines, junit, sarif};
use crate::sandbox::Sandbox;
use crate::story::Story;

/// An error, a warning, a clean boundary, an opaque one and a store that cannot be read.
const MIXED: &str = "story.jsonl empty.jsonl clean.jsonl testdata/codex notes.txt";

fn mixed(format: &str) -> String {
    let sandbox = sandbox();
    let run =
        sandbox.write("notes.txt", "no store").run(&format!("check {MIXED} --format {format}"));
    versionless(&run.exits(2).stdout)
}

fn versionless(text: &str) -> String {
    text.replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

fn pick(row: &Value, names: &str) -> Value {
    names
        .split(' ')
        .map(|name| row.get(name).unwrap_or_else(|| panic!("no {name}")).clone())
        .collect()
}

#[test]
fn github_annotates_gaps_and_then_findings() {
    insta::assert_snapshot!(mixed("github"));
}

#[test]
fn junit_has_a_test_for_each_boundary_and_each_problem() {
    insta::assert_snapshot!(mixed("junit"));
}

#[test]
fn markdown_has_tables_of_findings_and_gaps() {
    insta::assert_snapshot!(mixed("markdown"));
}

#[test]
fn sarif_has_results_and_notifications() {
    let log: Value = serde_json::from_str(&mixed("sarif")).unwrap();
    let shown = pick(&log["runs"][0], "invocations results properties");
    insta::assert_snapshot!(format!("{shown:#}"));
}

#[test]
fn sarif_is_valid_and_its_results_agree_with_its_rules_and_the_baseline() {
    let sandbox = sandbox();
    let check = "check testdata story.jsonl --notes --reveal --min-survival path=100";
    sandbox.run(&format!("{check} --write-baseline base.json")).exits(0);
    let run = sarif(&sandbox.run(&format!("{check} gone --format sarif")).exits(2));
    let mut fingerprints = Vec::new();
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(rule["help"]["text"].as_str().unwrap().contains("What to do"));
        fingerprints.push(result["partialFingerprints"]["compaudit/v1"].as_str().unwrap());
    }
    fingerprints.sort_unstable();
    let baseline: Value = serde_json::from_str(&sandbox.read("base.json")).unwrap();
    assert_eq!(json!(fingerprints), baseline["fingerprints"]);
}

#[test]
fn sarif_locates_odd_names_rows_and_stdin() {
    let sandbox = sandbox();
    let place = |arguments: &str, input: &str| {
        let run = sandbox.pipe(&format!("check --format sarif {arguments}"), input).exits(1);
        sarif(&run)["results"][0]["locations"][0].take()
    };
    sandbox.write("logs/50% é #1.jsonl", cut_id().text());
    let artifact = json!({"uri": "logs/50%25%20%C3%A9%20%231.jsonl"});
    let expected = json!({"artifactLocation": artifact, "region": {"startLine": 5}});
    assert_eq!(place("./logs", "")["physicalLocation"], expected);
    assert_eq!(
        place("testdata/mirror --min-survival path=100", ""),
        json!({
            "physicalLocation": {"artifactLocation": {"uri": "testdata/mirror/state.db"}, "region": {"startLine": 1}},
            "logicalLocations": [{"name": "react_entry#18"}],
        })
    );
    let stdin = json!({"uri": "stdin", "description": {"text": "standard input"}});
    assert_eq!(place("--text -", CUT)["physicalLocation"]["artifactLocation"], stdin);
    let absolute = place("--files-from -", sandbox.path("story.jsonl").to_str().unwrap());
    let uri = absolute["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("file:///") && uri.ends_with("/story.jsonl"), "{uri}");
}

#[test]
fn a_gap_is_named_in_every_format_even_with_its_rule_off() {
    let sandbox = sandbox();
    sandbox
        .write("none/readme.txt", "")
        .write("torn.jsonl", cut_id().text().replacen('\n', "\n{oops\n", 1));
    for (arguments, code, gap) in [
        ("testdata/codex --allow opaque-summary", 0, "unchecked-boundary"),
        ("torn.jsonl --allow truncated-id", 0, "damaged-record"),
        ("clean.jsonl gone.jsonl", 2, "unreadable-store"),
        ("none", 2, "no-session"),
    ] {
        let check = |format| {
            sandbox.run(&format!("check {arguments} --format {format}")).exits(code).prints(gap)
        };
        check("github");
        check("markdown");
        assert!(
            junit(&check("junit"))
                .iter()
                .any(|[_, outcome]| outcome == ["skipped", "error"][code as usize / 2])
        );
        assert_eq!(sarif(&check("sarif"))["invocations"][0]["executionSuccessful"], code == 0);
    }
}

#[test]
fn junit_fails_exactly_what_the_gate_fails() {
    let sandbox = sandbox();
    let outcome = |arguments: &str| {
        let [read, [_, outcome]] =
            &junit(&sandbox.run(&format!("check {arguments} --format junit")))[..]
        else {
            panic!("not two tests")
        };
        assert_eq!(read, &["everything was read", ""]);
        outcome.clone()
    };
    assert_eq!(outcome("clean.jsonl"), "");
    assert_eq!(outcome("empty.jsonl"), "system-out");
    assert_eq!(outcome("empty.jsonl --fail-on warning"), "failure");
    assert_eq!(outcome("testdata/codex"), "skipped");
    assert_eq!(outcome("testdata/codex --fail-on-unknown"), "failure");
}

#[test]
fn a_job_summary_is_cut_short_and_says_so() {
    let text: String = (0..205).map(|n| format!("run f6b7c{n:03}…\n")).collect();
    let run = Sandbox::new().pipe("check --format markdown --text -", text).exits(1);
    assert_eq!(
        run.prints("And 5 more").prints("205 errors").stdout.matches("| error |").count(),
        200
    );
}

#[test]
fn the_columns_are_stable_even_with_no_row() {
    let sandbox = Story::new().user("Hello").save();
    let header = |flags| {
        let records = csv(&sandbox.run(&format!("scan story.jsonl --format csv {flags}")).exits(0));
        assert_eq!(records.len(), 1);
        records[0].join(" ")
    };
    insta::assert_snapshot!(textwrap::fill(&[header(""), header("--by model")].join("\n\n"), 100));
}

#[test]
fn csv_and_json_lines_hold_the_same_cells() {
    let sandbox = sandbox();
    for (flags, count) in [("", 17), ("--by harness", 11)] {
        let scan =
            |format| sandbox.run(&format!("scan testdata {flags} --format {format}")).exits(0);
        let (records, rows) = (csv(&scan("csv")), json_lines(&scan("jsonl")));
        assert_eq!([records.len() - 1, rows.len()], [count; 2]);
        for (record, row) in records[1..].iter().zip(&rows) {
            let row = row.as_object().unwrap();
            assert!(row.keys().eq(&records[0]));
            let cell = |value: &Value| match value {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            assert_eq!(&row.values().map(cell).collect::<Vec<_>>(), record);
        }
    }
}

#[test]
fn a_row_has_all_and_cited_counts_and_null_for_what_is_unknown() {
    let rows =
        json_lines(&sandbox().run("scan testdata/claude testdata/codex --format jsonl").exits(0));
    let names = "harness checked path_kept path_before cited_path_before record_truncated files_named errors";
    assert_eq!(pick(&rows[0], names), json!(["claude", true, 5, 101, 7, 5, 5, 5]));
    assert_eq!(pick(&rows[1], names), json!(["codex", false, null, null, null, null, null, 0]));
    assert_eq!(
        pick(&rows[0], "schema_version tool_version"),
        json!([1, env!("CARGO_PKG_VERSION")])
    );
}

#[test]
fn a_group_with_nothing_to_pool_has_null_counts() {
    let scan = "scan clean.jsonl empty.jsonl testdata/codex --by harness --format jsonl";
    let rows = json_lines(&sandbox().run(scan).exits(0));
    let names = "grouped_by name boundaries pooled path_kept path_before";
    assert_eq!(pick(&rows[0], names), json!(["harness", "codex", 1, 0, null, null]));
    assert_eq!(pick(&rows[1], names), json!(["harness", "pi", 2, 2, 1, 3]));
}

#[test]
fn the_users_classes_displace_no_column_of_release_1() {
    let sandbox = sandbox();
    let scan = |format| sandbox.run(&format!("scan clean.jsonl --format {format}")).exits(0);
    let usual = csv(&scan("csv")).remove(0);
    sandbox.write("compaudit.toml", "classes.tokens = 'Tidy'\nneedles = ['[verbs]', 'and']");
    let added = usual.iter().position(|name| name == "version").unwrap();
    let with_classes = csv(&scan("csv")).remove(0);
    assert!(with_classes.starts_with(&usual[..added]) && with_classes.ends_with(&usual[added..]));
    let names = "tokens_before own_tokens_before cited_own_needle:verbs_lost all_before";
    assert_eq!(pick(&json_lines(&scan("jsonl"))[0], names), json!([90_000, 1, 1, 4]));
}

#[test]
fn rows_are_still_written_when_a_store_cannot_be_read() {
    let run = sandbox().pipe("scan --files-from - --format jsonl", "clean.jsonl\0gone.jsonl\0");
    assert_eq!(json_lines(&run.exits(2).complains("gone.jsonl")).len(), 1);
}

#[test]
fn a_scan_in_markdown_has_the_tables_and_the_problems() {
    let sandbox = sandbox();
    let run =
        sandbox.write("notes.txt", "no store").run(&format!("scan {MIXED} --format markdown"));
    insta::assert_snapshot!(versionless(&run.exits(2).stdout));
}

#[test]
fn a_scan_in_markdown_honours_by_cited_and_all() {
    let sandbox = sandbox();
    let scan = |arguments| sandbox.run(&format!("scan {arguments} --format markdown")).exits(0);
    scan("testdata/claude --by trigger")
        .prints("| `manual` | 1<br>1.0/session | 68k | 5/14<br>36% | 5/101<br>5% |");
    scan("testdata/claude --cited").prints("| `path` | 7 | 5  71% |").omits("5/101");
    let long = (0..17).fold(Story::new(), |story, _| story.user("Go on").compact("Going on."));
    sandbox.write("long.jsonl", long.text());
    let rows = |run: crate::sandbox::Run| run.stdout.matches("| pi, boundary").count();
    assert_eq!(rows(scan("long.jsonl").prints("--all lists 2 more")), 15);
    assert_eq!(rows(scan("long.jsonl --all").omits("--all lists")), 17);
}
