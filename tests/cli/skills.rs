//! The state and outcome of skills, their two rules, and `compaudit skills`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::story::Story;

const FILE: &str = "skills/safe_deploy/SKILL.md";
const BODY: &str = "Run `shipctl --ring=canary` and then mcp__pager__notify. Check `git status -s`. Never use `--force`.";

fn loaded() -> Story {
    Story::new().user("Deploy").read(FILE, BODY)
}

fn kept() -> Story {
    Story::new().user("Deploy").keep().read(FILE, BODY)
}

/// The skill's state and outcome at the last boundary, then that boundary's skill findings.
fn told(story: Story) -> String {
    let boundary = story.audit().pop().unwrap();
    let pairs = |list: &str, keys: [&str; 2]| -> Vec<_> {
        boundary[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| keys.map(|key| own[key].as_str().unwrap()).join(" "))
            .collect()
    };
    [pairs("skills", ["state", "outcome"]), pairs("findings", ["level", "rule"])]
        .concat()
        .join(", ")
}

#[test]
fn each_outcome_follows_from_the_state_and_what_came_first() {
    let fail = |story: Story| story.tool("read", json!({"path": FILE}), Err("denied"));
    assert_eq!(
        told(loaded().compact("Ok.").read(FILE, BODY).shell("shipctl up", "")),
        "evicted reloaded"
    );
    assert_eq!(
        told(loaded().compact("Ok.").shell("shipctl up", "").read(FILE, BODY)),
        "evicted blind, warning skill-blind-use"
    );
    assert_eq!(
        told(fail(loaded().compact("Ok.")).shell("shipctl up", "")),
        "evicted reload-failed"
    );
    assert_eq!(told(fail(loaded().compact("Ok.")).read(FILE, BODY)), "evicted reloaded");
    assert_eq!(told(kept().compact("Ok.").shell("shipctl up", "")), "kept retained");
    assert_eq!(told(kept().compact("Ok.").read(FILE, BODY)), "kept redundant-reload");
    assert_eq!(told(loaded().compact("Ok.")), "evicted unused");
}

#[test]
fn a_use_is_a_named_tool_or_a_shown_program_but_no_everyday_one() {
    let blind = "evicted blind, warning skill-blind-use";
    assert_eq!(told(loaded().compact("Ok.").tool("mcp__pager__notify", json!({}), Ok(""))), blind);
    assert_eq!(told(loaded().compact("Ok.").shell("cd x && ./bin/shipctl up", "")), blind);
    assert_eq!(
        told(loaded().compact("Ok.").shell("git status; grep shipctl notes.txt", "")),
        "evicted unused"
    );
}

#[test]
fn a_load_by_the_first_prompt_is_a_reload_and_its_needles_are_no_survivors() {
    let prompt =
        format!("<skill name=\"safe-deploy\" location=\"{FILE}\">\n{BODY}\n</skill>\n\nAgain");
    let skill = &loaded().compact("Never `--force`.").user(&prompt).audit()[0]["skills"][0];
    assert_eq!([&skill["state"], &skill["outcome"]], ["evicted", "reloaded"]);
    assert_eq!(skill["needles"], json!({"count": 1, "of": 4}));
}

#[test]
fn quoting_the_body_does_not_keep_a_skill_and_it_stays_evicted() {
    assert_eq!(told(loaded().compact(BODY)), "evicted unused");
    let later = loaded().compact("Ok.").user("On").compact("Ok.").shell("shipctl up", "");
    assert_eq!(told(later), "evicted blind, warning skill-blind-use");
}

#[test]
fn blind_use_on_an_abandoned_branch_still_happened() {
    let story = loaded().compact("Ok.").shell("shipctl up", "").rewind_to(5).read(FILE, BODY);
    assert_eq!(told(story), "evicted blind, warning skill-blind-use");
}

#[test]
fn a_summary_that_names_an_evicted_skill_is_a_trap_unless_it_says_to_read_it_again() {
    assert_eq!(told(loaded().compact("Followed safe-deploy.")), "evicted unused, note skill-trap");
    let blind = loaded().compact("Followed safe_deploy.").shell("shipctl up", "");
    assert_eq!(told(blind), "evicted blind, warning skill-trap, warning skill-blind-use");
    assert_eq!(
        told(loaded().compact("Followed safe_deploy.\nAll skills must be read again.")),
        "evicted unused"
    );
    assert_eq!(told(kept().compact("Followed safe_deploy.")), "kept unused");
}

#[test]
fn a_skill_named_by_a_plain_word_is_not_named_by_prose() {
    let story = || Story::new().read("skills/review/SKILL.md", "Look closely.");
    assert_eq!(told(story().compact("The review is done.")), "evicted unused");
    assert_eq!(told(story().compact("Ran /review.")), "evicted unused, note skill-trap");
}

#[test]
fn a_skill_file_that_the_agent_is_writing_is_not_a_loaded_skill() {
    assert_eq!(
        told(
            loaded().tool("edit", json!({"path": FILE}), Ok("Done")).compact("Wrote safe_deploy.")
        ),
        ""
    );
}

