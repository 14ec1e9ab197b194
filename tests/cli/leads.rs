//! What followed a boundary that is worth a look, what it cost, and the rank that comes of both.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::{ATOM, Story};

const REFUSED: &str = "The user rejected permission to use this specific tool call.";

fn kinds(story: &Story) -> Vec<String> {
    let leads = story.audit()[0]["leads"].as_array().unwrap().clone();
    leads.iter().map(|lead| lead["kind"].as_str().unwrap().to_owned()).collect()
}

fn compacted(id: &str) -> Story {
    Story::with_id(id)
        .user("Fix the till.")
        .read("src/till/drawer.rs", "fn open() {}")
        .compact("Fine.")
}

fn missing(story: Story, path: &str) -> Story {
    story.tool("read", json!({"path": path}), Err("ENOENT: no such file or directory"))
}

fn refused(story: Story) -> Story {
    story.tool("bash", json!({"command": "git push"}), Err(REFUSED))
}

fn idle(story: Story, calls: usize) -> Story {
    (0..calls).fold(story, |story, _| story.shell("date", "Monday"))
}

#[test]
fn a_new_path_that_does_not_exist_is_a_lead_among_the_first_ten_calls() {
    let lead = &missing(idle(compacted("a"), 9), "src/drawer.rs").audit()[0]["leads"][0];
    assert_eq!([&lead["kind"], &lead["text"]], ["guessed-path", "src/drawer.rs"]);
    assert_eq!(lead["location"]["line"], 24);
    assert_eq!(lead["error"], "ENOENT: no such file or directory");
    assert!(kinds(&missing(idle(compacted("a"), 10), "src/drawer.rs")).is_empty());
}

#[test]
fn a_command_that_prints_a_missing_file_is_a_lead_and_another_failure_is_not() {
    let run = |error| compacted("a").tool("bash", json!({"command": "cat src/b.rs"}), Err(error));
    assert_eq!(kinds(&run("cat: src/b.rs: No such file or directory")), ["guessed-path"]);
    assert!(kinds(&run("cat: src/b.rs: Permission denied")).is_empty());
    assert!(kinds(&run("bash: /etc/motd: No such file or directory")).is_empty());
}

#[test]
fn a_path_from_earlier_work_or_from_the_user_was_not_guessed() {
    assert_eq!(kinds(&missing(compacted("a"), "src/till/drawer.rs")), ["failed-on-evicted-file"]);
    assert!(kinds(&missing(compacted("a").user("See src/bell.rs"), "src/bell.rs")).is_empty());
    let twice = missing(missing(compacted("a"), "src/bell.rs"), "src/bell.rs");
    assert_eq!(kinds(&twice), ["guessed-path"]);
}

#[test]
fn a_refusal_is_a_lead_only_soon_after_and_is_no_failure() {
    assert_eq!(kinds(&refused(compacted("a"))), ["refused-call"]);
    assert!(kinds(&refused(idle(compacted("a"), 10))).is_empty());
    let edit = compacted("a").tool("edit", json!({"path": "src/till/drawer.rs"}), Err(REFUSED));
    assert_eq!(kinds(&edit), ["refused-call"]);
    assert_eq!(edit.audit()[0]["aftermath"]["failed_calls"], json!([]));
}

#[test]
fn a_cut_id_in_a_call_is_a_lead_unless_it_resolved_and_worked() {
    let used =
        |summary: &str| Story::new().user(ATOM).compact(summary).shell("open atom:f6b7c841", "");
    assert_eq!(kinds(&used("atom:f6b7c841…")), ["used-damaged-id"]);
    assert!(kinds(&used(&format!("atom:f6b7c841… is {ATOM}"))).is_empty());
}

fn read_each(story: Story, files: impl IntoIterator<Item = usize>) -> Story {
    files
        .into_iter()
        .fold(story, |story, n| story.read(&format!("src/m{n}.rs"), &"x".repeat(20_000)))
}

