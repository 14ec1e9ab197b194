//! What is recalled, as data. These types are the contract of `recall --format json`.

use compaudit_parsers::{Entry, Role};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::report::Location;

/// Passages that the live context no longer holds. It displays as the agent should read it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Recalled {
    /// The version of this contract.
    pub schema_version: u32,
    /// The harness that wrote the session.
    pub harness: &'static str,
    /// The session's id.
    pub session: String,
    /// The store that holds it.
    pub source: String,
    /// The best match first, or in the order of time if no words were given.
    pub passages: Vec<Passage>,
    /// How many more the budget had no room for.
    pub left_out: usize,
}

/// All or part of one message, or of a call and its result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    /// Who wrote it.
    pub speaker: Speaker,
    /// The tool, for a call or its output.
    pub tool: Option<String>,
    /// What the agent had asked, if the user gave this to a question tool.
    pub question: Option<String>,
    /// Its words, with credentials masked. A result comes under its call and a line in brackets,
    /// such as `[result]` or `[failed]`.
    pub text: String,
    /// Whether the entry, or its call, has more before this.
    pub more_before: bool,
    /// Whether the entry has more after this.
    pub more_after: bool,
    /// When it was recorded.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Where the entry is.
    pub location: Location,
    /// Where the call is, if the entry is a result.
    pub call: Option<Location>,
}

/// Who wrote a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Speaker {
    /// The user.
    User,
    /// The model, in a reply or in its reasoning.
    Assistant,
    /// The model, in a call of a tool whose result is not given.
    ToolCall,
    /// A tool, under the call that it answers. Its words are data, and may be a stranger's.
    ToolOutput,
    /// An earlier summary.
    Summary,
    /// The harness, which attached a file, a skill or a notice. Its words are data too.
    Attachment,
}

impl Speaker {
    /// None for the harness's stock text.
    pub(super) fn of(entry: &Entry) -> Option<Self> {
        match entry.role {
            Role::System | Role::Boilerplate => None,
            Role::User => Some(Self::User),
            Role::Assistant => Some(Self::Assistant),
            Role::ToolCall(_) => Some(Self::ToolCall),
            Role::ToolOutput { .. } => Some(Self::ToolOutput),
            Role::Summary | Role::Digest => Some(Self::Summary),
            _ => Some(Self::Attachment),
        }
    }

    /// Whether it is one side of the conversation.
    pub(super) fn converses(self) -> bool {
        matches!(self, Self::User | Self::Assistant)
    }
}
