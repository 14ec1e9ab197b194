//! Attempts to compact that failed. They lost nothing, so they are no boundaries.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::Location;

/// An attempt to compact that the harness recorded as failed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FailedAttempt {
    /// The harness that recorded it.
    pub harness: &'static str,
    /// The id of its session.
    pub session: String,
    /// When it was recorded.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Its record.
    pub location: Location,
}
