use compaudit_parsers::{Capture, Fidelity, Kind, Previous, Severity, Trigger};
use serde_json::{Value, json};

use super::{captured, lines, session, with_strays};
use crate::scratch::windows;

fn line(kind: &str, message: &str, mut part: Value) -> Value {
    part["messageID"] = message.into();
    json!({"type": kind, "timestamp": 1_793_613_601_000_i64, "sessionID": "ses_run", "part": part})
}

fn reply(text: &str) -> Vec<Value> {
    vec![
        line("step_start", text, json!({"type": "step-start"})),
        line("text", text, json!({"type": "text", "text": text})),
        line("step_finish", text, json!({"type": "step-finish", "tokens": {"input": 700}})),
    ]
}

fn marker(id: &str) -> Vec<Value> {
    let part = json!({"type": "text", "synthetic": true, "metadata": {"compaction_continue": true}, "text": "Continue if you have next steps."});
    vec![line("text", id, part)]
}

#[test]
fn the_reply_before_each_marker_is_a_summary() {
    let events =
        [reply("a"), reply("S"), marker("m1"), reply("b"), reply("T"), marker("m2")].concat();
    for text in [lines(&events), with_strays(&events)] {
        let session = session(&text);
        assert_eq!(windows(&session, 0), (vec!["a".into()], vec!["S".into()]));
        assert_eq!(windows(&session, 1).0, ["S", "b"]);
        let first = &session.boundaries[0];
        assert_eq!((first.kind, first.trigger), (Kind::Summary, Trigger::Auto));
        assert_eq!((first.previous, first.tokens_before), (Previous::None, Some(700)));
        assert!(matches!(first.fidelity, Fidelity::Approximate(_)));
        assert_eq!((&*session.id, session.capture), ("ses_run", Capture::PartialStream));
    }
}

#[test]
fn a_marker_without_its_summary_and_a_torn_marker_are_incomplete() {
    let whole = lines(&[reply("a"), reply("S"), marker("m1"), reply("T"), marker("m2")].concat());
    for text in [&lines(&marker("m1")), &whole[..whole.len() - 9]] {
        assert_eq!(captured(text).1[0].severity, Severity::Incomplete);
    }
}
