//! The README, the docs and the help stay true. `UPDATE_DOCS=1` rewrites what is generated.

use std::path::{Path, PathBuf};

use compaudit::Rule;

use crate::sandbox::{Run, Sandbox};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.is_file()).chain([root().join("README.md")]);
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[track_caller]
fn assert_current(path: &Path, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, expected).unwrap();
    }
    let current = std::fs::read_to_string(path).is_ok_and(|text| text == expected);
    assert!(current, "{} is out of date; run the tests with UPDATE_DOCS=1", path.display());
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
    let (readme, sandbox) =
        (std::fs::read_to_string(root().join("README.md")).unwrap(), Sandbox::with_testdata());
    crate::sandbox::copy(&sandbox.path("testdata/claude"), &sandbox.path(".claude"));
    crate::sandbox::copy(&sandbox.path("testdata/pi"), &sandbox.path("transcripts"));
    for side in ["before", "after"] {
        crate::sandbox::copy(&sandbox.path("testdata/pi"), &sandbox.path(side));
    }
    sandbox.write("before.json", "src/a.rs").write("after.json", "Done.");
    let first = readme.split("cargo run -- ").nth(1).unwrap().split('#').next().unwrap();
    let report = sandbox.run(&format!("{first} --all")).exits(0).stdout;
    assert!(
        compaudit::parsers::Harness::all()
            .iter()
            .all(|harness| report.contains(&format!("\n{harness} #")))
    );
    let commands: Vec<_> =
        readme.split("| `compaudit ").skip(1).map(|rest| rest.split('`').next().unwrap()).collect();
    assert!(commands.len() > 5);
    commands.iter().for_each(|command| _ = sandbox.run(&command.replace('\'', "")).exits(0));
    assert!(
        std::fs::read_to_string(root().join(".ci/run"))
            .unwrap()
            .contains("\ncargo test --workspace\n")
    );
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.parent().unwrap().join(target).exists(), "{}: {target}", path.display());
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "{name}");
    }
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for name in ["report", "check", "trace", "compare", "skills", "recover", "recall", "export"] {
        let schema = Sandbox::new().run(&format!("schema {name}")).exits(0).stdout;
        assert_current(&root().join(format!("docs/schema/{name}.json")), &schema);
    }
}

#[test]
fn every_rule_is_documented_with_its_level_and_explained() {
    let (page, sandbox) =
        (std::fs::read_to_string(root().join("docs/rules.md")).unwrap(), Sandbox::new());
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
    sandbox.run("man").exits(0).prints(".TH compaudit 1");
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
