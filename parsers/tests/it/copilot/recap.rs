//! The prompts and the skill that the harness repeats around a summary.

use compaudit_parsers::{Fidelity, Origin, Role};
use serde_json::json;

use super::*;
use crate::scratch::{texts_where, windows};

/// The first letter and the length of each prompt that is repeated, of prompts of those lengths.
fn repeated(lengths: &[usize]) -> Vec<(char, usize)> {
    let prompts =
        lengths.iter().zip('a'..).map(|(&length, letter)| letter.to_string().repeat(length));
    let session =
        prompts.fold(Log::new(), |log, prompt| log.user(&prompt)).compact("sum").session();
    let prompts = texts_where(&session, &session.live, |role| *role == Role::User);
    prompts.iter().map(|prompt| (prompt.chars().next().unwrap(), prompt.len())).collect()
}

#[test]
fn the_prompts_of_the_whole_session_are_put_back_by_the_harness() {
    let log = one_turn().compact("old").user("two").user("notice").with("source", json!("system"));
    let session = log.compact("new").with("activeWorkflowSummary", json!("running")).session();
    assert_eq!(windows(&session, 1).1, ["one", "two", "new", "running"]);
    for entry in session.live.iter().map(|id| &session.entries[id]) {
        assert_eq!(entry.origin == Origin::Reinjected, entry.role != Role::Summary);
    }
}

#[test]
fn of_more_than_twenty_prompts_the_oldest_three_and_the_newest_sixteen_are_repeated() {
    let letters =
        |count| repeated(&vec![1; count]).into_iter().map(|(letter, _)| letter).collect::<String>();
    assert_eq!(letters(20), "abcdefghijklmnopqrst");
    assert_eq!(letters(21), "abcfghijklmnopqrstu");
}

#[test]
fn long_prompts_are_left_out_or_cut() {
    const MARK: usize = "...<truncated>...".len();
    assert_eq!(repeated(&[15_000, 15_000]), [('a', 15_000), ('b', 15_000)]);
    assert_eq!(repeated(&[30_001]), [('a', 30_000 - MARK)]);
    assert_eq!(repeated(&[5_999, 1, 9_000, 24_000, 1]), [('a', 5_999), ('d', 24_000), ('e', 1)]);
    assert_eq!(repeated(&[6_000, 1, 24_002]), [('a', 5_999 - MARK), ('c', 24_001 - MARK)]);
}

#[test]
fn only_the_skill_that_was_loaded_last_is_put_back() {
    let log = Log::new().load("a", "Rules of a.").load("b", "Rules of b.").compact("first");
    let session = log.compact("second").load("a", "Rules of a.").compact("third").session();
    let is_body = |role: &Role| matches!(role, Role::SkillBody(_));
    let bodies = session.boundaries.iter().flat_map(|b| texts_where(&session, &b.after, is_body));
    // The second boundary's next request also holds the load that follows it.
    assert_eq!(
        bodies.collect::<Vec<_>>(),
        ["Rules of b.", "Rules of b.", "Rules of a.", "Rules of a."]
    );
}

#[test]
fn a_plan_beside_the_log_makes_a_compaction_approximate() {
    let scratch = one_turn().compact("sum").scratch();
    assert_eq!(scratch.session().boundaries[0].fidelity, Fidelity::Exact);
    scratch.write(".copilot/session-state/s1/plan.md", "1. Ship");
    assert!(matches!(scratch.session().boundaries[0].fidelity, Fidelity::Approximate(_)));
}
