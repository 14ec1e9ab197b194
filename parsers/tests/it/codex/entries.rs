//! The roles and texts that items become.

use compaudit_parsers::{Action, Fidelity, Loader};

use super::*;
use crate::scratch::texts;

fn live(lines: &[Value]) -> Vec<String> {
    let session = session(lines);
    texts(&session, &session.live)
}

fn live_roles(lines: &[Value]) -> Vec<Role> {
    let session = session(lines);
    roles(&session, &session.live)
}

fn limited(line: Value, tokens: u32) -> Value {
    noted(line, json!({"fallback_token_limit_override": tokens}))
}

fn policy(mode: &str, limit: u32) -> Value {
    line("turn_context", json!({"truncation_policy": {"mode": mode, "limit": limit}}))
}

#[test]
fn only_what_the_user_typed_is_the_users() {
    let editor = "# Context from my IDE setup:\nsrc/a.rs\n## My request for Codex:\nFix it\n";
    for (line, expected) in [
        (user("<task>mine</task>"), &[Role::User][..]),
        (message("user", &[AGENTS, "<environment_context>"]), &[Role::Injected, Role::Boilerplate]),
        (user("<user_instructions>Be brief."), &[Role::Injected]),
        (message("user", &["<image name=[Image #1]>", "see"]), &[Role::Boilerplate, Role::User]),
        (user(editor), &[Role::Injected, Role::User]),
        (
            message("developer", &["<skills_instructions>", "hook"]),
            &[Role::Boilerplate, Role::Injected],
        ),
        (line("inter_agent_communication", json!({"content": "Look"})), &[Role::Injected]),
    ] {
        assert_eq!(live_roles(&[line]), expected);
    }
}

#[test]
fn a_label_outranks_the_wording() {
    let labelled = |text, label| {
        let labels = json!({"content_item_kinds": [label]});
        with(user(text), "internal_chat_message_metadata_passthrough", labels)
    };
    let lines = [labelled(AGENTS, "user.text"), labelled("Carry on", "goal.reminder")];
    assert_eq!(live_roles(&lines), [Role::User, Role::Injected]);
}

#[test]
fn images_and_encrypted_parts_are_not_text() {
    let content = json!([
        {"type": "input_image", "image_url": "data:image/png;base64,AAAA"},
        {"type": "encrypted_content", "encrypted_content": "gAAAAB"},
        {"type": "input_text", "text": "Look"},
    ]);
    let item = line("response_item", json!({"type": "agent_message", "content": content}));
    assert_eq!(live(&[item]), ["Look"]);
}

#[test]
fn output_is_cut_to_the_limit_on_its_line_or_else_a_fifth_over_the_policy() {
    let long = || output("a", "0123456789abcdefghijklmnopqrstuvwxyz");
    assert_eq!(live(&[policy("tokens", 5), limited(long(), 2)]), ["0123…7 tokens truncated…wxyz"]);
    assert_eq!(
        live(&[policy("tokens", 5), long()]),
        ["0123456789ab…3 tokens truncated…opqrstuvwxyz"]
    );
    assert_eq!(live(&[policy("bytes", 5), long()]), ["012…30 chars truncated…xyz"]);
}

#[test]
fn a_cut_never_splits_a_character() {
    assert_eq!(live(&[limited(output("a", "aéééééa"), 1)]), ["a…2 tokens truncated…a"]);
}

#[test]
fn the_parts_of_an_output_share_its_budget() {
    let parts = json!([{"text": "first"}, {"text": "0123456789"}, {"text": "x"}]);
    let session = session(&[limited(output("a", parts), 3)]);
    assert_eq!(texts(&session, &session.live), ["first\n01…2 tokens truncated…89"]);
    assert!(entries(&session, &session.live)[0].cut);
}

#[test]
fn a_cut_to_an_assumed_limit_is_approximate() {
    for (bytes, exact) in [(48_000, true), (48_001, false)] {
        let session = session(&[output("a", "x".repeat(bytes)), compacted("", &[])]);
        assert_eq!(session.boundaries[0].fidelity == Fidelity::Exact, exact);
    }
}

