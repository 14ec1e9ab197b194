//! How message lists and plain texts are read.

use compaudit_parsers::Origin::{Copy, Original};
use compaudit_parsers::{
    Fidelity, Kind, Origin, Place, Reading, Role, Session, Severity, messages,
};
use serde_json::{Value, json};

use crate::scratch::{Scratch, texts, windows};

fn read(before: impl ToString, after: impl ToString) -> Reading {
    let scratch = Scratch::new();
    let before = scratch.write("before", before.to_string());
    messages::compare(&before, &scratch.write("after", after.to_string()))
}

fn compare(before: impl ToString, after: impl ToString) -> Session {
    let mut reading = read(before, after);
    assert_eq!(reading.problems, []);
    reading.sessions.remove(0)
}

fn says(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn after(session: &Session) -> Vec<(Role, Origin, String)> {
    let entry = |id| {
        let entry = &session.entries[id];
        (entry.role.clone(), entry.origin, session.entries.text(id).trim_end().to_owned())
    };
    session.boundaries[0].after.iter().map(entry).collect()
}

fn places(session: &Session) -> Vec<Place> {
    session.live.iter().map(|id| session.locate(session.entries[id].stamp).place).collect()
}

fn problems(reading: &Reading) -> Vec<(Severity, Place)> {
    reading.problems.iter().map(|problem| (problem.severity, problem.place)).collect()
}

#[test]
fn every_api_shape_gives_the_same_entries() {
    let arguments = json!({"path": "a.rs"});
    let function = json!({"name": "read", "arguments": arguments.to_string()});
    let chat = json!({"model": "m", "messages": [
        says("developer", "rules"),
        says("user", json!([{"type": "text", "text": "ask"}, {"type": "image_url", "image_url": {"url": "data:x"}}])),
        {"role": "assistant", "reasoning_content": "hm", "tool_calls": [{"id": "c", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": "out"},
    ]});
    let responses = json!({"model": "m", "instructions": "rules", "input": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "ask"}]},
        {"type": "reasoning", "summary": [{"text": "hm"}], "encrypted_content": "c2VhbGVk"},
        {"type": "function_call", "id": "f", "call_id": "c", "name": "read", "arguments": arguments.to_string()},
        {"type": "function_call_output", "call_id": "c", "output": "out"},
    ]});
    let anthropic = json!({"model": "m", "system": [{"type": "text", "text": "rules"}], "messages": [
        says("user", "ask"),
        says("assistant", json!([
            {"type": "thinking", "thinking": "hm", "signature": "c2ln"},
            {"type": "tool_use", "id": "c", "name": "read", "input": arguments},
        ])),
        says("user", json!([{"type": "tool_result", "tool_use_id": "c", "content": [
            {"type": "text", "text": "out"},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aW1n"}},
        ]}])),
    ]});
    for body in [json!({"request": chat}), chat, responses, anthropic] {
        let session = compare(&body, "new");
        assert_eq!(windows(&session, 0).0, ["rules", "ask", "hm", "path: a.rs", "out"], "{body}");
        let entries: Vec<_> = session.entries.iter().collect();
        assert_eq!([&entries[0].1.role, &entries[1].1.role], [&Role::System, &Role::User]);
        assert_eq!(entries[4].1.answers(), Some(entries[3].0));
        assert_eq!(session.boundaries[0].model.as_deref(), Some("m"));
    }
}

#[test]
fn the_calls_and_results_in_geminis_parts_are_read() {
    let asked = json!({"functionCall": {"name": "read_file", "args": {"path": "a.rs"}}});
    let answer = json!({"functionResponse": {"name": "read_file", "response": {"text": "b.rs"}}});
    let list = json!([{"role": "model", "parts": [asked]}, {"role": "user", "parts": [answer]}]);
    let session = compare(list, "Done.");
    assert_eq!(windows(&session, 0).0, ["path: a.rs", "b.rs"]);
    assert!(session.entries.iter().any(|(_, entry)| entry.answers().is_some()));
}

