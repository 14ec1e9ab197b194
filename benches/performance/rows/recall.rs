//! `recall` keeps no index, so each call reads and searches the whole session.

use std::fs;

use anyhow::{Result, ensure};

use super::Outcome;
use crate::bench::Bench;
use crate::plan::Plan;
use crate::stores::Harness;

/// Words that most passages have, which is the costly case.
const WORDS: [&str; 3] = ["stale", "invoice", "cache"];

pub fn beside_scan(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store =
        bench.store(Harness::Claude, Plan { boundaries: 40, calls: 340, ..Plan::TYPICAL })?;
    let mut recall = store.compaudit(&["recall"]);
    recall.words.push(store.home.clone().into());
    recall.words.extend(WORDS.map(Into::into));
    let work = format!("`recall` in one session of {:.0} MB", store.megabytes);
    let costs = bench.time(&work, &[store.scan(), recall])?;
    ensure!(fs::metadata(bench.output())?.len() > 0, "`recall` found nothing");
    let ratio = costs[1].seconds / costs[0].seconds;
    let measured = format!("{ratio:.1} ×, {:.2} s", costs[1].seconds);
    Ok(vec![Outcome { work, target: "3 × its `scan`", measured, met: Some(ratio <= 3.0) }])
}
