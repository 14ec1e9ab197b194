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

fn first_lead(story: &Story) -> Value {
    story.audit()[0]["leads"][0].clone()
}

#[test]
fn a_wrong_path_is_a_lead_however_late_and_its_cause_is_the_right_one() {
    let lead = first_lead(&missing(idle(compacted("a"), 30), "src/drawer.rs"));
    assert_eq!([&lead["kind"], &lead["text"]], ["guessed-path", "src/drawer.rs"]);
    assert_eq!(lead["location"]["line"], 66);
    assert_eq!(lead["error"], "ENOENT: no such file or directory");
    assert_eq!(lead["cause"]["text"], "src/till/drawer.rs");
    assert_eq!(lead["cause"]["location"]["line"], 3);
}

#[test]
fn the_right_path_may_have_gone_at_an_earlier_compaction() {
    let story = missing(idle(compacted("a"), 1).compact("Still fine."), "src/drawer.rs");
    assert_eq!(story.audit()[1]["leads"][0]["cause"]["text"], "src/till/drawer.rs");
}

#[test]
fn a_wrong_path_is_no_lead_if_the_agent_had_the_right_one_at_hand() {
    let before = || Story::new().user("Fix it.").read("src/till/drawer.rs", "fn open() {}");
    assert!(kinds(&missing(before().compact("See till/drawer.rs."), "src/drawer.rs")).is_empty());
    let listed = compacted("a").shell("git status", "M src/till/drawer.rs");
    assert!(kinds(&missing(listed, "src/drawer.rs")).is_empty());
    assert_eq!(
        kinds(&missing(before().compact("See drawer.rs."), "src/drawer.rs")),
        ["guessed-path"]
    );
}

#[test]
fn a_dropped_file_of_that_kind_is_the_right_one_if_the_agent_opens_it_next() {
    let guessed = || missing(compacted("a"), "src/cash_box.rs");
    assert!(kinds(&guessed()).is_empty());
    assert!(kinds(&guessed().read("src/till/bell.rs", "")).is_empty());
    let found = idle(guessed(), 4).read("src/till/drawer.rs", "fn open() {}");
    assert_eq!(first_lead(&found)["cause"]["text"], "src/till/drawer.rs");
}

#[test]
fn long_after_the_boundary_the_file_that_is_opened_instead_must_have_a_like_name() {
    let tried = |path| missing(idle(compacted("a"), 20), path).read("src/till/drawer.rs", "");
    assert_eq!(kinds(&tried("src/cash_drawer.rs")), ["guessed-path"]);
    assert!(kinds(&tried("src/cash_box.rs")).is_empty());
}

#[test]
fn a_look_for_a_file_that_any_folder_may_have_or_that_is_then_written_is_no_lead() {
    let story = Story::new().user("Go.").read("src/till/mod.rs", "mod a;").compact("Fine.");
    assert!(kinds(&missing(story, "src/bell/mod.rs")).is_empty());
    let write = json!({"path": "tests/drawer.rs", "content": "x"});
    assert!(
        kinds(&missing(compacted("a"), "tests/drawer.rs").tool("write", write, Ok(""))).is_empty()
    );
}

#[test]
fn a_command_that_misses_a_file_is_a_lead_and_another_failure_is_not() {
    let run = |error| {
        compacted("a").tool("bash", json!({"command": "grep -n open src/drawer.rs"}), Err(error))
    };
    assert_eq!(kinds(&run("grep: src/drawer.rs: No such file or directory")), ["guessed-path"]);
    assert!(kinds(&run("grep: src/drawer.rs: Permission denied")).is_empty());
    assert!(kinds(&run("bash: /etc/motd: No such file or directory")).is_empty());
    let broken = Err("Error: spawn /opt/finder ENOENT");
    assert!(
        kinds(&compacted("a").tool("grep", json!({"path": "src/drawer.rs"}), broken)).is_empty()
    );
}

