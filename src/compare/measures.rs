//! What is measured on each side, and the verdict on the difference.

use std::collections::BTreeSet;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::bootstrap::{self, Pool, Tally};
use super::sample::BySession;
use super::saved::{Boundary, Counts, Quoted};
use crate::report::Survival;

/// A large difference between two shares.
const LARGE_SHIFT: f64 = 0.1;
/// One between two means, as a part of the greater.
const LARGE_PART: f64 = 0.25;

/// One figure on both sides.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Measure {
    /// findable, survival-CLASS, cut-ids, messages-quoted, earlier-messages-quoted, skills-evicted,
    /// tokens-read-again, net-tokens-read-again, weighted-tokens or summary-characters.
    pub name: String,
    /// What `a`, `b` and the interval are in.
    pub unit: Unit,
    /// The figure on side A; null if it had nothing to count, or does not record it.
    pub a: Option<f64>,
    /// The same on side B.
    pub b: Option<f64>,
    /// The counts behind `a`.
    pub a_counts: Pooled,
    /// The counts behind `b`.
    pub b_counts: Pooled,
    /// The least and the greatest value of B less A that fit the data; null with `too-few`.
    pub interval: Option<[f64; 2]>,
    /// What B is, against A.
    pub verdict: Verdict,
    /// Whether the verdict is `no-difference`, but a large difference fits the interval too.
    pub inconclusive: bool,
    /// Why the verdict is `too-few`.
    pub shortage: Option<Shortage>,
}

/// What a measure is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unit {
    /// A share, from 0 to 1.
    Share,
    /// A mean over compactions.
    PerCompaction,
}

/// The sums over one side. The figure is `count` divided by `of`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pooled {
    /// The numerator. Only a net cost can be negative.
    pub count: i64,
    /// The denominator.
    pub of: u64,
    /// The sessions that had something to count.
    pub sessions: usize,
}

/// What B is, against A.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// The whole interval is above zero.
    Higher,
    /// The whole interval is below zero.
    Lower,
    /// The interval holds zero. Its width says how large a difference could hide in it.
    NoDifference,
    /// An interval would mislead.
    TooFew,
}

/// Why a side cannot support an interval, from worst to mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Shortage {
    /// It had nothing to count, or does not record the measure.
    NoData,
    /// Fewer than five sessions had something to count.
    FewSessions,
    /// One or two sessions hold most of what was counted.
    Lopsided,
}

/// A measure's name, its unit and what one compaction adds to it, where that is known.
type Definition<'a> = (String, Unit, Box<dyn Fn(&Boundary) -> Option<Tally> + Send + 'a>);

pub(super) fn between(sides: &[BySession<'_>; 2]) -> Vec<Measure> {
    let measure = |(name, unit, tally): Definition<'_>| {
        let session = |own: &Vec<&Boundary>| own.iter().filter_map(|own| tally(own)).sum();
        judge(name, unit, sides.each_ref().map(|side| Pool::new(side.values().map(session))))
    };
    definitions(classes(sides)).into_par_iter().map(measure).collect()
}

/// The classes that either side had an identifier of, in the order of a report's tables.
fn classes<'a>(sides: &[BySession<'a>; 2]) -> Vec<&'a str> {
    let boundaries = sides.iter().flat_map(BySession::values).flatten();
    let met = boundaries.filter_map(|own| own.survival()).flatten().filter(|(_, c)| c.before > 0);
    let mut classes = Vec::from_iter(met.map(|(name, _)| &**name).collect::<BTreeSet<_>>());
    classes.sort_by_key(|name| Survival::place_of(name));
    classes
}

fn definitions(classes: Vec<&str>) -> Vec<Definition<'_>> {
    let fixed = |name: &str, unit, tally: fn(&Boundary) -> Option<Tally>| -> Definition<'_> {
        (name.to_owned(), unit, Box::new(tally))
    };
    let mut all = vec![fixed("findable", Unit::Share, findable)];
    for class in classes {
        let kept = move |own: &Boundary| {
            own.survival()?.get(class).map(|counts| share(counts.kept, counts.before))
        };
        all.push((format!("survival-{class}"), Unit::Share, Box::new(kept)));
    }
    all.extend([
        fixed("cut-ids", Unit::PerCompaction, |own| own.cut_ids().map(once)),
        fixed("messages-quoted", Unit::Share, |own| Some(quoted(own.messages?.window))),
        fixed("earlier-messages-quoted", Unit::Share, |own| Some(quoted(own.messages?.earlier))),
        fixed("skills-evicted", Unit::Share, skills_evicted),
        fixed("tokens-read-again", Unit::PerCompaction, |own| {
            Some(once(own.file_counts?.reread_tokens))
        }),
        fixed("net-tokens-read-again", Unit::PerCompaction, |own| {
            let cost = own.cost?;
            Some(once(i64::from(cost.reread_tokens) - i64::from(cost.usual_reread_tokens)))
        }),
        fixed("weighted-tokens", Unit::PerCompaction, |own| {
            // No sum of numbers this narrow overflows.
            Some(once(i32::try_from(own.cost?.bill?.weighted_tokens).ok()?))
        }),
        fixed("summary-characters", Unit::PerCompaction, |own| own.summary_characters.map(once)),
    ]);
    all
}

fn share(count: u32, of: u32) -> Tally {
    Tally { count: count.into(), of: of.into() }
}

fn once(count: impl Into<i64>) -> Tally {
    Tally { count: count.into(), of: 1 }
}

fn quoted(messages: Quoted) -> Tally {
    share(messages.quoted, messages.before)
}

fn findable(boundary: &Boundary) -> Option<Tally> {
    let class = |counts: &Counts| {
        let unaided = counts.kept.saturating_sub(counts.restored);
        share(unaided.saturating_add(counts.respelled), counts.before)
    };
    Some(boundary.survival_cited()?.values().map(class).sum())
}

fn skills_evicted(boundary: &Boundary) -> Option<Tally> {
    let known = boundary.skills.iter().filter_map(|skill| match &*skill.state {
        "kept" => Some(share(0, 1)),
        "evicted" | "partial" => Some(share(1, 1)),
        _ => None,
    });
    Some(known.sum())
}

fn judge(name: String, unit: Unit, pools: [Pool; 2]) -> Measure {
    let shortage = pools.iter().filter_map(Pool::shortage).min();
    let possible = |end: f64| if unit == Unit::Share { end.clamp(-1.0, 1.0) } else { end };
    let interval =
        shortage.is_none().then(|| bootstrap::interval(&pools[0], &pools[1]).map(possible));
    let verdict = match interval {
        None => Verdict::TooFew,
        Some([low, _]) if low > 0.0 => Verdict::Higher,
        Some([_, high]) if high < 0.0 => Verdict::Lower,
        Some(_) => Verdict::NoDifference,
    };
    let [(a, a_counts), (b, b_counts)] = pools.map(|pool| {
        let total @ Tally { count, of } = pool.total();
        ((of > 0).then(|| total.ratio()), Pooled { count, of, sessions: pool.sessions() })
    });
    let large = match unit {
        Unit::Share => LARGE_SHIFT,
        Unit::PerCompaction => {
            LARGE_PART * a.into_iter().chain(b).map(f64::abs).fold(0.0, f64::max)
        }
    };
    let is_wide = interval.is_some_and(|[low, high]| high.max(-low) > large);
    let inconclusive = verdict == Verdict::NoDifference && is_wide;
    Measure { name, unit, a, b, a_counts, b_counts, interval, verdict, inconclusive, shortage }
}
