//! What was going on at a boundary and what came of it, for a reader to judge.

use schemars::JsonSchema;
use serde::Serialize;

use super::{LeadKind, Location};

/// What was going on at a boundary and what came of it. Its texts are masked, and `[cut]` stands
/// where part of a long one is left out.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Story {
    /// The user's last requests, the last calls that acted outside the checkout and the agent's last
    /// reply, in the order of time. A prune has none.
    pub before: Vec<Moment>,
    /// The summary's closing part, where it says what comes next; null if none can be read.
    pub summary_end: Option<Moment>,
    /// Up to the next compaction, in the order of time: the first 10 calls, every message of the user,
    /// the agent's first reply, the first call and the last reply of each turn, and each later call
    /// that failed, was refused, acted outside the checkout or is a lead.
    pub after: Vec<Moment>,
}

impl Story {
    /// How many calls after a boundary are told whatever came of them.
    pub(crate) const FIRST_CALLS: usize = 10;
}

/// One thing that was said or done.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Moment {
    /// Who said or did it.
    #[serde(flatten)]
    pub act: Act,
    /// The words, or a call's command, files or arguments.
    pub text: String,
    /// Where it is.
    pub location: Location,
}

/// Who said or did something.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "by", rename_all = "kebab-case")]
pub enum Act {
    /// The user wrote it.
    User {
        /// The question of the agent's that it answers.
        question: Option<String>,
    },
    /// The agent wrote it.
    Agent,
    /// The summary has it.
    Summary,
    /// The agent called a tool.
    Call {
        /// The tool.
        tool: String,
        /// Each change that it asks for outside the checkout, such as `gh pr comment 12`.
        outward: Vec<String>,
        /// The leads that it is.
        leads: Vec<LeadKind>,
        /// What stopped it, if anything did.
        setback: Option<Setback>,
    },
}

/// What stopped a call.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Setback {
    /// Who stopped it.
    pub kind: SetbackKind,
    /// The error, if it failed and said why.
    pub error: Option<String>,
    /// The call's result.
    pub location: Location,
}

/// Who stopped a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SetbackKind {
    /// The tool gave an error.
    Failed,
    /// The user refused or interrupted it.
    Refused,
    /// The harness gave it up without running it.
    Cancelled,
}
