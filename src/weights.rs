//! Weighted tokens: a bill in units of one plain input token, with no list of prices.

use compaudit_parsers::{Boundary, Kind, Role, Session, Tokens};
use schemars::JsonSchema;
use serde::Serialize;

/// The median summary of public Claude Code sessions, in tokens.
pub(crate) const USUAL_SUMMARY: u64 = 3000;

/// What one token of each kind counts for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Weights {
    /// Plain input.
    pub input: f64,
    /// Input that is read from the cache.
    pub cache_read: f64,
    /// Input that is written to the cache.
    pub cache_write: f64,
    /// The same for an hour.
    pub cache_write_hour: f64,
    /// Output.
    pub output: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self { input: 1.0, cache_read: 0.1, cache_write: 1.25, cache_write_hour: 2.0, output: 5.0 }
    }
}

/// What a token of a prompt weighs for an agent that uses the cache as some requests did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rates {
    /// One that the request before also had.
    pub repeated: f64,
    /// One that is not in the cache.
    pub new: f64,
}

impl Weights {
    /// Each weight by its key in the configuration.
    pub fn by_key(&mut self) -> [(&'static str, &mut f64); 5] {
        [
            ("input", &mut self.input),
            ("cache-read", &mut self.cache_read),
            ("cache-write", &mut self.cache_write),
            ("cache-write-hour", &mut self.cache_write_hour),
            ("output", &mut self.output),
        ]
    }

    pub fn of(&self, tokens: Tokens) -> f64 {
        tokens.input as f64 * self.input
            + tokens.cache_read as f64 * self.cache_read
            + tokens.cache_write as f64 * self.cache_write
            + tokens.cache_write_hour as f64 * self.cache_write_hour
            + tokens.output as f64 * self.output
    }

    pub fn rates(&self, like: Tokens) -> Rates {
        let missed = Tokens { cache_read: 0, output: 0, ..like };
        let new = match missed.prompt() {
            0 => self.input,
            count => self.of(missed) / count as f64,
        };
        let uses_cache = like.input < like.prompt();
        Rates { repeated: if uses_cache { self.cache_read } else { self.input }, new }
    }

    /// A summariser's request that was not recorded: the context once more, and the summary.
    pub fn of_summariser(&self, context: u64, summary: u64, rates: Rates) -> f64 {
        context as f64 * rates.repeated + summary as f64 * self.output
    }
}

/// How many tokens a compaction's summariser wrote, as recorded or at four bytes each.
pub(crate) fn summary_tokens(session: &Session, boundary: &Boundary) -> Option<u64> {
    if let Some(recorded) = boundary.summariser {
        return Some(recorded.output);
    }
    let added = boundary.change.added.iter().map(|id| &session.entries[id]);
    let summary = added.filter(|entry| entry.role == Role::Summary);
    let bytes: usize = summary.map(|entry| entry.bytes()).sum();
    (boundary.kind == Kind::Summary).then_some(bytes.div_ceil(4) as u64)
}
