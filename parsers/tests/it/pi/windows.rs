//! Which records make a boundary, and what is on either side of it.

use compaudit_parsers::{Fidelity, Kind, Origin, Previous, Role, Trigger};
use serde_json::json;

use super::{Log, roles};
use crate::scratch::{texts, thoughts, windows};

fn two_turns() -> Log {
    Log::new().user("one").reply("first").user("two").reply("second")
}

#[test]
fn after_holds_the_summary_the_kept_tail_and_the_next_prompt() {
    let session = two_turns().compact("sum", "3").user("three").reply("third").session();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["one", "first", "two", "second"]);
    assert_eq!(after, ["sum", "two", "second", "three"]);
    assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["three", "third"]);
    assert_eq!(texts(&session, &session.live), ["sum", "two", "second", "three", "third"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn no_tail_is_kept_unless_its_first_record_is_an_ancestor() {
    for first_kept in ["6", "3", "unheard-of"] {
        let log = two_turns().rewind("2").user("other").compact("sum", first_kept);
        assert_eq!(windows(&log.session(), 0).1, ["sum"], "{first_kept}");
    }
}

#[test]
fn an_older_compaction_inside_the_tail_adds_nothing() {
    let session = two_turns().compact("old", "3").user("three").compact("new", "4").session();
    assert_eq!(windows(&session, 1).0, ["old", "two", "second", "three"]);
    assert_eq!(windows(&session, 1).1, ["new", "second", "three"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn a_compaction_on_an_abandoned_branch_counts_but_is_not_the_head() {
    let log = two_turns().compact_all("left").rewind("2").user("other").compact_all("live");
    let session = log.session();
    assert_eq!(windows(&session, 1).0, ["one", "first", "other"]);
    assert_eq!((session.boundaries[1].previous, session.head), (Previous::None, Some(1)));
}

#[test]
fn each_branch_is_followed_to_its_next_boundary_the_live_one_first() {
    let log = Log::new().user("one").compact_all("sum").user("left").reply("gone");
    let session = log.rewind("2").user("live").compact_all("next").user("later").session();
    let followed = session.boundaries[0].followed.iter().map(|window| texts(&session, window));
    assert_eq!(followed.collect::<Vec<_>>(), [&["live"][..], &["left", "gone"]]);
    assert_eq!(windows(&session, 0).1, ["sum", "left"]);
}

#[test]
fn system_messages_add_replace_and_remove() {
    let log = Log::new().system(json!({"a": "old", "b": "gone"})).user("one");
    let log = log.system(json!({"a": "new", "b": null})).with("content", json!("more"));
    let session = log.session();
    assert_eq!(texts(&session, &session.live), ["new", "more", "one"]);
}

#[test]
fn a_compactions_own_prompt_replaces_the_system_messages_in_its_tail() {
    let prompt = json!({"role": "system", "sections": {"a": "new", "project_context": "rules"}});
    let log = Log::new().system(json!({"b": "old"})).user("one").compact("sum", "1");
    let session = log.with("systemMessage", prompt).session();
    let boundary = &session.boundaries[0];
    assert_eq!(texts(&session, &boundary.after), ["new", "rules", "sum", "one"]);
    let expected = [Role::System, Role::Injected, Role::Summary, Role::User];
    assert_eq!(roles(&session, &boundary.after), expected);
}

#[test]
fn the_summarisers_limit_is_given_only_where_it_is_sure_to_apply() {
    let limit = |log: Log| log.session().boundaries[0].summariser_limit;
    let recent = Log::new().system(json!({"a": "prompt"})).compact_all("sum");
    assert_eq!(limit(recent.clone()), Some(2000));
    assert_eq!(limit(recent.with("fromHook", json!(true))), None);
    assert_eq!(limit(two_turns().compact_all("sum")), None);
}

#[test]
fn a_run_of_edits_is_one_prune_and_the_last_edit_of_a_target_wins() {
    let log = Log::new().read("a", "long output").user("aside");
    let log = log.edit("2", Some("first try")).edit("3", None).edit("2", Some("[cleared]"));
    let session = log.user("next").session();
    assert_eq!(session.boundaries.iter().map(|b| b.kind).collect::<Vec<_>>(), [Kind::Prune]);
    assert_eq!(windows(&session, 0).0, ["path: a", "long output", "aside"]);
    assert_eq!(windows(&session, 0).1, ["path: a", "[cleared]", "next"]);
    assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["next"]);
}

#[test]
fn an_edit_that_shortens_a_skill_leaves_a_cut_copy_of_it() {
    let log = Log::new().read("ship/SKILL.md", "Step one.\nStep two.");
    let session = log.edit("2", Some("Step one.\n[cut]")).session();
    let copy = &session.entries[session.live.iter().next_back().unwrap()];
    assert!(matches!(copy.role, Role::SkillBody(_)));
    assert_eq!((copy.origin, copy.cut), (Origin::Copy, true));
}

#[test]
fn an_edit_of_something_already_compacted_away_is_no_boundary() {
    assert_eq!(two_turns().compact_all("sum").edit("1", None).session().boundaries.len(), 1);
}

#[test]
fn clearing_a_failed_attempt_away_is_no_boundary() {
    let log = Log::new().user("one").call("read", json!({"path": "a"}));
    let log = log.with("stopReason", json!("length")).output("not run");
    let session = log.edit("2", None).edit("3", None).session();
    assert!(session.boundaries.is_empty());
    assert_eq!(texts(&session, &session.live), ["one"]);
}

#[test]
fn the_trigger_is_automatic_only_in_mid_turn_or_after_an_overflow() {
    let trigger = |log: Log| log.session().boundaries[0].trigger;
    let failing = |error| {
        let log = two_turns().with("stopReason", json!("error")).with("errorMessage", json!(error));
        log.edit("4", None).compact_all("sum")
    };
    assert_eq!(trigger(two_turns().compact_all("sum").reply("on")), Trigger::Auto);
    assert_eq!(trigger(two_turns().compact_all("sum").user("go").reply("on")), Trigger::Unknown);
    assert_eq!(trigger(failing("400: Prompt is too long")), Trigger::Auto);
    assert_eq!(trigger(failing("503: overloaded")), Trigger::Unknown);
}

#[test]
fn tokens_after_come_from_the_next_reply_that_did_not_fail() {
    let usage = |input| json!({"input": input, "cacheRead": 20, "cacheWrite": 3, "output": 9});
    let log = two_turns().with("usage", usage(800)).compact_all("sum");
    let log = log.with("tokensBefore", json!(900)).reply("no").with("usage", usage(500));
    let log = log.with("stopReason", json!("aborted")).reply("yes").with("usage", usage(100));
    let session = log.session();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(123)));
    assert_eq!(boundary.model.as_deref(), Some("m"));
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(823, None), (123, Some(0))]);
}

