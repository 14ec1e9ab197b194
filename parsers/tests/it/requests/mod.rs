//! Logs of requests. The builders here write the Chat shape.

mod containers;
mod gaps;
mod providers;
mod shapes;
mod threads;

use compaudit_parsers::{Harness, Kind, Role, Session, discover};
use serde_json::{Value, json};

use crate::scratch::{Scratch, texts_where};

const PROMPT: &str = "You look after a greenhouse. Answer in a line or two.";

/// Long enough to pass for a summariser's reply.
const RECAP: &str = "The gardener asked which beds are dry, and the sensors were read once.\n\
                     Bed seven needs water before noon, and its valve has not been opened yet.";

fn says(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn system() -> Value {
    says("system", PROMPT)
}

fn user(text: &str) -> Value {
    says("user", text)
}

fn agent(text: &str) -> Value {
    says("assistant", text)
}

/// A call of a tool and its result.
fn tool(id: &str, bed: usize) -> [Value; 2] {
    let function = json!({"name": "probe", "arguments": json!({"bed": bed}).to_string()});
    [
        json!({"role": "assistant", "tool_calls": [{"id": id, "function": function}]}),
        json!({"role": "tool", "tool_call_id": id, "content": reading(bed)}),
    ]
}

fn reading(bed: usize) -> String {
    format!("bed {bed} is dry{}", ", and its soil is warm".repeat(12))
}

/// Two turns about that bed.
fn history(bed: usize) -> Vec<Value> {
    let [call, result] = tool(&format!("call_{bed}"), bed);
    vec![
        system(),
        user("Which beds are dry today?"),
        call,
        result,
        agent(&format!("Only bed {bed} is dry this morning.")),
        user(&format!("When should bed {bed} be watered?")),
        agent("Before noon would be best."),
    ]
}

fn call(messages: &[Value], reply: Value) -> Value {
    json!({"request": {"model": "m", "messages": messages}, "response": {"choices": [{"message": reply}]}})
}

/// The call that wrote each reply of a history.
fn calls(history: &[Value]) -> Vec<Value> {
    let replies = history.iter().enumerate().filter(|(_, message)| message["role"] == "assistant");
    replies.map(|(place, reply)| call(&history[..place], reply.clone())).collect()
}

/// The call of a summariser that is shown the history as one text.
fn summariser(history: &[Value], summary: &str) -> Value {
    let said: Vec<_> =
        history[1..].iter().filter_map(|message| message["content"].as_str()).collect();
    call(&[user(&format!("Condense this:\n{}", said.join("\n")))], agent(summary))
}

/// The first call after a summary that keeps nothing else.
fn resumed(summary: &str) -> Value {
    call(&[system(), user(&format!("So far:\n{summary}")), user("Carry on.")], agent("Opening it."))
}

/// The conversations in a log, and what it cannot tell.
struct Log {
    sessions: Vec<Session>,
    gaps: Vec<&'static str>,
}

impl Log {
    fn of(records: &[Value]) -> Self {
        let scratch = Scratch::new();
        scratch.write_lines("calls.jsonl", records);
        Self::within(&scratch)
    }

    fn within(scratch: &Scratch) -> Self {
        let unchecked = discover(&[scratch.path("")], &Harness::all()).unchecked;
        Self { sessions: scratch.sessions(), gaps: unchecked.iter().map(|gap| gap.kind).collect() }
    }

    /// The kinds of all boundaries, in a log that has no gap.
    #[track_caller]
    fn kinds(&self) -> Vec<Kind> {
        assert_eq!(self.gaps, [""; 0]);
        self.sessions.iter().flat_map(|session| &session.boundaries).map(|b| b.kind).collect()
    }

    /// The only conversation that has a boundary.
    #[track_caller]
    fn compacted(&self) -> &Session {
        let found: Vec<_> = self.sessions.iter().filter(|s| !s.boundaries.is_empty()).collect();
        assert_eq!(found.len(), 1);
        found[0]
    }
}

fn summary(session: &Session, index: usize) -> String {
    texts_where(session, &session.boundaries[index].after, |role| *role == Role::Summary).concat()
}
