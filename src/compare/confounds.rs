//! The other ways in which two sides differ.
//!
//! These are not tested for significance: an imbalance can explain a verdict even if it came about
//! by chance.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::sample::Sample;
use super::saved::Boundary;
use crate::report::Property;

/// The sides differ in a property if this share of one side would have to change to match the other.
const LEAST_SHIFT: f64 = 0.25;
/// They differ in a size if one median is this many times the other.
const LEAST_FACTOR: f64 = 1.25;

/// A way in which the sides differ, besides the one that they were chosen by.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Confound {
    /// extractor, weights, harness, version, model, trigger, generation, context-size (tokens before),
    /// identifier-density (identifiers before, for each 1,000 tokens), identifier-count (where no
    /// tokens are recorded) or summary-size (characters).
    pub name: &'static str,
    /// What it is on side A.
    pub a: Profile,
    /// What it is on side B.
    pub b: Profile,
}

/// What a confound is on one side.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Profile {
    /// The middle size of its compactions, or the higher of the middle two.
    Median(f64),
    /// Each value with its share of the side, from 0 to 1, the most common first.
    Shares(Vec<(String, f64)>),
}

/// The confounds, and the names of those that a side does not record.
pub(super) fn between(a: &Sample, b: &Sample) -> (Vec<Confound>, Vec<&'static str>) {
    let sides = [a, b];
    let median = |size: fn(&Boundary) -> Option<f64>| {
        sides.map(|side| median(side.compactions().filter_map(|case| size(&case.boundary))))
    };
    let mut candidates = vec![("extractor", sides.map(|s| shares(s.extractors.iter().cloned())))];
    if !a.weights.is_empty() && !b.weights.is_empty() {
        candidates.push(("weights", sides.map(|side| shares(side.weights.iter().cloned()))));
    }
    for &property in Property::CONFOUNDING.iter().filter(|&&other| a.selected_by != Some(other)) {
        let of = |side: &Sample| shares(side.compactions().filter_map(|case| case.value(property)));
        candidates.push((property.into(), sides.map(of)));
    }
    candidates.push(("context-size", median(|own| Some(own.tokens_before? as f64))));
    let density = median(|own| {
        Some(1000.0 * own.identifiers()? as f64 / own.tokens_before.filter(|&n| n > 0)? as f64)
    });
    if density.contains(&None) {
        candidates.push(("identifier-count", median(|own| Some(own.identifiers()? as f64))));
    }
    candidates.push(("identifier-density", density));
    candidates.push(("summary-size", median(|own| own.summary_characters.map(f64::from))));

    let (mut confounds, mut unknown) = (Vec::new(), Vec::new());
    for (name, [a, b]) in candidates {
        match a.zip(b) {
            Some((a, b)) if differ(&a, &b) => confounds.push(Confound { name, a, b }),
            Some(_) => {}
            None => unknown.push(name),
        }
    }
    (confounds, unknown)
}

fn median(sizes: impl Iterator<Item = f64>) -> Option<Profile> {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied().map(Profile::Median)
}

fn shares(values: impl Iterator<Item = String>) -> Option<Profile> {
    let mut counts = BTreeMap::<_, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    let all: usize = counts.values().sum();
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let shares = counts.into_iter().map(|(value, count)| (value, count as f64 / all as f64));
    (all > 0).then(|| Profile::Shares(shares.collect()))
}

fn differ(a: &Profile, b: &Profile) -> bool {
    match (a, b) {
        (Profile::Median(a), Profile::Median(b)) => a != b && a.max(*b) >= LEAST_FACTOR * a.min(*b),
        (Profile::Shares(a), Profile::Shares(b)) => {
            let in_b: BTreeMap<_, _> = b.iter().map(|(value, share)| (value, *share)).collect();
            let common = a.iter().filter_map(|(value, share)| Some(in_b.get(value)?.min(*share)));
            1.0 - common.sum::<f64>() >= LEAST_SHIFT
        }
        _ => true,
    }
}
