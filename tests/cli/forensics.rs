//! `show`, `trace`, `diff` and `export`.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};
use crate::story::{ATOM, Story, UUID};

#[test]
fn show_tells_the_incident_and_the_decay() {
    let sandbox = Sandbox::with_testdata();
    for (name, arguments) in [
        ("incident", "60f3625b --in testdata"),
        ("decay", "testdata/pi --boundary 1"),
        ("opaque", "testdata/codex"),
        ("lost_paths", "testdata/grok --fate lost --class path"),
        ("summary", "testdata/claude --summary"),
    ] {
        insta::assert_snapshot!(
            format!("show_{name}"),
            sandbox.run(&format!("show {arguments}")).exits(0).stdout
        );
    }
}

#[test]
fn files_that_were_read_again_are_on_the_first_screen_even_with_no_finding() {
    let story = Story::new()
        .assistant("Reading")
        .read("src/pool.go", &"x".repeat(8000))
        .compact("Working on src/pool.go");
    let page = story.read("src/pool.go", &"x".repeat(8000)).save().run("show story.jsonl").stdout;
    let screen =
        page.lines().take(24).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let told = "no findings. The agent went on without the contents of 1 file (1 still named), and read 1 again (2.0k tokens; 0 is usual): pool.go.";
    assert!(screen.contains(told), "{page}");
}

#[test]
fn show_gives_the_digest_of_its_source() {
    let sandbox = Sandbox::new();
    sandbox.write("s.jsonl", "{\"type\":\"session\",\"id\":\"s\"}\n");
    let report = sandbox.run("show s.jsonl --format json").exits(0).json();
    assert_eq!(
        report["sessions"][0]["files"],
        json!([{"source": "s.jsonl", "sha256": "899d2a42040ba7bf27c9132346ae628aec67f5ee087d5bf5caa647a4947f900f"}])
    );
    sandbox.run("show s.jsonl").exits(0).prints("No boundary");
}

#[test]
fn an_id_that_two_conversations_share_is_ambiguous_and_latest_is_the_newer() {
    let sandbox = Sandbox::new();
    let longer = Story::with_id("twin").user("Hello").user("Again").compact("Older.").user("More");
    let newer = Story::with_id("twin").user("Hello").compact("Newer.");
    sandbox.write("s/old.jsonl", longer.text());
    sandbox.write("s/new.jsonl", newer.text().replace("2026-11", "2026-12"));
    sandbox.run("show twin --in s").exits(2).complains("old.jsonl").complains("new.jsonl");
    sandbox.run("show latest --in s").exits(0).prints("Newer.");
}

#[test]
fn a_session_is_named_by_its_id_a_unique_start_or_latest() {
    let sandbox = Sandbox::new();
    let text = |id: &str| Story::with_id(id).user("Hello").compact("Done.").text();
    sandbox
        .write(".pi/agent/sessions/p/new.jsonl", text("alpha-two").replace("2026-11", "2026-12"));
    sandbox.write(".pi/agent/sessions/p/old.jsonl", text("alpha-one"));
    sandbox.run("show alpha-o").exits(0).prints("pi session alpha-one");
    sandbox.run("show latest").exits(0).prints("pi session alpha-two");
    sandbox.run("show alpha").exits(2).complains("several sessions fit").complains("alpha-one");
    sandbox.run("show alhpa-two").exits(2).complains("did you mean `alpha-two`?");
    sandbox.run("show .pi/agent").exits(2).complains("holds several sessions");
    sandbox.run("show latest --boundary 2").exits(2).complains("the last is 1");
    sandbox.run("show latest --class pth").exits(2).complains("did you mean `path`?");
}

