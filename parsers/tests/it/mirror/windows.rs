//! Which context windows are boundaries, and what is on either side of them.

use compaudit_parsers::{Fidelity, Kind, Origin, Previous, Trigger};

use super::store::Store;
use crate::scratch::{texts, windows};

/// Rows 2 to 5.
fn two_turns() -> Store {
    Store::new().user("one").reply("first").user("two").reply("second")
}

fn kinds(store: &Store) -> Vec<Kind> {
    store.read().boundaries.iter().map(|boundary| boundary.kind).collect()
}

#[test]
fn after_holds_the_prompt_the_summary_the_recent_rows_and_the_next_prompt() {
    let session = two_turns().compact("sum", &[4, 5]).user("three").reply("third").read();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["rules", "one", "first", "two", "second"]);
    assert_eq!(after, ["rules", "sum", "two", "second", "three"]);
    let boundary = &session.boundaries[0];
    assert_eq!(texts(&session, &boundary.followed[0]), ["three", "third"]);
    assert_eq!(texts(&session, &session.live), ["rules", "sum", "two", "second", "three", "third"]);
    assert_eq!((&boundary.fidelity, boundary.summariser_limit), (&Fidelity::Exact, Some(2000)));
    assert_eq!((session.head, session.cwd.as_deref()), (Some(0), Some("/home/dev/app")));
}

#[test]
fn a_recent_row_is_the_same_entry_as_its_original() {
    let session = two_turns().compact("sum", &[4, 5]).read();
    let boundary = &session.boundaries[0];
    assert_eq!(boundary.after.iter().last(), boundary.before.as_ref().unwrap().iter().last());
}

#[test]
fn a_recent_row_whose_original_is_gone_is_a_copy() {
    let store = two_turns().compact("sum", &[4, 5]);
    let session = store.sql("DELETE FROM react_entry WHERE sequence = 5").read();
    assert_eq!(windows(&session, 0).1, ["rules", "sum", "two", "second"]);
    assert_eq!(session.entries[session.live.iter().next_back().unwrap()].origin, Origin::Copy);
}

#[test]
fn an_idle_compaction_is_no_boundary_and_does_not_end_what_followed() {
    let store = two_turns().compact("", &[2, 3, 4, 5]).compact("sum", &[4, 5]).user("three");
    let session = store.compact("sum", &[4, 5, 8]).reply("third").compact("next", &[]).read();
    assert_eq!(session.boundaries.len(), 2);
    assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["three", "third"]);
    assert_eq!(windows(&session, 1).0, ["rules", "sum", "two", "second", "three", "third"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn an_empty_summary_is_a_reset_that_loses_the_previous_one_too() {
    let store = two_turns().compact("sum", &[4, 5]).user("three").compaction("");
    assert_eq!(kinds(&store), [Kind::Summary, Kind::Reset]);
    assert_eq!(windows(&store.read(), 1).1, ["rules"]);
}

#[test]
fn a_window_without_a_compaction_after_messages_is_a_reset() {
    assert_eq!(kinds(&two_turns().row("context_window { system_prompt: 'new' }")), [Kind::Reset]);
}

#[test]
fn dropping_only_an_extensions_text_is_a_prune() {
    let with = |extension| Store::new().row(extension).user("one").compact("", &[3]);
    assert_eq!(kinds(&with("extension { model_message { content: 'memo' } }")), [Kind::Prune]);
    assert_eq!(kinds(&with("extension { }")), []);
}

#[test]
fn the_trigger_is_read_from_the_rows_on_either_side() {
    let trigger = |store: Store| store.read().boundaries.last().unwrap().trigger;
    let logged = || two_turns().row("log { text: 'too long; compacting' }");
    assert_eq!(trigger(logged().compact("sum", &[])), Trigger::Auto);
    assert_eq!(trigger(logged().reply("on").compact("sum", &[])), Trigger::Manual);
    assert_eq!(trigger(two_turns().user("go").compact("sum", &[]).reply("on")), Trigger::Auto);
    assert_eq!(trigger(two_turns().compact("sum", &[]).user("go").reply("on")), Trigger::Manual);
    assert_eq!(trigger(two_turns().compact("sum", &[4, 5]).compact("next", &[])), Trigger::Manual);
    assert_eq!(trigger(two_turns().tool("ls", "{}", "a").compact("sum", &[])), Trigger::Unknown);
}

#[test]
fn token_counts_are_the_compactions_own_or_else_the_neighbouring_replies() {
    let reply = |n| {
        format!(
            "inference {{ model: 'm' }} chat {{ assistant {{ }} usage {{ prompt_tokens: {n} }} }}"
        )
    };
    let store = Store::new().row(&reply(900)).compact("sum", &[]).row(&reply(100)).row(&reply(200));
    let own = "summary: 'next' context_tokens_before: 250 context_tokens_after: 30";
    let session = store.compaction(own).row(&reply(40)).read();
    let tokens: Vec<_> =
        session.boundaries.iter().map(|b| [b.tokens_before, b.tokens_after]).collect();
    assert_eq!(tokens, [[900, 100].map(Some), [250, 30].map(Some)]);
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(900, None), (100, Some(0)), (200, Some(0)), (40, Some(1))]);
    assert_eq!(session.boundaries[0].model.as_deref(), Some("m"));
}

#[test]
fn a_branch_inherits_a_boundary_under_the_same_key_with_its_own_after() {
    let store = two_turns().compact("sum", &[]).user("left").branch("b", 6).user("right");
    let [parent, branch] = &store.compact("own", &[]).scratch.sessions()[..] else { panic!() };
    assert_eq!(windows(parent, 0).1, ["rules", "sum", "left"]);
    assert_eq!(windows(branch, 0).1, ["rules", "sum", "right"]);
    assert_eq!(parent.boundaries[0].key, branch.boundaries[0].key);
    assert_eq!(branch.boundaries.iter().map(|b| b.inherited).collect::<Vec<_>>(), [true, false]);
}
