//! Rewinds, forks and repeated rows.

use compaudit_parsers::{Fidelity, Previous};
use serde_json::json;

use super::log::{Log, followed};
use crate::scratch::{texts, windows};

fn compacted() -> Log {
    let log = Log::new().user("u1").reply("a1").user("u2").reply("a2");
    log.boundary("B").keeping("S", &["a1", "u2", "a2"]).summary("S")
}

#[test]
fn an_abandoned_turn_is_not_context() {
    let log = Log::new().user("u1").reply("a1").user("wrong").reply("oops");
    let session = log.under("a1").user("right").compact("S").read();
    assert_eq!(windows(&session, 0).0, ["u1", "a1", "right"]);
}

#[test]
fn what_followed_runs_from_the_next_prompt_to_the_next_boundary() {
    let log = compacted().user("<command-name>/compact</command-name>");
    let log = log.rendered(json!({"type": "compact_file_reference"}), "a file");
    let session = log.user("u3").reply("a3").compact("S2").reply("a4").read();
    assert_eq!(followed(&session, 0), [["u3", "a3"]]);
    assert_eq!(followed(&session, 1), [["a4"]]);
}

#[test]
fn each_branch_is_followed_and_the_live_one_comes_first() {
    let log = compacted().user("u3").reply("a3").user("x").reply("ax");
    let session = log.under("a3").user("y").reply("ay").under("ax").row("system", "resumed").read();
    assert_eq!(followed(&session, 0), [["u3", "a3", "x", "ax"], ["u3", "a3", "y", "ay"]]);
}

#[test]
fn parallel_calls_and_progress_lines_are_not_branches() {
    let log = compacted().user("u3").call("c1").call("c2").joining("c1").row("progress", "p");
    let session = log.result("c2", "r2").result("c1", "r1").reply("a3").read();
    assert_eq!(followed(&session, 0), [["u3", "run: c1", "run: c2", "r2", "r1", "a3"]]);
}

#[test]
fn a_rewind_into_the_kept_rows_stays_below_the_boundary() {
    let log = compacted().user("u3").reply("a3").under("a1").user("other").reply("ao");
    let session = log.compact("S2").read();
    assert_eq!(windows(&session, 1).0, ["S", "a1", "other", "ao"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
    assert_eq!(followed(&session, 0), [["other", "ao"], ["u3", "a3"]]);
}

#[test]
fn a_rewind_to_above_a_boundary_leaves_it_off_the_live_branch() {
    let session = Log::new().user("u1").reply("a1").compact("S").under("a1").user("u2").read();
    assert_eq!(session.head, None);
    assert_eq!(texts(&session, &session.live), ["u1", "a1", "u2"]);
    assert_eq!(windows(&session, 0).1, ["S"]);
}

#[test]
fn a_fork_repeats_the_boundary_under_its_key_with_nothing_known_before() {
    let fork = Log::new().all(json!({"sessionId": "fork"})).under("a2").boundary("B");
    let fork = fork.keeping("S", &["a2"]).summary("S").reply("a2").tokens(900);
    let fork = fork.user("u3").reply("a3").tokens(30).compact("S2").read();
    let (copy, own) = (&fork.boundaries[0], &fork.boundaries[1]);
    assert_eq!(copy.key, compacted().read().boundaries[0].key);
    assert!(copy.inherited && copy.before.is_none() && copy.previous == Previous::Unknown);
    assert!(matches!(copy.fidelity, Fidelity::Partial(_)));
    assert_eq!(texts(&fork, &copy.after), ["S", "a2", "u3"]);
    assert_eq!(followed(&fork, 0), [["u3", "a3"]]);
    assert_eq!(fork.usage.iter().map(|usage| usage.tokens).collect::<Vec<_>>(), [30]);
    assert!(!own.inherited && own.fidelity == Fidelity::Exact && own.key != copy.key);
}

#[test]
fn a_branch_command_marks_its_copies() {
    let log = Log::new().all(json!({"forkedFrom": {"sessionId": "other"}}));
    assert!(log.user("u").compact("S").read().boundaries[0].inherited);
}

#[test]
fn an_earlier_boundary_among_a_forks_kept_rows_is_not_a_new_one() {
    let log = Log::new().boundary("B2").keeping("B2", &["B1", "S1", "a"]);
    let log = log.row("system", "B1").with(json!({"subtype": "compact_boundary"}));
    let session = log.summary("S1").reply("a").summary("S2").read();
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(texts(&session, &session.boundaries[0].after), ["S1", "a", "S2"]);
}

#[test]
fn a_row_chained_to_a_repeat_continues_from_the_last_new_row() {
    let log =
        Log::new().user("u1").reply("a1").user("u2").reply("a2").root().user("u1").reply("a1");
    assert_eq!(windows(&log.clone().compact("S").read(), 0).0, ["u1", "a1", "u2", "a2"]);
    assert_eq!(windows(&log.user("u3").compact("S").read(), 0).0, ["u1", "a1", "u2", "a2", "u3"]);
}

#[test]
fn a_history_written_twice_has_each_boundary_once() {
    let mut log = compacted().user("u3").reply("a3");
    log.lines.extend(log.lines.clone());
    let session = log.user("u4").read();
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(followed(&session, 0), [["u3", "a3", "u4"]]);
}

#[test]
fn a_boundary_with_more_branches_than_are_followed_says_so() {
    let fork = |log: Log, n| log.under("S").user(&format!("try {n}"));
    let session = (0..300).fold(compacted(), fork).read();
    assert_eq!(followed(&session, 0)[0], ["try 299"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}
