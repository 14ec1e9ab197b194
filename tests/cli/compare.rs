//! `compare`, from the command line and through the library.

use compaudit::compare::{Sample, Verdict, compare};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::metered::Metered;
use crate::sandbox::Sandbox;
use crate::story::{ATOM, Story, UUID};

/// A session that cites 20 paths, and whose summary keeps each by that chance.
fn story(id: &str, chance: f64, random: &mut Rng) -> Story {
    let paths: Vec<_> = (0..20).map(|number| format!("lib/{id}/part{number}.rs")).collect();
    let kept: Vec<_> = paths.iter().filter(|_| random.f64() < chance).cloned().collect();
    let story = Story::with_id(id).user("Look around").assistant(&paths.join(" "));
    story.compact(&format!("So far: {}", kept.join(" ")))
}

/// Writes so many sessions into a folder, as that model's.
fn arm(sandbox: &Sandbox, folder: &str, sessions: usize, chance: f64, model: &str) {
    let mut random = Rng::with_seed(folder.bytes().map(u64::from).sum());
    for id in (0..sessions).map(|number| format!("{}{number}", folder.replace('/', "-"))) {
        let text = story(&id, chance, &mut random).text().replace("sage-1", model);
        sandbox.write(&format!("{folder}/{id}.jsonl"), text);
    }
}

fn two_arms() -> Sandbox {
    let sandbox = Sandbox::new();
    arm(&sandbox, "runs/old", 12, 0.2, "sage-1");
    arm(&sandbox, "runs/new", 12, 0.7, "sage-2");
    sandbox
}

fn compared(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("compare {arguments} --format json")).exits(0).json()
}

fn measure<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    comparison["measures"].as_array().unwrap().iter().find(|own| own["name"] == name).unwrap()
}

fn confounds(comparison: &Value) -> Vec<&str> {
    let all = comparison["confounds"].as_array().unwrap();
    all.iter().map(|confound| confound["name"].as_str().unwrap()).collect()
}

#[test]
fn a_real_difference_is_found_and_what_else_differs_is_named() {
    let sandbox = two_arms();
    insta::assert_snapshot!("compare", sandbox.run("compare runs/old runs/new").exits(0).stdout);
    let comparison = compared(&sandbox, "runs/old runs/new");
    assert_eq!(measure(&comparison, "findable")["verdict"], "higher");
    assert_eq!(confounds(&comparison), ["model", "summary-size"]);
    assert_eq!(measure(&compared(&sandbox, "runs/new runs/old"), "findable")["verdict"], "lower");

    let schema = sandbox.run("schema compare").exits(0).json();
    crate::readers::assert_fits(&schema, &comparison);
}

#[test]
fn cut_ids_and_the_cost_are_means_for_a_compaction() {
    let (sandbox, contents) = (Sandbox::new(), "x".repeat(4000));
    for number in 0..8 {
        let start =
            |side| Story::with_id(&format!("{side}{number}")).user(ATOM).read("a.rs", &contents);
        let harmed =
            start("b").compact("It is atom:f6b7c841…").user("Go on").read("a.rs", &contents);
        sandbox.write(&format!("a/{number}.jsonl"), start("a").compact(ATOM).text());
        sandbox.write(&format!("b/{number}.jsonl"), harmed.text());
    }
    let comparison = compared(&sandbox, "a b");
    for (name, mean) in [("cut-ids", 1.0), ("tokens-read-again", 1000.0)] {
        let own = measure(&comparison, name);
        assert_eq!(json!([own["a"], own["b"], own["verdict"]]), json!([0.0, mean, "higher"]));
    }
}

#[test]
fn a_saved_report_compares_as_its_sessions_do() {
    let sandbox = two_arms();
    let saved = |flags| sandbox.run(&format!("scan runs/old --format json {flags}")).stdout;
    sandbox.write("old.json", saved("")).write("counts.json", saved("--counts-only"));
    let fresh = compared(&sandbox, "runs/old runs/new");
    for file in ["old.json", "counts.json"] {
        assert_eq!(compared(&sandbox, &format!("{file} runs/new"))["measures"], fresh["measures"]);
    }
    let piped = sandbox.pipe("compare - runs/new --format json", saved("")).exits(0).json();
    assert_eq!(piped["measures"], fresh["measures"]);
}

