//! The pruning that Grok does not record.

use compaudit_parsers::{Depth, Fidelity, Kind, Origin, Previous, Session, Trigger};
use serde_json::json;

use super::builder::{CLEARED, Grok, before, find, said};
use crate::scratch::read;

fn kinds(session: &Session) -> Vec<Kind> {
    session.boundaries.iter().map(|boundary| boundary.kind).collect()
}

fn has(texts: &[String], text: &str) -> bool {
    texts.iter().any(|own| own == text)
}

/// A file is read in the first turn, and that many turns follow.
fn old_read(grok: Grok, contents: &str, turns: usize) -> Grok {
    grok.prompt("go").read("a.rs", contents).reply("ok").chat(turns)
}

fn store_clearing(grok: &mut Grok) {
    let result = grok.context.iter_mut().find(|item| item["type"] == "tool_result").unwrap();
    result["content"] = CLEARED.into();
}

fn long() -> String {
    format!("{}{}{}", "é".repeat(1500), "m".repeat(1001), "z".repeat(1500))
}

fn over_half() -> Grok {
    Grok::pruning().with(|grok| grok.tokens = 501)
}

#[test]
fn a_result_is_cleared_once_it_is_old_enough() {
    let kept = old_read(Grok::pruning(), "A", 12).compact("S").session();
    assert!(has(&before(&kept, 0), "A"));
    let cleared = old_read(Grok::pruning(), "A", 13).compact("S").session();
    assert_eq!(kinds(&cleared), [Kind::Prune, Kind::Summary]);
    assert!(has(&before(&cleared, 1), "target_file: a.rs") && !has(&before(&cleared, 1), "A"));
    assert_eq!(cleared.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn a_release_that_does_not_prune_keeps_old_results() {
    assert_eq!(kinds(&old_read(Grok::new(), "A", 20).compact("S").session()), [Kind::Summary]);
}

#[test]
fn a_snapshot_that_shows_no_clearing_overrules_the_default() {
    let session = old_read(Grok::pruning(), "A", 20).segment("S").compact("S").session();
    assert_eq!(kinds(&session), [Kind::Summary]);
}

#[test]
fn a_run_of_clearings_is_one_boundary_at_the_last() {
    let grok = old_read(Grok::pruning(), "A", 1).read("b.rs", "B").chat(12).prompt("last").chat(1);
    let session = grok.without_history().session();
    let [prune] = &session.boundaries[..] else { panic!() };
    let (before, after) = (before(&session, 0), said(&session, &prune.after));
    assert!(has(&before, "A") && has(&before, "B") && !has(&after, "A") && !has(&after, "B"));
    assert_eq!(after.last().unwrap(), "last");
    assert_eq!(said(&session, &prune.followed[0]), ["last", "and?", "yes"]);
    assert_eq!((prune.trigger, session.head), (Trigger::Auto, Some(0)));
    assert_eq!(session.usage.last().unwrap().since, Some(0));
}

#[test]
fn a_session_that_was_only_pruned_is_not_ruled_out() {
    let stored = old_read(Grok::new(), "A", 13).with(store_clearing);
    let by_rule = old_read(Grok::pruning(), "A", 13).without_history();
    for (grok, exact) in [(stored, true), (by_rule, false)] {
        let scratch = grok.scratch();
        let (sessions, _) = read(&scratch.path(".grok"), Depth::Boundaries);
        assert_eq!(kinds(&sessions[0]), [Kind::Prune]);
        assert_eq!(sessions[0].boundaries[0].fidelity == Fidelity::Exact, exact);
    }
}

#[test]
fn over_half_the_window_a_long_result_loses_its_middle() {
    let session = old_read(over_half(), &long(), 4).segment("S").compact("S").session();
    let trimmed = format!("{}\n\n[…trimmed…]\n\n{}", "é".repeat(1500), "z".repeat(1500));
    assert!(has(&before(&session, 0), &long()) && has(&before(&session, 1), &trimmed));
    let compaction = &session.boundaries[1];
    let copy = find(&session, compaction.before.as_ref().unwrap(), "trimmed");
    assert!(copy.cut && copy.origin == Origin::Copy && copy.answers().is_some());
    assert!(matches!(compaction.fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_result_that_is_young_or_short_or_in_a_roomy_window_is_whole() {
    for grok in [
        old_read(over_half(), &long(), 3).prompt("unanswered"),
        old_read(over_half(), &"é".repeat(4000), 4),
        old_read(Grok::pruning().with(|grok| grok.tokens = 500), &long(), 4),
    ] {
        let session = grok.segment("S").compact("S").session();
        assert_eq!(kinds(&session), [Kind::Summary]);
        assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
    }
}

#[test]
fn over_half_the_window_a_request_clears_sooner_than_the_store() {
    let session = old_read(over_half(), "A", 11).segment("S").compact("S").session();
    assert!(!has(&before(&session, 1), "A"));
}

#[test]
fn trimming_that_a_request_shows_is_exact() {
    let trimmed = "é\n\n[…trimmed…]\n\nz";
    let grok = old_read(over_half(), &long(), 4);
    let grok = grok.request_with(|request| request["chat_history"][5]["content"] = trimmed.into());
    let session = grok.compact("S").session();
    assert!(has(&before(&session, 1), trimmed));
    assert_eq!(session.boundaries[1].fidelity, Fidelity::Exact);
}

#[test]
fn without_the_windows_size_trimming_is_not_guessed() {
    let grok = old_read(Grok::new().about("agent_id", "ag1"), &long(), 4);
    let session = grok.segment("S").compact("S").session();
    assert!(has(&before(&session, 0), &long()));
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_result_that_printed_two_skills_stays_two_bodies_when_a_snapshot_repeats_it() {
    let (a, b) = ("---\nname: a\n---\nA.\n", "---\nname: b\n---\nB.");
    let (both, command) = ([a, b].concat(), json!({"command": "cat a/SKILL.md b/SKILL.md"}));
    let grok = Grok::new().prompt("go").call("c", "run_terminal_command", command);
    let grok = grok.result("c", &both, json!({"type": "Bash", "output_for_prompt": both}));
    let session = grok.request().compact("S").session();
    assert_eq!(before(&session, 0)[2..], [a, b]);
}
