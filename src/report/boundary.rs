//! What one boundary lost.

use std::collections::BTreeMap;

use compaudit_parsers as parsers;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{
    Aftermath, Carrier, Cost, Decay, File, FileCounts, Finding, IdentifierFate, Lead, LeadKind,
    LevelCounts, Location, Messages, Ratio, Skill, Story, Survival, Work,
};

/// What one boundary lost. A value that the disk cannot tell is null.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Boundary {
    /// Its place in the session, from 1, counting inherited boundaries too.
    pub number: usize,
    /// When it happened.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Where it is recorded.
    pub location: Location,
    /// What replaced the history.
    pub kind: Kind,
    /// Whether it is a slide: the reset with which a sliding window drops its oldest turns. What is
    /// said here of a prune goes for a slide too.
    pub sliding: bool,
    /// What set it off.
    pub trigger: Trigger,
    /// How faithful the windows are.
    pub fidelity: Fidelity,
    /// Why they are not exact.
    pub fidelity_reason: Option<&'static str>,
    /// 1 for the first summary on its branch, 2 for a summary of a summary. A prune or reset has
    /// the generation of the summary before it, or 0.
    pub generation: Option<u32>,
    /// The model that was in use.
    pub model: Option<String>,
    /// The size of the context before, as the harness recorded it.
    pub tokens_before: Option<u64>,
    /// The size of the context after, as the harness recorded it.
    pub tokens_after: Option<u64>,
    /// The fates of the identifiers that were in the context before, by class.
    pub survival: Option<Survival>,
    /// The same for those that the user, the assistant or a tool call wrote.
    pub survival_cited: Option<Survival>,
    /// How many kept identifiers each part of the new context holds. One may be in several.
    pub carried_by: BTreeMap<Carrier, usize>,
    /// Kept out of before, by the quarter of the window where each was last seen, oldest first.
    /// A prune has none.
    pub survival_by_age: Option<[Ratio; 4]>,
    /// How many lost identifiers the summariser was never shown, where the harness cuts its input.
    pub never_reached_summariser: Option<usize>,
    /// How many characters of each tool result the summariser was shown, if not all.
    pub summariser_limit: Option<usize>,
    /// Where the agent was told that it can find the dropped text; null if it was not told.
    pub pointer: Option<String>,
    /// Each identifier of before, most recently seen first; only from `show`, `diff` and `scan --identifiers`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifiers: Option<Vec<IdentifierFate>>,
    /// What the rules found.
    pub findings: Vec<Finding>,
    /// The skills that had been loaded.
    pub skills: Vec<Skill>,
    /// The sums over `files`.
    pub file_counts: Option<FileCounts>,
    /// The files that the agent read or edited before, the most used first. A prune has only
    /// those whose contents it dropped, and any dropped earlier that the agent then went back to.
    pub files: Vec<File>,
    /// What followed, up to the next compaction. It is not known to be a consequence.
    pub aftermath: Aftermath,
    /// What later boundaries left of this window's identifiers; only from `show` and `diff`, and not
    /// for a prune.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decay: Option<Vec<Decay>>,
    /// The summary, split where identifiers stand; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Vec<Segment>>,
    /// What was going on and what came of it; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub story: Option<Story>,
    /// What was unfinished; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_work: Option<Vec<Work>>,
    /// The length of what the model wrote, if the summary can be read.
    pub summary_characters: Option<usize>,
    /// The cited identifiers that are kept or respelled, without the help of compaudit's brief.
    pub findable: Option<Ratio>,
    /// How many of the user's messages the new context quotes; null for a prune, which takes none.
    pub messages: Option<Messages>,
    /// What was read again after it.
    pub cost: Option<Cost>,
    /// What followed that is worth a look, the strongest kind first.
    pub leads: Vec<Lead>,
    /// 1 for the first boundary to look at in its report.
    pub rank: usize,
}

impl Boundary {
    /// Whether it is neither a prune nor a slide.
    pub fn is_compaction(&self) -> bool {
        self.kind != Kind::Prune && !self.sliding
    }

    /// Whether its summary, if it has one, could be read and checked.
    pub fn is_checked(&self) -> bool {
        self.kind != Kind::Opaque
    }

    /// Its survival, unless the history is missing or the summary cannot be read.
    pub fn known_survival(&self, cited: bool) -> Option<&Survival> {
        let survival = if cited { &self.survival_cited } else { &self.survival };
        survival.as_ref().filter(|_| self.is_checked())
    }

    /// The kinds of its leads, the strongest first.
    pub fn lead_kinds(&self) -> impl Iterator<Item = LeadKind> {
        self.leads.chunk_by(|a, b| a.kind == b.kind).map(|same| same[0].kind)
    }

    /// How many findings it has of each level.
    pub fn finding_counts(&self) -> LevelCounts {
        self.findings.iter().map(|finding| finding.level).collect()
    }
}

/// A stretch of a summary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Segment {
    /// The text, with credentials masked.
    pub text: String,
    /// What it is, if not plain prose.
    pub mark: Option<Mark>,
}

/// What a stretch of a summary is.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Mark {
    /// An identifier of before, whole.
    Kept,
    /// A cut, altered or invented identifier.
    Damaged,
}

/// What replaced the history at a boundary.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A readable summary.
    Summary,
    /// A summary that is encrypted or absent from disk.
    #[default]
    Opaque,
    /// Nothing; only tool output was cleared.
    Prune,
    /// Nothing; the history was dropped with no summary.
    Reset,
}

impl From<parsers::Kind> for Kind {
    fn from(kind: parsers::Kind) -> Self {
        match kind {
            parsers::Kind::Summary => Self::Summary,
            parsers::Kind::Prune => Self::Prune,
            parsers::Kind::Reset => Self::Reset,
            parsers::Kind::Opaque => Self::Opaque,
        }
    }
}

/// What set a boundary off.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Trigger {
    /// The user asked for it.
    Manual,
    /// The harness decided.
    Auto,
    /// The disk cannot tell.
    #[default]
    Unknown,
}

impl From<parsers::Trigger> for Trigger {
    fn from(trigger: parsers::Trigger) -> Self {
        match trigger {
            parsers::Trigger::Manual => Self::Manual,
            parsers::Trigger::Auto => Self::Auto,
            parsers::Trigger::Unknown => Self::Unknown,
        }
    }
}

/// How faithful a boundary's windows are, from best to worst.
#[derive(
    Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Fidelity {
    /// They hold what the harness sent.
    Exact,
    /// They were rebuilt with something that is not stored.
    Approximate,
    /// Some history is missing.
    #[default]
    Partial,
}

impl Fidelity {
    /// The grade and its reason.
    pub(crate) fn of(fidelity: &parsers::Fidelity) -> (Self, Option<&'static str>) {
        match *fidelity {
            parsers::Fidelity::Exact => (Self::Exact, None),
            parsers::Fidelity::Approximate(reason) => (Self::Approximate, Some(reason)),
            parsers::Fidelity::Partial(reason) => (Self::Partial, Some(reason)),
        }
    }
}
