//! One session, as if it had been compacted at another size.
//!
//! The replay is *in step* with the record until it first compacts on its own, and bills each
//! request exactly as recorded. From then on its context grows as the recorded one did, and the real
//! automatic compactions are taken out. Any other real compaction stays, and puts it back in step.

use std::collections::{BTreeMap, BTreeSet};

use compaudit_parsers::{Harness, Tokens};

use super::assumptions::Opening;
use super::forecast::Assumptions;
use super::history::{Compaction, History, Step};
use super::median;
use crate::weights::{Rates, Weights};

/// A session is not compacted until its context is this many times its restart, or it would loop.
const HEADROOM: f64 = 1.5;

/// What some requests and compactions come to.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub weighted_tokens: f64,
    pub compactions: usize,
    pub pause_seconds: f64,
    pub sessions: usize,
    pub sessions_with_second: usize,
    /// Those that the replay compacted where the record does not.
    pub sessions_changed: usize,
    /// Those of them whose restart is too large for the threshold.
    pub sessions_compacted_later: usize,
    /// The harnesses of the changed sessions.
    pub harnesses: BTreeSet<Harness>,
}

impl Tally {
    pub fn add_sessions(&mut self, other: &Self) {
        self.weighted_tokens += other.weighted_tokens;
        self.compactions += other.compactions;
        self.pause_seconds += other.pause_seconds;
        self.sessions += other.sessions;
        self.sessions_with_second += other.sessions_with_second;
        self.sessions_changed += other.sessions_changed;
        self.sessions_compacted_later += other.sessions_compacted_later;
        self.harnesses.extend(&other.harnesses);
    }

    /// The sum of the parts of one session.
    pub fn of_one_session<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum.add_sessions(part));
        Self {
            sessions: sum.sessions.min(1),
            sessions_with_second: sum.sessions_with_second.min(1),
            sessions_changed: sum.sessions_changed.min(1),
            sessions_compacted_later: sum.sessions_compacted_later.min(1),
            ..sum
        }
    }
}

/// A session, with what a compaction would be like in it. Sizes are in tokens.
pub(super) struct Replay<'a> {
    pub history: &'a History,
    weights: Weights,
    rates: Rates,
    /// The share of what a request repeats that it usually finds in the cache.
    usual_hits: f64,
    /// The start of the context, which stays in the cache through a compaction.
    opening: f64,
    /// The context after a compaction, with what is then read again.
    restart: f64,
    reread: f64,
    summary: u64,
    pause_seconds: f64,
}

/// Where a replay has got to.
struct State {
    threshold: f64,
    /// The same, or the size at which the session really compacted if that is lower.
    limit: f64,
    /// Whether real automatic compactions are taken out even while it is in step.
    is_back_test: bool,
    /// The replayed context; `None` while in step.
    context: Option<f64>,
    /// The recorded context; `None` at the start and after a real compaction.
    recorded: Option<f64>,
    /// The recorded growth still to be left out, as the reading again after a compaction that was.
    unread: f64,
}

/// What one event comes to.
#[derive(Default)]
struct Outcome {
    weighted_tokens: f64,
    /// The pause, if there is a compaction.
    compaction: Option<f64>,
}

impl<'a> Replay<'a> {
    pub fn new(
        history: &'a History,
        assumptions: &Assumptions,
        opening: Opening,
        weights: Weights,
    ) -> Self {
        let mut all = Tokens::default();
        history.requests().for_each(|tokens| all += tokens);
        let opening = opening.of(history);
        let own_restart = median(&mut Vec::from_iter(history.restarts()));
        let restart = own_restart.unwrap_or(opening + assumptions.restart.value);
        let reread = assumptions.reread.value as f64;
        Self {
            history,
            weights,
            rates: weights.rates(all),
            usual_hits: usual_hits(history),
            opening: opening.min(restart) as f64,
            restart: restart as f64 + reread,
            reread,
            summary: assumptions.summary.value,
            pause_seconds: assumptions.pause.value as f64,
        }
    }

    /// The session's part of each group's bill.
    pub fn at(&self, threshold: u64) -> BTreeMap<usize, Tally> {
        self.run(threshold as f64, false)
    }

    /// The same with every real automatic compaction taken out, for the replay to put in again.
    pub fn back_test(&self, threshold: u64) -> BTreeMap<usize, Tally> {
        self.run(threshold as f64, true)
    }

