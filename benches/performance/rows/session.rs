//! One long session: what a second thread gains, and the commands that want one boundary of it.

use std::fs;

use anyhow::{Result, ensure};

use super::{Outcome, hook};
use crate::bench::Bench;
use crate::plan::Plan;
use crate::stopwatch::Job;
use crate::stores::Harness;

pub fn long(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store =
        bench.store(Harness::Claude, Plan { boundaries: 225, calls: 210, ..Plan::TYPICAL })?;
    let session = format!("One session of {:.0} MB with 225 boundaries", store.megabytes);
    let scan = |name, threads: &str| {
        let mut job = Job { name, ..store.scan() };
        job.words.extend(["--threads", threads].map(Into::into));
        job
    };
    let scans = [scan("one thread", "1"), scan("two threads", "2")];
    let printed = |job: &Job| job.run(&bench.output()).and_then(|_| Ok(fs::read(bench.output())?));
    ensure!(printed(&scans[0])? == printed(&scans[1])?, "the report depends on the threads");
    let costs = bench.time(&session, &scans)?;
    let gain = costs[0].seconds / costs[1].seconds;
    let mut outcomes = vec![Outcome {
        work: session,
        target: "two threads 1.4 × as fast as one",
        measured: format!("{gain:.2} ×, {:.2} s", costs[1].seconds),
        met: Some(gain >= 1.4),
    }];

    let jobs = [
        Job { name: "scan", ..store.scan() },
        Job { name: "recover", ..store.compaudit(&["recover", "."]) },
        Job { name: "show", ..store.compaudit(&["show", ".", "--boundary", "100"]) },
        Job { name: "hook", ..hook::briefing(bench, &store)? },
    ];
    let costs = bench.time("One boundary of it", &jobs)?;
    ensure!(fs::read_to_string(bench.output())?.contains("Recovery brief"), "the hook was silent");
    for (job, cost) in jobs.iter().zip(&costs).skip(1) {
        let (time, memory) = (cost.seconds / costs[0].seconds, cost.megabytes / costs[0].megabytes);
        outcomes.push(Outcome {
            work: format!("`{}` for one boundary of it", job.name),
            target: "no slower and no larger than `scan`",
            measured: format!("{time:.2} × the time, {memory:.2} × the memory"),
            met: Some(time <= 1.0 && memory <= 1.0),
        });
    }
    Ok(outcomes)
}
