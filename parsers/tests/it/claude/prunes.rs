//! Microcompaction and the budget for tool results.

use compaudit_parsers::{Fidelity, Kind, Origin, Previous, Trigger};
use serde_json::{Value, json};

use super::log::{Log, entries, followed};
use crate::scratch::{texts, windows};

fn two_calls() -> Log {
    Log::new().user("u").call("c1").result("c1", "r1").call("c2").tokens(900).result("c2", "r2")
}

fn microcompact(log: Log, about: Value) -> Log {
    let fields = json!({"subtype": "microcompact_boundary", "microcompactMetadata": about});
    log.row("system", "M").with(fields)
}

fn replacement(call: &str, text: &str) -> Value {
    json!({"type": "content-replacement", "sessionId": "main",
        "replacements": [{"kind": "tool-result", "toolUseId": call, "replacement": text}]})
}

#[test]
fn a_microcompaction_clears_the_listed_results_and_attachments_from_then_on() {
    let about = json!({"trigger": "auto", "preTokens": 300, "compactedToolIds": ["c1"],
        "clearedAttachmentUUIDs": ["note"]});
    let log = microcompact(two_calls().rendered(json!({"type": "todo"}), "note"), about);
    let session = log.reply("a").tokens(700).compact("S").read();
    let (prune, (before, after)) = (&session.boundaries[0], windows(&session, 0));
    assert_eq!((prune.kind, prune.trigger), (Kind::Prune, Trigger::Auto));
    assert_eq!((prune.tokens_before, prune.tokens_after), (Some(900), Some(700)));
    assert_eq!(before, ["u", "run: c1", "r1", "run: c2", "r2", "note"]);
    assert_eq!(after, ["u", "run: c1", "run: c2", "r2"]);
    assert_eq!(entries(&session, &prune.after)[2].1, "[Old tool result content cleared]");
    assert_eq!(windows(&session, 1).0, ["u", "run: c1", "run: c2", "r2", "a"]);
    assert_eq!(session.boundaries[1].previous, Previous::Boundary(0));
    assert_eq!(followed(&session, 0), [["a"]]);
}

#[test]
fn a_cleared_result_stays_cleared_in_a_kept_tail() {
    let log = microcompact(two_calls(), json!({"compactedToolIds": ["c2"]}));
    let session = log.boundary("B").keeping("S", &["c2", "r2"]).summary("S").read();
    assert_eq!(windows(&session, 1).1, ["S", "run: c2"]);
}

#[test]
fn a_prune_does_not_reach_another_branch() {
    let log = microcompact(two_calls(), json!({"compactedToolIds": ["c1"]}));
    let session = log.under("r1").user("back").read();
    assert_eq!(texts(&session, &session.live), ["u", "run: c1", "r1", "back"]);
}

#[test]
fn a_microcompaction_that_lists_nothing_has_unknown_losses() {
    let session = microcompact(two_calls(), Value::Null).reply("a").compact("S").read();
    assert!(session.boundaries[0].before.is_none());
    assert!(session.boundaries.iter().all(|b| matches!(b.fidelity, Fidelity::Approximate(_))));
}

#[test]
fn clearing_by_the_server_makes_the_window_approximate() {
    let edits = json!({"applied_edits": [{"type": "clear_tool_uses_20250919"}]});
    let log = two_calls().reply("a").with(json!({"message": {"context_management": edits}}));
    assert!(matches!(log.compact("S").read().boundaries[0].fidelity, Fidelity::Approximate(_)));
}

#[test]
fn a_replacement_is_a_prune_that_leaves_a_cut_copy() {
    let log = two_calls().line(replacement("c1", "preview")).reply("a");
    let session = log.line(replacement("c1", "preview")).compact("S").read();
    let kinds: Vec<_> = session.boundaries.iter().map(|boundary| boundary.kind).collect();
    assert_eq!(kinds, [Kind::Prune, Kind::Summary]);
    assert_eq!(windows(&session, 0).0, ["u", "run: c1", "r1", "run: c2", "r2"]);
    assert_eq!(windows(&session, 1).0, ["u", "run: c1", "preview", "run: c2", "r2", "a"]);
    let copy = entries(&session, &session.boundaries[0].after)[2].0;
    assert!(copy.cut && copy.origin == Origin::Copy && copy.answers().is_some());
}
