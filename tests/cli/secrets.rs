//! No command shows a credential, however a tool decorated it. All of these are made up.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::sandbox::{Run, Sandbox};
use crate::story::{Story, UUID};

/// Ways to label the secret `{}`.
const FORMS: [&str; 16] = [
    "API_TOKEN={}",
    "db:\n  password: {}\n  port: 5432",
    "{\n  \"clientSecret\": \"{}\"\n}",
    "  - name: DB_PASSWORD\n    value: {}",
    "token: >-\n  {}",
    "api_key:\n  {}",
    "\"Name\": \"/prod/db/password\",\n\"Type\": \"SecureString\",\n\"Value\": \"{}\"",
    "authorization: Custom {}",
    "Cookie: lang=en; sid={}; theme=dark",
    "URL=postgres://app:{}@db:5432/main",
    "HOSTS=amqp://a:b@one,amqp://a:{}@two",
    "Server=db;User Id=sa;Password={};Encrypt=true",
    "app:{}@tcp(db:3306)/main",
    "<secret>{}</secret>",
    "deploy --api-key {} --yes",
    "curl -u ann:{} localhost",
];

/// What tools do to a text, in the order in which they can be stacked.
#[derive(Clone, Copy, Debug)]
enum Decoration {
    Returns,
    Diff,
    Gutter,
    Grep,
    Times,
    Colour,
    Json,
}

impl Decoration {
    const ALL: [Self; 8] = {
        use Decoration::*;
        [Returns, Diff, Gutter, Grep, Times, Colour, Json, Json]
    };

