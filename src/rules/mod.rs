//! The rules that turn an audit's evidence into findings. Each has a file and a line in [`RULES`].

mod altered_id;
mod bare_prefix;
mod deep_compaction;
mod empty_summary;
mod invented_id;
mod low_survival;
mod opaque_summary;
mod skill_blind_use;
mod skill_trap;
mod truncated_id;
mod truncated_path;

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::fmt;

use crate::Settings;
use crate::audit::{Damage, Form, SummaryText};
use crate::digest::hex_digest;
use crate::report::{Boundary, Excerpt, Finding, Level, Location, Resolution};

static RULES: [&Definition; 11] = [
    &truncated_id::RULE,
    &truncated_path::RULE,
    &bare_prefix::RULE,
    &altered_id::RULE,
    &invented_id::RULE,
    &empty_summary::RULE,
    &opaque_summary::RULE,
    &deep_compaction::RULE,
    &low_survival::RULE,
    &skill_trap::RULE,
    &skill_blind_use::RULE,
];

struct Definition {
    name: &'static str,
    level: Level,
    title: &'static str,
    explanation: &'static str,
    find: fn(&Evidence<'_>) -> Vec<Hit>,
}

/// A rule that can make a finding.
#[derive(Clone, Copy)]
pub struct Rule(&'static Definition);

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = Self> {
        RULES.into_iter().map(Self)
    }

    /// The rule of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|rule| rule.name() == name)
    }

    /// Its name, such as `truncated-id`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The level of its findings, unless one resolves or the configuration says otherwise.
    pub fn level(self) -> Level {
        self.0.level
    }

    /// What it finds, in one line.
    pub fn title(self) -> &'static str {
        self.0.title
    }

    /// When it fires, why that matters and what to do, in paragraphs.
    pub fn explanation(self) -> &'static str {
        self.0.explanation
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Rule {}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Rule {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::str::FromStr for Rule {
    /// A message that offers the nearest name.
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::named(name)
            .ok_or_else(|| crate::suggest::unknown("rule", name, Self::all().map(Self::name)))
    }
}

impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The levels that the user has chosen for some rules.
#[derive(Clone, Debug, Default)]
pub struct Levels(BTreeMap<Rule, Option<Level>>);

impl Levels {
    /// Gives a rule's findings that level, or turns the rule off. A cut identifier that resolves
    /// stays a note.
    pub fn set(&mut self, rule: Rule, level: Option<Level>) {
        self.0.insert(rule, level);
    }

    fn of(&self, rule: Rule, hit: &Hit) -> Option<Level> {
        let level = self.0.get(&rule).copied().unwrap_or(hit.level.or(Some(rule.level())))?;
        Some(if hit.resolved || hit.unknown && rule.level() == Level::Error {
            Level::Note
        } else {
            level
        })
    }
}

/// All that the rules may look at.
pub(crate) struct Evidence<'a> {
    /// The boundary, complete but for its findings.
    pub boundary: &'a Boundary,
    pub summary: &'a [SummaryText<'a>],
    pub damage: &'a [Damage],
    pub settings: &'a Settings,
}

impl Evidence<'_> {
    /// A hit for each damaged spelling of that form.
    fn damaged(&self, form: Form, message: impl Fn(&Damage) -> String) -> Vec<Hit> {
        let hit = |damage: &Damage| Hit {
            text: Some(damage.spelling.clone()),
            resolution: damage.resolution,
            resolved: damage.resolved,
            candidates: damage.candidates.clone(),
            used_at: damage.used_at.clone(),
            place: Some(damage.place.clone()),
            ..Hit::new(message(damage))
        };
        self.damage.iter().filter(|damage| damage.form == form).map(hit).collect()
    }
}

/// What a rule knows of a finding. The rest is the same for every rule.
#[derive(Default)]
struct Hit {
    message: String,
    /// Where it differs from the rule's.
    level: Option<Level>,
    text: Option<String>,
    resolution: Option<Resolution>,
    resolved: bool,
    /// Whether it says that something could not be checked.
    unknown: bool,
    candidates: Vec<(String, Location)>,
    used_at: Option<Location>,
    /// The place in the summary, if it is not about the boundary as a whole.
    place: Option<(Location, Excerpt)>,
}

impl Hit {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }
}

/// How a message about a cut identifier ends.
fn completion(damage: &Damage) -> &'static str {
    match damage.resolution {
        Some(Resolution::Context) => "the whole one is in the new context",
        Some(Resolution::External) => "exactly one known id fits",
        Some(Resolution::Transcript) => "only the transcript has the whole one",
        Some(Resolution::Ambiguous) => "several whole ones fit",
        _ => "nothing known fits",
    }
}

/// The findings of every rule that is on, worst first. `session` is the harness and the id.
pub(crate) fn findings(session: (&str, &str), evidence: &Evidence<'_>) -> Vec<Finding> {
    let of_rule = |rule| findings_of(rule, session, evidence);
    let mut findings: Vec<_> = Rule::all().flat_map(of_rule).collect();
    findings.sort_by_key(|finding| (Reverse(finding.level), !finding.used));
    findings
}

/// Brings a boundary's findings up to date once another session has told its generation.
pub(crate) fn reconsider_generation(
    session: (&str, &str),
    boundary: &mut Boundary,
    settings: &Settings,
) {
    let rule = Rule(&deep_compaction::RULE);
    let found =
        findings_of(rule, session, &Evidence { boundary, summary: &[], damage: &[], settings });
    boundary.findings.retain(|finding| finding.rule != rule);
    boundary.findings.extend(found);
}

fn findings_of(rule: Rule, session: (&str, &str), evidence: &Evidence<'_>) -> Vec<Finding> {
    let boundary = evidence.boundary;
    let finding = |hit: Hit| {
        let refused = hit.unknown && evidence.settings.fail_on_unknown;
        let level = if refused { Level::Error } else { evidence.settings.levels.of(rule, &hit)? };
        let (candidates, last_seen) = hit.candidates.into_iter().unzip();
        let (location, excerpt) = hit.place.unzip();
        Some(Finding {
            rule,
            level,
            message: hit.message,
            fingerprint: fingerprint(session, &boundary.lineage.key, rule, hit.text.as_deref()),
            text: hit.text,
            resolution: hit.resolution,
            candidates,
            last_seen,
            used: hit.used_at.is_some(),
            used_at: hit.used_at,
            location: location.unwrap_or_else(|| boundary.location.clone()),
            excerpt,
        })
    };
    (rule.0.find)(evidence).into_iter().filter_map(finding).collect()
}

/// Baselines store this, so what goes into it must never change.
pub(crate) fn fingerprint(
    session: (&str, &str),
    key: &str,
    rule: Rule,
    spelling: Option<&str>,
) -> String {
    let mut digest =
        hex_digest([session.0, session.1, key, rule.name(), spelling.unwrap_or_default()]);
    digest.truncate(32);
    digest
}
