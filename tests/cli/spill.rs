//! A long session keeps its text in a temporary file. Nothing may pass if that cannot be read, or if
//! git fails in mid-audit.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::sandbox::{Run, Sandbox};
use crate::story::{SHA, Story};

const CAUSE: &str = "its text could not be read back from a temporary file";

/// A stand-in for git that empties its caller's temporary files, so that they fail in mid-audit.
const GIT: &str = r#"#!/bin/sh
while read -r name; do
  for file in /proc/$PPID/fd/*; do
    case $(readlink "$file") in "$TMPDIR"/*) : > "$file" ;; esac
  done
  echo "$name missing"
done
"#;

/// Runs the command on a session whose cut hash makes the audit ask git.
fn run(arguments: &str, event: &str) -> (Sandbox, Run) {
    let story = Story::new().user(&format!("Revert {SHA}")).compact("Reverting 4be91f07…");
    let sandbox = story
        .shell("cat short.log", &" ".repeat(100 << 10))
        .shell("git revert 4be91f07", "Done.")
        .shell("cat long.log", &" ".repeat(9 << 20))
        .save();
    sandbox.write("compaudit.toml", "repo = '.'").write("bin/git", GIT).write("tmp/keep", "");
    std::fs::set_permissions(sandbox.path("bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.command(&arguments.split(' ').collect::<Vec<_>>());
    command.env("PATH", format!("{}:{}", sandbox.path("bin").display(), env!("PATH")));
    command.env("TMPDIR", sandbox.path("tmp").canonicalize().unwrap());
    let transcript = sandbox.path("story.jsonl");
    let payload =
        json!({"session_id": "story", "transcript_path": transcript, "hook_event_name": event});
    let run = Run::of(&mut command, payload.to_string());
    (sandbox, run)
}

#[test]
fn a_failed_read_fails_the_commands_that_audit() {
    for command in ["scan", "show", "trace 4be91f07"] {
        run(&format!("{command} story.jsonl"), "").1.exits(2).complains(CAUSE).omits(SHA);
    }
}

#[test]
fn a_failed_read_leaves_no_ledger_and_no_brief() {
    let (sandbox, run) = run("recover story.jsonl --ledger ids.txt", "");
    run.exits(2).complains(CAUSE).omits("Recovery brief");
    assert!(!sandbox.path("ids.txt").exists());
}

#[test]
fn after_a_failed_read_the_hook_says_why_and_adds_nothing() {
    for event in ["session_before_compact", "session_compact"] {
        let (sandbox, run) = run("hook pi", event);
        assert_eq!(run.exits(0).complains(CAUSE).stdout, "");
        let files = walkdir::WalkDir::new(sandbox.path(".local")).into_iter().flatten();
        assert!(files.into_iter().all(|file| file.file_name() != "ledger.txt"));
    }
}

#[test]
fn a_failure_of_git_is_not_taken_for_no_object() {
    let sandbox = Story::new().user("Revert it.").compact("Reverting 4be91f07…").save();
    sandbox.write("bin/git", "#!/bin/sh\n");
    std::fs::set_permissions(sandbox.path("bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.command(&["check", "story.jsonl", "--repo", "."]);
    command.env("PATH", format!("{}:{}", sandbox.path("bin").display(), env!("PATH")));
    Run::of(&mut command, "").exits(2).complains("git could not say").omits("nothing known fits");
}