#[test]
fn a_list_may_be_an_array_or_a_stream_and_each_message_knows_its_line() {
    let (a, b) = (says("user", "a\nb"), says("assistant", "c"));
    for (file, lines) in [
        (format!("{:#}", json!([a, b])), [2, 6]),
        (format!("\u{feff}{a}\r\n\r\n{b}\r\n"), [1, 3]),
        (format!("{a:#}\n{b:#}"), [1, 5]),
    ] {
        let session = compare("", file);
        assert_eq!(windows(&session, 0).1, ["a\nb", "c"]);
        assert_eq!(places(&session), lines.map(Place::Line));
    }
}

#[test]
fn old_messages_are_copies_and_new_lines_are_the_summary() {
    let before = json!([says("system", "rules"), says("user", "one"), says("assistant", "two")]);
    let now = json!([says("system", "rules\nmemo"), says("user", "sum"), says("assistant", "two")]);
    let session = compare(before, now);
    assert_eq!((session.harness, session.boundaries[0].kind), (messages::HARNESS, Kind::Summary));
    let expected = [
        (Role::System, Copy, "rules".into()),
        (Role::Summary, Original, "memo".into()),
        (Role::Summary, Original, "sum".into()),
        (Role::Assistant, Copy, "two".into()),
    ];
    assert_eq!(after(&session), expected);
}

#[test]
fn plain_text_is_split_into_runs_that_know_their_line() {
    let session = compare("kept\nlost\n", "\nnew\n\nmore\n  kept\r\nlast");
    let origins: Vec<_> = after(&session).into_iter().map(|(_, origin, _)| origin).collect();
    assert_eq!(origins, [Original, Copy, Original]);
    assert_eq!(after(&session)[0].2, "new\n\nmore");
    assert_eq!(places(&session), [2, 5, 6].map(Place::Line));
}

