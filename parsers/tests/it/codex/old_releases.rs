//! Releases that stored no replacement history, or no envelope.

use compaudit_parsers::{Fidelity, Kind, Origin};

use super::*;
use crate::scratch::{texts, texts_where, windows};

fn bridged(summary: &str) -> Value {
    line("compacted", json!({"message": summary}))
}

fn unstored(summary: &str) -> Value {
    with(bridged(&format!("{OPENING}\n{summary}")), "replacement_history", Value::Null)
}

#[test]
fn the_opening_context_and_every_prompt_are_kept_but_no_earlier_summary() {
    let session = session(&[
        user(AGENTS),
        user("one"),
        assistant("done"),
        unstored("first"),
        user("<user_shell_command>ls</user_shell_command>"),
        user("two"),
        unstored("second"),
    ]);
    assert_eq!(windows(&session, 1).1, [AGENTS, "one", "two", "second"]);
    let boundary = &session.boundaries[1];
    assert_eq!(entries(&session, &boundary.after)[0].origin, Origin::Reinjected);
    assert_eq!((boundary.kind, &boundary.fidelity), (Kind::Summary, &Fidelity::Exact));
}

#[test]
fn the_newest_prompts_fill_the_budget_and_the_one_that_overflows_loses_its_middle() {
    let newest = "x".repeat(4 * 19_998);
    let session =
        session(&[user("dropped"), user("head-middle-tail"), user(&newest), unstored("so far")]);
    assert_eq!(windows(&session, 0).1, ["head…2 tokens truncated…tail", &newest, "so far"]);
    let cut = entries(&session, &session.boundaries[0].after)[0];
    assert_eq!((&cut.role, cut.origin, cut.cut), (&Role::User, Origin::Copy, true));
}

#[test]
fn a_bridge_quotes_the_one_before_so_earlier_summaries_survive() {
    let session = session(&[user("one"), bridged("first"), user("two"), bridged("second")]);
    let (before, after) = windows(&session, 1);
    assert_eq!(before, ["one", "first", "two"]);
    assert_eq!(after, ["one", "first", "two", "second"]);
    let boundary = &session.boundaries[1];
    assert_eq!(texts_where(&session, &boundary.after, |role| *role == Role::User), ["one", "two"]);
    assert_eq!(boundary.fidelity, Fidelity::Exact);
}

#[test]
fn a_bridge_cuts_the_middle_out_of_the_prompts_together() {
    let (first, last) = ("a".repeat(50_000), "z".repeat(40_000));
    let session = session(&[user(&first), user("lost"), user(&last), bridged("so far")]);
    let cut = format!("{}…2502 tokens truncated…", &first[..40_000]);
    assert_eq!(windows(&session, 0).1, [&cut, &last, "so far"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn the_first_releases_store_items_with_no_envelope() {
    let scratch = Scratch::new();
    let bare = |line: Value| line["payload"].clone();
    let lines = [
        json!({"id": id(1), "timestamp": "2026-11-02T09:00:00Z", "instructions": null}),
        json!({"record_type": "state"}),
        bare(user("<environment_context><cwd>/srv/old</cwd></environment_context>")),
        bare(user("one")),
        bare(output("a", json!({"content": "refused", "success": false}))),
    ];
    scratch.write_lines("old.jsonl", &lines);
    let session = scratch.session();
    assert_eq!((&session.id, session.cwd.as_deref()), (&id(1), Some("/srv/old")));
    assert_eq!(texts(&session, &session.live), ["one", "refused"]);
    assert_eq!(failures(&session), [true]);
}
