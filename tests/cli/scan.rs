//! `compaudit scan`.

use crate::sandbox::{Run, Sandbox};
use crate::story::{ATOM, Story};

#[test]
fn the_reconstructed_incident_has_its_published_figures() {
    let report = Sandbox::with_testdata().run("scan testdata/claude --format json").exits(0).json();
    let boundaries = report["sessions"][0]["boundaries"].as_array().unwrap();
    let [boundary] = &boundaries[..] else { panic!("talk of compaction made a boundary") };
    let kept = |class: &str| {
        ["kept", "before"].map(|count| boundary["survival"][class][count].as_u64().unwrap())
    };
    assert_eq!([kept("path"), kept("url"), kept("record")], [[5, 101], [1, 44], [0, 31]]);
    assert_eq!(boundary["survival"]["record"]["truncated"], 5);
    assert_eq!([&boundary["tokens_before"], &boundary["tokens_after"]], [652_664, 20_421]);
    assert_eq!(boundary["trigger"], "manual");
}

fn ids(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let report = sandbox.run(&format!("scan --format json {arguments}")).json();
    report["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|session| session["id"].as_str().unwrap().to_owned())
        .collect()
}

fn compacted(id: &str) -> String {
    Story::with_id(id).user("See docs/a.md").compact("Done.").text()
}

#[test]
fn the_table_shows_every_harness_within_eighty_columns() {
    let sandbox = Sandbox::with_testdata();
    let table = sandbox.run("scan testdata").exits(0).stdout;
    assert!(
        table.lines().all(|line| line.chars().count() <= 80 || line.contains("testdata/")),
        "{table}"
    );
    insta::assert_snapshot!("table", table);
    insta::assert_snapshot!(
        "cited_by_harness",
        sandbox.run("scan testdata --cited --by harness").stdout
    );
}

#[test]
fn many_boundaries_are_cut_to_the_worst_unless_all_are_asked_for() {
    let story = (0..40).fold(Story::new(), |story, _| story.user("More").compact("Fine."));
    let sandbox = story.user(ATOM).compact("atom:f6b7c841…").user("More").compact("Fine.").save();
    let table = sandbox.run("scan story.jsonl").prints("--all lists 27 more").stdout;
    let first = table.lines().find(|line| line.starts_with("pi #"));
    assert!(first.unwrap().starts_with("pi #41 "), "{table}");
    assert_eq!(sandbox.run("scan story.jsonl --all").stdout.matches("\npi #").count(), 42);
}

#[test]
fn a_cut_id_that_was_used_ranks_above_more_that_were_not() {
    let story = Story::new()
        .user(ATOM)
        .compact("atom:d13d4244… atom:93f38421…")
        .user("On")
        .compact("atom:f6b7c841…");
    story.shell("open atom:f6b7c841", "").save().run("scan story.jsonl").prints("--boundary 2");
}

#[test]
fn with_no_path_the_default_stores_and_their_overrides_are_read() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".pi/agent/sessions/p/a.jsonl", compacted("usual"))
        .write("moved/sessions/p/a.jsonl", compacted("moved"));
    assert_eq!(ids(&sandbox, ""), ["usual"]);
    let mut command = sandbox.command(&["scan", "--format", "json"]);
    assert_eq!(
        Run::of(command.env("PI_CODING_AGENT_DIR", sandbox.path("moved")), "").json()["sessions"]
            [0]["id"],
        "moved"
    );
}

#[test]
fn a_path_that_does_not_exist_is_one_error() {
    for command in ["scan", "check", "trace x", "show", "compare testdata/pi"] {
        let run = Sandbox::with_testdata().run(&format!("{command} no/such")).exits(2);
        assert_eq!(run.complains("no/such").stderr.lines().count(), 1, "{command}");
    }
}

#[test]
fn filters_that_leave_no_session_are_named() {
    let sandbox = Sandbox::with_testdata();
    let told = "no session found with --harness pi --project mill";
    sandbox.run("scan testdata --harness pi --project mill").exits(2).complains(told);
    sandbox.write("note.md", "Fine.");
    sandbox.run("check testdata --harness pi --project mill --text note.md").complains(told);
}

#[test]
fn the_command_to_open_a_boundary_tells_its_session_from_one_that_has_none() {
    let sandbox = Sandbox::new();
    sandbox.write("two/a.jsonl", Story::with_id("019a3f00-a").user("Go").compact("Gone.").text());
    sandbox.write("two/b.jsonl", Story::with_id("019a3f00-b").user("Go").text());
    let command = "show 019a3f00-a --boundary 1 --in two";
    sandbox.run("scan two").prints(command);
    sandbox.run(command).exits(0);
}

#[test]
fn with_no_session_it_says_where_it_looked() {
    let run = Sandbox::new().run("scan").exits(2).complains("no session found");
    for store in [".claude", ".codex", ".fx", ".grok", ".mirror", "opencode", ".pi"] {
        assert!(run.stderr.contains(store), "{}", run.stderr);
    }
}

