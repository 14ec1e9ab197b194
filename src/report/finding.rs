//! What a rule found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{Location, Rule};

/// How serious a finding is, from least to most.
#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    EnumString,
    VariantArray,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    /// Worth knowing; nothing to do.
    Note,
    /// Worth a look.
    Warning,
    /// Fails the gate.
    Error,
}

/// How many findings there are of each level. They order by their worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LevelCounts {
    /// Errors.
    pub error: usize,
    /// Warnings.
    pub warning: usize,
    /// Notes.
    pub note: usize,
}

impl FromIterator<Level> for LevelCounts {
    fn from_iter<I: IntoIterator<Item = Level>>(levels: I) -> Self {
        let mut counts = Self::default();
        for level in levels {
            *match level {
                Level::Error => &mut counts.error,
                Level::Warning => &mut counts.warning,
                Level::Note => &mut counts.note,
            } += 1;
        }
        counts
    }
}

/// Whether a cut identifier can be completed, and from what: the first of these that fits.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Resolution {
    /// Exactly one whole identifier in the new context fits.
    Context,
    /// Exactly one known id, or one object of the repository, fits.
    External,
    /// Exactly one earlier identifier fits. compaudit can restore it; the agent cannot.
    Transcript,
    /// Several fit.
    Ambiguous,
    /// None fits.
    None,
}

/// What a rule found at a boundary.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, as `compaudit explain` lists it.
    #[schemars(with = "String")]
    pub rule: Rule,
    /// How serious it is.
    pub level: Level,
    /// What is wrong, in words that quote nothing from the transcript.
    pub message: String,
    /// The damaged spelling, the skill's name or the misattributed words.
    pub text: Option<String>,
    /// For a cut identifier, whether it can be completed.
    pub resolution: Option<Resolution>,
    /// The whole identifiers that fit, at most 20. `check` gives them only with `--reveal`.
    pub candidates: Vec<String>,
    /// Where each candidate was last seen, in the same order.
    pub last_seen: Vec<Location>,
    /// Whether a later tool call passed the damaged form, or used the evicted skill.
    pub used: bool,
    /// The first such call.
    pub used_at: Option<Location>,
    /// Whether compaudit's own brief corrected it before any call used it.
    pub repaired: bool,
    /// The record that holds it.
    pub location: Location,
    /// Where it stands in the summary.
    pub excerpt: Option<Excerpt>,
    /// Names it in a baseline. It holds no transcript text.
    pub fingerprint: String,
    /// The same under the session's other names, by which older baselines know it.
    #[serde(skip)]
    pub(crate) other_fingerprints: Vec<String>,
}

/// A line of a summary, around the spelling that a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    /// The line's number within the summary, from 1.
    pub line: usize,
    /// The text before the spelling. `check` gives it only with `--reveal`.
    pub before: String,
    /// The text after it, likewise.
    pub after: String,
}
