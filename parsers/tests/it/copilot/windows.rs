//! Which events make a boundary, and what is on either side of it.

use compaudit_parsers::{Fidelity, Kind, Trigger};
use serde_json::json;

use super::*;
use crate::scratch::windows;

#[test]
fn what_the_agent_adds_while_the_summariser_runs_is_the_tail() {
    let log = one_turn().start().user("two").reply("second").complete("sum");
    let session = log
        .user("three")
        .event("system.message", json!({"content": "rules"}))
        .reply("third")
        .session();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["one", "first", "two", "second"]);
    assert_eq!(after, ["rules", "one", "sum", "two", "second", "three"]);
}

#[test]
fn a_tail_that_starts_with_a_result_keeps_the_reply_that_asked_for_it() {
    let log = one_turn().call("grep", json!({"q": "a"})).with("content", json!("Looking."));
    let session = log.start().output("found").complete("sum").session();
    assert_eq!(windows(&session, 0).1, ["one", "sum", "Looking.", "q: a", "found"]);
}

#[test]
fn a_failed_compaction_changes_nothing() {
    let log = one_turn().start().event("session.compaction_complete", json!({"success": false}));
    let session = log.reply("more").start().reply("yet more").compact("sum").session();
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(windows(&session, 0).1, ["one", "sum"]);
}

#[test]
fn the_trigger_is_on_either_event_or_unknown() {
    let trigger = |log: Log| log.session().boundaries[0].trigger;
    assert_eq!(
        trigger(one_turn().start().with("trigger", json!("threshold")).complete("s")),
        Trigger::Auto
    );
    assert_eq!(trigger(one_turn().compact("s").with("trigger", json!("manual"))), Trigger::Manual);
    assert_eq!(trigger(one_turn().compact("s")), Trigger::Unknown);
}

#[test]
fn sizes_are_the_boundarys_own_and_usage_is_each_requests() {
    let usage = |kind, tokens| json!({"usage": {"interactionType": kind, "inputTokens": tokens}});
    let log =
        Log::new().user("one").event("session.usage_record", usage("conversation-agent", 950));
    let log = log.event("session.usage_record", usage("conversation-compaction", 5)).reply("first");
    let log = log.compact("sum").with("preCompactionTokens", json!(900));
    let session = log.with("postCompactionTokens", json!(100)).session();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(100)));
    assert_eq!(session.usage.iter().map(|usage| usage.tokens).collect::<Vec<_>>(), [950]);
}

#[test]
fn what_a_truncation_lost_is_unknown_and_the_next_history_is_approximate() {
    let log = one_turn().event("session.truncation", json!({"messagesRemovedDuringTruncation": 2}));
    let session = log.reply("second").compact("sum").compact("next").session();
    let [truncation, next, later] = &session.boundaries[..] else { panic!() };
    assert_eq!((truncation.kind, &truncation.before), (Kind::Reset, &None));
    assert!(matches!(next.fidelity, Fidelity::Approximate(_)));
    assert_eq!(later.fidelity, Fidelity::Exact);
}

#[test]
fn a_cleared_context_is_a_reset() {
    let session = one_turn().event("session.context_cleared", json!({})).user("two").session();
    assert_eq!(session.boundaries[0].kind, Kind::Reset);
    assert_eq!(windows(&session, 0).1, ["two"]);
}

#[test]
fn a_failed_attempt_is_known_by_its_end_or_by_the_lack_of_one() {
    let failed = one_turn().start().event("session.compaction_complete", json!({"success": false}));
    assert_eq!(failed.start().compact("gist").start().session().failed_attempts.len(), 2);
}
