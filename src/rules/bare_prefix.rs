//! `bare-prefix`: the start of an id stands in the summary as if it were whole.

use super::{Definition, Evidence, Hit, Subject, completion};
use crate::Settings;
use crate::audit::Form;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "bare-prefix",
    level: Level::Warning,
    subject: Subject::Spelling,
    title: "the start of an id stands in the summary as if it were whole",
    explanation: "\
Eight or more leading characters of a known UUID or record id stand with no ellipsis, and \
nothing in the new context completes them. Nothing tells the agent that the id is cut. A short \
commit hash is fine, since git completes it.

What to do: if your tools accept prefixes, turn the rule off with `--allow bare-prefix`. Otherwise \
`compaudit recover` hands the whole id back.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let mut hits = Hit::of_damage(evidence, Form::BarePrefix, |damage| {
        format!("only the start of an id is given, and {}", completion(damage))
    });
    hits.retain(|hit| !hit.resolved || hit.failed);
    hits
}
