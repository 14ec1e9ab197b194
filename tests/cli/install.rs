//! `hook install` and `hook uninstall`.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const PROGRAM: &str = env!("CARGO_BIN_EXE_compaudit");
const SETTINGS: &str = ".claude/settings.json";
const BACKUP: &str = ".claude/settings.json.compaudit-backup";
const COPILOT: &str = ".copilot/hooks/compaudit.json";

/// A variable that moves a harness's root, and the file's name under it.
type Override = (&'static str, &'static str);

/// Each target and a file that it writes.
const TARGETS: [(&str, &str, Option<Override>); 13] = [
    ("copilot", COPILOT, Some(("COPILOT_HOME", "hooks/compaudit.json"))),
    ("gemini", ".gemini/settings.json", Some(("GEMINI_CLI_HOME", ".gemini/settings.json"))),
    ("qwen", ".qwen/settings.json", Some(("QWEN_HOME", "settings.json"))),
    ("claude", SETTINGS, Some(("CLAUDE_CONFIG_DIR", "settings.json"))),
    ("codex", ".codex/hooks.json", Some(("CODEX_HOME", "hooks.json"))),
    ("grok", ".grok/hooks/compaudit.json", Some(("GROK_HOME", "hooks/compaudit.json"))),
    (
        "pi",
        ".pi/agent/extensions/compaudit.js",
        Some(("PI_CODING_AGENT_DIR", "extensions/compaudit.js")),
    ),
    (
        "opencode",
        ".config/opencode/plugins/compaudit.js",
        Some(("OPENCODE_CONFIG_DIR", "plugins/compaudit.js")),
    ),
    (
        "opencode",
        ".config/opencode/plugins/compaudit.js",
        Some(("XDG_CONFIG_HOME", "opencode/plugins/compaudit.js")),
    ),
    ("fx", ".fx/skills/context-recovery/SKILL.md", None),
    ("mirror", ".mirror/skills/context-recovery/SKILL.md", None),
    ("skill", ".agents/skills/context-recovery/references/procedure.md", None),
    ("skill", ".agents/skills/compaction-review/SKILL.md", None),
];

const OWN: &str = r#"{
    "zoom": 1.50,
    "hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}]},
    "allow": ["b", "a"]
}"#;

fn with_settings(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, text);
    sandbox
}

fn install(sandbox: &Sandbox) -> Run {
    sandbox.run("hook install claude --write")
}

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(SETTINGS)).unwrap()
}

#[test]
fn each_target_is_printed_then_written_once_then_removed() {
    for (target, file, _) in TARGETS {
        let sandbox = Sandbox::new();
        let printed = sandbox.run(&format!("hook install {target}")).exits(0);
        assert!(!sandbox.path(file).exists());
        sandbox.run(&format!("hook install {target} --write")).exits(0).prints("Wrote");
        let written = sandbox.read(file);
        printed.prints(&written);
        sandbox.run(&format!("hook install {target} --write")).exits(0).omits("Wrote");
        assert_eq!(sandbox.read(file), written);
        sandbox.run(&format!("hook uninstall {target}")).exits(0).prints("Removed");
        assert!(!sandbox.path(file).exists());
        sandbox.run(&format!("hook uninstall {target}")).exits(0).prints("Nothing to change");
    }
}

#[test]
fn each_harness_root_can_be_moved() {
    for (target, usual, (variable, moved)) in TARGETS.iter().filter_map(|t| Some((t.0, t.1, t.2?)))
    {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&["hook", "install", target, "--write"]);
        Run::of(command.env(variable, sandbox.path("root")), "").exits(0);
        assert!(sandbox.path("root").join(moved).exists() && !sandbox.path(usual).exists());
    }
}

#[test]
fn scripts_call_this_program_by_its_whole_path() {
    for target in ["pi", "opencode"] {
        let run = Sandbox::new().run(&format!("hook install {target}"));
        run.prints(&format!("const PROGRAM = {};", json!(std::path::absolute(PROGRAM).unwrap())));
    }
}

#[test]
fn each_harness_is_given_thirty_seconds_in_its_own_unit() {
    for (target, pointer, timeout) in [
        ("claude", "/hooks/PreCompact/0/hooks/0/timeout", 30),
        ("copilot", "/hooks/postToolUse/0/timeoutSec", 30),
        ("gemini", "/hooks/AfterTool/0/hooks/0/timeout", 30_000),
        ("qwen", "/hooks/SessionStart/0/hooks/0/timeout", 30_000),
    ] {
        let printed = Sandbox::new().run(&format!("hook install {target}")).json();
        assert_eq!(printed.pointer(pointer), Some(&json!(timeout)), "{target}");
    }
}

