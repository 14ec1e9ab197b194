//! When each rule about a summary fires, and when it stays silent.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::{ATOM, SHA, Story, UUID};

const OTHER_SHA: &str = "b12f304d7e8a95c6310f2b7d48e6a1c95370d2ef";
const PATH: &str = "/home/dev/app/services/ledger/src/refund.rs";

fn history() -> Story {
    let url = "https://example.com/wiki/billing/refunds";
    Story::new().shell(
        "list",
        &format!("{ATOM} {UUID} {SHA} {OTHER_SHA} cus_Nf3kQz81LmXw2T {PATH} {url} commits 7c0ffe1"),
    )
}

/// Each finding as `level rule text resolution`.
fn told(boundary: &Value) -> Vec<String> {
    let words = |finding: &Value| {
        ["level", "rule", "text", "resolution"]
            .iter()
            .filter_map(|key| finding[key].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    boundary["findings"].as_array().unwrap().iter().map(words).collect()
}

fn findings(summary: &str) -> Vec<String> {
    told(&history().compact(summary).audit()[0])
}

#[test]
fn an_id_is_cut_at_its_end_start_or_middle() {
    for cut in [
        "atom:f6b7c841…",
        "atom:f6b7c841...",
        "atom:f6b7c8......",
        "9c41d7e2-5b0a…",
        "9C41D7E2…",
        "9c41d7e2-…",
        "9c41…07f5",
        "9c41d7e2...07f5",
        "…4c07f5",
        "2026-01-22-9c41d7e2...",
        "4be91f07...",
        "cus_Nf3kQz…",
        "atom:f6b7c8[...]",
        "9c41d7e2[…]07f5",
    ] {
        assert_eq!(
            findings(&format!("See ({cut}), 然后")),
            [format!("error truncated-id {cut} transcript")]
        );
    }
    assert_eq!(findings("See `atom:f6b7c841`…"), ["error truncated-id atom:f6b7c841… transcript"]);
    assert_eq!(
        findings("In logs/9c41d7e2.../out.txt"),
        ["error truncated-id 9c41d7e2... transcript"]
    );
}

#[test]
fn ellipses_in_prose_code_and_git_ranges_are_harmless() {
    for summary in [
        "git diff 4be91f0...b12f304",
        "git log afb956e...d04e7c1",
        "4be91f0...main and origin/main...b12f304",
        "4be91f0…b12f304",
        "HEAD~3...4be91f0 v1.2.0...4be91f0 4be91f0^...b12f304 4be91f0~1...b12f304",
        "${BASE}...4be91f0 4be91f0...$SHA 4be91f0...@{u} feature-x...b12f304",
        "Ed25519... from 1e10...1e12 or 1.234567e10... {...face2d} f(a, ...b64dec)",
        "in `4be91f0`... and **b12f304**…",
        "f(...args), go test ./..., Waiting... ok...then",
        "commit... and 1...10 and 100000...200000",
        "a dummy: abc123..., 0x04..., deadbeef1...",
        "under /home/dev/app/services/... and https://example.com/...",
        "unknown/.../nothing.rs",
        "#ff00a1...",
        "at 7c0ffe1...",
        "it printed 4be91f07…120 tokens truncated…c3a85d26",
        "commit 4be91f0 and 4be91f07c3a8",
    ] {
        assert_eq!(findings(summary), [""; 0], "{summary}");
    }
    assert_eq!(findings(&format!("{SHA}... {ATOM}… {PATH}...")), [""; 0]);
}

#[test]
fn a_cut_id_resolves_only_if_the_new_context_completes_it() {
    assert_eq!(
        findings(&format!("9c41d7e2… is https://example.com/{UUID}")),
        ["note truncated-id 9c41d7e2… context"]
    );
    assert_eq!(findings("atom:d13d4244…"), ["error truncated-id atom:d13d4244… none"]);
    let in_tail = history().keep().user(ATOM).compact("atom:f6b7c841…").audit();
    assert_eq!(told(&in_tail[0]), ["note truncated-id atom:f6b7c841… context"]);
    let twin = "atom:f6b7c841000a4d7e9b3c5f2816e0d9ab";
    let finding = &history().user(twin).compact("atom:f6b7c841…").audit()[0]["findings"][0];
    assert_eq!(
        (&finding["resolution"], &finding["candidates"]),
        (&json!("ambiguous"), &json!([twin, ATOM]))
    );
}

#[test]
fn a_short_form_in_use_does_not_make_a_cut_id_whole_or_ambiguous() {
    let story = history().shell("open atom:f6b7c841", "no").shell("open atom:f6b7c8413", "no");
    assert_eq!(
        told(&story.compact("atom:f6b7c841…").audit()[0]),
        ["error truncated-id atom:f6b7c841… transcript"]
    );
}

#[test]
fn a_spelling_is_reported_once_with_its_first_place() {
    let boundary = &history()
        .compact("Goal\nFirst atom:f6b7c841… here,\nthen atom:f6b7c841... again")
        .audit()[0];
    assert_eq!(told(boundary).len(), 1);
    let finding = &boundary["findings"][0];
    assert_eq!(finding["excerpt"], json!({"line": 2, "before": "First ", "after": " here,"}));
    assert_eq!([&finding["location"]["line"], &finding["last_seen"][0]["line"]], [4, 3]);
}

#[test]
fn only_what_the_model_wrote_in_the_new_summary_is_checked() {
    let story =
        history().keep().shell("list", "atom:f6b7c841…").compact("Fine.").user("And 9c41d7e2…?");
    assert_eq!(told(&story.audit()[0]), [""; 0]);
}

#[test]
fn ids_are_known_from_earlier_windows_but_not_from_other_branches() {
    let boundaries = history().compact("One.").user("Go on").compact("atom:f6b7c841…").audit();
    assert_eq!(told(&boundaries[1]), ["error truncated-id atom:f6b7c841… transcript"]);
    let branched = Story::new()
        .user("Start")
        .user(ATOM)
        .compact("One.")
        .rewind_to(2)
        .compact("atom:f6b7c841…")
        .audit();
    assert_eq!(told(&branched[1]), ["error truncated-id atom:f6b7c841… none"]);
}

#[test]
fn a_damaged_form_is_used_when_a_later_call_passes_it() {
    let used = |command: &str| {
        history().compact("atom:f6b7c841…").shell(command, "").audit()[0]["findings"][0]["used"]
            .clone()
    };
    assert_eq!(
        [used("open atom:f6b7c841"), used("open 'atom:f6b7c841…'"), used(&format!("open {ATOM}"))],
        [true, true, false]
    );
    let story = history()
        .compact("atom:f6b7c841…")
        .shell("open atom:f6b7c841", "")
        .rewind_to(4)
        .user("Other way");
    assert_eq!(story.audit()[0]["findings"][0]["used_at"]["line"], 5);
}

#[test]
fn an_elided_path_or_url_is_a_warning_unless_it_resolves() {
    for cut in [
        "services/.../refund.rs",
        "~/app/…/refund.rs",
        ".../src/refund.rs",
        "services/ledger/src/ref...",
        "https://example.com/…/refunds",
    ] {
        assert_eq!(
            findings(&format!("Edit `{cut}`.")),
            [format!("warning truncated-path {cut} transcript")]
        );
    }
    let whole_too = findings("services/.../refund.rs is services/ledger/src/refund.rs");
    assert_eq!(whole_too, ["note truncated-path services/.../refund.rs context"]);
}

#[test]
fn the_bare_start_of_a_uuid_or_record_is_a_warning() {
    for bare in [
        "9c41d7e2",
        "9c41d7e2-5b0a",
        &UUID[..35],
        "atom:f6b7c841",
        "atom:f6b7c841329064dd",
        "cus_Nf3kQz81Lm",
    ] {
        assert_eq!(
            findings(&format!("Job {bare}.")),
            [format!("warning bare-prefix {bare} transcript")]
        );
    }
    assert_eq!(findings("Job 9c41d7e, in /tmp/9c41d7e2/out.txt"), [""; 0]);
    assert_eq!(findings(&format!("Job 9c41d7e2, that is {UUID}")), [""; 0]);
}

#[test]
fn a_near_miss_is_altered_and_anything_further_is_invented() {
    let two_off = UUID.replace("9c41", "9d41").replace("07f5", "07f6");
    let diverged = "9c41d7e2-77aa-4c01-9b3e-05f8c2d6a914";
    let three_off = two_off.replace("4f3c", "4f3d");
    assert_eq!(findings(&two_off), [format!("warning altered-id {two_off}")]);
    assert_eq!(findings(diverged), [format!("warning altered-id {diverged}")]);
    assert_eq!(findings("cus_Nf3kQz81LmXw2Z"), ["warning altered-id cus_Nf3kQz81LmXw2Z"]);
    assert_eq!(findings(&three_off), [format!("warning invented-id {three_off}")]);
    assert_eq!(findings("e.g. 550e8400-e29b-41d4-a716-446655440000 at commit 5d20c7b"), [""; 0]);
}

#[test]
fn an_id_that_looks_typed_is_damaged_like_any_other_once_it_is_known() {
    for (summary, rule) in [
        ("a1b2c3d4-e5…", "truncated-id"),
        ("a1b2c3d4", "bare-prefix"),
        ("a1b2c3d4-e5f6-4789-abcd-ef0123456780", "altered-id"),
    ] {
        let story = Story::new().user("Job a1b2c3d4-e5f6-4789-abcd-ef0123456789").compact(summary);
        assert_eq!(story.audit()[0]["findings"][0]["rule"], rule);
    }
}

#[test]
fn time_ordered_ids_that_share_a_clock_are_not_near_misses() {
    let (known, other) =
        ("019a9f42-6c1e-7d3b-8a54-e07c91b2f6d8", "019a9f42-6c1e-7f90-b217-43ad5e8c0b39");
    assert_eq!(
        told(&Story::new().user(known).compact(other).audit()[0]),
        [format!("warning invented-id {other}")]
    );
}

#[test]
fn nothing_is_invented_once_a_record_is_damaged() {
    let text =
        Story::new().user("Hello").compact(UUID).text().replacen('\n', "\n{\"type\":\"mess\n", 1);
    let sandbox = Sandbox::new();
    let report = sandbox
        .write("story.jsonl", text)
        .run("scan story.jsonl --format json")
        .complains("story.jsonl:2")
        .json();
    assert_eq!(told(&report["sessions"][0]["boundaries"][0]), [""; 0]);
}

#[test]
fn a_cut_credential_is_reported_but_never_completed() {
    let audit = |summary: &str| {
        let boundary =
            Story::new().shell("env", &format!("Key: {UUID}")).compact(summary).audit().remove(0);
        assert_eq!(boundary["findings"][0]["candidates"], json!(["[masked]"]));
        told(&boundary)
    };
    assert_eq!(audit("Object 9c41d7e2…"), ["error truncated-id 9c41d7e2… transcript"]);
    assert_eq!(audit("Object 9c41d7e2-5b0a-4f3c…"), ["error truncated-id [masked] transcript"]);
    assert_eq!(audit("The token: 9c41d7e2…"), ["note truncated-id [masked] transcript"]);
}

#[test]
fn an_empty_summary_is_a_warning() {
    assert_eq!(findings(" \n"), ["warning empty-summary"]);
}

#[test]
fn the_third_generation_and_later_get_a_note() {
    let boundaries =
        (0..4).fold(Story::new(), |story, _| story.user("More").compact("So far.")).audit();
    let deep = vec!["note deep-compaction".to_owned()];
    assert_eq!(
        boundaries.iter().map(told).collect::<Vec<_>>(),
        [vec![], vec![], deep.clone(), deep]
    );
}

#[test]
fn an_opaque_summary_gets_a_note_and_loses_nothing_for_certain() {
    let report = Sandbox::with_testdata().run("scan testdata/codex --format json").json();
    let boundary = &report["sessions"][0]["boundaries"][0];
    assert_eq!(told(boundary), ["note opaque-summary"]);
    assert_eq!(
        ["kept", "unknown", "lost"].map(|fate| boundary["survival"]["path"][fate].clone()),
        [4, 4, 0]
    );
    assert_eq!(
        (&report["totals"]["survival"], &report["totals"]["survival_unknown"]),
        (&json!({}), &json!(1))
    );
}

#[test]
fn an_everyday_word_does_not_excuse_a_cut() {
    for summary in [
        "Builds pass: 4be91f07c3…",
        "Renewed the access token: 4be91f07c3…",
        "| new secret | 4be91f07c3… |",
        "It skips -----BEGIN PRIVATE KEY----- lines.\nMerged as 4be91f07c3…",
    ] {
        let sandbox = Story::new().shell("git log", SHA).compact(summary).save();
        sandbox.run("check story.jsonl --reveal").exits(1).prints("4be91f07c3…").prints(SHA);
    }
}

#[test]
fn colour_codes_in_a_summary_neither_hide_a_cut_nor_invent_an_id() {
    let story = || Story::new().shell("jobs", &format!("\x1b[1m{UUID}\x1b[0m"));
    let cut = story().compact("Job \x1b[33m9c41d7e2\x1b[m…").save();
    cut.run("check story.jsonl --reveal").exits(1).prints(UUID);
    assert_eq!(story().compact(&format!("Job {UUID}")).audit()[0]["findings"], json!([]));
}
