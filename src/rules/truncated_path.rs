//! `truncated-path`: a path or URL in the summary is elided.

use super::{Definition, Evidence, Hit, Subject, completion};
use crate::Settings;
use crate::audit::Form;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "truncated-path",
    level: Level::Warning,
    subject: Subject::Spelling,
    title: "a path or URL in the summary is elided",
    explanation: "\
A path or URL with an ellipsis in it, such as `services/.../refund.rs`, stands for one that the \
agent had seen whole. It cannot be opened as written. One that ends in `/...` means \"under here\" \
and is harmless, and so is one that fits nothing known.

It is only a note if exactly one whole path in the new context, or in --known-ids, fits.

What to do: an agent usually finds the file again by searching. `compaudit trace` prints the whole \
path, and `compaudit recover` hands it back.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    Hit::of_damage(evidence, Form::CutPath, |damage| {
        format!("a path is elided, and {}", completion(damage))
    })
}
