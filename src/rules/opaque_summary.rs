//! `opaque-summary`: the summary cannot be read, so nothing could be checked.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "opaque-summary",
    level: Level::Note,
    subject: Subject::Compaction,
    title: "the summary cannot be read, so nothing could be checked",
    explanation: "\
The summary is encrypted by the provider, or is absent from disk. An identifier that is not in \
the readable part of the new context is unknown, not lost, and no rule can look for cut ids.

What to do: `compaudit recover` still lists what was live before the boundary. To make the gate \
refuse what it cannot check, pass --fail-on-unknown.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let hit = || Hit { unknown: true, ..Hit::new(RULE.title) };
    (evidence.record.kind == Kind::Opaque).then(hit).into_iter().collect()
}
