//! Transcripts with rows missing, out of order, blanked or mangled.

use compaudit_parsers::{Fidelity, Previous, Severity};
use proptest::prelude::*;
use serde_json::json;

use super::log::{FILE, Log, followed};
use crate::scratch::{Scratch, texts, windows};

fn story() -> Log {
    Log::new().user("u").call("c").result("c", "r").reply("a").compact("S").user("next")
}

const BEFORE: [&str; 4] = ["u", "run: c", "r", "a"];

#[test]
fn a_file_that_starts_mid_conversation_is_partial() {
    let session = Log::new().under("elsewhere").reply("a").compact("S").compact("S2").read();
    let (first, second) = (&session.boundaries[0], &session.boundaries[1]);
    assert!(matches!(first.fidelity, Fidelity::Partial(_)) && first.previous == Previous::Unknown);
    assert_eq!(windows(&session, 0).0, ["a"]);
    assert_eq!(second.fidelity, Fidelity::Exact);
}

#[test]
fn a_file_that_starts_at_a_boundary_has_an_unknown_before() {
    let session = Log::new().under("elsewhere").compact("S").read();
    let boundary = &session.boundaries[0];
    assert!(boundary.before.is_none() && matches!(boundary.fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_logical_parent_that_was_never_stored_gives_way_to_file_order() {
    let session = Log::new().user("u").reply("a").under("unstored").compact("S").read();
    assert_eq!(windows(&session, 0).0, ["u", "a"]);
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_missing_row_is_bridged_and_makes_the_window_partial() {
    let session = Log::new().user("u").under("lost").reply("a").compact("S").read();
    assert_eq!(windows(&session, 0).0, ["u", "a"]);
    let boundary = &session.boundaries[0];
    assert!(
        matches!(boundary.fidelity, Fidelity::Partial(_)) && boundary.previous == Previous::None
    );
}

#[test]
fn a_parent_written_after_its_child_is_still_its_parent() {
    let log = Log::new().compact("S1").user("u").under("late").reply("early");
    let session = log.under("u").meta("late").under("early").user("on").compact("S2").read();
    assert_eq!(windows(&session, 1).0, ["S1", "u", "early", "late", "on"]);
    assert_eq!(session.boundaries[1].fidelity, Fidelity::Exact);
    assert_eq!(followed(&session, 0).len(), 1);
}

#[test]
fn a_cycle_gives_way_to_file_order() {
    let log = Log::new().user("u").under("b").user("a").user("b").under("self").user("self");
    assert_eq!(windows(&log.compact("S").read(), 0).0, ["u", "a", "b", "self"]);
}

#[test]
fn rows_whose_ids_were_all_blanked_stay_apart_and_in_order() {
    let mut log = story().reply("b").compact("S2");
    for (n, line) in log.lines.iter_mut().enumerate() {
        line["timestamp"] = json!(format!("2026-10-01T10:00:{n:02}Z"));
        for field in ["/uuid", "/parentUuid", "/logicalParentUuid", "/message/id"]
            .into_iter()
            .chain(["/message/content/0/id", "/message/content/0/tool_use_id"])
        {
            if let Some(id) = line.pointer_mut(field).filter(|id| id.is_string()) {
                *id = json!("REDACTED");
            }
        }
    }
    let session = log.read();
    assert_eq!(windows(&session, 0).0, BEFORE);
    assert_eq!(windows(&session, 1).0, ["S", "next", "b"]);
    assert_ne!(session.boundaries[0].key, session.boundaries[1].key);
    assert_eq!(session.entries.iter().filter(|(_, entry)| entry.answers().is_some()).count(), 1);
}

#[test]
fn a_message_id_that_is_used_again_does_not_revive_an_abandoned_reply() {
    let log = Log::new().user("u1").reply("a1").user("wrong").reply("oops").joining("a1");
    let session = log.under("a1").user("right").reply("a2").joining("a1").read();
    assert_eq!(texts(&session, &session.live), ["u1", "a1", "right", "a2"]);
}

#[test]
fn whole_rows_on_a_damaged_line_are_read() {
    let ledger = r#"{"type":"api-request-blob","message":{"content":"x"}}"#;
    let mut lines: Vec<_> = story().text().lines().map(|line| format!("{line}\n")).collect();
    let boundary = lines[4].clone();
    for junk in [ledger, &ledger[..25], "\0\0\0"] {
        lines[4] = format!("{junk}{boundary}");
        let scratch = Scratch::new();
        scratch.write(FILE, lines.concat());
        let (sessions, problems) = scratch.read();
        assert_eq!(windows(&sessions[0], 0).0, BEFORE);
        assert_eq!(problems.iter().map(|p| p.severity).collect::<Vec<_>>(), [Severity::Damaged]);
    }
}

#[test]
fn a_row_of_the_wrong_shape_is_a_problem() {
    for message in [json!({"content": 7}), json!({"parts": []})] {
        let log = Log::new().user("u").row("user", "odd").with(json!({"message": message}));
        let (sessions, problems) = log.reply("a").compact("S").stored().read();
        assert_eq!(problems[0].severity, Severity::Damaged);
        assert!(matches!(sessions[0].boundaries[0].fidelity, Fidelity::Partial(_)));
    }
}

#[test]
fn a_lone_surrogate_and_a_torn_last_line_are_not_damage() {
    let text = story().text().replace(r#""content":"r""#, r#""content":"r \ud83d""#);
    let scratch = Scratch::new();
    scratch.write(FILE, text + r#"{"type":"user","uu"#);
    assert!(windows(&scratch.session(), 0).0[2].starts_with("r \u{fffd}"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_tangle_of_links_gives_windows_without_repeats_and_boundaries_in_order(
        rows in prop::collection::vec((0..9, 0..24, 0..24, 0..24), 1..24),
    ) {
        let mut log = Log::new().user("start");
        for (n, (kind, parent, a, b)) in rows.into_iter().enumerate() {
            let [own, parent, a, b] = [n as i32, parent, a, b].map(|id| id.to_string());
            let segment = json!({"preservedSegment": {"headUuid": a, "tailUuid": b}});
            let cleared = json!({"subtype": "microcompact_boundary",
                "microcompactMetadata": {"compactedToolIds": [a]}});
            log = log.under(&parent);
            log = match kind {
                0 => log.user(&own),
                1 => log.call(&own).joining(&a),
                2 => log.result(&a, &own),
                3 => log.boundary(&own).keeping(&a, &[&a, &b]),
                4 => log.boundary(&own).about(segment),
                5 => log.summary(&own),
                6 => log.row("system", &own).with(cleared),
                7 => log.row("progress", &own),
                _ => log.line(json!({"type": "content-replacement",
                    "replacements": [{"toolUseId": a, "replacement": b}]})),
            };
        }
        for (index, boundary) in log.read().boundaries.iter().enumerate() {
            prop_assert!(!matches!(boundary.previous, Previous::Boundary(other) if other >= index));
            for window in boundary.before.iter().chain([&boundary.after]).chain(&boundary.followed) {
                let distinct: std::collections::HashSet<_> = window.iter().collect();
                prop_assert_eq!(distinct.len(), window.len());
            }
        }
    }
}
