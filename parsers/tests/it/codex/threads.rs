//! Forks, reverts and sub-agents.

use compaudit_parsers::{Boundary, Depth, Fidelity, Previous, Severity};

use super::*;
use crate::scratch::{read, texts, windows};

/// The lines of a file that continues that rollout from that ordinal.
fn continuing(thread: u32, base: u32, end: u64, lines: &[Value]) -> Vec<Value> {
    let base = json!({"thread_id": id(base), "end_ordinal_exclusive": end});
    numbered(end, &[&[with(header(thread), "history_base", base)], lines].concat())
}

fn revert_path(thread: u32, rollout: u32) -> String {
    format!("sessions/2026/11/03/rollout-2026-11-03T09-00-00-{}_{}.jsonl", id(thread), id(rollout))
}

fn fork_header(thread: u32, parent: u32) -> Value {
    with(header(thread), "forked_from_id", id(parent).into())
}

fn subagent_header(thread: u32, parent: u32) -> Value {
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": id(parent)}}});
    with(header(thread), "source", source)
}

fn inherited(session: &Session) -> Vec<bool> {
    session.boundaries.iter().map(|boundary| boundary.inherited).collect()
}

fn is_partial(boundary: &Boundary) -> bool {
    matches!(boundary.fidelity, Fidelity::Partial(_))
}

fn parent() -> Vec<Value> {
    numbered(0, &[header(1), user("one"), summarised("first", &[]), user("two"), user("later")])
}

#[test]
fn a_fork_continues_its_base_up_to_the_cut_and_inherits_its_boundaries() {
    let scratch = Scratch::new();
    scratch.write_lines(&path(1), &parent());
    scratch.write_lines(&path(2), &continuing(2, 1, 4, &[user("own"), compacted("", &[])]));
    let [parent, fork] = &scratch.sessions()[..] else { panic!() };
    assert_eq!(windows(fork, 1).0, ["first", "two", "own"]);
    assert_eq!((inherited(parent), inherited(fork)), (vec![false], vec![true, false]));
    assert_eq!(fork.boundaries[0].key, parent.boundaries[0].key);
    assert_eq!(fork.boundaries[1].previous, Previous::Boundary(0));
}

#[test]
fn a_base_that_was_not_named_is_found_in_the_root_even_archived_and_compressed() {
    let scratch = Scratch::new();
    let text: String = parent().iter().map(|line| format!("{line}\n")).collect();
    let archived = format!("archived_sessions/rollout-2026-11-01T08-00-00-{}.jsonl.zst", id(1));
    scratch.write(&archived, zstd::encode_all(text.as_bytes(), 1).unwrap());
    scratch.write_lines(&revert_path(2, 3), &continuing(2, 1, 2, &[user("between")]));
    let named = scratch.write_lines(&path(4), &continuing(4, 3, 4, &[compacted("", &[])]));
    let (sessions, problems) = read(&named, Depth::Boundaries);
    assert_eq!((sessions.len(), problems), (1, vec![]));
    assert_eq!(windows(&sessions[0], 0).0, ["one", "between"]);
    assert_eq!(sessions[0].boundaries[0].fidelity, Fidelity::Exact);
    assert_eq!(sessions[0].files().len(), 3);
}

#[test]
fn without_its_base_a_history_is_partial_until_the_next_boundary() {
    let scratch = Scratch::new();
    let lines = [user("own"), summarised("first", &[]), summarised("second", &[])];
    scratch.write_lines(&path(2), &continuing(2, 1, 4, &lines));
    let (sessions, problems) = scratch.read();
    let [first, second] = &sessions[0].boundaries[..] else { panic!() };
    assert_eq!((is_partial(first), first.previous), (true, Previous::Unknown));
    assert_eq!(second.fidelity, Fidelity::Exact);
    assert_eq!(problems.iter().map(|p| p.severity).collect::<Vec<_>>(), [Severity::Incomplete]);
}

#[test]
fn a_base_that_ends_too_early_makes_the_history_partial() {
    let scratch = Scratch::new();
    let base = scratch.write_lines(&path(1), &parent()[..2]);
    scratch.write_lines(&path(2), &continuing(2, 1, 4, &[compacted("", &[])]));
    let (sessions, problems) = scratch.read();
    assert!(is_partial(&sessions[1].boundaries[0]));
    assert_eq!((&problems[0].source, problems[0].severity), (&base, Severity::Incomplete));
}

#[test]
fn bases_that_form_a_cycle_count_as_missing() {
    let scratch = Scratch::new();
    for (thread, base) in [(1, 2), (2, 1), (3, 3)] {
        let lines = continuing(thread, base, 5, &[user("own"), compacted("", &[])]);
        scratch.write_lines(&path(thread), &lines);
    }
    let (sessions, problems) = scratch.read();
    assert!(sessions.iter().all(|session| is_partial(&session.boundaries[0])));
    assert_eq!((sessions.len(), problems.len()), (3, 3));
}

