//! `altered-id`: an id in the summary is a near miss of a known one.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::audit::Form;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "altered-id",
    level: Level::Warning,
    subject: Subject::Spelling,
    title: "an id in the summary is a near miss of a known one",
    explanation: "\
A UUID, long hash or record id that was never seen before differs from a known one by one or two \
substituted characters, or only after its first 8 random ones. The summariser most likely \
miscopied it, and the result looks as valid as the original.

What to do: compare it with the candidate, and check whether a later call used it. `compaudit \
recover` tells the agent which one is right.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    Hit::of_damage(evidence, Form::Altered, |_| {
        "an id was never seen before, but nearly matches a known one".into()
    })
}
