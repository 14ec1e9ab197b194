//! Picks a threshold. The cheapest buys its last few percent with many compactions, each of which
//! loses something, so the advice is the largest that gets most of the saving.

use std::collections::BTreeSet;

use super::forecast::{Advice, BackTest, Row, Setting, Verdict};

/// Fewer sessions say more about themselves than about the next ones.
pub(crate) const LEAST_SESSIONS: usize = 5;
/// A smaller saving is within the error of the replay.
pub(crate) const LEAST_SAVING: f64 = 0.05;
/// How much of the greatest saving is most of it.
const MOST: f64 = 0.75;
/// With a median error above this, the replay does not describe these sessions.
const WORST_ERROR: f64 = 0.1;

/// `rows` has every size that was tried, smallest first. Only one that is `listed` is advised.
pub(super) fn of(
    rows: &[Row],
    listed: &BTreeSet<u64>,
    sessions: usize,
    back_test: &BackTest,
) -> Advice {
    let greatest_saving = rows.iter().map(|row| -row.change).fold(0.0, f64::max);
    let without_size =
        |verdict| Advice { verdict, threshold: None, greatest_saving, settings: Vec::new() };
    let is_off = back_test.median_error.is_some_and(|error| error > WORST_ERROR);
    if sessions < LEAST_SESSIONS {
        return without_size(Verdict::TooFew);
    }
    if is_off && back_test.sessions >= LEAST_SESSIONS {
        return without_size(Verdict::Unreliable);
    }
    if greatest_saving < LEAST_SAVING {
        return without_size(Verdict::Keep);
    }
    let gets_most = |row: &&Row| -row.change >= MOST * greatest_saving;
    let Some(row) = rows.iter().filter(gets_most).rfind(|row| listed.contains(&row.threshold))
    else {
        let best = rows.iter().rfind(gets_most);
        let would_be_advised = best.is_some_and(|row| row.sessions_changed >= LEAST_SESSIONS);
        return without_size(if would_be_advised { Verdict::NotListed } else { Verdict::TooFew });
    };
    if row.sessions_changed < LEAST_SESSIONS {
        return without_size(Verdict::TooFew);
    }
    let settings = row.harnesses.iter().filter_map(|harness| {
        Some(Setting { harness: harness.name(), how: harness.threshold_setting(row.threshold)? })
    });
    Advice {
        verdict: Verdict::Lower,
        threshold: Some(row.threshold),
        greatest_saving,
        settings: settings.collect(),
    }
}
