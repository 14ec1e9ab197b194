//! Whether ten times an awkward shape costs about ten times as much, in each command.

use std::fs;

use anyhow::Result;

use super::Outcome;
use crate::bench::{Bench, Store};
use crate::shapes::{SHAPES, Shape};
use crate::stopwatch::{Cost, Job};

/// A shorter time is mostly that of starting a program, and counts as this.
const LEAST_SECONDS: f64 = 0.03;

pub fn all(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for shape @ Shape { name, size, .. } in &SHAPES {
        let [small, large] = [*size, 10 * size].map(|size| store(bench, shape, size));
        let (small, large) = (small?, large?);
        for command in shape.commands {
            let words: Vec<_> = command.split(' ').collect();
            let jobs = [("once", &small), ("tenfold", &large)]
                .map(|(name, store)| Job { name, ..store.compaudit(&words) });
            let work =
                format!("{size} to {} {name}: `{}`", 10 * size, command.trim_end_matches(" ."));
            let costs = bench.time(&work, &jobs)?;
            let cpu = |cost: Cost| cost.seconds * cost.cores;
            let time = cpu(costs[1]) / cpu(costs[0]).max(LEAST_SECONDS);
            let memory = costs[1].megabytes / costs[0].megabytes;
            outcomes.push(Outcome {
                work,
                target: "15 × the CPU time, 12 × the memory",
                measured: format!("{time:.1} ×, {memory:.1} ×, to {:.2} s", costs[1].seconds),
                met: Some(time <= 15.0 && memory <= 12.0),
            });
        }
    }
    Ok(outcomes)
}

fn store(bench: &Bench<'_>, shape: &Shape, size: usize) -> Result<Store> {
    let name = format!("{}-{size}", shape.name.replace([' ', ','], "-"));
    let folder = bench.options.keep.as_ref().map_or(bench.scratch(&name), |keep| keep.join(&name));
    if !folder.exists() {
        fs::create_dir_all(&folder)?;
        (shape.write)(&folder, size)?;
    }
    bench.store_at(&folder)
}