#[test]
fn a_bad_path_is_named_and_the_rest_is_still_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", compacted("sound")).write("notes.txt", "Hello");
    sandbox
        .run("scan a.jsonl missing notes.txt")
        .exits(2)
        .prints("1 compaction in 1 session")
        .complains(&format!("missing: {}", sandbox.path("missing").metadata().unwrap_err()))
        .complains("notes.txt: not a session store");
    sandbox.run("scan .").exits(0).prints("1 other file passed over");
}

#[test]
fn sessions_are_narrowed_by_harness_time_and_project() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s/old.jsonl",
        compacted("old")
            .replace("2026-11-02", "2026-10-01")
            .replace("/home/dev/app", "/srv/shop/api"),
    );
    sandbox.write("s/new.jsonl", compacted("new"));
    assert_eq!(ids(&sandbox, "s --since 2026-11-01"), ["new"]);
    assert_eq!(ids(&sandbox, "s --since 36500d"), ["new", "old"]);
    assert_eq!(ids(&sandbox, "s --until 2026-10-01"), ["old"]);
    assert_eq!(ids(&sandbox, "s --since 2026-11-02 --until 2026-11-02"), ["new"]);
    assert_eq!(ids(&sandbox, "s --until 2026-11-02T08:00Z"), ["old"]);
    assert_eq!(ids(&sandbox, "s --project /srv/shop"), ["old"]);
    assert_eq!(ids(&sandbox, "s --project app"), ["new"]);
    assert_eq!(ids(&sandbox, "s --harness grok,pi").len(), 2);
    sandbox.run("scan s --project /srv/sho").exits(2).complains("with --project /srv/sho");
    sandbox.run("scan s --harness grok").exits(2);
    sandbox.run("scan s --since lately").exits(2).complains("use a date");
}

#[test]
fn paths_can_come_from_a_list_and_a_session_from_stdin() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a b.jsonl", compacted("a"))
        .write("c.jsonl", compacted("c"))
        .write("list", "a b.jsonl\r\n\r\n  \r\n");
    assert_eq!(ids(&sandbox, "--files-from list"), ["a"]);
    sandbox.pipe("scan --files-from -", "a b.jsonl\0c.jsonl\0").exits(0).prints("2 compactions");
    sandbox.pipe("scan -", compacted("piped")).exits(0).prints("piped");
    sandbox.pipe("scan -", "").exits(2).complains("-: not a session store: it is empty");
}

#[test]
fn a_copied_boundary_counts_once_and_is_used_if_it_was_used_after_any_copy() {
    let parent = || Story::new().user(ATOM).compact("atom:f6b7c841…");
    let header = r#"{"type":"session","version":3,"id":"fork","timestamp":"2026-11-03T00:00:00Z","parentSession":"z.jsonl"}"#;
    let fork = parent().shell("open atom:f6b7c841", "").text();
    let sandbox = Sandbox::new();
    sandbox
        .write("s/z.jsonl", parent().text())
        .write("s/a.jsonl", format!("{header}\n{}", fork.split_once('\n').unwrap().1));
    let report = sandbox.run("scan s --format json").json();
    assert_eq!([&report["totals"]["sessions"], &report["totals"]["boundaries"]], [2, 1]);
    assert_eq!(report["sessions"][0]["id"], "story");
    assert_eq!(
        report["sessions"][0]["boundaries"][0]["findings"][0]["used_at"]["source"],
        "s/a.jsonl"
    );
    assert_eq!(ids(&sandbox, "s/a.jsonl"), ["fork"]);
}

#[test]
fn sessions_that_were_scripted_alike_are_not_copies_but_a_backup_is() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.jsonl", compacted("a"))
        .write("b.jsonl", compacted("b"))
        .write("backup/b.jsonl", compacted("b"));
    assert_eq!(ids(&sandbox, "."), ["a", "b"]);
}

#[test]
fn groups_pool_their_boundaries_with_before_counts() {
    let groups = &Sandbox::with_testdata()
        .run("scan testdata/pi --by generation --format json")
        .json()["groups"];
    assert_eq!([0, 1, 2].map(|index| groups[index]["name"].clone()), ["1", "2", "3"]);
    assert_eq!(groups[1]["totals"]["survival"]["path"]["before"], 12);
    assert_eq!(
        (groups[0]["auto_tokens"].is_null(), &groups[1]["auto_tokens"]["count"]),
        (true, &1.into())
    );
}

#[test]
fn colour_follows_the_usual_conventions() {
    let sandbox = Sandbox::with_testdata();
    let coloured = |flags: &[&str], variable: &str| {
        let mut command = sandbox.command(&[&["scan", "testdata"], flags].concat());
        Run::of(command.env(variable, "1"), "").stdout.contains('\x1b')
    };
    assert!(!coloured(&[], "UNRELATED") && coloured(&[], "CLICOLOR_FORCE"));
    assert!(
        coloured(&["--color", "always"], "NO_COLOR")
            && !coloured(&["--color", "never"], "CLICOLOR_FORCE")
    );
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::with_testdata();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        sandbox.command(&["scan", "testdata", "--format", "json"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}
