//! `compaudit.toml`, and the needles files that it or a flag names.

use serde_json::{Value, json};

use crate::incident::{WHOLE, sandbox};
use crate::sandbox::{Run, Sandbox};
use crate::story::Story;

const LENIENT: &str = "[rules]\ntruncated-id = 'warning'\n";

fn configured(text: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("compaudit.toml", text);
    sandbox
}

fn run_in(sandbox: &Sandbox, folder: &str, arguments: &[&str]) -> Run {
    Run::of(
        sandbox
            .command(arguments)
            .current_dir(sandbox.path(&format!("{folder}/x")).parent().unwrap()),
        "",
    )
}

fn decisions() -> Sandbox {
    Story::new()
        .user("Refund ORD004211 and ORD004212. We use Postgres 16, the café menu and /tmp/a.log.")
        .compact("ORD004211 is refunded. We use Postgres 16.")
        .save()
}

/// Kept and before.
fn kept(sandbox: &Sandbox, flags: &str, class: &str) -> Value {
    let report = sandbox.run(&format!("scan story.jsonl --format json {flags}")).exits(0).json();
    let counts = &report["totals"]["survival"][class];
    json!([counts["kept"], counts["before"]])
}

#[test]
fn the_nearest_file_above_applies_unless_one_is_named() {
    let sandbox = configured(LENIENT);
    let check = ["check", "../../story.jsonl"];
    run_in(&sandbox, "a/b", &check).exits(0).prints("warning[truncated-id]");
    sandbox.write("a/compaudit.toml", "");
    run_in(&sandbox, "a/b", &check).exits(1);
    run_in(&sandbox, "a/b", &[check[0], check[1], "--config", "../../compaudit.toml"]).exits(0);
    sandbox.run("check story.jsonl --config gone.toml").exits(2).complains("gone.toml");
}

#[cfg(unix)]
#[test]
fn a_broken_link_to_the_file_is_an_error() {
    let sandbox = sandbox();
    std::os::unix::fs::symlink("gone.toml", sandbox.path("compaudit.toml")).unwrap();
    sandbox.run("check clean.jsonl").exits(2).complains("compaudit.toml");
}

#[test]
fn a_rule_takes_any_level_or_is_off() {
    for (level, code, found) in [
        ("error", 1, "1 error"),
        ("warning", 0, "1 warning"),
        ("note", 0, "1 note"),
        ("off", 0, "no findings"),
    ] {
        let sandbox = configured(&format!("rules.truncated-id = '{level}'"));
        sandbox.run("check story.jsonl").exits(code).prints(&format!(": {found};"));
    }
}

#[test]
fn each_key_of_the_gate_changes_the_verdict() {
    for (key, paths, without, with) in [
        ("fail-on = 'warning'", "empty.jsonl", 0, 1),
        ("fail-on-unknown = true", "testdata/codex", 0, 1),
        ("allow-empty = true", "clean.jsonl --since 2100-01-01", 2, 0),
        ("accept-recoverable = true", "story.jsonl", 1, 0),
        ("min-survival.path = 75", "clean.jsonl", 0, 1),
        ("ignore = ['^atom:']", "story.jsonl", 1, 0),
    ] {
        let sandbox = sandbox();
        sandbox.run(&format!("check {paths}")).exits(without);
        sandbox.write("compaudit.toml", key).run(&format!("check {paths}")).exits(with);
    }
}

#[test]
fn flags_override_the_file() {
    let sandbox = configured(&format!("fail-on = 'warning'\nmin-survival.path = 75\n{LENIENT}"));
    sandbox.run("check story.jsonl").exits(1);
    sandbox.run("check story.jsonl --fail-on error").exits(0);
    sandbox.run("check story.jsonl --fail-on error --deny truncated-id").exits(1);
    sandbox.run("check clean.jsonl --min-survival path=50").exits(0);
}

#[test]
fn paths_are_relative_to_the_file() {
    let sandbox = sandbox();
    sandbox.write("ci/ids.md", WHOLE).write("ci/known.toml", "known-ids = ['ids.md']");
    sandbox.run("check story.jsonl --config ci/known.toml").exits(0);
    sandbox.write("ci/repo.toml", "repo = 'gone'");
    sandbox.run("check story.jsonl --config ci/repo.toml").exits(2).complains("gone");
    sandbox.write("ci/base.toml", "baseline = 'base.json'");
    sandbox.run("check story.jsonl --config ci/base.toml --write-baseline ci/base.json").exits(0);
    sandbox.run("check story.jsonl --config ci/base.toml").exits(0).prints("1 in the baseline");
}

#[test]
fn a_class_of_ones_own_is_counted_and_can_have_a_minimum() {
    let sandbox = decisions();
    sandbox.write("compaudit.toml", "classes.order = 'ORD\\d{6}'\nmin-survival.order = 100");
    assert_eq!(kept(&sandbox, "", "order"), json!([1, 2]));
    sandbox.run("check story.jsonl").exits(1).prints("kept 1/2");
}

