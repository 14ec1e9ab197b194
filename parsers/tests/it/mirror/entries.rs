//! What the model sees of each row, and in which role.

use compaudit_parsers::{Loader, Role};

use super::store::Store;
use crate::scratch::texts;

/// The entries after the system prompt, less boilerplate.
fn seen(store: &Store) -> Vec<(Role, String)> {
    let session = store.read();
    let entry = |id| (session.entries[id].role.clone(), session.entries.text(id).into_owned());
    session.live.iter().skip(1).map(entry).filter(|(role, _)| *role != Role::Boilerplate).collect()
}

fn seen_texts(store: &Store) -> Vec<String> {
    seen(store).into_iter().map(|(_, text)| text).collect()
}

/// A `Struct` of strings in the text format.
fn object(members: &[(&str, &str)]) -> String {
    let member = |(name, text): &(_, _)| {
        format!("fields {{ key: {name:?} value {{ string_value: {text:?} }} }}")
    };
    members.iter().map(member).collect()
}

fn reasoning(api: &str, fields: &str) -> Store {
    let reply = format!("reasoning_content: 'plain' content: 'answer' {fields}");
    Store::new()
        .user("one")
        .row(&format!("inference {{ api: {api:?} }} chat {{ assistant {{ {reply} }} }}"))
}

#[test]
fn only_a_prompt_without_a_display_text_was_typed() {
    let store = Store::new()
        .row("chat { user { content: 'typed' documents { name: 'a.md' content: 'pasted' } } }")
        .row("chat { display: 'Loaded' user { content: 'nested rules' } }")
        .row("chat { assistant { content: 'notice' } }")
        .row("log { text: 'unseen' }")
        .row("fork { parent_session_id: 'p' source_workspace: '/a' destination_workspace: '/b' }");
    let expected = [
        (Role::User, "typed"),
        (Role::Injected, "a.md"),
        (Role::File("a.md".into()), "pasted"),
        (Role::Injected, "nested rules"),
        (Role::Injected, "notice"),
        (Role::Injected, "\"/a\"\n\"/b\""),
    ];
    assert_eq!(seen(&store), expected.map(|(role, text)| (role, text.to_owned())));
}

#[test]
fn the_projects_instructions_in_the_system_prompt_are_injected() {
    let prompt = "stock\n# Project instructions\nours\n# Skills\n<available_skills>";
    let store = Store::empty().session("a", "/");
    let seen = seen(&store.row(&format!("context_window {{ system_prompt: {prompt:?} }}")));
    assert_eq!(seen[0], (Role::Injected, "# Project instructions\nours".into()));
    assert_eq!(seen[1].0, Role::System);
}

#[test]
fn a_skill_is_loaded_by_a_mention_or_a_read() {
    let mention = "<skill>\n<name>ship</name>\n<path>/s/ship/SKILL.md</path>\nGo.\n</skill>";
    let store =
        Store::new().row(&format!("chat {{ display: '$ship' user {{ content: {mention:?} }} }}"));
    let store = store.tool("read", r#"{"file_path":"/s/ship/SKILL.md"}"#, "Go.");
    let skill = |(role, text)| match role {
        Role::SkillBody(body) => Some((body.name, body.loader, text)),
        _ => None,
    };
    let expected = [Loader::Harness, Loader::File].map(|by| ("ship".into(), by, "Go.".into()));
    assert_eq!(seen(&store).into_iter().filter_map(skill).collect::<Vec<_>>(), expected);
}

#[test]
fn a_tool_error_and_a_non_zero_exit_code_are_failures() {
    for (row, failed) in [
        ("chat { success: true tool { content: 'a' } } metadata { exit_code: 0 }", false),
        ("chat { success: true tool { content: 'a' } } metadata { exit_code: 2 }", true),
        ("chat { success: true tool { content: 'Exit code: 2' } }", true),
        ("chat { tool { content: 'a' } }", true),
    ] {
        assert_eq!(seen(&Store::new().row(row))[0].0, Role::ToolOutput { call: None, failed });
    }
}

#[test]
fn output_that_mirror_shortened_is_cut() {
    for output in ["<persisted-output>\nstart\n</persisted-output>", "a\n...[truncated at 9 chars]"]
    {
        let session = Store::new().tool("read", "not JSON", output).read();
        assert!(session.entries[session.live.iter().next_back().unwrap()].cut);
    }
}

#[test]
fn a_background_task_ends_with_its_result_or_its_cancellation() {
    let store = Store::new()
        .tool("subagent", "{}", "Subagent task t1 started. More to come.")
        .tool("bash", "{}", "Task t2 started.")
        .tool("bash", "{}", "Task t3 started.")
        .tool("task", "{}", "Task t2 cancelled.");
    let session = store.row("task_result { task_id: 't1' content: 'found' success: true }").read();
    let ended: Vec<_> = session.tasks.iter().map(|task| task.ended.is_some()).collect();
    assert_eq!(ended, [true, true, false]);
    let result = session.tasks[0].ended.unwrap();
    assert_eq!(session.entries.text(result), "found");
    assert_eq!(session.entries[result].answers(), Some(session.tasks[0].call));
}

#[test]
fn chat_completions_get_each_piece_of_reasoning_once() {
    let [same, more] = ["plain", "more"].map(|text| object(&[("text", text), ("data", "c2ln")]));
    let details = format!("reasoning_details {{ {same} }} reasoning_details {{ {more} }}");
    assert_eq!(
        seen_texts(&reasoning("chat-completions", &details)),
        ["one", "plain", "more", "answer"]
    );
}

#[test]
fn responses_get_only_the_summary_of_a_reasoning_item() {
    let item = object(&[("type", "reasoning"), ("encrypted_content", "c2VhbGVk")]);
    let parts =
        format!("list_value {{ values {{ struct_value {{ {} }} }} }}", object(&[("text", "gist")]));
    let details =
        format!("reasoning_details {{ {item} fields {{ key: 'summary' value {{ {parts} }} }} }}");
    assert_eq!(seen_texts(&reasoning("responses", &details)), ["one", "gist", "answer"]);
}

#[test]
fn anthropic_thinking_does_not_outlive_a_compaction() {
    let block = object(&[("type", "thinking"), ("thinking", "hm"), ("signature", "c2ln")]);
    let prefix = object(&[("thinking_prefix", "p")]);
    let fields = format!("reasoning_details {{ {block} }} provider_fields {{ {prefix} }}");
    let store = reasoning("anthropic-messages", &fields);
    assert_eq!(seen_texts(&store), ["one", "hm", "answer"]);
    let session = store.compact("sum", &[3]).read();
    assert_eq!(texts(&session, &session.live), ["rules", "sum", "answer"]);
}
