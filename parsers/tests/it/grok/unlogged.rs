//! Compactions that the log does not have.

use compaudit_parsers::{Fidelity, Kind, Previous, Severity, Trigger};
use serde_json::{Value, json};

use super::builder::{Grok, before, said};

/// A compaction whose checkpoint says when it was made, as real ones do.
fn compact(grok: Grok, summary: &str) -> Grok {
    let now = grok.now().to_string();
    grok.compact(summary).edit(|text| {
        let mut checkpoint: Value = serde_json::from_str(text).unwrap();
        checkpoint["created_at"] = now.into();
        checkpoint.to_string()
    })
}

fn twice_compacted() -> Grok {
    let first = Grok::new().prompt("one").reply("a");
    let first = first.request_with(|request| request["trigger"] = json!("manual"));
    let second = compact(first, "S").prompt("two").reply("b").segment("T");
    compact(second, "T").prompt("three").reply("c")
}

#[test]
fn checkpoints_requests_and_segments_stand_in_for_a_log_that_is_missing_or_cut_short() {
    for lines in [0, 2, 4] {
        let session = twice_compacted().with(|grok| grok.log.truncate(lines)).session();
        let [first, second] = &session.boundaries[..] else { panic!("{lines} lines") };
        assert_eq!(before(&session, 0), ["one", "a"]);
        assert_eq!(before(&session, 1), ["one", "S", "two", "b"]);
        assert_eq!(said(&session, &second.followed[0]), ["three", "c"]);
        assert_eq!((first.trigger, &first.fidelity), (Trigger::Manual, &Fidelity::Exact));
        assert_eq!((second.trigger, second.previous), (Trigger::Unknown, Previous::Boundary(0)));
        assert!(matches!(second.fidelity, Fidelity::Approximate(_)));
    }
}

#[test]
fn a_checkpoint_alone_gives_its_summary_and_admits_that_the_loss_is_unknown() {
    let grok = compact(Grok::new().prompt("one"), "S").with(|grok| grok.log.clear());
    let (sessions, problems) = grok.without_history().scratch().read();
    let [boundary] = &sessions[0].boundaries[..] else { panic!() };
    assert_eq!((boundary.kind, &boundary.before), (Kind::Summary, &None));
    assert_eq!(problems[0].severity, Severity::Incomplete);
}
