//! `empty-summary`: history was dropped and the summary is empty.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Kind, Level};

pub(super) static RULE: Definition = Definition {
    name: "empty-summary",
    level: Level::Warning,
    subject: Subject::Summary,
    title: "history was dropped and the summary is empty",
    explanation: "\
The harness dropped the history and put nothing in its place: the summariser failed or answered \
with nothing, or the harness resets the context by design. The agent goes on with only what was \
kept or re-injected.

What to do: `compaudit recover` prints what the agent needs to carry on. If you reset the context \
on purpose, turn the rule off with `--allow empty-summary`.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let blank = evidence.summary.iter().all(|part| part.text.trim().is_empty());
    let record = &evidence.record;
    let empty = matches!(record.kind, Kind::Summary | Kind::Reset) && !record.sliding && blank;
    empty.then(|| Hit::new(RULE.title)).into_iter().collect()
}
