//! A long line of Codex forks is read as one session, and gives what each would by itself.

use compaudit::parsers::{Harness, discover};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const THREADS: usize = 24;

fn id(number: usize) -> String {
    format!("01a20000-{number:04x}-7000-8000-000000000000")
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn message(role: &str, text: &str) -> Value {
    json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
}

/// A turn that reads a file, in which the history may be compacted.
fn turn(name: &str, random: &mut Rng) -> Vec<Value> {
    let event = |payload: Value| json!({"type": "event_msg", "payload": payload});
    let (file, order) = (format!("lib/m{}.rs", random.u8(..4)), random.u128(..));
    let arguments = json!({"cmd": format!("cat {file}")}).to_string();
    let usage = json!({"input_tokens": random.u16(1..), "total_tokens": 1});
    let mut lines = vec![
        event(json!({"type": "task_started"})),
        item(message("user", &format!("Please ship order:{order:032x} for {name} today"))),
        item(
            json!({"type": "function_call", "call_id": name, "name": "exec_command", "arguments": arguments}),
        ),
        item(
            json!({"type": "function_call_output", "call_id": name, "output": "x".repeat(random.usize(..900))}),
        ),
        event(json!({"type": "token_count", "info": {"last_token_usage": usage}})),
        event(json!({"type": "task_complete"})),
    ];
    if random.u8(..3) == 0 {
        let summary = format!("Read {file} for {name}, order:{}…", &format!("{order:032x}")[..8]);
        let compacted =
            json!({"message": summary, "replacement_history": [message("user", &summary)]});
        lines.insert(random.usize(1..6), json!({"type": "compacted", "payload": compacted}));
    }
    lines
}

/// Each thread leaves one of the last two at any line but within a call. Some are then reverted.
fn family(seed: u64) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(seed));
    let mut files = Vec::<(String, Vec<usize>)>::new();
    for thread in 0..THREADS {
        for is_revert in [false, true].into_iter().take(1 + usize::from(random.u8(..5) == 0)) {
            let back = if is_revert { 0 } else { random.usize(..2) };
            let mut about =
                json!({"id": id(thread), "cwd": "/srv/app", "history_mode": "paginated"});
            let mut start = 0;
            if let Some((base, cuts)) = files.get(files.len().saturating_sub(1 + back)) {
                start = cuts[random.usize(..cuts.len())];
                about["history_base"] = json!({"thread_id": base, "end_ordinal_exclusive": start});
            }
            let mut lines = vec![json!({"type": "session_meta", "payload": about})];
            lines.extend((0..4).flat_map(|n| turn(&format!("t{}n{n}", files.len()), &mut random)));
            let (mut text, mut cuts, mut is_calling) = (String::new(), Vec::new(), false);
            for (ordinal, line) in (start..).zip(&mut lines) {
                (line["ordinal"], line["timestamp"]) =
                    (ordinal.into(), "2026-11-02T09:00:00Z".into());
                text += &format!("{line}\n");
                is_calling ^= line["payload"]["call_id"].is_string();
                cuts.extend((!is_calling).then_some(ordinal + 1));
            }
            let own = id(if is_revert { THREADS + thread } else { thread });
            let name = if is_revert { format!("{}_{own}", id(thread)) } else { own.clone() };
            let time = format!("2026-11-02T09-00-0{}", u8::from(is_revert));
            sandbox.write(&format!("sessions/rollout-{time}-{name}.jsonl"), text);
            files.push((own, cuts));
        }
    }
    sandbox
}

/// `--since` has each thread read by itself.
#[track_caller]
fn is_as_if_read_apart(sandbox: &Sandbox) -> Value {
    let [together, apart] = ["", " --since 2026-01-01"].map(|flags| {
        sandbox.run(&format!("scan sessions --format json --identifiers{flags}")).stdout
    });
    let differing = together.lines().zip(apart.lines()).position(|(a, b)| a != b);
    let around = |text: &str, line: usize| {
        Vec::from_iter(text.lines().skip(line.saturating_sub(8)).take(12)).join("\n")
    };
    if let Some(line) = differing {
        panic!("{}\n\n{}", around(&together, line), around(&apart, line));
    }
    serde_json::from_str(&together).unwrap()
}

#[test]
fn a_family_gives_the_report_that_its_members_give() {
    for seed in 0..4 {
        let sandbox = family(seed);
        let families = discover(&[sandbox.path("sessions")], &Harness::all()).families();
        assert_eq!(families[0].read().unwrap().members.len(), THREADS);
        let report = is_as_if_read_apart(&sandbox);
        assert_eq!(report["totals"]["sessions"], THREADS);
        assert!(report["totals"]["findings"]["error"].as_u64() > Some(5));
    }
}

#[test]
fn damage_in_a_family_is_reported() {
    let (sandbox, name) =
        (family(0), format!("sessions/rollout-2026-11-02T09-00-00-{}.jsonl", id(9)));
    sandbox.write(&name, sandbox.read(&name) + "{torn\n");
    assert_eq!(is_as_if_read_apart(&sandbox)["problems"].as_array().unwrap().len(), 1);
}
