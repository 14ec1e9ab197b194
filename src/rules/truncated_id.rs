//! `truncated-id`: an id in the summary is cut short.

use super::{Definition, Evidence, Hit, Subject, completion};
use crate::Settings;
use crate::audit::Form;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "truncated-id",
    level: Level::Error,
    subject: Subject::Spelling,
    title: "an id in the summary is cut short",
    explanation: "\
An id-shaped stem touches an ellipsis at its end, start or middle, as in `atom:f6b7c841…`. \
Id-shaped means 6 or more hex digits with a letter and a digit, or 6 or more characters of the \
random part of a known id. It looks like evidence, and a tool that is given it finds nothing.

It is only a note if a reader of the new context can complete it: exactly one whole id there \
fits, or exactly one from --known-ids or --repo, or with --accept-recoverable from the transcript. \
If a call then passed the cut form and failed, it is a warning. \
A git range, `...args`, `Waiting...` and a dummy such as `abc123...` are not cut ids.

What to do: `compaudit trace` prints the whole id, and `compaudit recover` hands it back to the \
agent. To prevent it, tell the summariser to copy ids whole or leave them out; `compaudit hook \
install` does that where the harness allows it.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    Hit::of_damage(evidence, Form::CutId, |damage| {
        format!("an id is cut short, and {}", completion(damage))
    })
}
