//! What the same sessions would have cost if they had been compacted at other sizes.
//!
//! A scan reads each session's [`history`] of requests, and audits the compactions that happened.
//! [`billing`] says which requests count, and towards which group. Each history is then
//! [`replay`]ed at each size under some [`assumptions`], the [`back_test`] says how far to trust
//! that, and [`advice`] picks a size. [`forecast`] has the JSON contract.

mod advice;
mod assumptions;
mod back_test;
mod billing;
mod forecast;
mod history;
mod replay;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use compaudit_parsers::{Discovery, Tokens};
use rayon::prelude::*;

pub(crate) use self::advice::{LEAST_SAVING, LEAST_SESSIONS};
pub(crate) use self::billing::Grouping;
pub(crate) use self::forecast::{
    Advice, Assumption, Curve, Figures, Forecast, Group, Loss, Origin, Row, Verdict,
};
use self::forecast::{CAVEAT, Recorded};
use self::history::{History, Step};
use self::replay::{Replay, Tally};
use crate::report::Report;
use crate::{Selection, Settings, scan};

/// The sizes that are tried, in thousands of tokens.
const USUAL_SIZES: [u64; 11] = [75, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000];

/// What is asked.
pub(crate) struct Question<'a> {
    /// The sizes to list; the usual ones if there is none.
    pub sizes: &'a [u64],
    pub grouping: Option<Grouping<'a>>,
}

/// The sessions that a search found, with the audit of their compactions.
pub(crate) struct Record {
    pub report: Report,
    histories: Vec<History>,
}

/// Reads each session once. `done` is called as each stored session is finished.
pub(crate) fn read(
    found: &Discovery,
    settings: &Settings,
    selection: &Selection,
    done: impl Fn() + Sync,
) -> Record {
    let histories = Mutex::new(Vec::new());
    let report = scan::with_charges(found, settings, selection, done, &|holder, member| {
        let history = History::of(holder, member);
        histories.lock().unwrap_or_else(PoisonError::into_inner).push(history);
    });
    Record { report, histories: histories.into_inner().unwrap_or_else(PoisonError::into_inner) }
}

impl Record {
    /// The result is the same for any number of threads.
    pub fn forecast(self, question: &Question<'_>, selection: &Selection) -> Forecast {
        let Self { report, mut histories } = self;
        let sessions_without_usage = billing::remove_uncounted(&mut histories);
        let names = billing::assign(&mut histories, selection, question.grouping.as_ref());
        let (assumptions, opening) = assumptions::of(&histories, &report);
        let weights = report.weights;
        let replays: Vec<_> = histories
            .par_iter()
            .map(|history| Replay::new(history, &assumptions, opening, weights))
            .collect();
        let back_test = back_test::of(&replays);

        let listed = listed_sizes(question.sizes, &histories);
        let usual = USUAL_SIZES.map(|thousands| 1000 * thousands);
        let tried: BTreeSet<_> = listed.iter().copied().chain(usual).collect();
        let runs: Vec<_> =
            tried.iter().map(|&size| (size, Run::at(size, &replays, &names))).collect();
        let as_recorded = Run::at(u64::MAX, &replays, &names);
        let (all_counts, group_counts) = counts(&histories, names.len());

        let curve = |group: Option<usize>, (requests, tokens): (usize, Tokens)| {
            let recorded = as_recorded.of(group);
            let rows = runs.iter().map(|(size, run)| Row::new(*size, run.of(group), recorded));
            let mut rows: Vec<_> = if requests > 0 { rows.collect() } else { Vec::new() };
            let advice = advice::of(&rows, &listed, recorded.sessions, &back_test);
            rows.retain(|row| listed.contains(&row.threshold));
            let sessions = recorded.sessions;
            let recorded = Recorded { figures: recorded.into(), requests, tokens: tokens.into() };
            Curve { sessions, recorded, rows, advice }
        };
        let groups = names.iter().zip(group_counts).enumerate().map(|(place, (name, counts))| {
            Group { name: name.clone(), curve: curve(Some(place), counts) }
        });
        Forecast {
            caveat: CAVEAT,
            weights,
            sessions_without_usage,
            curve: curve(None, all_counts),
            groups: question.grouping.is_some().then(|| groups.collect()),
            loss: loss(&report),
            assumptions,
            back_test,
            versions: report.versions,
            problems: report.problems,
        }
    }
}

/// The sizes that were asked for, or else the usual ones up to the first that no session reached.
fn listed_sizes(asked: &[u64], histories: &[History]) -> BTreeSet<u64> {
    if !asked.is_empty() {
        return asked.iter().copied().collect();
    }
    let peak = histories.iter().flat_map(History::requests).map(Tokens::prompt).max().unwrap_or(0);
    let usual = USUAL_SIZES.map(|thousands| 1000 * thousands);
    let reached = usual.partition_point(|&size| size < peak);
    usual.into_iter().take(reached + 1).collect()
}

/// The replay of all sessions at one size.
struct Run {
    all: Tally,
    groups: Vec<Tally>,
}

impl Run {
    fn at(size: u64, replays: &[Replay<'_>], names: &[Option<String>]) -> Self {
        let sessions: Vec<_> = replays.par_iter().map(|replay| replay.at(size)).collect();
        let mut run = Self { all: Tally::default(), groups: vec![Tally::default(); names.len()] };
        for by_group in sessions {
            by_group.iter().for_each(|(&group, tally)| run.groups[group].add_sessions(tally));
            run.all.add_sessions(&Tally::of_one_session(by_group.values()));
        }
        run
    }

    fn of(&self, group: Option<usize>) -> &Tally {
        group.map_or(&self.all, |group| &self.groups[group])
    }
}

/// How many requests count and their tokens, in all and for each group.
fn counts(histories: &[History], groups: usize) -> ((usize, Tokens), Vec<(usize, Tokens)>) {
    let mut all = (0, Tokens::default());
    let mut by_group = vec![all; groups];
    for event in histories.iter().flat_map(|history| &history.events) {
        if let (Some(group), Step::Request(tokens)) = (event.group, &event.step) {
            for (requests, sum) in [&mut all, &mut by_group[group]] {
                *requests += 1;
                *sum += *tokens;
            }
        }
    }
    (all, by_group)
}

fn loss(report: &Report) -> Option<Loss> {
    let totals = &report.totals;
    (totals.pooled() > 0).then(|| Loss {
        compactions: totals.pooled(),
        findable: totals.findable,
        messages: totals.messages,
        skills_dropped: totals.skills.dropped(),
    })
}

/// The middle value, or the higher of the middle two.
fn median<T: Copy + PartialOrd>(values: &mut [T]) -> Option<T> {
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values.get(values.len() / 2).copied()
}