#[test]
fn a_skill_survives_as_a_copy_and_its_placeholder_is_plain_output() {
    let reading = |output| {
        json!([
            {"type": "function_call", "call_id": "c", "name": "read", "arguments": r#"{"path":"a/SKILL.md"}"#},
            {"type": "function_call_output", "call_id": "c", "output": output},
        ])
    };
    let body = "Knead the dough for ten minutes.";
    let mut before = reading(body);
    before.as_array_mut().unwrap().insert(0, says("user", "Bake."));
    let last = |output| after(&compare(&before, reading(output))).remove(1);
    assert!(matches!(last(body), (Role::SkillBody(_), Copy, _)));
    assert!(matches!(last("[cleared]"), (Role::ToolOutput { .. }, Copy, _)));
}

#[test]
fn json_in_a_tools_output_is_decoded() {
    let list = json!([says("tool", json!({"output": "a.rs\nb.rs"}).to_string())]);
    assert_eq!(windows(&compare(list, ""), 0).0, ["output: a.rs\nb.rs"]);
}

#[test]
fn only_a_new_encrypted_compaction_is_opaque() {
    let sealed = json!([{"type": "compaction", "encrypted_content": "c2VhbGVk"}]);
    let open = json!([says("assistant", json!([{"type": "compaction", "content": "sum"}]))]);
    let kind = |before, after| compare(before, after).boundaries[0].kind;
    assert_eq!(kind(&open, &sealed), Kind::Opaque);
    assert!(compare(&sealed, &sealed).boundaries.is_empty());
    assert_eq!(after(&compare(&sealed, &open)), [(Role::Summary, Original, "sum".into())]);
}

#[test]
fn a_broken_message_list_is_a_problem_and_not_plain_text() {
    let whole = says("user", "a");
    for (file, line) in [
        (format!("[\n{whole},\n{{\"role\": \"us"), 3),
        (format!("{whole}\n{{\"role\": \"us"), 2),
        (r#"{"model": "m", "messages": ["#.to_owned(), 1),
    ] {
        let reading = read("", &file);
        assert!(reading.sessions.is_empty());
        assert_eq!(problems(&reading), [(Severity::Unreadable, Place::Line(line))], "{file}");
    }
}

#[test]
fn other_text_in_brackets_is_plain() {
    for text in ["[x] done", "{braces} first", "{\"n\": 1}\nthen prose"] {
        assert_eq!(after(&compare("", text)), [(Role::Summary, Original, text.into())]);
    }
}

#[test]
fn other_json_is_read_as_plain_text_and_said_to_be() {
    let text = r#"{"goal": "ship"}"#;
    let reading = read("", text);
    assert_eq!(after(&reading.sessions[0]), [(Role::Summary, Original, text.into())]);
    assert!(reading.problems[0].message.contains("read as plain text"));
}

#[test]
fn a_request_that_only_goes_on_is_no_boundary() {
    let first = [says("system", "It is 9:00."), says("user", "one")];
    let second = [
        says("system", "It is 9:01."),
        says("user", "one"),
        says("assistant", "a"),
        says("user", "b"),
    ];
    assert!(compare(json!(first), json!(second)).boundaries.is_empty());
}

#[test]
fn a_pair_of_requests_gives_the_same_windows_in_any_wrapper() {
    let before = json!({"model": "m", "messages": [says("user", "one"), says("assistant", "two")]});
    let after = json!({"model": "m", "messages": [says("user", "sum")]});
    let wrappers: [fn(&Value) -> Value; 5] = [
        |body| json!({"request": body}),
        |body| json!({"request": {"headers": {"x-api-key": "hush"}, "body": body}}),
        |body| json!({"body": body.to_string()}),
        |body| json!({"log": {"entries": [{"request": {"postData": {"text": body.to_string()}}}]}}),
        |body| json!([{"call_type": "completion", "startTime": 1, "messages": body["messages"]}]),
    ];
    let bare = windows(&compare(&before, &after), 0);
    for wrap in wrappers {
        assert_eq!(windows(&compare(wrap(&before), wrap(&after)), 0), bare, "{}", wrap(&after));
    }
}

#[test]
fn a_log_with_no_call_or_with_several_is_no_side() {
    let request = json!({"request": {"model": "m", "messages": [says("user", "one")]}});
    let other = json!({"request": {"url": "https://example.com/", "headers": {"cookie": "hush"}}});
    for (file, cause) in [(json!([request, request]), "2 requests"), (other, "no call")] {
        let reading = read(file, "sum");
        assert!(reading.sessions.is_empty() && reading.problems[0].message.contains(cause));
    }
}

#[test]
fn a_later_system_message_and_an_unknown_part_are_context() {
    let odd = json!([{"type": "telegram", "wire": "stop the press"}]);
    let list = json!([says("user", "one"), says("system", "mind the gap"), says("user", odd)]);
    let reading = read(list, "sum");
    assert_eq!(windows(&reading.sessions[0], 0).0, ["one", "mind the gap", "wire: stop the press"]);
    assert_eq!(problems(&reading), [(Severity::Damaged, Place::Line(1))]);
}

#[test]
fn messages_that_cannot_be_read_make_the_boundary_partial() {
    for (body, severity) in [
        (json!([says("user", "a"), 7]), Severity::Damaged),
        (json!({"model": "m", "input": "a", "previous_response_id": "r"}), Severity::Incomplete),
    ] {
        let reading = read(body, "");
        assert_eq!(problems(&reading), [(severity, Place::Line(1))]);
        assert_eq!(windows(&reading.sessions[0], 0).0, ["a"]);
        assert!(matches!(reading.sessions[0].boundaries[0].fidelity, Fidelity::Partial(_)));
    }
}

#[test]
fn both_unreadable_sides_are_named() {
    let scratch = Scratch::new();
    let reading =
        messages::compare(&scratch.path("missing"), &scratch.write("binary", "\x7fELF\0"));
    assert_eq!(problems(&reading), [(Severity::Unreadable, Place::File); 2]);
}

#[test]
fn standard_input_cannot_be_both_sides() {
    let reading = messages::compare("-".as_ref(), "-".as_ref());
    assert_eq!(problems(&reading), [(Severity::Unreadable, Place::File)]);
}

#[test]
fn a_lone_text_is_one_summary_with_no_before() {
    let note = "\n[{\"not\": json\nsecond";
    let scratch = Scratch::new();
    let session = messages::text(&scratch.write("note.md", note)).sessions.remove(0);
    assert_eq!(session.boundaries[0].before, None);
    assert_eq!(texts(&session, &session.boundaries[0].after), [note]);
    assert_eq!((&after(&session)[0].0, places(&session)), (&Role::Summary, vec![Place::Line(1)]));
}
