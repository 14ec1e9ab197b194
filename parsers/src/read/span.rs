//! When a file of records began and ended, from its two ends alone.

use jiff::Timestamp;

use super::json::Fields;
use super::{records, time};
use crate::source::Source;

/// How much of the end is looked at, if less had no dated record.
const ENDS: [u64; 3] = [8 << 10, 128 << 10, 2 << 20];

/// The times of the first and the last record that have a `timestamp`.
pub(crate) fn of(file: &Source) -> Option<[Timestamp; 2]> {
    let last = ENDS.into_iter().find_map(|length| {
        let end = file.end(length)?;
        end.lines().rev().find_map(|line| dated(&Fields::parse(line).ok()?))
    })?;
    Some([records::glance(file, dated).ok()??.answer, last])
}

fn dated(record: &Fields<'_>) -> Option<Timestamp> {
    time::iso(&record.text("timestamp")?)
}
