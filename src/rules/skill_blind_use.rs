//! `skill-blind-use`: an evicted skill was used without being read again.

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::report::{Level, Outcome, Skill};

pub(super) static RULE: Definition = Definition {
    name: "skill-blind-use",
    level: Level::Warning,
    subject: Subject::Skill,
    title: "an evicted skill was used without being read again",
    explanation: "\
The body of a skill left the context, and the agent then called a tool or ran a program that the \
skill governs without loading it again. It had at most what the summary says of the instructions. \
Where the summary is encrypted, that cannot be known: it may hold them all.

What to do: check that call against the skill. `compaudit hook install` tells the agent after each \
compaction which skills are unloaded.",
};

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let blind = evidence.skills.iter().filter(|skill| skill.outcome == Outcome::Blind);
    let hit = |skill: &Skill| Hit {
        text: Some(skill.name.clone()),
        used_at: skill.uses.first().map(|call| call.location.clone()),
        ..Hit::new(RULE.title)
    };
    blind.map(hit).collect()
}
