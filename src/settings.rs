//! Everything that changes the result of an audit.

use std::collections::BTreeMap;

use crate::Extractor;
use crate::exclude::Exclusions;
use crate::index::KnownIds;
use crate::index::Repository;
use crate::report::{Level, Rule};
use crate::weights::Weights;

/// Everything that changes the result of an audit. Start from the default and set what differs.
#[derive(Debug, Default)]
pub struct Settings {
    /// What counts as an identifier.
    pub extractor: Extractor,
    /// The levels of the rules.
    pub(crate) levels: Levels,
    /// Ids that the agent can look up, so that a cut id which fits one of them resolves.
    pub(crate) known_ids: KnownIds,
    /// A git repository whose objects do the same.
    pub(crate) repository: Option<Repository>,
    /// Ids from other transcripts, which are candidates as the session's own earlier ids are.
    pub(crate) transcripts: KnownIds,
    /// Whether a cut id resolves when exactly one earlier id fits it.
    pub(crate) accept_recoverable: bool,
    /// The least share, out of 100, of each named class that every boundary must keep.
    pub(crate) min_survival: BTreeMap<String, f64>,
    /// Whether it is an error that a summary, or a least share, could not be checked.
    pub(crate) fail_on_unknown: bool,
    /// What each use of the named skills must and must not contain.
    pub(crate) skills: BTreeMap<String, SkillNeedles>,
    /// What each kind of token counts for in a bill.
    pub(crate) weights: Weights,
    /// Which lists the report holds.
    pub detail: Detail,
    /// The paths that the configuration leaves out of a search.
    pub(crate) exclusions: Exclusions,
}

/// The levels that the user has chosen for some rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct Levels(BTreeMap<Rule, Option<Level>>);

impl Levels {
    /// Gives a rule's findings that level, or turns the rule off. A cut identifier that resolves
    /// stays a note, or a warning if a call passed it and failed.
    pub fn set(&mut self, rule: Rule, level: Option<Level>) {
        self.0.insert(rule, level);
    }

    /// The rules that are turned off.
    pub(crate) fn off(&self) -> Vec<Rule> {
        self.0.iter().filter(|(_, level)| level.is_none()).map(|(&rule, _)| rule).collect()
    }

    /// The chosen level, or else the usual one; `None` if the rule is turned off.
    pub(crate) fn of(&self, rule: Rule, usual: Level) -> Option<Level> {
        self.0.get(&rule).copied().unwrap_or(Some(usual))
    }
}

/// The needles by which the uses of a skill are graded.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SkillNeedles {
    /// A use complies only if it has all of these.
    pub required: Vec<String>,
    /// A use complies only if it has none of these.
    pub forbidden: Vec<String>,
}

/// Which lists a report holds, from fewest to most. The audit itself is the same for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Counts, findings, skills, files and aftermath.
    #[default]
    Counts,
    /// Also each identifier with its fate.
    Identifiers,
    /// Also the timeline, the decay, the summaries, the stories and the digests of the source files.
    Full,
}
