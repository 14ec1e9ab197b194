//! Which rewrites are boundaries, and what is on either side of them.

use compaudit_parsers::{Fidelity, Kind, Origin, Previous, Severity, Trigger};
use serde_json::json;

use super::*;
use crate::scratch::{texts, windows};

const COLLAPSED: &str =
    "lo\n... [Tool output collapsed from previous turn: 9 bytes omitted to conserve memory] ...";

fn two_turns() -> Log {
    Log::new().user("one").reply("first").user("two").reply("second")
}

#[test]
fn after_holds_the_context_the_summary_the_tail_and_the_next_prompt() {
    for style in STYLES {
        let log = two_turns().compress(style, "sum", &[prompt("two"), answer("second")]);
        let session = log.user("three").reply("third").session();
        let (before, after) = windows(&session, 0);
        assert_eq!(before, [CONTEXT, "one", "first", "two", "second"]);
        assert_eq!(after, [CONTEXT, "sum", "two", "second", "three"]);
        let boundary = &session.boundaries[0];
        assert_eq!(texts(&session, &boundary.followed[0]), ["three", "third"]);
        let opening = boundary.after.iter().next().unwrap();
        assert_eq!(session.entries[opening].origin, Origin::Reinjected);
        let is_kept = |id| boundary.after.iter().any(|kept| kept == id);
        assert_eq!(boundary.before.as_ref().unwrap().iter().filter(|&id| is_kept(id)).count(), 2);
    }
}

#[test]
fn a_resume_restates_the_summary_and_is_no_boundary() {
    let begun = |style| two_turns().compress(style, "sum", &[]).user("three").reply("third");
    let emptied = begun(Style::List).record(json!({"$set": {"messages": [context()]}}));
    for (log, style) in
        STYLES.map(|style| (begun(style), style)).into_iter().chain([(emptied, Style::List)])
    {
        let log = log.compress(style, "sum", &[prompt("three"), answer("third")]);
        let session = log.compress(style, "next", &[]).session();
        assert_eq!(session.boundaries.len(), 2, "{style:?}");
        assert_eq!(windows(&session, 1).0, [CONTEXT, "sum", "three", "third"]);
        assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["three", "third"]);
    }
}

#[test]
fn a_resume_that_changes_nothing_swallows_no_prompt() {
    let session = two_turns().restart().user("three").compress(Style::Patch, "sum", &[]).session();
    assert_eq!(windows(&session, 0).0, [CONTEXT, "one", "first", "two", "second", "three"]);
}

#[test]
fn a_result_that_is_not_yet_sent_is_in_both_windows_once() {
    let log = Log::new().user("go").open_call("a", "search", json!({"q": "a"}), "found");
    let [asked, result] = searched("a", "found");
    let session =
        log.compress(Style::Patch, "sum", &[prompt("go"), asked]).message(result).session();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, [CONTEXT, "go", "q: a", "found"]);
    assert_eq!(after, [CONTEXT, "sum", "go", "q: a", "found"]);
}

#[test]
fn the_notice_after_a_compression_tells_its_trigger() {
    let trigger = |log: Log| log.session().boundaries[0].trigger;
    let log = || two_turns().info("").compress(Style::Patch, "sum", &[]);
    assert_eq!(trigger(log().info("")), Trigger::Manual);
    assert_eq!(trigger(log().info("Context compressed from 60% to 9%.").info("")), Trigger::Auto);
    assert_eq!(trigger(log().user("three").reply("third").info("")), Trigger::Unknown);
}

#[test]
fn sizes_come_from_the_replies_on_either_side() {
    let log = two_turns().with("tokens", json!({"input": 900})).compress(Style::List, "sum", &[]);
    let log = log.user("three").reply("third");
    let again = log.records.last().unwrap().clone();
    let session = log.record(again).with("tokens", json!({"input": 100})).session();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(100)));
    assert_eq!((boundary.model.as_deref(), session.usage.len()), (Some("m"), 2));
}

#[test]
fn a_rewind_drops_its_turns_and_leaves_a_branch() {
    let log =
        two_turns().compress(Style::Patch, "sum", &[]).user("kept").reply("yes").user("undone");
    let rewind = json!({"$rewindTo": log.ids.last()});
    let log = log.reply("gone").record(rewind).user("other").compress(Style::Patch, "next", &[]);
    let session = log.session();
    assert_eq!(windows(&session, 1).0, [CONTEXT, "sum", "kept", "yes", "other"]);
    let followed: Vec<_> =
        session.boundaries[0].followed.iter().map(|w| texts(&session, w)).collect();
    assert_eq!(followed, [&["kept", "yes", "other"][..], &["kept", "yes", "undone", "gone"]]);
}

