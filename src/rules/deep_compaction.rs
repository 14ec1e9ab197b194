//! `deep-compaction`: the context is a summary of a summary of a summary.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Kind, Level};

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

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let lineage = &evidence.lineage;
    let generation = lineage.generation.unwrap_or(lineage.least_generation);
    if generation < 3 || !matches!(evidence.record.kind, Kind::Summary | Kind::Opaque) {
        return Vec::new();
    }
    let or_later = if lineage.generation.is_none() { " or later" } else { "" };
    vec![Hit::new(format!("this summary is generation {generation}{or_later}"))]
}
