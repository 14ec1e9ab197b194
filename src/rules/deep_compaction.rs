//! `deep-compaction`: the context is a summary of a summary of a summary.

use super::{Definition, Hit, Subject};
use crate::report::{Boundary, Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "deep-compaction",
    level: Level::Note,
    subject: Subject::Compaction,
    title: "the context is a summary of a summary of a summary",
    explanation: "\
This is the third or a later summary on its branch. Each one is written from the last, so little \
of the first window is left; `compaudit show` has the figures under \"Decay\".

What to do: keep lasting facts in a file that the agent reads again, or start a new session from \
a hand-off note.",
};

pub(super) fn find(boundary: &Boundary) -> Vec<Hit> {
    let generation = boundary.generation.unwrap_or(boundary.lineage.least_generation);
    let or_later = if boundary.generation.is_none() { " or later" } else { "" };
    let deep = generation >= 3 && matches!(boundary.kind, Kind::Summary | Kind::Opaque);
    deep.then(|| Hit::new(format!("this summary is generation {generation}{or_later}")))
        .into_iter()
        .collect()
}
