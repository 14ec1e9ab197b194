//! Boundaries and their windows within one rollout.

use compaudit_parsers::{Fidelity, Kind, Origin, Previous, Trigger};

use super::*;
use crate::scratch::{texts, windows};

fn encrypted() -> Value {
    line("response_item", json!({"type": "compaction", "encrypted_content": "gAAAAB"}))
}

fn reasoning(text: &str) -> Value {
    let summary = json!([{"type": "summary_text", "text": text}]);
    line("response_item", json!({"type": "reasoning", "summary": summary, "content": null}))
}

#[test]
fn after_is_the_replacement_and_what_precedes_the_models_next_item() {
    let session = session(&[
        user("one"),
        assistant("done"),
        summarised("so far", &[user("one")]),
        message("developer", &["from a hook"]),
        user("two"),
        reasoning("thinking"),
        user("three"),
    ]);
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["one", "done"]);
    assert_eq!(after, ["one", "so far", "from a hook", "two"]);
    let followed = &session.boundaries[0].followed[0];
    assert_eq!(texts(&session, followed), ["from a hook", "two", "thinking", "three"]);
    assert_eq!((session.head, session.live.len()), (Some(0), 7));
}

#[test]
fn the_system_prompt_is_in_both_windows() {
    let scratch = Scratch::new();
    let header = with(header(1), "base_instructions", json!({"text": "You code."}));
    let repeated = message("developer", &["You code."]);
    scratch.write_lines(&path(1), &[header, repeated, user("one"), compacted("", &[])]);
    let session = scratch.session();
    let boundary = &session.boundaries[0];
    let before = roles(&session, boundary.before.as_ref().unwrap());
    assert_eq!(before, [Role::System, Role::System, Role::User]);
    assert_eq!(texts(&session, &boundary.after), ["You code."]);
}

#[test]
fn the_kind_follows_from_what_replaces_the_history() {
    for (line, kind) in [
        (summarised("so far", &[user("one")]), Kind::Summary),
        (compacted("", &[encrypted()]), Kind::Opaque),
        (compacted("", &[user("one")]), Kind::Opaque),
        (compacted("", &[user(AGENTS)]), Kind::Reset),
    ] {
        let session = session(&[user("one"), line]);
        let boundary = &session.boundaries[0];
        assert_eq!((boundary.kind, &boundary.fidelity), (kind, &Fidelity::Exact));
    }
}

#[test]
fn a_kept_message_is_the_same_entry_and_the_newest_of_its_equals() {
    let kept = [user("go"), user(AGENTS), encrypted()];
    let session = session(&[user(AGENTS), user("go"), user("go"), compacted("", &kept)]);
    let boundary = &session.boundaries[0];
    assert_eq!(boundary.after.iter().next(), boundary.before.as_ref().unwrap().iter().last());
    let instructions = entries(&session, &boundary.after)[1];
    assert_eq!((&instructions.role, instructions.origin), (&Role::Injected, Origin::Reinjected));
}

#[test]
fn a_message_that_was_shortened_to_be_kept_is_a_cut_copy() {
    let session = session(&[user("a long one"), compacted("", &[user("a…2 tokens truncated…e")])]);
    let copy = entries(&session, &session.boundaries[0].after)[0];
    assert_eq!((&copy.role, copy.origin, copy.cut), (&Role::User, Origin::Copy, true));
}

#[test]
fn a_replacement_may_keep_calls_and_their_output() {
    let tail = [run("a", "cat deploy/SKILL.md"), exited("a", 0, SKILL)];
    let session =
        session(&[&tail[..], &[compacted("", &[&[encrypted()], &tail[..]].concat())]].concat());
    assert_eq!(Some(&session.boundaries[0].after), session.boundaries[0].before.as_ref());
}

#[test]
fn a_summary_is_new_even_when_it_repeats_the_last_one() {
    let session = session(&[user("one"), summarised("same", &[]), summarised("same", &[])]);
    let [first, second] = &session.boundaries[..] else { panic!() };
    assert_eq!(roles(&session, &second.after), [Role::Boilerplate, Role::Summary]);
    assert_ne!(first.after, second.after);
    assert_ne!(first.key, second.key);
    assert_eq!((first.previous, second.previous), (Previous::None, Previous::Boundary(0)));
}

#[test]
fn instructions_that_follow_a_boundary_are_put_back_but_a_mentioned_skill_is_loaded() {
    let mention = user("<skill>\n<name>deploy</name>\n<path>/s/SKILL.md</path>\nShip.\n</skill>");
    let session = session(&[user("one"), compacted("", &[]), user(AGENTS), mention]);
    let origins: Vec<_> = entries(&session, &session.live).iter().map(|e| e.origin).collect();
    assert_eq!(origins, [Origin::Reinjected, Origin::Original]);
}