#[test]
fn an_ignored_identifier_is_not_counted() {
    let sandbox = decisions();
    assert_eq!(kept(&sandbox, "", "path"), json!([0, 1]));
    assert_eq!(
        kept(sandbox.write("compaudit.toml", "ignore = ['^/tmp/']"), "", "path"),
        json!([0, 0])
    );
}

#[test]
fn needles_from_the_file_and_from_flags_add_up() {
    let sandbox = decisions();
    sandbox.write("compaudit.toml", "needles = ['use Postgres 16']\nneedle-files = ['a.txt']");
    sandbox.write("a.txt", "café menu").write("b.txt", "Refund");
    assert_eq!(kept(&sandbox, "--needles b.txt", "needle"), json!([1, 3]));
}

#[test]
fn a_needles_file_reads_the_same_however_it_was_saved() {
    let (sandbox, text) = (decisions(), "Refund\n[decisions]\n use Postgres 16 \n\ncafé menu\n");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ends = ["\n", "\r\n", "\r"].map(|end| text.replace('\n', end).into_bytes());
    for bytes in ends.into_iter().chain([utf16, format!("\u{feff}{text}").into_bytes()]) {
        sandbox.write("n.txt", bytes);
        assert_eq!(kept(&sandbox, "--needles n.txt", "needle:decisions"), json!([1, 2]));
    }
}

#[test]
fn a_needle_that_would_silently_never_match_is_refused() {
    let sandbox = decisions();
    for (needle, cause) in [
        (&b"caf\xe9 menu"[..], "not valid UTF-8"),
        ("cafe\u{301} menu".as_bytes(), "the needle holds an accent"),
        ("café\u{a0}menu".as_bytes(), "the needle holds a no-break space (U+00A0)"),
        (b"\x1b[1mmenu", "the needle holds an invisible character"),
    ] {
        sandbox.write("n.txt", [b"Refund\n", needle].concat());
        let run = sandbox.run("check story.jsonl --needles n.txt");
        run.exits(2).complains(&format!("n.txt:2: {cause}"));
    }
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let sandbox = sandbox();
    for (text, cause) in [
        (&b"fail_on = 'note'"[..], "unknown field `fail_on`"),
        (b"skills.deploy.requires = []", "unknown field `requires`"),
        (b"fail-on = 'fatal'", "unknown variant `fatal`"),
        (
            b"rules.truncated_id = 'off'",
            "unknown rule `truncated_id`; did you mean `truncated-id`?",
        ),
        (b"rules.truncated-id = 'loud'", "unknown variant `loud`"),
        (b"classes.order = 'ORD('", "regex parse error"),
        (b"classes.path = 'x'", "`path` cannot name a class"),
        (br#"classes.order = "\bORD""#, r"`\b` in double quotes is a backspace"),
        (b"ignore = ['^/tmp/|']", "the pattern matches an empty text"),
        (b"min-survival.needle = 100", "unknown class `needle`"),
        (b"min-survival.path = 150", "the minimum for `path` must be from 0 to 100"),
        (b"needles = ['caf\xe9']", "not valid UTF-8"),
    ] {
        sandbox.write("compaudit.toml", [b"# Team settings\r\n\r\n", text].concat());
        for command in ["check clean.jsonl", "scan clean.jsonl"] {
            sandbox.run(command).exits(2).complains(&format!("compaudit.toml:3: {cause}"));
        }
    }
}

#[test]
fn the_documented_example_is_accepted() {
    let page = include_str!("../../docs/configuration.md");
    let example = page.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let sandbox = configured(example);
    sandbox.write("needles.txt", "[decisions]\nuse Postgres 16").write("PROGRESS.md", WHOLE);
    sandbox.write("compaudit-baseline.json", r#"{"version": 1, "fingerprints": []}"#);
    sandbox.run("check story.jsonl").exits(0).prints("passed: 1 note");
}

#[test]
fn counts_only_hides_the_name_of_a_group_of_needles() {
    let sandbox = Story::new().user("Keep the vault shut.").compact("Fine.").save();
    sandbox.write("needles.txt", "[merger-with-acme]\nthe vault\n");
    let formats = ["table", "json", "jsonl", "csv", "markdown", "html"]
        .map(|format| format!("scan --format {format}"));
    for command in formats.iter().map(String::as_str).chain([
        "show",
        "show --format json",
        "check --format json",
    ]) {
        let run =
            sandbox.run(&format!("{command} story.jsonl --needles needles.txt --counts-only"));
        let run = run.exits(0).omits("merger");
        assert!(run.stdout.contains("needle:1") || run.stdout.contains("needle_1"), "{command}");
    }
}
