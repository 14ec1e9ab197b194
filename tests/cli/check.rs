//! `compaudit check`: what passes, what fails and what is incomplete.

use std::process::Command;

use serde_json::{Value, json};

use crate::incident::{CHECK_FORMATS, CUT, WHOLE, sandbox};
use crate::sandbox::{Run, Sandbox};
use crate::story::Story;

/// The level and resolution of the first finding.
fn first_finding(run: &Run) -> [Value; 2] {
    let finding = &run.json()["sessions"][0]["boundaries"][0]["findings"][0];
    [finding["level"].clone(), finding["resolution"].clone()]
}

#[test]
fn a_cut_id_fails_with_its_places() {
    insta::assert_snapshot!(sandbox().run("check story.jsonl").exits(1).stdout);
}

#[test]
fn reveal_adds_the_whole_id_and_the_line_around_the_cut() {
    insta::assert_snapshot!(sandbox().run("check story.jsonl --reveal").exits(1).stdout);
}

#[test]
fn every_format_has_the_same_status_and_ends_with_the_verdict() {
    let cases = [
        ("clean.jsonl", 0, "passed: no findings; 1 summary checked, 0 could not be checked"),
        ("testdata/codex", 0, "passed: 1 note; 0 summaries checked, 1 could not be checked"),
        ("story.jsonl", 1, "failed: 1 error; 1 summary checked, 0 could not be checked"),
        (
            "story.jsonl gone.jsonl",
            2,
            "incomplete: 1 error; 1 summary checked, 0 could not be checked; 1 file not read",
        ),
    ];
    let sandbox = sandbox();
    for (paths, code, verdict) in cases {
        for format in CHECK_FORMATS {
            let run = sandbox.run(&format!("check {paths} --format {format}")).exits(code);
            let is_document = ["json", "sarif", "junit"].contains(&format);
            let stream = if is_document { run.stderr } else { run.stdout };
            assert_eq!(stream.lines().last(), Some(verdict), "{format}");
        }
    }
}

#[test]
fn fail_on_sets_the_lowest_level_that_fails() {
    let sandbox = sandbox();
    sandbox.run("check empty.jsonl").exits(0).prints("warning[empty-summary]");
    sandbox.run("check empty.jsonl --fail-on warning").exits(1);
    sandbox.run("check testdata/codex --fail-on warning").exits(0).omits("note[opaque-summary]");
    sandbox.run("check testdata/codex --fail-on note").exits(1).prints("note[opaque-summary]");
}

#[test]
fn deny_makes_an_error_and_allow_turns_a_rule_off() {
    let sandbox = sandbox();
    sandbox.run("check empty.jsonl --deny empty-summary").exits(1).prints("error[empty-summary]");
    sandbox.run("check story.jsonl --allow truncated-id").exits(0).prints("passed: no findings");
    sandbox
        .run("check story.jsonl --deny bare-prefix --allow bare-prefix")
        .exits(2)
        .complains("both");
    sandbox.run("check story.jsonl --allow truncated_id").exits(2).complains("mean `truncated-id`");
}

#[test]
fn finding_no_session_passes_only_with_allow_empty() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/readme.txt", "nothing yet");
    sandbox.run("check logs").exits(2).complains("no session found");
    sandbox.run("check logs --allow-empty").exits(0).prints("0 summaries checked");
    sandbox.run("check misspelt --allow-empty").exits(2).complains("misspelt");
}

#[test]
fn a_session_that_was_never_compacted_passes() {
    Story::new().user("Hello").save().run("check story.jsonl").exits(0);
}

#[test]
fn min_survival_fails_below_the_share_and_passes_at_it() {
    let sandbox = sandbox();
    sandbox.run("check clean.jsonl --min-survival path=50").exits(0).omits("tested nothing");
    sandbox.run("check clean.jsonl --min-survival path=51%").exits(1).prints("kept 1/2");
    sandbox.run("check clean.jsonl --min-survival url=90").exits(0).complains("tested nothing");
    sandbox.run("check clean.jsonl --min-survival paths=5").exits(2).complains("mean `path`");
    for wrong in ["path=101", "path=-1", "path=NaN", "path"] {
        sandbox.run(&format!("check clean.jsonl --min-survival {wrong}")).exits(2);
    }
}

#[test]
fn what_cannot_be_checked_fails_only_with_fail_on_unknown() {
    let sandbox = sandbox();
    sandbox.run("check testdata/codex --min-survival path=100").exits(0);
    sandbox.run("check testdata/codex --fail-on-unknown").exits(1);
    sandbox.run("check testdata/codex --fail-on-unknown --allow opaque-summary").exits(1);
    sandbox.run("check clean.jsonl --fail-on-unknown").exits(0);
}

#[test]
fn a_missing_checkpoint_does_not_pass() {
    let sandbox = sandbox();
    let session =
        "testdata/grok/sessions/%2Fhome%2Fdev%2Ftileserver/01a21f3c-6b7e-7c41-9d52-8e0f4a6b13c7";
    sandbox.run("check testdata/grok").exits(0);
    std::fs::remove_dir_all(sandbox.path(&format!("{session}/compaction_checkpoints"))).unwrap();
    sandbox.run("check testdata/grok").exits(2).prints("incomplete").complains("checkpoint");
}

