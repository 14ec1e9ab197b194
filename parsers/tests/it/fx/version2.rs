//! The version 2 log.

use compaudit_parsers::{Fidelity, Kind, Role, Severity, Trigger};
use serde_json::json;

use super::build::*;
use crate::scratch::{texts, texts_where, windows};

fn two_turns() -> Log {
    Log::new().turn("one", "1").turn("two", "2")
}

#[test]
fn a_compaction_keeps_the_turns_from_the_one_that_it_names() {
    let log = two_turns().compacted("Summary.", json!({"keep_from_turn": 2})).turn("three", "3");
    let session = log.session();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["one", "1", "two", "2"]);
    assert_eq!(after, ["Summary.", "two", "2", "three"]);
    assert_eq!(session.boundaries[0].trigger, Trigger::Manual);
    assert_eq!((&*session.id, session.cwd.as_deref()), ("s1", Some("/srv/app")));
}

#[test]
fn a_compaction_that_names_no_turn_keeps_none() {
    let session = two_turns().compacted("Summary.", json!({"keep_from_turn": null})).session();
    assert_eq!(windows(&session, 0).1, ["Summary."]);
}

#[test]
fn a_step_is_a_reply_with_its_calls_and_results_or_a_reply_alone() {
    let ([call_a, result_a], [call_b, result_b]) = (step("a"), step("b"));
    let alone = with(reply("Alone."), json!({"standalone_response": true}));
    let items = [&[reply("Both."), call_a, call_b, result_a, result_b, alone][..], &step("c")];
    for (steps, kept) in
        [(1, &["Alone.", "q: c", "c found"][..]), (2, &["q: c", "c found"]), (3, &[])]
    {
        let keep = json!({"keep_from_turn": 1, "keep_tool_steps": steps});
        let session = Log::new().start("go").items(items.concat()).compacted("S.", keep).session();
        assert_eq!(windows(&session, 0).1, [&["S.", "go"], kept].concat());
        assert_eq!(session.boundaries[0].trigger, Trigger::Auto);
    }
}

#[test]
fn steps_and_steering_are_counted_from_the_turns_start_across_compactions() {
    let keep = |n| json!({"keep_from_turn": 1, "keep_tool_steps": n, "keep_steering": n});
    let round = |log: Log, id| log.items(step(id)).items([steering(id)]);
    let log = round(Log::new().start("go"), "a").compacted("First.", keep(1));
    let session = round(round(log, "b"), "c").compacted("Second.", keep(2)).session();
    assert_eq!(windows(&session, 1).1, ["Second.", "go", "q: c", "c found", "c"]);
}

#[test]
fn running_items_count_only_if_a_crash_left_no_final_one() {
    let draft = |kind, (_, data): Item| (kind, data);
    let ([call_a, result_a], [call_b, _]) = (step("a"), step("b"));
    let finished = [draft("assistant_running", reply("A")), draft("tool_running", call_a.clone())];
    let crashed = [draft("assistant_running", reply("B")), draft("tool_running", call_b)];
    let log = Log::new().start("go").items(finished).items([reply("A"), call_a, result_a]);
    let session = log.items(crashed).end("turn_interrupted").session();
    assert_eq!(texts(&session, &session.live), ["go", "A", "q: a", "a found", "B", "q: b"]);
}

#[test]
fn a_superseded_turn_is_in_no_window() {
    let log = Log::new().turn("one", "1").compacted("Summary.", json!({}));
    let log = log.start("stale").items([("superseded", json!({}))]).end("turn_interrupted");
    let session = log.turn("two", "2").session();
    assert_eq!(windows(&session, 0).1, ["Summary.", "two"]);
    assert_eq!(texts(&session, &session.boundaries[0].followed[0]), ["two", "2"]);
}

#[test]
fn notes_are_injected_and_bookkeeping_is_left_out() {
    let items = [
        ("context_note", json!({"text": "Rules of lib/"})),
        ("runtime_context", json!({"messages": ["shell: zsh"]})),
        ("child_report", json!({"text": "unseen"})),
    ];
    let session = Log::new().start("go").items(items).record("snapshot", json!({})).session();
    let of = |role| texts_where(&session, &session.live, |own| *own == role);
    assert_eq!(of(Role::Injected), ["Rules of lib/"]);
    assert_eq!(of(Role::Boilerplate), ["shell: zsh"]);
    assert_eq!(session.live.len(), 3);
}