    fn apply(self, text: &str, variant: usize) -> String {
        let pick =
            |choices: &[&'static str], line: usize| choices[(variant + line) % choices.len()];
        let each_line = |prefix: &dyn Fn(usize) -> String| {
            let lines = text.split('\n').zip(98..).map(|(line, number)| prefix(number) + line);
            lines.collect::<Vec<_>>().join("\n")
        };
        match self {
            Self::Returns => text.replace('\n', "\r\n"),
            Self::Diff => each_line(&|line| pick(&["+", " ", "-"], line).into()),
            Self::Gutter => {
                each_line(&|line| format!("{line:6}{}", pick(&["→", "\t", ": ", " │ "], 0)))
            }
            Self::Grep => {
                each_line(&|line| format!("ops/app.yml{0}{line}{0}", pick(&[":", "-"], line)))
            }
            Self::Times => each_line(&|line| format!("2026-11-02T09:00:00.{line}Z ")),
            Self::Colour => {
                let pieces = text.split_inclusive([' ', ':', '=', '"', '_', 's']);
                pieces.map(|piece| format!("\x1b[1;3{}m{piece}\x1b[0m", variant % 8)).collect()
            }
            Self::Json => json!({"out": text}).to_string().replace('/', pick(&["/", "\\/"], 0)),
        }
    }
}

/// A secret, and a text that labels it.
fn decorated() -> impl Strategy<Value = (String, String)> {
    let secret = prop_oneof![
        "[a-f][0-9][0-9a-f]{30}",
        "[a-f][0-9][0-9a-f]{6}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}",
        "([A-Z][0-9][a-z][A-Za-z0-9]{2}){4}",
    ];
    let decorations = subsequence(Decoration::ALL.to_vec(), 0..=5);
    (secret, select(&FORMS[..]), decorations, 0..24_usize).prop_map(
        |(secret, form, all, variant)| {
            let text =
                all.iter().fold(form.replace("{}", &secret), |text, one| one.apply(&text, variant));
            (secret, text)
        },
    )
}

/// What each command that can quote a session prints or writes.
fn everything_shown(sandbox: &Sandbox) -> Vec<(&'static str, String)> {
    let commands = [
        "export story.jsonl",
        "export story.jsonl --boundary 1 --window before",
        "scan story.jsonl --all",
        "scan story.jsonl --format json --identifiers",
        "scan story.jsonl --format html",
        "check story.jsonl --reveal --notes",
        "check story.jsonl --reveal --format sarif",
        "show story.jsonl --all",
        "show story.jsonl --summary --identifiers --all",
        "show story.jsonl --format json",
        "review story.jsonl",
        "review story.jsonl --format json",
        "skills story.jsonl --format json",
        "trace 9c41d7e2 story.jsonl --format json",
        "diff story.jsonl story.jsonl --identifiers --summary --all",
        "recover story.jsonl --budget 1000000 --ledger ledger.txt",
        "recover story.jsonl --budget 1000000 --format json",
        "recall story.jsonl --recent 99 --budget 1000000",
        "recall story.jsonl token key password secret --format json",
    ];
    let output = |command| {
        let run = sandbox.run(command);
        assert!(run.code < 2, "{command}: {run:?}");
        (command, run.stdout + &run.stderr)
    };
    let mut shown = Vec::from(commands.map(output));
    shown.push(("the ledger", sandbox.read("ledger.txt")));
    shown
}

proptest! {
    #![proptest_config(Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(7_113),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    /// Each secret is labelled once, in one of four places, and also stands bare in the others.
    #[test]
    fn decoration_never_unmasks_a_secret(secrets in prop::collection::vec(decorated(), 80)) {
        let bare: String = secrets.iter().map(|(secret, _)| format!("see {secret}\n")).collect();
        let place = |number| secrets.iter().skip(number).step_by(4).map(|(_, text)| text);
        let mut story = Story::new().user(&bare).shell(&bare, UUID);
        story = place(0).fold(story, |story, text| story.user(text));
        story = place(1).fold(story, |story, text| story.shell("cat", text));
        let summary = place(2).fold(format!("Job 9c41d7e2… {bare}"), |all, text| all + "\n\n" + text);
        story = story.compact(&summary).user(&bare);
        story = place(3).fold(story, |story, text| story.shell("env", text));
        for (command, shown) in everything_shown(&story.save()) {
            let leaked = secrets.iter().filter(|(secret, _)| shown.contains(&secret[..8]));
            let leaked: Vec<_> = leaked.map(|(_, text)| text).collect();
            prop_assert!(leaked.is_empty(), "{command} shows {leaked:#?}");
        }
    }
}

#[test]
fn a_secret_whose_label_is_in_an_earlier_entry_is_masked_by_every_command() {
    let secrets = ["Kettle-42x", "marigold", "7d2e90c4b1f85a36e04c9b72", "Tulips-77q", "Daisy-31k"];
    let [replied, plain, printed, typed, prompted] = secrets;
    let story = Story::new()
        .assistant("What is the database password?")
        .user(replied)
        .assistant("And the passphrase?")
        .user(plain)
        .shell("echo $API_KEY", printed)
        .tool("snapshot", json!({}), Ok("uid=3_1 textbox \"Name\"\nuid=3_2 textbox \"Password\""))
        .tool("fill", json!({"uid": "3_1", "value": "annika"}), Ok("ok"))
        .tool("fill", json!({"uid": "3_2", "value": typed}), Ok("ok"))
        .shell("ssh db", "ann@db's password:")
        .tool("write_stdin", json!({"chars": format!("{prompted}\n")}), Ok("Welcome"))
        .shell(&format!("try {}", secrets.join(" ")), UUID)
        .compact(&format!("Job 9c41d7e2… took {}.", secrets.join(", ")));
    let sandbox = story.save();
    for (command, shown) in everything_shown(&sandbox) {
        let leaked: Vec<_> = secrets.iter().filter(|secret| shown.contains(**secret)).collect();
        assert!(leaked.is_empty(), "{command} shows {leaked:?}");
    }
    sandbox.run("export story.jsonl").prints("annika");
}

#[test]
fn a_password_that_comes_some_messages_after_its_label_is_masked() {
    let story = Story::new()
        .assistant("What is the database password?")
        .user("One moment.")
        .assistant("Of course.")
        .user("Kettle-42x")
        .assistant("That works. Which branch?")
        .user("Release-7b")
        .compact("Logged in with Kettle-42x, on Release-7b.");
    let sandbox = story.save();
    for (command, shown) in everything_shown(&sandbox) {
        assert!(!shown.contains("Kettle-42x"), "{command}");
    }
    sandbox.run("export story.jsonl").prints("Release-7b");
}

#[test]
fn counts_only_numbers_the_stores_in_the_formats_for_people() {
    let sandbox = Sandbox::with_testdata();
    let story = Story::new().user(UUID).compact("Job 9c41d7e2…").shell("stop 9c41d7e2…", "no");
    sandbox.write("testdata/annika/story.jsonl", story.text() + "damage\n" + &story.text()[..9]);
    for command in [
        "scan testdata --all",
        "scan testdata --format markdown",
        "scan testdata --format html",
        "check testdata --notes",
        "check testdata --format markdown",
        "skills testdata --all",
        "show testdata/annika/story.jsonl",
        "show testdata/annika/story.jsonl --format html",
        "show testdata/claude --all",
    ] {
        let Run { stdout, stderr, .. } = sandbox.run(&format!("{command} --counts-only"));
        assert!(!stdout.is_empty(), "{command}: {stderr}");
        for name in ["testdata", "annika", "atlas", "tileserver"] {
            assert!(!stdout.contains(name), "{command} shows {name}:\n{stdout}");
        }
    }
    sandbox.run("check testdata/annika --counts-only").prints("store-1:3");
    sandbox.run("check testdata/annika --counts-only --format json").prints("annika");
}
