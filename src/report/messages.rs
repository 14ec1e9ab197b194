//! How many of the user's messages a new context still quotes.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

use super::Ratio;

/// The user's messages before a boundary. One that is not quoted may still be paraphrased.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Messages {
    /// Those since the last compaction.
    pub window: Quoted,
    /// Those from earlier on the branch.
    pub earlier: Quoted,
}

/// Some of the user's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Quoted {
    /// How many there were.
    pub before: usize,
    /// Those whose words are in the summary, or in a message that the harness kept.
    pub quoted: usize,
}

impl Quoted {
    /// Quoted out of before.
    pub fn share(self) -> Ratio {
        Ratio::new(self.quoted, self.before)
    }
}

impl AddAssign for Quoted {
    fn add_assign(&mut self, other: Self) {
        self.before += other.before;
        self.quoted += other.quoted;
    }
}

impl AddAssign for Messages {
    fn add_assign(&mut self, other: Self) {
        self.window += other.window;
        self.earlier += other.earlier;
    }
}
