//! The conversation log.

use compaudit_parsers::{Fidelity, Kind, Place, Previous, Role, Severity, Trigger};
use serde_json::{Value, json};

use super::build::*;
use crate::scratch::{texts, texts_where, thoughts, windows};

fn turn(prompt: &str, answer: &str) -> [Item; 3] {
    [user(prompt), reply(answer), done()]
}

/// Two turns, a checkpoint at line 7 that keeps the second, and a third.
fn compacted() -> Vec<Value> {
    let middle = [checkpoint(3, "Summary.")];
    events([&turn("one", "1")[..], &turn("two", "2"), &middle, &turn("three", "3")].concat())
}

#[test]
fn a_checkpoint_between_turns_keeps_later_events_and_takes_the_next_prompt() {
    let session = session(EVENTS, &compacted());
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["one", "1", "two", "2"]);
    assert_eq!(after, ["Summary.", "two", "2", "three"]);
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.kind, boundary.trigger), (Kind::Summary, Trigger::Manual));
    assert_eq!((&boundary.fidelity, boundary.previous), (&Fidelity::Exact, Previous::None));
    assert_eq!(session.locate(boundary.stamp).place, Place::Line(7));
    assert_eq!(texts(&session, &boundary.followed[0]), ["three", "3"]);
    assert_eq!(texts(&session, &session.live), ["Summary.", "two", "2", "three", "3"]);
}

#[test]
fn a_checkpoint_inside_a_turn_is_automatic_and_keeps_that_turns_prompt() {
    for (covers, kept) in [(3, &["q: b", "b found"][..]), (5, &[])] {
        let rest = [checkpoint(covers, "Summary."), reply("Done."), done(), user("next")];
        let items = [&[user("go")][..], &step("a"), &step("b"), &rest].concat();
        let session = session(EVENTS, &events(items));
        assert_eq!(windows(&session, 0).1, [&["Summary.", "go"], kept].concat());
        assert_eq!(session.boundaries[0].trigger, Trigger::Auto);
    }
}

#[test]
fn a_finished_turn_that_a_checkpoint_divides_keeps_its_prompt() {
    let rest = [reply("Done."), done(), checkpoint(3, "Summary.")];
    let session = session(EVENTS, &events([&[user("go")][..], &step("a"), &rest].concat()));
    assert_eq!(windows(&session, 0).1, ["Summary.", "go", "Done."]);
}

#[test]
fn a_second_checkpoint_follows_on_from_the_first() {
    let (first, second) = ([checkpoint(3, "First.")], [checkpoint(7, "Second.")]);
    let items = [&turn("one", "1")[..], &first, &turn("two", "2"), &second].concat();
    let session = session(EVENTS, &events(items));
    assert_eq!(windows(&session, 1).0, ["First.", "two", "2"]);
    assert_eq!(windows(&session, 1).1, ["Second."]);
    assert_eq!((session.boundaries[1].previous, session.head), (Previous::Boundary(0), Some(1)));
    assert_ne!(session.boundaries[0].key, session.boundaries[1].key);
}

#[test]
fn an_interruption_ends_a_turn_with_its_partial_reply_and_files() {
    let end = json!({"partial_text": "Half", "files": [{"path": "src/a.rs"}]});
    let items = [user("go"), steering("faster"), ("interrupted", end), checkpoint(3, "Summary.")];
    let session = session(EVENTS, &events(items));
    assert_eq!(windows(&session, 0).0, ["go", "faster", "Half", "src/a.rs"]);
    assert_eq!(session.boundaries[0].trigger, Trigger::Manual);
}

#[test]
fn readable_reasoning_is_sent_only_to_the_model_that_wrote_it() {
    let thinking = |model: &str, thought: &str| {
        let parts = json!([
            {"type": "reasoning", "text": thought, "providerOptions": {"signature": "c2ln"}},
            {"type": "text", "text": "ok"},
        ]);
        let replay = json!({"source": {"model": model}, "parts_json": parts.to_string()});
        with(reply("ok"), json!({"provider_replay": replay}))
    };
    let items = [user("go"), thinking("old", "first idea"), thinking("new", "second idea")];
    let session = session(EVENTS, &events(items));
    let said = texts_where(&session, &session.live, |role| *role == Role::Assistant);
    assert_eq!(said, ["ok", "ok", "second idea"]);
    assert_eq!(thoughts(&session), ["first idea", "second idea"]);
}

#[test]
fn a_prompt_that_quotes_a_checkpoint_is_no_boundary() {
    let quoted = compacted()[6].to_string();
    let items = [user(&quoted), ("telemetry", json!({})), reply("I see.")];
    assert!(session(EVENTS, &events(items)).boundaries.is_empty());
}

#[test]
fn records_that_are_written_again_are_read_once() {
    let lines = compacted();
    let session = session(EVENTS, &[&lines[..7], &lines[3..]].concat());
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(texts(&session, &session.live), ["Summary.", "two", "2", "three", "3"]);
}

#[test]
fn a_log_that_starts_midway_is_partial_and_says_so() {
    let (sessions, problems) = store(EVENTS, &compacted()[3..]).read();
    let boundary = &sessions[0].boundaries[0];
    assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
    assert_eq!(boundary.previous, Previous::Unknown);
    assert_eq!((problems[0].severity, problems[0].place), (Severity::Damaged, Place::Line(1)));
}

#[test]
fn a_log_that_starts_at_a_checkpoint_has_an_unknown_before() {
    let (sessions, _) = store(EVENTS, &compacted()[6..]).read();
    let boundary = &sessions[0].boundaries[0];
    assert_eq!((&boundary.before, boundary.trigger), (&None, Trigger::Unknown));
    assert_eq!(texts(&sessions[0], &boundary.after), ["Summary.", "three"]);
}

#[test]
fn a_lost_record_is_named_and_lowers_the_fidelity() {
    let mut lines = compacted();
    lines.remove(1);
    let (sessions, problems) = store(EVENTS, &lines).read();
    assert!(matches!(sessions[0].boundaries[0].fidelity, Fidelity::Partial(_)));
    assert_eq!(sessions[0].boundaries[0].previous, Previous::None);
    assert_eq!(problems.iter().map(|problem| problem.place).collect::<Vec<_>>(), [Place::Line(2)]);
}
