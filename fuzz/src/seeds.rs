//! First inputs, made from `testdata/` so that no corpus is checked in.

use std::path::Path;

use compaudit::parsers::{Depth, Entry, Harness, Role, discover};
use serde_json::{Value, json};

use crate::specimen::Specimen;
use crate::{SEPARATOR, testdata};

/// How many entries of a window, or records of a file, go into a seed. Short inputs run faster.
const LENGTH: usize = 8;

/// Writes the seeds into a target's corpus.
pub fn plant(target: &str, seeds: Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.into_iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// A harness's whole sample store.
pub fn store(harness: &str) -> Vec<Vec<u8>> {
    vec![Specimen::of(&testdata().join(harness)).originals().join(SEPARATOR)]
}

/// The start of each JSON Lines file: as it is, spread over lines, as one array and in UTF-16.
pub fn files() -> Vec<Vec<u8>> {
    let of = |harness: Harness| Specimen::of(&testdata().join(harness.name())).originals();
    let mut seeds = Vec::new();
    for part in Harness::all().into_iter().flat_map(of) {
        let values = serde_json::Deserializer::from_slice(&part).into_iter::<Value>();
        let records: Vec<_> = values.map_while(Result::ok).take(LENGTH).collect();
        if records.len() == LENGTH {
            let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
            let spread: String = records.iter().map(|record| format!("{record:#}\n")).collect();
            seeds.push(lines.encode_utf16().flat_map(u16::to_le_bytes).collect());
            seeds.extend([lines, spread, json!(records).to_string()].map(String::into_bytes));
        }
    }
    seeds
}

/// The two sides of each boundary as plain text.
pub fn texts() -> Vec<Vec<u8>> {
    let secrets =
        "token=ghp_0123456789abcdefghijABCDEFGHIJ012345 https://u:pw@h.test/é?key=a1b2c3d4";
    let cut = "ghp_0123456789ab… https://u:pw@h.test/…?key=a1b2... …/résumé.md";
    let mut seeds =
        sides(|entries| entries.iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n"));
    seeds.push([secrets, cut].map(str::as_bytes).join(SEPARATOR));
    seeds
}

/// The two sides of each boundary as message lists, in each provider's shape.
pub fn message_lists() -> Vec<Vec<u8>> {
    let shapes = |(entry, text): &(&Entry, &str)| {
        let arguments = json!({"command": text});
        let function = json!({"name": "bash", "arguments": arguments.to_string()});
        let call = json!({"type": "tool_use", "id": "c", "name": "bash", "input": arguments});
        let result = json!({"type": "tool_result", "tool_use_id": "c", "content": text});
        match entry.role {
            Role::ToolCall(_) => [
                json!({"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}),
                json!({"type": "function_call", "call_id": "c", "name": "bash", "arguments": function["arguments"]}),
                json!({"role": "assistant", "content": [call]}),
            ],
            Role::ToolOutput { .. } => [
                json!({"role": "tool", "tool_call_id": "c", "content": text}),
                json!({"type": "function_call_output", "call_id": "c", "output": text}),
                json!({"role": "user", "content": [result]}),
            ],
            _ => [
                json!({"role": "user", "content": text}),
                json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}),
                json!({"role": "assistant", "content": [{"type": "text", "text": text}]}),
            ],
        }
    };
    let in_shape = |shape: usize| {
        sides(|entries| {
            entries.iter().map(|own| shapes(own)[shape].take()).collect::<Value>().to_string()
        })
    };
    (0..3).flat_map(in_shape).collect()
}

/// For each boundary, the last entries before it and after it as two sections.
#[expect(clippy::disallowed_methods, reason = "the samples are too short to need a temporary file")]
fn sides(render: impl Fn(&[(&Entry, &str)]) -> String) -> Vec<Vec<u8>> {
    let found = discover(&[testdata()], &Harness::all());
    let mut seeds = Vec::new();
    for session in found.sessions.iter().flat_map(|stored| stored.read(Depth::Full).sessions) {
        for boundary in &session.boundaries {
            let windows = boundary.before.iter().chain([&boundary.after]);
            let sections = windows.map(|window| {
                let ids: Vec<_> = window.iter().collect();
                let ids = &ids[ids.len().saturating_sub(LENGTH)..];
                let texts: Vec<_> = ids.iter().map(|&id| session.entries.text(id)).collect();
                let entries =
                    ids.iter().zip(&texts).map(|(&id, text)| (&session.entries[id], &**text));
                render(&entries.collect::<Vec<_>>()).into_bytes()
            });
            seeds.push(sections.collect::<Vec<_>>().join(SEPARATOR));
        }
    }
    seeds
}
