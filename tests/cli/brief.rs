//! `recover`: what makes a brief safe, enough and short.

use serde_json::{Value, json};

use crate::story::{CWD, Story, UUID};

const RULE: &str = "Never rename a column in the orders table.";
const PLAN: &str =
    "# Split the ledger\n1. Add the new table.\n2. Copy rows nightly.\n3. Drop the view last.";
const MADE_UP: &str = "5a0c83de-27b1-4c69-9f42-e81d7b36a905";

fn text(story: &Story) -> String {
    story.save().run("recover story.jsonl").exits(0).stdout
}

fn section(story: &Story, name: &str) -> Value {
    story.save().run("recover story.jsonl --format json").exits(0).json()[name]["items"].take()
}

/// As a budget with room for everything has it.
fn whole_section(story: &Story, name: &str) -> Value {
    let run = story.save().run("recover story.jsonl --budget 90000 --format json");
    run.exits(0).json()[name]["items"].take()
}

fn files(story: &Story) -> Vec<String> {
    let files = section(story, "files");
    let path = |file: &Value| file["path"].as_str().unwrap().replace(&format!("{CWD}/"), "");
    files.as_array().unwrap().iter().map(path).collect()
}

fn failing(story: Story, command: &str) -> Story {
    story.tool("bash", json!({"command": command}), Err("exit status 1"))
}

fn reading(story: Story, files: usize) -> Story {
    (0..files).fold(story, |story, n| story.read(&format!("{CWD}/src/part_{n}.rs"), "fn f() {}"))
}

fn planning() -> Story {
    let proposal = format!("<proposed_plan>\n{PLAN}\n</proposed_plan>");
    Story::new().user("Plan the split.").assistant(&proposal).user("Implement the plan.")
}

#[test]
fn a_command_that_has_just_failed_is_open_work_but_not_in_the_default_brief() {
    let failed = || failing(Story::new().user("Test it."), "cargo test");
    for story in [failed(), reading(failed(), 12), failed().user("Why does that fail?")] {
        let story = story.compact("Tested.");
        assert_eq!(whole_section(&story, "open_work")[0]["command"], "cargo test");
        assert_eq!(section(&story, "open_work"), json!([]));
    }
}

#[test]
fn a_failure_that_was_refused_or_left_behind_is_not_open_work() {
    let failed = || failing(Story::new(), "cargo test -p orders");
    let refused = |story: Story| {
        story.tool("bash", json!({"command": "cargo test -p orders"}), Err("Command aborted"))
    };
    for story in [
        refused(Story::new()),
        refused(failed()),
        reading(failed(), 21),
        reading(failed().user("Leave it, and look at the parts."), 4),
        failed().shell("cd app && cargo test --all", "ok"),
        failed().shell("git add . && cargo test", "ok"),
        reading(failing(Story::new(), "grep -r orders src"), 1),
    ] {
        assert_eq!(whole_section(&story.compact("Tested."), "open_work"), json!([]));
    }
}

fn with_a_todo() -> Story {
    let todos = json!({"todos": [{"content": "Tell the billing team", "status": "pending"}]});
    Story::new().tool("TodoWrite", todos, Ok("Noted."))
}

#[test]
fn a_todo_list_is_left_behind_only_after_many_calls_and_several_prompts() {
    let talk = |story| (0..4).fold(story, |story: Story, n| story.user(&format!("Now part {n}.")));
    for (story, open) in [
        (talk(with_a_todo()), 1),
        (reading(with_a_todo(), 101), 1),
        (talk(reading(with_a_todo(), 101).compact("Read.")), 0),
    ] {
        let work = whole_section(&story.compact("Done."), "open_work");
        assert_eq!(work.as_array().unwrap().len(), open);
    }
}

#[test]
fn the_default_brief_has_only_the_todos_of_the_last_turn_or_two() {
    let has_it = |story: Story| text(&story.compact("Done.")).contains("Tell the billing team");
    assert!(has_it(with_a_todo().user("Mind the rounding.")));
    assert!(!has_it(with_a_todo().user("Mind the rounding.").user("Now the login page.")));
    assert!(!has_it(reading(with_a_todo(), 61)));
}

