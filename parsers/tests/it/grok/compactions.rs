//! What marks a compaction, and what is known of it.

use compaudit_parsers::{Fidelity, Kind, Origin, Previous, Role, Severity, Trigger};
use serde_json::{Value, json};

use super::builder::{Grok, before, find, said, text};
use crate::scratch::texts_where;

fn triggers(grok: &Grok) -> Vec<Trigger> {
    grok.session().boundaries.iter().map(|boundary| boundary.trigger).collect()
}

fn started() -> Value {
    json!({"tokens_used": 900, "context_window": 1000})
}

#[test]
fn after_is_the_checkpoint_and_the_next_prompt() {
    let grok = Grok::new().prompt("one").reply("a").prompt("two").reply("b").compact("S");
    let session = grok.prompt("three").reply("c").session();
    let boundary = &session.boundaries[0];
    assert_eq!(said(&session, &boundary.after), ["two", "S", "three"]);
    assert_eq!(said(&session, &boundary.followed[0]), ["three", "c"]);
    assert_eq!(said(&session, &session.live), ["two", "S", "three", "c"]);
    assert_eq!((boundary.kind, boundary.previous), (Kind::Summary, Previous::None));
    assert_eq!((boundary.model.as_deref(), session.head), (Some("grok-5"), Some(0)));
}

#[test]
fn a_compaction_in_mid_turn_is_followed_by_no_prompt() {
    let session = Grok::new().prompt("go").read("a.rs", "A").compact("S").reply("done").session();
    assert_eq!(said(&session, &session.boundaries[0].after), ["go", "S"]);
    assert_eq!(said(&session, &session.boundaries[0].followed[0]), ["done"]);
}

#[test]
fn an_earlier_summary_stays_the_same_entry() {
    let grok = Grok::new().prompt("one").compact("S1").prompt("two").request().compact("S2");
    let session = grok.session();
    let [first, second] = &session.boundaries[..] else { panic!() };
    assert!(first.after.iter().eq(second.before.as_ref().unwrap().iter()));
    assert_eq!(second.previous, Previous::Boundary(0));
    assert_eq!(find(&session, &second.after, "S2").origin, Origin::Original);
}

#[test]
fn a_compaction_is_automatic_only_if_one_had_started() {
    let grok = Grok::new().chat(1).update("auto_compact_started", started()).compact("S1");
    assert_eq!(triggers(&grok.chat(1).compact("S2")), [Trigger::Auto, Trigger::Manual]);
}

#[test]
fn a_failed_or_cancelled_attempt_is_no_boundary_and_no_trigger() {
    for end in ["auto_compact_failed", "auto_compact_cancelled"] {
        let grok = Grok::new().chat(1).update("auto_compact_started", started());
        let grok = grok.update(end, json!({})).compact("S");
        assert_eq!(triggers(&grok), [Trigger::Manual]);
        assert_eq!(grok.session().failed_attempts.len(), usize::from(end.ends_with("failed")));
    }
}

#[test]
fn token_counts_come_from_the_lines_around_it() {
    let counts = json!({"tokens_before": 880, "tokens_after": 90});
    let grok = Grok::new().chat(1).compact("S").update("auto_compact_completed", counts);
    let session = grok.with(|grok| grok.tokens = 95).chat(1).session();
    let boundary = &session.boundaries[0];
    assert_eq!((boundary.tokens_before, boundary.tokens_after), (Some(880), Some(90)));
    let usage: Vec<_> = session.usage.iter().map(|usage| (usage.tokens, usage.since)).collect();
    assert_eq!(usage, [(100, None), (95, Some(0))]);
}

#[test]
fn a_result_written_after_the_checkpoint_that_it_set_off_is_before_it() {
    let grok = Grok::new().prompt("go").read("a.rs", "A").compact("S");
    let session = grok.with(|grok| grok.log.swap(2, 3)).session();
    assert_eq!(before(&session, 0), ["go", "target_file: a.rs", "A"]);
}

#[test]
fn a_lower_serial_number_with_a_later_time_stays_where_it_is() {
    let mut grok = Grok::new().chat(1).compact("S").prompt("later");
    grok.log[3]["params"]["_meta"]["eventId"] = "s1-0".into();
    assert_eq!(before(&grok.session(), 0), ["and?", "yes"]);
}

#[test]
fn repeated_lines_count_once() {
    let grok = Grok::new().prompt("go").reply("ok").compact("S").prompt("next");
    let session = grok.with(|grok| grok.log.extend(grok.log.clone())).without_history().session();
    assert_eq!(session.boundaries.len(), 1);
    assert_eq!(said(&session, &session.live), ["go", "S", "next"]);
}

#[test]
fn chunks_are_joined_and_host_commands_are_left_out() {
    let command = json!({"content": text("/compact"), "_meta": {"hostTurn": true}});
    let grok = Grok::new().prompt("go").think("hm").reply("see sr").reply("c/a.rs");
    let session = grok.update("user_message_chunk", command).compact("S").session();
    assert_eq!(before(&session, 0), ["go", "hm", "see src/a.rs"]);
}

#[test]
fn talk_of_compaction_is_no_boundary() {
    let talk =
        "This session is being continued from a previous conversation: compaction_checkpoint";
    assert!(Grok::new().prompt(talk).reply(talk).session().boundaries.is_empty());
}

