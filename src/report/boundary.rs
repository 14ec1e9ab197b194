//! What one boundary lost.

use std::collections::BTreeMap;

use compaudit_parsers as parsers;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::{
    Aftermath, Carrier, Cost, Decay, File, FileCounts, Finding, IdentifierFate, Lead, LeadKind,
    LevelCounts, Location, Messages, Ratio, Skill, Survival, Work,
};

/// What one boundary lost. A value that the disk cannot tell is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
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
    /// The files that the agent read or edited before, the most used first.
    pub files: Vec<File>,
    /// What followed, up to the next compaction. It is not known to be a consequence.
    pub aftermath: Aftermath,
    /// What later boundaries left of this window's identifiers; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decay: Option<Vec<Decay>>,
    /// The summary, split where identifiers stand; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Vec<Segment>>,
    /// What was unfinished; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_work: Option<Vec<Work>>,
    /// The length of what the model wrote, if the summary can be read.
    pub summary_characters: Option<usize>,
    /// The cited identifiers that are kept or respelled, without the help of compaudit's brief.
    pub findable: Option<Ratio>,
    /// How many of the user's messages are still quoted; null for a prune, which takes none.
    pub messages: Option<Messages>,
    /// What was read again after it.
    pub cost: Option<Cost>,
    /// What followed that is worth a look, the strongest kind first.
    pub leads: Vec<Lead>,
    /// 1 for the first boundary to look at in its report.
    pub rank: usize,
    #[serde(skip)]
    pub(crate) lineage: Lineage,
}

/// What it takes to count a copied boundary once, and to audit one again.
#[derive(Clone, Debug)]
pub(crate) struct Lineage {
    pub key: String,
    pub keyed_by_content: bool,
    pub inherited: bool,
    /// Whether it happened before the commits that were asked about.
    pub earlier: bool,
    /// A hash of its summary, if it has one.
    pub wording: Option<u64>,
    /// The file names that it and its copies were found under, where those are not the session's
    /// id. Baselines of release 1 know a Claude Code session by them.
    pub aliases: Vec<String>,
    /// The index of the boundary before it on its branch.
    pub previous: Option<usize>,
    /// The generation, counting only boundaries that are on disk.
    pub least_generation: u32,
    /// Whether its figures were worked out.
    pub counted: bool,
}

impl Boundary {
    /// Whether its summary, if it has one, could be read and checked.
    pub fn is_checked(&self) -> bool {
        self.kind != Kind::Opaque
    }

    /// Its survival, unless the history is missing or the summary cannot be read.
    pub fn known_survival(&self, cited: bool) -> Option<&Survival> {
        let survival = if cited { &self.survival_cited } else { &self.survival };
        survival.as_ref().filter(|_| self.is_checked())
    }

    /// Whether the call at that place is among its failed calls.
    pub(crate) fn failed_at(&self, call: &Location) -> bool {
        self.aftermath.failed_calls.iter().any(|failed| failed.location == *call)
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
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A readable summary.
    Summary,
    /// A summary that is encrypted or absent from disk.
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
            _ => Self::Opaque,
        }
    }
}

/// What set a boundary off.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Trigger {
    /// The user asked for it.
    Manual,
    /// The harness decided.
    Auto,
    /// The disk cannot tell.
    Unknown,
}

impl From<parsers::Trigger> for Trigger {
    fn from(trigger: parsers::Trigger) -> Self {
        match trigger {
            parsers::Trigger::Manual => Self::Manual,
            parsers::Trigger::Auto => Self::Auto,
            _ => Self::Unknown,
        }
    }
}

/// How faithful a boundary's windows are, from best to worst.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Fidelity {
    /// They hold what the harness sent.
    Exact,
    /// They were rebuilt with something that is not stored.
    Approximate,
    /// Some history is missing.
    Partial,
}

impl Fidelity {
    /// The grade and its reason.
    pub(crate) fn of(fidelity: &parsers::Fidelity) -> (Self, Option<&'static str>) {
        match *fidelity {
            parsers::Fidelity::Exact => (Self::Exact, None),
            parsers::Fidelity::Approximate(reason) => (Self::Approximate, Some(reason)),
            parsers::Fidelity::Partial(reason) => (Self::Partial, Some(reason)),
            _ => (Self::Partial, None),
        }
    }
}
