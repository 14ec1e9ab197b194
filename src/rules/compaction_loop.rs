//! `compaction-loop`: the harness compacts again and again, and the agent gets nothing done.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::Level;

pub(super) static RULE: Definition = Definition {
    name: "compaction-loop",
    level: Level::Warning,
    subject: Subject::Compaction,
    title: "three automatic summaries in a row, with next to no work between",
    explanation: "\
This is the third or a later automatic summary in a row with no message from the user, and at most \
five tool calls, since the one before. The context fills up as soon as it is freed, and each round \
costs a summary.

What to do: look under \"What followed\" in `compaudit show` for a large file or output that is \
read again each time, and have it read in parts. Or raise the size at which the harness compacts.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let looping = evidence.course.iter().filter(|course| course.is_third_in_a_row);
    looping.map(|_| Hit::new(RULE.title)).collect()
}
