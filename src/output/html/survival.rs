//! Survival in words and as bars. A rate exists only beside its counts, and only if it is known.

use serde::Serialize;

use crate::output::words;
use crate::report::{Counts, Fate, Ratio, Survival};

/// Kept out of before.
#[derive(Serialize)]
pub(super) struct Kept {
    counts: Option<Counts>,
    percent: Option<String>,
}

impl Kept {
    pub fn new(counts: Option<Counts>) -> Self {
        let known = counts.filter(|counts| counts.before > 0 && counts.unknown == 0);
        let percent = known.map(|counts| words::percent(counts.survival()));
        Self { counts, percent }
    }
}

/// Every fate by class.
#[derive(Serialize)]
pub(super) struct Table<'a> {
    /// The fates besides `kept` that any identifier met.
    fates: Vec<Fate>,
    classes: Vec<(&'a str, Line)>,
    all: Line,
}

#[derive(Serialize)]
struct Line {
    kept: Kept,
    bar: Vec<Slice<Fate>>,
}

impl<'a> Table<'a> {
    pub fn new(survival: &'a Survival) -> Self {
        let line = |counts: Counts| Line {
            kept: Kept::new(Some(counts)),
            bar: stack(by_fate(counts), counts.before),
        };
        let all = line(survival.all());
        Self {
            fates: all.bar.iter().map(|slice| slice.name).filter(|&f| f != Fate::Kept).collect(),
            classes: survival.classes().into_iter().map(|(name, c)| (name, line(c))).collect(),
            all,
        }
    }
}

fn by_fate(counts: Counts) -> [(Fate, usize); 6] {
    [
        (Fate::Kept, counts.kept),
        (Fate::Respelled, counts.respelled),
        (Fate::Truncated, counts.truncated),
        (Fate::Altered, counts.altered),
        (Fate::Unknown, counts.unknown),
        (Fate::Lost, counts.lost),
    ]
}

/// A part of a stacked bar, in percent of the bar's length.
#[derive(Serialize)]
pub(super) struct Slice<T> {
    name: T,
    start: f64,
    length: f64,
}

/// Lays the parts of a whole end to end. Empty ones are left out.
pub(super) fn stack<T>(parts: impl IntoIterator<Item = (T, usize)>, whole: usize) -> Vec<Slice<T>> {
    let scale = |count| hundredths(Ratio::new(count, whole).percent().unwrap_or_default());
    let mut end = 0;
    let slice = |(name, count)| {
        end += count;
        Slice { name, start: scale(end - count), length: scale(count) }
    };
    parts.into_iter().filter(|&(_, count)| count > 0).map(slice).collect()
}

/// Rounds a coordinate to what a screen can show.
pub(super) fn hundredths(percent: f64) -> f64 {
    (percent * 100.0).round() / 100.0
}
