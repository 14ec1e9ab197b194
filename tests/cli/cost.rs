//! What `scan` says that compactions cost, and when.

use serde_json::{Value, json};

use crate::metered::Metered;
use crate::sandbox::Sandbox;
use crate::story::Story;

fn scanned(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.run(&format!("scan store --format json {flags}")).exits(0).json()
}

fn page(lines: std::ops::Range<usize>) -> String {
    lines.map(|line| format!("{line:03}\tlet part_{line:03} = 1234;\n")).collect()
}

/// Three compactions: on a Sunday, on the Monday after it, and in the next month.
fn three_weeks() -> Sandbox {
    let later = |session: Metered, days| session.days_later(days).compact("auto", 30_000);
    let sandbox = Sandbox::new();
    [6, 1, 28].into_iter().fold(Metered::new("one"), later).save_in(&sandbox);
    sandbox
}

#[test]
fn the_bill_has_the_summariser_and_the_cache_and_the_pause_is_timed() {
    let sandbox = Sandbox::new();
    Metered::new("one").request(150_000).compact("auto", 30_000).save_in(&sandbox);
    let cost = &scanned(&sandbox, "--counts-only")["totals"]["cost"];
    let bill = json!({"compactions": 1, "weighted_tokens": 36_500, "summariser": 25_000,
        "cache": 11_500, "reread": 0});
    assert_eq!(cost["bill"], bill);
    assert_eq!(cost["pause"], json!({"compactions": 1, "seconds": 90}));
    sandbox.run("scan store").prints("36k weighted tokens").prints("90 s");
}

#[test]
fn without_token_counts_the_bill_is_unknown() {
    assert_eq!(Story::new().user("Go.").compact("Gone.").audit()[0]["cost"]["bill"], Value::Null);
}

#[test]
fn only_lines_that_had_been_read_are_read_again() {
    let figures = |again| {
        let story = Story::new().read("a.rs", &page(0..100)).compact("Parts.").user("Go on.");
        let counts = &story.read("a.rs", &page(again)).audit()[0]["file_counts"];
        ["reread", "reread_tokens"].map(|name| counts[name].as_u64().unwrap())
    };
    let hundred_lines = page(0..100).len() as u64 / 4;
    assert_eq!(
        [0..100, 0..900, 100..200].map(figures),
        [[1, hundred_lines], [1, hundred_lines], [0, 0]]
    );
}

#[test]
fn paging_through_a_file_is_no_usual_reading_again() {
    let net = |pages: [usize; 4]| {
        let read = |story: Story, first: usize| story.read("a.rs", &page(first..first + 100));
        let story = pages.into_iter().fold(Story::new(), read).compact("Parts.").user("Go on.");
        story.shell("ls", "a.rs").audit()[0]["cost"]["net_reread_tokens"].as_i64().unwrap()
    };
    assert_eq!(net([0, 100, 200, 300]), 0);
    assert!(net([0; 4]) < 0);
}

#[test]
fn a_period_holds_only_its_own_compactions() {
    let sandbox = three_weeks();
    let numbers = |flags| {
        let report = scanned(&sandbox, flags);
        let boundaries = report["sessions"][0]["boundaries"].as_array().unwrap();
        Vec::from_iter(boundaries.iter().map(|boundary| boundary["number"].as_u64().unwrap()))
    };
    assert_eq!(numbers("--until 2026-03-08"), [1]);
    assert_eq!(numbers("--since 2026-03-09 --until 2026-03-15"), [2]);
    assert_eq!(numbers("--since 2026-03-09"), [2, 3]);
}

#[test]
fn weeks_start_on_monday_and_the_page_charts_them() {
    let sandbox = three_weeks();
    let names = |by: &str| {
        let report = scanned(&sandbox, &format!("--by {by}"));
        Vec::from_iter(
            report["groups"].as_array().unwrap().iter().map(|group| group["name"].clone()),
        )
    };
    assert_eq!(names("week"), ["2026-03-02", "2026-03-09", "2026-04-06"]);
    assert_eq!(names("month"), ["2026-03", "2026-04"]);
    // The last of six weeks, after three with no compaction.
    sandbox
        .run("scan store --by week --format html")
        .exits(0)
        .prints(r#"<rect x="85.0%" y="0.0%""#);
    sandbox.run("scan store --by model --format html").exits(0).omits(r#"class="plot""#);
}
