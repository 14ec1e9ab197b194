//! What later boundaries left of a window's identifiers, as columns and as a table.

use serde::Serialize;

use super::survival::{Slice, stack};
use crate::output::words;
use crate::report::{Boundary, Counts, DecayCounts};

/// The identifiers that were in the context before one boundary.
#[derive(Serialize)]
pub(super) struct Cohort<'a> {
    number: usize,
    before: usize,
    classes: Vec<&'a str>,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    boundary: usize,
    column: Vec<Slice<&'static str>>,
    all: Left,
    /// In the order of the cohort's.
    classes: Vec<Left>,
}

#[derive(Serialize)]
struct Left {
    /// Survivors out of before.
    fraction: String,
    reacquired: usize,
}

impl Left {
    fn new(left: DecayCounts) -> Self {
        let DecayCounts { before, survivors: kept, unknown, reacquired } = left;
        let fraction = words::kept(Some(Counts { before, kept, unknown, ..Counts::default() }));
        Self { fraction, reacquired }
    }
}

impl<'a> Cohort<'a> {
    /// Nothing if the window is unknown or had no identifier.
    pub fn new(boundary: &'a Boundary) -> Option<Self> {
        let decay = boundary.decay.as_deref()?;
        let before = decay.first().map(|step| step.all.before).filter(|&before| before > 0)?;
        let classes: Vec<_> =
            boundary.survival.as_ref()?.classes().into_iter().map(|(name, _)| name).collect();
        let steps = decay.iter().map(|step| {
            let DecayCounts { survivors, reacquired, unknown, .. } = step.all;
            let parts = [("kept", survivors), ("reacquired", reacquired), ("unknown", unknown)];
            let of = |class: &&str| step.classes.get(*class).copied().unwrap_or_default();
            Step {
                boundary: step.boundary,
                column: stack(parts, before),
                all: Left::new(step.all),
                classes: classes.iter().map(of).map(Left::new).collect(),
            }
        });
        Some(Self { number: boundary.number, before, steps: steps.collect(), classes })
    }
}
