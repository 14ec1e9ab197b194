//! What was spent on reading files again.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

/// What was read again after a boundary, up to the next compaction. Tokens are four bytes each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// The tool calls in that time.
    pub calls: usize,
    /// The tokens that they read of files whose contents had gone.
    pub reread_tokens: u64,
    /// What so many calls read again in the same session when no compaction comes between.
    pub usual_reread_tokens: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.reread_tokens += other.reread_tokens;
        self.usual_reread_tokens += other.usual_reread_tokens;
    }
}
