//! `--write-baseline` and `--baseline`.

use crate::incident::{CHECK_FORMATS, CUT, cut_id, sandbox};
use crate::sandbox::Sandbox;

const NEW_CUT: &str = "9c41d7e2…";

/// With the finding of `story.jsonl` accepted in `base.json`.
fn accepted() -> Sandbox {
    let sandbox = sandbox();
    sandbox
        .run("check story.jsonl --write-baseline base.json")
        .exits(0)
        .complains("wrote 1 finding");
    sandbox
}

#[test]
fn an_accepted_finding_is_counted_but_not_shown_in_any_format() {
    let sandbox = accepted();
    for format in CHECK_FORMATS {
        let arguments = format!("check story.jsonl --baseline base.json --format {format}");
        let run = sandbox.run(&arguments).exits(0).omits(CUT);
        assert!((run.stdout + &run.stderr).contains("no findings, 1 in the baseline"), "{format}");
    }
}

#[test]
fn a_baseline_holds_only_its_version_and_fingerprints() {
    insta::assert_snapshot!(accepted().read("base.json"));
}

#[test]
fn a_baseline_survives_a_transcript_that_moved_and_whose_lines_shifted() {
    let sandbox = accepted();
    sandbox.write("archive/renamed.log", cut_id().text().replace('\n', "\r\n\r\n"));
    sandbox
        .run("check archive/renamed.log --baseline base.json")
        .exits(0)
        .prints("1 in the baseline");
}

#[test]
fn a_grown_transcript_fails_only_on_what_is_new() {
    let sandbox = accepted();
    let check = || sandbox.run("check story.jsonl --baseline base.json");
    let grown = || cut_id().user("Go on").compact("Nothing to cite.");
    sandbox.write("story.jsonl", grown().text());
    check().exits(0).prints("1 in the baseline; 2 summaries checked");
    sandbox.write("story.jsonl", grown().user("And on").compact(NEW_CUT).text());
    check().exits(1).prints(NEW_CUT).omits(CUT);
}

#[test]
fn the_same_cut_in_a_later_summary_or_another_session_is_new() {
    let sandbox = accepted();
    sandbox.write("story.jsonl", cut_id().compact(CUT).text());
    sandbox
        .run("check story.jsonl --baseline base.json")
        .exits(1)
        .prints("1 error, 1 in the baseline");
    sandbox.write("other.jsonl", cut_id().text().replace("story", "other"));
    sandbox.run("check other.jsonl --baseline base.json").exits(1);
}

#[test]
fn a_baseline_survives_an_edit_to_a_text() {
    let sandbox = Sandbox::new();
    sandbox.write("note.md", CUT).run("check --write-baseline base.json --text note.md").exits(0);
    sandbox.write("note.md", format!("# Hand-off\n\nProof: {CUT}\n"));
    sandbox.run("check --baseline base.json --text note.md").exits(0).prints("1 in the baseline");
}

/// Teams keep such files for years. If this fails, raise the version; never edit the file.
#[test]
fn a_version_1_baseline_keeps_matching_in_every_harness() {
    let sandbox = Sandbox::with_testdata();
    sandbox.write("base.json", include_str!("baseline-v1.json"));
    // The file holds the findings of these samples, under a minimum that no summary meets.
    let stores = ["claude", "codex", "fx", "grok", "mirror", "opencode", "pi"];
    let stores = stores.map(|harness| format!("testdata/{harness}")).join(" ");
    let check =
        format!("check {stores} --min-survival path=100 --baseline base.json --format json");
    let gate = sandbox.run(&check).exits(0).json()["gate"].take();
    let listed: serde_json::Value = serde_json::from_str(&sandbox.read("base.json")).unwrap();
    assert_eq!(gate["baselined"], listed["fingerprints"].as_array().unwrap().len());
}

#[test]
fn a_baseline_that_cannot_be_trusted_is_refused() {
    let sandbox = sandbox();
    let check = || sandbox.run("check clean.jsonl --baseline base.json").exits(2);
    check().complains("base.json");
    for (text, cause) in [
        (r#"{"version": 2, "findings": {}}"#, "a baseline of version 2"),
        (r#"{"version": 1}"#, "not a baseline"),
        (r#"{"version": 1, "fingerprints": ["0a1b"]}"#, "`0a1b` is not a fingerprint"),
        ("", "not a baseline"),
    ] {
        sandbox.write("base.json", text);
        check().complains(cause);
    }
}

#[test]
fn writing_again_drops_what_is_fixed() {
    let sandbox = accepted();
    sandbox.run("check clean.jsonl --write-baseline base.json").exits(0);
    sandbox.run("check story.jsonl --baseline base.json").exits(1);
}

#[test]
fn an_incomplete_check_leaves_the_baseline_alone() {
    let sandbox = accepted();
    let before = sandbox.read("base.json");
    let run = sandbox.run("check clean.jsonl gone.jsonl --write-baseline base.json");
    run.exits(2).complains("base.json: not written");
    assert_eq!(sandbox.read("base.json"), before);
}

#[test]
fn a_transcript_is_never_overwritten_by_a_baseline() {
    let sandbox = sandbox();
    sandbox
        .run("check --write-baseline story.jsonl clean.jsonl")
        .exits(2)
        .complains("not overwritten");
    assert_eq!(sandbox.read("story.jsonl"), cut_id().text());
}

#[test]
fn a_dash_does_not_become_the_name_of_a_baseline() {
    sandbox().run("check clean.jsonl --write-baseline -").exits(2).complains("name a file");
}
