//! `truncated-path`: a path or URL in the summary is elided.

use super::{Definition, Evidence, Hit, completion};
use crate::audit::Form;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "truncated-path",
    level: Level::Warning,
    title: "a path or URL in the summary is elided",
    explanation: "\
A path or URL with an ellipsis in it, such as `services/.../refund.rs`, stands for one that the \
agent had seen whole. It cannot be opened as written. One that ends in `/...` means \"under here\" \
and is harmless, and so is one that fits nothing known.

It is only a note if exactly one whole path in the new context, or in --known-ids, fits.

What to do: an agent usually finds the file again by searching. `compaudit trace` prints the whole \
path, and `compaudit recover` hands it back.",
    find,
};

fn find(evidence: &Evidence<'_>) -> Vec<Hit> {
    evidence
        .damaged(Form::CutPath, |damage| format!("a path is elided, and {}", completion(damage)))
}
