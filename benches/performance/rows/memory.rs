//! Peak memory where one session, one database or one page is very large.

use anyhow::Result;

use super::Outcome;
use crate::bench::Bench;
use crate::plan::Plan;
use crate::stopwatch::Cost;
use crate::stores::Harness;

const MEGABYTES: f64 = 256.0;

/// The share of the wall time for which two cores must work to count as busy.
const BUSY: f64 = 0.85;

pub fn giant(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    // Codex stores fewer copies, so it takes more calls to reach the size.
    let measure = |(harness, calls)| {
        let plan = Plan { boundaries: 800, calls, long_line_every: Some(100), ..Plan::TYPICAL };
        let (work, cost) = scan(bench, harness, plan, "one session with 800 boundaries")?;
        Ok(Outcome {
            work,
            target: "under 256 MB",
            measured: format!("{:.0} MB, {:.1} s", cost.megabytes, cost.seconds),
            met: Some(cost.megabytes < MEGABYTES),
        })
    };
    [(Harness::Claude, 285), (Harness::Codex, 485)].into_iter().map(measure).collect()
}

pub fn database(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let measure = |harness| {
        let plan = Plan { sessions: 2000, calls: 30, ..Plan::TYPICAL };
        let (work, cost) = scan(bench, harness, plan, "2,000 sessions in one database")?;
        Ok(Outcome {
            work,
            target: "two cores busy, under 256 MB",
            measured: format!("{:.2} cores, {:.0} MB", cost.cores, cost.megabytes),
            met: Some(cost.cores >= 2.0 * BUSY && cost.megabytes < MEGABYTES),
        })
    };
    [Harness::Mirror, Harness::Opencode].into_iter().map(measure).collect()
}

pub fn page(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store =
        bench.store(Harness::Claude, Plan { sessions: 2000, calls: 30, ..Plan::TYPICAL })?;
    let work = format!("`scan --format html` on 2,000 sessions, {:.0} MB", store.megabytes);
    let cost = bench.time(&work, &[store.compaudit(&["scan", "--format", "html"])])?[0];
    let measured = format!("{:.0} MB, {:.1} s", cost.megabytes, cost.seconds);
    Ok(vec![Outcome {
        work,
        target: "under 256 MB",
        measured,
        met: Some(cost.megabytes < MEGABYTES),
    }])
}

fn scan(bench: &Bench<'_>, harness: Harness, plan: Plan, what: &str) -> Result<(String, Cost)> {
    let store = bench.store(harness, plan)?;
    let work = format!("{harness}, {what}, {:.0} MB", store.megabytes);
    let cost = bench.time(&work, &[store.scan()])?[0];
    Ok((work, cost))
}
