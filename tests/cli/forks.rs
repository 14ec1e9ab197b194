//! Codex forks are read as one session, which gives what each would by itself.

use compaudit::parsers::{Depth, Harness, discover};
use compaudit::{Detail, Selection, Settings};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const THREADS: usize = 24;

fn id(number: usize) -> String {
    format!("01a20000-{number:04x}-7000-8000-000000000000")
}

/// When a thread was written.
fn minute(thread: usize) -> String {
    format!("2026-11-02T09:{thread:02}:00Z")
}

fn first_file(thread: usize) -> String {
    format!("sessions/rollout-2026-11-02T09-00-00-{}.jsonl", id(thread))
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
                line["ordinal"] = ordinal.into();
                line["timestamp"] = minute(thread).into();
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

/// What followed an inherited boundary is told as in the thread that made it, selected or not.
fn without_sequels(report: &Value) -> Value {
    let sessions = report["sessions"].as_array().unwrap();
    let boundaries = sessions.iter().flat_map(|session| session["boundaries"].as_array().unwrap());
    let fields = ["location", "number", "generation", "survival"];
    let mut boundaries: Vec<_> =
        boundaries.map(|boundary| json!(fields.map(|name| &boundary[name])).to_string()).collect();
    boundaries.sort();
    let totals = json!({"sessions": report["totals"]["sessions"]});
    json!({"boundaries": boundaries, "totals": totals, "problems": report["problems"]})
}

#[track_caller]
fn is_as_if_read_apart(sandbox: &Sandbox, selection: &Selection, detail: Detail) -> Value {
    let found = discover(&[sandbox.path("sessions")], &Harness::all());
    assert_eq!(found.families().len(), 1);
    let mut settings = Settings::default();
    settings.detail = detail;
    let mut readings: Vec<_> =
        found.sessions.iter().map(|stored| stored.read(Depth::Full)).collect();
    readings.iter_mut().for_each(|reading| reading.retain(|session| selection.takes(session)));
    let mut apart = compaudit::audit(&readings, &settings);
    for session in &mut apart.sessions {
        session.boundaries.retain(|boundary| boundary.time >= selection.since);
    }
    let reports = [compaudit::scan(&found, &settings, selection, || ()), apart];
    let [together, apart] = reports.map(|report| {
        let mut report = serde_json::to_value(report).unwrap();
        if selection.since.is_some() {
            report = without_sequels(&report);
        }
        serde_json::to_string_pretty(&report).unwrap()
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
        let report = is_as_if_read_apart(&family(seed), &Selection::default(), Detail::Identifiers);
        assert_eq!(report["totals"]["sessions"], THREADS);
        assert!(report["totals"]["findings"]["error"].as_u64() > Some(5));
    }
}

#[test]
fn the_stories_and_lists_of_a_family_are_those_of_its_members() {
    let sandbox = family(2);
    is_as_if_read_apart(&sandbox, &Selection::default(), Detail::Full);
    let stories = sandbox.run("review sessions --top 99 --format json").exits(0).json();
    assert!(stories["stories"].as_array().unwrap().len() > THREADS);
}

#[test]
fn the_members_that_a_time_selects_keep_their_history_but_not_its_boundaries() {
    for seed in 0..4 {
        let mut selection = Selection::default();
        selection.since = minute(15).parse().ok();
        let report = is_as_if_read_apart(&family(seed), &selection, Detail::Identifiers);
        assert_eq!(report["totals"]["sessions"], THREADS - 15);
    }
}

#[test]
fn damage_concerns_only_the_members_whose_history_has_it() {
    let sandbox = family(0);
    sandbox.write(&first_file(9), sandbox.read(&first_file(9)) + "{torn\n");
    let problems = |selection| {
        let report = is_as_if_read_apart(&sandbox, selection, Detail::Counts);
        report["problems"].as_array().unwrap().len()
    };
    let all = Selection::default();
    assert_eq!(problems(&all), 1);
    let mut later = Selection::default();
    later.since = minute(10).parse().ok();
    assert_eq!(problems(&later), 0);
}

#[test]
fn a_trace_tells_each_member_as_it_would_alone() {
    let sandbox = family(1);
    let order = sandbox.read(&first_file(0)).split("order:").nth(1).unwrap()[..32].to_owned();
    for text in [&*order, "lib/m1.rs"] {
        let trace = |path: &str| {
            let path = sandbox.path(path).display().to_string();
            Run::of(&mut sandbox.command(&["trace", text, &path, "--format", "json"]), "").json()
        };
        let together = trace("sessions");
        let matches = together["matches"].as_array().unwrap();
        let unreverted = (0..THREADS).map(first_file).filter_map(|file| {
            let (_, name) = file.split_once('/')?;
            let is_its = |told: &&Value| told["source"].as_str().unwrap().ends_with(name);
            let told = matches.iter().find(is_its)?;
            Some((file, told))
        });
        let unreverted: Vec<_> = unreverted.collect();
        assert!(unreverted.len() > THREADS / 4);
        for (file, told) in unreverted {
            assert_eq!(trace(&file)["matches"][0], *told);
        }
    }
}

#[test]
fn threshold_bills_each_request_and_compaction_of_a_family_once() {
    let sandbox = family(1);
    let files = std::fs::read_dir(sandbox.path("sessions")).unwrap();
    let text: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let result = sandbox.run("threshold sessions --format json").exits(0).json();
    // A count on the line above a compaction is its summariser's.
    let lines: Vec<_> = text.lines().collect();
    let is_request =
        |pair: &&[&str]| pair[0].contains("token_count") && !pair[1].contains(r#""compacted""#);
    assert_eq!(result["sessions"], THREADS);
    assert_eq!(result["recorded"]["requests"], lines.windows(2).filter(is_request).count());
    assert_eq!(result["recorded"]["compactions"], text.matches(r#""compacted""#).count());
}
