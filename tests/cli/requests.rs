//! The commands on a log of requests.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const ID: &str = "6d1f40b8-27c9-4e53-a8b2-90c5e7f3d16a";

fn says(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn call(messages: &[Value], reply: &Value) -> String {
    let request =
        json!({"headers": {"x-api-key": "hush"}, "body": {"model": "m", "messages": messages}});
    format!("{}\n", json!({"request": request, "response": {"choices": [{"message": reply}]}}))
}

/// A conversation whose summary cuts an id.
fn log() -> String {
    let history = [
        says("user", "Find my parcel, and never leave it with a neighbour."),
        says("assistant", &format!("It is parcel {ID}.")),
        says("user", "Where is it?"),
        says("assistant", "It has been in the depot since Monday."),
    ];
    let after =
        [says("user", "Parcel 6d1f40b8… is late."), history[3].clone(), says("user", "Send it.")];
    call(&history[..1], &history[1])
        + &call(&history[..3], &history[3])
        + &call(&after, &says("assistant", "Sent."))
}

#[test]
fn every_command_reads_a_conversation_and_none_shows_a_header() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.jsonl", log());
    let report = sandbox.run("scan calls.jsonl --format json").exits(0).json();
    assert_eq!(report["sessions"][0]["harness"], "requests");
    let id = report["sessions"][0]["id"].as_str().unwrap();
    for (command, shown) in [
        (format!("show {id} --in calls.jsonl"), "6d1f40b8…"),
        (format!("recover {id} --in calls.jsonl"), ID),
        (format!("recall {id} neighbour --in calls.jsonl"), "never leave it"),
        ("trace 6d1f40b8… calls.jsonl".to_owned(), ID),
        ("export calls.jsonl".to_owned(), "in the depot"),
    ] {
        sandbox.run(&command).exits(0).prints(shown).omits("hush");
    }
    sandbox.run("scan calls.jsonl --verbose").complains("has lost part of request 2");
}

#[test]
fn a_request_for_a_title_does_not_make_the_log_ambiguous() {
    let sandbox = Sandbox::new();
    let title = call(&[says("user", "Name this chat.")], &says("assistant", "A late parcel"));
    sandbox.write("calls.jsonl", log().replacen('\n', &format!("\n{title}"), 1));
    sandbox.run("recover calls.jsonl").exits(0).prints(ID);
}

#[test]
fn a_baseline_holds_as_the_log_grows() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.jsonl", log());
    sandbox.run("check calls.jsonl").exits(1).prints("truncated-id");
    sandbox.run("check calls.jsonl --write-baseline accepted.json").exits(0);
    sandbox
        .write("calls.jsonl", call(&[says("user", "Hello.")], &says("assistant", "Hi.")) + &log());
    sandbox.run("check calls.jsonl --baseline accepted.json --fail-on-unknown").exits(0);
}

#[test]
fn a_log_that_starts_within_a_conversation_is_not_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.jsonl", log().lines().last().unwrap());
    sandbox.run("check calls.jsonl").exits(0).prints("1 conversation could not be checked");
    sandbox.run("check calls.jsonl --fail-on-unknown").exits(1);
}

#[test]
fn diff_says_that_a_continuation_is_no_boundary() {
    let sandbox = Sandbox::new();
    let log = log();
    let lines: Vec<_> = log.lines().collect();
    sandbox.write("1.json", lines[0]).write("2.json", lines[1]).write("3.json", lines[2]);
    sandbox.run("diff 1.json 2.json").exits(0).prints("No boundary");
    sandbox.run("diff 2.json 3.json").prints("6d1f40b8…").omits("hush");
}

/// Twelve turns, of which each request keeps the last three.
fn sliding_window() -> String {
    let turn = |number: usize| {
        let reply = format!("Parcel {number} is in depots/north/shelf_{number}.csv.");
        [says("user", &format!("Where is parcel {number}?")), says("assistant", &reply)]
    };
    let history: Vec<_> = (0..12).flat_map(turn).collect();
    let replies = (1..history.len()).step_by(2);
    replies.map(|reply| call(&history[reply.saturating_sub(7)..reply], &history[reply])).collect()
}

#[test]
fn slides_raise_no_rule_and_stay_out_of_the_totals() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.jsonl", sliding_window());
    sandbox.run("check calls.jsonl --fail-on note").exits(0).prints("8 slides checked");
    let report = sandbox.run("scan calls.jsonl --format json --counts-only").exits(0).json();
    assert_eq!(report["totals"]["slides"], 8);
    assert_eq!(report["totals"]["survival"], json!({}));
    for slide in report["sessions"][0]["boundaries"].as_array().unwrap() {
        assert_eq!((&slide["kind"], &slide["sliding"]), (&json!("reset"), &json!(true)));
        let paths = &slide["survival"]["path"];
        assert_eq!((&paths["before"], &paths["lost"]), (&json!(4), &json!(1)));
    }
    sandbox.run("check calls.jsonl --min-survival path=100").exits(1).prints("low-survival");
}

#[test]
fn a_run_of_slides_is_one_row() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.jsonl", sliding_window());
    let table = sandbox.run("scan calls.jsonl --all").exits(0).prints("1 of 8 slides").stdout;
    assert_eq!(table.matches("\nrequests #").count(), 1);
    sandbox.run("scan calls.jsonl --format html").exits(0).prints("slide of the window");
}

#[test]
fn the_brief_gives_back_what_slid_out_long_ago() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.jsonl", sliding_window());
    sandbox.run("recover calls.jsonl").exits(0).prints("Where is parcel 2?");
}
