//! `threshold`: the recorded bill, the replay and the advice.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::metered::Metered;
use crate::sandbox::Sandbox;

fn store(sessions: impl IntoIterator<Item = Metered>) -> Sandbox {
    let sandbox = Sandbox::new();
    sessions.into_iter().for_each(|session| session.save_in(&sandbox));
    sandbox
}

fn forecast(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.run(&format!("threshold store --format json {flags}")).exits(0).json()
}

fn bill(figures: &Value) -> f64 {
    figures["weighted_tokens"].as_f64().unwrap()
}

#[track_caller]
fn assert_bill(figures: &Value, expected: f64) {
    assert!((bill(figures) - expected).abs() <= 1.0, "{} is not {expected}", bill(figures));
}

/// Sessions that reach 320,000 to 570,000 tokens and never compact.
fn long_sessions() -> impl Iterator<Item = Metered> {
    (0..6).map(|number| Metered::new(&format!("long{number}")).grow(60 + 10 * number, 5000))
}

#[test]
fn a_replayed_compaction_pays_the_summariser_and_the_restart() {
    let sandbox = store([Metered::new("one").request(90_000).request(110_000).request(111_000)]);
    let until_then = Metered::new("one").request(90_000).bill;
    let summariser = 90_000.0 * 0.1 + 20_000.0 * 1.25 + 3000.0 * 5.0;
    let restart = 20_000.0 * 0.1 + (12_000.0 + 5800.0) * 1.25 + 500.0;
    let next = 37_800.0 * 0.1 + 1000.0 * 1.25 + 500.0;
    let row = &forecast(&sandbox, "--at 100k")["rows"][0];
    assert_bill(row, until_then + summariser + restart + next);
    assert_eq!((&row["compactions"], &row["pause_minutes"]), (&json!(1), &json!(1.1)));
}

#[test]
fn a_manual_compaction_stays_and_an_automatic_one_moves() {
    let counts = |trigger| {
        let session = Metered::new("one").grow(13, 10_000).compact(trigger, 30_000).grow(1, 1000);
        let result = forecast(&store([session]), "--at 120k,500k");
        [0, 1].map(|row| result["rows"][row]["compactions"].as_u64().unwrap())
    };
    assert_eq!(counts("manual"), [2, 1]);
    assert_eq!(counts("auto"), [1, 1]);
}

#[test]
fn a_threshold_under_the_restart_does_not_loop() {
    let row = &forecast(&store([Metered::new("one").grow(100, 1000)]), "--at 10k")["rows"][0];
    assert_eq!((&row["compactions"], &row["sessions_compacted_later"]), (&json!(4), &json!(1)));
}

#[test]
fn a_record_that_starts_in_mid_conversation_restarts_at_a_usual_size() {
    let sandbox = store([Metered::new("late").request(300_000).grow(20, 1000)]);
    let text = sandbox.read("store/late.jsonl");
    sandbox.write("store/late.jsonl", text.split_inclusive('\n').skip(2).collect::<String>());
    let row = &forecast(&sandbox, "--at 200k")["rows"][0];
    assert_eq!((&row["compactions"], &row["sessions_compacted_later"]), (&json!(1), &json!(0)));
}

#[test]
fn what_a_fork_or_a_snapshot_copied_is_billed_once() {
    let shared = Metered::new("parent").grow(10, 10_000).compact("auto", 30_000);
    let parent = shared.clone().grow(3, 1000);
    let fork = shared.fork("fork").grow(2, 2000);
    let expected = parent.bill + fork.bill - shared.bill;
    let sandbox = store([parent, fork]);
    sandbox.write("store/old/parent.jsonl", sandbox.read("store/parent.jsonl"));
    let result = forecast(&sandbox, "");
    assert_bill(&result["recorded"], expected);
    assert_eq!((&result["sessions"], &result["recorded"]["compactions"]), (&json!(2), &json!(1)));
}

#[test]
fn weeks_and_periods_add_up_to_the_whole() {
    let sandbox = store([Metered::new("one").grow(30, 5000).days_later(7).grow(30, 5000)]);
    let whole = forecast(&sandbox, "--at 100k --by week");
    let weeks = whole["groups"].as_array().unwrap();
    assert_eq!([&weeks[0]["name"], &weeks[1]["name"]], ["2026-03-02", "2026-03-09"]);
    assert_bill(&whole["rows"][0], weeks.iter().map(|week| bill(&week["rows"][0])).sum());
    for (week, flag) in weeks.iter().zip(["--until 2026-03-08", "--since 2026-03-09"]) {
        assert_eq!(forecast(&sandbox, &format!("--at 100k {flag}"))["rows"], week["rows"]);
    }
}

#[test]
fn the_back_test_finds_the_real_compactions_again() {
    let session = |number: u64| {
        let start = Metered::new(&format!("s{number}")).grow(26, 5000).compact("auto", 35_000);
        start.grow(23, 5000).compact("auto", 35_000).grow(10, 1000 + number)
    };
    let result = forecast(&store((0..5).map(session)), "");
    let test = &result["back_test"];
    assert_eq!((&test["sessions"], &test["right_count"]), (&json!(5), &json!(5)));
    assert!(test["median_error"].as_f64().unwrap() < 0.05, "{test}");
    let assumed = &result["assumptions"];
    assert_eq!(assumed["restart"], json!({"value": 15_000, "source": "sessions", "cases": 10}));
    assert_eq!(
        (&assumed["summary"]["value"], &assumed["pause"]["value"]),
        (&json!(2000), &json!(90))
    );
    assert_eq!(assumed["reread"]["source"], "default");
}