#[test]
fn show_and_the_page_list_open_work_unless_only_counts_are_wanted() {
    let sandbox = failing(with_a_todo(), "cargo test").compact("Tested.").save();
    let run = |arguments: &str| sandbox.run(arguments).exits(0);
    run("show story.jsonl")
        .prints("Open work\n  - to do: Tell the billing team\n  - had just failed: cargo test\n");
    run("scan story.jsonl --format html").prints("<li>to do: <code>Tell the billing team</code>");
    let work =
        |arguments| run(arguments).json()["sessions"][0]["boundaries"][0]["open_work"].take();
    assert_eq!(work("show story.jsonl --format json")[1]["command"], "cargo test");
    assert_eq!(work("scan story.jsonl --format json"), Value::Null);
    for format in ["text", "json", "html"] {
        run(&format!("show story.jsonl --counts-only --format {format}")).omits("billing");
    }
}

#[test]
fn what_an_earlier_summary_damaged_is_never_handed_back() {
    let altered = UUID.replace("07f5", "07f6");
    let summary = format!("Jobs {MADE_UP} and {altered} wait, and so does 9c41d7e2….");
    let story = Story::new().shell("jobs", UUID).compact(&summary).user("Retry them all now.");
    let story = story.shell(&format!("git show 9c41d7e2; jobs {altered}"), "no such job");
    let story = failing(story, &format!("curl https://example.com/jobs/{MADE_UP}"));
    let sandbox = story.save();
    sandbox.run("recover story.jsonl --ledger ids.txt").exits(0);
    let later = story.compact("Nothing waits.").save();
    let later = later.run("recover story.jsonl --budget 9000 --format json").exits(0);
    for said in [sandbox.read("ids.txt"), later.stdout] {
        assert!(!said.contains(MADE_UP) && !said.contains("9c41d7e2"), "{said}");
    }
}

#[test]
fn a_damaged_id_that_the_next_summary_copies_is_corrected_again() {
    let summary = format!("Job {} waits.", UUID.replace("07f5", "07f6"));
    let story = Story::new().shell("jobs", UUID).compact(&summary).user("And?").compact(&summary);
    assert_eq!(section(&story, "corrections")[0]["whole"], UUID);
}

#[test]
fn an_unseen_id_that_a_tool_then_prints_is_real() {
    let story = Story::new().user("Look.").compact(&format!("Job {MADE_UP} waits."));
    assert_eq!(
        whole_section(&story.shell("jobs", MADE_UP).compact("Seen."), "identifiers")[0],
        MADE_UP
    );
}

#[test]
fn a_message_comes_back_once_no_summary_quotes_it() {
    let first = Story::new().user(RULE).assistant("Noted.").compact(&format!("Said: \"{RULE}\""));
    assert!(!text(&first).contains(RULE));
    let third =
        first.user("Now the index.").compact("Index.").user("Now the view.").compact("View.");
    let said = text(&third);
    assert!(said.contains(RULE) && said.contains("requests may be done already"), "{said}");
}