#[test]
fn what_only_the_display_or_the_reviewer_sees_is_in_no_window() {
    let reviewed = json!({"messages": [{"text": "done"}]});
    let session = session(&[
        user(r#"{"type":"compacted"}"#),
        with(event("agent_message"), "message", "done".into()),
        line("world_state", json!(["of a shape that is not known"])),
        line("response_item", json!({"type": "additional_tools", "tools": [{"name": "exec"}]})),
        with(summarised("so far", &[]), "retained_context", reviewed),
        event("context_compacted"),
    ]);
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(
        windows(&session, 0),
        (vec![r#"{"type":"compacted"}"#.into()], vec!["so far".into()])
    );
}

#[test]
fn the_summarisers_reply_is_not_in_before_whether_or_not_it_is_marked() {
    let marked = |line| noted(line, json!({"compaction_output": true}));
    for reply in [
        [marked(reasoning("hmm")), marked(assistant("a draft"))],
        [reasoning("hmm"), assistant("so far")],
    ] {
        let earlier = [user("one"), assistant("done"), started(2)];
        let later = [summarised("so far", &[]), completed()];
        let session = session(&[&earlier[..], &reply, &later].concat());
        assert_eq!(windows(&session, 0).0, ["one", "done"]);
        assert_eq!(session.boundaries[0].trigger, Trigger::Manual);
    }
}

#[test]
fn a_reply_that_the_summary_merely_ends_with_stays_in_before() {
    let session = session(&[user("one"), assistant("done"), summarised("It is done", &[])]);
    assert_eq!(windows(&session, 0).0, ["one", "done"]);
}

#[test]
fn a_compaction_is_manual_only_if_it_has_a_finished_turn_to_itself() {
    let compaction = || summarised("so far", &[]);
    for (lines, trigger) in [
        (vec![started(2), compaction(), completed(), started(3), user("two")], Trigger::Manual),
        (vec![started(2), compaction(), user("two"), completed()], Trigger::Auto),
        (vec![started(2), user("two"), compaction(), completed()], Trigger::Auto),
        (vec![started(2), compaction()], Trigger::Unknown),
        (vec![started(2), compaction(), event("turn_aborted"), user("two")], Trigger::Unknown),
        (vec![run("a", "ls"), output("a", "src"), compaction()], Trigger::Auto),
        (vec![compaction(), user("two")], Trigger::Unknown),
    ] {
        let session = session(&[&[user("one")], &lines[..]].concat());
        assert_eq!(session.boundaries[0].trigger, trigger, "{lines:?}");
    }
}

#[test]
fn sizes_leave_out_the_summarisers_request_and_repeated_counts() {
    let session = session(&[
        line("turn_context", json!({"model": "gpt-test"})),
        user("one"),
        with(event("token_count"), "info", Value::Null),
        tokens(900, 950),
        tokens(900, 950),
        assistant("so far"),
        tokens(990, 1100),
        summarised("so far", &[]),
        tokens(0, 200),
        assistant("on we go"),
        tokens(210, 230),
    ]);
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(200)));
    assert_eq!(boundary.model.as_deref(), Some("gpt-test"));
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(900, None), (210, Some(0))]);
}

#[test]
fn an_undone_turn_leaves_the_history() {
    let session = session(&[
        user("one"),
        user("wrong"),
        user("<turn_aborted>stopped</turn_aborted>"),
        assistant("oops"),
        rolled_back(1),
        user("two"),
        compacted("", &[]),
    ]);
    assert_eq!(windows(&session, 0).0, ["one", "two"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn an_undone_turn_is_a_branch_that_followed_the_boundary() {
    let session = session(&[
        user("one"),
        summarised("so far", &[]),
        user("wrong"),
        assistant("oops"),
        rolled_back(1),
        user("right"),
        compacted("", &[]),
    ]);
    let followed = session.boundaries[0].followed.iter().map(|window| texts(&session, window));
    assert_eq!(followed.collect::<Vec<_>>(), [vec!["right"], vec!["wrong", "oops"]]);
    assert_eq!(windows(&session, 0).1, ["so far", "wrong"]);
}

#[test]
fn an_undo_that_reaches_into_a_replacement_makes_the_next_boundary_approximate() {
    let session = session(&[
        user("one"),
        summarised("so far", &[user("one")]),
        user("two"),
        assistant("done"),
        rolled_back(2),
        summarised("again", &[]),
        summarised("and again", &[]),
    ]);
    assert_eq!(windows(&session, 1).0, ["one"]);
    let exact = session.boundaries.iter().map(|boundary| boundary.fidelity == Fidelity::Exact);
    assert_eq!(exact.collect::<Vec<_>>(), [true, false, true]);
}