#[test]
fn a_path_from_earlier_work_or_from_the_user_was_not_guessed() {
    assert_eq!(kinds(&missing(compacted("a"), "src/till/drawer.rs")), ["failed-on-evicted-file"]);
    assert!(kinds(&missing(compacted("a").user("See src/drawer.rs"), "src/drawer.rs")).is_empty());
    let twice = missing(missing(compacted("a"), "src/drawer.rs"), "src/drawer.rs");
    assert_eq!(kinds(&twice), ["guessed-path"]);
}

#[test]
fn an_edit_refused_as_unread_is_a_lead_unless_only_the_shell_had_shown_the_file() {
    let edit = |story: Story| {
        story.tool(
            "edit",
            json!({"path": "src/till/drawer.rs"}),
            Err("File has not been read yet."),
        )
    };
    let lead = first_lead(&edit(compacted("a")));
    assert_eq!(lead["kind"], "failed-on-evicted-file");
    assert_eq!(lead["cause"]["location"]["line"], 3);
    let printed = Story::new().user("Go.").shell("cat src/till/drawer.rs", "fn open() {}");
    assert!(kinds(&edit(printed.compact("Fine."))).is_empty());
}

#[test]
fn a_call_that_the_harness_cancelled_neither_failed_nor_read_anything() {
    let cancelled = Err("Cancelled: parallel tool call Bash(make) errored");
    let story = compacted("a").tool("read", json!({"path": "src/till/drawer.rs"}), cancelled);
    let boundary = &story.audit()[0];
    assert_eq!(boundary["leads"], json!([]));
    assert_eq!(boundary["aftermath"]["failed_calls"], json!([]));
    assert_eq!(boundary["cost"]["reread_tokens"], 0);
}

#[test]
fn a_refusal_is_a_lead_until_the_user_has_spoken_and_is_no_failure() {
    assert_eq!(kinds(&refused(refused(idle(compacted("a"), 30)))), ["refused-call"]);
    assert!(kinds(&refused(compacted("a").user("Now the bell."))).is_empty());
    let edit = compacted("a").tool("edit", json!({"path": "src/till/drawer.rs"}), Err(REFUSED));
    assert_eq!(kinds(&edit), ["refused-call"]);
    assert_eq!(edit.audit()[0]["aftermath"]["failed_calls"], json!([]));
}

#[test]
fn a_refused_plan_or_question_and_a_denial_by_a_setting_are_no_leads() {
    for tool in ["ExitPlanMode", "mcp__desk__AskUserQuestion"] {
        assert!(kinds(&compacted("a").tool(tool, json!({}), Err(REFUSED))).is_empty(), "{tool}");
    }
    let denied = Err("Permission to use Bash has been denied.");
    assert!(kinds(&compacted("a").tool("bash", json!({"command": "make"}), denied)).is_empty());
}

#[test]
fn the_cause_of_a_refusal_is_the_summarys_next_step_or_else_its_end() {
    for summary in [
        "The till is mended.\n\n9. **Optional Next Step:**\n   Push the branch.",
        "## Next steps\n- Push the branch.",
        "The till is mended.\n\nPush the branch.",
    ] {
        let lead = first_lead(&refused(Story::new().user("Fix the till.").compact(summary)));
        assert_eq!(lead["cause"]["text"], "Push the branch.", "{summary}");
    }
}

fn reply(story: Story, thread: u64, text: &str) -> Story {
    story.shell(&format!("gh api repos/a/b/pulls/3/comments/{thread}/replies -f body={text}"), "{}")
}

#[test]
fn a_second_reply_to_a_thread_that_the_summary_dropped_is_a_lead() {
    let answered =
        |summary| reply(Story::new().user("Answer."), 9_041_177, "Done").compact(summary);
    let lead = first_lead(&reply(answered("Fine."), 9_041_177, "Mended"));
    assert_eq!(lead["kind"], "repeated-action");
    assert_eq!(lead["text"], "POST repos/a/b/pulls/3/comments/9041177/replies");
    assert_eq!(lead["cause"]["location"]["line"], 3);
    assert!(kinds(&reply(answered("Fine."), 9_041_178, "Done")).is_empty());
    assert!(kinds(&reply(answered("Answered 9041177."), 9_041_177, "More")).is_empty());
    assert!(kinds(&reply(answered("Fine.").user("Add to 9041177."), 9_041_177, "More")).is_empty());
}