#[test]
fn what_release_1_did_not_save_is_too_few_and_never_zero() {
    let sandbox = two_arms();
    sandbox.write("saved.json", include_str!("report-v1.json"));
    let comparison = compared(&sandbox, "saved.json runs/new");
    assert_eq!(measure(&comparison, "findable")["verdict"], "higher");
    for name in ["messages-quoted", "summary-characters"] {
        let lacking = measure(&comparison, name);
        assert_eq!((&lacking["a"], &lacking["verdict"]), (&Value::Null, &json!("too-few")));
    }
    assert!(confounds(&comparison).contains(&"extractor"));
}

#[test]
fn one_store_is_split_by_two_values_of_a_property() {
    let sandbox = two_arms();
    let split = compared(&sandbox, "--by model sage-1 sage-2 --in runs");
    assert_eq!(split["measures"], compared(&sandbox, "runs/old runs/new")["measures"]);
    assert_eq!(confounds(&split), ["summary-size"]);
    let unknown = sandbox.run("compare --by model sage-1 sage-3 --in runs");
    unknown.exits(2).complains("the model `sage-3`; there are: sage-1, sage-2");
}

#[test]
fn many_boundaries_of_one_session_are_too_few() {
    let sandbox = two_arms();
    let long = (0..40)
        .fold(Story::new(), |story, _| story.user("Go on").assistant("src/a.rs").compact("None"));
    sandbox.write("long.jsonl", long.text());
    let comparison = compared(&sandbox, "long.jsonl runs/new");
    let findable = measure(&comparison, "findable");
    assert_eq!((&findable["verdict"], &findable["interval"]), (&json!("too-few"), &Value::Null));
    assert_eq!(findable["a_counts"], json!({"count": 0, "of": 40, "sessions": 1}));
    sandbox.run("compare long.jsonl runs/new").prints("A side has under 5 sessions, so no measure");
}

#[test]
fn prunes_and_unreadable_summaries_are_not_taken_for_survival() {
    let sandbox = Sandbox::with_testdata();
    let totals = &sandbox.run("scan testdata --format json").json()["totals"];
    let comparison = compared(&sandbox, "testdata testdata/codex");
    let paths = measure(&comparison, "survival-path");
    assert_eq!(paths["a_counts"]["of"], totals["survival"]["path"]["before"]);
    assert_eq!(comparison["a"]["prunes"], totals["prunes"]);
    assert_eq!(paths["b"], Value::Null);
    assert_eq!(comparison["shared_sessions"], comparison["b"]["sessions"]);
}

#[test]
fn the_reports_of_replayed_windows_can_be_joined_into_a_side() {
    let sandbox = two_arms();
    let replay = |number| {
        let session = format!("runs/old/runs-old{number}.jsonl");
        let before = sandbox.run(&format!("export {session} --boundary 1 --window before"));
        let after = format!("{number}.md");
        sandbox.write("before.json", before.exits(0).stdout).write(&after, "Nothing to report.");
        sandbox.run(&format!("diff before.json {after} --format json")).exits(0).stdout
    };
    sandbox.write("terse.json", (0..8).map(replay).collect::<String>());
    let comparison = compared(&sandbox, "runs/new terse.json");
    assert_eq!(comparison["b"]["sessions"], 8);
    assert_eq!(measure(&comparison, "findable")["verdict"], "lower");
}

