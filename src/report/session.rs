//! One audited conversation.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Boundary, Location};

/// One audited conversation.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Session {
    /// The harness that wrote it.
    pub harness: &'static str,
    /// Its id in that harness.
    pub id: String,
    /// The file, folder or database that holds it.
    pub source: String,
    /// The working directory.
    pub cwd: Option<String>,
    /// The session that started it, if it is a sub-agent.
    pub parent: Option<String>,
    /// The harness's release, if it is stored.
    pub version: Option<String>,
    /// The files that it was read from; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<SourceFile>>,
    /// The size of each request on the live branch; only from `show` and `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Vec<Request>>,
    /// Its boundaries, less those that are counted in another session.
    pub boundaries: Vec<Boundary>,
    /// What its store calls the repository; the same for all its worktrees.
    #[serde(skip)]
    pub(crate) repository: Option<String>,
    /// The place of its store among those that the scan was given.
    #[serde(skip)]
    pub(crate) stored: usize,
}

/// A file that a session was read from.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourceFile {
    /// Its path.
    pub source: String,
    /// The SHA-256 of its bytes; unknown for a pipe.
    pub sha256: Option<String>,
}

/// One request to the model.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// When it was answered.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Its prompt tokens, cached ones included.
    pub tokens: u64,
    /// The number of the newest boundary before it.
    pub after_boundary: Option<usize>,
    /// The record that gives the count.
    pub location: Location,
}
