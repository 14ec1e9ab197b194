//! A command that a report prints opens the boundary that it stands under.

use regex::Regex;
use serde_json::Value;

use crate::git::Repo;
use crate::sandbox::{Run, Sandbox};
use crate::story::{ATOM, Story};

/// The commands in a report for a terminal, or on a page.
fn commands(report: &str) -> Vec<String> {
    let command =
        Regex::new(r#"(?m)(?:^ *|<code class="command">)compaudit ([a-z][^<\n]*)"#).unwrap();
    command.captures_iter(report).map(|found| found[1].replace("&#39;", "'")).collect()
}

/// Runs a command whose words may be in single quotes.
fn run(sandbox: &Sandbox, command: &str) -> Run {
    let word = Regex::new("'[^']*'|[^ ]+").unwrap();
    let words: Vec<_> =
        word.find_iter(command).map(|word| word.as_str().trim_matches('\'')).collect();
    Run::of(&mut sandbox.command(&words), "")
}

/// Where the boundary is recorded that a `show` command opens.
fn opened(sandbox: &Sandbox, command: &str) -> Value {
    let report = run(sandbox, &format!("{command} --format json")).exits(0).json();
    report["sessions"][0]["boundaries"][0]["location"].clone()
}

/// Checks the commands of `scan`, its page and `review` for those sources.
#[track_caller]
fn assert_followable(sandbox: &Sandbox, sources: &str) {
    let review = run(sandbox, &format!("review {sources} --top 99 --format json")).exits(0).json();
    let ranked: Vec<_> =
        review["stories"].as_array().unwrap().iter().map(|told| told["location"].clone()).collect();
    for report in ["review --top 99", "scan", "scan --format html"] {
        let printed = commands(&run(sandbox, &format!("{report} {sources}")).exits(0).stdout);
        let (shows, others): (Vec<_>, Vec<_>) = printed.iter().partition(|command| {
            command.starts_with("show ") && !command.ends_with("--format html")
        });
        let places: Vec<_> = shows.iter().map(|command| opened(sandbox, command)).collect();
        let in_order =
            if report.starts_with("review") { ranked.len() } else { places.len().min(3) };
        assert!(in_order > 0, "{report} {sources} prints no command");
        assert_eq!(places[..in_order], ranked[..in_order], "{report} {sources}: {shows:?}");
        for command in others {
            // `recall` exits 1 where the dropped text is not on disk.
            let most = i32::from(command.starts_with("recall "));
            assert!(run(sandbox, command).code <= most, "{command}");
        }
    }
}

fn damaged(id: &str) -> Story {
    Story::with_id(id).user(ATOM).compact("It is atom:f6b7c841…")
}

/// Another conversation under the same id, and a longer one, which `show` would take for the session.
fn namesake(id: &str) -> String {
    let story = (0..5).fold(Story::with_id(id), |story, _| story.user("Other work"));
    story.user(ATOM).compact("Also atom:f6b7c841…").user("More").text()
}

#[test]
fn the_commands_for_every_harness_open_their_boundaries() {
    assert_followable(&Sandbox::with_testdata(), "testdata");
}

#[test]
fn files_that_share_a_session_id_are_told_apart() {
    let sandbox = Sandbox::new();
    for folder in ["my runs", ".pi/agent/sessions/p"] {
        sandbox.write(&format!("{folder}/a.jsonl"), damaged("twin").text());
        sandbox.write(&format!("{folder}/b.jsonl"), namesake("twin"));
    }
    assert_followable(&sandbox, "'my runs'");
    assert_followable(&sandbox, "'my runs' --exclude b.jsonl");
    let default_stores = commands(&sandbox.run("scan").stdout);
    assert_ne!(opened(&sandbox, &default_stores[0]), opened(&sandbox, &default_stores[1]));
}

#[test]
fn files_that_share_a_session_id_are_told_apart_also_in_a_commit() {
    let sandbox = Sandbox::new();
    sandbox.write("my runs/a.jsonl", damaged("twin").text());
    sandbox.write("my runs/b.jsonl", namesake("twin"));
    let repo = Repo::of(sandbox);
    repo.git("add .");
    repo.git("commit -qm runs");
    assert_followable(&repo.0, "--git 'HEAD:my runs'");
}

#[test]
fn an_id_that_would_be_taken_for_something_else_is_not_used() {
    for id in ["latest", "--all", "a/b", "runs"] {
        let sandbox = Sandbox::new();
        sandbox.write("runs/a.jsonl", damaged(id).text()).write("runs/b.jsonl", namesake("other"));
        assert_followable(&sandbox, "runs");
    }
}

#[test]
fn there_is_no_command_where_it_would_need_a_path_that_is_left_out() {
    let sandbox = damaged("story").save();
    let run = sandbox
        .run("scan story.jsonl --counts-only")
        .prints("session story, boundary 1, in store-1");
    assert_eq!(commands(&run.stdout), [""; 0]);
}

#[test]
fn errors_beyond_the_first_few_get_one_line_and_a_command() {
    let sandbox = Sandbox::new();
    for id in ["a", "b", "c", "d", "e"] {
        sandbox.write(&format!("runs/{id}.jsonl"), damaged(id).text());
    }
    let run =
        sandbox.run("scan runs").prints("Also 2 errors in 2 other boundaries (truncated-id):");
    let printed = commands(&run.omits("  4. ").stdout);
    assert_eq!(printed[3..], ["show d --boundary 1 --in runs", "review runs"]);
}
