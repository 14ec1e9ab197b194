//! What each piece of text is taken for.

use compaudit_parsers::{Action, Loader, Origin, Role, Session};
use serde_json::{Value, json};

use super::builder::{Grok, added, file, find, said, text};

const TYPED_SKILL: &str = "<skill_information>\n<skills_referenced>\n\
    <skill name=\"ship-it\" path=\"/skills/ship_it/SKILL.md\"/>\n</skills_referenced>\n\
    <skill name=\"ship-it\" args=\"v1 -> v2\">\nTag first.\n</skill>\n</skill_information>";

/// The text and role that the log alone gives a result.
fn logged(raw: Value) -> (String, Role) {
    let grok = Grok::new().prompt("go").call("a", "tool", json!({})).result("a", "", raw);
    let session = grok.without_history().session();
    let last = session.live.iter().last().unwrap();
    (session.entries.text(last).into_owned(), session.entries[last].role.clone())
}

/// The skills loaded after the first boundary, each with its body.
fn loads(session: &Session) -> Vec<(String, String)> {
    let load = |id| match &session.entries[id].role {
        Role::SkillBody(skill) => {
            assert_eq!(skill.path.as_deref(), Some("/skills/ship_it/SKILL.md"));
            assert_eq!(
                (skill.loader, session.entries[id].origin),
                (Loader::Harness, Origin::Original)
            );
            Some((skill.name.clone(), session.entries.text(id).into_owned()))
        }
        _ => None,
    };
    session.boundaries[0].followed[0].iter().filter_map(load).collect()
}

#[test]
fn a_result_is_what_the_model_got_and_not_what_was_on_screen() {
    for raw in [
        json!({"type": "Bash", "output": [1], "output_for_prompt": "hi", "exit_code": 0}),
        file("hi"),
        json!({"type": "GrepSearch", "stdout": [104, 105]}),
        json!({"type": "ListDir", "Content": {"content": "hi"}}),
        json!({"type": "SearchReplace", "EditsApplied": {"tool_output_for_prompt": "hi"}}),
        json!({"type": "Todo", "TodosUpdated": {"summary_for_prompt": "hi"}}),
        json!({"type": "MCP", "output": {"OkayOutput": "hi"}}),
    ] {
        let (text, role) = logged(raw);
        assert_eq!(text, "hi");
        assert!(matches!(role, Role::ToolOutput { call: Some(_), failed: false }));
    }
}

#[test]
fn an_exit_code_or_an_error_variant_is_a_failure() {
    for raw in [
        json!({"type": "Bash", "output_for_prompt": "exit: 2", "exit_code": 2}),
        json!({"type": "MCP", "output": {"Error": "no"}}),
        json!({"type": "ReadFile", "FileNotFound": "no"}),
    ] {
        assert!(matches!(logged(raw).1, Role::ToolOutput { failed: true, .. }));
    }
}

#[test]
fn an_unknown_result_is_its_display_text_or_else_its_strings() {
    assert_eq!(logged(json!({"type": "New"})).0, "on screen");
    let raw = json!({"type": "New", "bytes": [1, 2], "image": {"data": "AAAA"}, "note": "hi"});
    let update = json!({"toolCallId": "a", "status": "failed", "rawOutput": raw});
    let grok = Grok::new().prompt("go").call("a", "tool", json!({"n": 1}));
    let session = grok.update("tool_call_update", update).without_history().session();
    assert_eq!(said(&session, &session.live), ["go", "n: 1", "hi"]);
}

#[test]
fn a_skill_tools_result_is_a_skill_body() {
    let (text, role) =
        logged(json!({"type": "Skill", "skill_name": "ship-it", "skill_message": "Tag."}));
    assert!(text == "Tag." && matches!(role, Role::SkillBody(skill) if skill.name == "ship-it"));
}

#[test]
fn a_typed_skill_is_a_load_with_the_body_that_a_snapshot_has() {
    let typed = || Grok::new().chat(1).compact("S1").prompt_with("/ship-it v1 -> v2", TYPED_SKILL);
    for grok in [typed(), typed().request().compact("S2"), typed().segment("S2").compact("S2")] {
        assert_eq!(loads(&grok.session()), [("ship-it".into(), "Tag first.".into())]);
    }
}

