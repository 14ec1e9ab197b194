//! `export --window`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::Story;

#[test]
fn a_window_is_a_message_list_with_each_result_after_its_call() {
    let script = "cat <<END\nname: value\nEND";
    let story = Story::new()
        .system("Be brief")
        .user("Fix it")
        .tool("bash", json!({"command": script, "timeout": 5}), Err("No such file"))
        .compact("Fixing")
        .user("Go on");
    let sandbox = story.save();
    let window = |side| sandbox.run(&format!("export story.jsonl --boundary 1 --window {side}"));
    let arguments = json!({"command": script, "timeout": "5"}).to_string();
    let function = json!({"name": "bash", "arguments": arguments});
    let call = json!({"id": "call_2", "type": "function", "function": function});
    let before = json!([
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_2", "content": "No such file", "is_error": true},
    ]);
    assert_eq!(window("before").exits(0).json(), before);
    let summary = json!({"role": "user", "name": "compaction_summary", "content": "Fixing"});
    assert!(window("after").exits(0).json().as_array().unwrap().contains(&summary));
}

#[test]
fn diff_on_the_two_windows_counts_as_the_session_does() {
    let sandbox = Sandbox::with_testdata();
    let report = sandbox.run("scan testdata --format json --identifiers").exits(0).json();
    let kept = |boundary: &Value, with_paths: bool| {
        let classes = ["survival", "survival_cited"].map(|own| boundary[own].as_object().unwrap());
        let classes =
            classes.into_iter().flatten().filter(|(name, _)| with_paths || *name != "path");
        Vec::from_iter(
            classes.map(|(name, own)| format!("{name} {}/{}", own["kept"], own["before"])),
        )
    };
    for session in report["sessions"].as_array().unwrap() {
        let id = session["id"].as_str().unwrap();
        for boundary in session["boundaries"].as_array().unwrap() {
            for side in ["before", "after"] {
                let number = &boundary["number"];
                let export =
                    format!("export {id} --in testdata --boundary {number} --window {side}");
                sandbox.write(&format!("{side}.json"), sandbox.run(&export).exits(0).stdout);
            }
            let diff = sandbox.run("diff before.json after.json --format json").exits(0).json();
            // A message list has no working directory by which to join the spellings of a file.
            let mut identifiers = boundary["identifiers"].as_array().unwrap().iter();
            let with_paths = identifiers.all(|own| own["spellings"] == json!([]));
            let compared = &diff["sessions"][0]["boundaries"][0];
            assert_eq!(kept(compared, with_paths), kept(boundary, with_paths), "{id}");
        }
    }
}

#[test]
fn a_window_needs_a_boundary_that_exists() {
    let sandbox = Story::new().user("Hello").compact("Greeted").save();
    sandbox.run("export story.jsonl --window after").exits(2).complains("--boundary");
    sandbox
        .run("export story.jsonl --boundary 2 --window after")
        .exits(2)
        .complains("the last is 1");
}
