//! A cut id is known by what the session had, whatever the kind of id.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::{SHA, Story};

const NODE: &str = "IC_kwDOLm3xQs6Tb9Zr";
const OBJECT: &str = "6612c0de9b3f47a1d85e20fc";

/// Each finding as `level text resolution candidates`.
fn told(story: &Story) -> Vec<String> {
    let words = |finding: &Value| {
        let named = ["level", "text", "resolution"].iter().map(|key| &finding[key]);
        let all = named.chain(finding["candidates"].as_array().unwrap());
        all.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    story.audit().last().unwrap()["findings"].as_array().unwrap().iter().map(words).collect()
}

fn printed(output: &str, summary: &str) -> Story {
    Story::new().shell("list", output).compact(summary)
}

#[test]
fn nearly_every_cut_of_a_random_id_fails_the_gate_and_none_is_completed_wrongly() {
    const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
    let upper = LOWER.to_uppercase();
    let digits = "0123456789";
    let alphabets = [
        digits.to_owned(),
        format!("{digits}abcdef"),
        format!("{digits}ABCDEF"),
        format!("{digits}{LOWER}"),
        format!("{upper}234567"),
        format!("{digits}{upper}"),
        format!("{digits}{LOWER}{upper}"),
        format!("{digits}{LOWER}{upper}").replace(['0', 'O', 'I', 'l'], ""),
        format!("{digits}{LOWER}{upper}-_"),
        format!("{digits}{LOWER}{upper}+/"),
        format!("{LOWER}{upper}"),
        LOWER.to_owned(),
    ];
    let prefixes = ["", "", "", "msg_", "file-", "PRRT_", "run_test_", "rec", "user:"];
    let outputs = [
        "created @",
        r#"{"id":"@","state":"open"}"#,
        r#""first\n@\nlast""#,
        "https://example.com/items/@/edit",
        "https://example.com/open?item=@&page=2",
        "/srv/cache/@.json",
        "| 7 | @ | open |",
        "\x1b[1m@\x1b[0m",
        "任务@已完成",
    ];
    let summaries = ["Next is @.", "See `@`", "(**@**)", r"Stuck:\n@", "- \"@\",", "任务@失败"];

    let mut random = fastrand::Rng::with_seed(24);
    let sandbox = Sandbox::new();
    let mut planted = Vec::new();
    for number in 0..600 {
        let alphabet = &alphabets[number % alphabets.len()];
        let length = 4 * random.usize(4..=11);
        let body: String =
            (0..length).map(|_| char::from(random.choice(alphabet.bytes()).unwrap())).collect();
        let prefix = if alphabet.contains('/') { "" } else { random.choice(prefixes).unwrap() };
        let head = &body[..random.usize(7..=12)];
        let ellipsis = random.choice(["…", "..."]).unwrap();
        let cut = match random.usize(0..6) {
            0 => format!("{ellipsis}{}", &body[length - 8..]),
            1 => format!("{prefix}{}{ellipsis}{}", &body[..6], &body[length - 4..]),
            _ => format!("{prefix}{head}{ellipsis}"),
        };
        // In a path or a URL, base64 is escaped.
        let outputs = if alphabet.contains('/') { &outputs[..3] } else { &outputs[..] };
        let output = random.choice(outputs).unwrap().replace('@', &format!("{prefix}{body}"));
        let summary = random.choice(summaries).unwrap().replace('@', &cut);
        let story = Story::with_id(&number.to_string()).shell("list", &output).compact(&summary);
        sandbox.write(&format!("{number}.jsonl"), story.text());
        planted.push((body, format!("{output} as {summary}")));
    }

    let report = sandbox.run("check . --reveal --format json").exits(1).json();
    let mut missed = Vec::new();
    for session in report["sessions"].as_array().unwrap() {
        let (body, case) = &planted[session["id"].as_str().unwrap().parse::<usize>().unwrap()];
        let findings = session["boundaries"][0]["findings"].as_array().unwrap();
        let Some(error) = findings.iter().find(|finding| finding["level"] == "error") else {
            missed.push(case.as_str());
            continue;
        };
        for whole in error["candidates"].as_array().unwrap() {
            // A long random value in a URL's query is taken for a credential.
            let whole = whole.as_str().unwrap();
            let kept = whole.contains(body.trim_matches(['-', '_'])) || whole == "[masked]";
            assert!(kept, "{case} was completed to {whole}");
        }
    }
    assert_eq!(report["sessions"].as_array().unwrap().len(), planted.len());
    assert!(missed.len() * 20 <= planted.len(), "{} missed: {missed:#?}", missed.len());
}

#[test]
fn a_cut_that_fits_two_ids_is_ambiguous_even_if_one_is_in_the_summary() {
    let failed = "019a7c3e-21bd-7e40-9c15-7f2d8a63b0e4";
    let done = "019a7c3e-8f07-7b92-a3d6-40c1e95f7a28";
    let story = printed(&format!("{failed} {done}"), &format!("{done} is done. 019a7c3e… failed."));
    assert_eq!(told(&story), [format!("error 019a7c3e… ambiguous {failed} {done}")]);
    let sandbox = story.save();
    sandbox.run("recover story.jsonl").exits(0).omits(&format!("is `{done}`"));
    sandbox.write("ids.txt", done).run("check story.jsonl --known-ids ids.txt").exits(1);
}

#[test]
fn a_known_id_does_not_complete_a_cut_of_another_that_the_session_had() {
    let sandbox = printed(OBJECT, "6612c0de…").save();
    sandbox.write("ids.txt", "6612c0de07b85f3a94c1e7d2");
    sandbox.run("check story.jsonl --known-ids ids.txt").exits(1).prints("several whole ones fit");
}

#[test]
fn a_prefix_says_which_of_two_ids_that_start_alike_is_meant() {
    let ids = "user_01j9zk3m7qw8x2v5t6rbn4hcde order_01j9zk3m7qf3h6d9k2pbv8xtzn";
    assert_eq!(
        told(&printed(ids, "order_01j9zk3m…")),
        ["error order_01j9zk3m… transcript order_01j9zk3m7qf3h6d9k2pbv8xtzn"]
    );
}

#[test]
fn hex_of_any_length_resolves_if_the_summary_has_it_whole() {
    let story = printed(OBJECT, &format!("{OBJECT} is locked. Unlock 6612c0de…"));
    assert_eq!(told(&story), [format!("note 6612c0de… context {OBJECT}")]);
}

#[test]
fn a_cut_that_a_tool_or_the_user_made_is_a_note_unless_the_whole_id_was_seen() {
    let asked = || Story::new().user("Why did 0x58c2e9b1...a7d3 fail?");
    let summary = "They asked about 0x58c2e9b1...a7d3";
    assert_eq!(told(&asked().compact(summary)), ["note 0x58c2e9b1...a7d3 none"]);
    assert_eq!(told(&printed("sent 6612c0de...", "6612c0de…")), ["note 6612c0de… none"]);

    let whole_too = printed(&format!("sent 6612c0de... ({OBJECT})"), "6612c0de…");
    assert_eq!(told(&whole_too), [format!("error 6612c0de… transcript {OBJECT}")]);
    let by_the_model = Story::new().assistant("See 6612c0de…").compact("6612c0de…");
    assert_eq!(told(&by_the_model), ["error 6612c0de… none"]);
    let only_later = printed("nothing", "6612c0de…").shell("open", "no 6612c0de…");
    assert_eq!(told(&only_later), ["error 6612c0de… none"]);
}

#[test]
fn hex_that_reads_as_a_number_is_a_cut_only_after_a_prefix() {
    let story = printed("nothing", "atom:035634e7… took 1.035634e7... seconds");
    assert_eq!(told(&story), ["error atom:035634e7… none"]);
}

#[test]
fn an_escape_before_a_stem_is_no_part_of_it() {
    for escape in [r"\n", r"\t", r"\\n", r"\u201c", "%20"] {
        for (cut, whole) in [("6612c0de…", OBJECT), ("IC_kwDOLm3x…", NODE)] {
            let story = printed(&format!("a{escape}{whole}"), &format!("Stuck:{escape}{cut}"));
            assert_eq!(told(&story), [format!("error {cut} transcript {whole}")], "{escape}");
        }
    }
}

#[test]
fn words_names_and_whole_ids_before_an_ellipsis_are_no_cuts() {
    for (output, summary) in [
        ("committed 4 files", "Then commit..."),
        ("made scratch-folder-1764581203481", "Named scratch-folder-... or scratch-folder..."),
        ("made backup1764581203481", "Named backup..."),
        ("def test_oven_heats_v2_slowly()", "See test_oven_..."),
        ("base64url2json", "Use base64url..."),
        (NODE, &format!("Waiting for {NODE}...")),
        ("1764581203 s is 1764581203481 ms", "Since 1764581203..."),
        ("on shadow/4be91f0-e3b7c4a9", "Ran git diff 4be91f0...main"),
    ] {
        assert_eq!(told(&printed(output, summary)), [""; 0], "{summary}");
    }
}

#[test]
fn a_name_made_from_a_commit_does_not_make_its_cut_ambiguous() {
    let story =
        printed(&format!("{SHA} on shadow/4be91f07-e3b7c4a9"), &format!("4be91f… is {SHA}"));
    assert_eq!(told(&story), [format!("note 4be91f… context {SHA}")]);
    story.save().run("trace 4be91f… story.jsonl").exits(0).prints(SHA).omits("1f07-e3b7");
}

#[test]
fn an_opaque_word_counts_only_if_somebody_wrote_it_or_a_call_passed_it() {
    let story = Story::new()
        .user("Answer comment 3918402756.")
        .shell(&format!("resolve {NODE}"), &format!("resolved by {OBJECT}"))
        .keep()
        .shell("status", &format!("{NODE} is closed"))
        .compact("Done.");
    let boundary = &story.audit()[0];
    let identifiers = boundary["identifiers"].as_array().unwrap().iter();
    let fates: Vec<_> =
        identifiers.map(|id| json!([id["class"], id["text"], id["fate"]])).collect();
    assert_eq!(fates, [json!(["record", NODE, "kept"]), json!(["record", "3918402756", "lost"])]);
}

#[test]
fn a_word_that_only_a_tool_printed_serves_every_command() {
    let sandbox = printed(&format!("thread {NODE}"), "Resolve IC_kwDOLm3x…").save();
    sandbox.run("recover story.jsonl").exits(0).prints(NODE);
    sandbox.run("trace IC_kwDOLm3xQ… story.jsonl").exits(0).prints(NODE);

    sandbox.write("notes.md", "Resolve IC_kwDOLm3x…");
    sandbox.run("check --text notes.md").exits(0);
    sandbox.run("check story.jsonl --reveal --text notes.md").exits(1).prints(NODE);

    sandbox.write("early.jsonl", Story::new().shell("list", &format!("thread {NODE}")).text());
    sandbox.run("recover early.jsonl --ledger ids.txt");
    assert!(sandbox.read("ids.txt").contains(NODE));
    sandbox
        .run("check story.jsonl --known-ids ids.txt --notes")
        .exits(0)
        .prints("one known id fits");
}

#[test]
fn check_shows_no_whole_id_inside_an_elided_path_or_url() {
    let key = "Wq7Zk3mVt9RbXn2cLp5Ys8Hd";
    let output = format!("https://node.example.com/v2/{key} /srv/jobs/old/{SHA}/out.txt");
    let summary = format!("https://node.../v2/{key} and /srv/.../{SHA}/out.txt");
    let sandbox = printed(&output, &summary).save();
    for format in ["text", "json", "sarif", "github", "junit", "markdown"] {
        let run = sandbox.run(&format!("check story.jsonl --format {format}")).exits(0);
        run.omits(key).omits(SHA).prints("https://node.../v2/");
    }
    sandbox.run("check story.jsonl --reveal").prints(key);
    sandbox.run("check story.jsonl --write-baseline accepted.json");
    sandbox.run("check story.jsonl --baseline accepted.json --fail-on warning").exits(0);
}
