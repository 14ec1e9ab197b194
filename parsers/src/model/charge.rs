//! What each request was billed for.

use std::hash::{BuildHasher, Hash};
use std::ops::AddAssign;

use foldhash::quality::FixedState;

use super::{Session, Stamp, growth};

/// The tokens of one request, or the sums of several. No token is in two of the counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tokens {
    /// Of the prompt, those that had nothing to do with the cache.
    pub input: u64,
    /// Those that were read from the cache.
    pub cache_read: u64,
    /// Those that were written to it, for the usual few minutes.
    pub cache_write: u64,
    /// Those that were written to it for an hour.
    pub cache_write_hour: u64,
    /// The response, with its reasoning.
    pub output: u64,
}

impl Tokens {
    /// From counts in which the prompt includes its cached tokens.
    pub(crate) fn with_prompt(prompt: u64, cache_read: u64, cache_write: u64, output: u64) -> Self {
        let cache_read = cache_read.min(prompt);
        let cache_write = cache_write.min(prompt - cache_read);
        let input = prompt - cache_read - cache_write;
        Self { input, cache_read, cache_write, cache_write_hour: 0, output }
    }

    /// The same, where that many of the cache writes were for an hour.
    pub(crate) fn written_for_an_hour(self, count: u64) -> Self {
        let cache_write_hour = count.min(self.cache_write);
        Self { cache_write: self.cache_write - cache_write_hour, cache_write_hour, ..self }
    }

    /// `None` for a request that failed or is still running, which records an empty prompt.
    pub(crate) fn sent(self) -> Option<Self> {
        (self.prompt() > 0).then_some(self)
    }

    /// The size of the prompt, cached or not.
    pub fn prompt(self) -> u64 {
        let parts = [self.input, self.cache_read, self.cache_write, self.cache_write_hour];
        parts.into_iter().fold(0, u64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_write_hour = self.cache_write_hour.saturating_add(other.cache_write_hour);
        self.output = self.output.saturating_add(other.output);
    }
}

/// One response that was paid for, however many records it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge {
    /// Its first record.
    pub stamp: Stamp,
    /// Equal in every copy of the response that a fork, resume or snapshot made.
    pub key: u64,
    /// A long session has very many charges, and no context comes near 32 bits.
    counts: [u32; 5],
    boundaries: u32,
    /// How many changes of model the session had seen.
    models: u32,
}

impl Charge {
    /// What it was billed for.
    pub fn tokens(&self) -> Tokens {
        let [input, cache_read, cache_write, cache_write_hour, output] = self.counts.map(u64::from);
        Tokens { input, cache_read, cache_write, cache_write_hour, output }
    }

    /// How many of the session's boundaries were recorded before it.
    pub fn boundaries_before(&self) -> usize {
        self.boundaries as usize
    }

    pub(crate) fn set_tokens(&mut self, tokens: Tokens) {
        let Tokens { input, cache_read, cache_write, cache_write_hour, output } = tokens;
        self.counts = [input, cache_read, cache_write, cache_write_hour, output]
            .map(|count| u32::try_from(count).unwrap_or(u32::MAX));
    }

    pub(crate) fn set_boundaries_before(&mut self, count: usize) {
        self.boundaries = count as u32;
    }

    /// The key of a response that a store tells from all others by this.
    pub(crate) fn key_of(identity: impl Hash) -> u64 {
        FixedState::default().hash_one(identity)
    }
}

impl Session {
    /// Notes a response. It is known by its time and counts, which copies keep.
    pub(crate) fn charge(
        &mut self,
        stamp: Stamp,
        model: Option<&str>,
        tokens: Tokens,
    ) -> &mut Charge {
        if let Some(model) = model
            && self.models.last().is_none_or(|last| last != model)
        {
            self.models.push(model.to_owned());
        }
        let key = match stamp.time() {
            Some(time) => Charge::key_of((time, tokens)),
            None => Charge::key_of((&self.id, self.charges.len(), tokens)),
        };
        let boundaries = self.boundaries.len() as u32;
        let models = self.models.len() as u32;
        let mut charge = Charge { stamp, key, counts: [0; 5], boundaries, models };
        charge.set_tokens(tokens);
        growth::push(&mut self.charges, charge)
    }

    /// The model that gave one of its [`charges`](Self::charges), if the store says.
    pub fn model_of(&self, charge: &Charge) -> Option<&str> {
        self.models.get((charge.models as usize).checked_sub(1)?).map(String::as_str)
    }
}
