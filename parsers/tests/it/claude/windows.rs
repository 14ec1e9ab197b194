//! What is before and after a compaction.

use compaudit_parsers::{Depth, Fidelity, Kind, Previous, Trigger};
use serde_json::json;

use super::log::{Log, followed};
use crate::scratch::{texts, windows};

fn two_turns() -> Log {
    Log::new().user("u1").reply("a1").user("u2").reply("a2")
}

#[test]
fn after_is_the_first_request_below_the_boundary() {
    let session = two_turns().compact("S").user("u3").reply("a3").user("u4").read();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["u1", "a1", "u2", "a2"]);
    assert_eq!(after, ["S", "u3"]);
    assert_eq!(texts(&session, &session.live), ["S", "u3", "a3", "u4"]);
    assert_eq!((session.head, &session.boundaries[0].fidelity), (Some(0), &Fidelity::Exact));
}

#[test]
fn a_history_that_ends_in_a_hooks_unstored_row_is_exact_if_the_boundary_lists_that_row() {
    for (all, is_exact) in [(json!(["a2", "progress"]), true), (json!(["a2"]), false)] {
        let log = two_turns().under("progress").boundary("B").keeping("S", &["a2"]);
        let session =
            log.about(json!({"preservedMessages": {"allUuids": all}})).summary("S").read();
        assert_eq!(windows(&session, 0).0, ["u1", "a1", "u2", "a2"]);
        assert_eq!(session.boundaries[0].fidelity == Fidelity::Exact, is_exact);
    }
}

#[test]
fn a_boundary_carries_its_trigger_sizes_and_model() {
    let about = json!({"trigger": "manual", "preTokens": 900, "postTokens": 40});
    let session = two_turns().boundary("B").about(about).summary("S").read();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Summary, Trigger::Manual));
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(40)));
    assert_eq!((boundary.model.as_deref(), boundary.previous), (Some("opus"), Previous::None));
}

#[test]
fn sizes_that_a_boundary_lacks_come_from_the_requests_beside_it() {
    let session = two_turns().tokens(800).compact("S").reply("a3").tokens(50).read();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(800), Some(50)));
}

#[test]
fn kept_rows_follow_the_summary_even_when_it_is_not_the_next_row() {
    let log = two_turns().boundary("B").keeping("S", &["u2", "a2"]);
    let session =
        log.rendered(json!({"type": "instructions"}), "rules").summary("S").user("u3").read();
    assert_eq!(windows(&session, 0).1, ["rules", "S", "u2", "a2", "u3"]);
    let boundary = &session.boundaries[0];
    let last = boundary.before.as_ref().unwrap().iter().next_back().unwrap();
    assert!(boundary.after.iter().any(|id| id == last));
}

#[test]
fn a_segment_keeps_the_rows_from_its_head_to_its_tail() {
    let segment = json!({"headUuid": "a1", "anchorUuid": "S", "tailUuid": "a2"});
    let log = two_turns().boundary("B").about(json!({"preservedSegment": segment})).summary("S");
    assert_eq!(windows(&log.read(), 0).1, ["S", "a1", "u2", "a2"]);
}