#[test]
fn a_known_id_resolves_a_cut_one_only_if_it_alone_fits() {
    let sandbox = sandbox();
    let check = || sandbox.run("check story.jsonl --known-ids progress.md --format json");
    check().exits(2).complains("progress.md");
    sandbox.write("progress.md", format!("- [x] cited {WHOLE}\n"));
    assert_eq!(first_finding(&check().exits(0)), ["note", "external"]);
    sandbox.write("progress.md", format!("{WHOLE}\natom:b84e17d30e5d47a2b9c1d83f6a70e254\n"));
    assert_eq!(first_finding(&check().exits(1))[0], "error");
}

#[test]
fn accept_recoverable_lets_the_transcript_resolve_a_cut_id() {
    let run = sandbox().run("check story.jsonl --accept-recoverable --format json").exits(0);
    assert_eq!(first_finding(&run), ["note", "transcript"]);
}

#[test]
fn an_object_of_the_repository_resolves_a_cut_hash() {
    // The name that git gives to a file that holds this.
    let (contents, object) = ("hello\n", "ce013625030ba8dba906f756967f9e9ca394464a");
    let sandbox = Story::new().user("Ship it").compact(&format!("At {}…", &object[..9])).save();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        git.args(arguments).current_dir(sandbox.path("")).output()
    };
    match git(&["init", "app"]) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            return eprintln!("skipped: --repo needs git, which is not on the PATH");
        }
        result => assert!(result.unwrap().status.success()),
    }
    let check = || sandbox.run("check story.jsonl --repo app --format json");
    assert_eq!(first_finding(&check().exits(1)), ["error", "none"]);
    sandbox.write("app/greeting", contents);
    assert!(git(&["-C", "app", "add", "greeting"]).unwrap().status.success());
    assert_eq!(first_finding(&check().exits(0)), ["note", "external"]);
    sandbox.pipe("check --text - --repo app", format!("Fixed in {}...", &object[..9])).exits(0);
    sandbox.run("check story.jsonl --repo nowhere").exits(2).complains("nowhere");
}

#[test]
fn a_text_on_stdin_is_checked_line_by_line() {
    let run = Sandbox::new().pipe("check --text -", format!("# Hand-off\n\nProof: {CUT}\n"));
    run.exits(1).prints("<stdin>:3").prints("1 text checked");
}

#[test]
fn a_text_resolves_against_itself_and_known_ids() {
    let sandbox = Sandbox::new();
    sandbox.write("both.md", format!("{CUT} is {WHOLE}")).write("cut.md", CUT).write("ids", WHOLE);
    let check = |arguments| sandbox.run(&format!("check --format json {arguments}"));
    assert_eq!(first_finding(&check("--text both.md").exits(0)), ["note", "context"]);
    assert_eq!(first_finding(&check("--text cut.md").exits(1)), ["error", "none"]);
    assert_eq!(
        first_finding(&check("--known-ids ids --text cut.md").exits(0)),
        ["note", "external"]
    );
    assert_eq!(check("--text both.md cut.md").exits(1).json()["gate"]["checked"], 2);
}

#[test]
fn transcripts_only_supply_candidates_to_a_text() {
    let sandbox = sandbox();
    sandbox.write("note.md", CUT).write("fine.md", "All done.");
    let report =
        sandbox.run("check story.jsonl --reveal --format json --text note.md").exits(1).json();
    let finding = &report["sessions"][0]["boundaries"][0]["findings"][0];
    assert_eq!(finding["candidates"], json!([WHOLE]));
    assert_eq!(finding["last_seen"], json!([{"source": "story.jsonl", "line": 4}]));
    sandbox.run("check story.jsonl --accept-recoverable --text note.md").exits(0);
    sandbox.run("check story.jsonl --text fine.md").exits(0);
    sandbox.run("check gone.jsonl --text fine.md").exits(2).complains("gone.jsonl");
}

#[test]
fn ordinary_and_empty_texts_raise_nothing() {
    let prose = "Waiting... see afb956e...b12f304, `go test ./...`, f(...args) and abc123...\n\
                 New run 9c41d7e2-5b0a-4f6e-8d13-7a2c90e4b1f8.";
    for text in [prose, ""] {
        let run = Sandbox::new().pipe("check --fail-on note --fail-on-unknown --text -", text);
        run.exits(0).prints("no findings");
    }
}

#[test]
fn a_text_that_cannot_be_read_wins_over_a_finding() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.md", CUT).run("check --text cut.md gone.md").exits(2).prints(CUT);
}

#[test]
fn a_minimum_cannot_be_asked_of_a_text() {
    Sandbox::new().run("check --min-survival path=5 --text -").exits(2).complains("--min-survival");
}

#[test]
fn another_reader_of_stdin_cannot_leave_the_text_empty() {
    Sandbox::new().pipe("check --known-ids - --text -", CUT).exits(2).complains("given twice");
}

#[test]
fn a_text_in_a_windows_code_page_does_not_pass_quietly() {
    let run = Sandbox::new().pipe("check --format github --text -", b"atom:b84e17d3\x85");
    run.exits(0).prints("::warning").complains("not UTF-8");
}
