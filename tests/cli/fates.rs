//! What is counted before a boundary, and the fate that each identifier meets.

use serde_json::{Value, json};

use crate::story::{ATOM, SHA, Story, UUID};

fn identifier<'a>(boundary: &'a Value, text: &str) -> &'a Value {
    let identifiers = boundary["identifiers"].as_array().unwrap();
    identifiers.iter().find(|id| id["text"] == text).unwrap_or(&Value::Null)
}

/// The fate of `text`, which a tool printed, after that summary.
fn fate(output: &str, summary: &str, text: &str) -> Value {
    identifier(&Story::new().shell("look", output).compact(summary).audit()[0], text)["fate"]
        .clone()
}

#[test]
fn an_identifier_is_cited_unless_only_a_tool_printed_it() {
    let story = Story::new()
        .user("See docs/a.md")
        .assistant("And docs/b.md")
        .shell("wc docs/c.md", "docs/a.md docs/d.md");
    let boundary = &story.compact("Done.").audit()[0];
    let cited = ["a", "b", "c", "d"]
        .map(|name| identifier(boundary, &format!("docs/{name}.md"))["cited"].clone());
    assert_eq!(cited, [true, true, true, false]);
    assert_eq!(
        [&boundary["survival"]["path"]["before"], &boundary["survival_cited"]["path"]["before"]],
        [4, 3]
    );
}

#[test]
fn the_system_prompt_is_known_but_not_counted() {
    let boundary = &Story::new()
        .system(&format!("Tenant {UUID}"))
        .user("Go")
        .compact(&format!("For {UUID}."))
        .audit()[0];
    assert_eq!(boundary["identifiers"], json!([]));
    assert_eq!(boundary["findings"], json!([]));
}

#[test]
fn each_carrier_is_named() {
    let story = Story::new()
        .system("Rules: docs/s.md")
        .user("docs/s.md docs/m.md docs/i.md docs/n.md docs/gone.md");
    let story = story.keep().assistant("Now docs/t.md and docs/m.md").compact("About docs/m.md");
    let story = story
        .record(json!({"type": "custom_message", "content": "Mind docs/i.md"}))
        .user("Open docs/n.md");
    let boundary = &story.assistant("Too late for docs/gone.md").audit()[0];
    for (name, carriers) in [
        ("s", json!(["system"])),
        ("m", json!(["summary", "tail"])),
        ("t", json!(["tail"])),
        ("i", json!(["injected"])),
        ("n", json!(["next-prompt"])),
        ("gone", json!([])),
    ] {
        assert_eq!(
            identifier(boundary, &format!("docs/{name}.md"))["carried_by"],
            carriers,
            "{name}"
        );
    }
    assert_eq!(
        boundary["carried_by"],
        json!({"summary": 1, "tail": 2, "injected": 1, "system": 1, "next-prompt": 1})
    );
}

#[test]
fn a_path_is_respelled_only_by_what_can_only_mean_it() {
    let pool = "/home/dev/app/src/db/pool.go";
    for summary in
        ["src/db/pool.go", "./src/db/pool.go", "~/app/src/db/pool.go", "db/pool.go", "`pool.go`"]
    {
        assert_eq!(fate(pool, summary, pool), "respelled", "{summary}");
    }
    assert_eq!(fate(pool, "test/pool.go", pool), "lost");
    assert_eq!(fate(&format!("{pool} test/pool.go"), "pool.go", pool), "lost");
    assert_eq!(fate(&format!("{pool} src/db/pool.go"), "pool.go", pool), "respelled");
    assert_eq!(fate("/usr/lib/pool.go", "pool.go", "/usr/lib/pool.go"), "lost");
    assert_eq!(fate("src/db/pool.go", pool, "src/db/pool.go"), "respelled");
}

#[test]
fn a_path_argument_is_whole_with_its_spaces() {
    let path = "/home/dev/My Notes/q3 plan.txt";
    let boundary = &Story::new().read(path, "text").compact(&format!("Read `{path}`.")).audit()[0];
    assert_eq!(identifier(boundary, path)["fate"], "kept");
    assert_eq!(boundary["survival"]["path"]["before"], 1);
}

#[test]
fn an_id_inside_another_identifier_is_present_but_not_counted_again() {
    let url = format!("https://example.com/jobs/{UUID}");
    assert_eq!(fate(&url, "Nothing.", UUID), Value::Null);
    assert_eq!(fate(UUID, &url, UUID), "kept");
}