#[test]
fn reasoning_goes_to_another_model_only_in_releases_that_store_no_prompt() {
    let before = |log: Log| {
        let log = log.blocks(json!([{"type": "thinking", "thinking": "hm"}]));
        let log = log.record(json!({"type": "model_change", "provider": "p", "modelId": "other"}));
        let session = log.user("one").compact_all("sum").session();
        assert_eq!(thoughts(&session), ["hm"]);
        (windows(&session, 0).0, session.boundaries[0].fidelity == Fidelity::Exact)
    };
    assert_eq!(before(Log::new()), (vec!["hm".into(), "one".into()], true));
    assert_eq!(before(Log::new().system(json!({}))), (vec!["one".into()], false));
}

#[test]
fn a_retained_tail_replaces_the_kept_range_with_copies() {
    let tail = json!([{"role": "user", "content": "two"}]);
    let session = two_turns().compact("sum", "1").with("retainedTail", tail).session();
    assert_eq!(windows(&session, 0).1, ["sum", "two"]);
    let origins = session.boundaries[0].after.iter().map(|id| session.entries[id].origin);
    assert_eq!(origins.collect::<Vec<_>>(), [Origin::Original, Origin::Copy]);
}

#[test]
fn a_reset_boundary_drops_everything() {
    let session = two_turns().record(json!({"type": "reset_boundary"})).user("anew").session();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Reset, Trigger::Manual));
    assert_eq!(windows(&session, 0).1, ["anew"]);
}

#[test]
fn history_kept_in_a_providers_own_form_is_opaque() {
    let log = two_turns().compact_all("stub").with("preserveData", json!({"native": ["…"]}));
    assert_eq!(log.session().boundaries[0].kind, Kind::Opaque);
}

#[test]
fn output_pruned_from_the_file_makes_before_partial() {
    let log = Log::new().read("a", "[gone]").with("prunedAt", json!(1)).compact_all("sum");
    assert!(matches!(log.session().boundaries[0].fidelity, Fidelity::Partial(_)));
}
