//! Transcripts hold secrets and strangers' text, and CI logs are often public.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::incident::{CHECK_FORMATS, CUT, REST, SCAN_FORMATS, WHOLE, cut_id, sandbox};
use crate::readers::{csv, json_lines, junit, sarif};
use crate::sandbox::{Run, Sandbox};
use crate::story::{CWD, Story};

/// Each piece would do something somewhere, and holds `EVIL` so that it can be followed.
const PIECES: [&str; 9] = [
    "\x1b]0;EVIL\x07\x1b[2J\u{9b}2J",
    "\u{202e}EVIL\u{2066}\u{2028}\u{ffff}",
    "\n::error::EVIL\r::stop-commands::EVIL",
    "%0A::warning,line=9::EVIL ##[error]EVIL",
    "[EVIL](EVIL) ![EVIL](EVIL) {0}",
    "` @EVIL `` **EVIL** www.EVIL.example",
    r"| EVIL \| EVIL \",
    "\"><EVIL a='1'>]]><!--&EVIL;",
    "=EVIL();+EVIL,@EVIL",
];

/// The piece is in the session's id, folder, model and summary, a needle group and two file names.
fn hostile(piece: &str) -> Sandbox {
    let story = Story::with_id(piece)
        .record(json!({"type": "model_change", "provider": "p", "modelId": piece}))
        .user(&format!("{piece} {WHOLE} zebra"))
        .compact(&format!("{piece} {CUT} {piece}"))
        .assistant(piece)
        .tool(piece, json!({"command": piece}), Err(piece))
        .user(piece);
    let text = story.text().replace(&json!(CWD).to_string(), &json!(piece).to_string());
    let name = if cfg!(unix) { piece } else { "EVIL" };
    let group = piece.replace(['[', ']', '\n'], "");
    let sandbox = Sandbox::new();
    sandbox
        .write(&format!("logs/{name}.jsonl"), text.replacen('\n', "\n{damaged\n", 1))
        .write(&format!("{name}.md"), format!("{piece} {CUT}"))
        .write("compaudit.toml", format!("needles = [{}, 'zebra']", json!(format!("[{group}]"))));
    sandbox
}

/// Every way in which `check` and `scan` print each piece in that format.
fn hostile_runs(format: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    for piece in PIECES {
        let sandbox = hostile(piece);
        let text = format!("./{}.md", if cfg!(unix) { piece } else { "EVIL" });
        let mut run = |arguments: &[&str], code| {
            let mut command = sandbox.command(arguments);
            // With colour off the console strips escapes, and would hide a renderer's mistake.
            command.args(["--format", format, "--color", "always"]);
            runs.push(Run::of(&mut command, "").exits(code));
        };
        if CHECK_FORMATS.contains(&format) {
            run(&["check", "logs"], 1);
            run(&["check", "logs", "--reveal", &format!("gone{piece}")], 2);
            run(&["check", "logs", "--reveal", "--text", &text], 1);
        }
        if format == "text" {
            run(&["show", "logs"], 0);
            run(&["review", "logs"], 0);
        }
        if SCAN_FORMATS.contains(&format) {
            run(&["scan", "logs"], 0);
            run(&["scan", "logs", "--by", "project"], 0);
            run(&["scan", "logs", "--by", "model"], 0);
        }
    }
    runs
}

#[test]
fn no_escape_reordering_or_workflow_command_gets_through_any_format() {
    let formats: std::collections::BTreeSet<_> =
        CHECK_FORMATS.into_iter().chain(SCAN_FORMATS).collect();
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for format in formats {
        for Run { stdout, stderr, .. } in hostile_runs(format) {
            let all = colours.replace_all(&(stdout + &stderr), "").into_owned();
            assert!(all.contains("EVIL"), "{format} shows nothing of it: {all}");
            let active = |c: char| {
                c.is_control() && c != '\n' || "\u{202e}\u{2066}\u{2028}\u{ffff}".contains(c)
            };
            assert!(!all.contains(active) && !all.contains("##["), "{format}: {all:?}");
            for command in all.lines().filter(|line| line.trim_start().starts_with("::")) {
                let ours = command.split_once(' ').unwrap().1.starts_with("title=compaudit ");
                assert!(format == "github" && ours, "{format}: {command}");
            }
        }
    }
}