#[test]
fn the_next_window_starts_with_what_the_last_boundary_left() {
    let log = two_turns().boundary("B").keeping("S1", &["a2"]).summary("S1");
    let session = log.user("u3").reply("a3").compact("S2").read();
    assert_eq!(windows(&session, 1).0, ["S1", "a2", "u3", "a3"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn a_summary_up_to_a_prompt_has_the_whole_history_before_it() {
    let log = two_turns().under("a1").boundary("B").about(json!({"messagesSummarized": 2}));
    let (before, after) = windows(&log.keeping("S", &["u2", "a2"]).summary("S").read(), 0);
    assert_eq!(before, ["u1", "a1", "u2", "a2"]);
    assert_eq!(after, ["S", "u2", "a2"]);
}

#[test]
fn a_summary_from_a_prompt_keeps_all_before_it_with_the_earlier_summary() {
    let listed = json!({"preservedMessages":
        {"anchorUuid": "B2", "uuids": ["before S1", "S1", "u3", "a3"]}});
    let segment = json!({"preservedSegment":
        {"anchorUuid": "B2", "headUuid": "before S1", "tailUuid": "a3"}});
    for kept in [listed, segment] {
        let log = two_turns().compact("S1").user("u3").reply("a3").user("u4").reply("a4");
        let log =
            log.under("a3").boundary("B2").about(json!({"messagesSummarized": 2})).about(kept);
        let (before, after) = windows(&log.summary("S2").read(), 1);
        assert_eq!(before, ["S1", "u3", "a3", "u4", "a4"]);
        assert_eq!(after, ["S1", "u3", "a3", "S2"]);
    }
}

#[test]
fn every_result_of_parallel_calls_is_context_with_what_accompanies_it() {
    let log = Log::new().user("u").call("c1").call("c2").joining("c1").result("c1", "r1");
    let log = log.rendered(json!({"type": "hook_additional_context", "toolUseID": "c1"}), "hook");
    let log = log.under("r1").meta("note").with(json!({"sourceToolUseID": "c1"}));
    let session = log.result("c2", "r2").compact("S").read();
    assert_eq!(windows(&session, 0).0, ["u", "run: c1", "run: c2", "r1", "hook", "note", "r2"]);
}

#[test]
fn an_api_error_is_neither_context_nor_the_next_request() {
    let log = two_turns().compact("S").user("u3").reply("Overloaded");
    let log = log.with(json!({"isApiErrorMessage": true, "message": {"model": "<synthetic>"}}));
    assert_eq!(windows(&log.user("again").reply("a3").read(), 0).1, ["S", "u3", "again"]);
}

#[test]
fn each_window_has_the_system_prompt_of_its_time() {
    let prompt = |text| json!({"type": "prompt_snapshot", "systemPrompt": [text, "Be kind."]});
    let log = Log::new().user("u").attachment(prompt("old")).reply("a").compact("S");
    let (before, after) = windows(&log.attachment(prompt("new")).reply("b").read(), 0);
    assert_eq!(before, ["old\nBe kind.", "u", "a"]);
    assert_eq!(after, ["new\nBe kind.", "S"]);
}

#[test]
fn progress_lines_pass_the_chain_on_and_add_no_text() {
    let data = json!({"data": {"message": {"content": "inner"}}, "message": "of any shape"});
    let session =
        Log::new().user("u").row("progress", "p").with(data).reply("a").compact("S").read();
    assert_eq!(windows(&session, 0).0, ["u", "a"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn a_summary_row_on_its_own_is_a_boundary() {
    let session = two_turns().root().summary("S").user("u3").reply("a3").read();
    let (before, after) = windows(&session, 0);
    assert_eq!((before.len(), after), (4, vec!["S".to_owned(), "u3".to_owned()]));
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Summary, Trigger::Unknown));
}

#[test]
fn a_boundary_whose_summary_is_not_on_disk_is_opaque() {
    assert_eq!(two_turns().boundary("B").read().boundaries[0].kind, Kind::Opaque);
}

#[test]
fn a_title_a_failed_command_and_talk_of_compaction_are_no_boundary() {
    let failed = json!({"subtype": "local_command", "commandRun": {"command": "compact"},
        "content": "<local-command-stderr>Error during compaction</local-command-stderr>"});
    let log = Log::new().line(json!({"type": "summary", "summary": "Fix login", "leafUuid": "x"}));
    let log = log.user(r#"What is {"subtype":"compact_boundary","isCompactSummary":true}?"#);
    assert!(log.row("system", "failed").with(failed).read().boundaries.is_empty());
}

#[test]
fn usage_has_each_request_of_the_live_branch_once() {
    let log = Log::new().user("u1").reply("a1").tokens(10).call("c").joining("a1").tokens(10);
    let log = log.result("c", "r").user("abandoned").reply("gone").tokens(99);
    let session = log.under("r").reply("a2").tokens(20).compact("S").reply("a3").tokens(5).read();
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(10, None), (20, None), (5, Some(0))]);
}

#[test]
fn a_file_without_attachments_may_have_had_five_files_put_back() {
    let unrecorded = |log: Log| log.compact("gist").read().boundaries[0].unrecorded_files;
    assert_eq!(unrecorded(Log::new().user("go")), 5);
    assert_eq!(unrecorded(Log::new().user("go").attachment(json!({"type": "date"}))), 0);
}

#[test]
fn the_release_is_the_one_that_compacted() {
    let on = |log: Log, release| log.all(json!({"version": release}));
    let log = on(on(Log::new().user("go"), "2.1.400").compact("gist"), "2.1.401").user("more");
    assert_eq!(log.read().version.as_deref(), Some("2.1.400"));
}

#[test]
fn a_compaction_by_the_server_is_a_boundary_before_its_reply() {
    for (stored, kind, after) in [("", Kind::Opaque, &[][..]), ("gist", Kind::Summary, &["gist"])] {
        let log =
            Log::new().user("ask").block("b", json!({"type": "compaction", "content": stored}));
        let scratch = log.reply("answer").joining("b").stored();
        let session =
            &crate::scratch::read(&scratch.path(super::log::FILE), Depth::Boundaries).0[0];
        assert_eq!(session.boundaries[0].kind, kind);
        assert_eq!(windows(session, 0).0, ["ask"]);
        assert_eq!(windows(session, 0).1, after);
        assert_eq!(followed(session, 0), [["answer"]]);
        assert!(!session.boundaries[0].unrecorded_reinjection);
    }
}

#[test]
fn a_compact_command_that_failed_is_noted_in_either_form() {
    let error = "<local-command-stderr>Error: Error during compaction: 529</local-command-stderr>";
    let newer = json!({"subtype": "local_command", "content": error});
    let scratch = Log::new().user(error).row("system", "s").with(newer).stored();
    let session = &crate::scratch::read(&scratch.path(super::log::FILE), Depth::Boundaries).0[0];
    assert_eq!((session.failed_attempts.len(), session.boundaries.len()), (2, 0));
}

#[test]
fn a_release_that_stores_only_some_attachments_does_not_show_what_was_put_back() {
    let is_unrecorded = |release: &str, kind: &str| {
        let log = Log::new().all(json!({"version": release})).user("ask").compact("gist");
        let later = log.attachment(json!({"type": kind})).all(json!({"version": "2.1.120"}));
        later.attachment(json!({"type": "file"})).read().boundaries[0].unrecorded_reinjection
    };
    assert!(is_unrecorded("2.1.91", "deferred_tools_delta"));
    assert!(!is_unrecorded("2.1.91", "invoked_skills"));
    assert!(!is_unrecorded("2.1.116", "deferred_tools_delta"));
}
