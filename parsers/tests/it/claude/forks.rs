//! Sub-agents that continue their parent's history.

use compaudit_parsers::{Depth, Fidelity, Harness, Previous, Role, Session, discover};
use serde_json::json;

use super::log::{Log, followed};
use crate::scratch::{Scratch, read, texts, texts_where, windows};

const PARENT: &str = "3f2c8d10-77aa-4e5b-9c01-5d6e7f8091a2";
const PROJECT: &str = ".claude/projects/-home-dev-app";

fn parent() -> Log {
    Log::new().all(json!({"sessionId": PARENT}))
}

/// A fork that leaves its parent after that row.
fn fork(agent: &str, row: &str) -> Log {
    let reference =
        json!({"type": "fork-context-ref", "parentSessionId": PARENT, "parentLastUuid": row});
    parent().all(json!({"isSidechain": true, "agentId": agent})).line(reference)
}

fn fork_path(number: usize) -> String {
    format!("{PROJECT}/{PARENT}/subagents/agent-{number}.jsonl")
}

fn store(parent: &Log, forks: &[Log]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_lines(&format!("{PROJECT}/{PARENT}.jsonl"), &parent.lines);
    for (number, fork) in forks.iter().enumerate() {
        scratch.write_lines(&fork_path(number), &fork.lines);
    }
    scratch
}

/// The fork, as it is read when only its own file is named.
fn alone(parent: &Log, fork: Log) -> Session {
    let scratch = store(parent, &[fork]);
    let (mut sessions, problems) = read(&scratch.path(&fork_path(0)), Depth::Boundaries);
    assert_eq!((sessions.len(), problems), (1, vec![]));
    sessions.remove(0)
}

#[test]
fn a_fork_has_its_parents_context_up_to_the_row_that_it_names() {
    let parent = parent().user("ask").reply("shared").user("later").reply("unshared");
    let session = alone(&parent, fork("a", "shared").user("task").reply("own").compact("gist"));
    assert_eq!(windows(&session, 0).0, ["ask", "shared", "task", "own"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
    assert_eq!((&*session.id, session.parent.as_deref()), ("agent-0", Some(PARENT)));
}

#[test]
fn a_fork_inherits_the_boundaries_on_its_branch_and_follows_the_last() {
    let parent = parent().user("one").reply("undone").compact("abandoned").under("one");
    let parent = parent.reply("r1").tokens(5).compact("first").user("two").reply("r2").tokens(6);
    let parent = parent.compact("unshared");
    let session = alone(&parent, fork("a", "r2").user("task").reply("r3").tokens(7).compact("own"));
    let [inherited, own] = &session.boundaries[..] else { panic!("{:?}", session.boundaries) };
    assert_eq!((inherited.inherited, own.inherited), (true, false));
    assert_eq!((own.previous, session.head), (Previous::Boundary(0), Some(1)));
    assert_eq!(followed(&session, 0), [["two", "r2", "task", "r3"]]);
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(5, None), (6, Some(0)), (7, Some(0))]);
}

#[test]
fn a_forks_compaction_can_keep_its_parents_rows() {
    let parent = parent().user("ask").reply("shared");
    let fork = fork("a", "shared").user("task").boundary("b").keeping("gist", &["shared", "task"]);
    assert_eq!(windows(&alone(&parent, fork.summary("gist")), 0).1, ["gist", "shared", "task"]);
}

#[test]
fn a_fork_does_not_see_what_its_parent_had_cleared() {
    let cleared = json!({"subtype": "microcompact_boundary", "microcompactMetadata": {"compactedToolIds": ["c"]}});
    let parent = parent().call("c").result("c", "out").row("system", "m").with(cleared).reply("r");
    let session = alone(&parent, fork("a", "r").user("task").compact("gist"));
    assert_eq!(windows(&session, 1).0, ["run: c", "r", "task"]);
}

#[test]
fn a_fork_whose_start_is_not_on_disk_is_partial() {
    let orphan = fork("a", "gone").user("task").compact("gist");
    for session in [orphan.read(), alone(&parent().user("ask"), orphan.clone())] {
        let boundary = &session.boundaries[0];
        assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
        assert_eq!(boundary.previous, Previous::Unknown);
        assert_eq!(windows(&session, 0).0, ["task"]);
    }
}

#[test]
fn only_the_directive_of_a_forks_first_message_is_a_request() {
    let orders = "<fork-boilerplate>\nDo not chat.\n</fork-boilerplate>\n\nYour directive: Count.";
    let session = fork("a", "gone").user(orders).read();
    assert_eq!(texts_where(&session, &session.live, |role| *role == Role::User), ["Count."]);
}

#[test]
fn a_parent_and_its_forks_are_read_once_and_give_what_each_would_alone() {
    let parent = parent().user("one").reply("r1").compact("first").user("two").reply("r2");
    let forks = [fork("a", "r1").user("early").compact("own"), fork("b", "r2").user("late")];
    let scratch = store(&parent, &forks);
    let found = discover(&[scratch.path(PROJECT)], &Harness::all());
    let [family] = &found.families()[..] else { panic!() };
    let holder = &family.read(Depth::Full).sessions[0];
    assert_eq!(holder.entries.len(), 8);
    for member in holder.members() {
        let alone = &found.sessions[family.place_of(&member)].read(Depth::Full).sessions[0];
        assert_eq!((&member.about.id, member.length()), (&alone.id, alone.entries.len()));
        assert_eq!(member.files(), alone.files());
        assert_eq!(texts(holder, &member.about.live), texts(alone, &alone.live));
        for &position in &member.boundaries {
            assert_eq!(windows(holder, position), windows(alone, member.number(position) - 1));
        }
    }
}

#[test]
fn a_fork_and_its_parent_are_told_apart_in_one_file() {
    let parent = parent().user("ask").reply("shared").text();
    let fork = fork("a", "shared").user("task").compact("gist").text();
    for joined in [[&*parent, &*fork], [&*fork, &*parent]] {
        let scratch = Scratch::new();
        scratch.write("all.jsonl", joined.concat());
        let sessions = scratch.sessions();
        let fork = sessions.iter().find(|session| session.id == "agent-a").unwrap();
        assert_eq!(windows(fork, 0).0, ["ask", "shared", "task"]);
    }
}
