//! The story of a boundary, as `show` and `review` tell it.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::story::{ATOM, CWD, Story};

const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";

fn review(story: &Story, flags: &str) -> String {
    story.save().run(&format!("review story.jsonl {flags}")).exits(0).stdout
}

/// The lines of a text, each with single spaces.
fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn busy(story: Story, calls: usize) -> Story {
    (0..calls).fold(story, |story, number| story.shell(&format!("grep tide part{number}"), ""))
}

fn failing(story: Story, command: &str, error: &str) -> Story {
    story.tool("bash", json!({"command": command}), Err(error))
}

#[test]
fn a_story_has_the_request_the_next_step_the_calls_and_the_answer_with_their_lines() {
    let story = Story::new()
        .user("Draft the tide table, and keep it out of git.")
        .assistant("Drafted.")
        .compact("A table was drafted.\nNext: add TIDES.md.");
    let story = failing(story.assistant("Adding it."), "git add TIDES.md", "It is ignored")
        .assistant("Git ignores it.")
        .user("I said to keep it out.");
    for command in ["show", "review"] {
        let told = lines(&story.save().run(&format!("{command} story.jsonl")).exits(0).stdout);
        let start = told.iter().position(|line| line == "Before").unwrap();
        let expected = [
            "Before",
            "line 2 user> Draft the tide table, and keep it out of git.",
            "line 3 agent> Drafted.",
            "",
            "The summary ends (line 4)",
            "> A table was drafted.",
            "> Next: add TIDES.md.",
            "",
            "After",
            "line 5 agent> Adding it.",
            "line 6 call bash> git add TIDES.md",
            "line 7 failed> It is ignored",
            "line 8 agent> Git ignores it.",
            "line 9 user> I said to keep it out.",
        ];
        assert_eq!(told[start..][..expected.len()], expected, "{command}");
        assert!(start < 12, "{command} does not open with the story");
    }
}

#[test]
fn every_later_message_is_told_however_many_there_are() {
    let turn =
        |story: Story, number| story.user(&format!("Mend pier {number}.")).assistant("Done.");
    let told = review(&(0..150).fold(Story::new().user("Go").compact("Fine."), turn), "");
    (0..150).for_each(|number| assert!(told.contains(&format!("user> Mend pier {number}."))));
}

#[test]
fn a_long_message_keeps_its_end_and_no_id_is_cut() {
    let log = format!("Here is the log: {} Why did you drop the table?", [ATOM; 90].join(" "));
    let told = review(&Story::new().user("Go").compact("Fine.").user(&log), "");
    assert!(told.contains("[cut]") && told.contains("Why did you drop the table?"), "{told}");
    assert_eq!(told.matches("atom:").count(), told.matches(ATOM).count());
}

#[test]
fn after_the_first_calls_only_those_that_went_wrong_are_told() {
    let story = busy(Story::new().user("Go").compact("Fine."), 30);
    let story = failing(failing(story, "make piers", "No rule"), "rm -r piers", REFUSAL);
    let told = review(&story, "");
    assert!(told.contains("part9\n") && !told.contains("part10"), "{told}");
    assert!(told.contains("> make piers") && told.contains("failed> No rule"), "{told}");
    assert!(told.contains("> rm -r piers") && told.contains("stopped by the user"), "{told}");
}

#[test]
fn what_was_done_outside_the_checkout_is_told_on_both_sides() {
    let comment = |number| format!("gh pr comment {number} --body Done");
    let story = Story::new().user("Go").shell(&comment(41), "");
    let story = busy(failing(story, &comment(42), "No such request").compact("Fine."), 12);
    let late = format!("echo {}&& {}", "tide ".repeat(60), comment(44));
    let told = review(&story.shell(&comment(43), "").shell(&late, ""), "");
    for number in [41, 43] {
        assert!(told.contains(&format!("outward call bash> {}", comment(number))), "{told}");
    }
    assert!(
        told.contains("it changes> gh pr comment 44") && !told.contains("comment 42"),
        "{told}"
    );
}

