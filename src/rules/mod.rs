//! The rules that turn an audit's evidence into findings. Each has a file and a line in [`RULES`].

mod altered_id;
mod bare_prefix;
mod compaction_loop;
mod deep_compaction;
mod empty_summary;
mod failed_summary;
mod futile_compaction;
mod invented_id;
mod low_survival;
mod misattributed_quote;
mod opaque_summary;
mod skill_blind_use;
mod skill_trap;
mod truncated_id;
mod truncated_path;

use std::cmp::Reverse;

use crate::Settings;
use crate::audit::{Damage, Evidence, Form};
use crate::digest::hex_digest;
use crate::report::{Definition, Excerpt, Finding, Level, Location, Resolution, Rule, Subject};

static RULES: &[(Rule, Find)] = &[
    (Rule(&truncated_id::RULE), truncated_id::find),
    (Rule(&truncated_path::RULE), truncated_path::find),
    (Rule(&bare_prefix::RULE), bare_prefix::find),
    (Rule(&altered_id::RULE), altered_id::find),
    (Rule(&invented_id::RULE), invented_id::find),
    (Rule(&empty_summary::RULE), empty_summary::find),
    (Rule(&failed_summary::RULE), failed_summary::find),
    (Rule(&futile_compaction::RULE), futile_compaction::find),
    (Rule(&compaction_loop::RULE), compaction_loop::find),
    (Rule(&misattributed_quote::RULE), misattributed_quote::find),
    (Rule(&opaque_summary::RULE), opaque_summary::find),
    (Rule(&deep_compaction::RULE), deep_compaction::find),
    (Rule(&low_survival::RULE), low_survival::find),
    (Rule(&skill_trap::RULE), skill_trap::find),
    (Rule(&skill_blind_use::RULE), skill_blind_use::find),
];

type Find = fn(&Evidence, &Settings) -> Vec<Hit>;

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = Self> {
        RULES.iter().map(|&(rule, _)| rule)
    }

    /// The rule of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|rule| rule.name() == name)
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

/// What a rule knows of a finding. The rest is the same for every rule.
#[derive(Default)]
struct Hit {
    message: String,
    /// Where it differs from the rule's.
    level: Option<Level>,
    text: Option<String>,
    resolution: Option<Resolution>,
    resolved: bool,
    repaired: bool,
    /// Whether a call passed the damaged spelling and failed.
    failed: bool,
    /// Whether it says that something could not be checked.
    unknown: bool,
    candidates: Vec<(String, Location)>,
    /// Where a quotation really comes from.
    written_at: Option<Location>,
    used_at: Option<Location>,
    /// The place in the summary, if it is not about the boundary as a whole.
    place: Option<(Location, Excerpt)>,
}

impl Hit {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// A hit for each damaged spelling of that form.
    fn of_damage(
        evidence: &Evidence,
        form: Form,
        message: impl Fn(&Damage) -> String,
    ) -> Vec<Self> {
        let hit = |damage: &Damage| Self {
            text: Some(damage.spelling.clone()),
            resolution: damage.resolution,
            resolved: damage.resolved,
            repaired: damage.repaired,
            failed: damage.failed,
            candidates: damage.candidates.clone(),
            used_at: damage.used_at.clone(),
            place: Some(damage.place.clone()),
            ..Self::new(message(damage))
        };
        evidence.damage.iter().filter(|damage| damage.form == form).map(hit).collect()
    }

    /// Its finding, unless the rule is turned off.
    fn into_finding(
        self,
        rule: Rule,
        evidence: &Evidence,
        (harness, session): (&str, &str),
        settings: &Settings,
    ) -> Option<Finding> {
        let level = self.level(rule, settings)?;
        let lineage = &evidence.lineage;
        let under =
            |name: &str| fingerprint((harness, name), &lineage.key, rule, self.text.as_deref());
        let (candidates, mut last_seen): (_, Vec<_>) = self.candidates.into_iter().unzip();
        last_seen.extend(self.written_at);
        let (location, excerpt) = self.place.unzip();
        Some(Finding {
            rule,
            level,
            message: self.message,
            fingerprint: under(session),
            other_fingerprints: lineage.aliases.iter().map(|alias| under(alias)).collect(),
            text: self.text,
            resolution: self.resolution,
            candidates,
            last_seen,
            used: self.used_at.is_some(),
            used_at: self.used_at,
            repaired: self.repaired,
            location: location.unwrap_or_else(|| evidence.record.location.clone()),
            excerpt,
        })
    }

    /// The level of its finding, unless the rule is turned off.
    fn level(&self, rule: Rule, settings: &Settings) -> Option<Level> {
        if self.unknown && settings.fail_on_unknown {
            return Some(Level::Error);
        }
        let level = settings.levels.of(rule, self.level.unwrap_or(rule.level()))?;
        // The brief makes a cut id whole for the agent, but a false one still shows a bad summary.
        let is_completed = self.resolved || self.repaired && self.resolution.is_some();
        Some(match is_completed {
            true if self.failed => level.min(Level::Warning),
            true => Level::Note,
            false if self.unknown && rule.level() == Level::Error => Level::Note,
            false => level,
        })
    }
}

/// How a message about a cut identifier ends.
fn completion(damage: &Damage) -> String {
    let whole = match damage.resolution {
        Some(Resolution::Context) => "the whole one is in the new context",
        Some(Resolution::External) => "exactly one known id fits",
        Some(Resolution::Transcript) if damage.repaired => "compaudit gave the whole one back",
        Some(Resolution::Transcript) => "only the transcript has the whole one",
        Some(Resolution::Ambiguous) => "several whole ones fit",
        _ if damage.quoted => "a tool or the user had already written it so",
        _ => "nothing known fits",
    };
    let in_vain = damage.failed && (damage.resolved || damage.repaired);
    [whole, if in_vain { ", yet a call passed the cut form and failed" } else { "" }].concat()
}

/// The findings of every rule that is on, worst first. `session` is the harness and the id of the
/// session in which the boundary is counted.
pub(crate) fn findings(
    evidence: &Evidence,
    session: (&str, &str),
    settings: &Settings,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &(rule, find) in RULES {
        let hits = find(evidence, settings).into_iter();
        findings.extend(hits.filter_map(|hit| hit.into_finding(rule, evidence, session, settings)));
    }
    findings.sort_by_key(|finding| (Reverse(finding.level), !finding.used));
    findings
}

/// Baselines store this, so what goes into it must never change.
fn fingerprint(session: (&str, &str), key: &str, rule: Rule, spelling: Option<&str>) -> String {
    let mut digest =
        hex_digest([session.0, session.1, key, rule.name(), spelling.unwrap_or_default()]);
    digest.truncate(32);
    digest
}
