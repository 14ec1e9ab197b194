//! `scan --by`.

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::story::{CWD, Story};

/// Each group's name and how many sessions it has.
fn groups(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let report = sandbox.run(&format!("scan {arguments} --format json")).exits(0).json();
    let group =
        |own: &Value| format!("{} {}", own["name"].as_str().unwrap(), own["totals"]["sessions"]);
    report["groups"].as_array().unwrap().iter().map(group).collect()
}

fn session(id: &str) -> String {
    Story::with_id(id).user("src/a.rs").compact("Nothing").text()
}

#[test]
fn a_project_has_the_worktrees_that_its_path_gives_away() {
    let sandbox = Sandbox::new();
    let folders = [
        "/srv/app",
        "/srv/app/.claude/worktrees/calm-otter",
        "/srv/app/.worktrees/fix/login",
        "/srv/app.worktrees/spike",
        "/srv/apple",
        r"C:\\dev\\site",
        r"C:\\dev\\site\\.claude\\worktrees\\one",
        "/home/dev/.codex/worktrees/1f2e/shop",
        "/home/dev/.codex/worktrees/77ab/shop/web",
        "/home/dev/conductor/workspaces/shop/oslo",
        "/home/dev/conductor/workspaces/shop/lima",
    ];
    for (number, folder) in folders.iter().enumerate() {
        sandbox.write(
            &format!("s/{number}.jsonl"),
            session(&format!("s{number}")).replace(CWD, folder),
        );
    }
    let expected = [
        "/home/dev/.codex/worktrees/*/shop 2",
        "/home/dev/conductor/workspaces/shop 2",
        "/srv/app 4",
        "/srv/apple 1",
        r"C:\dev\site 2",
    ];
    assert_eq!(groups(&sandbox, "s --by project"), expected);
}

#[test]
fn a_source_is_a_path_that_was_named_or_an_entry_of_the_only_one() {
    let sandbox = Sandbox::new();
    for name in ["runs/a/x/one", "runs/a/two", "runs/ab/three"] {
        sandbox.write(&format!("{name}.jsonl"), session(name));
    }
    assert_eq!(groups(&sandbox, "runs/a/ runs/ab --by source"), ["runs/a 2", "runs/ab 1"]);
    assert_eq!(groups(&sandbox, "runs --by source"), ["runs/a 2", "runs/ab 1"]);
}