#[test]
fn latest_is_the_newest_session_near_the_working_directory_and_no_other_goes_to_an_agent() {
    let sandbox = Sandbox::new();
    let write = |id: &str, folder: &str, month: &str| {
        let cwd = sandbox.path(folder);
        let story =
            Story::with_id(id).working_in(cwd.to_str().unwrap()).user(&format!("Hello {id}"));
        let text = story.compact("Done.").text().replace("2026-11", month);
        sandbox.write(&format!(".pi/agent/sessions/p/{id}.jsonl"), text);
    };
    write("older", "work/oven/api", "2020-01");
    write("ours", "work/oven/api", "2020-02");
    (0..9).for_each(|number| write(&format!("other{number}"), "work/oven/api-two", "2020-03"));
    let run_in = |folder: &str, arguments: &str| {
        let folder = sandbox.path(&format!("{folder}/file")).with_file_name("");
        let arguments: Vec<_> = arguments.split(' ').collect();
        Run::of(sandbox.command(&arguments).current_dir(folder), "")
    };
    for folder in ["work/oven/api", "work/oven/api/src"] {
        run_in(folder, "recover latest").exits(0).prints("Hello ours");
        run_in(folder, "show latest").exits(0).prints("pi session ours");
    }
    run_in("work", "recover latest").exits(0).prints("Hello other");

    for command in ["recover latest", "recall latest --recent 1"] {
        run_in("shop", command).exits(2).complains("no session worked in").omits("Hello");
        run_in("shop", &format!("{command} --in ../.pi")).exits(0).prints("Hello other");
    }
    run_in("shop", "show latest").exits(0).prints("pi session other");
    run_in("shop", "export latest").exits(0).prints("Hello other");
}

#[test]
fn latest_reads_only_the_sessions_whose_file_times_allow_them_to_be_newest() {
    let sandbox = Sandbox::new();
    let write = |id: &str, records: &str, written: &str| {
        let name = format!("store/{id}.jsonl");
        sandbox.write(&name, Story::with_id(id).user("Hello").text().replace("2026-11", records));
        let written: jiff::Timestamp = format!("{written}-03T00:00Z").parse().unwrap();
        let file = std::fs::File::options().write(true).open(sandbox.path(&name)).unwrap();
        let since_1970 = std::time::Duration::from_secs(written.as_second() as u64);
        file.set_modified(std::time::UNIX_EPOCH + since_1970).unwrap();
    };
    write("copied", "2020-01", "2020-09");
    write("newest", "2020-06", "2020-06");
    // Its records would win if it were read.
    write("unread", "2020-12", "2020-03");
    sandbox.run("show latest --in store").exits(0).prints("pi session newest");
    // Records that are dated after their own file show that the file times cannot be trusted.
    write("copied", "2020-10", "2020-09");
    sandbox.run("show latest --in store").exits(0).prints("pi session unread");
}

#[test]
fn counts_only_leaves_no_transcript_text_in_show() {
    let run =
        Sandbox::with_testdata().run("show testdata/claude --counts-only").exits(0).prints("5/101");
    ["atom:", "evidence-ledger", "coastal", "/home/dev/atlas", "Carry on"]
        .into_iter()
        .fold(run, |run, text| run.omits(text));
}

#[test]
fn trace_completes_a_cut_id_and_tells_its_story() {
    insta::assert_snapshot!(
        "trace",
        Sandbox::with_testdata().run("trace atom:f6b7c841… testdata").exits(0).stdout
    );
}

#[test]
fn trace_takes_any_form_of_an_identifier_or_a_phrase() {
    let twin = "atom:f6b7c8410000ad7e9b3c5f2816e0d9ab";
    let sandbox = Story::new()
        .user(&format!("{ATOM} {twin} {UUID} /srv/db/pool.go on Tuesdays"))
        .compact("Done.")
        .save();
    let candidates = |text: &str| {
        sandbox.run(&format!("trace {text} story.jsonl --format json")).json()["candidates"].clone()
    };
    for (text, whole) in [
        (ATOM, ATOM),
        ("atom:f6b7c8413", ATOM),
        ("9C41D7E2...", UUID),
        ("9c41…07f5", UUID),
        ("2026-01-22-9c41d7e2...", UUID),
        ("pool.go", "/srv/db/pool.go"),
        ("/srv/…/pool.go", "/srv/db/pool.go"),
        ("Tuesdays", "Tuesdays"),
    ] {
        assert_eq!(candidates(text), json!([whole]), "{text}");
    }
    assert_eq!(candidates("atom:f6b7c841…"), json!([twin, ATOM]));
    sandbox.run("trace atom:0badc0de… story.jsonl").exits(1).prints("Nothing in 1 session fits");
    sandbox.run("trace pool.go missing").exits(2);
}

#[test]
fn trace_finds_a_phrase_in_brackets() {
    let sandbox = Story::new().user("It is [draft] for now").compact("Done.").save();
    sandbox.run("trace [draft] story.jsonl").exits(0);
}

#[test]
fn trace_names_all_that_fit_even_if_it_follows_only_some() {
    let listing: String = (0..80).map(|number| format!("src/m{number}/mod.rs\n")).collect();
    let sandbox = Story::new().user("Look").shell("find", &listing).compact("Done.").save();
    sandbox.run("trace mod.rs story.jsonl").prints("80 identifiers fit").prints("follow 30 of");
}

