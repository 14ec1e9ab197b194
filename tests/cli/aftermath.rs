//! The files whose contents a boundary took, what followed it, and decay.

use serde_json::{Value, json};

use crate::story::{ATOM, Story};

fn files(boundary: &Value) -> Vec<String> {
    let told = |file: &Value| {
        format!(
            "{} {} {} {}",
            file["path"], file["name"], file["contents"], file["reread"]["tokens"]
        )
        .replace('"', "")
    };
    let mut files: Vec<_> = boundary["files"].as_array().unwrap().iter().map(told).collect();
    files.sort();
    files
}

#[test]
fn a_name_can_survive_while_the_contents_go() {
    let text = "x".repeat(400);
    let story =
        Story::new().read("/home/dev/app/src/a.rs", &text).shell("cat src/b.rs", "fn b() {}");
    let story = story
        .tool("read", json!({"path": "src/missing.rs"}), Err("No such file"))
        .keep()
        .read("src/c.rs", "fn c() {}");
    let boundary = &story.compact("Working on src/a.rs").read("src/a.rs", &text).audit()[0];
    assert_eq!(
        files(boundary),
        [
            "/home/dev/app/src/a.rs respelled gone 100",
            "src/b.rs lost gone null",
            "src/c.rs kept kept null"
        ]
    );
    let counts = json!({"touched": 3, "named": 2, "contents_kept": 1, "named_without_contents": 1, "reread": 1, "reread_tokens": 100});
    assert_eq!(boundary["file_counts"], counts);
}

#[test]
fn files_are_ranked_by_touches_with_recent_ones_weighing_more() {
    let story = Story::new()
        .read("src/old.rs", "")
        .read("src/often.rs", "")
        .read("src/often.rs", "")
        .read("src/often.rs", "");
    let boundary = &story.read("src/new.rs", "").compact("Done.").audit()[0];
    assert_eq!(
        [0, 1, 2].map(|rank| boundary["files"][rank]["path"].clone()),
        ["src/often.rs", "src/new.rs", "src/old.rs"]
    );
}

#[test]
fn what_followed_has_its_locations() {
    let story = Story::new()
        .user(&format!("{ATOM} and BILL-42"))
        .read("src/a.rs", "fn a() {}")
        .compact("atom:f6b7c841… in src/a.rs");
    let story = story.user("Go on with password=hunter2").tool(
        "bash",
        json!({"command": "open atom:f6b7c841"}),
        Err("not found"),
    );
    let story = story
        .tool("edit", json!({"path": "src/a.rs"}), Err("no match"))
        .assistant("Was it BILL-42?");
    let aftermath = &story.compact("Later.").user("Not this one").audit()[0]["aftermath"];
    let at = |line| json!({"source": "story.jsonl", "line": line});
    assert_eq!(
        aftermath["next_messages"],
        json!([{"text": "Go on with password=[masked]", "location": at(6)}])
    );
    assert_eq!(aftermath["returned"], json!([{"text": "BILL-42", "location": at(11)}]));
    let on_id = json!({"tool": "bash", "on": "damaged-id", "text": "atom:f6b7c841…", "location": at(7), "error": "not found"});
    let on_file = json!({"tool": "edit", "on": "evicted-file", "text": "src/a.rs", "location": at(9), "error": "no match"});
    assert_eq!(aftermath["failed_calls"], json!([on_id, on_file]));
}

#[test]
fn one_that_is_lost_and_read_again_is_reacquired_and_no_survivor() {
    let story = Story::new()
        .user("docs/a.md docs/b.md docs/c.md; we use Postgres")
        .compact("docs/a.md docs/b.md; we use Postgres");
    let sandbox = story
        .assistant("Looking")
        .shell("ls", "docs/c.md")
        .compact("docs/a.md docs/c.md")
        .user("On")
        .compact("docs/c.md")
        .save();
    sandbox.write("needles.txt", "[decisions]\nuse Postgres\n");
    let report =
        sandbox.run("show story.jsonl --needles needles.txt --format json").exits(0).json();
    let steps = report["sessions"][0]["boundaries"][0]["decay"].as_array().unwrap();
    let left = |class: &str| -> Vec<_> {
        steps
            .iter()
            .map(|step| {
                ["survivors", "reacquired"]
                    .map(|count| step["classes"][class][count].as_u64().unwrap())
            })
            .collect()
    };
    assert_eq!(left("path"), [[2, 0], [1, 1], [0, 1]]);
    assert_eq!(left("needle:decisions"), [[1, 0], [0, 0], [0, 0]]);
}
