//! The calls inside a model's JavaScript.

use compaudit_parsers::{Action, ToolCall};

use super::*;

fn script(source: &str) -> Value {
    let call = json!({"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": source});
    line("response_item", call)
}

fn printed(status: &str, texts: &[&str]) -> Value {
    let status = format!("Script {status}\nWall time 0.2 seconds\nOutput:\n");
    let parts = [&[&*status], texts].concat();
    output("a", parts.iter().map(|text| json!({"text": text})).collect::<Value>())
}

fn calls(source: &str) -> Vec<(ToolCall, String)> {
    let session = session(&[script(source)]);
    let call = |id| (session.entries[id].call().unwrap().clone(), session.entries.text(id).into());
    session.live.iter().map(call).collect()
}

fn command(source: &str) -> String {
    let (call, text) = calls(source).remove(0);
    let Action::Shell { command } = call.action else { panic!("{call:?}") };
    text[command].to_owned()
}

#[test]
fn a_command_is_found_however_the_script_spells_it() {
    for source in [
        r#"text((await tools.exec_command({"cmd": "cat \"a.rs\"\nls"})).output)"#,
        r#"await tools.exec_command({workdir: "/srv", cmd: 'cat "a.rs"\nls',})"#,
        "const cmd = `cat \"a.rs\"\nls`; await tools['exec_command']({cmd})",
        r#"const f = "a.rs"; tools.exec_command({cmd: `cat "${f}"\nls`})"#,
        r#"const f = "a.rs"; tools.shell_command({command: 'cat "' + f + '"\nls'})"#,
        r#"Promise.all([tools.exec_command({cmd: 'cat "a.rs"'}), tools.exec_command({cmd: "ls"})])"#,
        r#"for (const cmd of ['cat "a.rs"', "ls"]) text("ran", await tools.exec_command({cmd}))"#,
        r#"[{cmd: 'cat "a.rs"'}, {cmd: "ls"}].map(each => tools.exec_command(each))"#,
    ] {
        assert_eq!(command(source), "cat \"a.rs\"\nls", "{source}");
    }
}

#[test]
fn a_computed_path_is_no_file() {
    let source = r#"files.map(f => tools.exec_command({cmd: "cat src/" + f}))"#;
    assert!(calls(source)[0].0.paths.is_empty());
}

#[test]
fn a_call_in_a_comment_or_a_string_is_none() {
    let source = "// tools.exec_command({cmd: 'ls'})\ntext('tools.apply_patch(p)\\nsrc/a.rs')";
    let [(call, text)] = &calls(source)[..] else { panic!() };
    assert_eq!((&*call.tool, &call.action), ("exec", &Action::Other));
    assert!(text.contains("\nsrc/a.rs"), "{text}");
}

#[test]
fn a_patch_is_an_edit_whether_it_is_one_string_or_its_lines() {
    for patch in [
        r#""*** Begin Patch\n*** Update File: src/a.rs\n+x\n*** End Patch""#,
        r#"["*** Begin Patch", "*** Update File: src/a.rs", "+x", "*** End Patch"].join("\n")"#,
    ] {
        let source = format!("const p = {patch}; await tools.apply_patch(p)");
        let [(call, text)] = &calls(&source)[..] else { panic!() };
        assert_eq!((&call.action, &call.paths[..]), (&Action::Edit, &["src/a.rs".to_owned()][..]));
        assert_eq!(text.matches("src/a.rs").count(), 1);
    }
}

#[test]
fn other_tools_are_calls_of_their_own() {
    let source = "await tools.update_plan({plan: [{step: 'Ship', status: 'completed'},]});
        await tools.view_image({path: compute()}); await tools.exec_command({cmd: 'ls'})";
    let calls = calls(source);
    let tools: Vec<_> = calls.iter().map(|(call, _)| &*call.tool).collect();
    assert_eq!(tools, ["exec_command", "update_plan", "view_image"]);
    let Action::Plan { todos, .. } = &calls[1].0.action else { panic!() };
    assert_eq!((todos[0].text.as_deref(), todos[0].done), (Some("Ship"), true));
}

#[test]
fn each_skill_that_a_script_prints_has_its_own_body() {
    let source = "for (const cmd of ['cat deploy/SKILL.md', 'cat review/SKILL.md'])
        text((await tools.exec_command({cmd})).output)";
    let review = "---\nname: review\n---\nLook twice.";
    let session = session(&[script(source), printed("completed", &[SKILL, review])]);
    let expected = [("deploy".into(), format!("{SKILL}\n")), ("review".into(), review.into())];
    assert_eq!(skills(&session), expected);
}

#[test]
fn a_result_that_is_printed_whole_is_decoded() {
    let result = json!({"chunk_id": "4f2a9c", "exit_code": 0, "output": SKILL}).to_string();
    let source = "text(await tools.exec_command({cmd: 'cat deploy/SKILL.md'}))";
    let session = session(&[script(source), printed("completed", &[&result])]);
    assert_eq!(skills(&session), [("deploy".into(), SKILL.into())]);
}

#[test]
fn a_script_fails_if_it_throws_or_a_command_of_it_does() {
    let ended = |code: u8| {
        with(
            event("item_completed"),
            "item",
            json!({"type": "CommandExecution", "exit_code": code}),
        )
    };
    let source = || script("text((await tools.exec_command({cmd: 'make'})).output)");
    let session = session(&[
        source(),
        ended(1),
        printed("completed", &["no rule"]),
        source(),
        ended(0),
        printed("completed", &["built"]),
        source(),
        printed("failed", &["TypeError"]),
    ]);
    assert_eq!(failures(&session), [true, false, true]);
}

#[test]
fn names_cannot_blow_a_script_up() {
    let source = format!(
        "a = '{}'; tools.exec_command({{cmd: `{}`}})",
        "x".repeat(9999),
        "${a}".repeat(999)
    );
    assert!(command(&source).len() < 6 * source.len());
}

#[test]
fn each_command_of_a_script_runs_in_its_own_workdir() {
    let source = r#"const workdir = "/x";
        await tools.exec_command({workdir: "/w", cmd: "cat a"});
        await tools.exec_command({cmd: "cat b"});
        await tools.exec_command({cmd: "cat c", workdir});"#;
    assert_eq!(calls(source)[0].0.paths, ["/w/a", "b", "/x/c"]);
    let looped = r#"for (const cmd of ["cat a"]) await tools.exec_command({cmd, workdir: "/w"});"#;
    assert_eq!(calls(looped)[0].0.paths, ["/w/a"]);
}
