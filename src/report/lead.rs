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
    /// The place before the boundary that held what was lost, wherever there is one. For a refused
    /// call it is the summary's next step.
    pub cause: Option<Cause>,
    /// Rises with time within a session.
    #[serde(skip)]
    pub(crate) order: usize,
}

/// Where the agent had what it lacked after the boundary.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cause {
    /// Where it stands.
    pub location: Location,
    /// The whole id, the right path, or the start of the call, result or step. `check` gives it only
    /// with `--reveal`.
    pub text: Option<String>,
    #[serde(skip)]
    pub(crate) left: Left,
}

/// What the new context has of a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Left {
    Nothing,
    /// A file's name without its folder.
    Name,
    /// The summary cannot be read.
    Unknown,
}

impl Cause {
    pub(crate) fn new(location: Location, text: String) -> Self {
        Self { location, text: Some(text), left: Left::Nothing }
    }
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
    /// A change outside the checkout was made again, to a target that the new context lacked.
    RepeatedAction,
    /// The user refused or interrupted a call before saying anything else.
    RefusedCall,
    /// The finished result of a sub-agent or a task had gone, and was fetched again.
    RefetchedResult,
    /// A call failed on a path that does not exist, and the right one had been dropped.
    GuessedPath,
    /// A call failed on a file whose contents had gone.
    FailedOnEvictedFile,
    /// An evicted skill was used with no reload.
    BlindSkill,
    /// Far more was read again than is usual.
    CostlyReread,
}

impl LeadKind {
    /// Whether it shows work going wrong, rather than a risk or a cost.
    pub(crate) fn shows_harm(self) -> bool {
        self < Self::BlindSkill
    }

    /// When it is given, and what to look for.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::UsedDamagedId => {
                "A call before the next compaction passed an id or path as the summary had cut or \
                 altered it. A short form that the agent could complete counts only if the call \
                 failed. The cause is the whole id. Check what the call acted on; \
                 `compaudit trace` completes the id."
            }
            Self::RepeatedAction => {
                "A call that changes something outside the checkout, such as a comment, a ticket, a \
                 message or a POST, succeeded on both sides of the boundary. Both had the same id, \
                 or no id and the same arguments, and the new context did not name that target. A \
                 push is none. The cause is the first call. Check for a duplicate that others can \
                 see."
            }
            Self::RefusedCall => {
                "The user refused or interrupted a call before saying anything else, so the agent \
                 was going by the summary alone. A plan or a question is none. The cause is the \
                 summary's next step. Check whether that made up a task, or whether the summary \
                 dropped an instruction that the call went against."
            }
            Self::RefetchedResult => {
                "The agent asked again for the finished result of a sub-agent or a task, whose text \
                 had gone. The cause is the first result. Check whether what the agent then told \
                 the user agrees with what it had told them before."
            }
            Self::GuessedPath => {
                "A call failed on a path that does not exist, and the right one had been dropped: \
                 it has the same name, or it is a file of that kind that the next few calls open. \
                 The cause is the right path. Check what else the agent did with the wrong one."
            }
            Self::BlindSkill => {
                "A skill's instructions left the context, and the agent used its tools without \
                 loading it again. Check that call against the skill."
            }
            Self::FailedOnEvictedFile => {
                "A tool failed on a file whose contents had gone and had not been read again, or \
                 the harness refused an edit because the file had not been read since. The cause is \
                 the last touch before. Check whether the agent was editing from memory."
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
            Self::RepeatedAction => "the agent repeated an action outside the checkout",
            Self::RefusedCall => "the user stopped a call before saying anything else",
            Self::RefetchedResult => "the agent fetched a finished result again",
            Self::GuessedPath => "the agent guessed a path that it had known",
            Self::BlindSkill => "the agent used a dropped skill without reloading it",
            Self::FailedOnEvictedFile => "a call failed on a file whose contents had gone",
            Self::CostlyReread => "the agent read far more again than is usual",
        }
    }
}
