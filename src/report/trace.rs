//! The life of an identifier across a session.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Carrier, Fate, Location, Problem, Versions};

/// What became of the identifiers that fit a text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Trace {
    /// What made it.
    #[serde(flatten)]
    pub versions: Versions,
    /// The text that was asked about.
    pub query: String,
    /// How many sessions were searched.
    pub sessions: usize,
    /// The distinct whole identifiers that fit it.
    pub candidates: Vec<String>,
    /// Each of them in each session that has it, up to 50 for a session.
    pub matches: Vec<Traced>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// One identifier in one session.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Traced {
    /// The whole identifier, as first written.
    pub text: String,
    /// Its class.
    pub class: String,
    /// The session's harness.
    pub harness: &'static str,
    /// The session's id.
    pub session: String,
    /// The file, folder or database that holds the session.
    pub source: String,
    /// What happened to it, in order.
    pub events: Vec<Event>,
}

/// Something that happened to an identifier.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Event {
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// When.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Where it is recorded.
    pub location: Location,
}

/// What happened to an identifier.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(crate) enum EventKind {
    /// Its first appearance.
    First {
        /// The role of the entry, as `export` names it.
        role: &'static str,
        /// The tool that was called or that answered.
        tool: Option<String>,
    },
    /// The user, the assistant or a tool call wrote it again.
    Used {
        /// The role of the entry.
        role: &'static str,
        /// The tool that was called.
        tool: Option<String>,
    },
    /// It came back into the context after a boundary had taken it.
    Reacquired {
        /// The role of the entry.
        role: &'static str,
        /// The tool that was called or that answered.
        tool: Option<String>,
    },
    /// It was in the context before a boundary.
    Boundary {
        /// The boundary's number.
        number: usize,
        /// What became of it.
        fate: Fate,
        /// Where it is afterwards, if it is kept.
        carried_by: Vec<Carrier>,
        /// Whether the summariser was shown it, where the harness cuts the summariser's input.
        reached_summariser: Option<bool>,
    },
    /// A summary has it in a damaged form.
    Damaged {
        /// The damaged spelling.
        text: String,
    },
    /// A tool call passed that damaged form.
    DamagedUse {
        /// The damaged spelling.
        text: String,
        /// Whether the call failed.
        failed: bool,
    },
}
