//! The three sources of the context before a compaction.

use compaudit_parsers::{Fidelity, Place, Role, Session, Severity};
use serde_json::{Value, json};

use super::builder::{Grok, added, before, file, find};

const LOGGED: [&str; 4] = ["go", "hm", "target_file: a.rs", "A"];
const STORED: [&str; 5] = ["go", "hm", "target_file: a.rs", "A", "a hook spoke"];

/// A turn, and a reminder that only a snapshot has.
fn turn() -> Grok {
    Grok::new().prompt("go").think("hm").read("a.rs", "A").item(added("a hook spoke", "hook"))
}

fn items(request: &mut Value) -> &mut Vec<Value> {
    request["chat_history"].as_array_mut().unwrap()
}

#[track_caller]
fn assert_replayed(session: &Session) {
    assert_eq!(before(session, 0), LOGGED);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_request_less_its_instruction_is_exact() {
    let session = turn().request().compact("S").session();
    assert_eq!(before(&session, 0), STORED);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn a_segment_is_exact_and_gets_its_reasoning_from_the_log() {
    let session = turn().segment("S").compact("S").session();
    assert_eq!(before(&session, 0), STORED);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn with_neither_the_log_is_replayed() {
    assert_replayed(&turn().compact("S").session());
}

#[test]
fn text_is_located_in_the_log_if_it_is_there_and_else_in_the_snapshot() {
    let scratch = turn().request().compact("S").scratch();
    let session = scratch.session();
    let window = session.boundaries[0].before.as_ref().unwrap();
    let logged = session.locate(find(&session, window, "a.rs").stamp);
    assert!(logged.path.ends_with("updates.jsonl") && logged.place == Place::Line(3));
    let stored = session.locate(find(&session, window, "a hook spoke").stamp);
    let Place::Line(line) = stored.place else { panic!() };
    let request = std::fs::read_to_string(stored.path).unwrap();
    assert!(request.lines().skip(line as usize).take(5).any(|line| line.contains("a hook spoke")));
}

#[test]
fn a_request_that_failed_or_was_shortened_does_not_qualify() {
    let changes: [fn(&mut Value); 3] = [
        |request| request["error"] = "too short".into(),
        |request| drop(items(request).remove(1)),
        |request| items(request).retain(|item| item.get("tool_calls").is_none()),
    ];
    for change in changes {
        assert_replayed(&turn().request_with(change).compact("S").session());
    }
}

#[test]
fn a_request_serves_only_the_next_compaction() {
    let session =
        turn().compact("S1").chat(1).request().compact("S2").chat(1).compact("S3").session();
    let exact = session.boundaries.iter().map(|boundary| boundary.fidelity == Fidelity::Exact);
    assert_eq!(exact.collect::<Vec<_>>(), [false, true, false]);
}

#[test]
fn a_rejected_request_still_gives_what_was_attached_to_prompts() {
    let grok = Grok::new().prompt_with("go", "<file_contents path=\"b.rs\">\nB\n</file_contents>");
    let session = grok.request_with(|r| drop(items(r).remove(1))).compact("S").session();
    let window = session.boundaries[0].before.as_ref().unwrap();
    assert_eq!(find(&session, window, "\nB\n").role, Role::File("b.rs".into()));
}

#[test]
fn a_broken_request_is_a_problem_and_the_next_source_serves() {
    let grok = turn().request().edit(|file| file[..file.len() / 2].into());
    let (sessions, problems) = grok.segment("S").compact("S").scratch().read();
    assert_eq!(before(&sessions[0], 0), STORED);
    assert_eq!(problems[0].severity, Severity::Damaged);
}

#[test]
fn a_segment_that_is_brief_cut_or_of_another_summary_does_not_qualify() {
    let changes: [fn(&str) -> String; 3] = [
        |file| file.replace("detail=verbose", "detail=balanced"),
        |file| format!("{file}\n[... TRUNCATED at 9 bytes, 2 turns omitted ...]\n"),
        |file| file.replace("Summary:\nS", "Summary:\nOther"),
    ];
    for change in changes {
        assert_replayed(&turn().segment("S").edit(change).compact("S").session());
    }
}

#[test]
fn segments_with_the_same_summary_are_told_apart_by_time() {
    let session = turn().segment("S").compact("S").prompt("on").segment("S").compact("S").session();
    assert_eq!(before(&session, 0), STORED);
    assert_eq!(before(&session, 1), ["go", "S", "on"]);
}

#[test]
fn a_segment_with_crlf_line_ends_reads_the_same() {
    let grok = turn().segment("S").edit(|file| file.replace('\n', "\r\n"));
    assert_eq!(before(&grok.compact("S").session(), 0), STORED);
}

#[test]
fn a_segment_quoted_in_a_segment_starts_no_turn() {
    let quoted = "## Verbatim turns\n\n### Turn 0 (System)\nx\n\n### Turn 1 (Human)\ny";
    let session =
        Grok::new().prompt("go").read("old.md", quoted).segment("S").compact("S").session();
    assert_eq!(before(&session, 0), ["go", "target_file: old.md", quoted]);
}

#[test]
fn a_segments_results_find_their_calls_in_any_order() {
    let read = |path| json!({"target_file": path});
    let grok = Grok::new().prompt("go").call("a", "read_file", read("a.rs"));
    let grok = grok.call("b", "read_file", read("b.rs"));
    let grok = grok.result("b", "of B", file("of B")).result("a", "of A", file("of A"));
    let session = grok.segment("S").compact("S").session();
    let output = find(&session, session.boundaries[0].before.as_ref().unwrap(), "of B");
    assert_eq!(session.entries.text(output.answers().unwrap()), "target_file: b.rs");
}

#[test]
fn calls_that_only_a_snapshot_has_get_their_roles() {
    let unlogged = || {
        let grok = Grok::new().prompt("go").read("/skills/ship_it/SKILL.md", "Tag first.");
        grok.with(|grok| grok.log.truncate(1)).read("a.rs", "A")
    };
    for grok in [unlogged().request(), unlogged().segment("S")] {
        let session = grok.compact("S").session();
        let window = session.boundaries[0].before.as_ref().unwrap();
        let Role::SkillBody(skill) = &find(&session, window, "Tag first.").role else { panic!() };
        assert_eq!(session.entries[skill.call.unwrap()].call().unwrap().skill(), Some("ship_it"));
        assert!(
            session.locate(find(&session, window, "a.rs").stamp).path.ends_with("updates.jsonl")
        );
    }
}

#[test]
fn a_result_is_what_the_snapshot_has_where_the_log_differs() {
    let grok = Grok::new().prompt("go").call("a", "read_file", json!({"target_file": "a.rs"}));
    let session = grok.result("a", "A, and a hint", file("A")).request().compact("S").session();
    assert_eq!(before(&session, 0), ["go", "target_file: a.rs", "A, and a hint"]);
}
