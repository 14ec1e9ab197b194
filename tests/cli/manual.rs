//! The README, the docs and the help stay true. `UPDATE_DOCS=1` rewrites what is generated.

use std::path::{Path, PathBuf};

use compaudit::Rule;
use compaudit::parsers::Harness;
use pulldown_cmark::{Event, Options, Parser, Tag};
use walkdir::WalkDir;

use crate::git::Repo;
use crate::sandbox::{Run, Sandbox};
use crate::story::Story;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The Markdown files under `docs`, and those at the root.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = WalkDir::new(root().join("docs")).into_iter().map(|own| own.unwrap().into_path());
    let docs = docs.filter(|path| path.extension() == Some("md".as_ref()));
    let pages =
        docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root().join(name)));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn read(name: &str) -> String {
    std::fs::read_to_string(root().join(name)).unwrap()
}

/// The target of each link and image.
fn links(page: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        _ => None,
    };
    Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(target).collect()
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> Vec<String> {
    let headings = Parser::new(page).into_offset_iter();
    let headings = headings.filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    let anchor = |heading: &str| {
        let words = heading.trim_matches(['#', ' ', '\n']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(|(_, range)| anchor(&page[range])).collect()
}

#[track_caller]
fn assert_current(path: &Path, expected: &str) {
    let is_current = || std::fs::read_to_string(path).is_ok_and(|text| text == expected);
    // Other tests read these files meanwhile, so one that is current is left alone.
    if std::env::var_os("UPDATE_DOCS").is_some() && !is_current() {
        std::fs::write(path, expected).unwrap();
    }
    assert!(is_current(), "{} is out of date; run the tests with UPDATE_DOCS=1", path.display());
}

/// What `compaudit ARGUMENTS [| head -n N]` prints.
fn output(sandbox: &Sandbox, command: &str) -> String {
    let (arguments, lines) = command
        .split_once(" | head -n ")
        .map_or((command, usize::MAX), |(own, n)| (own, n.parse().unwrap()));
    let run = sandbox.run(arguments);
    assert!(run.code < 2, "{command}: {run:?}");
    run.stdout.split_inclusive('\n').take(lines).collect()
}

#[test]
fn each_console_block_shows_what_its_command_prints() {
    const OPENING: &str = "```console\n$ compaudit ";
    let sandbox = Sandbox::with_testdata();
    for (path, page) in pages() {
        let mut parts = page.split(OPENING);
        let mut expected = parts.next().unwrap().to_owned();
        for part in parts {
            let (command, rest) =
                (part.lines().next().unwrap(), &part[part.find("\n```").unwrap() + 1..]);
            expected += &format!("{OPENING}{command}\n{}{rest}", output(&sandbox, command));
        }
        assert_current(&path, &expected);
    }
}

#[test]
fn the_commands_in_the_readme_run() {
    let (readme, sandbox) = (read("README.md"), Repo::of(Sandbox::with_testdata()).0);
    crate::sandbox::copy(&sandbox.path("testdata/claude"), &sandbox.path(".claude"));
    crate::sandbox::copy(&sandbox.path("testdata/pi"), &sandbox.path("transcripts"));
    crate::sandbox::copy(&sandbox.path("testdata/requests"), &sandbox.path("logs"));
    for side in ["before", "after"] {
        crate::sandbox::copy(&sandbox.path("testdata/pi"), &sandbox.path(side));
    }
    sandbox.write("before.json", "src/a.rs").write("after.json", "Done.");
    sandbox.write("run.jsonl", Story::with_id("run").user("Go.").compact("Done.").text());
    let here = Story::with_id("here").working_in(sandbox.path("src").to_str().unwrap());
    let here = here.user("Mind the flood.").compact("Done.");
    sandbox.write(".pi/agent/sessions/p/here.jsonl", here.text());
    let first = readme.split("cargo run -- ").nth(1).unwrap().split('#').next().unwrap();
    let report = sandbox.run(&format!("{first} --all")).exits(0).stdout;
    assert!(Harness::all().iter().all(|harness| report.contains(&format!("\n{harness} #"))));
    let commands: Vec<_> = readme
        .lines()
        .filter(|line| line.starts_with('|'))
        .flat_map(|row| row.split("`compaudit ").skip(1))
        .map(|rest| rest.split('`').next().unwrap())
        .collect();
    assert!(commands.len() > 5);
    commands.iter().for_each(|command| _ = sandbox.run(&command.replace('\'', "")).exits(0));
    assert!(read(".ci/run").contains("\ncargo test --workspace\n"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (path, page) in pages() {
        for link in links(&page).iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            let headings = || anchors(&std::fs::read_to_string(&target).unwrap());
            let is_heading = anchor.is_empty() || headings().contains(&anchor.into());
            assert!(is_heading, "{}: {link}", path.display());
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let listed = links(&read("README.md"));
    for (path, _) in pages().iter().filter(|(path, _)| path.parent().unwrap().ends_with("docs")) {
        let name = format!("docs/{}", path.file_name().unwrap().display());
        assert!(listed.contains(&name), "{name}");
    }
}

#[test]
fn every_harness_has_a_page_under_the_same_headings() {
    let listed = links(&read("docs/input.md"));
    let headings = [
        "Store",
        "Boundaries",
        "What survives",
        "Skills",
        "What cannot be known",
        "What was checked",
    ];
    for harness in Harness::all() {
        let name = format!("harnesses/{harness}.md");
        assert!(listed.contains(&name), "{name}");
        let page = read(&format!("docs/{name}"));
        let own: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_eq!(own, headings, "{name}");
    }
}

#[test]
fn the_help_and_the_readme_name_every_harness() {
    let help = Sandbox::new().run("--help").exits(0).stdout;
    for text in [help, read("README.md")] {
        let text = text.to_lowercase();
        let words: Vec<_> = text.split(|c: char| !c.is_alphabetic()).collect();
        Harness::all().iter().for_each(|own| assert!(words.contains(&own.name()), "{own}"));
    }
}

#[test]
fn every_column_is_documented() {
    let (page, sandbox) = (read("docs/output.md"), Sandbox::with_testdata());
    let classes = ["all", "path", "url", "uuid", "hash", "record", "ticket"];
    for flags in ["", "--by model"] {
        let rows = sandbox.run(&format!("scan testdata --format csv {flags}")).exits(0).stdout;
        for column in rows.lines().next().unwrap().split(',') {
            let name = match column.trim_start_matches("cited_").split_once('_') {
                Some((class, fate)) if classes.contains(&class) => format!("CLASS_{fate}"),
                _ => column.into(),
            };
            assert!(page.contains(&format!("`{name}`")), "{column}");
        }
    }
}

#[test]
fn the_words_of_the_measures_and_the_gaps_of_a_check_are_explained() {
    let sandbox = Sandbox::new();
    for (page, head) in [("docs/measures.md", "| Word |"), ("docs/output.md", "| Gap |")] {
        let page = read(page);
        let table = page[page.find(head).unwrap()..].split("\n\n").next().unwrap();
        for row in table.lines().skip(2) {
            let word = row.split('|').nth(1).unwrap().trim_matches([' ', '`']);
            sandbox.run(&format!("explain {word}")).exits(0).prints(&format!("{word} (word)"));
        }
    }
    sandbox.run("explain").prints("findable");
    sandbox.run("explain findible").exits(2).complains("did you mean `findable`?");
}

#[test]
fn a_word_is_explained_as_the_reports_print_it() {
    let sandbox = Sandbox::new();
    for (printed, topic) in [
        ("lost", "fate"),
        ("approximate", "fidelity"),
        ("CSSR", "cssr"),
        ("fetched again", "refetched-result"),
        ("damaged-id", "used-damaged-id"),
    ] {
        let explained = Run::of(&mut sandbox.command(&["explain", printed]), "").exits(0);
        explained.prints(&format!("{topic} ("));
    }
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for name in [
        "report",
        "check",
        "review",
        "trace",
        "compare",
        "threshold",
        "skills",
        "recover",
        "recall",
        "export",
    ] {
        let schema = Sandbox::new().run(&format!("schema {name}")).exits(0).stdout;
        assert_current(&root().join(format!("docs/schema/{name}.json")), &schema);
    }
}

#[test]
fn every_rule_is_documented_with_its_level_and_explained() {
    let (page, sandbox) = (read("docs/rules.md"), Sandbox::new());
    for rule in Rule::all() {
        assert!(page.contains(&format!("| `{rule}` | {} |", rule.level())), "{rule}");
        sandbox.run(&format!("explain {rule}")).exits(0).prints("What to do");
    }
    sandbox.run("explain truncated_ids").exits(2).complains("did you mean `truncated-id`?");
}

#[test]
fn every_command_has_an_example_a_manual_page_and_completions() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").exits(0).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !matches!(*name, "" | "help"))
        .collect();
    assert!(commands.len() >= 10, "{help}");
    let Run { stdout: completions, .. } = sandbox.run("completions bash").exits(0);
    sandbox.run("man --into pages").exits(0);
    sandbox.run("man").exits(0).prints(".TH compaudit 1").prints(r"\-\-fail\-on\-unknown");
    for command in commands {
        sandbox
            .run(&format!("{command} --help"))
            .exits(0)
            .prints("Example")
            .prints(&format!("  compaudit {command}"));
        assert!(
            completions.contains(command)
                && sandbox.path(&format!("pages/compaudit-{command}.1")).exists(),
            "{command}"
        );
    }
}
