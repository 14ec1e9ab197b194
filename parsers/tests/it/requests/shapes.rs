//! Each API's messages and streams.

use super::*;
use crate::scratch::texts;

/// All that a conversation of one call holds.
fn context(request: &Value, response: impl Into<Value>) -> Vec<String> {
    let log = Log::of(&[json!({"request": request, "response": response.into()})]);
    texts(&log.sessions[0], &log.sessions[0].live)
}

fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

#[test]
fn every_shape_gives_the_same_context() {
    let bed = json!({"bed": 7});
    let gemini = (
        json!({"systemInstruction": {"role": "user", "parts": [{"text": "rules"}]}, "contents": [
            {"role": "user", "parts": [{"text": "ask"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "probe", "args": bed}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "probe", "response": {"result": "dry"}}}]},
        ]}),
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "done"}]}}]}),
    );
    let converse = (
        json!({"system": [{"text": "rules"}], "messages": [
            says("user", json!([{"text": "ask"}, {"cachePoint": {"type": "default"}}])),
            says("assistant", json!([{"toolUse": {"toolUseId": "c", "name": "probe", "input": bed}}])),
            says("user", json!([{"toolResult": {"toolUseId": "c", "content": [{"text": "dry"}]}}])),
        ]}),
        json!({"output": {"message": says("assistant", json!([{"text": "done"}]))}}),
    );
    let part = |role, part| json!({"role": role, "parts": [part]});
    let genai = (
        json!({"messages": [
            part("system", json!({"type": "text", "content": "rules"})),
            part("user", json!({"type": "text", "content": "ask"})),
            part("assistant", json!({"type": "tool_call", "id": "c", "name": "probe", "arguments": bed})),
            part("tool", json!({"type": "tool_call_response", "id": "c", "response": "dry"})),
        ]}),
        json!([part("assistant", json!({"type": "text", "content": "done"}))]),
    );
    let object = |class, members| json!({"lc": 1, "id": ["langchain", class], "kwargs": members});
    let langchain = (
        json!({"messages": [[
            object("SystemMessage", json!({"content": "rules"})),
            object("HumanMessage", json!({"type": "human", "content": "ask"})),
            object("AIMessage", json!({"content": "", "tool_calls": [{"id": "c", "name": "probe", "args": bed}]})),
            object("ToolMessage", json!({"type": "tool", "tool_call_id": "c", "content": "dry"})),
        ]]}),
        json!({"generations": [[{"message": object("AIMessageChunk", json!({"content": "done"}))}]]}),
    );
    let output = json!({"type": "text", "value": "dry"});
    let vercel = (
        json!({"messages": [
            says("system", "rules"),
            user("ask"),
            says("assistant", json!([{"type": "tool-call", "toolCallId": "c", "toolName": "probe", "input": bed}])),
            says("tool", json!([{"type": "tool-result", "toolCallId": "c", "output": output}])),
        ]}),
        agent("done"),
    );
    for (request, response) in [gemini, converse, genai, langchain, vercel] {
        assert_eq!(
            context(&request, response),
            ["rules", "ask", "bed: 7", "dry", "done"],
            "{request}"
        );
    }
}

#[test]
fn every_stream_is_joined_before_it_is_read() {
    let delta = |delta| json!({"choices": [{"index": 0, "delta": delta}]});
    let chat = [
        delta(json!({"content": "BED-"})),
        delta(json!({"content": "71"})),
        delta(
            json!({"tool_calls": [{"index": 0, "id": "c", "function": {"name": "probe", "arguments": "{\"be"}}]}),
        ),
        delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "d\": 7}"}}]})),
    ];
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let anthropic = [
        json!({"type": "message_start", "message": {"id": "msg_1", "content": []}}),
        start(0, json!({"type": "text", "text": ""})),
        delta(0, json!({"text": "BED-"})),
        delta(0, json!({"text": "71"})),
        start(1, json!({"type": "tool_use", "id": "c", "name": "probe", "input": {}})),
        delta(1, json!({"partial_json": "{\"be"})),
        delta(1, json!({"partial_json": "d\": 7}"})),
    ];
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let responses = [
        done(agent("BED-71")),
        done(
            json!({"type": "function_call", "call_id": "c", "name": "probe", "arguments": "{\"bed\": 7}"}),
        ),
        json!({"type": "response.completed", "response": {"id": "r", "output": []}}),
    ];
    let chunk = |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let gemini = [
        chunk(json!({"text": "BED-"})),
        chunk(json!({"text": "71"})),
        chunk(json!({"functionCall": {"name": "probe", "args": {"bed": 7}}})),
    ];
    let delta =
        |index, delta| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}});
    let converse = [
        json!({"messageStart": {"role": "assistant"}}),
        delta(0, json!({"text": "BED-"})),
        delta(0, json!({"text": "71"})),
        json!({"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "c", "name": "probe"}}}}),
        delta(1, json!({"toolUse": {"input": "{\"bed\": 7}"}})),
    ];
    let request = json!({"model": "m", "messages": [user("ask")]});
    for stream in [&chat[..], &anthropic, &responses, &gemini, &converse] {
        for response in [events(stream).into(), json!(stream)] {
            assert_eq!(context(&request, response), ["ask", "BED-71", "bed: 7"], "{}", stream[0]);
        }
    }
}

#[test]
fn a_part_that_is_not_understood_is_context_and_a_problem() {
    let odd = says("user", json!([{"type": "telegram", "wire": "frost tonight"}]));
    let scratch = Scratch::new();
    scratch.write_lines("calls.jsonl", &[call(&[odd], agent("Noted."))]);
    let (sessions, problems) = scratch.read();
    assert_eq!(texts(&sessions[0], &sessions[0].live), ["wire: frost tonight", "Noted."]);
    assert!(problems[0].message.contains("unknown kind"));
}
