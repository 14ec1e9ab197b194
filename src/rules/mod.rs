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
use crate::report::{
    Boundary, Definition, Excerpt, Finding, Level, Location, Resolution, Rule, Subject,
};

static RULES: &[(Rule, Find)] = &[
    (Rule(&truncated_id::RULE), Find::InEvidence(truncated_id::find)),
    (Rule(&truncated_path::RULE), Find::InEvidence(truncated_path::find)),
    (Rule(&bare_prefix::RULE), Find::InEvidence(bare_prefix::find)),
    (Rule(&altered_id::RULE), Find::InEvidence(altered_id::find)),
    (Rule(&invented_id::RULE), Find::InEvidence(invented_id::find)),
    (Rule(&empty_summary::RULE), Find::InEvidence(empty_summary::find)),
    (Rule(&failed_summary::RULE), Find::InEvidence(failed_summary::find)),
    (Rule(&futile_compaction::RULE), Find::InEvidence(futile_compaction::find)),
    (Rule(&compaction_loop::RULE), Find::InEvidence(compaction_loop::find)),
    (Rule(&misattributed_quote::RULE), Find::InEvidence(misattributed_quote::find)),
    (Rule(&opaque_summary::RULE), Find::InEvidence(opaque_summary::find)),
    (Rule(&deep_compaction::RULE), Find::InLineage(deep_compaction::find)),
    (Rule(&low_survival::RULE), Find::InEvidence(low_survival::find)),
    (Rule(&skill_trap::RULE), Find::InEvidence(skill_trap::find)),
    (Rule(&skill_blind_use::RULE), Find::InEvidence(skill_blind_use::find)),
];

/// Where a rule looks.
#[derive(Clone, Copy)]
enum Find {
    InEvidence(fn(&Evidence<'_>) -> Vec<Hit>),
    /// Only at the boundary's place among others, of which another session may tell more.
    InLineage(fn(&Boundary) -> Vec<Hit>),
}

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
        evidence: &Evidence<'_>,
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
        _ => "nothing known fits",
    };
    let in_vain = damage.failed && (damage.resolved || damage.repaired);
    [whole, if in_vain { ", yet a call passed the cut form and failed" } else { "" }].concat()
}

/// The findings of every rule that is on, worst first.
pub(crate) fn findings(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Evidence { session, boundary, settings, .. } = evidence;
    let session = session.member_with(boundary.number - 1).map_or(*session, |own| &own.about);
    let of_rule = |&(rule, find)| {
        let hits = match find {
            Find::InEvidence(find) => find(evidence),
            Find::InLineage(find) => find(boundary),
        };
        findings_of(rule, hits, (session.harness.name(), &session.id), boundary, settings)
    };
    let mut findings: Vec<_> = RULES.iter().flat_map(of_rule).collect();
    findings.sort_by_key(|finding| (Reverse(finding.level), !finding.used));
    findings
}

/// Brings a boundary's findings up to date once another session has told its generation.
/// `session` is the harness and the id.
pub(crate) fn judge_lineage_again(
    session: (&str, &str),
    boundary: &mut Boundary,
    settings: &Settings,
) {
    for &(rule, find) in RULES {
        let Find::InLineage(find) = find else { continue };
        let found = findings_of(rule, find(boundary), session, boundary, settings);
        boundary.findings.retain(|finding| finding.rule != rule);
        boundary.findings.extend(found);
    }
}

fn findings_of(
    rule: Rule,
    hits: Vec<Hit>,
    session: (&str, &str),
    boundary: &Boundary,
    settings: &Settings,
) -> Vec<Finding> {
    let finding = |hit: Hit| {
        let level = hit.level(rule, settings)?;
        let (candidates, mut last_seen): (_, Vec<_>) = hit.candidates.into_iter().unzip();
        last_seen.extend(hit.written_at);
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
            repaired: hit.repaired,
            location: location.unwrap_or_else(|| boundary.location.clone()),
            excerpt,
        })
    };
    hits.into_iter().filter_map(finding).collect()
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
