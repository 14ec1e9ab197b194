//! What followed a boundary that is worth a reader's minute.

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use super::Location;

/// A reason to look at a boundary. It is no proof that the boundary was the cause.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Lead {
    /// What happened.
    pub kind: LeadKind,
    /// The call.
    pub location: Location,
    /// The tool. `check` gives this and the next two only with `--reveal`.
    pub tool: Option<String>,
    /// The id, skill, command or file that it concerns.
    pub text: Option<String>,
    /// The start of the call's error, if it failed.
    pub error: Option<String>,
    /// Rises with time within a session.
    #[serde(skip)]
    pub(crate) order: usize,
}

/// What happened, from the strongest reason to look to the weakest.
#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    IntoStaticStr,
    VariantArray,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum LeadKind {
    /// A later call passed a cut or altered id.
    UsedDamagedId,
    /// One of the first 10 calls failed on a path that does not exist and was never touched before.
    GuessedPath,
    /// The user refused or interrupted one of the first 10 calls.
    RefusedCall,
    /// An evicted skill was used with no reload.
    BlindSkill,
    /// A call failed on a file whose contents had gone.
    FailedOnEvictedFile,
    /// Far more was read again than is usual.
    CostlyReread,
}

impl LeadKind {
    /// When it is given, and what to look for.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::UsedDamagedId => {
                "A call before the next compaction passed an id or path as the summary had cut or \
                 altered it. A short form that the agent could complete counts only if the call \
                 failed. Check what the call acted on; `compaudit trace` completes the id."
            }
            Self::GuessedPath => {
                "One of the first 10 calls failed on a path that does not exist, that no earlier \
                 call had touched and that the user had not just given. Check whether the summary \
                 kept only the file's bare name, or dropped the file that was being worked on."
            }
            Self::RefusedCall => {
                "The user refused or interrupted one of the first 10 calls. Check whether the \
                 summary made up a task, or dropped an instruction that the call went against."
            }
            Self::BlindSkill => {
                "A skill's instructions left the context, and the agent used its tools without \
                 loading it again. Check that call against the skill."
            }
            Self::FailedOnEvictedFile => {
                "A tool failed on a file whose contents had gone and had not been read again. \
                 Check whether the agent was editing from memory."
            }
            Self::CostlyReread => {
                "The agent read 12,000 tokens or more of dropped files again, and at least three \
                 times what the session's usual rate of re-reading would give. Check whether the \
                 compaction came in the middle of work on those files."
            }
        }
    }

    /// What happened, in a few words.
    pub fn title(self) -> &'static str {
        match self {
            Self::UsedDamagedId => "the agent passed a damaged id to a tool",
            Self::GuessedPath => "the agent tried a path that does not exist",
            Self::RefusedCall => "the user refused or interrupted one of the first calls",
            Self::BlindSkill => "the agent used a dropped skill without reloading it",
            Self::FailedOnEvictedFile => "a call failed on a file whose contents had gone",
            Self::CostlyReread => "the agent read far more again than is usual",
        }
    }
}
