//! Work that is shared out between threads, or done for one boundary alone, changes no result.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::{SHA, Story};

/// Long enough to be parsed ahead and extracted in runs, with damage of several kinds in it.
fn long_session() -> String {
    let (mut rows, filler) = (Vec::new(), " ".repeat(100_000));
    for number in 0..180 {
        let mut content = format!("See lib/m{}.rs at {SHA}.{filler}", number % 70);
        match number {
            3 => content += "The code is hunter2hunter2.",
            90 => content += &filler.repeat(25),
            170 => content += "\npassword=hunter2hunter2",
            _ => {}
        }
        let mut row = json!({"type": "user", "message": {"content": content}});
        match number % 60 {
            58 => row = json!({"type": "system", "subtype": "compact_boundary"}),
            59 => {
                row = json!({"type": "user", "isCompactSummary": true, "message": {"content": "At 4be91f07…, hunter2hunter2"}})
            }
            _ => {}
        }
        let link = if number % 60 == 58 { "logicalParentUuid" } else { "parentUuid" };
        (row["uuid"], row["sessionId"], row["parentUuid"]) =
            (json!(format!("r{number}")), json!("s"), json!(null));
        row[link] = json!((number > 0).then(|| format!("r{}", number - 1)));
        rows.push(format!("{row}{}\n", if number == 100 { "{\"torn" } else { "" }));
    }
    rows.concat() + "{\"type\":\"user\",\"mess"
}

#[test]
fn a_long_session_gives_the_same_report_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", long_session());
    let [one, three] = [1, 3].map(|count| {
        sandbox.run(&format!("scan s.jsonl --format json --identifiers --threads {count}"))
    });
    assert_eq!((&one.stdout, &one.stderr), (&three.stdout, &three.stderr));
    let report = three.complains("s.jsonl:101").omits("hunter2").json();
    let boundaries = report["sessions"][0]["boundaries"].as_array().unwrap();
    let paths = boundaries.iter().map(|own| own["survival"]["path"]["before"].clone());
    assert_eq!(Vec::from_iter(paths), [58, 58, 58]);
    assert_eq!(boundaries[2]["findings"][0]["candidates"], json!([SHA]));
}

fn many_compactions() -> Sandbox {
    let step = |story: Story, number| {
        let summary = if number == 9 { "Reverting 4be91f07…" } else { "Reading." };
        story.user("Go on").read(&format!("lib/m{}.rs", number % 3), "x").compact(summary)
    };
    (0..14).fold(Story::new().user(&format!("Revert {SHA}")), step).shell("ls", "").save()
}

#[test]
fn one_boundary_by_itself_is_as_it_is_among_all() {
    let sandbox = many_compactions();
    let boundary = |flags: &str, place: usize| {
        let mut report = sandbox.run(&format!("show story.jsonl --format json{flags}")).json();
        let mut boundary = report["sessions"][0]["boundaries"][place].take();
        boundary["rank"] = Value::Null;
        boundary
    };
    assert_eq!(boundary("", 1)["decay"].as_array().unwrap().len(), 12);
    assert_eq!(boundary(" --boundary 2", 0), boundary("", 1));
}

#[test]
fn the_first_boundary_by_rank_is_told_as_it_is_by_itself() {
    let sandbox = many_compactions();
    let first = |flags: &str| {
        let text = sandbox.run(&format!("show story.jsonl{flags}")).exits(0).stdout;
        let section = text.split("── Boundary ").nth(1).unwrap();
        section.split("\n── ").next().unwrap().trim().to_owned()
    };
    assert!(first("").starts_with("10 "));
    assert_eq!(first(""), first(" --boundary 10"));
}

#[test]
fn a_session_with_no_boundary_is_dated_by_its_first_and_last_records() {
    let row = |id: &str, parent: Option<&str>, time: &str| {
        let message = json!({"content": "x".repeat(20_000)});
        json!({"type": "user", "uuid": id, "parentUuid": parent, "sessionId": "s", "timestamp": time, "message": message})
    };
    let (first, last) =
        (row("a", None, "2026-03-01T09:00:00Z"), row("b", Some("a"), "2026-03-09T09:00:00Z"));
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", format!("{first}\n{last}\n{}\n", json!({"type": "last-prompt"})));
    for (flag, count) in [
        ("since 2026-03-09", 1),
        ("since 2026-03-10", 0),
        ("until 2026-03-01", 1),
        ("until 2026-02-28", 0),
    ] {
        let report = sandbox.run(&format!("scan s.jsonl --format json --{flag}")).json();
        assert_eq!(report["totals"]["sessions"], count, "{flag}");
    }
}
