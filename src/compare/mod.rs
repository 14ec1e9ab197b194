//! Tells whether one set-up keeps more through a compaction than another.
//!
//! Each side is a [`Sample`] of compactions. [`compare`] gives each [`Measure`] an interval and a
//! [`Verdict`], and names the other ways in which the sides differ.
//!
//! ```
//! use compaudit::compare::{Sample, Verdict, compare};
//! use compaudit::parsers::{Harness, discover};
//! use compaudit::{Selection, Settings, scan};
//!
//! let found = discover(&["testdata/pi"], &Harness::all());
//! let today = scan(&found, &Settings::default(), &Selection::default(), || {});
//! let saved = serde_json::to_string(&today)?;
//!
//! let comparison = compare(&Sample::from_json(&saved)?, &Sample::of(&today)?);
//! assert_eq!(comparison.measures[0].name, "findable");
//! assert_eq!(comparison.measures[0].verdict, Verdict::TooFew);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bootstrap;
mod confounds;
mod measures;
mod sample;
mod saved;

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::bootstrap::{CONFIDENCE, LEAST_SESSIONS};
pub use self::confounds::{Confound, Profile};
pub use self::measures::{Measure, Pooled, Shortage, Unit, Verdict};
pub use self::sample::{Sample, SampleError};
use crate::report::{SCHEMA_VERSION, Severity};

/// How the compactions of side B differ from those of side A.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of this contract.
    pub schema_version: u32,
    /// The version of compaudit.
    pub tool_version: &'static str,
    /// The side that is compared against.
    pub a: Side,
    /// The side that the verdicts are about.
    pub b: Side,
    /// Sessions that are on both sides. The intervals treat the sides as independent, so they are
    /// then wider than they need be.
    pub shared_sessions: usize,
    /// The confidence level of each interval.
    pub confidence: f64,
    /// What was measured, `findable` first.
    pub measures: Vec<Measure>,
    /// The other ways in which the sides differ. Any of them may explain a verdict.
    pub confounds: Vec<Confound>,
    /// The possible confounds that a side does not record.
    pub unknown_confounds: Vec<&'static str>,
}

/// What one side holds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Side {
    /// What the user called it: a path, or the value of `--by`.
    pub name: Option<String>,
    /// Sessions with a compaction. A sub-agent counts as part of its parent.
    pub sessions: usize,
    /// Boundaries other than prunes and slides.
    pub compactions: usize,
    /// Prunes, which are left out.
    pub prunes: usize,
    /// Slides of a window, which are left out too.
    pub slides: usize,
    /// How many problems left a store or a part of one out of it.
    pub gaps: usize,
    /// The extractors that made its counts.
    pub extractors: Vec<String>,
}

/// Compares B with A. The same samples give the same result on every platform.
pub fn compare(a: &Sample, b: &Sample) -> Comparison {
    let sessions = [a, b].map(Sample::by_session);
    let side = |sample: &Sample, sessions: usize| Side {
        name: sample.name.clone(),
        sessions,
        compactions: sample.compactions().count(),
        prunes: sample.prunes(),
        slides: sample.slides(),
        gaps: sample.problems.iter().filter(|problem| problem.severity > Severity::Damaged).count(),
        extractors: sample.extractors.iter().cloned().collect(),
    };
    let (confounds, unknown_confounds) = confounds::between(a, b);
    Comparison {
        schema_version: SCHEMA_VERSION,
        tool_version: env!("CARGO_PKG_VERSION"),
        a: side(a, sessions[0].len()),
        b: side(b, sessions[1].len()),
        shared_sessions: sessions[0].keys().filter(|key| sessions[1].contains_key(key)).count(),
        confidence: CONFIDENCE,
        measures: measures::between(&sessions),
        confounds,
        unknown_confounds,
    }
}
