//! One file in its many spellings, on Windows too.

use serde_json::{Value, json};

use crate::story::Story;

const CART: &str = r"E:\Shop\src\Cart\Total.cs";
const NOTES: &str = r"C:\Users\ann\.notes\week\plan.md";

fn identifiers(story: &Story, fields: &[&str]) -> Value {
    let all = story.audit()[0]["identifiers"].as_array().unwrap().clone();
    all.iter().flat_map(|own| fields.iter().map(|field| own[field].clone())).collect()
}

/// The fate of a file that was read, after that summary.
fn fate(cwd: &str, path: &str, summary: &str) -> Value {
    identifiers(&Story::new().working_in(cwd).read(path, "x").compact(summary), &["fate"])[0].take()
}

fn twice() -> Story {
    Story::new().user("Mend src/tax.go").read("/home/dev/app/src/tax.go", "package tax")
}

#[test]
fn a_file_counts_once_and_any_of_its_spellings_keeps_it() {
    for summary in ["In src/tax.go", "In /home/dev/app/src/tax.go"] {
        assert_eq!(
            identifiers(&twice().compact(summary), &["text", "spellings", "fate", "carried_by"]),
            json!(["src/tax.go", ["/home/dev/app/src/tax.go"], "kept", ["summary"]])
        );
    }
    assert_eq!(
        identifiers(&twice().compact("In ~/app/src/tax.go"), &["fate"]),
        json!(["respelled"])
    );
}

#[test]
fn trace_and_decay_follow_a_file_from_one_spelling_to_another() {
    let sandbox =
        twice().compact("/home/dev/app/src/tax.go").compact("/home/dev/app/src/tax.go").save();
    let trace = sandbox.run("trace src/tax.go story.jsonl --format json").exits(0).json();
    assert_eq!(trace["candidates"], json!(["src/tax.go"]));
    let shown = sandbox.run("show story.jsonl --format json").exits(0).json();
    assert_eq!(shown["sessions"][0]["boundaries"][0]["decay"][1]["all"]["survivors"], 1);
}

#[test]
fn a_windows_file_is_respelled_with_other_separators_letter_case_or_home() {
    for summary in ["E:/Shop/src/Cart/Total.cs", r"e:\shop\src\Cart\Total.cs", "Cart/Total.cs"] {
        assert_eq!(fate(r"E:\Shop", CART, summary), "respelled", "{summary}");
    }
    for home in ["~", "$HOME", "$env:USERPROFILE", "%USERPROFILE%"] {
        let summary = format!(r"See `{home}\.notes\week\plan.md`.");
        assert_eq!(fate(r"C:\Users\ann\shop", NOTES, &summary), "respelled", "{home}");
        assert_eq!(fate(r"E:\Shop", NOTES, &summary), "lost", "{home}");
    }
}

#[test]
fn an_elided_windows_path_is_known_in_any_spelling() {
    for cut in [
        ".../week/plan.md",
        r"c:\Users\…\plan.md",
        "C:/Users/.../plan.md",
        "c:/Users/ann/.notes/we…",
        r"$env:USERPROFILE\.notes\...\plan.md",
    ] {
        assert_eq!(
            fate(r"C:\Users\ann\shop", NOTES, &format!("See `{cut}`.")),
            "truncated",
            "{cut}"
        );
    }
    assert_eq!(fate(r"C:\Users\ann\shop", NOTES, r"D:\Users\...\plan.md"), "lost");
}

#[test]
fn a_project_may_be_named_as_windows_allows() {
    let sandbox = Story::new().working_in(r"E:\Shop\api").user("Hi").compact("Ok.").save();
    for (project, sessions) in [("e:/shop", 1), (r"E:\Shop\", 1), (r"F:\Shop", 0)] {
        let report = sandbox.run(&format!("scan story.jsonl --format json --project {project}"));
        assert_eq!(report.json()["totals"]["sessions"], sessions, "{project}");
    }
}

#[test]
fn a_cut_that_fits_many_is_one_finding_and_truncates_none() {
    let listing: Vec<_> = (0..300).map(|n| format!("/usr/share/pkg{n}/lib/main.js")).collect();
    let story = || Story::new().shell("find", &listing.join("\n"));
    let many = &story().compact("Under /usr/sh... and /usr/sh… again").audit()[0];
    assert_eq!(many["findings"].as_array().unwrap().len(), 1);
    assert_eq!(many["survival"]["path"]["lost"], 300);
    let one = &story().compact("pkg299/.../main.js and .../pkg7/lib/main.js").audit()[0];
    assert_eq!(one["survival"]["path"]["truncated"], 2);
}
