//! The JSON contract of `threshold`.

use std::collections::BTreeSet;

use compaudit_parsers::{Harness, Tokens};
use schemars::JsonSchema;
use serde::Serialize;

use super::replay::Tally;
use crate::report::{Messages, Problem, Ratio, Versions};
use crate::weights::Weights;

pub(super) const CAVEAT: &str =
    "This is an estimate. The replay assumes the same work, which a compaction can change.";

/// What some sessions would have cost if they had been compacted at other sizes.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Forecast {
    #[serde(flatten)]
    pub versions: Versions,
    /// What the figures do not tell.
    pub caveat: &'static str,
    /// What each kind of token counts for.
    pub weights: Weights,
    /// The sessions that record no token counts, and are left out.
    pub sessions_without_usage: usize,
    #[serde(flatten)]
    pub curve: Curve,
    /// The same for each value of a property; only with `--by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
    /// What the real compactions lost; null if none can be audited.
    pub loss: Option<Loss>,
    /// What a compaction that never happened is taken to be like.
    pub assumptions: Assumptions,
    /// How well the replay gets the bills of the sessions that really compacted.
    pub back_test: BackTest,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// The requests that share a value.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Group {
    /// The value; null where it is unknown.
    pub name: Option<String>,
    #[serde(flatten)]
    pub curve: Curve,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Curve {
    /// The sessions that were replayed. Each sub-agent is one.
    pub sessions: usize,
    /// As it happened.
    pub recorded: Recorded,
    /// One for each size, smallest first; none if there was no request.
    pub rows: Vec<Row>,
    /// Where to set the threshold.
    pub advice: Advice,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Figures {
    /// The bill. It includes the summarisers' requests, estimated where they are not recorded.
    pub weighted_tokens: u64,
    /// Manual ones included.
    pub compactions: usize,
    /// How long they hold the work up, with the assumed pause for any that is not known.
    pub pause_minutes: f64,
    /// The sessions that reach a second compaction.
    pub sessions_with_second: usize,
}

impl From<&Tally> for Figures {
    fn from(tally: &Tally) -> Self {
        Self {
            weighted_tokens: tally.weighted_tokens.round() as u64,
            compactions: tally.compactions,
            pause_minutes: (tally.pause_seconds / 6.0).round() / 10.0,
            sessions_with_second: tally.sessions_with_second,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Recorded {
    #[serde(flatten)]
    pub figures: Figures,
    /// The responses, each once, without the summarisers'.
    pub requests: usize,
    /// Their sums, not weighted.
    pub tokens: Sums,
}

/// No token is in two of these.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Sums {
    /// Plain input.
    input: u64,
    /// Read from the cache.
    cache_read: u64,
    /// Written to the cache.
    cache_write: u64,
    /// Written to it for an hour.
    cache_write_hour: u64,
    /// Output.
    output: u64,
}

impl From<Tokens> for Sums {
    fn from(Tokens { input, cache_read, cache_write, cache_write_hour, output }: Tokens) -> Self {
        Self { input, cache_read, cache_write, cache_write_hour, output }
    }
}

/// The replay at one size.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Row {
    /// The size of the context, in tokens, above which it is compacted.
    pub threshold: u64,
    /// The bill against the recorded one: −0.3 is 30 % less.
    pub change: f64,
    #[serde(flatten)]
    pub figures: Figures,
    /// The sessions in which this size makes a difference.
    pub sessions_changed: usize,
    /// Those of them that restart too close to it, and so are compacted at a larger size.
    pub sessions_compacted_later: usize,
    #[serde(skip)]
    pub(super) harnesses: BTreeSet<Harness>,
}

impl Row {
    pub(super) fn new(threshold: u64, replayed: &Tally, recorded: &Tally) -> Self {
        let bill = recorded.weighted_tokens;
        Self {
            threshold,
            change: if bill > 0.0 { replayed.weighted_tokens / bill - 1.0 } else { 0.0 },
            figures: replayed.into(),
            sessions_changed: replayed.sessions_changed,
            sessions_compacted_later: replayed.sessions_compacted_later,
            harnesses: replayed.harnesses.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Advice {
    pub verdict: Verdict,
    /// The largest listed size that gets three quarters of the greatest saving; only with `lower`.
    pub threshold: Option<u64>,
    /// The share of the bill that the cheapest size would save, whether or not that is listed.
    pub greatest_saving: f64,
    /// How to set it, in each harness where it would make a difference.
    pub settings: Vec<Setting>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// Compact at `threshold`.
    Lower,
    /// No size saves 5 %.
    Keep,
    /// Under five sessions were replayed, or would be changed.
    TooFew,
    /// The back-test is off by more than 10 % at the median.
    Unreliable,
    /// None of the sizes of `--at` gets most of the saving.
    NotListed,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Setting {
    /// Its name, as `--harness` takes it.
    pub harness: &'static str,
    /// A clause for people.
    pub how: String,
}

/// Pooled over the real compactions, as `scan`'s totals are.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Loss {
    /// Those whose history and summary can be read.
    pub compactions: usize,
    /// Cited identifiers that are kept or respelled.
    pub findable: Ratio,
    /// The user's messages that are still quoted.
    pub messages: Messages,
    /// Loaded skills that were dropped, out of those whose state is known.
    pub skills_dropped: Ratio,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Assumptions {
    /// The tokens by which a restart exceeds the first request, in a session that never compacted.
    pub restart: Assumption,
    /// The tokens that the summariser writes.
    pub summary: Assumption,
    /// The tokens that are read again beyond the usual.
    pub reread: Assumption,
    /// The seconds of a pause.
    pub pause: Assumption,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Assumption {
    /// In tokens, or for the pause in seconds.
    pub value: u64,
    pub source: Origin,
    /// How many compactions of these sessions show it. Under five, the default stands.
    pub cases: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Origin {
    /// These sessions' own compactions.
    Sessions,
    /// Public Claude Code sessions.
    Default,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct BackTest {
    /// Those that really compacted automatically. Each is replayed at its own threshold.
    pub sessions: usize,
    /// By what share the middle one's bill is off; null if there is none.
    pub median_error: Option<f64>,
    /// The same for the worst.
    pub worst_error: Option<f64>,
    /// How many get the right number of compactions.
    pub right_count: usize,
}