#[test]
fn a_revert_is_the_live_branch_of_the_same_session_even_when_renamed() {
    for names in [[path(1), revert_path(1, 2)], ["z.jsonl".into(), "a.jsonl".into()]] {
        let scratch = Scratch::new();
        let abandoned = numbered(5, &[summarised("abandoned", &[])]);
        scratch.write_lines(&names[0], &[parent(), abandoned].concat());
        let live = scratch.write_lines(&names[1], &continuing(1, 1, 4, &[user("instead")]));
        let session = scratch.session();
        assert_eq!((&session.source, session.head), (&live, Some(0)));
        assert_eq!(texts(&session, &session.live), ["first", "two", "instead"]);
        assert_eq!(inherited(&session), [false, false]);
        let followed = session.boundaries[0].followed.iter().map(|w| texts(&session, w));
        assert_eq!(followed.collect::<Vec<_>>(), [["two", "instead"], ["two", "later"]]);
    }
}

#[test]
fn a_legacy_forks_copy_keeps_its_key_and_ends_at_the_first_turn_after_its_own_id() {
    let scratch = Scratch::new();
    let copied = [header(1), started(2), user("one"), summarised("same", &[]), completed()];
    let own = [started(4), user("one"), summarised("same", &[]), completed()];
    scratch.write_lines(&path(1), &timed(0, &copied));
    scratch.write_lines(&path(3), &timed(9, &[&[fork_header(3, 1)], &copied[..], &own].concat()));
    let [parent, fork] = &scratch.sessions()[..] else { panic!() };
    assert_eq!((&fork.id, inherited(fork)), (&id(3), vec![true, false]));
    assert_eq!(fork.boundaries[0].key, parent.boundaries[0].key);
    assert_ne!(fork.boundaries[1].key, parent.boundaries[0].key);
}

#[test]
fn without_turn_ids_a_copy_is_what_the_parent_also_has() {
    let scratch = Scratch::new();
    let copied = [user("one"), summarised("first", &[])];
    let own = [user("two"), summarised("second", &[])];
    scratch.write_lines(&path(1), &[&[header(1)], &copied[..]].concat());
    scratch.write_lines(&path(2), &[&[header(2), header(1)], &copied[..], &own].concat());
    // A migration takes the copied headers out.
    scratch.write_lines(&path(3), &[&[fork_header(3, 2)], &copied[..], &own].concat());
    let [first, second, third] = &scratch.sessions()[..] else { panic!() };
    assert_eq!((inherited(second), inherited(third)), (vec![true, false], vec![true, true]));
    assert_eq!(second.boundaries[0].key, first.boundaries[0].key);
    assert_eq!(third.boundaries[1].key, second.boundaries[1].key);
}

#[test]
fn unrelated_sessions_with_equal_lines_have_different_keys() {
    let scratch = Scratch::new();
    for thread in [1, 2] {
        let counted = with(event("task_started"), "turn_id", "1".into());
        let compaction = with(summarised("same", &[]), "window_id", 1.into());
        scratch.write_lines(&path(thread), &[header(thread), counted, user("one"), compaction]);
    }
    let [first, second] = &scratch.sessions()[..] else { panic!() };
    assert_ne!(first.boundaries[0].key, second.boundaries[0].key);
}

#[test]
fn a_sub_agent_that_opens_with_its_parents_compaction_has_lost_nothing() {
    let scratch = Scratch::new();
    let header = with(subagent_header(2, 1), "subagent_history_start_ordinal", 2.into());
    let copied = summarised("the parent's", &[user("one")]);
    let lines = [header, copied, user("task"), summarised("its own", &[])];
    scratch.write_lines(&path(2), &numbered(0, &lines));
    let session = scratch.session();
    let [boundary] = &session.boundaries[..] else { panic!() };
    assert_eq!(windows(&session, 0).0, ["one", "the parent's", "task"]);
    assert_eq!((&boundary.fidelity, boundary.previous), (&Fidelity::Exact, Previous::Unknown));
    assert_eq!((boundary.inherited, &session.parent), (false, &Some(id(1))));
}

#[test]
fn a_sub_agents_copy_keeps_its_key_though_items_are_left_out() {
    let scratch = Scratch::new();
    let compaction = |kept| with(compacted("", kept), "window_id", id(9).into());
    let kept = [user("one"), user(AGENTS)];
    scratch.write_lines(&path(1), &[header(1), user("one"), run("a", "ls"), compaction(&kept)]);
    let header = with(subagent_header(2, 1), "subagent_history_start_ordinal", 3.into());
    scratch.write_lines(&path(2), &numbered(0, &[header, user("one"), compaction(&kept[..1])]));
    let [parent, child] = &scratch.sessions()[..] else { panic!() };
    assert_eq!(
        (&child.boundaries[0].key, inherited(child)),
        (&parent.boundaries[0].key, vec![true])
    );
}
