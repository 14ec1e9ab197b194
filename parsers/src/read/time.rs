//! The ways in which stores write a time.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;

/// An RFC 3339 time.
pub(crate) fn iso(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}

/// Milliseconds since 1970.
pub(crate) fn millis(since_epoch: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(since_epoch).ok()
}

/// The same instant as the file system would give it.
pub(crate) fn system(time: Timestamp) -> Option<SystemTime> {
    let since_epoch = Duration::from_millis(time.as_millisecond().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}