#[test]
fn token_counts_come_from_the_ordinary_requests_on_either_side() {
    let request = |purpose, n| ("model_call", json!({"purpose": purpose, "input_tokens": n}));
    let log = Log::new().record("set", json!({"key": "prefs", "value": {"model": "m1"}}));
    let log = log.start("go").items([request("turn", 900), request("compaction", 950)]);
    let log =
        log.compacted("Summary.", json!({})).items([request("turn", 100), request("turn", 150)]);
    let session = log.session();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(100)));
    assert_eq!(boundary.model.as_deref(), Some("m1"));
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(900, None), (100, Some(0)), (150, Some(0))]);
}

#[test]
fn large_data_is_read_from_its_blob() {
    let hash = "b".repeat(64);
    let log = two_turns().record("compacted", json!({"data": {"$blob": hash}}));
    let scratch = store(LOG, &log.lines);

    let (sessions, problems) = scratch.read();
    let boundary = &sessions[0].boundaries[0];
    assert!(boundary.kind == Kind::Opaque && matches!(boundary.fidelity, Fidelity::Partial(_)));
    assert_eq!(problems[0].severity, Severity::Incomplete);

    let data = json!({"summary": "Long.", "keep_from_turn": 2}).to_string();
    scratch.write(&format!(".fx/sessions/v2/s1/blobs/{hash}"), data);
    assert_eq!(windows(&scratch.session(), 0).1, ["Long.", "two", "2"]);
}

#[test]
fn a_fork_inherits_the_boundaries_that_it_copied() {
    let shared = |log: Log| log.turn("one", "1").compacted("First.", json!({}));
    let source = shared(Log::new());
    let from = json!({"id": "s2", "forked_from": {"id": "s1", "seq": source.lines.len()}});
    let fork = shared(Log::created(from)).turn("two", "2").compacted("Second.", json!({}));
    let (source, fork) = (source.session(), fork.session());
    assert_eq!(fork.boundaries[0].key, source.boundaries[0].key);
    assert_eq!(fork.boundaries.iter().map(|b| b.inherited).collect::<Vec<_>>(), [true, false]);
    assert!(!source.boundaries[0].inherited && fork.parent.is_none());
}

#[test]
fn a_rewind_that_names_no_turn_makes_the_next_boundary_approximate() {
    let session = two_turns().record("rewound", json!({})).compacted("S.", json!({})).session();
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_rewind_drops_the_turns_that_it_bounds() {
    let log = two_turns().turn("three", "3").record("rewound", json!({"turn": 2, "through": 3}));
    let session = log.turn("four", "4").compacted("S.", json!({})).session();
    assert_eq!(windows(&session, 0).0, ["one", "1", "four", "4"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn a_rewind_from_an_item_drops_only_the_end_of_its_turn() {
    let log = Log::new().start("go").items(step("a"));
    let rewound = json!({"turn": 1, "through": 1, "from": log.lines.len() + 1});
    let log = log.items(step("b")).record("rewound", rewound).items(step("c")).items(step("d"));
    let session = log.compacted("S.", json!({"keep_from_turn": 1, "keep_tool_steps": 2})).session();
    let (before, after) = windows(&session, 0);
    assert_eq!(before, ["go", "q: a", "a found", "q: c", "c found", "q: d", "d found"]);
    assert_eq!(after, ["S.", "go", "q: d", "d found"]);
}

#[test]
fn the_backups_of_a_clean_up_are_no_sessions() {
    let log = two_turns().record("pruned", json!({})).compacted("S.", json!({}));
    let scratch = store(LOG, &log.lines);
    for backup in ["pruned/log.jsonl", "log.jsonl.pruning"] {
        scratch.write_lines(&format!(".fx/sessions/v2/s1/{backup}"), &log.lines);
    }
    assert_eq!(scratch.session().boundaries.len(), 1);
}

#[test]
fn a_small_blob_is_read_from_the_pack_unless_that_is_cut_short() {
    let body = json!({"summary": "Packed."}).to_string();
    let record = |hash: u8, body: &str| {
        let length = u32::try_from(body.len()).unwrap().to_le_bytes();
        [b"FXB1", &[hash; 32][..], &length, &[0; 4], body.as_bytes()].concat()
    };
    let pack = [record(0xaa, "other"), record(0xbb, &body)].concat();
    let log = two_turns().record("compacted", json!({"v": 2, "data": {"$blob": "b".repeat(64)}}));
    let scratch = store(LOG, &log.lines);
    scratch.write(".fx/sessions/v2/s1/blobs.pack", &pack);
    assert_eq!(windows(&scratch.session(), 0).1, ["Packed."]);
    scratch.write(".fx/sessions/v2/s1/blobs.pack", &pack[..pack.len() - 1]);
    assert_eq!(scratch.read().1[0].severity, Severity::Incomplete);
}