#[test]
fn a_typed_skill_that_only_the_log_has_is_a_load_with_no_body() {
    let grok = Grok::new().chat(1).compact("S").prompt("/ship-it now, from /tmp");
    assert_eq!(loads(&grok.without_history().session()), [("ship-it".into(), String::new())]);
}

#[test]
fn catalogues_are_boilerplate_and_news_of_the_project_is_injected() {
    let reminder = "<system-reminder>\n## Edited\n- a.rs\n\n## Available Skills\n- x: y\n\n\
        ## To do\n- b.rs\n</system-reminder>";
    let info = added("<user_info>\nShell: /bin/sh\n</user_info>\n<rules>\nSee c.md\n</rules>", "x");
    let session = Grok::new().item(info).item(added(reminder, "system_reminder")).chat(1).session();
    for injected in ["a.rs", "b.rs", "c.md"] {
        assert_eq!(find(&session, &session.live, injected).role, Role::Injected);
    }
    for stock in ["x: y", "/bin/sh", "ship-it"] {
        assert_eq!(find(&session, &session.live, stock).role, Role::Boilerplate);
    }
}

#[test]
fn a_prompt_that_grok_made_is_not_the_users() {
    let meta = json!({"promptIndex": 1, "hideFromScrollback": true});
    let wake = json!({"content": text("the build ended"), "_meta": meta});
    let session =
        Grok::new().chat(1).update("user_message_chunk", wake).without_history().session();
    assert_eq!(find(&session, &session.live, "the build ended").role, Role::Injected);
}

#[test]
fn images_and_encrypted_reasoning_are_not_text() {
    let image = json!({"type": "image", "url": "data:image/png;base64,AAAA"});
    let search = json!({"id": "ws_1", "tool_type": "web_search", "action": {"query": "rust"}});
    let grok = Grok::new()
        .item(json!({"type": "user", "content": [text("look"), image], "prompt_index": 0}))
        .item(json!({"type": "reasoning", "content": [text("hm")], "encrypted_content": "BBBB"}))
        .item(json!({"type": "backend_tool_call", "kind": search}));
    let session = grok.session();
    assert_eq!(said(&session, &session.live), ["look", "hm", "query: rust"]);
}

#[test]
fn a_todo_list_is_merged_unless_the_call_says_not_to() {
    for (arguments, wanted) in
        [(json!({"todos": []}), false), (json!({"todos": [], "merge": false}), true)]
    {
        let session = Grok::new().prompt("go").call("a", "todo_write", arguments).session();
        let call = session.entries[session.live.iter().last().unwrap()].call().unwrap();
        assert!(matches!(call.action, Action::Plan { replace, .. } if replace == wanted));
    }
}

#[test]
fn background_work_is_a_task_until_it_ends() {
    let started = |id| json!({"type": "BackgroundTaskStarted", "task_id": id});
    let spawned = json!({"type": "Text", "text": "Running.\nsubagent_id: s9\n"});
    let grok = Grok::new()
        .prompt("go")
        .call("a", "run_terminal_command", json!({"command": "make"}))
        .result("a", "", started("t1"))
        .call("b", "run_terminal_command", json!({"command": "serve"}))
        .result("b", "", started("t2"))
        .call("c", "spawn_subagent", json!({"prompt": "look"}))
        .update(
            "tool_call_update",
            json!({"toolCallId": "c", "status": "completed", "rawOutput": spawned}),
        )
        .update("task_completed", json!({"task_snapshot": {"task_id": "t1"}}))
        .update("subagent_finished", json!({"subagent_id": "s9"}));
    let tasks = grok.without_history().session().tasks;
    let tasks: Vec<_> =
        tasks.iter().map(|t| (t.id.as_deref().unwrap(), t.ended.is_some())).collect();
    assert_eq!(tasks, [("t1", true), ("t2", false), ("s9", true)]);
}
