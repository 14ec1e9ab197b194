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
Id-shaped means 6 or more characters of the random part of any longer word that the session had \
and that nobody could guess, or 6 or more hex digits with a letter and a digit. It looks like \
evidence, and a tool that is given it finds nothing.

It is only a note if exactly one id fits and a reader of the new context can complete it: the whole \
one is there, or in --known-ids or --repo, or with --accept-recoverable in the transcript. It is \
also a note if a tool or the user had already cut it so, and the whole one was never seen. \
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
