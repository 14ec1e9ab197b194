//! What a compaction cost, in tokens and in time.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

/// What a boundary cost, up to the next compaction. Tokens that were read again are four bytes each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// The tool calls in that time.
    pub calls: usize,
    /// The tokens that they read a second time, of files whose contents had gone.
    pub reread_tokens: u64,
    /// What so many calls read again in the same session when no compaction comes between.
    pub usual_reread_tokens: u64,
    /// The one less the other. It is negative where less was read again than is usual.
    pub net_reread_tokens: i64,
    /// The whole cost; unknown where the store has no token counts, and for a prune.
    pub bill: Option<Bill>,
    /// The time that was lost, where it is recorded or the records' times show it.
    pub pause: Option<Pause>,
}

/// The cost of one compaction or the sum of several, in weighted tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Bill {
    /// How many compactions it covers.
    pub compactions: usize,
    /// The sum of the three parts.
    pub weighted_tokens: i64,
    /// The summariser's request. Where that is not recorded: a cache read of the context, and the
    /// summary as output.
    pub summariser: i64,
    /// What the next request paid to fill the cache again, beyond the price of reading it.
    pub cache: i64,
    /// The net reading again, as new input.
    pub reread: i64,
}

/// How long one compaction or several held the work up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pause {
    /// How many compactions it covers.
    pub compactions: usize,
    /// Their time together.
    pub seconds: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.reread_tokens += other.reread_tokens;
        self.usual_reread_tokens += other.usual_reread_tokens;
        self.net_reread_tokens += other.net_reread_tokens;
        if let Some(bill) = other.bill {
            *self.bill.get_or_insert_default() += bill;
        }
        if let Some(pause) = other.pause {
            *self.pause.get_or_insert_default() += pause;
        }
    }
}

/// The counts come from a store, which may hold any number.
impl AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        self.compactions += other.compactions;
        self.weighted_tokens = self.weighted_tokens.saturating_add(other.weighted_tokens);
        self.summariser = self.summariser.saturating_add(other.summariser);
        self.cache = self.cache.saturating_add(other.cache);
        self.reread = self.reread.saturating_add(other.reread);
    }
}

impl AddAssign for Pause {
    fn add_assign(&mut self, other: Self) {
        self.compactions += other.compactions;
        self.seconds = self.seconds.saturating_add(other.seconds);
    }
}
