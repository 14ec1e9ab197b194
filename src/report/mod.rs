//! The finished audit. These types are the JSON contract: renderers only format them.

mod aftermath;
mod attempt;
mod boundary;
mod cost;
mod finding;
mod groups;
mod lead;
mod messages;
mod order;
mod problem;
mod redact;
mod review;
mod rule;
mod session;
mod skill;
mod skills;
mod story;
mod survival;
mod totals;
mod trace;
mod work;

use schemars::JsonSchema;
use serde::Serialize;

pub use aftermath::{Aftermath, Contents, FailedCall, FailedOn, File, FileCounts, Quote, Reread};
pub use attempt::FailedAttempt;
pub use boundary::{Boundary, Fidelity, Kind, Mark, Segment, Trigger};
pub use cost::{Bill, Cost, Pause};
pub use finding::{Excerpt, Finding, Level, LevelCounts, Resolution};
pub(crate) use groups::{Circumstances, Names, project_folder};
pub use groups::{Group, Property, Spread};
pub(crate) use lead::Left;
pub use lead::{Cause, Lead, LeadKind};
pub use messages::{Messages, Quoted};
pub(crate) use order::Order;
pub use problem::{Problem, Severity, UncheckedFile};
pub(crate) use redact::NeedleNames;
pub(crate) use review::{Chosen, Review};
pub use rule::Rule;
pub(crate) use rule::{Definition, Subject};
pub use session::{Request, Session, SourceFile};
pub use skill::{Outcome, Ratio, Skill, SkillMeasures, SkillUse, State};
pub(crate) use skills::SkillsReport;
pub use story::{Act, Moment, Setback, SetbackKind, Story};
pub use survival::{Carrier, Counts, Decay, DecayCounts, Fate, IdentifierFate, Survival};
pub use totals::Totals;
pub(crate) use trace::{Event, EventKind, Trace, Traced};
pub use work::Work;

pub use crate::location::Location;
use crate::weights::Weights;

/// The version of the JSON contract. Fields may be added without raising it.
pub const SCHEMA_VERSION: u32 = 1;

/// What made a report, so that a recount can be checked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Versions {
    /// The version of this contract.
    pub schema_version: u32,
    /// The version of compaudit.
    pub tool_version: &'static str,
    /// The rule version and configuration digest. Counts from different extractors do not compare.
    pub extractor: String,
}

impl Versions {
    pub(crate) fn of(extractor: &crate::Extractor) -> Self {
        let tool_version = env!("CARGO_PKG_VERSION");
        Self { schema_version: SCHEMA_VERSION, tool_version, extractor: extractor.name() }
    }
}

/// The audit of some sessions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// What made it.
    #[serde(flatten)]
    pub versions: Versions,
    /// The rules that the configuration turned off, whose findings are therefore missing.
    #[schemars(with = "Vec<String>")]
    pub rules_off: Vec<Rule>,
    /// What each kind of token counts for in a bill.
    pub(crate) weights: Weights,
    /// The sums over all sessions.
    pub totals: Totals,
    /// The boundaries pooled by one property; only with `--by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
    /// The sessions that have a boundary. The others are only counted.
    pub sessions: Vec<Session>,
    /// The attempts to compact that were recorded as failed, in any session, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_attempts: Vec<FailedAttempt>,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// The conversations that cannot show a compaction, or whose harness is not supported.
    pub unchecked_files: Vec<UncheckedFile>,
    /// Whether it is no fault if there was no session.
    #[serde(skip)]
    pub(crate) may_be_empty: bool,
    /// The ids of all sessions that the search found, from which those in `sessions` must be told.
    #[serde(skip)]
    pub(crate) ids_found: Vec<String>,
}

impl Report {
    /// Sums up the sessions, and lists those that have a boundary.
    pub(crate) fn new(
        versions: Versions,
        mut sessions: Vec<Session>,
        mut problems: Vec<Problem>,
    ) -> Self {
        let totals = Totals::of(&sessions);
        sessions.retain(|session| !session.boundaries.is_empty());
        problems.sort();
        problems.dedup();
        let unchecked_files = Vec::new();
        Self {
            versions,
            rules_off: Vec::new(),
            weights: Weights::default(),
            totals,
            groups: None,
            sessions,
            failed_attempts: Vec::new(),
            problems,
            unchecked_files,
            may_be_empty: false,
            ids_found: Vec::new(),
        }
    }

    /// Whether there was no session, though there should have been.
    pub(crate) fn lacks_sessions(&self) -> bool {
        self.totals.sessions == 0 && !self.may_be_empty
    }

    /// Every boundary, with its session.
    pub fn boundaries(&self) -> impl Iterator<Item = (&Session, &Boundary)> {
        self.sessions.iter().flat_map(|s| s.boundaries.iter().map(move |boundary| (s, boundary)))
    }

    /// Every finding, with its session and boundary.
    pub fn findings(&self) -> impl Iterator<Item = (&Session, &Boundary, &Finding)> {
        self.boundaries().flat_map(|(s, b)| b.findings.iter().map(move |finding| (s, b, finding)))
    }

    /// Drops the listed identifiers that `keep` refuses. The counts stay as they are.
    pub(crate) fn retain_identifiers(&mut self, keep: impl Fn(&IdentifierFate) -> bool) {
        for boundary in self.sessions.iter_mut().flat_map(|session| &mut session.boundaries) {
            boundary.identifiers.iter_mut().for_each(|identifiers| identifiers.retain(&keep));
        }
    }

    /// Drops the findings that `keep` refuses, and corrects the totals.
    pub(crate) fn retain_findings(&mut self, mut keep: impl FnMut(&Finding) -> bool) {
        for boundary in self.sessions.iter_mut().flat_map(|session| &mut session.boundaries) {
            boundary.findings.retain(&mut keep);
        }
        self.totals.findings = self.findings().map(|(.., finding)| finding.level).collect();
    }
}
