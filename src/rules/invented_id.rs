//! `invented-id`: an id in the summary occurs nowhere earlier.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::audit::Form;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "invented-id",
    level: Level::Warning,
    subject: Subject::Spelling,
    title: "an id in the summary occurs nowhere earlier",
    explanation: "\
A whole UUID, long hash or record id in the summary is nowhere in the history that the model had \
seen. The rule is silent when any of that history is missing or damaged. It can still be wrong \
where a harness does not store its system prompt, or when the id came from an image.

What to do: treat the id as made up unless you know its source. If it comes from a file that the \
harness does not store, pass that file with --known-ids.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    Hit::of_damage(evidence, Form::Invented, |_| {
        "an id occurs nowhere earlier in the session".into()
    })
}