#[test]
fn each_fate_is_the_first_that_fits() {
    let altered = UUID.replace("07f5", "07a5");
    for (whole, summary, expected) in [
        (UUID, UUID.to_uppercase(), "kept"),
        (UUID, format!("{UUID}..."), "kept"),
        (UUID, format!("{}… is {UUID}", &UUID[..8]), "kept"),
        (SHA, SHA[..7].to_owned(), "respelled"),
        (ATOM, ATOM[5..].to_owned(), "respelled"),
        (SHA, format!("{}…", &SHA[..8]), "truncated"),
        (UUID, format!("{}… or {altered}", &UUID[..8]), "truncated"),
        (SHA, format!("{}...{}", &SHA[..8], &SHA[32..]), "truncated"),
        (UUID, altered.clone(), "altered"),
        (UUID, "Nothing.".to_owned(), "lost"),
        ("cus_Nf3kQz81LmXw2T", "Waiting on cus_Nf3kQz81LmXw2T...".to_owned(), "kept"),
    ] {
        assert_eq!(fate(whole, &summary, whole), expected, "{summary}");
    }
}

#[test]
fn generations_count_along_a_branch() {
    let story = Story::new().user("a").compact("1").user("b").compact("2").user("c").compact("3");
    let boundaries = story.rewind_to(4).compact("2 again").audit();
    assert_eq!(
        boundaries.iter().map(|b| b["generation"].clone()).collect::<Vec<_>>(),
        [1, 2, 3, 2]
    );
}

#[test]
fn token_counts_come_from_the_store_or_are_null() {
    let boundaries =
        Story::new().user("a").compact("1").user("b").assistant("c").compact("2").audit();
    assert_eq!([&boundaries[0]["tokens_before"], &boundaries[0]["tokens_after"]], [90_000, 1400]);
    assert_eq!(boundaries[1]["tokens_after"], Value::Null);
}

#[test]
fn survival_is_split_by_where_in_the_window_each_was_last_seen() {
    let filler = "word ".repeat(200);
    let story = Story::new()
        .user("docs/old.md docs/again.md")
        .assistant(&filler)
        .user("docs/new.md docs/again.md");
    let quarters = &story.compact("docs/new.md").audit()[0]["survival_by_age"];
    let [none, old, new] =
        [(0, 0), (0, 1), (1, 2)].map(|(count, of)| json!({"count": count, "of": of}));
    assert_eq!(*quarters, json!([old, none, none, new]));
}

#[test]
fn an_identifier_deep_in_a_tool_result_never_reached_the_summariser() {
    let output = format!("docs/top.md {} docs/deep.md", "é".repeat(2000));
    let boundary =
        &Story::new().system("Be brief.").shell("list", &output).compact("Done.").audit()[0];
    assert_eq!(identifier(boundary, "docs/top.md")["reached_summariser"], true);
    assert_eq!(identifier(boundary, "docs/deep.md")["reached_summariser"], false);
    assert_eq!(boundary["never_reached_summariser"], 1);
}

#[test]
fn a_value_that_is_once_labelled_a_credential_is_never_an_identifier() {
    let story =
        Story::new().user(&format!("It is {UUID}")).shell("env", &format!("API_TOKEN={UUID}"));
    let sandbox = story.compact(&format!("Use {UUID}, that is {}…", &UUID[..8])).user(UUID).save();
    for command in [
        "scan story.jsonl --format json --identifiers",
        "show story.jsonl --format json",
        "export story.jsonl",
    ] {
        sandbox.run(command).exits(0).omits(UUID);
    }
    sandbox.run(&format!("trace {}… story.jsonl", &UUID[..8])).exits(1).omits(UUID);
    sandbox.run("check story.jsonl --reveal").exits(0);
}

#[test]
fn needle_groups_are_counted_apart() {
    let sandbox = Story::new()
        .user("We use Postgres, not Redis; see Knuth 1974.")
        .compact("We use Postgres.")
        .save();
    sandbox.write(
        "needles.txt",
        "not Redis\n[decisions]\nuse Postgres\nnever said\n[citations]\nKnuth 1974\n",
    );
    let survival = &sandbox.run("scan story.jsonl --needles needles.txt --format json").json()["totals"]
        ["survival"];
    let kept =
        |class: &str| ["kept", "before"].map(|count| survival[class][count].as_u64().unwrap());
    assert_eq!(
        [kept("needle"), kept("needle:decisions"), kept("needle:citations")],
        [[0, 1], [1, 1], [0, 1]]
    );
}

#[test]
fn a_short_hash_with_no_letter_stands_for_the_long_one() {
    let commit = "8204571c3a85d26e0b7f9142c68da35017e9bf2d";
    assert_eq!(fate(commit, "Mended in 8204571.", commit), "respelled");
    assert_eq!(fate(commit, "It has 82045710 rows.", commit), "lost");
}