#[test]
fn the_advice_is_the_largest_size_with_most_of_the_saving() {
    let sandbox = store(long_sessions());
    let result = forecast(&sandbox, "");
    let rows = result["rows"].as_array().unwrap();
    let saving = |row: &Value| -row["change"].as_f64().unwrap();
    let greatest = rows.iter().map(saving).fold(0.0, f64::max);
    let place =
        rows.iter().position(|row| row["threshold"] == result["advice"]["threshold"]).unwrap();
    assert!((0.75 * greatest..greatest).contains(&saving(&rows[place])));
    assert!(saving(&rows[place + 1]) < 0.75 * greatest);
    assert_eq!(forecast(&sandbox, "--at 500k")["advice"]["verdict"], "not-listed");

    insta::assert_snapshot!("threshold", sandbox.run("threshold store --by model").exits(0).stdout);
    let schema = sandbox.run("schema threshold").exits(0).json();
    crate::readers::assert_fits(&schema, &forecast(&sandbox, "--by project"));
    assert_eq!(forecast(&sandbox, "--threads 1"), result);
}

#[test]
fn there_is_no_advice_from_too_few_or_short_sessions() {
    let short = || (0..6).map(|number| Metered::new(&format!("short{number}")).grow(5, 1000));
    let verdict = |sandbox: Sandbox| {
        sandbox.run("threshold store").exits(0).omits("autoCompactWindow");
        forecast(&sandbox, "")["advice"]["verdict"].clone()
    };
    assert_eq!(verdict(store(long_sessions().take(4))), "too-few");
    assert_eq!(verdict(store(long_sessions().take(1).chain(short()))), "too-few");
    assert_eq!(verdict(store(short())), "keep");
}

#[test]
fn the_page_has_the_curve_and_keeps_a_stores_text_inert() {
    let sandbox = store(long_sessions());
    let text = sandbox.read("store/long0.jsonl").replace("sage-1", "<script>");
    let page =
        sandbox.write("store/long0.jsonl", text).run("threshold store --by model --format html");
    page.exits(0)
        .prints("<polyline")
        .prints("advised: -")
        .prints("&lt;script&gt;")
        .omits("<script");
}

#[test]
fn sessions_without_counts_and_unreadable_stores_are_named() {
    let sandbox = Sandbox::with_testdata();
    sandbox
        .run("threshold testdata/grok")
        .exits(0)
        .prints("No token counts were found in 1 session");
    sandbox.run("threshold testdata/grok --format html").exits(0).prints("No token counts");
    sandbox.run("threshold testdata missing").exits(2).complains("missing").prints("as recorded");
    sandbox.run("threshold testdata --at 200").exits(2).complains("such as 200k");
}

#[test]
fn the_configuration_changes_the_weights() {
    let sandbox = store([Metered::new("one").request(30_000)]);
    sandbox.write("compaudit.toml", "[weights]\ncache-write = 1\ncache-read = 0.5\noutput = 0\n");
    assert_bill(&forecast(&sandbox, "")["recorded"], 30_000.0 + 0.5 * 20_000.0);
    for (line, cause) in [("output = -1", "must be from 0"), ("ouput = 1", "did you mean `output`")]
    {
        sandbox.write("compaudit.toml", format!("[weights]\n{line}\n"));
        sandbox.run("threshold store").exits(2).complains("compaudit.toml:2").complains(cause);
    }
}

/// Requests of any size up to 400,000 tokens, some of them after a compaction.
fn any_session() -> impl Strategy<Value = Vec<(u64, Option<&'static str>)>> {
    let trigger =
        prop::option::weighted(0.2, prop::sample::select(&["auto", "manual", "other"][..]));
    prop::collection::vec((1..400_000_u64, trigger), 0..25)
}

proptest! {
    #![proptest_config(crate::properties::config(32))]

    #[test]
    fn a_threshold_above_every_peak_gives_the_recorded_bill(
        steps in prop::collection::vec(any_session(), 1..4),
    ) {
        let session = |(number, steps): (usize, &Vec<(u64, Option<&str>)>)| {
            steps.iter().fold(Metered::new(&format!("s{number}")), |session, &(size, trigger)| {
                match trigger {
                    Some(trigger) => session.compact(trigger, size),
                    None => session.request(size),
                }
            })
        };
        let sessions: Vec<_> = steps.iter().enumerate().map(session).collect();
        let expected: f64 = sessions.iter().map(|session| session.bill).sum();
        let compactions = steps.iter().flatten().filter(|(_, trigger)| trigger.is_some()).count();
        let peak = steps.iter().flatten().map(|&(size, _)| size).fold(20_000, u64::max);

        let result = forecast(&store(sessions), &format!("--at {peak}"));
        for figures in [&result["recorded"], &result["rows"][0]] {
            assert_bill(figures, expected);
            prop_assert_eq!(&figures["compactions"], compactions);
        }
        prop_assert_eq!(&result["rows"][0]["change"], 0.0);
    }
}

#[test]
fn other_sizes_are_not_suggested_where_they_too_would_get_no_advice() {
    let run = Sandbox::with_testdata().run("threshold testdata --at 200k,400k").exits(0);
    run.prints("No advice: that takes at least").omits("leave out");
}