#[test]
fn json_in_an_output_is_decoded_even_when_it_is_cut() {
    let result = json!({"output": "a.rs\nb.rs\nc.rs", "metadata": {"exit_code": 0}}).to_string();
    assert_eq!(live(&[output("a", &*result)]), ["a.rs\nb.rs\nc.rs"]);
    let list = r#"["a.rs\nb.rs", "in the middle", "c.rs\nd.rs"]"#;
    let cut = "[\"a.rs\nb.rs…6 tokens truncated…c.rs\nd.rs\"]";
    assert_eq!(live(&[limited(output("a", list), 6)]), [cut]);
    assert_eq!(live(&[exited("a", 0, r"C:\new")]), [r"C:\new"]);
}

#[test]
fn an_exit_code_or_a_refusal_is_a_failure() {
    let session = session(&[
        exited("a", 0, "Process exited with code 1"),
        exited("b", 2, ""),
        output("c", "Exit code: 1\nWall time: 0 seconds\nOutput:\n"),
        output("d", r#"{"output":"no","metadata":{"exit_code":1}}"#),
        output("e", "apply_patch verification failed: no such line"),
    ]);
    assert_eq!(failures(&session), [false, true, true, true, true]);
}

#[test]
fn every_shell_tool_names_the_files_that_it_prints() {
    let words = json!({"command": ["bash", "-lc", "cat a.rs"], "workdir": "/srv/app"});
    let local = line("response_item", json!({"type": "local_shell_call", "action": words}));
    let command = call("a", "shell_command", json!({"command": "cat a.rs"}));
    for line in [run("a", "cat a.rs"), call("a", "shell", words.clone()), command, local] {
        let session = session(&[line]);
        assert_eq!(entries(&session, &session.live)[0].call().unwrap().paths, ["a.rs"]);
    }
    assert!(live(&[call("a", "shell", words)])[0].ends_with("workdir: /srv/app"));
}

#[test]
fn a_patch_sent_as_a_command_is_an_edit() {
    let patch = "*** Begin Patch\n*** Add File: a.rs\n+fn a() {}\n*** End Patch";
    let session = session(&[call("a", "shell", json!({"command": ["apply_patch", patch]}))]);
    let call = entries(&session, &session.live)[0].call().unwrap();
    assert_eq!((&call.action, &call.paths[..]), (&Action::Edit, &["a.rs".to_owned()][..]));
}

#[test]
fn a_skill_is_loaded_by_a_read_a_mention_or_the_skills_tool() {
    let read = |arguments| with(call("b", "read", arguments), "namespace", "skills".into());
    let session = session(&[
        run("a", "sed -n 1,200p .agents/skills/deploy/SKILL.md"),
        exited("a", 0, SKILL),
        user("<skill>\n<name>review</name>\n<path>/s/review/SKILL.md</path>\nLook.\n</skill>"),
        read(json!({"package": "skill://team/triage"})),
        output("b", "Sort them."),
        read(json!({"package": "skill://team/triage", "resource": "notes.md"})),
        output("b", "Not the skill."),
    ]);
    let body = |role| if let Role::SkillBody(b) = role { Some((b.name, b.loader)) } else { None };
    let loads: Vec<_> = roles(&session, &session.live).into_iter().filter_map(body).collect();
    let expected =
        [("deploy", Loader::File), ("review", Loader::Harness), ("triage", Loader::Harness)];
    assert_eq!(loads, expected.map(|(name, loader)| (name.to_owned(), loader)));
}

#[test]
fn a_failed_command_loads_a_skill_only_if_it_printed_it() {
    let attempt = |text| session(&[run("a", "cat deploy/SKILL.md; false"), exited("a", 1, text)]);
    assert_eq!(skills(&attempt("No such file")), []);
    assert_eq!(skills(&attempt(SKILL)), [("deploy".into(), SKILL.into())]);
}

#[test]
fn a_command_runs_in_the_background_until_a_poll_sees_it_end() {
    let running = |call, id| {
        output(
            call,
            format!("Wall time: 1 seconds\nProcess running with session ID {id}\nOutput:\n"),
        )
    };
    let poll = |id| call(id, "write_stdin", json!({"session_id": 7}));
    let session = session(&[
        run("a", "make"),
        running("a", 7),
        run("b", "serve"),
        running("b", 8),
        poll("c"),
        running("c", 7),
        poll("d"),
        exited("d", 0, "built"),
    ]);
    let tasks: Vec<_> = session.tasks.iter().map(|task| (task.id.as_deref(), task.ended)).collect();
    assert_eq!(tasks, [(Some("7"), session.live.iter().last()), (Some("8"), None)]);
}

#[test]
fn a_sub_agent_runs_until_it_is_awaited_closed_or_announced() {
    let spawn =
        |id| [call(id, "spawn_agent", json!({})), output(id, json!({"agent_id": id}).to_string())];
    let notice =
        r#"<subagent_notification>{"agent_path":"c","status":"a\nb"}</subagent_notification>"#;
    let ends = [
        call("w", "wait_agent", json!({"targets": ["a", "d"]})),
        output("w", r#"{"status":{"a":{"completed":"done"}}}"#),
        call("x", "close_agent", json!({"target": "b"})),
        output("x", "{}"),
        user(notice),
    ];
    let session = session(&[["a", "b", "c", "d"].map(spawn).as_flattened(), &ends].concat());
    let ended: Vec<_> = session.tasks.iter().map(|task| task.ended.is_some()).collect();
    assert_eq!(ended, [true, true, true, false]);
    assert!(texts(&session, &session.live).last().unwrap().contains("a\nb"));
}

#[test]
fn an_answer_is_the_users_and_an_aborted_call_is_refused() {
    let asked = json!({"questions": [{"id": "port", "question": "Which port?"}]});
    let answer = json!({"answers": {"port": {"answers": ["user_note: not \"80\""]}}});
    let session = session(&[
        call("q", "request_user_input", asked),
        output("q", answer.to_string()),
        run("c", "make"),
        output("c", "Wall time: 4.1 seconds\naborted by user"),
    ]);
    let typed = crate::scratch::texts_where(&session, &session.live, |role| *role == Role::User);
    assert_eq!(typed, ["not \"80\""]);
    assert!(entries(&session, &session.live).last().unwrap().refused);
}

#[test]
fn a_note_of_what_a_tool_delivered_is_never_sent_but_the_tools_output_is() {
    let delivered = |line| noted(line, json!({"delivered_assistant_message": "Shall I?"}));
    let lines =
        [run("a", "ask"), delivered(assistant("Shall I?")), delivered(output("a", "Sent."))];
    assert_eq!(live(&lines), ["cmd: ask", "Sent."]);
}

fn typed(lines: &[Value]) -> Vec<String> {
    let session = session(lines);
    crate::scratch::texts_where(&session, &session.live, |role| *role == Role::User)
}

#[test]
fn another_threads_task_is_a_request_unless_a_tool_returned_it() {
    let task = "<codex_delegation>\n<source_thread_id>t</source_thread_id>\n\
        <input>Keep a &lt; b</input>\n</codex_delegation>";
    let sent = line("response_item", json!({"type": "function_call_output", "output": task}));
    assert_eq!(typed(&[sent, user(task)]), ["Keep a < b"; 2]);
    assert_eq!(typed(&[call("a", "fetch", json!({})), output("a", task)]), [""; 0]);
}

#[test]
fn a_hosts_orders_are_not_part_of_the_prompt() {
    assert_eq!(typed(&[user("<system_instruction>Rename.</system_instruction>\nGo.")]), ["Go."]);
}

#[test]
fn a_commands_workdir_decides_its_relative_paths() {
    let paths = |command: &str, workdir: &str| {
        let arguments = json!({"cmd": command, "workdir": workdir});
        let session = session(&[call("a", "exec_command", arguments)]);
        entries(&session, &session.live)[0].call().unwrap().paths.clone()
    };
    assert_eq!(paths("cat ./a.rs /etc/b ~/c", "/srv/other/"), ["/srv/other/a.rs", "/etc/b", "~/c"]);
    assert_eq!(paths("cat a.rs", "/srv/app"), ["a.rs"]);
    assert_eq!(paths("Get-Content a.cs", r"D:\other"), [r"D:\other\a.cs"]);
    let patch = "apply_patch <<E\n*** Begin Patch\n*** Add File: a.rs\n*** End Patch\nE";
    assert_eq!(paths(patch, "lib"), ["lib/a.rs"]);
}

#[test]
fn a_turn_that_was_to_compact_and_ended_in_an_error_is_a_failed_attempt() {
    let failed = || with(completed(), "error", json!({"message": "unavailable"}));
    assert_eq!(session(&[started(1), failed()]).failed_attempts.len(), 1);
    assert_eq!(session(&[started(1), user("ask"), failed()]).failed_attempts.len(), 0);
}