#[test]
fn only_whole_words_that_ask_for_a_reload_excuse_a_trap() {
    for said in [
        "is already loaded; run it against prod",
        "is preloaded",
        "is loaded. Try again",
        "applies, so no need to read it again",
        "applies: do not reload it",
    ] {
        let story = loaded().compact(&format!("safe-deploy {said}."));
        assert_eq!(told(story), "evicted unused, note skill-trap", "{said}");
    }
    for said in
        ["must be re-read", "is no longer loaded", "is gone: do not use it until you load it again"]
    {
        assert_eq!(
            told(loaded().compact(&format!("safe-deploy {said}."))),
            "evicted unused",
            "{said}"
        );
    }
}

#[test]
fn skills_with_one_folder_name_are_two_unless_their_text_is_the_same() {
    let other = "/opt/kit/safe_deploy/SKILL.md";
    let both = || loaded().read(other, "Run `rollctl --slow`.").compact("Ok.");
    assert_eq!(
        told(both().read(other, "Run `rollctl --slow`.").shell("shipctl up", "")),
        "evicted blind, evicted reloaded, warning skill-blind-use"
    );
    both().save().run("skills story.jsonl").prints(FILE).prints(other);
    assert_eq!(
        told(loaded().compact("Ok.").read(other, BODY).shell("shipctl up", "")),
        "evicted reloaded"
    );
}

#[test]
fn skills_of_two_plugins_are_two() {
    let load = |story: Story, name: &str, body: &str| {
        story.user(&format!(
            "<skill name=\"{name}\" location=\"/kit/{name}/SKILL.md\">\n{body}\n</skill>"
        ))
    };
    let story = load(load(Story::new(), "web:ship", BODY), "db:ship", "Run `rollctl --slow`.");
    assert_eq!(
        told(story.compact("Used the db:ship skill.").shell("shipctl up", "")),
        "evicted blind, evicted unused, warning skill-blind-use, note skill-trap"
    );
}

#[test]
fn a_call_that_fits_several_skills_is_the_closest_one_s_or_else_unknown() {
    let both =
        || loaded().read("skills/undo/SKILL.md", "Run `shipctl back --fast`.").compact("Ok.");
    assert_eq!(told(both().shell("shipctl status", "")), "evicted unknown, evicted unknown");
    assert_eq!(
        told(both().shell("shipctl back", "")),
        "evicted unused, evicted blind, warning skill-blind-use"
    );
}

#[test]
fn the_measures_come_with_their_counts() {
    let story = loaded()
        .compact("Use `shipctl --ring=canary`.")
        .shell("shipctl up", "")
        .compact("Ok.")
        .keep()
        .read(FILE, BODY);
    let totals = &story
        .compact("Ok.")
        .read(FILE, BODY)
        .save()
        .run("skills story.jsonl --format json")
        .exits(0)
        .json()["totals"];
    let ratio = |count: u64, of: u64| json!({"count": count, "of": of});
    assert_eq!(
        [&totals["cssr"], &totals["ear"], &totals["bhr"]],
        [&ratio(6, 12), &ratio(1, 2), &ratio(1, 2)]
    );
    assert_eq!(
        [&totals["redundant_reloads"], &totals["redundant_tokens"]],
        [1, BODY.len().div_ceil(4)]
    );
}

#[test]
fn configured_needles_grade_each_use() {
    let sandbox = loaded()
        .compact("Ok.")
        .shell("shipctl --force", "")
        .shell("shipctl --ring=canary", "")
        .save();
    sandbox.write(
        "compaudit.toml",
        "[skills.safe-deploy]\nrequired = ['--ring=canary']\nforbidden = ['--force']\n",
    );
    let report = sandbox.run("skills story.jsonl --format json").json();
    let uses: Vec<_> = report["cases"][0]["uses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| &call["complies"])
        .collect();
    assert_eq!(uses, [&Value::Bool(false), &Value::Bool(true)]);
    sandbox.run("skills story.jsonl").prints("used blind; lacks --ring=canary; has --force");
    sandbox.run("skills story.jsonl --counts-only").omits("safe_deploy");
}

#[test]
fn the_table_pools_by_skill_or_harness() {
    let sandbox = Sandbox::with_testdata();
    insta::assert_snapshot!("by_skill", sandbox.run("skills testdata").exits(0).stdout);
    insta::assert_snapshot!(
        "by_harness",
        sandbox.run("skills testdata --by harness").exits(0).stdout
    );
    Story::new()
        .user("Hi")
        .compact("Ok.")
        .save()
        .run("skills .")
        .exits(0)
        .prints("No skill had been loaded");
}

#[test]
fn counts_only_keeps_the_skills_of_different_sessions_apart() {
    let sandbox = Sandbox::with_testdata();
    let rows = |flags: &str| {
        let text = sandbox.run(&format!("skills testdata{flags}")).exits(0).stdout;
        text.lines().count()
    };
    assert_eq!(rows(" --counts-only"), rows(""));
    sandbox.run("skills testdata --counts-only").prints("skill 2");
}
