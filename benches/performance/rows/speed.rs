//! Speed beside ccusage, and of each harness beside Claude Code.

use std::path::Path;

use anyhow::Result;
use compaudit_parsers::{self as parsers, Depth, Origin};
use rayon::prelude::*;
use strum::VariantArray;

use super::Outcome;
use crate::bench::{Bench, Store};
use crate::peers;
use crate::plan::Plan;
use crate::stopwatch::{Cost, Job};
use crate::stores::Harness;

pub const LARGE: Plan = Plan { sessions: 240, ..Plan::TYPICAL };

pub fn corpus(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let (what, store) = match &bench.options.folder {
        Some(folder) => ("The given folder", bench.store_at(folder)?),
        None => ("Every session has a boundary", bench.store(Harness::Claude, LARGE)?),
    };
    let is_met =
        |own: Cost, peer: Cost| peer.seconds / own.seconds >= 1.7 && own.megabytes < peer.megabytes;
    let mut outcomes = race(bench, what, &store, "1.7 × ccusage's speed, in less memory", is_met)?;
    outcomes.extend(beside_other_build(bench, "The same", &store)?);

    let renamed = bench.renamed(&store)?;
    let work = "The same files, renamed into one folder";
    let costs = bench.time(work, &[store.scan(), Job { name: "renamed", ..renamed.scan() }])?;
    let ratio = costs[1].seconds / costs[0].seconds;
    outcomes.push(Outcome {
        work: work.into(),
        target: "1.05 × the time",
        measured: format!("{ratio:.2} ×"),
        met: Some(ratio <= 1.05),
    });
    Ok(outcomes)
}

/// Nothing, unless another build was given.
fn beside_other_build(bench: &Bench<'_>, what: &str, store: &Store) -> Result<Option<Outcome>> {
    let Some(binary) = &bench.options.against else { return Ok(None) };
    let mut other = Job { name: "the other", ..store.scan() };
    other.words[0] = binary.canonicalize()?.into();
    let work = format!("{what}, beside the other build");
    let costs = bench.time(&work, &[store.scan(), other])?;
    let speed = costs[1].seconds / costs[0].seconds;
    let measured = format!("{speed:.2} ×");
    Ok(Some(Outcome { work, target: "its speed", measured, met: Some(speed >= 1.0) }))
}

pub fn since(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store = bench.store(Harness::Claude, Plan { boundaries: 0, calls: 270, ..LARGE })?;
    let mut narrowed = Job { name: "--since", ..store.scan() };
    narrowed.words.extend(["--since", "2026-01-01"].map(Into::into));
    let work = format!("`--since` on {:.0} MB with no boundary", store.megabytes);
    let costs = bench.time(&work, &[store.scan(), narrowed])?;
    let ratio = costs[1].seconds / costs[0].seconds;
    let (target, measured) = ("1.3 × the time without it", format!("{ratio:.2} ×"));
    Ok(vec![Outcome { work, target, measured, met: Some(ratio <= 1.3) }])
}

pub fn sparse(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let store = bench.store(Harness::Claude, Plan { compacting: 10, ..LARGE })?;
    let is_met = |own: Cost, peer: Cost| peer.seconds / own.seconds >= 4.0;
    let mut outcomes =
        race(bench, "Nine sessions in ten have none", &store, "4 × ccusage's speed", is_met)?;
    outcomes.extend(beside_other_build(bench, "The same, renamed", &bench.renamed(&store)?)?);
    Ok(outcomes)
}

pub fn threshold(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let race = |what: &str, store: Store| {
        let work = format!("`threshold`, {what}, {:.0} MB", store.megabytes);
        let mut own = store.compaudit(&["threshold", "--format", "json"]);
        own.words.push(store.home.clone().into());
        let costs = bench.time(&work, &[own, peers::ccusage(&store.home)?])?;
        let speed = costs[1].seconds / costs[0].seconds;
        let measured = format!(
            "{speed:.1} ×, {:.0} MB against {:.0} MB",
            costs[0].megabytes, costs[1].megabytes
        );
        anyhow::Ok(Outcome { work, target: "ccusage's speed", measured, met: Some(speed >= 1.0) })
    };
    if let Some(folder) = &bench.options.folder {
        return Ok(vec![race("the given folder", bench.store_at(folder)?)?]);
    }
    let sparse = Plan { compacting: 10, ..LARGE };
    Ok(vec![
        race("every session has a boundary", bench.store(Harness::Claude, LARGE)?)?,
        race("nine in ten have none", bench.store(Harness::Claude, sparse)?)?,
    ])
}

fn race(
    bench: &Bench<'_>,
    what: &str,
    store: &Store,
    target: &'static str,
    is_met: impl Fn(Cost, Cost) -> bool,
) -> Result<Vec<Outcome>> {
    let work = format!("{what}, {:.0} MB", store.megabytes);
    let mut jobs = vec![store.scan(), peers::ripgrep(&store.home)?];
    if store.home.join(".claude/projects").is_dir() {
        jobs.push(peers::ccusage(&store.home)?);
    }
    let costs = bench.time(&work, &jobs)?;
    let (own, peer) = (costs[0], costs.get(2).copied());
    let measured = match peer {
        Some(peer) => {
            let speed = peer.seconds / own.seconds;
            format!("{speed:.1} ×, {:.0} MB against {:.0} MB", own.megabytes, peer.megabytes)
        }
        None => format!("{:.0} MB/s; ccusage has nothing to read", store.megabytes / own.seconds),
    };
    Ok(vec![Outcome { work, target, measured, met: peer.map(|peer| is_met(own, peer)) }])
}

pub fn harnesses(bench: &Bench<'_>) -> Result<Vec<Outcome>> {
    let (mut outcomes, mut claude) = (Vec::new(), None);
    // A log repeats its text in every request, and has a row of its own.
    for &harness in Harness::VARIANTS.iter().filter(|&&harness| harness != Harness::Requests) {
        let store = bench.store(harness, Plan { sessions: 120, ..Plan::TYPICAL })?;
        let visible = visible_bytes(&store.home) as f64;
        let work =
            format!("{harness}, {:.0} MB of text in {:.0} MB", visible / 1e6, store.megabytes);
        let per_byte = bench.time(&work, &[store.scan()])?[0].seconds / visible;
        let ratio = per_byte / *claude.get_or_insert(per_byte);
        outcomes.extend((harness != Harness::Claude).then(|| Outcome {
            work,
            target: "3 × Claude Code's time per byte of text",
            measured: format!("{ratio:.2} ×"),
            met: Some(ratio <= 3.0),
        }));
    }
    Ok(outcomes)
}

/// How much text the model saw, counting each piece once.
fn visible_bytes(home: &Path) -> usize {
    let of_session = |session: &parsers::Session| -> usize {
        let boundaries = session.boundaries.iter();
        let windows = boundaries.flat_map(|boundary| &boundary.before).chain([&session.live]);
        let seen: rustc_hash::FxHashSet<_> = windows.flat_map(|window| window.iter()).collect();
        let entries = seen.into_iter().map(|id| &session.entries[id]);
        entries.filter(|entry| entry.origin == Origin::Original).map(|entry| entry.bytes()).sum()
    };
    let found = parsers::discover(&[home], &parsers::Harness::all());
    let readings = found.sessions.par_iter().map(|stored| stored.read(Depth::Full));
    readings.map(|reading| reading.sessions.iter().map(of_session).sum::<usize>()).sum()
}
