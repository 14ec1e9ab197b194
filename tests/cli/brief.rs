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
fn a_command_that_has_just_failed_is_open_work() {
    let failed = || failing(Story::new().user("Test it."), "cargo test");
    for story in [failed(), reading(failed(), 12), failed().user("Why does that fail?")] {
        assert_eq!(section(&story.compact("Tested."), "open_work")[0]["command"], "cargo test");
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
        reading(failing(Story::new(), "grep -r orders src"), 1),
    ] {
        assert_eq!(section(&story.compact("Tested."), "open_work"), json!([]));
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
        assert_eq!(section(&story.compact("Done."), "open_work").as_array().unwrap().len(), open);
    }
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
    assert_eq!(section(&story.shell("jobs", MADE_UP).compact("Seen."), "identifiers")[0], MADE_UP);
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
        .assistant("1. Cache it.\n2. Batch it.")
        .user("1-2")
        .assistant("Done.")
        .user("ok, do that")
        .user("no tabs")
        .compact("Work goes on.");
    let run = story.save().run("recover story.jsonl").exits(0);
    run.prints("- Asked `Shall I push to main?`:\n  > no\n- > no tabs\n").omits("1-2");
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
    assert!(said.len() <= 8000 && said.contains("region 20 "), "{said}");
    assert!((0..12).all(|n| said.contains(&format!("> Rule {n} holds."))), "{said}");
}

#[test]
fn the_default_brief_has_twenty_files_from_the_working_directory() {
    let story = reading(Story::new(), 30).compact("Read.");
    let said = text(&story);
    assert!(said.contains("- `src/part_29.rs`\n") && !said.contains(CWD), "{said}");
    let files = section(&story, "files");
    assert_eq!(files.as_array().unwrap().len(), 20);
    assert_eq!(files[0]["path"], format!("{CWD}/src/part_29.rs"));
}

#[test]
fn the_default_brief_has_no_listing_machinery_or_second_spelling() {
    let listing: String = (0..50).map(|n| format!("docs/page_{n}.md\n")).collect();
    let story = Story::new()
        .read("src/orders/sum.rs", "fn sum() {}")
        .read("node_modules/pad/index.js", "pad()")
        .shell("find docs", &listing)
        .shell(&format!("wc {CWD}/src/orders/sum.rs orders/sum.rs src/orders /usr/bin/env"), "")
        .shell("file target/debug/app build/main.o ./notes/todo.md notes/todo.md", UUID)
        .compact("Counted.");
    assert_eq!(section(&story, "identifiers"), json!([UUID, "./notes/todo.md"]));
    assert_eq!(section(&story, "files").as_array().unwrap().len(), 1);
    let filled = story.save().run("recover story.jsonl --budget 8000").exits(0);
    filled.prints("docs/page_49.md").prints("node_modules").omits("Left out");
}

#[test]
fn the_default_brief_takes_no_folder_or_import_for_a_file() {
    let story = Story::new()
        .read(CWD, "src")
        .read(&format!("{CWD}/src"), "orders")
        .read(&format!("{CWD}/src/orders/sum.ts"), "import '../money/round.js';")
        .shell("head orders/sum.ts", "sum()")
        .shell("./tools/deploy.sh", "ok")
        .compact("Read.");
    let files = section(&story, "files");
    assert_eq!(
        (&files[0]["path"], &files[1]),
        (&json!(format!("{CWD}/src/orders/sum.ts")), &json!(null))
    );
    assert_eq!(section(&story, "identifiers"), json!(["./tools/deploy.sh"]));
}

#[test]
fn a_long_plan_gives_up_its_code_and_keeps_its_steps() {
    let step = |n| format!("Step {n}:\n```sql\n{}```\n", "SELECT total FROM orders;\n".repeat(20));
    let plan: String = (0..5).map(step).collect();
    let said = text(
        &Story::new().user(&format!("Implement the following plan:\n{plan}")).compact("Begun."),
    );
    assert!(said.contains("Step 4:\n  > [code cut]") && !said.contains("SELECT"), "{said}");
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