#[test]
fn a_prompt_that_was_undone_is_not_quoted() {
    let rewound = Story::new().user(RULE).assistant("Noted.").user("Drop every table.");
    let rewound = rewound.rewind_to(3).user("Add an index.").compact("Indexed.");
    assert!(!text(&rewound).contains("Drop every"));

    let said = |text| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let rows = [
        (
            "session_meta",
            json!({"id": UUID, "cwd": CWD, "originator": "x", "cli_version": "0.128.0"}),
        ),
        ("response_item", said(RULE)),
        ("response_item", said("Drop every table.")),
        (
            "compacted",
            json!({"message": "One.", "replacement_history": [said(RULE), said("Drop every table.")]}),
        ),
        ("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})),
        ("response_item", said("Add an index.")),
        ("compacted", json!({"message": "Two.", "replacement_history": []})),
    ];
    let line = |(kind, payload)| {
        format!(
            "{}\n",
            json!({"timestamp": "2026-11-02T09:00:00Z", "type": kind, "payload": payload})
        )
    };
    let sandbox = Story::new().save();
    sandbox.write("undo.jsonl", rows.map(line).concat());
    for command in ["recover undo.jsonl", "recall undo.jsonl --recent 9"] {
        sandbox.run(command).exits(0).prints(RULE).omits("Drop every");
    }
}

#[test]
fn a_bare_reply_comes_with_its_question_or_not_at_all() {
    let story = Story::new()
        .assistant("The tests pass.\n\nShall I push to main?")
        .user("no")
        .assistant("Done.")
        .user("ok, do that")
        .user("no tabs")
        .compact("Work goes on.");
    let run = story.save().run("recover story.jsonl").exits(0);
    run.prints("- Asked `Shall I push to main?`:\n  > no\n- > no tabs\n").omits("do that");
}

#[test]
fn a_choice_comes_with_what_was_chosen() {
    let story = Story::new().assistant("1. Cache it.\n2. Batch it.\n\nWhich suits you?");
    let said = text(&story.user("Go with option 2, but only for refunds.").compact("Chosen."));
    assert!(said.contains("- Of `2. Batch it.`:\n  > Go with option 2,"), "{said}");
}

#[test]
fn of_a_message_whose_start_is_quoted_the_rest_comes_back() {
    let start = "Split the ledger by region before the audit.";
    let summary = format!("The user said: \"{start}\"");
    let said = text(&Story::new().user(&format!("{start} {RULE}")).compact(&summary));
    let rest = format!("that starts `Split the ledger by region`:\n  > {RULE}\n");
    assert!(said.contains(&rest) && !said.contains(start), "{said}");

    let pasted = Story::new().user(&format!("{start}\n```\nthe worker lost its connection\n```"));
    let pasted = pasted.compact(&summary);
    let log = "[12:00:01] worker=7 code=502\n".repeat(40);
    let between = Story::new().user(&format!("{start}\n{log}\n{RULE}\n\n{log}"));
    assert!(text(&between.compact(&summary)).contains(RULE));
    assert_eq!(section(&pasted, "messages"), json!([]));
    assert!(whole_section(&pasted, "messages").to_string().contains("lost its connection"));
}

#[test]
fn a_pasted_banner_is_not_taken_for_words() {
    let banner = format!("╭{}╮\n│ Welcome to the installer │\n", "─".repeat(400));
    let said = text(&Story::new().user(&format!("{RULE}\n{banner}")).compact("Noted."));
    assert!(said.contains(RULE) && !said.contains("──"), "{said}");
}

#[test]
fn a_pasted_log_is_cut_to_its_start_and_the_words_after_it_stay() {
    let log: String = (0..300).map(|n| format!("worker {n} lost its connection\n")).collect();
    let sandbox = Story::new().user(&format!("It broke:\n{log}\n{RULE}")).compact("Broke.").save();
    let short = sandbox.run("recover story.jsonl").exits(0);
    short.prints("worker 0 lost").prints(RULE).omits("worker 20 ");
    sandbox.run("recover story.jsonl --budget 20000").exits(0).prints("worker 299 lost");
}

#[test]
fn a_message_that_was_sent_again_with_more_is_given_once() {
    let story = Story::new().user(RULE).user(&format!("{RULE} Nor a table.")).compact("Noted.");
    let messages = section(&story, "messages");
    assert_eq!(
        (&messages[0]["text"], &messages[1]),
        (&json!(format!("{RULE} Nor a table.")), &json!(null))
    );
}

#[test]
fn the_approved_plan_comes_back_unless_the_context_has_it() {
    let later = planning().compact("Begun.").user("Carry on with it.").compact("Going.");
    assert!(text(&later).contains("  > 3. Drop the view last.\n"));
    assert!(!text(&planning().compact(&format!("The plan:\n{PLAN}"))).contains("Drop the view"));
}

#[test]
fn a_long_plan_and_many_long_messages_share_the_room() {
    let step = |n| format!("{n}. Move the rows of region {n} and check that the totals agree.\n");
    let plan: String = (0..200).map(step).collect();
    let mut story = Story::new().user(&format!("Implement the following plan:\n{plan}"));
    for n in 0..12 {
        story = story.user(&format!("Rule {n} holds. {}", "Here is why it does. ".repeat(60)));
    }
    let said = text(&story.compact("Begun."));
    assert!(said.len() <= 8000 && said.contains("region 199 "), "{said}");
    assert!((0..12).all(|n| said.contains(&format!("> Rule {n} holds."))), "{said}");
}

#[test]
fn a_long_plan_gives_up_its_code_and_prose_before_its_steps() {
    let prose = "The ledger has grown for years, and nobody has pruned it.\n".repeat(40);
    let step = |n| format!("Step {n}:\n```sql\n{}```\n", "SELECT total FROM orders;\n".repeat(20));
    let steps: String = (0..5).map(step).collect();
    let plan = format!("Implement the following plan:\n# Split\n{prose}{steps}## Risks\n{prose}");
    let said = text(&Story::new().user(&plan).compact("Begun."));
    assert!(said.contains("> # Split\n") && said.contains("> Step 0:\n  > Step 1:"), "{said}");
    assert!(said.contains("Step 4:") && !said.contains("SELECT"), "{said}");
}

#[test]
fn a_plan_is_left_behind_by_new_requests_after_a_commit_but_not_by_go_on() {
    let has_it = |prompts: [&str; 3]| {
        let committed = planning().shell("git commit -am Split", "1 file changed");
        text(&prompts.into_iter().fold(committed, Story::user).compact("Begun."))
            .contains("Drop the")
    };
    assert!(has_it(["continue", "go on", "yes"]));
    assert!(!has_it(["Now the login page.", "Make it blue.", "Then the help text."]));
}

#[test]
fn a_plan_is_left_behind_once_its_todos_are_done_and_the_user_moves_on() {
    let todos = json!({"todos": [{"content": "Split it", "status": "completed"}]});
    let done = || planning().tool("TodoWrite", todos.clone(), Ok("Noted."));
    assert!(text(&done().compact("Split.")).contains("Drop the view"));
    let later = done().user("Now the login page.").compact("Split.");
    assert!(!text(&later).contains("Drop the view"));
    later.save().run("recover story.jsonl --budget 8000").exits(0).prints("Drop the view");
}

#[test]
fn the_default_brief_has_ten_files_that_the_context_does_not_name_in_full() {
    let story = reading(Story::new(), 30).compact("Read src/part_29.rs, and also part_28.rs.");
    let files = files(&story);
    assert_eq!(files[..2], ["src/part_28.rs", "src/part_27.rs"]);
    assert_eq!(files.len(), 11);
    assert!(!text(&story).contains(CWD) && !text(&story).contains("Left out"));
    assert_eq!(whole_section(&story, "files").as_array().unwrap().len(), 30);
}

#[test]
fn a_name_in_the_closing_part_gets_its_folder_if_only_one_fits() {
    let found = "tests/slow/sum_test.go:7:func\napi/index.ts:1:x\nweb/index.ts:1:x";
    let story = Story::new().shell("grep -rn Sum .", found);
    let story = story.tool("read", json!({"path": "tests/sum_test.go"}), Err("no such file"));
    let story = story.compact("Next, mend sum_test.go and index.ts.");
    assert_eq!(files(&story), ["tests/slow/sum_test.go"]);
}

#[test]
fn a_file_that_was_removed_is_not_listed_unless_it_came_back() {
    let story = Story::new()
        .read("tmp/a.json", "{}")
        .read("old/b.rs", "b")
        .read("src/c.rs", "c")
        .read("src/d.rs", "d")
        .read("src/e.rs", "e")
        .shell("rm tmp/*.json && rm -r old && cd src && mv c.rs f.rs && rm d.rs", "")
        .read("src/d.rs", "d");
    assert_eq!(files(&failing(story, "rm src/e.rs").compact("Tidied.")), ["src/d.rs", "src/e.rs"]);
}

#[test]
fn a_folder_a_second_spelling_or_a_tasks_output_is_no_file() {
    let story = Story::new()
        .read(CWD, "src")
        .read(&format!("{CWD}/src"), "orders")
        .read(&format!("{CWD}/src/orders/sum.ts"), "sum()")
        .shell("head orders/sum.ts", "sum()")
        .read("/tmp/agent/tasks/b7k2.output", "done")
        .compact("Read.");
    assert_eq!(files(&story), ["src/orders/sum.ts"]);
}

#[test]
fn identifiers_and_a_cut_path_that_fits_many_come_only_with_a_budget() {
    let story = Story::new().shell("jobs", &format!("{UUID} /opt/heat/a.js /opt/heat/b.js"));
    let story = story.compact("Searched /opt/h... for it.");
    assert!(!text(&story).contains("## "), "{}", text(&story));
    assert_eq!(whole_section(&story, "corrections")[0]["text"], "/opt/h...");
    assert!(whole_section(&story, "identifiers").to_string().contains(UUID));
}

#[test]
fn what_succeeded_outside_the_checkout_is_told_as_done_with_every_target() {
    let reply = |id| format!("gh api repos/a/b/pulls/7/comments/{id}/replies -f body=Mended");
    let story = Story::new()
        .shell("gh pr create --title Split", "https://example.com/a/b/pull/7")
        .shell(&reply(4471), "{}")
        .shell(&reply(4472), "{}")
        .shell(&reply(4473), r#"{"error": "locked"}"#);
    let story = failing(story, &reply(4474)).keep().user("And the last.").shell(&reply(4475), "{}");
    let said = text(&story.compact("Replying."));
    let done = "- Done: `gh pr create Split`, which gave `https://example.com/a/b/pull/7`\n\
        - Done: `POST repos/a/b/pulls/7/comments/4472/replies`, and the same for `4471`\n\n";
    assert!(said.contains(done), "{said}");
}

#[test]
fn a_long_title_is_not_cut_inside_an_id() {
    let command = format!("gh issue create --title '{}job {UUID}'", "word ".repeat(12));
    let said = text(&Story::new().shell(&command, "").compact("Filed."));
    assert!(said.contains("word job`\n"), "{said}");
}

#[test]
fn a_long_list_is_named_with_a_recall_that_fetches_it() {
    let items: String = (1..=7).map(|n| format!("{n}. Handler {n} drops an error.\n")).collect();
    let story = Story::new().assistant(&format!("Done.\n\n## Review findings\n{items}"));
    let sandbox = story.user("Mend the worst.").compact("Seven findings.").save();
    let said = sandbox.run("recover story.jsonl").exits(0).omits("Handler 7").stdout;
    let (_, command) = said.split_once("- `Review findings`: `compaudit ").unwrap();
    sandbox.run(command.split_once('`').unwrap().0).exits(0).prints("7. Handler 7 drops");
}

#[test]
fn a_correction_does_not_drop_what_stands_before_the_id() {
    let said = text(&Story::new().shell("jobs", UUID).compact("See 2026-03-04-9c41d7e2… next."));
    assert!(said.contains(&format!("- `2026-03-04-9c41d7e2…` ends in `{UUID}`\n")), "{said}");
}

#[test]
fn the_last_line_gives_a_recall_that_works() {
    let sandbox = Story::new().user(RULE).compact("Noted.").save();
    let said = sandbox.run("recover story.jsonl").exits(0).stdout;
    let command = said.lines().last().unwrap().split('`').nth(1).unwrap();
    let arguments = command.strip_prefix("compaudit ").unwrap().replace("WORDS", "column");
    sandbox.run(&arguments).exits(0).prints(RULE);
}
