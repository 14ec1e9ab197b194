//! How well the replay gets the bills of sessions that really compacted.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::forecast::BackTest;
use super::median;
use super::replay::{Replay, Tally};

pub(super) fn of(replays: &[Replay<'_>]) -> BackTest {
    let trials: Vec<_> = replays.par_iter().filter_map(trial).collect();
    let mut errors: Vec<_> = trials.iter().map(|trial| trial.error).collect();
    let median_error = median(&mut errors);
    BackTest {
        sessions: trials.len(),
        median_error,
        worst_error: errors.last().copied(),
        right_count: trials.iter().filter(|trial| trial.has_right_count).count(),
    }
}

struct Trial {
    error: f64,
    has_right_count: bool,
}

/// A session's own threshold lies just under the least size at which it was compacted.
fn trial(replay: &Replay<'_>) -> Option<Trial> {
    let automatic = replay.history.compactions().filter(|compaction| compaction.is_automatic);
    let threshold = automatic.filter_map(|compaction| compaction.size).min()?.checked_sub(1)?;
    let whole = |parts: BTreeMap<usize, Tally>| Tally::of_one_session(parts.values());
    let recorded = whole(replay.at(u64::MAX));
    let replayed = whole(replay.back_test(threshold));
    // A record that only opens with its compaction puts nothing to the test.
    (replayed.sessions_changed > 0 && recorded.weighted_tokens > 0.0).then(|| Trial {
        error: (replayed.weighted_tokens / recorded.weighted_tokens - 1.0).abs(),
        has_right_count: replayed.compactions == recorded.compactions,
    })
}