#[test]
fn a_file_name_adds_no_property_or_line_to_an_annotation() {
    for run in hostile_runs("github") {
        for command in run.stdout.lines().filter_map(|line| line.strip_prefix("::")) {
            let (head, message) = command.split_once("::").unwrap();
            let names: Vec<_> =
                head.split(',').skip(1).map(|own| own.split('=').next().unwrap()).collect();
            assert!(["file", "line"].starts_with(&names), "{command}");
            assert!(!head.contains("%0A") && !message.contains("%0A::"), "{command}");
            assert!(message.rsplit("%0A").next().unwrap().starts_with("at "), "{command}");
        }
    }
}

#[test]
fn markdown_holds_strangers_text_only_as_code() {
    for run in hostile_runs("markdown") {
        for event in Parser::new_ext(&run.stdout, Options::ENABLE_TABLES) {
            match event {
                Event::Text(text) => assert!(
                    !text.contains("EVIL") && !text.contains(['|', '`', '@', '#']),
                    "{text}"
                ),
                Event::Html(html) | Event::InlineHtml(html) => assert_eq!(&*html, "<br>"),
                Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. } | Tag::Strong)) => {
                    panic!("{tag:?}")
                }
                _ => {}
            }
        }
        for table in run.stdout.split("\n\n").filter(|block| block.starts_with('|')) {
            let mut bars = table.lines().map(|row| row.matches('|').count());
            let heading = bars.next();
            assert!(bars.all(|row| Some(row) == heading), "{table}");
        }
    }
}

#[test]
fn junit_stays_well_formed_and_gains_no_element() {
    for run in hostile_runs("junit") {
        assert!(junit(&run).iter().any(|[_, outcome]| outcome == "failure"));
        assert!(!run.stdout.contains("<EVIL") && !run.stdout.contains("<!--"), "{}", run.stdout);
    }
}

#[test]
fn sarif_stays_valid_and_gains_no_link_or_placeholder() {
    for run in hostile_runs("sarif") {
        let message = sarif(&run)["results"][0]["message"]["text"].take();
        let bare =
            message.as_str().unwrap().replace(r"\\", "").replace(r"\[", "").replace("{{", "");
        assert!(!bare.contains(['[', '{']), "{message}");
    }
}

#[test]
fn no_cell_becomes_a_formula_whichever_separator_splits_it() {
    for run in hostile_runs("csv") {
        for cell in csv(&run).concat() {
            assert!(
                !cell.split(';').any(|part| part.trim().starts_with(['=', '+', '-', '@'])),
                "{cell}"
            );
        }
    }
    let run = hostile(" =1+1").run("scan logs --by project --format csv").exits(0);
    assert_eq!(csv(&run)[1][4], "' =1+1");
}

#[test]
fn json_lines_give_the_text_back_exactly() {
    for piece in PIECES {
        let rows = json_lines(&hostile(piece).run("scan logs --format jsonl").exits(0));
        assert_eq!([&rows[0]["session"], &rows[0]["cwd"], &rows[0]["model"]], [piece; 3]);
    }
}

#[test]
fn check_completes_a_cut_id_only_with_reveal() {
    let sandbox = sandbox();
    sandbox.write("note.md", format!("The quince figure: {CUT}")).write("ids.md", WHOLE);
    for arguments in ["story.jsonl", "story.jsonl --known-ids ids.md", "story.jsonl --text note.md"]
    {
        for format in CHECK_FORMATS {
            let check = |flag| {
                sandbox
                    .run(&format!("check --fail-on note --format {format} {flag} {arguments}"))
                    .exits(1)
            };
            check("").prints(CUT).omits(REST).omits("quince").omits("ledger");
            check("--reveal").prints(WHOLE).prints("quince");
        }
    }
}