#[test]
fn reading_again_is_costly_only_beyond_the_sessions_usual_rate() {
    let cost = |story: &Story| story.audit()[0]["cost"].clone();
    let thrifty = read_each(read_each(Story::new(), 0..4).compact("Fine."), 0..4);
    assert_eq!(
        cost(&thrifty),
        json!({"calls": 4, "reread_tokens": 20_000, "usual_reread_tokens": 0})
    );
    assert_eq!(kinds(&thrifty), ["costly-reread"]);
    let forgetful = read_each(read_each(Story::new(), [0, 1, 0, 1]).compact("Fine."), [0, 1, 0, 1]);
    assert_eq!(cost(&forgetful)["usual_reread_tokens"], 20_000);
    assert!(kinds(&forgetful).is_empty());
}

fn store(stories: impl IntoIterator<Item = Story>) -> Sandbox {
    let sandbox = Sandbox::new();
    for (number, story) in stories.into_iter().enumerate() {
        sandbox.write(&format!("s/{number}.jsonl"), story.text());
    }
    sandbox
}

fn sessions(sandbox: &Sandbox, order: &str) -> Vec<String> {
    let rows = sandbox.run(&format!("scan s --format jsonl --sort {order}")).exits(0).stdout;
    let rows = rows.lines().map(|row| serde_json::from_str::<Value>(row).unwrap());
    rows.map(|row| row["session"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn leads_outrank_findings_which_outrank_cost_and_a_long_listing_counts_for_nothing() {
    let listing: String = (0..300).map(|n| format!("src/gen/t{n}.rs\n")).collect();
    let sandbox = store([
        Story::with_id("listing").shell("find .", &listing).compact("See src/gen/t1.rs"),
        compacted("reread").read("src/till/drawer.rs", "fn open() {}"),
        Story::with_id("error").user(ATOM).user("a/b.rs").compact("atom:f6b7c841… a/b.rs"),
        refused(compacted("refused")),
        missing(compacted("guessed"), "src/drawer.rs"),
    ]);
    assert_eq!(sessions(&sandbox, "rank"), ["guessed", "refused", "error", "reread", "listing"]);
    assert_eq!(sessions(&sandbox, "cost")[0], "reread");
    assert_eq!(sessions(&sandbox, "survival")[3..], ["listing", "error"]);
    assert_eq!(sessions(&sandbox, "time")[3..], ["error", "listing"]);
}

#[test]
fn leads_never_push_an_error_off_the_first_screen() {
    let error = Story::with_id("error").user(ATOM).compact("atom:f6b7c841…");
    let leads = (0..20).map(|n| missing(compacted(&format!("lead{n}")), "src/drawer.rs"));
    let page = store(leads.chain([error])).run("scan s").exits(0).stdout;
    let first_screen = page.split("Boundaries by rank").next().unwrap();
    assert!(first_screen.contains("(line 6): src/drawer.rs"), "{page}");
    assert!(first_screen.contains("compaudit show error --boundary 1 --in s"), "{page}");
    assert_eq!(page.matches("not proof").count(), 1);
}

#[test]
fn a_public_log_has_the_kind_and_place_of_a_lead_but_not_its_text() {
    let sandbox = refused(compacted("a")).save();
    for command in ["check story.jsonl --format json", "scan story.jsonl --counts-only"] {
        sandbox.run(command).prints("refused").omits("git push");
    }
}

#[test]
fn show_tells_what_followed_in_order_above_the_tables_and_says_what_it_cut() {
    let story = missing(compacted("a").user("First"), "src/drawer.rs");
    let sandbox = story.user("Second").user("Third").user("Fourth").save();
    let run = sandbox.run("show story.jsonl").prints("3 of 4 user messages").omits("Fourth");
    let page = &run.stdout[run.stdout.find("What followed\n").unwrap()..];
    let places =
        ["First", "src/drawer.rs", "ENOENT", "Second", "Survival"].map(|own| page.find(own));
    assert!(places[0].is_some() && places.is_sorted(), "{page}");
    sandbox.run("show story.jsonl --all").prints("Fourth").omits("of 4 user");
}

#[test]
fn a_lead_is_explained_by_its_name() {
    let sandbox = Sandbox::new();
    sandbox.run("explain").prints("costly-reread (lead)");
    sandbox.run("explain guessed-path").exits(0).prints("first 10 calls");
    sandbox.run("explain guesed-path").exits(2).complains("did you mean `guessed-path`?");
}