#[test]
fn trace_gives_the_original_of_a_miscopied_id() {
    let altered = UUID.replace("07f5", "07a5");
    let trace = Story::new()
        .user(UUID)
        .compact(&altered)
        .save()
        .run(&format!("trace {altered} . --format json"))
        .json();
    assert_eq!(trace["candidates"], json!([altered, UUID]));
}

#[test]
fn trace_tells_a_later_use_from_a_reacquisition() {
    let story = Story::new()
        .shell("ls", "docs/a.md")
        .compact("See docs/a.md")
        .assistant("docs/a.md")
        .compact("Done.");
    let trace = story
        .assistant("Hm")
        .shell("ls", "docs/a.md")
        .save()
        .run("trace docs/a.md story.jsonl --format json")
        .json();
    let told = |event: &Value| {
        format!("{} {} {}", event["location"]["line"], event["event"], event["fate"])
            .replace('"', "")
    };
    let events: Vec<_> =
        trace["matches"][0]["events"].as_array().unwrap().iter().map(told).collect();
    assert_eq!(
        events,
        ["3 first null", "4 boundary kept", "5 used null", "6 boundary lost", "9 reacquired null"]
    );
}

#[test]
fn diff_audits_two_texts_and_locates_findings_by_line() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "before.txt",
        format!("Old cut 5d20c7b1… stays\nEvidence {ATOM}\nSee src/a.rs and src/b.rs\n"),
    );
    sandbox.write("after.txt", "Old cut 5d20c7b1… stays\nIn src/a.rs.\nEvidence atom:f6b7c841…\n");
    insta::assert_snapshot!("diff", sandbox.run("diff before.txt after.txt").exits(0).stdout);
    let findings = &sandbox.run("diff before.txt after.txt --format json").json()["sessions"][0]["boundaries"]
        [0]["findings"];
    assert_eq!(
        (findings.as_array().unwrap().len(), &findings[0]["location"]["line"]),
        (1, &json!(3))
    );
    sandbox.run("diff before.txt missing").exits(2).complains("missing");
}

#[test]
fn a_cut_id_is_an_error_also_where_its_stem_stands_bare_in_an_earlier_part_of_the_summary() {
    let sandbox = Sandbox::new();
    let kept = "The importer must keep the shared helper as it is.";
    sandbox.write("before.txt", format!("Job {UUID} is stale.\n{kept}\n"));
    sandbox.write("after.txt", format!("We saw job 9c41d7e2.\n{kept}\nDelete 9c41d7e2... next.\n"));
    sandbox.run("diff before.txt after.txt").prints("error[truncated-id]").omits("bare-prefix");
}

#[test]
fn diff_reads_request_bodies_of_different_shapes() {
    let sandbox = Sandbox::new();
    let before = json!({"messages": [{"role": "user", "content": "Go"}, {"role": "tool", "tool_call_id": "1", "content": UUID}]});
    let after = json!({"system": "Be brief.", "messages": [{"role": "user", "content": [{"type": "text", "text": "Job 9c41d7e2..."}]}]});
    sandbox.write("before.json", before.to_string());
    sandbox.pipe("diff before.json - --fate truncated", after.to_string()).exits(0).prints(UUID);
}

#[test]
fn export_gives_the_same_lines_for_every_harness() {
    let story = Story::new()
        .user("Fix it")
        .read("src/a.rs", "fn a() {}")
        .compact("Fixing src/a.rs")
        .user("Go on");
    insta::assert_snapshot!("export", story.save().run("export story.jsonl").exits(0).stdout);
    let sandbox = Sandbox::with_testdata();
    for harness in compaudit::parsers::Harness::all() {
        let lines = sandbox.run(&format!("export testdata/{harness}")).exits(0).stdout;
        let lines: Vec<Value> =
            lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let ids: Vec<_> = lines
            .iter()
            .filter(|line| line["type"] == "entry")
            .map(|line| line["id"].as_u64().unwrap())
            .collect();
        let runs = lines.last().unwrap()["before"].as_array().unwrap();
        assert_eq!(lines[0]["harness"], harness.name());
        assert!(
            runs.iter()
                .flat_map(|run| run[0].as_u64().unwrap()..=run[1].as_u64().unwrap())
                .all(|id| ids.contains(&id))
        );
    }
}