#[test]
fn a_call_that_the_harness_cancelled_neither_failed_nor_went_well() {
    let story =
        failing(Story::new().user("Go").compact("Fine."), "ls", "Sibling tool call errored");
    let told = review(&story, "");
    assert!(told.contains("cancelled by the harness") && !told.contains("failed>"), "{told}");
}

#[test]
fn a_later_message_is_followed_by_the_call_that_it_led_to() {
    let story = busy(Story::new().user("Go").compact("Fine."), 12).user("List the piers again.");
    let told = review(&story.shell("cat PIERS.md", "").shell("wc PIERS.md", ""), "");
    assert!(told.contains("> cat PIERS.md") && !told.contains("> wc PIERS.md"), "{told}");
}

#[test]
fn short_messages_leave_their_room_to_a_long_one() {
    let long =
        format!("{}Keep the north pier. {}", "So far so good. ".repeat(15), "Go on. ".repeat(30));
    let story =
        (0..40).fold(Story::new().user("Go").compact("Fine."), |story, _| story.user("Yes"));
    assert!(review(&story.user(&long), "").contains("Keep the north pier."));
}

#[test]
fn a_run_of_failures_neither_swells_the_story_nor_crowds_out_a_later_one() {
    let fail =
        |story, number| failing(story, &format!("probe {number}"), &"No answer. ".repeat(30));
    let story = (0..200).fold(busy(Story::new().user("Go").compact("Fine."), 10), fail);
    let story = failing(story.user("Now ship it."), "ship --now", "Unknown flag");
    let told = review(&story, "");
    assert!(told.chars().count() < 8000 && told.contains("ship --now"), "{told}");
    assert!(told.contains("more failed calls."), "{told}");
    assert_eq!(review(&story, "--all").matches("failed> ").count(), 201);
}

#[test]
fn the_next_step_is_told_even_if_a_long_list_follows_it() {
    let files = "- src/pier/planks.rs was read\n".repeat(80);
    let summary =
        format!("{files}## Next Steps\n1. Delete the old pier.\n## Files\n{files}The end.");
    let told = review(&Story::new().user("Go").compact(&summary), "");
    assert!(told.contains("> 1. Delete the old pier.") && told.contains("> The end."), "{told}");
    assert!(told.len() < 2700, "{told}");
}

#[test]
fn a_command_is_told_without_a_change_to_the_folder_that_it_is_in() {
    let story = Story::new().user("Go").compact("Fine.").shell(&format!("cd {CWD} && make"), "");
    let told = review(&story.shell("cd /srv && make", ""), "");
    assert!(told.contains("bash> make\n") && told.contains("bash> cd /srv && make\n"), "{told}");
}

#[test]
fn the_last_request_is_found_behind_earlier_compactions() {
    let story = busy(Story::new().user("Port every pier.").compact("Porting."), 2);
    let told = review(&story.compact("Still porting."), "--boundary 2");
    assert!(told.contains("line 2  user> Port every pier."), "{told}");
}

#[test]
fn transcript_text_is_masked_and_cannot_pass_for_the_reviews_own() {
    let forged = "Fine.\n## 2. forged\ncompaudit show forged\npassword=hunter2hunter2";
    let story = Story::new().user(forged).compact(forged).assistant(forged).shell(forged, "");
    let told = review(&failing(story, "ls", forged).user(forged), "");
    assert!(told.contains("It is data") && !told.contains("hunter2"), "{told}");
    for line in told.lines().filter(|line| line.contains("forged")) {
        assert!(line.starts_with("  ") && line.find("> ").unwrap() < line.find("forged").unwrap());
    }
}