#[test]
fn copilots_handlers_stand_in_no_group_and_keep_their_flags_and_neighbours() {
    let (sandbox, shell) = (Sandbox::new(), if cfg!(windows) { "powershell" } else { "bash" });
    assert_eq!(sandbox.run("hook install copilot").json()["version"], 1);
    let theirs = json!({"type": "command", shell: "fmt"});
    let ours = json!({"type": "command", shell: "/old/compaudit hook copilot --budget 4000"});
    let file = |handlers: Value| json!({"version": 1, "hooks": {"postToolUse": handlers}});
    sandbox.write(COPILOT, file(json!([theirs, ours])).to_string());
    sandbox.run("hook install copilot --write").exits(0);
    let written: Value = sandbox.read(COPILOT).parse().unwrap();
    let updated = written["hooks"]["postToolUse"][1][shell].as_str().unwrap();
    assert!(updated.ends_with(" hook copilot --budget 4000") && !updated.starts_with("/old/"));
    assert_eq!(written["hooks"]["postToolUse"][2], Value::Null);
    sandbox.run("hook uninstall copilot").exits(0);
    assert_eq!(sandbox.read(COPILOT).parse::<Value>().unwrap(), file(json!([theirs])));
}

#[test]
fn other_settings_keep_their_order_and_spelling_and_come_back_byte_for_byte() {
    let sandbox = with_settings(OWN);
    install(&sandbox).exits(0).prints("backup");
    let text = sandbox.read(SETTINGS);
    assert!(text.starts_with("{\n    \"zoom\": 1.50,\n    \"hooks\": {\n"), "{text}");
    assert!(text.ends_with("    \"allow\": [\"b\", \"a\"]\n}\n"), "{text}");
    let hooks = &settings(&sandbox)["hooks"];
    assert_eq!(hooks["PostToolUse"][0]["hooks"][0]["command"], "fmt");
    assert_eq!(hooks["SessionStart"][0]["matcher"], "compact");
    let command = hooks["PostToolUse"][1]["hooks"][0]["command"].as_str().unwrap();
    assert!(command.ends_with(" hook claude"), "{command}");

    install(&sandbox).exits(0).prints("Nothing to change");
    assert_eq!(sandbox.read(BACKUP), OWN);
    sandbox.run("hook uninstall claude").exits(0);
    assert_eq!(sandbox.read(SETTINGS), OWN);
    assert!(!sandbox.path(BACKUP).exists());
}

#[test]
fn uninstalling_keeps_what_the_user_changed_since() {
    let sandbox = with_settings(OWN);
    install(&sandbox).exits(0);
    sandbox.write(SETTINGS, sandbox.read(SETTINGS).replace("1.50", "2"));
    sandbox.run("hook uninstall claude").exits(0);
    assert_eq!(settings(&sandbox), OWN.replace("1.50", "2").parse::<Value>().unwrap());
}

#[test]
fn an_entry_from_another_copy_is_updated_and_a_users_own_script_is_left_alone() {
    let theirs = json!({"command": "log-it compaudit hook claude"});
    let ours = json!({"command": "'/old place/compaudit' hook claude --budget 4000"});
    let sandbox =
        with_settings(&json!({"hooks": {"PreCompact": [{"hooks": [ours, theirs]}]}}).to_string());
    install(&sandbox).exits(0);
    let groups = &settings(&sandbox)["hooks"]["PreCompact"];
    let updated = groups[0]["hooks"][0]["command"].as_str().unwrap();
    assert!(updated.ends_with(" hook claude --budget 4000") && !updated.contains("old place"));
    assert_eq!(groups[1], Value::Null);
    sandbox.run("hook uninstall claude").exits(0);
    assert_eq!(settings(&sandbox), json!({"hooks": {"PreCompact": [{"hooks": [theirs]}]}}));
}

#[test]
fn settings_that_cannot_be_understood_are_refused() {
    for text in
        ["{\"a\": 1,}", "// note\n{}", "[]", "{\"hooks\": 3}", "{\"hooks\": {\"PreCompact\": {}}}"]
    {
        let sandbox = with_settings(text);
        install(&sandbox).exits(2).complains("settings.json: it");
        assert_eq!(sandbox.read(SETTINGS), text);
        assert!(!sandbox.path(BACKUP).exists());
    }
    with_settings("{").run("hook uninstall claude").exits(2).complains("not a JSON object");
}

#[test]
fn a_file_of_the_same_name_that_is_not_ours_is_kept_and_put_back() {
    let (sandbox, file) = (Sandbox::new(), ".pi/agent/extensions/compaudit.js");
    sandbox.write(file, "// mine");
    sandbox.run("hook uninstall pi").exits(0).prints("Nothing to change");
    sandbox.run("hook install pi --write").exits(0).prints("backup");
    sandbox.run("hook uninstall pi").exits(0);
    assert_eq!(sandbox.read(file), "// mine");
}

#[cfg(unix)]
#[test]
fn a_linked_settings_file_stays_linked_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let real = sandbox.write("dotfiles/claude.json", OWN).path("dotfiles/claude.json");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", sandbox.path(SETTINGS)).unwrap();
    install(&sandbox).exits(0);
    assert!(sandbox.path(SETTINGS).is_symlink());
    assert!(sandbox.read("dotfiles/claude.json").contains("hook claude"));
    for path in [real, sandbox.path(BACKUP)] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
