//! One conversation, as each logger would write it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::*;
use crate::scratch::{texts, windows};

const KEY: &str = "Bearer hush-hush";

/// What a logger knows of a call.
struct Call {
    number: usize,
    request: Value,
    response: Value,
}

impl Call {
    fn messages(&self) -> &Value {
        &self.request["messages"]
    }

    fn reply(&self) -> &Value {
        &self.response["choices"][0]["message"]
    }

    fn time(&self) -> String {
        format!("2026-10-01T08:00:0{}Z", self.number)
    }

    fn seconds(&self) -> usize {
        1_790_000_000 + self.number
    }

    fn span(&self, pairs: &[(&str, Value)]) -> Value {
        let start = format!("{}000000000", self.seconds());
        json!({"spanId": self.number.to_string(), "startTimeUnixNano": start, "attributes": attributes(pairs)})
    }
}

/// A conversation of plain text with a summary, last call first.
fn conversation() -> Vec<Call> {
    let history = [&history(7)[..2], &history(7)[4..]].concat();
    let records = [calls(&history), vec![summariser(&history, RECAP), resumed(RECAP)]].concat();
    let call = |(number, record): (usize, Value)| Call {
        number,
        request: record["request"].clone(),
        response: record["response"].clone(),
    };
    records.into_iter().enumerate().rev().map(call).collect()
}

/// Any value but a string is written as a string of JSON.
pub(super) fn attributes(pairs: &[(&str, Value)]) -> Value {
    let attribute = |(key, value): &(&str, Value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        json!({"key": key, "value": {"stringValue": text}})
    };
    pairs.iter().map(attribute).collect()
}

pub(super) fn spans(spans: impl IntoIterator<Item = Value>) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": Value::from_iter(spans)}]}]})
}

fn each(record: impl Fn(&Call) -> Value) -> Vec<Value> {
    conversation().iter().map(record).collect()
}

#[track_caller]
fn assert_read(log: &Log) {
    assert_eq!((log.kinds(), log.sessions.len()), (vec![Kind::Summary], 1));
    let session = log.compacted();
    assert_eq!(summary(session, 0), RECAP);
    let before = windows(session, 0).0;
    assert_eq!((before.len(), &*before[0], &*before[4]), (5, PROMPT, "Before noon would be best."));
    assert_eq!(texts(session, &session.live).last().unwrap(), "Opening it.");
    assert!(session.boundaries[0].stamp.time().is_some());
    assert!(session.entries.iter().all(|(id, _)| !session.entries.text(id).contains(KEY)));
}

#[test]
fn a_har_file_is_read_without_its_headers_and_its_other_traffic() {
    let entry = |call: &Call, route: &str| {
        let chunks = json!([BASE64_STANDARD.encode(call.response.to_string())]);
        json!({
            "startedDateTime": call.time(),
            "request": {
                "method": "POST", "url": format!("https://models.example.com/v1/{route}"),
                "headers": [{"name": "authorization", "value": KEY}],
                "postData": {"text": call.request.to_string()},
            },
            "response": {"status": 200, "content": {"encoding": "base64", "text": chunks.to_string()}},
        })
    };
    let entries =
        [each(|call| entry(call, "chat/completions")), each(|call| entry(call, "count_tokens"))];
    let scratch = Scratch::new();
    scratch.write("capture.har", format!("{:#}", json!({"log": {"entries": entries.concat()}})));
    assert_read(&Log::within(&scratch));
}

#[test]
fn claude_trace_is_read() {
    assert_read(&Log::of(&each(|call| {
        json!({
            "request": {"timestamp": call.seconds() as f64 + 0.5, "headers": {"x-api-key": KEY}, "body": call.request},
            "response": {"status_code": 200, "headers": {"set-cookie": KEY}, "body": call.response},
        })
    })));
}

#[test]
fn litellms_batches_are_read() {
    let batch = each(|call| {
        json!({
            "call_type": "acompletion", "startTime": call.seconds(), "status": "success", "session_id": "s-1",
            "messages": call.messages(), "model_parameters": {}, "response": call.response,
        })
    });
    let log = Log::of(&[json!(batch)]);
    assert_read(&log);
    assert_eq!(log.sessions[0].id, "s-1");
}

#[test]
fn claude_codes_folder_of_bodies_is_read() {
    let scratch = Scratch::new();
    let index = each(|call| {
        let request = format!("{}.request.json", call.number);
        let response = format!("{}.response.json", call.number);
        scratch.write(&format!("bodies/{request}"), call.request.to_string());
        scratch.write(&format!("bodies/{response}"), call.response.to_string());
        json!({"timestamp": call.time(), "request_file": request, "response_file": response})
    });
    scratch.write_lines("bodies/index.jsonl", &index);
    assert_read(&Log::within(&scratch));
}

