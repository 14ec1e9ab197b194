//! What each response was billed for, and how long a compaction took.

use std::time::Duration;

use compaudit_parsers::{Charge, Depth, Session, Tokens};
use serde_json::{Value, json};

use super::log::Log;
use crate::scratch::read;

fn at(time: &str) -> Value {
    json!({"timestamp": format!("2026-03-02T{time}Z")})
}

fn output(count: u64) -> Value {
    json!({"message": {"usage": {"output_tokens": count}}})
}

fn prompts(session: &Session) -> Vec<u64> {
    session.charges.iter().map(|charge| charge.tokens().prompt()).collect()
}

#[test]
fn a_response_of_several_rows_is_charged_once_with_its_final_output() {
    let usage = json!({"message": {"usage": {
        "input_tokens": 3, "cache_read_input_tokens": 500, "cache_creation_input_tokens": 70,
        "cache_creation": {"ephemeral_1h_input_tokens": 60},
    }}});
    let log = Log::new().user("ask").reply("one").with(usage.clone()).with(output(1));
    let session = log.call("two").joining("one").with(usage).with(output(90)).read();
    let expected =
        Tokens { input: 3, cache_read: 500, cache_write: 10, cache_write_hour: 60, output: 90 };
    assert_eq!(session.charges.iter().map(Charge::tokens).collect::<Vec<_>>(), [expected]);
    assert_eq!(session.model_of(&session.charges[0]), Some("opus"));
}

#[test]
fn an_abandoned_branch_was_paid_for_too() {
    let log = Log::new().user("ask").reply("undone").tokens(10);
    assert_eq!(prompts(&log.under("ask").reply("redone").tokens(11).read()), [10, 11]);
}

#[test]
fn responses_to_which_a_proxy_gave_one_id_are_told_apart() {
    let log = Log::new().user("ask").call("a").tokens(10).result("a", "out");
    assert_eq!(prompts(&log.reply("b").joining("a").tokens(20).read()), [10, 20]);
}

#[test]
fn a_kept_reply_that_a_fork_copied_below_the_boundary_is_not_charged() {
    let log = Log::new().boundary("cut").with(at("10:05:00")).summary("summary");
    let log = log.reply("kept").tokens(900).with(at("10:04:00"));
    assert_eq!(prompts(&log.reply("new").tokens(50).with(at("10:06:00")).read()), [50]);
}

#[test]
fn reading_only_the_counts_finds_the_same_charges() {
    let plain =
        Log::new().user("ask").reply("one").tokens(10).call("two").joining("one").tokens(10);
    let mut plain = plain.result("two", r#"the word "usage""#).reply("three").tokens(30);
    plain.lines.push(plain.lines[1].clone());
    let aside = plain.clone().root().all(json!({"isSidechain": true, "agentId": "a1"}));
    let mixed = aside.user("task").reply("done").tokens(7);
    for (log, expected) in [(plain, vec![vec![10, 30]]), (mixed, vec![vec![10, 30], vec![7]])] {
        let scratch = log.stored();
        let [quick, full] = [Depth::Tokens, Depth::Full].map(|depth| {
            let (sessions, _) = read(&scratch.path(".claude"), depth);
            assert_eq!(sessions.iter().map(prompts).collect::<Vec<_>>(), expected);
            sessions.into_iter().map(|session| session.charges).collect::<Vec<_>>()
        });
        assert_eq!(quick, full);
    }
}

#[test]
fn a_pause_is_as_recorded_or_as_the_times_show() {
    let seconds = |log: Log| log.read().boundaries[0].pause.as_ref().map(Duration::as_secs);
    let waiting = Log::new().user("ask").call("a").result("a", "out").with(at("10:00:00"));
    let cut = waiting.boundary("cut").with(at("10:01:10"));
    assert_eq!(seconds(cut.clone().summary("summary")), Some(70));
    assert_eq!(seconds(cut.clone().about(json!({"durationMs": 64_000})).summary("s")), Some(64));

    let manual = cut.about(json!({"trigger": "manual"})).summary("summary");
    assert_eq!(seconds(manual.clone()), None);
    let command = manual.user("<command-name>/compact</command-name>").with(at("10:00:30"));
    assert_eq!(seconds(command), Some(40));

    let idle = Log::new().user("ask").reply("done").with(at("10:00:00"));
    assert_eq!(seconds(idle.boundary("cut").with(at("10:09:00")).summary("summary")), None);
}
