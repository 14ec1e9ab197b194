//! `skill-trap`: the summary names an evicted skill and does not say to read it again.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Definition, Evidence, Hit, Subject};
use crate::Settings;
use crate::audit::SummaryText;
use crate::identifier::phrase::Phrases;
use crate::index::ADVICE;
use crate::report::{Level, Outcome, Skill, State};
use crate::skill_name::{plugin_of, skill_key};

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

/// Words which say that instructions are gone.
const GONE: [&str; 2] = ["evicted", "unloaded"];

/// What an agent does to get instructions, in the forms that a reminder takes.
const FETCHING: [&str; 8] =
    ["invoke", "invoked", "invoking", "load", "loaded", "loading", "read", "reading"];

/// What turns a reminder into its opposite, when it stands right before it.
const DENIALS: [&[&str]; 6] =
    [&["already"], &["don't"], &["never"], &["not"], &["no", "need", "to"], &["not", "need", "to"]];

/// A place where the summary names a skill.
struct Naming<'a> {
    part: &'a SummaryText,
    span: Range<usize>,
    /// The plugin whose name stands in front.
    plugin: Option<String>,
    reminds: bool,
}

pub(super) fn find(evidence: &Evidence, _: &Settings) -> Vec<Hit> {
    let skills = evidence.skills.iter();
    let mut evicted: Vec<_> = skills.filter(|skill| skill.state == State::Evicted).collect();
    // Of two skills with one name, the one that was used blind is reported.
    evicted.sort_by_key(|skill| skill.outcome != Outcome::Blind);
    let mut met = FxHashSet::default();
    evicted.retain(|skill| met.insert(&skill.name));
    let Some(namings) = namings(evidence, &evicted) else { return Vec::new() };
    let of_skill = |skill: &Skill| trap(skill, namings.get(&skill_key(&skill.name))?);
    evicted.into_iter().filter_map(of_skill).collect()
}

fn trap(skill: &Skill, namings: &[Naming<'_>]) -> Option<Hit> {
    let plugin = plugin_of(&skill.name);
    let is_own =
        |own: &&Naming<'_>| plugin.is_none() || own.plugin.is_none() || own.plugin == plugin;
    let mut namings = namings.iter().filter(is_own);
    let first = namings.clone().next().filter(|_| !namings.any(|naming| naming.reminds))?;
    let blind = skill.outcome == Outcome::Blind;
    Some(Hit {
        level: blind.then_some(Level::Warning),
        text: Some(skill.name.clone()),
        used_at: skill.uses.first().filter(|_| blind).map(|call| call.location.clone()),
        repaired: skill.reminded,
        place: Some(first.part.place(first.span.clone())),
        ..Hit::new(RULE.title)
    })
}

/// Where the summary names each skill, by its key. `None` if it reminds the agent of skills at large.
fn namings<'a>(
    evidence: &'a Evidence,
    skills: &[&Skill],
) -> Option<FxHashMap<String, Vec<Naming<'a>>>> {
    let keys: FxHashSet<_> = skills.iter().map(|skill| skill_key(&skill.name)).collect();
    let keys = Vec::from_iter(keys);
    let (phrases, mut namings) = (Phrases::new(&keys), FxHashMap::<_, Vec<_>>::default());
    let advice = ADVICE.to_ascii_lowercase();
    for part in evidence.summary.iter().filter(|part| part.by_model && !keys.is_empty()) {
        let (text, mut end) = (part.text.to_ascii_lowercase().replace('_', "-"), 0);
        for line in text.split_inclusive('\n') {
            let start = end;
            end += line.len();
            let (about_skills, found) = (line.contains("skill"), phrases.find(line));
            if !about_skills && found.len() == 0 {
                continue;
            }
            // A summariser that echoes the hook's advice has not followed it.
            let reminds = reminds(line) && !line.contains(&advice);
            if about_skills && reminds {
                return None;
            }
            for (key, span) in found {
                // One plain word, such as `review`, needs a command's sign or a line about skills.
                let before = &line[..span.start];
                if about_skills || keys[key].contains('-') || ends_with_command_sign(before) {
                    let (span, plugin) = (start + span.start..start + span.end, plugin_in(before));
                    let naming = Naming { part, span, plugin, reminds };
                    namings.entry(keys[key].clone()).or_default().push(naming);
                }
            }
        }
    }
    Some(namings)
}

fn ends_with_command_sign(text: &str) -> bool {
    text.strip_suffix(['/', '$']).is_some_and(|before| !before.ends_with(char::is_alphanumeric))
}

/// The plugin's name, if the text before a skill's name ends in `plugin:`.
fn plugin_in(before: &str) -> Option<String> {
    let name = before.strip_suffix(':')?.rsplit(|c: char| !c.is_alphanumeric() && c != '-').next();
    name.filter(|name| !matches!(*name, "" | "skill")).map(str::to_owned)
}

/// Whether a line says, in whole words, that instructions are gone or must be read again.
fn reminds(line: &str) -> bool {
    line.split(';').flat_map(|part| part.split(". ")).any(|clause| {
        let words = clause.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '\'');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let last_again = words.iter().rposition(|&word| word == "again");
        words.iter().enumerate().any(|(at, &word)| {
            let repeated = word.strip_prefix("re-").or_else(|| word.strip_prefix("re"));
            let is_gone = GONE.contains(&word) && !words[..at].ends_with(&["not"])
                || words[..=at].ends_with(&["no", "longer", "loaded"]);
            let asks = repeated.is_some_and(|verb| FETCHING.contains(&verb))
                || FETCHING.contains(&word) && last_again > Some(at);
            is_gone || asks && !DENIALS.iter().any(|denial| words[..at].ends_with(denial))
        })
    })
}
