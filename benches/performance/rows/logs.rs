//! Logs of requests, which repeat the history in each.

use anyhow::Result;

use super::Outcome;
use super::speed::LARGE;
use crate::bench::Bench;
use crate::plan::Plan;
use crate::stopwatch::Job;
use crate::stores::Harness;

/// About a megabyte of log for each conversation.
const INTERLEAVED: Plan = Plan { sessions: 2000, calls: 14, ..Plan::TYPICAL };

const SLIDING: Plan = Plan { boundaries: 0, calls: 1500, window: Some(20), ..Plan::TYPICAL };

/// Two timings of the same work differ by up to this factor.
const NOISE: f64 = 1.2;

pub fn all(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let log = bench.store(Harness::Requests, INTERLEAVED)?;
    let corpus = bench.store(Harness::Claude, LARGE)?;
    let work = format!("A log of 2,000 interleaved conversations, {:.0} MB", log.megabytes);
    let costs = bench.time(&work, &[log.scan(), Job { name: "Claude Code", ..corpus.scan() }])?;
    let speed = log.megabytes / costs[0].seconds / (corpus.megabytes / costs[1].seconds);
    let mut outcomes = vec![Outcome {
        work,
        target: "under 256 MB, at half the bytes a second of the Claude Code corpus",
        measured: format!("{:.0} MB, {:.1} s, {speed:.2} ×", costs[0].megabytes, costs[0].seconds),
        met: Some(costs[0].megabytes < 256.0 && speed >= 0.5),
    }];
    for (work, small, large) in [
        ("200 to 2,000 conversations", Plan { sessions: 200, ..INTERLEAVED }, INTERLEAVED),
        ("1,500 to 15,000 calls in a sliding window", SLIDING, Plan { calls: 15_000, ..SLIDING }),
    ] {
        let small = bench.store(Harness::Requests, small)?;
        let large = bench.store(Harness::Requests, large)?;
        let jobs = [Job { name: "once", ..small.scan() }, Job { name: "tenfold", ..large.scan() }];
        let costs = bench.time(work, &jobs)?;
        let ratio = costs[1].seconds / large.megabytes / (costs[0].seconds / small.megabytes);
        outcomes.push(Outcome {
            work: work.into(),
            target: "no more time for each byte",
            measured: format!("{ratio:.2} ×, to {:.2} s", costs[1].seconds),
            met: Some(ratio <= NOISE),
        });
    }
    Ok(outcomes)
}
