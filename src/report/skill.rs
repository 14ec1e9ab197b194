//! What became of loaded skills, and the measures over many of them.

use std::fmt;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::Location;

/// A share that is never parted from its counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ratio {
    /// The numerator.
    pub count: usize,
    /// The denominator.
    pub of: usize,
}

impl Ratio {
    pub(crate) fn new(count: usize, of: usize) -> Self {
        Self { count, of }
    }

    /// The share out of 100, unless there was nothing to count.
    pub fn percent(self) -> Option<f64> {
        (self.of > 0).then(|| 100.0 * self.count as f64 / self.of as f64)
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Self) {
        *self = Self::new(self.count + other.count, self.of + other.of);
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.count, self.of)
    }
}

/// A skill that had been loaded before a boundary.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Skill {
    /// Its name.
    pub name: String,
    /// Its `SKILL.md`, where the store says.
    pub path: Option<String>,
    /// Whether its body is in the new context.
    pub state: State,
    /// What the agent did about it, up to the next boundary.
    pub outcome: Outcome,
    /// How many of its needles are in the new context, not counting a reload.
    pub needles: Option<Ratio>,
    /// The entry that carried its body.
    pub loaded_at: Location,
    /// The first load after the boundary.
    pub reloaded_at: Option<Location>,
    /// About how many tokens went on reading it again although it was kept.
    pub redundant_tokens: u64,
    /// The calls that used it after the boundary.
    pub uses: Vec<SkillUse>,
    /// Whether compaudit's own text named it before any use.
    #[serde(skip)]
    pub(crate) reminded: bool,
}

/// A call of a tool or program that a skill names.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SkillUse {
    /// The call.
    pub location: Location,
    /// Whether it has every required needle and no forbidden one; null unless some are configured.
    pub complies: Option<bool>,
    /// The required needles that it lacks.
    pub missing: Vec<String>,
    /// The forbidden needles that it has.
    pub forbidden: Vec<String>,
}

/// Whether a skill's body is in the context after a boundary.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum State {
    /// Whole.
    Kept,
    /// Cut short.
    Partial,
    /// Not at all.
    Evicted,
    /// The harness may have put it back without a record.
    Unknown,
}

/// What the agent did about a skill after a boundary.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// Evicted, and used with no reload.
    Blind,
    /// Evicted or partial; a load was tried and failed.
    ReloadFailed,
    /// Evicted or partial, and read again before any use.
    Reloaded,
    /// Kept, and read again.
    RedundantReload,
    /// Kept, and used with no reload.
    Retained,
    /// Used or read, but the disk cannot tell whether the instructions that it needed were there,
    /// or which of several skills a call belonged to.
    Unknown,
    /// Neither used nor read.
    Unused,
}

/// The measures over some skills at their boundaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SkillMeasures {
    /// How many times a skill met a boundary.
    pub cases: usize,
    /// Those in which it was evicted or partial.
    pub evicted: usize,
    /// Those in which its state is unknown. They are in no measure.
    pub unknown: usize,
    /// Survival: needles in the new context, out of needles.
    pub cssr: Ratio,
    /// Awareness: tried to reload, out of reloaded, blind and reload-failed.
    pub ear: Ratio,
    /// Blind use: blind, out of the same.
    pub bhr: Ratio,
    /// Reloads of a skill that was kept.
    pub redundant_reloads: usize,
    /// About how many tokens those cost.
    pub redundant_tokens: u64,
    /// Uses that comply with the configured needles, out of those that could be graded.
    pub complying: Ratio,
}

impl SkillMeasures {
    /// The evicted cases, out of those whose state is known.
    pub(crate) fn dropped(&self) -> Ratio {
        Ratio::new(self.evicted, self.cases - self.unknown)
    }

    pub(crate) fn count(&mut self, skill: &Skill) {
        self.cases += 1;
        self.evicted += usize::from(matches!(skill.state, State::Evicted | State::Partial));
        self.unknown += usize::from(skill.state == State::Unknown);
        self.cssr += skill.needles.unwrap_or_default();
        if matches!(skill.outcome, Outcome::Blind | Outcome::ReloadFailed | Outcome::Reloaded) {
            let blind = usize::from(skill.outcome == Outcome::Blind);
            self.bhr += Ratio::new(blind, 1);
            self.ear += Ratio::new(1 - blind, 1);
        }
        self.redundant_reloads += usize::from(skill.outcome == Outcome::RedundantReload);
        self.redundant_tokens += skill.redundant_tokens;
        for complies in skill.uses.iter().filter_map(|call| call.complies) {
            self.complying += Ratio::new(usize::from(complies), 1);
        }
    }
}
