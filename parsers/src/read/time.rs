//! The ways in which stores write a time.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// An RFC 3339 time.
pub(crate) fn iso(text: &str) -> Option<Timestamp> {
    javascript(text.as_bytes()).or_else(|| text.parse().ok())
}

/// A time as JavaScript writes it. Every line of most stores has one, and this reads it in a
/// fraction of what a parser of all forms takes.
fn javascript(text: &[u8]) -> Option<Timestamp> {
    const FORM: &[u8; 24] = b"0000-00-00T00:00:00.000Z";
    let text: &[u8; 24] = text.try_into().ok()?;
    let fits = |(&byte, &form): (&u8, &u8)| byte.wrapping_sub(form) <= 9 * u8::from(form == b'0');
    // With no early exit, this loop is vectorised.
    if !text.iter().zip(FORM).fold(true, |all, pair| all & fits(pair)) {
        return None;
    }
    let number = |at: usize, length: usize| {
        text[at..at + length].iter().fold(0, |number, digit| number * 10 + i16::from(digit - b'0'))
    };
    let [month, day, hour, minute, second] = [5, 8, 11, 14, 17].map(|at| number(at, 2) as i8);
    let nanos = i32::from(number(20, 3)) * 1_000_000;
    let civil = DateTime::new(number(0, 4), month, day, hour, minute, second, nanos).ok()?;
    Offset::UTC.to_timestamp(civil).ok()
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_short_cut_reads_a_time_as_jiff_does(
            text in r"[0-9]{4}-(0[0-9]|1[0-3])-[0-3][0-9][TTT ][0-2][0-9]:[0-6][0-9]:[0-6][0-9]\.[0-9:]{3}Z",
        ) {
            prop_assert_eq!(iso(&text), text.parse().ok());
        }
    }

    #[test]
    fn the_usual_form_takes_the_short_cut() {
        assert_eq!(javascript(b"2026-02-03T04:05:06.789Z"), millis(1_770_091_506_789));
    }
}