#[test]
fn the_pointer_is_not_part_of_the_summary() {
    for (pointer, path) in [
        (
            "Full verbatim rollouts of previous segments are available at /a b/segment_*.md.  Go.",
            "/a b/segment_*.md",
        ),
        (
            "If you need specific details from before compaction, look at: /s/updates.jsonl",
            "/s/updates.jsonl",
        ),
    ] {
        let session = Grok::new().chat(1).compact(&format!("One.\n\nTwo.\n\n{pointer}")).session();
        let boundary = &session.boundaries[0];
        let summary = texts_where(&session, &boundary.after, |role| *role == Role::Summary);
        assert_eq!(summary, ["One.\n\nTwo."]);
        assert_eq!(boundary.pointer.as_deref(), Some(path));
    }
}

#[test]
fn a_summary_with_another_preface_is_known_by_its_place() {
    let grok = Grok::new().chat(1).compact("S").edit(|file| file.replace("This session", "Work"));
    let session = grok.without_history().session();
    assert_eq!(find(&session, &session.boundaries[0].after, "Summary:\nS").role, Role::Summary);
}

#[test]
fn a_missing_checkpoint_is_an_opaque_boundary_and_a_problem() {
    let grok =
        Grok::new().prompt("go").reply("ok").compact("S1").with(|grok| drop(grok.files.pop()));
    let (sessions, problems) = grok.prompt("on").request().compact("S2").scratch().read();
    let [first, second] = &sessions[0].boundaries[..] else { panic!() };
    assert_eq!(first.kind, Kind::Opaque);
    assert!(matches!(first.fidelity, Fidelity::Partial(_)));
    assert_eq!(before(&sessions[0], 0), ["go", "ok"]);
    assert_eq!(find(&sessions[0], second.before.as_ref().unwrap(), "S1").origin, Origin::Copy);
    assert_eq!(problems.iter().map(|p| p.severity).collect::<Vec<_>>(), [Severity::Incomplete]);
}

#[test]
fn a_checkpoint_is_not_read_from_outside_the_folder() {
    let mut grok = Grok::new().chat(1).compact("S");
    grok.files.last_mut().unwrap().0 = "../outside.json".into();
    grok.log[2]["params"]["update"]["checkpoint_file"] = "../outside.json".into();
    assert_eq!(grok.scratch().read().0[0].boundaries[0].kind, Kind::Opaque);
}

#[test]
fn a_newer_format_is_read_with_a_problem() {
    let compacted = || Grok::new().chat(1).compact("S");
    let checkpoint = compacted().edit(|file| file.replacen('{', r#"{"schema_version":9,"#, 1));
    for grok in [checkpoint, compacted().about("chat_format_version", 9)] {
        let (sessions, problems) = grok.scratch().read();
        assert_eq!(sessions[0].boundaries[0].kind, Kind::Summary);
        assert_eq!(problems[0].severity, Severity::Incomplete);
    }
}

#[test]
fn a_log_that_has_lost_its_start_is_partial() {
    for lost in [1, 2, 4] {
        let grok = Grok::new().chat(2).compact("S").with(|grok| drop(grok.log.drain(..lost)));
        let session = grok.session();
        assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)), "{lost}");
        assert_eq!(session.boundaries[0].previous, Previous::Unknown);
    }
}

#[test]
fn a_compaction_that_the_log_has_lost_is_found_in_the_history() {
    let grok = Grok::new().chat(1).compact("S").with(|grok| drop(grok.log.pop()));
    let (sessions, problems) = grok.scratch().read();
    assert_eq!(sessions[0].boundaries[0].before, None);
    assert_eq!(problems[0].severity, Severity::Incomplete);
}

#[test]
fn a_log_that_starts_at_a_checkpoint_tells_neither_the_trigger_nor_the_reasoning() {
    let grok = Grok::new().prompt("go").think("hm").reply("a");
    let grok = grok.update("auto_compact_started", started()).segment("S").compact("S");
    let session = grok.with(|grok| drop(grok.log.drain(..grok.log.len() - 1))).session();
    let boundary = &session.boundaries[0];
    assert_eq!(boundary.trigger, Trigger::Unknown);
    assert!(matches!(boundary.fidelity, Fidelity::Partial(_)));
    assert_eq!(before(&session, 0), ["go", "a"]);
}

#[test]
fn a_compaction_that_was_completed_but_has_no_checkpoint_line_is_a_problem() {
    let grok = Grok::new().chat(1).update("auto_compact_completed", json!({}));
    let grok = grok.chat(1).compact("S").update("auto_compact_completed", json!({}));
    assert_eq!(grok.scratch().read().1[0].severity, Severity::Incomplete);
}

#[test]
fn a_compact_command_that_failed_is_known_by_its_request() {
    let failed = |grok: Grok| {
        grok.request_with(|request| {
            request["error"] = "too short".into();
            request["trigger"] = "manual".into();
        })
    };
    assert_eq!(failed(Grok::new().chat(1)).session().failed_attempts.len(), 1);
    let retried = failed(Grok::new().chat(1)).chat(2).request().compact("S").session();
    assert_eq!((retried.failed_attempts.len(), retried.boundaries.len()), (1, 1));
}