#[test]
fn of_langfuses_nested_generations_the_innermost_is_read() {
    let generation = |call: &Call, id: String, parent: Option<String>, input: Value| {
        json!({
            "id": id, "parentObservationId": parent, "traceId": "t", "type": "GENERATION",
            "startTime": call.time(), "input": input, "output": call.reply().to_string(),
        })
    };
    let outer = |call: &Call| format!("outer {}", call.number);
    let inner = each(|call| {
        let input = call.messages().to_string().into();
        generation(call, call.number.to_string(), Some(outer(call)), input)
    });
    let outer = each(|call| generation(call, outer(call), None, "a question".into()));
    assert_read(&Log::of(&[
        json!({"trace": {"id": "t"}, "observations": ([outer, inner].concat())}),
    ]));
}

#[test]
fn langsmiths_posts_and_patches_are_joined() {
    let post = each(|call| {
        json!({
            "id": call.number.to_string(), "run_type": "llm", "dotted_order": "o",
            "start_time": call.time(), "inputs": {"messages": call.messages()},
        })
    });
    let patch = each(
        |call| json!({"id": call.number.to_string(), "dotted_order": "o", "outputs": call.response}),
    );
    assert_read(&Log::of(&[json!({"post": post}), json!({"patch": patch})]));
}

#[test]
fn bedrocks_invocation_log_is_read() {
    assert_read(&Log::of(&each(|call| {
        json!({
            "schemaType": "ModelInvocationLog", "timestamp": call.time(), "operation": "Converse",
            "input": {"inputBodyJson": call.request},
            "output": {"outputBodyJson": {"output": {"message": call.reply()}}},
        })
    })));
}

#[test]
fn each_dialect_of_spans_is_read() {
    let dialects: [fn(&Call) -> Value; 6] = [
        |call| {
            call.span(&[
                ("gen_ai.operation.name", "chat".into()),
                ("gen_ai.input.messages", call.messages().clone()),
                ("gen_ai.output.messages", json!([call.reply()])),
            ])
        },
        |call| {
            call.span(&[
                ("openinference.span.kind", "LLM".into()),
                ("input.value", call.request.clone()),
                ("output.value", call.response.clone()),
            ])
        },
        |call| {
            call.span(&[
                ("ai.prompt.messages", call.messages().clone()),
                ("ai.response.text", call.reply()["content"].clone()),
            ])
        },
        |call| {
            call.span(&[
                ("gcp.vertex.agent.llm_request", json!({"contents": call.messages()})),
                ("gcp.vertex.agent.llm_response", json!({"content": call.reply()})),
            ])
        },
        flat,
        strands,
    ];
    for dialect in dialects {
        let agent_span =
            json!({"attributes": attributes(&[("gen_ai.operation.name", "invoke_agent".into())])});
        assert_read(&Log::of(&[spans([agent_span]), spans(each(dialect))]));
    }
}

fn flat(call: &Call) -> Value {
    let asked = call.messages().as_array().unwrap().iter().enumerate();
    let named = asked.map(|(place, message)| (format!("gen_ai.prompt.{place}"), message));
    let mut pairs = Vec::new();
    for (name, message) in named.chain([("gen_ai.completion.0".to_owned(), call.reply())]) {
        pairs.extend(["role", "content"].map(|field| (format!("{name}.{field}"), &message[field])));
    }
    call.span(&Vec::from_iter(pairs.iter().map(|(name, value)| (&**name, (*value).clone()))))
}

fn strands(call: &Call) -> Value {
    let event = |name: String, field, message: &Value| json!({"name": name, "attributes": attributes(&[(field, json!([{"text": message["content"]}]))])});
    let asked = call.messages().as_array().unwrap().iter().map(|message| {
        event(format!("gen_ai.{}.message", message["role"].as_str().unwrap()), "content", message)
    });
    let mut span = call.span(&[("gen_ai.operation.name", "chat".into())]);
    span["events"] =
        asked.chain([event("gen_ai.choice".into(), "message", call.reply())]).collect();
    span
}

#[test]
fn a_span_takes_its_messages_from_its_log_record() {
    let bare = each(|call| call.span(&[("gen_ai.operation.name", "chat".into())]));
    let records = each(|call| {
        call.span(&[
            ("gen_ai.operation.name", "chat".into()),
            ("gen_ai.input.messages", call.messages().clone()),
            ("gen_ai.output.messages", json!([call.reply()])),
        ])
    });
    let logs = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
    assert_read(&Log::of(&[spans(bare), logs]));
}

#[test]
fn other_json_is_no_log() {
    for record in [
        json!({"request": {"method": "GET", "url": "https://example.com/"}, "response": {"status": 200}}),
        json!({"model": "text-embedding-3", "input": ["dry"]}),
        json!({"messages": ["one", "two"]}),
        json!({"input": "a.txt", "output": "b.txt"}),
    ] {
        let log = Log::of(&[record]);
        assert!(log.sessions.is_empty() && log.gaps.is_empty());
    }
}
