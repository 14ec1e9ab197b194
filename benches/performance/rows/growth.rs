//! Whether ten times the work takes about ten times as long.

use anyhow::Result;

use super::Outcome;
use crate::bench::Bench;
use crate::plan::Plan;
use crate::stopwatch::Job;
use crate::stores::Harness;

/// Gives the plan at a scale of 1 or 10.
type Scaled = fn(usize) -> Plan;

const SHORT: Plan = Plan { calls: 30, ..Plan::TYPICAL };

const DIMENSIONS: [(&str, Scaled); 2] = [
    ("50 to 500 sessions", |n| Plan { sessions: 50 * n, ..SHORT }),
    ("100 to 1,000 boundaries", |n| Plan { boundaries: 100 * n, ..SHORT }),
];

pub fn all(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let measure = |(work, plan): (&str, Scaled)| {
        let small = bench.store(Harness::Claude, plan(1))?;
        let large = bench.store(Harness::Claude, plan(10))?;
        let jobs = [Job { name: "once", ..small.scan() }, Job { name: "tenfold", ..large.scan() }];
        let costs = bench.time(work, &jobs)?;
        let ratio = costs[1].seconds / costs[0].seconds;
        Ok(Outcome {
            work: work.into(),
            target: "12 × the time",
            measured: format!("{ratio:.1} ×, to {:.2} s", costs[1].seconds),
            met: Some(ratio <= 12.0),
        })
    };
    DIMENSIONS.into_iter().map(measure).collect()
}
