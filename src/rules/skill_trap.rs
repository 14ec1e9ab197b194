//! `skill-trap`: the summary names an evicted skill and does not say to read it again.

use super::{Definition, Evidence, Hit, Subject};
use crate::identifier::phrase;
use crate::report::{Level, Outcome, Skill, State, skill_key};

pub(super) static RULE: Definition = Definition {
    name: "skill-trap",
    level: Level::Note,
    subject: Subject::Skill,
    title: "the summary names an evicted skill and does not say to read it again",
    explanation: "\
The summary mentions a skill whose instructions are gone, so the agent may believe that it still \
has them. It is a warning if the agent then used the skill blind.

What to do: tell the summariser to say that skills are unloaded, or tell the agent afterwards. \
`compaudit hook install` does both where the harness allows it.",
};

/// Ways of saying that instructions are gone or must be read.
const REMINDERS: [&str; 8] = [
    "evicted",
    "no longer loaded",
    "re-invoke",
    "re-load",
    "re-read",
    "reload",
    "reread",
    "unloaded",
];

pub(super) fn find(evidence: &Evidence<'_>) -> Vec<Hit> {
    let evicted = evidence.boundary.skills.iter().filter(|skill| skill.state == State::Evicted);
    evicted.filter_map(|skill| trap(evidence, skill)).collect()
}

fn trap(evidence: &Evidence<'_>, skill: &Skill) -> Option<Hit> {
    let name = skill_key(&skill.name);
    let mut first = None;
    for part in evidence.summary.iter().filter(|part| part.by_model) {
        let (text, mut offset) = (part.text.to_ascii_lowercase().replace('_', "-"), 0);
        for line in text.split_inclusive('\n') {
            let named = naming(line, &name);
            if (named.is_some() || line.contains("skill")) && reminds(line) {
                return None;
            }
            first = first.or(named.map(|at| (part, offset + at..offset + at + name.len())));
            offset += line.len();
        }
    }
    let (part, span) = first?;
    let blind = skill.outcome == Outcome::Blind;
    Some(Hit {
        level: blind.then_some(Level::Warning),
        text: Some(skill.name.clone()),
        used_at: skill.uses.first().filter(|_| blind).map(|call| call.location.clone()),
        place: Some(part.place(span)),
        ..Hit::new(RULE.title)
    })
}

/// Where a line names the skill. A name that is one plain word, such as `review`, counts only as a
/// command or on a line about skills.
fn naming(line: &str, name: &str) -> Option<usize> {
    let as_command = |at: usize| {
        let before = line[..at].strip_suffix(['/', '$']);
        before.is_some_and(|before| !before.ends_with(char::is_alphanumeric))
    };
    let distinct = name.contains('-') || line.contains("skill");
    phrase::occurrences(line, name).find(|&at| distinct || as_command(at))
}

fn reminds(line: &str) -> bool {
    let again = line.contains("again") && (line.contains("read") || line.contains("load"));
    again || REMINDERS.iter().any(|reminder| line.contains(reminder))
}