    fn run(&self, threshold: f64, is_back_test: bool) -> BTreeMap<usize, Tally> {
        let mut state = State {
            threshold,
            limit: threshold,
            is_back_test,
            context: None,
            recorded: None,
            unread: 0.0,
        };
        let mut tallies = BTreeMap::<_, Tally>::new();
        let mut compactions = 0;
        for event in &self.history.events {
            let outcome = match &event.step {
                Step::Request(tokens) => self.request(*tokens, &mut state),
                Step::Compaction(real) => self.real_compaction(real, &mut state),
            };
            compactions += usize::from(outcome.compaction.is_some());
            let Some(group) = event.group else { continue };
            let tally = tallies.entry(group).or_default();
            tally.sessions = 1;
            tally.weighted_tokens += outcome.weighted_tokens;
            if let Some(pause) = outcome.compaction {
                tally.compactions += 1;
                tally.pause_seconds += pause;
                tally.sessions_with_second = usize::from(compactions > 1);
            }
            if state.context.is_some() && tally.sessions_changed == 0 {
                tally.sessions_changed = 1;
                tally.sessions_compacted_later = usize::from(threshold < HEADROOM * self.restart);
                tally.harnesses.insert(self.history.harness);
            }
        }
        tallies
    }

    fn request(&self, tokens: Tokens, state: &mut State) -> Outcome {
        let prompt = tokens.prompt() as f64;
        let previous = state.recorded.replace(prompt);
        let output = tokens.output as f64 * self.weights.output;
        let (context, input) = match (state.context, previous) {
            // Nothing can be compacted ahead of a context's first request.
            (None, None) => {
                return Outcome { weighted_tokens: self.weights.of(tokens), compaction: None };
            }
            (None, Some(_)) => (prompt, self.weights.of(Tokens { output: 0, ..tokens })),
            // The record restarts here, and the replay goes on.
            (Some(context), None) => (context, self.prompt(context, 0.0, self.usual_hits)),
            (Some(context), Some(previous)) => {
                let new = (prompt - previous).max(0.0);
                let unread = state.unread.min(new);
                state.unread -= unread;
                let grown = context + prompt - previous - unread;
                let context = grown.max(context.min(self.restart).min(prompt));
                let hits = (tokens.cache_read as f64 / prompt.min(previous)).min(1.0);
                (context, self.prompt(context, new - unread, hits))
            }
        };
        if context <= state.limit.max(HEADROOM * self.restart) {
            state.context = state.context.and(Some(context));
            return Outcome { weighted_tokens: input + output, compaction: None };
        }
        // The summariser gets the prompt that this request would have had.
        let summariser = input + self.summary as f64 * self.weights.output;
        let restart =
            self.opening * self.rates.repeated + (self.restart - self.opening) * self.rates.new;
        state.context = Some(self.restart);
        Outcome {
            weighted_tokens: summariser + restart + output,
            compaction: Some(self.pause_seconds),
        }
    }

    /// A prompt of which some is new, and a share of the rest is found in the cache.
    fn prompt(&self, size: f64, new: f64, hits: f64) -> f64 {
        let cached = (size - new).max(0.0) * hits;
        cached * self.weights.cache_read + (size - cached) * self.rates.new
    }

    fn real_compaction(&self, real: &Compaction, state: &mut State) -> Outcome {
        let previous = state.recorded.take();
        let size = real.size.map(|size| size as f64).or(previous).unwrap_or(0.0);
        let growth = previous.map_or(0.0, |previous| (size - previous).max(0.0));
        let context = state.context.map(|context| context + growth);
        let goes_on_from = match context {
            _ if !real.is_automatic => None,
            None if state.is_back_test && previous.is_some() => Some(size),
            _ => context.filter(|&context| state.is_back_test || context < size),
        };
        state.context = goes_on_from;
        if goes_on_from.is_some() {
            state.limit = state.threshold.min(size);
            state.unread = self.reread;
            return Outcome::default();
        }
        state.limit = state.threshold;
        state.unread = 0.0;
        let weighted_tokens = match (real.summariser, context) {
            (Some(recorded), None) => self.weights.of(recorded),
            _ if !real.has_summariser => 0.0,
            _ => {
                let summary = real.summary_tokens.unwrap_or(self.summary);
                self.weights.of_summariser(context.unwrap_or(size) as u64, summary, self.rates)
            }
        };
        let usual_pause = if real.has_summariser { self.pause_seconds } else { 0.0 };
        Outcome { weighted_tokens, compaction: Some(real.pause_seconds.unwrap_or(usual_pause)) }
    }
}

fn usual_hits(history: &History) -> f64 {
    let mut read = 0;
    let mut repeated = 0;
    for pair in history.events.windows(2) {
        if let (Step::Request(earlier), Step::Request(later)) = (&pair[0].step, &pair[1].step) {
            let shared = earlier.prompt().min(later.prompt());
            repeated += shared;
            read += later.cache_read.min(shared);
        }
    }
    read as f64 / repeated.max(1) as f64
}