#[test]
fn a_side_that_cannot_be_read_is_named_with_the_cause() {
    let sandbox = two_arms();
    let saved = |format| sandbox.run(&format!("scan runs/old --format {format}")).stdout;
    let later = saved("json").replacen(r#""schema_version": 1"#, r#""schema_version": 2"#, 1);
    for (name, text, cause) in [
        ("rows.jsonl", &*saved("jsonl"), "rows.jsonl: this output of compaudit has no boundaries"),
        ("cut.json", &saved("json")[..5000], "cut.json: the report is damaged"),
        ("later.json", &later, "later.json: its schema_version is 2"),
        ("notes.txt", "Some notes", "no saved report and no session found"),
    ] {
        sandbox
            .write(name, text)
            .run(&format!("compare runs/old {name}"))
            .exits(2)
            .complains(cause);
    }
    sandbox.run("compare missing runs/new").exits(2).complains("missing");
}

#[test]
fn diff_on_two_reports_points_to_compare() {
    let sandbox = two_arms();
    for side in ["old", "new"] {
        let saved = sandbox.run(&format!("scan runs/{side} --format json")).stdout;
        sandbox.write(&format!("{side}.json"), saved);
    }
    sandbox.run("diff old.json new.json").complains("compaudit compare old.json new.json");
    sandbox.write("a.md", "src/a.rs").run("diff a.md a.md").exits(0).omits("compaudit compare");
}

/// A saved session as uneven as real ones: its boundaries share their luck, sizes have a long tail,
/// and a cut id or a costly re-read is rare.
fn uneven_session(id: usize, random: &mut Rng) -> Value {
    let (luck, scale) = (random.f64(), (3.0 * random.f64()).exp());
    let boundaries = 1 + (4.0 * random.f64().powi(4)) as usize;
    let mut boundary = || {
        let mut some = |usual: f64| {
            let before = 1 + (usual * scale * random.f64()) as usize;
            (before, (0..before).filter(|_| random.f64() < luck * luck).count())
        };
        let [paths, hashes, window, earlier] = [8.0, 2.0, 1.0, 2.0].map(&mut some);
        let findings =
            vec![json!({"rule": "truncated-id"}); usize::from(random.f64() < 0.1 * luck)];
        let counts = |(before, kept)| json!({"before": before, "kept": kept, "respelled": 0});
        let survival = json!({"path": counts(paths), "hash": counts(hashes)});
        let quoted = |(before, quoted)| json!({"before": before, "quoted": quoted});
        let state = if random.f64() < luck { "kept" } else { "evicted" };
        let reread = (9000.0 * scale * random.f64().powi(6)) as u32;
        let bill = json!({"weighted_tokens": 40_000 + 2 * reread});
        json!({
            "cost": {"reread_tokens": reread, "usual_reread_tokens": (900.0 * scale) as u32, "bill": bill},
            "kind": "summary", "trigger": "auto", "survival": survival, "survival_cited": survival,
            "messages": {"window": quoted(window), "earlier": quoted(earlier)},
            "findings": findings, "skills": [{"state": state}],
            "file_counts": {"reread_tokens": reread},
            "summary_characters": (4000.0 + 6000.0 * luck + 2000.0 * random.f64()) as u32,
        })
    };
    let boundaries: Vec<_> = (0..boundaries).map(|_| boundary()).collect();
    json!({"harness": "pi", "id": id.to_string(), "boundaries": boundaries})
}

#[test]
fn nine_in_ten_random_splits_of_one_population_differ_in_no_measure() {
    const SPLITS: usize = 40;
    let sample = |sessions: &[Value]| {
        let report =
            json!({"schema_version": 1, "extractor": "", "totals": {}, "sessions": sessions});
        Sample::from_json(&report.to_string()).unwrap()
    };
    let mut random = Rng::with_seed(1);
    for (a, b) in [(12, 12), (25, 25), (12, 50)] {
        let mut population: Vec<_> = (0..a + b).map(|id| uneven_session(id, &mut random)).collect();
        let mut split = || {
            random.shuffle(&mut population);
            let measures = compare(&sample(&population[..a]), &sample(&population[a..])).measures;
            assert_eq!(measures.len(), 11);
            measures.iter().all(|measure| measure.verdict == Verdict::NoDifference)
        };
        let alike = (0..SPLITS).filter(|_| split()).count();
        assert!(10 * alike >= 9 * SPLITS, "{alike} of {SPLITS} splits into {a} and {b}");
    }
}

#[test]
fn cut_ids_are_counted_even_if_their_rule_is_off() {
    let sandbox = Story::new().user(ATOM).compact("See atom:f6b7c841…").save();
    let compared = || sandbox.run("compare story.jsonl story.jsonl --format json").json();
    let usual = compared();
    sandbox.write("compaudit.toml", "[rules]\ntruncated-id = \"off\"\n");
    assert_eq!(compared(), usual);
}

#[test]
fn a_report_that_lacks_its_cut_ids_does_not_say_that_there_were_none() {
    let sandbox = Story::new().user(UUID).compact("See job 9c41d7e2-5b0a…").save();
    sandbox.write("off.toml", "[rules]\ntruncated-id = \"off\"\n");
    let mut saved = sandbox.run("scan story.jsonl --config off.toml --format json").json();
    sandbox.write("new.json", saved.to_string());
    saved.as_object_mut().unwrap().remove("rules_off");
    sandbox.write("old.json", saved.to_string());
    for side in ["new.json", "old.json"] {
        let comparison = compared(&sandbox, &format!("story.jsonl {side}"));
        let cut = measure(&comparison, "cut-ids");
        assert_eq!((&cut["a"], &cut["b"]), (&json!(1.0), &Value::Null), "{side}");
    }
    sandbox.run("compare story.jsonl new.json").prints("Known on one side only: cut ids.");
}

#[test]
fn a_report_of_an_incomplete_scan_is_still_incomplete() {
    let sandbox = two_arms();
    sandbox.write("old.json", sandbox.run("scan runs/old gone --format json").exits(2).stdout);
    let run = sandbox.run("compare old.json runs/new").exits(2);
    run.complains("old.json: when it was saved, gone").prints("incomplete (1 problem)");
}

#[test]
fn joined_reports_count_each_compaction_once() {
    let sandbox = Sandbox::new();
    let first = Metered::new("one").compact("auto", 30_000);
    first
        .days_later(7)
        .compact("auto", 30_000)
        .days_later(7)
        .compact("auto", 30_000)
        .save_in(&sandbox);
    let saved = |flags| sandbox.run(&format!("scan store --format json {flags}")).stdout;
    sandbox.write("joined.json", saved("--until 2026-03-10") + &saved("--since 2026-03-09"));
    let comparison = compared(&sandbox, "joined.json store");
    assert_eq!(comparison["a"]["compactions"], 3);
    assert_eq!(
        compared(&sandbox, "--by week 2026-03-02 2026-03-09 --in store")["b"]["compactions"],
        1
    );
}

#[test]
fn the_net_cost_can_fall_while_the_gross_one_rises() {
    let side = |gross: usize, usual: usize| {
        let session = |id: usize| {
            let boundary = json!({"kind": "summary", "trigger": "auto", "findings": [], "skills": [],
                "file_counts": {"reread_tokens": gross + id},
                "cost": {"reread_tokens": gross + id, "usual_reread_tokens": usual}});
            json!({"harness": "pi", "id": id.to_string(), "boundaries": [boundary]})
        };
        let sessions = Vec::from_iter((0..8).map(session));
        json!({"schema_version": 1, "extractor": "", "totals": {}, "sessions": sessions})
            .to_string()
    };
    let sandbox = Sandbox::new();
    sandbox.write("a.json", side(5000, 1000)).write("b.json", side(8000, 9000));
    let comparison = compared(&sandbox, "a.json b.json");
    assert_eq!(measure(&comparison, "tokens-read-again")["verdict"], "higher");
    assert_eq!(measure(&comparison, "net-tokens-read-again")["verdict"], "lower");
    // Eight compactions without a cut id do not rule out one in every other.
    assert_eq!(measure(&comparison, "cut-ids")["inconclusive"], true);
    let text = sandbox.run("compare a.json b.json").exits(0);
    text.prints("inconclusive").prints("-997 each").omits("messages quoted");
}
