//! The report of `compaudit skills`.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Outcome, Problem, Property, Report, Skill, SkillMeasures, SkillUse, Versions};
use crate::skill_name::{plugin_of, skill_key};

/// What became of skills across many boundaries.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct SkillsReport {
    /// What made it.
    #[serde(flatten)]
    pub versions: Versions,
    /// How many sessions were read.
    pub sessions: usize,
    /// How many boundaries they have.
    pub boundaries: usize,
    /// The measures over all cases.
    pub totals: SkillMeasures,
    /// What `groups` are pooled by.
    #[schemars(with = "String", extend("enum" = Property::OF_SKILLS))]
    pub by: Property,
    /// The measures for each value of that.
    pub groups: Vec<SkillGroup>,
    /// Each skill at each boundary that it met.
    pub cases: Vec<Case>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// The measures over the cases that share a value.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct SkillGroup {
    /// The value; null where it is unknown.
    pub name: Option<String>,
    /// The measures.
    #[serde(flatten)]
    pub measures: SkillMeasures,
}

/// One skill at one boundary.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Case {
    /// The session's harness.
    pub harness: &'static str,
    /// The session's id.
    pub session: String,
    /// The boundary's number.
    pub boundary: usize,
    /// The model that was in use.
    pub model: Option<String>,
    /// What became of the skill.
    #[serde(flatten)]
    pub skill: Skill,
}

impl SkillsReport {
    /// The uses that lack a required needle or have a forbidden one, and the first use of each
    /// skill that was used blind, which is marked `true`.
    pub fn faults(&self) -> Vec<(&Case, &SkillUse, bool)> {
        let uses = self.cases.iter().flat_map(|case| {
            let is_blind = |place| place == 0 && case.skill.outcome == Outcome::Blind;
            case.skill
                .uses
                .iter()
                .enumerate()
                .map(move |(place, call)| (case, call, is_blind(place)))
        });
        uses.filter(|&(_, call, blind)| blind || call.complies == Some(false)).collect()
    }

    pub fn new(report: Report, by: Property) -> Self {
        let (mut cases, mut groups) = (Vec::new(), BTreeMap::<_, SkillMeasures>::new());
        let (shared, mut spellings) = (shared_keys(&report), BTreeMap::new());
        for (session, boundary) in report.boundaries() {
            for skill in &boundary.skills {
                let name = match by {
                    Property::Skill if shared.contains(&skill_key(&skill.name)) => {
                        let path = skill.path.as_ref().filter(|_| plugin_of(&skill.name).is_none());
                        Some(path.unwrap_or(&skill.name).clone())
                    }
                    Property::Skill => {
                        let first = spellings.entry(skill_key(&skill.name)).or_insert(&skill.name);
                        Some(first.to_string())
                    }
                    _ => by.of(session, boundary),
                };
                groups.entry((name.is_none(), name)).or_default().count(skill);
                cases.push(Case {
                    harness: session.harness,
                    session: session.id.clone(),
                    boundary: boundary.number,
                    model: boundary.model.clone(),
                    skill: skill.clone(),
                });
            }
        }
        let groups =
            groups.into_iter().map(|((_, name), measures)| SkillGroup { name, measures }).collect();
        let Report { versions, totals, problems, .. } = report;
        let (sessions, boundaries) = (totals.sessions, totals.boundaries);
        Self { versions, sessions, boundaries, totals: totals.skills, by, groups, cases, problems }
    }
}

/// The keys that stand for several skills: two at one boundary, or those of two plugins. Such
/// skills are pooled by their full names, or else by their paths.
fn shared_keys(report: &Report) -> BTreeSet<String> {
    let (mut shared, mut plugins) = (BTreeSet::new(), BTreeMap::new());
    for (_, boundary) in report.boundaries() {
        let mut here = BTreeSet::new();
        for Skill { name, .. } in &boundary.skills {
            let key = skill_key(name);
            let of_another_plugin = plugin_of(name)
                .is_some_and(|own| *plugins.entry(key.clone()).or_insert(own.clone()) != own);
            if !here.insert(key.clone()) || of_another_plugin {
                shared.insert(key);
            }
        }
    }
    shared
}