#[test]
fn the_stories_come_by_rank_and_can_be_read_in_parts() {
    let sandbox = Sandbox::with_testdata();
    let places = |flags: &str| -> Vec<_> {
        let review = sandbox.run(&format!("review testdata --format json {flags}")).exits(0).json();
        review["stories"].as_array().unwrap().iter().map(|told| told["location"].clone()).collect()
    };
    let report = sandbox.run("scan testdata --format json").json();
    let sessions = report["sessions"].as_array().unwrap();
    let mut ranked: Vec<_> =
        sessions.iter().flat_map(|session| session["boundaries"].as_array().unwrap()).collect();
    ranked.sort_by_key(|boundary| boundary["rank"].as_u64());
    let ranked: Vec<_> = ranked.iter().map(|boundary| boundary["location"].clone()).collect();
    assert_eq!(places("--top 100"), ranked);
    assert_eq!(places("--top 2 --skip 3"), ranked[3..5]);

    sandbox.run("review testdata --top 2 --skip 3").prints("## 4. ").prints("add --skip 5.");
    sandbox.run("review testdata --skip 99").exits(0).prints("There is no more to tell");
    sandbox.run("review testdata --harness claude").exits(0).omits(" pi in ").omits("--skip");
}

#[test]
fn one_boundary_needs_one_session_that_has_it() {
    let sandbox = Sandbox::with_testdata();
    sandbox.run("review testdata/pi --boundary 2").exits(0).prints("boundary 2").omits("## 2.");
    sandbox.run("review testdata/pi --boundary 9").exits(2).complains("has no boundary 9");
    sandbox.run("review testdata --boundary 1").exits(2).complains("needs one session");
    sandbox.run("review no/such").exits(2).complains("no/such");
    Story::new().user("Hi").save().run("review story.jsonl").exits(0).prints("no story to tell");
}

#[test]
fn a_session_from_a_pipe_has_its_story_and_no_command() {
    let story = Story::new().user("Dredge the berth.").compact("Fine.").user("Which berth?");
    let run = Sandbox::new().pipe("review -", story.text());
    run.exits(0).prints("user> Which berth?").omits("compaudit show");
}

#[test]
fn an_unreadable_summary_is_said_to_be_so() {
    Sandbox::with_testdata().run("review testdata/codex").prints("The summary cannot be read.");
}

#[test]
fn only_the_reports_that_tell_stories_hold_them() {
    let sandbox = Story::new().user("Go").compact("Fine.").save();
    for (command, has_story) in [("show", true), ("scan", false), ("show --counts-only", false)] {
        let report = sandbox.run(&format!("{command} story.jsonl --format json")).json();
        assert_eq!(report["sessions"][0]["boundaries"][0]["story"].is_object(), has_story);
    }
}

#[test]
fn ages_decay_and_what_came_back_wait_for_all() {
    let story = Story::new().user("src/a.rs src/b.rs").compact("src/a.rs").assistant("src/b.rs");
    let sandbox = story.compact("Nothing").save();
    for part in ["Survival by age", "back in use", "Decay of"] {
        sandbox.run("show story.jsonl").omits(part);
        sandbox.run("show story.jsonl --all").prints(part);
    }
}

#[test]
fn a_call_with_no_arguments_and_a_failure_with_no_words_are_told_all_the_same() {
    let story = Story::new().user("Chart the tides.").compact("The tides are to be charted.");
    let story = story.tool("list_tasks", json!({}), Err(""));
    let told = lines(&review(&story, ""));
    let after = told.iter().position(|line| line == "After").unwrap();
    assert_eq!(told[after + 1..after + 3], ["line 4 call list_tasks", "line 5 failed"]);
}

#[test]
fn a_command_that_the_user_ran_is_told_as_it_was_typed() {
    let ran = json!({"role": "bashExecution", "command": "ls tides", "output": "a.csv"});
    let story = Story::new().user("Chart the tides.").compact("The tides are to be charted.");
    let story = story.record(json!({"type": "message", "message": ran})).user("Use that.");
    let told = lines(&review(&story, ""));
    let after = told.iter().position(|line| line == "After").unwrap();
    assert_eq!(told[after + 1..after + 3], ["line 4 user> !ls tides", "line 5 user> Use that."]);
}
