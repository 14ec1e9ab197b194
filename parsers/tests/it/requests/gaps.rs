//! What a log cannot tell.

use compaudit_parsers::Fidelity;

use super::containers::{attributes, spans};
use super::*;

fn chat_span(pairs: &[(&str, Value)]) -> Value {
    let all = [&[("gen_ai.operation.name", "chat".into())], pairs].concat();
    json!({"attributes": attributes(&all)})
}

#[test]
fn each_lack_is_a_gap_and_no_boundary() {
    let flat = |text: String| {
        chat_span(&[
            ("gen_ai.prompt.0.role", "user".into()),
            ("gen_ai.prompt.0.content", text.into()),
        ])
    };
    let mut dropped = flat("Which bed?".into());
    dropped["droppedAttributesCount"] = 3.into();
    let clearing = json!({"edits": [{"type": "clear_tool_uses_20250919"}]});
    let elsewhere = json!({"inputBodyS3Path": "s3://logs/1"});
    for (record, gap) in [
        (spans([chat_span(&[])]), "without its messages"),
        (spans([chat_span(&[("gen_ai.input.messages", r#"[{"role": "us"#.into())])]), "cut off"),
        (spans([flat("a".repeat(256)), flat("b".repeat(256))]), "cut off"),
        (spans([dropped]), "dropped"),
        (
            json!({"call_type": "completion", "startTime": 1, "messages": [user("redacted-by-litellm")]}),
            "redacted",
        ),
        (json!({"schemaType": "ModelInvocationLog", "input": elsewhere}), "elsewhere"),
        (json!({"model": "m", "input": "Go.", "previous_response_id": "r1"}), "provider holds"),
        (calls(&history(7)).pop().unwrap(), "start is missing"),
        (
            json!({"model": "m", "messages": [user("Go.")], "context_management": clearing}),
            "cleared",
        ),
    ] {
        let log = Log::of(&[record]);
        assert!(matches!(log.gaps[..], [only] if only.contains(gap)), "{gap}: {:?}", log.gaps);
        assert!(log.sessions.iter().all(|session| session.boundaries.is_empty()));
    }
}

#[test]
fn a_summary_is_partial_if_a_call_before_it_is_not_shown() {
    let history = history(7);
    let mut records = calls(&history);
    records[2] = spans([chat_span(&[])]);
    records.extend([summariser(&history, RECAP), resumed(RECAP)]);
    assert!(matches!(Log::of(&records).compacted().boundaries[0].fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_tracers_name_for_a_stream_is_no_reply() {
    let span = |record: &Value| {
        json!({"attributes": attributes(&[
            ("openinference.span.kind", "LLM".into()),
            ("input.value", record["request"].clone()),
            ("output.value", "<generator object stream at 0x7f01>".into()),
        ])})
    };
    let log = Log::of(&[spans(calls(&history(7)).iter().map(span))]);
    assert_eq!((log.kinds(), log.sessions.len()), (vec![], 1));
    let entries = &log.sessions[0].entries;
    assert!(entries.iter().all(|(id, _)| !entries.text(id).contains("generator")));
}
