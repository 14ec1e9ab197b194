//! Everything that changes the result of an audit.

use std::collections::BTreeMap;

use crate::exclude::Exclusions;
use crate::report::{Level, Rule};
use crate::{Extractor, KnownIds, Repository};

/// Everything that changes the result of an audit. Start from the default and set what differs.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What counts as an identifier.
    pub extractor: Extractor,
    /// The levels of the rules.
    pub levels: Levels,
    /// Ids that the agent can look up, so that a cut id which fits one of them resolves.
    pub known_ids: KnownIds,
    /// A git repository whose objects do the same.
    pub repository: Option<Repository>,
    /// Ids from other transcripts, which are candidates as the session's own earlier ids are.
    pub transcripts: KnownIds,
    /// Whether a cut id resolves when exactly one earlier id fits it.
    pub accept_recoverable: bool,
    /// The least share, out of 100, of each named class that every boundary must keep.
    pub min_survival: BTreeMap<String, f64>,
    /// Whether it is an error that a summary, or a least share, could not be checked.
    pub fail_on_unknown: bool,
    /// What each use of the named skills must and must not contain.
    pub skills: BTreeMap<String, SkillNeedles>,
    /// How much the report holds.
    pub detail: Detail,
    /// The paths that the configuration leaves out of a search.
    pub(crate) exclusions: Exclusions,
    pub(crate) shown: Shown,
}

/// What the chosen output shows of a boundary. The rest need not be worked out or held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shown {
    /// Its findings and skills.
    Findings,
    /// Its rank too, and its figures unless it is one of many prunes, which no sum has.
    Sums,
    /// The figures of every one, but none of its lists.
    Figures,
    #[default]
    All,
}

/// The levels that the user has chosen for some rules.
#[derive(Clone, Debug, Default)]
pub struct Levels(BTreeMap<Rule, Option<Level>>);

impl Levels {
    /// Gives a rule's findings that level, or turns the rule off. A cut identifier that resolves
    /// stays a note, or a warning if a call passed it and failed.
    pub fn set(&mut self, rule: Rule, level: Option<Level>) {
        self.0.insert(rule, level);
    }

    /// The chosen level, or else the usual one; `None` if the rule is turned off.
    pub(crate) fn of(&self, rule: Rule, usual: Level) -> Option<Level> {
        self.0.get(&rule).copied().unwrap_or(Some(usual))
    }
}

/// The needles by which the uses of a skill are graded.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SkillNeedles {
    /// A use complies only if it has all of these.
    pub required: Vec<String>,
    /// A use complies only if it has none of these.
    pub forbidden: Vec<String>,
}

/// How much a report holds, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Detail {
    /// Counts, findings, skills, files and aftermath.
    #[default]
    Counts,
    /// Also each identifier with its fate.
    Identifiers,
    /// Also the timeline, the decay, the summaries and the digests of the source files.
    Full,
}