#[test]
fn a_rewind_to_a_result_leaves_the_copy_beside_its_call_and_one_to_nowhere_leaves_nothing() {
    let log = Log::new().user("go").search("a", "found");
    let live = |to: &str| {
        let session = log.clone().record(json!({"$rewindTo": to})).session();
        texts(&session, &session.live)
    };
    assert_eq!(live(log.ids.last().unwrap()), [CONTEXT, "go", "q: a", "found"]);
    assert!(live("unheard-of").is_empty());
}

#[test]
fn a_patch_that_collapses_a_result_is_a_prune_and_cutting_the_mark_again_is_none() {
    let log = Log::new().user("go").search("a", "long").search("b", "recent");
    let (reply, result) = (log.ids[1].clone(), log.ids[2].clone());
    let collapse = |text: &str| {
        let parts = json!([response("a", text)]);
        let calls = json!([{"id": "a", "result": parts}]);
        json!({"$patch": {"updates": [{"id": result, "content": parts}, {"id": reply, "toolCalls": calls}]}})
    };
    let log = log.record(collapse(COLLAPSED)).reply("ok").record(collapse(&COLLAPSED[1..]));
    let session = log.session();
    let [prune] = &session.boundaries[..] else { panic!("{:?}", session.boundaries) };
    assert_eq!((prune.kind, prune.trigger), (Kind::Prune, Trigger::Auto));
    let (before, after) = windows(&session, 0);
    assert_eq!(before, [CONTEXT, "go", "q: a", "long", "q: b", "recent"]);
    assert_eq!(after, [CONTEXT, "go", "q: a", COLLAPSED, "q: b", "recent"]);
    assert_eq!(texts(&session, &prune.followed[0]), ["ok"]);
}

#[test]
fn masking_under_new_ids_is_a_prune_with_one_history_before_it() {
    for style in STYLES {
        let masked = "<tool_output_masked>lo</tool_output_masked>";
        let history = [&[prompt("go")], &searched("a", masked)[..]].concat();
        let session = Log::new().user("go").search("a", "long").rewrite(style, history).session();
        let (before, after) = windows(&session, 0);
        assert_eq!(before, [CONTEXT, "go", "q: a", "long"]);
        assert_eq!(after, [CONTEXT, "go", "q: a", masked]);
    }
}

#[test]
fn messages_that_are_appended_and_then_listed_restate_the_history() {
    let cut = "Output too large. Showing first 2 characters: lo";
    let old = Log::new().user("go").search("a", "long");
    let log = [&[prompt("go")], &searched("a", cut)[..]]
        .concat()
        .into_iter()
        .fold(old.clone(), Log::message);
    let list = json!({"$set": {"messages": log.records[old.records.len()..]}});
    let (before, after) = windows(&log.record(list).session(), 0);
    assert_eq!(before, [CONTEXT, "go", "q: a", "long"]);
    assert_eq!(after, ["go", "q: a", cut]);
}

#[test]
fn a_patch_moves_messages_to_the_end_in_its_order() {
    let log = two_turns();
    let order = json!({"$patch": {"orderIds": [log.ids[1], log.ids[0]]}});
    let session = log.record(order).session();
    assert_eq!(texts(&session, &session.live), [CONTEXT, "two", "second", "first", "one"]);
}

#[test]
fn an_imported_summary_has_no_history_and_the_key_of_its_original() {
    let original = two_turns().compress(Style::Patch, "sum", &[]).session();
    let log = Log::new().message(prompt("sum")).message(answer(ACKNOWLEDGEMENT));
    let session = log.user("three").reply("third").session();
    let boundary = &session.boundaries[0];
    assert_eq!((&boundary.before, boundary.previous), (&None, Previous::Unknown));
    assert!(boundary.inherited && matches!(boundary.fidelity, Fidelity::Partial(_)));
    assert_eq!(boundary.key, original.boundaries[0].key);
}

#[test]
fn a_compression_that_is_not_whole_makes_the_audit_incomplete() {
    let whole = two_turns().search("a", "found").compress(Style::Patch, "sum", &[]);
    let patch = whole.records.len() - 1;
    for lost in [patch - 2, patch - 1, patch] {
        let mut log = whole.clone();
        log.records.remove(lost);
        let (sessions, problems) = log.scratch().read();
        assert!(sessions[0].boundaries.is_empty());
        assert_eq!(problems[0].severity, Severity::Incomplete, "{lost}");
    }
}
