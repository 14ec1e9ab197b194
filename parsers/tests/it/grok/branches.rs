//! Rewinds, forks and sub-agents.

use compaudit_parsers::{Depth, Fidelity, Harness, Previous, discover};

use super::builder::{Grok, added, before, said, summary_item, user};
use crate::scratch::Scratch;

fn two_turns() -> Grok {
    Grok::new().prompt("one").read("a.rs", "A").reply("a").prompt("two").reply("b")
}

#[test]
fn a_rewind_before_any_compaction_only_cuts_the_end() {
    let session = two_turns().rewind(1).prompt("again").compact("S").session();
    assert_eq!(before(&session, 0), ["one", "target_file: a.rs", "A", "a", "again"]);
    assert_eq!(session.usage.len(), 2);
}

#[test]
fn a_rewind_after_a_compaction_keeps_only_prompts_and_replies() {
    let grok = two_turns().compact("S1").prompt("three").think("hm").read("c.rs", "C").reply("c");
    let session = grok.prompt("four").rewind(3).prompt("again").compact("S2").session();
    assert_eq!(before(&session, 1), ["two", "S1", "three", "c", "again"]);
    let followed = session.boundaries[0].followed.iter();
    let ends: Vec<_> = followed.map(|branch| said(&session, branch).pop().unwrap()).collect();
    assert_eq!(ends, ["again", "four"]);
}

#[test]
fn a_rewind_past_a_compaction_leaves_it_on_a_dead_branch() {
    let rewound = || two_turns().compact("S1").chat(1).rewind(1).prompt("again");
    assert_eq!(rewound().session().head, None);
    let session = rewound().compact("S2").session();
    assert_eq!(before(&session, 1), ["one", "a", "again"]);
    assert_eq!((session.boundaries[1].previous, session.head), (Previous::None, Some(1)));
}

#[test]
fn a_rewind_to_the_prompt_after_a_compaction_keeps_it() {
    let session = two_turns().compact("S").chat(1).rewind(2).session();
    assert_eq!(said(&session, &session.live), ["two", "S"]);
    assert_eq!(session.head, Some(0));
}

#[test]
fn a_fork_inherits_compactions_under_the_same_key() {
    let parent = two_turns().request().compact("S1");
    let scratch = parent.scratch();
    parent.fork("s2").chat(1).compact("S2").write(&scratch);
    let [original, fork] = &scratch.sessions()[..] else { panic!() };
    assert_eq!(original.boundaries[0].key, fork.boundaries[0].key);
    let all = original.boundaries.iter().chain(&fork.boundaries);
    assert_eq!(all.map(|boundary| boundary.inherited).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(fork.parent, None);
}

#[test]
fn a_fork_inherits_a_prune_under_the_same_key() {
    let parent = Grok::pruning().prompt("go").read("a.rs", "A").chat(13).without_history();
    let scratch = parent.scratch();
    parent.fork("s2").about("agent_id", "ag1").write(&scratch);
    let [original, fork] = &scratch.sessions()[..] else { panic!() };
    assert_eq!(original.boundaries[0].key, fork.boundaries[0].key);
    assert!(fork.boundaries[0].inherited && !original.boundaries[0].inherited);
}

#[test]
fn paths_rewritten_in_a_forks_history_make_no_boundary() {
    let mut fork = two_turns().compact("in /old").fork("s2");
    fork.context[3] = summary_item("in /new");
    assert_eq!(fork.session().boundaries.len(), 1);
}

#[test]
fn a_subagent_finds_its_parent_even_when_named_alone() {
    let scratch = Scratch::new();
    two_turns().file("subagents/s2/meta.json", "{}").write(&scratch);
    let folder = Grok::named("s2").about("session_kind", "subagent").chat(1).write(&scratch);
    let found = discover(&[folder], &Harness::all());
    assert!(found.sessions[0].subagent);
    let reading = found.sessions[0].read(Depth::Full);
    assert_eq!(reading.sessions[0].parent.as_deref(), Some("s1"));
}

#[test]
fn a_subagents_request_needs_no_user_info() {
    let rules = added("<system-reminder>\nBe brief.\n</system-reminder>", "project_instructions");
    let grok = Grok::new().about("session_kind", "subagent").with(|grok| grok.context.truncate(1));
    let session = grok.item(rules).prompt("go").request().compact("S").session();
    assert_eq!(before(&session, 0), ["Be brief.", "go"]);
    assert_eq!(session.boundaries[0].fidelity, Fidelity::Exact);
}

#[test]
fn an_inherited_prefix_outlives_a_compaction_unless_the_history_shows_otherwise() {
    let compacted = || {
        let grok = Grok::new().about("session_kind", "subagent").about("inherited_prefix_len", 2);
        grok.with(|grok| grok.context[1] = user("background"))
            .prompt("go")
            .segment("S")
            .compact("S")
    };
    let kept = compacted().with(|grok| grok.context.insert(1, user("background"))).session();
    assert_eq!(before(&kept, 0), ["background", "go"]);
    assert_eq!(said(&kept, &kept.boundaries[0].after), ["background", "go", "S"]);
    let released = compacted().session();
    assert_eq!(said(&released, &released.boundaries[0].after), ["go", "S"]);
}
