//! Each harness's own token counts, in the terms that all share.

use compaudit_parsers::{Charge, Session, Tokens};
use serde_json::{Value, json};

use crate::scratch::Scratch;

const TIME: &str = "2026-03-02T10:00:00.000Z";

/// A prompt of 1,000 tokens, of which 900 were cached, and a response of 50 with its reasoning.
const CACHED: Tokens =
    Tokens { input: 100, cache_read: 900, cache_write: 0, cache_write_hour: 0, output: 50 };

fn read(records: &[Value]) -> Session {
    let scratch = Scratch::new();
    scratch.write_lines("session.jsonl", records);
    scratch.session()
}

fn billed(session: &Session) -> Vec<Tokens> {
    session.charges.iter().map(Charge::tokens).collect()
}

#[test]
fn codex_charges_a_repeated_count_once_and_the_summarisers_to_its_boundary() {
    let line = |kind, payload| json!({"timestamp": TIME, "type": kind, "payload": payload});
    let count = |total: u64| {
        let last = json!({"input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 50});
        let info = json!({"last_token_usage": last, "total_token_usage": {"total_tokens": total}});
        line("event_msg", json!({"type": "token_count", "info": info}))
    };
    let session = read(&[
        line("session_meta", json!({"id": "thread"})),
        count(1050),
        count(1050),
        count(2100),
        line("compacted", json!({"message": "A summary.", "replacement_history": []})),
    ]);
    assert_eq!(billed(&session), [CACHED]);
    assert_eq!(session.boundaries[0].summariser, Some(CACHED));
}

#[test]
fn pi_charges_a_reply_that_was_stopped() {
    let usage = json!({"input": 100, "cacheRead": 900, "cacheWrite": 0, "output": 50});
    let reply =
        json!({"role": "assistant", "content": [], "stopReason": "aborted", "usage": usage});
    let session = read(&[
        json!({"type": "session", "version": 3, "id": "s", "cwd": "/srv"}),
        json!({"type": "message", "id": "a", "parentId": null, "message": reply}),
        json!({"type": "compaction", "id": "b", "parentId": "a", "summary": "A summary.",
            "firstKeptEntryId": "b", "usage": usage}),
    ]);
    assert_eq!(billed(&session), [CACHED]);
    assert_eq!(session.usage, []);
    assert_eq!(session.boundaries[0].summariser, Some(CACHED));
}

#[test]
fn gemini_adds_the_thoughts_to_the_output() {
    let tokens = json!({"input": 1000, "cached": 900, "output": 30, "thoughts": 20});
    let reply = json!({"id": "a", "timestamp": TIME, "type": "gemini", "content": "Done.",
        "model": "m", "tokens": tokens});
    let header = json!({"sessionId": "s", "projectHash": "h", "startTime": TIME});
    assert_eq!(billed(&read(&[header, reply.clone(), reply])), [CACHED]);
}

#[test]
fn qwen_takes_the_output_from_the_total() {
    let usage = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 900,
        "candidatesTokenCount": 50, "thoughtsTokenCount": 20, "totalTokenCount": 1050});
    let reply = json!({"uuid": "a", "parentUuid": null, "sessionId": "s", "timestamp": TIME,
        "type": "assistant", "cwd": "/srv", "version": "0.24.4", "usageMetadata": usage,
        "message": {"role": "model", "parts": [{"text": "Done."}]}});
    assert_eq!(billed(&read(&[reply])), [CACHED]);
}

#[test]
fn opencode_counts_the_reasoning_once() {
    let message = |id: &str, tokens: Value| {
        json!({"info": {"id": id, "sessionID": "ses_1", "role": "assistant", "tokens": tokens},
            "parts": []})
    };
    let cache = json!({"read": 900, "write": 0});
    let apart = json!({"input": 100, "output": 30, "reasoning": 20, "cache": cache});
    let within =
        json!({"total": 1050, "input": 100, "output": 50, "reasoning": 20, "cache": cache});
    let export = json!({"info": {"id": "ses_1", "version": "1.4.3", "time": {"created": 1}},
        "messages": [message("msg_1", apart), message("msg_2", within)]});
    assert_eq!(billed(&read(&[export])), [CACHED; 2]);
}

#[test]
fn copilot_charges_a_reply_with_the_record_above_it() {
    let usage = json!({"inputTokens": 1000, "cacheReadTokens": 900, "outputTokens": 50});
    let event =
        |kind: &str, data| json!({"type": kind, "id": kind, "timestamp": TIME, "data": data});
    let start = json!({"sessionId": "s", "version": 1, "producer": "copilot-agent"});
    let session = read(&[
        event("session.start", start),
        event("session.usage_record", json!({"usage": usage})),
        event("assistant.message", json!({"content": "Done."})),
    ]);
    assert_eq!(billed(&session), [CACHED]);
}
