//! Codex rollouts, and the builders that write them.

mod code_mode;
mod entries;
mod old_releases;
mod stores;
mod threads;
mod windows;

use compaudit_parsers::{Entry, Role, Session, Window};
use serde_json::{Value, json};

use crate::scratch::Scratch;

const OPENING: &str = "Another language model started to solve this problem, and wrote:";
const AGENTS: &str = "# AGENTS.md instructions for /srv/app\n\nBe brief.";
const SKILL: &str = "---\nname: deploy\n---\nRun `ship --slow`.";

/// A version 7 UUID. They sort as their numbers do.
fn id(number: u32) -> String {
    format!("01a20000-{number:04x}-7000-8000-000000000000")
}

/// Where the first file of that thread lies.
fn path(thread: u32) -> String {
    format!("sessions/2026/11/02/rollout-2026-11-02T09-00-00-{}.jsonl", id(thread))
}

fn line(kind: &str, payload: Value) -> Value {
    json!({"type": kind, "payload": payload})
}

/// A line with one more member in its payload.
fn with(mut line: Value, name: &str, value: Value) -> Value {
    line["payload"][name] = value;
    line
}

fn noted(mut line: Value, metadata: Value) -> Value {
    line["metadata"] = metadata;
    line
}

fn header(thread: u32) -> Value {
    line("session_meta", json!({"id": id(thread), "cwd": "/srv/app", "source": "cli"}))
}

fn message(role: &str, texts: &[&str]) -> Value {
    let content: Vec<_> = texts.iter().map(|t| json!({"type": "input_text", "text": t})).collect();
    line("response_item", json!({"type": "message", "role": role, "content": content}))
}

fn user(text: &str) -> Value {
    message("user", &[text])
}

fn assistant(text: &str) -> Value {
    message("assistant", &[text])
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    let arguments = arguments.to_string();
    let call =
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
    line("response_item", call)
}

fn run(id: &str, command: &str) -> Value {
    call(id, "exec_command", json!({"cmd": command}))
}

fn output(id: &str, output: impl Into<Value>) -> Value {
    let output = json!({"type": "function_call_output", "call_id": id, "output": output.into()});
    line("response_item", output)
}

fn exited(id: &str, code: u8, text: &str) -> Value {
    let status =
        format!("Chunk ID: 4f2a9c\nWall time: 0.1 seconds\nProcess exited with code {code}");
    output(id, format!("{status}\nOutput:\n{text}"))
}

fn event(kind: &str) -> Value {
    line("event_msg", json!({"type": kind}))
}

fn started(turn: u32) -> Value {
    with(event("task_started"), "turn_id", id(turn).into())
}

fn completed() -> Value {
    event("task_complete")
}

fn rolled_back(turns: u32) -> Value {
    with(event("thread_rolled_back"), "num_turns", turns.into())
}

fn tokens(input: u32, total: u32) -> Value {
    let usage = json!({"last_token_usage": {"input_tokens": input, "total_tokens": total}});
    with(event("token_count"), "info", usage)
}

fn compacted(message: &str, replacement: &[Value]) -> Value {
    let items: Vec<_> = replacement.iter().map(|line| &line["payload"]).collect();
    line("compacted", json!({"message": message, "replacement_history": items}))
}

/// A local compaction that keeps those items.
fn summarised(summary: &str, kept: &[Value]) -> Value {
    let message = format!("{OPENING}\n{summary}");
    compacted(&message, &[kept, &[user(&message)]].concat())
}

/// The lines with ordinals from `first` on.
fn numbered(first: u64, lines: &[Value]) -> Vec<Value> {
    let number = |(mut line, ordinal): (Value, u64)| {
        line["ordinal"] = ordinal.into();
        line
    };
    lines.iter().cloned().zip(first..).map(number).collect()
}

/// The lines a second apart, within that minute.
fn timed(minute: u32, lines: &[Value]) -> Vec<Value> {
    let time = |(mut line, second): (Value, u32)| {
        line["timestamp"] = format!("2026-11-02T09:{minute:02}:{second:02}Z").into();
        line
    };
    lines.iter().cloned().zip(0..).map(time).collect()
}

/// A store whose one rollout has those lines after its header.
fn store(lines: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_lines(&path(1), &[&[header(1)], lines].concat());
    scratch
}

fn session(lines: &[Value]) -> Session {
    store(lines).session()
}

fn entries<'a>(session: &'a Session, window: &Window) -> Vec<&'a Entry> {
    window.iter().map(|id| &session.entries[id]).collect()
}

fn roles(session: &Session, window: &Window) -> Vec<Role> {
    entries(session, window).into_iter().map(|entry| entry.role.clone()).collect()
}

/// The name and text of each skill body in the live window.
fn skills(session: &Session) -> Vec<(String, String)> {
    let skill = |id| match &session.entries[id].role {
        Role::SkillBody(body) => Some((body.name.clone(), session.entries.text(id).into_owned())),
        _ => None,
    };
    session.live.iter().filter_map(skill).collect()
}

/// Whether each tool output in the live window is a failure.
fn failures(session: &Session) -> Vec<bool> {
    let failed =
        |role| if let Role::ToolOutput { failed, .. } = role { Some(failed) } else { None };
    roles(session, &session.live).into_iter().filter_map(failed).collect()
}
