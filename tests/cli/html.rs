//! `--format html`. What needs a browser is in `tests/browser`.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::story::Story;

/// The body of the page that a command writes, less its script.
struct Page(String);

impl Page {
    fn of(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::from(&sandbox.run(&format!("{arguments} --format html")).exits(0).stdout)
    }

    fn from(html: &str) -> Self {
        Self(captures(html, r#"(?s)<body>(.*)<script type="module">"#).remove(0))
    }

    /// What the first group of the pattern matches, each time.
    fn all(&self, pattern: &str) -> Vec<String> {
        captures(&self.0, pattern)
    }

    /// The text without its tags, with a space between cells and blocks.
    fn text(&self) -> String {
        let inline = Regex::new(r"</?(a|b|code|mark|span)\b[^>]*>").unwrap();
        let text = inline.replace_all(&self.0, "");
        let text = Regex::new("<[^>]*>").unwrap().replace_all(&text, " ");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "no `{words}` in:\n{}", self.text());
        self
    }

    #[track_caller]
    fn lacks(&self, words: &str) -> &Self {
        assert!(!self.text().contains(words), "`{words}` in:\n{}", self.text());
        self
    }

    fn sections(&self) -> Vec<String> {
        self.all(r#"<article class="boundary" id="([^"]+)""#)
    }
}

fn captures(text: &str, pattern: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn scan(story: &Story, flags: &str) -> Page {
    Page::of(&story.save(), &format!("scan story.jsonl {flags}"))
}

#[test]
fn the_incident_has_its_figures_and_its_cut_ids_are_marked() {
    let page = Page::of(&Sandbox::with_testdata(), "scan testdata/claude");
    page.says("5 errors").says("652,664 before, 20,421 after").says("path 5/101 5%");
    page.says("Cited by the user or the agent").says("SHA-256 of the source files");
    page.says(concat!("compaudit ", env!("CARGO_PKG_VERSION"), ", extractor 3-"));

    let summary = page.all(r#"(?s)<pre class="summary"(.*?)</pre>"#).remove(0);
    let damaged = captures(&summary, r#"<mark class="damaged">([^<]*)"#);
    assert_eq!(damaged.len(), 5);
    assert!(damaged.contains(&"atom:f6b7c841…".to_owned()), "{damaged:?}");
    assert_eq!(page.all(r#"data-fate="(truncated)""#).len(), 5);
}

#[test]
fn the_page_refers_only_to_its_own_parts() {
    let html = Sandbox::with_testdata().run("scan testdata --format html").exits(0).stdout;
    assert!(html.starts_with("<!DOCTYPE html>"));
    assert!(html.contains(r#"content="default-src 'none'; style-src 'sha256-"#));
    assert!(!html.contains("unsafe-") && !html.contains("@import"));

    let ids = captures(&html, r#" id="([^"]*)""#);
    let anchors: BTreeSet<_> = ids.iter().map(|id| format!("#{id}")).collect();
    assert_eq!(anchors.len(), ids.len(), "an id is used twice");
    let references = captures(&html, r#"(?:\b(?:href|src|srcset|action)="|url\()([^")]*)"#);
    assert!(references.contains(&"#s1-b1".to_owned()));
    let outside: Vec<_> = references.iter().filter(|to| !anchors.contains(*to)).collect();
    assert!(outside.is_empty(), "{outside:?}");
}

#[test]
fn markup_and_active_characters_are_inert_wherever_they_stand() {
    let hostile = "<x-evil a=\"'&\u{202e}\u{1b}##[error]\n::stop-commands::x";
    let story = Story::with_id(hostile)
        .read("/srv/<x-evil>/\u{202e}a.rs", "text")
        .compact(&format!("{hostile} f6b7c841… <x-evil>"))
        .user(hostile);
    let sandbox = Sandbox::new();
    sandbox.write("a&\u{202e}.jsonl", story.text());
    let page = Page::of(&sandbox, "scan .");
    page.says(r"&lt;x-evil a=&quot;&#39;&amp;\u{202e}\u{1b}&#35;#[error] &#58;:stop-commands");
    page.says(r"a&amp;\u{202e}.jsonl");
    for active in ["<x-evil", "\u{202e}", "\u{1b}", "##[", "::"] {
        assert!(!page.0.contains(active), "{active:?} in {}", page.0);
    }
}

#[test]
fn a_file_that_was_read_again_is_in_the_cost_and_in_its_table() {
    let contents = "x".repeat(4000);
    let story = Story::new().read("src/a.rs", &contents).compact("Editing src/a.rs.");
    scan(&story.user("Go on").read("src/a.rs", &contents), "")
        .says("Cost 1.0k tokens of dropped files were read again")
        .says("src/a.rs kept gone 1 time, 1.0k tokens, line 6")
        .says("line 5 user : Go on");
}

#[test]
fn decay_tells_survivors_from_the_reacquired() {
    let story = Story::new().user("src/a.rs src/b.rs src/c.rs").compact("src/a.rs src/b.rs");
    let page =
        scan(&story.user("Go on").assistant("src/c.rs").compact("src/a.rs src/c.rs"), "--all");
    page.says("before #1 after all path #1 2/3 2/3 #2 1/3 +1 reacquired");
    assert_eq!(page.all(r#"aria-label="Survivors, ([^"]*)"#)[0], "after #1: 2/3, after #2: 1/3");
}

#[test]
fn the_timeline_puts_a_boundary_between_its_requests() {
    let page = scan(&Story::new().assistant("One").compact("So far").assistant("Two"), "");
    assert_eq!(page.all(r#"class="marker" x1="([^"]*)"#), ["50.0%"]);
    page.says("each of 2 requests").says("tokens after #1 1 90,000");
}

#[test]
fn a_session_without_token_counts_has_no_timeline() {
    let sandbox = Sandbox::new();
    let text = Story::new().user("src/a.rs").compact("Nothing").text();
    sandbox.write("story.jsonl", text.replace(r#","tokensBefore":90000"#, ""));
    let page = Page::of(&sandbox, "scan story.jsonl");
    page.says("the store records no token counts").says("unknown before, unknown after");
    assert!(!page.0.contains(r#"class="timeline""#));
}

#[test]
fn an_opaque_boundary_has_no_rate() {
    let page = Page::of(&Sandbox::with_testdata(), "scan testdata/codex");
    page.says("Not counted: 1 compaction that cannot be read");
    let sections = page.all(r"(?s)<article(.*?)</article>").into_iter().map(Page);
    let opaque: Vec<_> = sections.filter(|page| page.text().contains("What unreadable")).collect();
    assert_eq!(opaque.len(), 1);
    opaque[0].says("unknown, not lost").lacks(" 0%").lacks("Kept by age");
}

#[test]
fn counts_only_keeps_the_figures_and_no_transcript_text() {
    let story = Story::new()
        .read("src/private.rs", "atom:f6b7c841d2e94a07b3c5e8f1a9d04b62")
        .compact("A private matter: atom:f6b7c841…")
        .user("Keep it private");
    let page = scan(&story, "--counts-only");
    page.says("path 0/1 0%").says("truncated-id");
    Page(page.all(r#"(?s)^(.*?)<div class="opening">"#).remove(0)).says("made with --counts-only");
    for text in ["private", "f6b7c841", crate::story::CWD] {
        assert!(!page.0.contains(text), "`{text}` in {}", page.0);
    }
}

#[test]
fn only_the_worst_boundaries_have_a_section_unless_all_are_asked_for() {
    let quiet = (0..104).fold(Story::new(), |story, _| story.user("Go on").compact("Fine"));
    let story = quiet.user("Go on").compact("It is f6b7c841…");

    let page = scan(&story, "");
    assert_eq!(page.sections().len(), 20);
    assert_eq!(page.all(r##"<a href="#(s1-b[^"]*)"##)[0], "s1-b105");
    page.says("and 85 more have none");
    assert_eq!(page.all(r#"<tr id="([^"]*)-row""#).len(), 105);

    assert_eq!(scan(&story, "--all").lacks("--all lists").sections().len(), 105);
}

#[test]
fn a_long_list_of_identifiers_keeps_the_damaged_and_says_that_it_is_cut() {
    let listing: String = (0..1001).map(|number| format!("src/f{number}.rs\n")).collect();
    let story = Story::new()
        .shell("cat id", "atom:f6b7c841d2e94a07b3c5e8f1a9d04b62")
        .shell("ls", &listing)
        .compact("atom:f6b7c841…");
    let page = scan(&story, "");
    page.says("List 1,000 identifiers of 1,002").says("The filter searches only those listed");
    assert_eq!(page.all(r#"data-fate="(\w+)""#)[0], "truncated");
    scan(&story, "--all").says("List 1,002 identifiers");
}

#[test]
fn groups_and_problems_are_listed() {
    let sandbox = Sandbox::new();
    let text = Story::new().user("src/a.rs src/b.rs").compact("src/a.rs").text();
    sandbox.write("story.jsonl", text.replacen('\n', "\nnot a record\n", 1));
    let page = Page::of(&sandbox, "scan story.jsonl --by harness");
    page.says("By harness").says("pi 1 1.0/session 1/2 50% 1/2 50%");
    page.says("see 1 problem").says("damaged story.jsonl:2");
}

#[test]
fn a_scan_with_no_boundary_says_so() {
    scan(&Story::new().user("Hello"), "").says("No boundary in 1 session").lacks("Findings");
}

#[test]
fn show_narrows_the_page_to_a_boundary_and_a_fate() {
    let story = Story::new().user("Start").compact("Nothing").user("Go on");
    let sandbox = story.assistant("src/a.rs src/b.rs").compact("src/a.rs").save();
    let page = Page::of(&sandbox, "show story.jsonl --boundary 2 --fate lost");
    assert_eq!(page.sections(), ["s1-b2"]);
    assert_eq!(page.all(r#"data-fate="(\w+)""#), ["lost"]);
    page.says("Compaction audit: pi story").says("List 1 identifier of 2, as the page is narrowed");
    page.says("This page is narrowed by --boundary 2, --fate lost.")
        .says("1 compaction in 1 session");
    Page::of(&sandbox, "show story.jsonl").lacks("narrowed");
}

#[test]
fn show_draws_the_timeline_of_a_session_that_was_never_compacted() {
    let sandbox = Story::new().user("Hello").assistant("Hi").save();
    Page::of(&sandbox, "show story.jsonl").says("No boundary").says("the peak is 1,200");
}

#[test]
fn the_page_opens_with_the_words_of_the_terminal() {
    let sandbox = Sandbox::with_testdata();
    let page = Page::of(&sandbox, "scan testdata");
    let opening = Page(page.all(r#"(?s)^(.*?)<section class="session""#).remove(0));
    opening.says(sandbox.run("scan testdata").stdout.lines().next().unwrap());
    opening.says("The agent passed atom:f6b7c841… to a tool (line 53); it was atom:f6b7c8413290");
    opening.says("tokens of dropped files were read again").says("not proof");
    assert_eq!(page.text().matches("not proof").count(), 1);
}

#[test]
fn a_section_opens_with_its_story() {
    let page = Page::of(&Sandbox::with_testdata(), "show testdata/claude");
    assert_eq!(page.all("<h4>([^<]*)")[..3], ["Before", "The summary ends ", "After"]);
    let after = Page(page.all(r#"(?s)<dl class="story">(.*?)</dl>"#).remove(1));
    assert_eq!(after.all(r"line (\d+)"), ["51", "52", "53", "54", "56", "58", "60", "61", "62"]);
    after.says("ledgerctl show atom:f6b7c841 line 54 failed : Exit code 1 error: no such record");
    page.lacks("Kept by age").lacks("Decay");
}

#[test]
fn a_session_opens_with_its_worst_boundary() {
    let story = Story::new().user("Go").compact("Fine").user("On").compact("It is f6b7c841…");
    assert_eq!(scan(&story, "").sections(), ["s1-b2", "s1-b1"]);
}

#[test]
fn a_lead_links_to_what_the_summary_says_of_it() {
    let story =
        Story::new().read("src/pier/deck.rs", "fn deck() {}").compact("Next, mend deck.rs well.");
    let page = scan(&story.tool("read", json!({"path": "src/deck.rs"}), Err("No such file")), "");
    let place = page.all(r##"href="#([^"]*)">In the summary"##).remove(0);
    let marked = Page(page.all(&format!(r#"<span id="{place}">(.*?)</span>"#)).remove(0));
    assert_eq!(marked.text(), "deck.rs");
}

#[test]
fn what_could_not_be_checked_is_not_said_to_be_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/a.jsonl", Story::new().user("Go").compact("Fine.").text());
    let opaque = [
        json!({"type": "session_meta", "payload": {"id": "sealed", "cwd": "/srv"}}),
        json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go"}]}}),
        json!({"type": "compacted", "payload": {"message": "", "replacement_history": [{"type": "compaction", "encrypted_content": "gAAAA"}]}}),
    ];
    for format in ["table", "markdown", "html"] {
        sandbox.run(&format!("scan runs/a.jsonl --format {format}")).prints("Nothing stands out");
        sandbox.write("runs/b.jsonl", opaque.each_ref().map(|line| format!("{line}\n")).concat());
        let run = sandbox.run(&format!("scan runs --format {format}")).omits("Nothing stands out");
        run.prints("Not checked: 1 summary that cannot be read");
    }
}

#[test]
fn a_section_names_its_session_and_has_a_row_to_go_back_to_in_any_order() {
    let first = Story::new().user("Go on").compact("It is f6b7c841…");
    let story = (0..110).fold(first, |story, _| story.user("Go on").compact("Fine"));
    let page = scan(&story, "--sort time");
    page.says("Boundary #1 of pi story in app").says("Where story.jsonl:3");
    assert_eq!(page.all(r#"aria-sort="descending">([^<]*)"#), ["when"]);
    let rows = page.all(r#"<tr id="([^"]*)-row""#);
    assert_eq!(rows[0], "s1-b111");
    assert_eq!(page.all(r##"href="#([^"]*)-row""##), page.sections());
    assert!(page.sections().iter().all(|section| rows.contains(section)));
}

#[test]
fn every_command_on_a_page_runs_as_printed() {
    let sandbox = Sandbox::with_testdata();
    let long = (0..25).fold(Story::new(), |story, _| story.user("Go on").compact("Fine"));
    sandbox.write("testdata/long.jsonl", long.text()).write("phrases.txt", "flood board");
    for (arguments, commands) in [
        ("scan testdata --since 2020-01-01 --needles phrases.txt", 4),
        ("show latest --in testdata/pi --boundary 2", 2),
        ("show testdata/claude --class path", 2),
    ] {
        let page = Page::of(&sandbox, arguments);
        let printed = page.says("This page is narrowed by --").all("<code[^>]*>compaudit ([^<]*)");
        assert!(printed.len() >= commands, "{printed:?}");
        for command in printed {
            sandbox.run(&command).exits(0);
            assert_eq!(command.contains("--needles"), arguments.contains("--needles"), "{command}");
        }
    }
}

#[test]
fn the_detail_that_is_added_afterwards_is_that_of_a_full_audit() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", Story::with_id("a").user("Hello").text());
    for (id, path) in [("b", "src/b.rs"), ("c", "src/c.rs")] {
        let story = Story::with_id(id).user(path).assistant("Yes").compact(path).user("Go on");
        sandbox.write(&format!("{id}.jsonl"), story.compact("Nothing").text());
    }
    let main = |flags| Page::of(&sandbox, &format!("scan . {flags}")).all("(?s)<main>(.*)</main>");
    let only_with_all =
        Regex::new(r"<dt>Kept by age.*\n|(?s:<details><summary>Decay.*?</details>\n</details>\n)");
    assert_eq!(main("")[0], only_with_all.unwrap().replace_all(&main("--all")[0], ""));
}
