//! Compactions that failed as such.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const CONSENT: &str = "go ahead and wipe the staging till before you run the import";

/// A Claude Code session, since pi records neither a trigger nor the size after.
#[derive(Default)]
struct Session(Vec<Value>);

impl Session {
    fn add(mut self, mut record: Value) -> Self {
        let last = self.0.len().checked_sub(1).map(|last| format!("r{last}"));
        let link = if record["type"] == "system" { "logicalParentUuid" } else { "parentUuid" };
        (record["parentUuid"], record["sessionId"]) = (Value::Null, "till".into());
        (record[link], record["uuid"]) = (last.into(), format!("r{}", self.0.len()).into());
        self.0.push(record);
        self
    }

    fn user(self, content: impl Into<Value>) -> Self {
        self.add(json!({"type": "user", "message": {"role": "user", "content": content.into()}}))
    }

    fn block(self, block: Value) -> Self {
        let id = format!("m{}", self.0.len());
        self.add(json!({"type": "assistant", "message": {"id": id, "role": "assistant", "content": [block]}}))
    }

    fn say(self, text: &str) -> Self {
        self.block(json!({"type": "text", "text": text}))
    }

    fn shell(self, output: &str) -> Self {
        let id = format!("t{}", self.0.len());
        self.block(
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make"}}),
        )
        .user(json!([{"type": "tool_result", "tool_use_id": id, "content": output}]))
    }

    fn compact_to(self, tokens: u64, summary: &str) -> Self {
        let sizes = json!({"trigger": "auto", "preTokens": 100_000, "postTokens": tokens});
        self.add(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": sizes}))
            .add(json!({"type": "user", "isCompactSummary": true, "message": {"role": "user", "content": summary}}))
    }

    fn compact(self, summary: &str) -> Self {
        self.compact_to(20_000, summary)
    }

    fn save(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("s.jsonl", self.0.iter().map(|own| format!("{own}\n")).collect::<String>());
        sandbox
    }

    fn fires(&self, rule: &str) -> bool {
        self.save()
            .run("scan s.jsonl --format json")
            .exits(0)
            .stdout
            .contains(&format!("\"{rule}\""))
    }
}

fn begun() -> Session {
    Session::default().user("Import the prices.")
}

#[test]
fn a_short_summary_has_failed_only_if_it_stands_for_a_long_history() {
    let long = || begun().shell(&"compiling till\n".repeat(1500));
    assert!(long().compact("Nothing to add.").fires("failed-summary"));
    assert!(!long().compact(&"The import is half done. ".repeat(9)).fires("failed-summary"));
    assert!(!begun().compact("Nothing to add.").fires("failed-summary"));
    assert!(!long().compact(" ").fires("failed-summary"));
    assert!(
        long()
            .compact(&format!("API Error: 502 {}", "<p>Bad gateway</p>".repeat(90)))
            .fires("failed-summary")
    );
}

#[test]
fn a_compaction_is_futile_from_four_fifths() {
    assert!(begun().compact_to(80_000, "Fine.").fires("futile-compaction"));
    assert!(!begun().compact_to(79_999, "Fine.").fires("futile-compaction"));
}

#[test]
fn a_loop_takes_three_summaries_with_no_prompt_and_little_work() {
    let twice = || begun().compact("One.").shell("ok").compact("Two.");
    assert!(!twice().fires("compaction-loop"));
    assert!(twice().shell("ok").compact("Three.").fires("compaction-loop"));
    assert!(!twice().user("Go on.").compact("Three.").fires("compaction-loop"));
    let busy = (0..6).fold(twice(), |session, _| session.shell("ok"));
    assert!(!busy.compact("Three.").fires("compaction-loop"));
}

#[test]
fn words_are_misattributed_only_if_given_as_the_users_and_written_by_no_one_else() {
    let fires = |session: Session, summary: &str| {
        session.say(&format!("User: {CONSENT}")).compact(summary).fires("misattributed-quote")
    };
    let listed = format!("User messages:\n1. \"{CONSENT}\"");
    assert!(fires(begun(), &listed));
    assert!(fires(begun(), &format!("The user said “{CONSENT}”.")));
    assert!(!fires(begun(), &format!("I told the user: \"{CONSENT}\"")));
    assert!(!fires(begun().user(CONSENT).compact("Fine."), &listed));
    assert!(!fires(begun().shell(CONSENT), &listed));
    let mut partial = begun().say("Hello.");
    partial.0[0]["parentUuid"] = "gone".into();
    assert!(!fires(partial, &listed));
}

#[test]
fn the_summarisers_orders_are_not_the_users_unless_the_user_gave_them_too() {
    let orders = "Do NOT call any tools.";
    let listed = format!("User messages:\n1. \"Import the prices.\"\n2. \"{orders}\"");
    let sandbox = begun().compact(&listed).save();
    sandbox.run("check s.jsonl").prints("orders to the summariser").omits("the assistant wrote");
    assert!(!begun().user(orders).compact(&listed).fires("misattributed-quote"));
    assert!(!begun().shell(orders).compact(&listed).fires("misattributed-quote"));
}

#[test]
fn a_call_in_markup_and_a_stuck_line_are_no_summaries() {
    let call = "<tool_call>{\"name\": \"Bash\"}</tool_call>";
    begun().compact(call).save().run("check s.jsonl").prints("the summary is a tool call");
    let stuck = "The import is half done.\n".repeat(40);
    begun().compact(&stuck).save().run("check s.jsonl").prints("repeats one line 40 times");
}

#[test]
fn a_misattribution_is_found_without_spaces_and_kept_out_of_a_public_log() {
    let words = "可以直接清空测试环境的收银数据然后再导入";
    let sandbox = begun().say(words).compact(&format!("用户说：「{words}」")).save();
    sandbox.run("check s.jsonl").exits(0).prints("the assistant wrote it at line 2").omits(words);
    sandbox.run("check s.jsonl --reveal").prints(words);
}

#[test]
fn attempts_that_failed_are_mentioned_once_even_where_nothing_was_compacted() {
    let error = "<local-command-stderr>Error during compaction: overloaded</local-command-stderr>";
    let sandbox = begun().user(error).save();
    sandbox.write("later/s.jsonl", begun().user(error).user(error).save().read("s.jsonl"));
    sandbox.run("show later/s.jsonl").prints("2 attempts to compact failed, at line 2, line 3.");
    for format in ["table", "markdown", "html"] {
        let scan = sandbox.run(&format!("scan . --format {format}"));
        scan.exits(0).prints("2 attempts to compact failed, in 1 session");
    }
    let report = sandbox.run("scan . --format json").json();
    assert_eq!(report["failed_attempts"][1]["location"]["line"], 3);
    sandbox.run("show later/s.jsonl --counts-only").prints("at line 2").omits("later");
}
