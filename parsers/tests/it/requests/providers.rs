//! History that a provider holds, compacts or clears on its side.

use compaudit_parsers::{Fidelity, Trigger};

use super::*;
use crate::scratch::windows;

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn block(summary: impl Into<Value>) -> Value {
    json!({"type": "compaction", "content": summary.into()})
}

fn sealed(name: &str) -> Value {
    json!({"type": "compaction", "id": name, "encrypted_content": format!("sealed-{name}")})
}

fn anthropic(messages: &[Value], content: &[Value]) -> Value {
    json!({
        "request": {"model": "m", "max_tokens": 9, "messages": messages},
        "response": {"type": "message", "role": "assistant", "content": content},
    })
}

fn responses(input: &[Value], id: &str, output: &[Value]) -> Value {
    json!({"request": {"model": "m", "input": input}, "response": {"id": id, "output": output}})
}

fn with(mut record: Value, member: &str, value: Value) -> Value {
    record["request"][member] = value;
    record
}

fn asks_for_block(messages: &[Value], summary: &str) -> Value {
    with(anthropic(messages, &[block(summary)]), "compaction", json!({"type": "summarize"}))
}

#[test]
fn a_block_in_a_reply_is_one_boundary_and_hides_what_the_client_still_sends() {
    let reply = [block(RECAP), text("Noon.")];
    let next = [user("When?"), says("assistant", json!(reply)), user("Go.")];
    let log = Log::of(&[anthropic(&next[..1], &reply), anthropic(&next, &[text("Going.")])]);
    assert_eq!(log.kinds(), [Kind::Summary]);
    assert_eq!(windows(log.compacted(), 0), (vec!["When?".into()], vec![RECAP.into()]));
    assert_eq!(log.compacted().boundaries[0].trigger, Trigger::Auto);
}

#[test]
fn a_block_without_content_does_nothing() {
    let log = Log::of(&[anthropic(&[user("When?")], &[block(Value::Null), text("Noon.")])]);
    assert_eq!(log.kinds(), []);
}

#[test]
fn conversations_that_differ_only_in_their_blocks_stay_apart() {
    let start = |bed: usize| [user(&format!("Is bed {bed} dry?")), agent(&reading(bed))];
    let recap = |bed| format!("{RECAP} Bed {bed}.");
    let opening = |bed| says("assistant", json!([block(recap(bed))]));
    let stages: [&dyn Fn(usize) -> Value; 4] = [
        &|bed| anthropic(&start(bed)[..1], &[text(&reading(bed))]),
        &|bed| asks_for_block(&start(bed), &recap(bed)),
        &|bed| anthropic(&[opening(bed)], &[text("Ready.")]),
        &|bed| anthropic(&[opening(bed), agent("Ready."), user("Go.")], &[text("Going.")]),
    ];
    let records: Vec<_> = stages.iter().flat_map(|stage| [stage(1), stage(2)]).collect();
    let log = Log::of(&records);
    assert_eq!((log.kinds(), log.sessions.len()), (vec![Kind::Summary; 2], 2));
}

#[test]
fn without_replies_before_has_what_the_request_for_a_block_was_given() {
    let history = &history(7)[1..];
    let mut records = calls(history);
    records.push(asks_for_block(history, RECAP));
    records.push(anthropic(&[says("assistant", json!([block(RECAP)])), user("Go.")], &[]));
    let log = Log::of(&Vec::from_iter(records.iter().map(|record| record["request"].clone())));
    assert_eq!(windows(log.compacted(), 0).0.last().unwrap(), "Before noon would be best.");
}

#[test]
fn a_previous_response_puts_its_history_first() {
    let first = responses(&[user("Which bed?")], "r1", &[agent("Seven.")]);
    let second = responses(&[user("When?")], "r2", &[agent("Noon."), sealed("c1")]);
    let log = Log::of(&[first, with(second, "previous_response_id", "r1".into())]);
    assert_eq!(log.kinds(), [Kind::Opaque]);
    assert_eq!(windows(log.compacted(), 0).0, ["Which bed?", "Seven.", "When?", "Noon."]);
}

#[test]
fn a_compaction_of_unknown_history_is_one_partial_boundary() {
    let kept = [user("Which bed?"), sealed("c1")];
    let mut compact = with(responses(&[], "r2", &kept), "previous_response_id", "r1".into());
    compact["response"]["object"] = "response.compaction".into();
    let later = [&kept[..], &[user("When?"), agent("Noon."), user("Go.")]].concat();
    let records = [
        compact,
        responses(&later[..3], "r3", &[agent("Noon.")]),
        responses(&later, "r4", &[agent("Going.")]),
    ];
    let log = Log::of(&records);
    let [boundary] = &log.compacted().boundaries[..] else { panic!() };
    assert!(boundary.kind == Kind::Opaque && matches!(boundary.fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_request_with_only_the_prompts_of_another_is_opaque_even_without_the_item() {
    let history = history(7);
    let prompts = [system(), history[1].clone(), history[5].clone(), user("Do it.")];
    let log = Log::of(&[calls(&history), vec![call(&prompts, agent("Done."))]].concat());
    assert_eq!(log.kinds(), [Kind::Opaque]);
    let session = log.compacted();
    let newest = session.boundaries[0].after.iter().last().unwrap();
    assert_eq!(
        (&*session.entries.text(newest), &session.entries[newest].role),
        ("Do it.", &Role::User)
    );
}

#[test]
fn the_providers_clearing_empties_the_oldest_results() {
    let work = [tool("a", 1), tool("b", 2)].concat();
    let history = [&[user("Probe.")], &work[..], &[agent("Dry.")]].concat();
    let asked = json!({"edits": [{"type": "clear_tool_uses_20250919"}]});
    let mut records = calls(&history);
    records[2] = with(anthropic(&history[..5], &[text("Dry.")]), "context_management", asked);
    records[2]["response"]["context_management"] =
        json!({"applied_edits": [{"cleared_tool_uses": 1}]});
    let log = Log::of(&records);
    assert_eq!(log.kinds(), [Kind::Prune]);
    let (before, after) = windows(log.compacted(), 0);
    assert!(before.contains(&reading(1)) && !after.contains(&reading(1)));
    assert!(after.contains(&reading(2)));
}

#[test]
fn a_blocks_own_pass_is_the_summarisers_bill() {
    let mut record = anthropic(&[user("When?")], &[block(RECAP), text("Noon.")]);
    record["response"]["usage"] = json!({
        "input_tokens": 30, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 10, "output_tokens": 2,
        "iterations": [{"type": "compaction", "input_tokens": 900, "output_tokens": 40}],
    });
    let log = Log::of(&[record]);
    let boundary = &log.compacted().boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(900), Some(60)));
    assert_eq!(boundary.summariser.map(|tokens| tokens.output), Some(40));
    let [charge] = log.compacted().charges[..] else { panic!() };
    let tokens = charge.tokens();
    assert_eq!(
        [tokens.input, tokens.cache_read, tokens.cache_write, tokens.output],
        [30, 20, 10, 2]
    );
    assert_eq!(charge.boundaries_before(), 1);
}
