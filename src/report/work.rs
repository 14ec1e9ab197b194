//! What was unfinished at a boundary.

use schemars::JsonSchema;
use serde::Serialize;

/// Something that the records show to be unfinished.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Work {
    /// An open item of the to-do list.
    Todo {
        /// Its wording.
        text: String,
    },
    /// A background command or sub-agent whose end is not recorded.
    Task {
        /// The id by which the agent can ask about it.
        id: Option<String>,
        /// Its command or its description, or else the start of the call that began it.
        call: String,
    },
    /// A command that had just failed, and that the agent had not moved on from.
    FailedCommand {
        /// The start of the command. Its output is not given.
        command: String,
    },
}
