//! What is on either side of a compression.

use compaudit_parsers::{Fidelity, Kind, Previous, Role, Trigger};
use serde_json::json;

use super::*;
use crate::scratch::{texts, texts_where, windows};

#[test]
fn after_holds_the_summary_without_its_instruction_and_the_next_prompt() {
    let session = one_turn().compress("manual", "sum", &[]).user("two").reply("second").session();
    assert_eq!(
        windows(&session, 0),
        (vec!["one".into(), "first".into()], vec!["sum".into(), "two".into()])
    );
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Summary, Trigger::Manual));
    assert_eq!(boundary.fidelity, Fidelity::Exact);
}

#[test]
fn the_prompt_that_set_a_compression_off_is_sent_once_unless_the_model_refused_it() {
    let after = |log: Log| windows(&log.reply("second").session(), 0).1;
    let log = || one_turn().user("two");
    let error = json!({"uiEvent": {"event.name": "qwen-code.api_error"}});
    assert_eq!(
        after(log().compress("token_limit", "sum", &[said("user", text("two"))])),
        ["sum", "two"]
    );
    assert_eq!(after(log().compress("token_limit", "sum", &[])), ["sum", "two"]);
    assert_eq!(
        after(log().system("ui_telemetry", error).compress("token_limit", "sum", &[])),
        ["sum"]
    );
    assert_eq!(after(log().compress("manual", "sum", &[])), ["sum"]);
}

#[test]
fn an_open_call_stays_with_its_result() {
    let open = said("model", call("c", "search", json!({"q": "a"})));
    let log = one_turn().tool("search", json!({"q": "a"}), "found");
    let session = log.compress("token_limit", "sum", &[open]).session();
    assert_eq!(windows(&session, 0).1, ["sum", "q: a", "found"]);
}

#[test]
fn a_fast_compression_is_a_prune_even_under_an_earlier_summary() {
    let log = one_turn().compress("manual", "sum", &[]).tool("search", json!({"q": "a"}), "found");
    let cleared = [
        said("model", call("c", "search", json!({"q": "a"}))),
        said("user", response("c", "[Old tool result content cleared]")),
    ];
    let session = log.compress("manual", "sum", &cleared).session();
    assert_eq!(session.boundaries[1].kind, Kind::Prune);
    assert_eq!(windows(&session, 1).1, ["sum", "q: a"]);
}

#[test]
fn a_summary_with_no_instruction_is_known_by_its_answer() {
    let history = [said("user", text("sum")), said("model", text(ACKNOWLEDGEMENT))];
    let session =
        one_turn().system("chat_compression", json!({"compressedHistory": history})).session();
    let boundary = &session.boundaries[0];
    assert_eq!(texts_where(&session, &boundary.after, |role| *role == Role::Summary), ["sum"]);
    assert_eq!(boundary.trigger, Trigger::Unknown);
}

#[test]
fn the_next_real_size_is_preferred_to_the_estimate() {
    let log = one_turn().compress("manual", "sum", &[]);
    let sizes = |log: &Log| {
        log.session().boundaries.iter().map(|b| (b.tokens_before, b.tokens_after)).next()
    };
    assert_eq!(sizes(&log), Some((Some(900), Some(700))));
    let log = log.reply("second").with("usageMetadata", json!({"promptTokenCount": 100}));
    assert_eq!(sizes(&log), Some((Some(900), Some(100))));
}

#[test]
fn a_rewind_starts_a_branch_and_a_compression_that_it_undid_still_counts() {
    let log = one_turn().user("undone").reply("gone").compress("manual", "left", &[]).rewind("2");
    assert_eq!(log.session().head, None);
    let session = log.user("other").reply("ok").compress("manual", "live", &[]).session();
    assert_eq!(windows(&session, 1).0, ["one", "first", "other", "ok"]);
    assert_eq!((session.boundaries[1].previous, session.head), (Previous::None, Some(1)));
    assert_eq!(texts(&session, &session.live), ["live"]);
}

#[test]
fn a_pause_or_large_results_leave_a_window_and_its_skill_in_doubt() {
    let body = "Base directory for this skill: /app/deploy\nGo slowly.";
    let loaded =
        || Log::default().user("one").tool("skill", json!({"skill": "deploy"}), body).reply("ok");
    let large = || loaded().tool("read_file", json!({"file_path": "a"}), &"x".repeat(500_001));
    let cases =
        [(loaded().user("two"), false), (loaded().pause().user("two"), true), (large(), true)];
    for (log, doubted) in cases {
        let session = log.compress("manual", "sum", &[]).session();
        let boundary = &session.boundaries[0];
        assert_eq!(matches!(boundary.fidelity, Fidelity::Approximate(_)), doubted);
        assert_eq!(boundary.unrecorded_reinjection, doubted);
    }
    let session = one_turn().pause().user("two").compress("manual", "sum", &[]).session();
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn a_missing_row_makes_the_next_boundary_partial() {
    for lost in [0, 2] {
        let mut log = one_turn().user("two").reply("second").compress("manual", "sum", &[]);
        log.rows.remove(lost);
        let session = log.session();
        assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)));
        assert_eq!(windows(&session, 0).0.len(), 3);
    }
}

#[test]
fn a_compress_command_that_failed_is_an_attempt_and_no_boundary() {
    for (status, attempts) in [(4, 1), (1, 0), (5, 0)] {
        let shown = json!({"type": "compression", "compression": {"compressionStatus": status}});
        let log = one_turn().system("slash_command", json!({"outputHistoryItems": [shown]}));
        let session = log.session();
        assert_eq!((session.failed_attempts.len(), session.boundaries.len()), (attempts, 0));
    }
}
