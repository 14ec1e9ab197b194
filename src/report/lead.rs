//! What followed a boundary that is worth a reader's minute.

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, VariantArray};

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