#[test]
fn counts_only_leaves_no_transcript_text_in_any_format() {
    let sandbox = sandbox();
    let commands = CHECK_FORMATS.map(|format| ("check", format, 1)).into_iter();
    for (command, format, code) in commands.chain(SCAN_FORMATS.map(|format| ("scan", format, 0))) {
        let arguments =
            format!("{command} story.jsonl testdata/claude --counts-only --format {format}");
        let texts = ["b84e17d3", "quince", "ledger", "/home/dev", "Aldport"];
        texts.into_iter().fold(sandbox.run(&arguments).exits(code).prints("story"), Run::omits);
    }
    sandbox.run("scan story.jsonl --counts-only --by project").exits(2).omits(CWD);
}

#[test]
fn credentials_are_masked_even_where_text_is_revealed() {
    let (hex, random) = ("7d2e90c4b1f85a36e04c9b72d81f6a53", "Zq81LmXw2TNf3kQz7Yb");
    for secret in [
        format!("postgres://app:{random}@db.example/main"),
        format!("https://api.example/v1?access_token={random}"),
        format!("ghp_{random}"),
        format!("API_KEY={hex}"),
        format!("password: {hex}"),
    ] {
        let story =
            cut_id().user(&secret).shell("env", &secret).compact(&format!("{CUT} {secret}"));
        let sandbox = story.user(&secret).save();
        let checks = CHECK_FORMATS.map(|format| format!("check --reveal --format {format}"));
        let scans = SCAN_FORMATS.map(|format| format!("scan --identifiers --format {format}"));
        for command in checks.iter().chain(&scans) {
            let run = sandbox.run(&format!("{command} story.jsonl")).omits(hex).omits(random);
            assert!(run.stdout.contains("masked") || command.starts_with("scan"), "{run:?}");
        }
    }
}

#[test]
fn a_cut_credential_is_never_completed() {
    let hex = "7d2e90c4b1f85a36e04c9b72d81f6a53";
    let story = cut_id().shell("env", &format!("API_KEY={hex}")).compact("Sign with 7d2e90c4…");
    let sandbox = story.save();
    sandbox.write("ids.md", format!("API_KEY={hex}")).write("note.md", "Sign with 7d2e90c4…");
    for command in
        ["check --reveal --notes", "check --reveal --notes --text note.md", "scan --identifiers"]
    {
        for known in ["", "--known-ids ids.md"] {
            let run = sandbox.run(&format!("{command} {known} --format json story.jsonl"));
            assert_eq!(run.omits(&hex[8..]).json()["problems"], json!([]));
        }
    }
}

#[test]
fn a_checkpoint_name_cannot_lead_outside_its_store() {
    let sandbox = sandbox();
    let session =
        "testdata/grok/sessions/%2Fhome%2Fdev%2Ftileserver/01a21f3c-6b7e-7c41-9d52-8e0f4a6b13c7";
    let checkpoint = "compaction_checkpoints/5f2b8d37-c6a0-41e9-8b74-2d9e03c1a6f8.json";
    let (log, outside) = (format!("{session}/updates.jsonl"), sandbox.path("outside.json"));
    std::fs::rename(sandbox.path(&format!("{session}/{checkpoint}")), &outside).unwrap();
    let records = sandbox.read(&log);
    assert!(records.contains(checkpoint));
    for name in ["../../../../../outside.json", outside.to_str().unwrap()] {
        sandbox
            .write(&log, records.replace(&json!(checkpoint).to_string(), &json!(name).to_string()));
        sandbox.run("check testdata/grok").exits(2).prints("incomplete").complains("checkpoint");
    }
}
