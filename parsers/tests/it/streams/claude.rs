use compaudit_parsers::{Capture, Fidelity, Kind, Previous, Role, Severity, Trigger};
use serde_json::{Value, json};

use super::{captured, lines, session, with_strays};
use crate::scratch::{texts_where, windows};

/// A run's events. A message is named by its text, which is also its uuid.
struct Run(Vec<Value>);

impl Run {
    fn new() -> Self {
        let init = json!({"type": "system", "subtype": "init", "cwd": "/srv/press", "claude_code_version": "2.1.300"});
        Self(Vec::new()).event(init)
    }

    fn event(mut self, mut event: Value) -> Self {
        event["session_id"] = "run-1".into();
        self.0.push(event);
        self
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.last_mut().unwrap()[name] = value.into();
        self
    }

    fn message(self, kind: &str, name: &str, block: Value) -> Self {
        let message = json!({"id": name, "content": [block]});
        self.event(
            json!({"type": kind, "uuid": name, "parent_tool_use_id": null, "message": message}),
        )
    }

    fn say(self, text: &str) -> Self {
        self.message("assistant", text, json!({"type": "text", "text": text}))
    }

    fn synthetic(self, text: &str) -> Self {
        self.message("user", text, json!({"type": "text", "text": text})).with("isSynthetic", true)
    }

    fn compact(self, summary: &str, kept: &[&str]) -> Self {
        let about =
            json!({"trigger": "auto", "pre_tokens": 900, "preserved_messages": {"uuids": kept}});
        let uuid = format!("before {summary}");
        self.event(json!({"type": "system", "subtype": "compact_boundary", "uuid": uuid, "compact_metadata": about}))
            .synthetic(summary)
    }

    fn text(&self) -> String {
        lines(&self.0)
    }
}

fn twice_compacted() -> Run {
    Run::new().say("a").say("b").compact("S", &["b"]).say("c").compact("T", &[]).say("d")
}

#[test]
fn the_windows_are_the_same_as_lines_as_an_array_and_among_stray_lines() {
    let events = twice_compacted().0;
    let array = json!(events);
    for text in [lines(&events), array.to_string(), format!("{array:#}"), with_strays(&events)] {
        let session = session(&text);
        assert_eq!(windows(&session, 0).0, ["a", "b"]);
        assert_eq!(
            windows(&session, 1),
            (["S", "b", "c"].map(String::from).into(), vec!["T".into()])
        );
        assert_eq!((&*session.id, session.cwd.as_deref()), ("run-1", Some("/srv/press")));
    }
}

#[test]
fn a_boundary_has_its_trigger_and_size_and_is_approximate() {
    let session = session(&twice_compacted().text());
    let first = &session.boundaries[0];
    assert_eq!((first.kind, first.trigger), (Kind::Summary, Trigger::Auto));
    assert_eq!((first.tokens_before, first.previous), (Some(900), Previous::None));
    assert!(matches!(first.fidelity, Fidelity::Approximate(_)) && first.unrecorded_reinjection);
    assert_eq!(session.capture, Capture::PartialStream);
}

#[test]
fn a_sub_agents_events_are_not_in_the_context() {
    let run = Run::new().say("a").say("aside").with("parent_tool_use_id", "t1").compact("S", &[]);
    assert_eq!(windows(&session(&run.text()), 0).0, ["a"]);
}

#[test]
fn the_synthetic_message_after_a_launch_is_the_skills_body() {
    let call = json!({"type": "tool_use", "id": "t1", "name": "Skill", "input": {"skill": "fold"}});
    let result =
        json!({"type": "tool_result", "tool_use_id": "t1", "content": "Launching skill: fold"});
    let run = Run::new().message("assistant", "m1", call).message("user", "m2", result);
    let session = session(&run.synthetic("Fold twice.").compact("S", &[]).text());
    let is_body = |role: &Role| matches!(role, Role::SkillBody(body) if body.name == "fold");
    let before = session.boundaries[0].before.as_ref().unwrap();
    assert_eq!(texts_where(&session, before, is_body), ["Fold twice."]);
}

#[test]
fn a_hooks_output_joins_the_context_that_starts_next() {
    let hook = |stdout: &str| json!({"type": "system", "subtype": "hook_response", "hook_event": "SessionStart", "stdout": stdout});
    let answer = r#"{"hookSpecificOutput":{"additionalContext":"restored"}}"#;
    let mut run = Run(Vec::new()).event(hook("opening"));
    run.0.append(&mut Run::new().say("a").event(hook(answer)).compact("S", &[]).say("b").0);
    let (before, after) = windows(&session(&run.text()), 0);
    assert_eq!([before, after], [["opening", "a"], ["S", "restored"]]);
}

#[test]
fn a_capture_that_lost_its_start_is_partial() {
    let session = session(&lines(&twice_compacted().0[2..]));
    assert!(matches!(session.boundaries[0].fidelity, Fidelity::Partial(_)));
}

#[test]
fn a_capture_that_ends_within_a_later_boundary_or_summary_is_incomplete() {
    for count in [7, 8] {
        let events = &twice_compacted().0[..count];
        for text in [lines(events), json!(events).to_string()] {
            let (_, problems) = captured(&text[..text.len() - 12]);
            assert!(problems.iter().any(|own| own.severity == Severity::Incomplete), "{text}");
        }
    }
}