#[test]
fn a_ticket_made_twice_is_a_lead_unless_the_first_try_failed_or_the_summary_has_it() {
    let file =
        |story: Story, result| story.tool("create_issue", json!({"title": "Till jams"}), result);
    let twice = |first, summary| {
        file(file(Story::new().user("File it."), first).compact(summary), Ok("SHOP-42"))
    };
    assert_eq!(kinds(&twice(Ok("SHOP-41"), "Fine.")), ["repeated-action"]);
    assert!(kinds(&twice(Ok("SHOP-41"), "Filed SHOP-41.")).is_empty());
    assert!(kinds(&twice(Err("Timed out"), "Fine.")).is_empty());
    assert!(kinds(&twice(Ok(r#"{"error": "no such team"}"#), "Fine.")).is_empty());
}

#[test]
fn a_finished_result_that_had_gone_and_is_fetched_again_is_a_lead() {
    let found: String =
        (0..9).map(|n| format!("Till {n} rounds its change the wrong way.\n")).collect();
    let fetch =
        |story: Story, text: &str| story.tool("TaskOutput", json!({"task_id": "r7"}), Ok(text));
    let twice = |first: &str, summary: &str| {
        fetch(fetch(Story::new().user("Review."), first).compact(summary), &found)
    };
    let lead = first_lead(&twice(&found, "Nine findings."));
    assert_eq!([&lead["kind"], &lead["text"]], ["refetched-result", "r7"]);
    assert_eq!(lead["cause"]["location"]["line"], 4);
    assert!(kinds(&twice(&found, &found)).is_empty());
    assert!(kinds(&twice(&format!("<status>running</status>\n{found}"), "Waiting.")).is_empty());
    assert!(kinds(&twice("Ended with exit code 0.", "Ended.")).is_empty());
}

#[test]
fn a_cut_id_in_a_call_is_a_lead_unless_it_resolved_and_worked() {
    let used =
        |summary: &str| Story::new().user(ATOM).compact(summary).shell("open atom:f6b7c841", "");
    assert_eq!(kinds(&used("atom:f6b7c841…")), ["used-damaged-id"]);
    assert_eq!(first_lead(&used("atom:f6b7c841…"))["cause"]["text"], ATOM);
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
    let figures = ["calls", "reread_tokens", "usual_reread_tokens", "net_reread_tokens"];
    assert_eq!(figures.map(|name| cost(&thrifty)[name].clone()), [4, 20_000, 0, 20_000]);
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
    assert_eq!(sessions(&sandbox, "rank"), ["refused", "guessed", "error", "reread", "listing"]);
    assert_eq!(sessions(&sandbox, "cost")[0], "reread");
    assert_eq!(sessions(&sandbox, "survival")[3..], ["listing", "error"]);
    assert_eq!(sessions(&sandbox, "time")[3..], ["error", "listing"]);
}

#[test]
fn a_failed_summary_outranks_an_error_and_that_outranks_reading_again() {
    let sandbox = store([
        read_each(read_each(Story::with_id("costly"), 0..4).compact(&"Fine. ".repeat(50)), 0..4),
        Story::with_id("error").user(ATOM).compact("atom:f6b7c841…"),
        Story::with_id("failed").user("Fix the till.").compact("API Error: 529 overloaded"),
    ]);
    assert_eq!(sessions(&sandbox, "rank"), ["failed", "error", "costly"]);
}

#[test]
fn leads_never_push_an_error_off_the_first_screen() {
    let error = Story::with_id("error").user(ATOM).compact("atom:f6b7c841…");
    let leads = (0..20).map(|n| missing(compacted(&format!("lead{n}")), "src/drawer.rs"));
    let page = store(leads.chain([error])).run("scan s").exits(0).stdout;
    let first_screen = page.split("Boundaries by rank").next().unwrap();
    assert!(first_screen.contains("tried `src/drawer.rs`"), "{page}");
    assert!(first_screen.contains("compaudit show error --boundary 1 --in s"), "{page}");
    assert_eq!(page.matches("not proof").count(), 1);
}

#[test]
fn every_format_says_symptom_and_cause_in_one_sentence() {
    let story = Story::new().user("Go.").read("src/till/drawer.rs", "x").compact("See drawer.rs.");
    let sandbox = missing(story, "src/drawer.rs").save();
    let said = |command: &str| {
        let output = sandbox.run(command).exits(0).stdout;
        output.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let sentence = "the agent tried `src/drawer.rs` (line 6); it was `src/till/drawer.rs` (line 3), \
                    and the summary kept only the name";
    for command in ["scan story.jsonl", "show story.jsonl", "review story.jsonl"] {
        assert!(said(command).contains(sentence), "{}", said(command));
    }
    assert!(said("scan story.jsonl --format markdown").contains("it was `src/till/drawer.rs`"));
    assert!(said("scan story.jsonl --format html").contains("; it was <code>src"));
    assert!(said("scan story.jsonl --counts-only").contains("the cause is earlier (line 3)"));
}

#[test]
fn a_public_log_has_the_kind_and_place_of_a_lead_but_not_its_text() {
    let sandbox = refused(compacted("a")).save();
    for command in ["check story.jsonl --format json", "scan story.jsonl --counts-only"] {
        sandbox.run(command).prints("refused").omits("git push").omits("Fine.");
    }
}

#[test]
fn show_tells_what_followed_in_order_above_the_tables() {
    let story = missing(compacted("a").user("First"), "src/drawer.rs");
    let sandbox = story.user("Second").user("Third").user("Fourth").save();
    let run = sandbox.run("show story.jsonl");
    let page = &run.stdout[run.stdout.find("\nAfter\n").unwrap()..];
    let in_order = ["First", "src/drawer.rs", "ENOENT", "Second", "Fourth", "Survival"];
    let places = in_order.map(|text| page.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{page}");
}

#[test]
fn a_lead_is_explained_by_its_name() {
    let sandbox = Sandbox::new();
    sandbox.run("explain").prints("costly-reread (lead)");
    sandbox.run("explain guessed-path").exits(0).prints("the right path");
    sandbox.run("explain guesed-path").exits(2).complains("did you mean `guessed-path`?");
}

#[test]
fn a_file_of_another_name_is_not_said_to_be_the_one_that_was_meant() {
    let story = Story::new().user("Go.").read("src/till/drawer.rs", "x").compact("Nearly done.");
    let sandbox = missing(story, "src/cash.rs").read("src/till/drawer.rs", "x").save();
    let told = "it then opened `src/till/drawer.rs`, which it had seen (line 3)";
    sandbox.run("review story.jsonl").exits(0).prints(told);
}

#[test]
fn a_story_gives_the_line_that_names_a_guessed_path_however_much_was_printed_around_it() {
    let story = Story::new().user("Go.").read("src/till/drawer.rs", "x").compact("Nearly done.");
    let error = "cat: src/drawer.rs: No such file or directory";
    let output = format!("{0}{error}\n{0}", "fn open() {}\n".repeat(200));
    let story = story.tool("bash", json!({"command": "cat a.rs src/drawer.rs b.rs"}), Err(&output));
    story.save().run("review story.jsonl").exits(0).prints(&format!("failed> {error}"));
}

#[test]
fn a_path_that_worked_after_the_same_cd_before_the_boundary_is_no_guess() {
    let command = "cd web && cat src/drawer.rs";
    let error = Err("cat: src/drawer.rs: No such file or directory");
    let story = Story::new().user("Go.").read("web/src/till/drawer.rs", "x");
    let guesses = |story: Story| {
        let story = story.compact("Nearly done.").tool("bash", json!({"command": command}), error);
        story.save().run("review story.jsonl").exits(0).stdout.contains("guessed path")
    };
    assert!(!guesses(story.shell(command, "x")));
    assert!(guesses(Story::new().user("Go.").read("web/src/till/drawer.rs", "x")));
}
