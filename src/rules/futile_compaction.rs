//! `futile-compaction`: a summary freed next to nothing.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::numerals::grouped;
use crate::report::{Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "futile-compaction",
    level: Level::Warning,
    subject: Subject::Compaction,
    title: "the compaction freed next to nothing",
    explanation: "\
The context that the harness recorded after the summary is 80 % or more of the one before; about a \
third is usual. The history is gone, and the next compaction is close.

What to do: find what fills the new context. It is often a long system prompt, many tool \
definitions, a large kept message, or files and skills that the harness puts back.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let boundary = &evidence.record;
    let is_summary = matches!(boundary.kind, Kind::Summary | Kind::Opaque);
    let sizes = boundary.tokens_before.zip(boundary.tokens_after).filter(|&(before, after)| {
        is_summary && before > 0 && u128::from(after) * 5 >= u128::from(before) * 4
    });
    let hit = |(before, after)| {
        let [before, after] = [before, after].map(grouped);
        Hit::new(format!("{}: {before} tokens before, {after} after", RULE.title))
    };
    sizes.map(hit).into_iter().collect()
}
