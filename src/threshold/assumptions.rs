//! What a compaction that never happened is taken to be like.
//!
//! The defaults are the medians of public Claude Code sessions.

use super::forecast::{Assumption, Assumptions, Origin};
use super::history::History;
use super::median;
use crate::report::Report;
use crate::weights::USUAL_SUMMARY;

const USUAL_RESTART: u64 = 12_000;
const USUAL_REREAD: u64 = 5800;
const USUAL_PAUSE_SECONDS: u64 = 66;
const USUAL_OPENING: u64 = 20_000;

/// With fewer cases than this in the sessions, the default stands.
const LEAST_CASES: usize = 5;

/// A first request up to this size is taken for a start, whatever the other sessions' are.
const PLAUSIBLE_OPENING: u64 = 60_000;

/// The size of a typical first request: the system prompt, the tools and the instructions.
#[derive(Clone, Copy)]
pub(super) struct Opening(u64);

impl Opening {
    /// The session's own, unless its record starts in mid-conversation.
    pub fn own(self, history: &History) -> Option<u64> {
        history.first_request().filter(|&size| size <= PLAUSIBLE_OPENING.max(2 * self.0))
    }

    pub fn of(self, history: &History) -> u64 {
        self.own(history).unwrap_or(self.0)
    }
}

pub(super) fn of(histories: &[History], report: &Report) -> (Assumptions, Opening) {
    let openings = histories.iter().filter_map(History::first_request);
    let opening = Opening(middle(openings, USUAL_OPENING).value);
    let restarts = histories.iter().flat_map(|history| {
        let own = opening.own(history);
        history.restarts().filter_map(move |size| Some(size.saturating_sub(own?)))
    });
    let compactions = || histories.iter().flat_map(History::compactions);
    let pauses = compactions().filter_map(|compaction| compaction.pause_seconds);
    let assumptions = Assumptions {
        restart: middle(restarts, USUAL_RESTART),
        summary: middle(compactions().filter_map(|own| own.summary_tokens), USUAL_SUMMARY),
        reread: net_reread(report),
        pause: middle(pauses.map(|seconds| seconds.round() as u64), USUAL_PAUSE_SECONDS),
    };
    (assumptions, opening)
}

fn middle(cases: impl Iterator<Item = u64>, default: u64) -> Assumption {
    let mut cases: Vec<_> = cases.collect();
    measured(median(&mut cases).unwrap_or(default), cases.len(), default)
}

/// A mean, since a few compactions cause most of the reading again and a bill adds them all.
fn net_reread(report: &Report) -> Assumption {
    let compactions = report.boundaries().filter(|(_, boundary)| boundary.is_compaction());
    let costs = compactions.filter_map(|(_, boundary)| boundary.cost).filter(|cost| cost.calls > 0);
    let nets: Vec<_> = costs.map(|cost| cost.net_reread_tokens).collect();
    let sum = u64::try_from(nets.iter().sum::<i64>()).unwrap_or(0);
    measured(sum / nets.len().max(1) as u64, nets.len(), USUAL_REREAD)
}

fn measured(value: u64, cases: usize, default: u64) -> Assumption {
    if cases >= LEAST_CASES {
        Assumption { value, source: Origin::Sessions, cases }
    } else {
        Assumption { value: default, source: Origin::Default, cases }
    }
}
