//! What only a Claude Code store can show: ids of running work, and files put back unrecorded.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// A session in `old.jsonl` that stores no attachments. A call is its tool, input and output.
fn session(calls: &[(&str, Value, &str)], summary: &str) -> Sandbox {
    let said = |role: &str, content: Value| json!({"type": role, "message": {"role": role, "content": content}});
    let mut rows = vec![said("user", json!("Go"))];
    for (n, (tool, input, output)) in calls.iter().enumerate() {
        let id = format!("call{n}");
        rows.push(said(
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]),
        ));
        rows.push(said(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": output}]),
        ));
    }
    let last = format!("row{}", rows.len() - 1);
    rows.push(json!({"type": "system", "subtype": "compact_boundary", "logicalParentUuid": last}));
    rows.push(json!({"type": "user", "isCompactSummary": true, "message": {"role": "user", "content": summary}}));
    let line = |(n, mut row): (usize, Value)| {
        let parent = n.checked_sub(1).filter(|_| row["type"] != "system");
        row["parentUuid"] = parent.map(|parent| format!("row{parent}")).into();
        (row["uuid"], row["sessionId"]) = (format!("row{n}").into(), "old".into());
        (row["cwd"], row["version"]) = ("/app".into(), "2.1.20".into());
        format!("{row}\n")
    };
    let sandbox = Sandbox::new();
    sandbox.write("old.jsonl", rows.into_iter().enumerate().map(line).collect::<String>());
    sandbox
}

fn boundary(calls: &[(&str, Value, &str)], summary: &str) -> Value {
    let sandbox = session(calls, summary);
    let mut report = sandbox.run("scan old.jsonl --format json --identifiers").exits(0).json();
    report["sessions"][0]["boundaries"][0].take()
}

fn in_background(id: &str, summary: &str) -> Value {
    let input = json!({"command": "make", "run_in_background": true});
    boundary(&[("Bash", input, &format!("Command running in background with ID: {id}"))], summary)
}

#[test]
fn the_id_of_a_task_counts_and_completes_its_cut_form() {
    assert_eq!(in_background("bq4n8tw2k", "Wait for bq4n8tw2k.")["identifiers"][0]["fate"], "kept");
    let cut = in_background("bq4n8tw2k", "Wait for bq4n8t…");
    assert_eq!(cut["findings"][0]["candidates"], json!(["bq4n8tw2k"]));
}

fn launch() -> (&'static str, Value, &'static str) {
    let input =
        json!({"prompt": "List them.", "description": "Probe survey", "run_in_background": true});
    ("Task", input, "Async agent launched successfully.\nagentId: ab12cd3")
}

#[test]
fn the_brief_names_a_sub_agent_by_its_description() {
    let run = session(&[launch()], "Waiting.").run("recover old.jsonl").exits(0);
    run.prints("`ab12cd3` has no recorded end: `Probe survey`\n");
}

#[test]
fn a_command_that_ran_again_is_no_longer_in_the_background() {
    let input = json!({"command": "make", "run_in_background": true});
    let started = ("Bash", input, "Command running in background with ID: bq4n8tw2k");
    let calls = [started, ("Bash", json!({"command": "make"}), "Built.")];
    session(&calls[..1], "Building.").run("recover old.jsonl").exits(0).prints("bq4n8tw2k");
    session(&calls, "Built.").run("recover old.jsonl").exits(0).omits("bq4n8tw2k");
}

#[test]
fn recall_puts_a_sub_agents_report_before_its_launch() {
    let report = format!("Probe survey\n{}", "One oven reads too hot.\n".repeat(30));
    let calls = [launch(), ("TaskOutput", json!({"task_id": "ab12cd3"}), &*report)];
    let run = session(&calls, "Surveyed.").run("recall old.jsonl probe survey --format json");
    assert_eq!(run.exits(0).json()["passages"][0]["tool"], "TaskOutput");
}

#[test]
fn a_task_id_that_is_a_number_or_a_word_does_not_count() {
    for id in ["7", "482130", "builder"] {
        assert_eq!(in_background(id, "Ok.")["identifiers"], json!([]), "{id}");
    }
}

#[test]
fn the_last_five_files_of_the_file_tools_may_have_been_put_back() {
    let read = |name| ("Read", json!({"file_path": format!("/app/{name}")}), "text");
    let mut calls =
        Vec::from(["b.rs", "a.rs", "b.rs", "c.rs", "d.rs", "e.rs", "x/SKILL.md"].map(read));
    calls.push(("Bash", json!({"command": "cat /app/g.rs"}), "text"));
    let boundary = boundary(&calls, "Ok.");
    let files = boundary["files"].as_array().unwrap();
    let gone: Vec<_> = files.iter().filter(|own| own["contents"] != "unknown").collect();
    assert_eq!(Vec::from_iter(gone.iter().map(|own| &own["path"])), ["/app/g.rs", "/app/a.rs"]);
    assert_eq!(boundary["skills"][0]["state"], "unknown");
}

#[test]
fn a_skill_that_may_have_been_put_back_is_in_no_share_of_dropped_skills() {
    let names = ["x/SKILL.md", "a.rs", "b.rs", "c.rs", "d.rs", "y/SKILL.md"];
    let calls = names.map(|name| ("Read", json!({"file_path": format!("/app/{name}")}), "text"));
    let told = "1 of 1 loaded skill dropped. The store cannot tell for 1 more.";
    session(&calls, "Ok.").run("scan old.jsonl").exits(0).prints(told);
}

#[test]
fn what_the_user_typed_with_the_command_to_compact_is_in_the_story() {
    let sandbox = session(&[], "Ok.");
    let typed = "<command-name>/compact</command-name>\n<command-args>keep the list</command-args>";
    let message = json!({"role": "user", "content": typed});
    let row = json!({"type": "user", "uuid": "row3", "parentUuid": "row2", "message": message});
    sandbox.write("old.jsonl", format!("{}{row}\n", sandbox.read("old.jsonl")));
    sandbox.run("review old.jsonl").exits(0).prints("user> /compact keep the list");
}

#[test]
fn a_file_that_a_command_printed_in_another_folder_has_its_whole_path_and_its_written_name() {
    let printed = |command| ("Bash", json!({"command": command}), "text");
    let sandbox = session(
        &[printed("cat log/a.rs"), printed("cd /srv && cat b.rs")],
        "See log/a.rs, /srv/b.rs.",
    );
    let moved = sandbox.read("old.jsonl").replacen(r#""cwd":"/app""#, r#""cwd":"/""#, 1);
    let report = sandbox.write("old.jsonl", moved).run("scan old.jsonl --format json").json();
    let files = report["sessions"][0]["boundaries"][0]["files"].as_array().unwrap();
    let files = Vec::from_iter(files.iter().map(|file| [&file["path"], &file["name"]]));
    assert_eq!(files, [["/srv/b.rs", "respelled"], ["/app/log/a.rs", "kept"]]);
}
