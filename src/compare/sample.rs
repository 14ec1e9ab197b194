//! One side of a comparison.
//!
//! A fresh report is read through its JSON, as a saved one is, so that the two cannot disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;

use super::saved::{Boundary, Header, Problem, Saved, Session};
use crate::report::{Circumstances, Property, Report, SCHEMA_VERSION};

/// The boundaries of one side of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub(super) name: Option<String>,
    pub(super) extractors: BTreeSet<String>,
    /// The weights of its bills, in words.
    pub(super) weights: BTreeSet<String>,
    /// What its scans could not read.
    pub(crate) problems: BTreeSet<Problem>,
    /// What it was selected by, which is then no confound.
    pub(super) selected_by: Option<Property>,
    cases: Vec<Case>,
}

/// Why a text is not a report that can be compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SampleError {
    /// It is empty, or is something else.
    #[error("not a report saved by `scan --format json`")]
    NotAReport,
    /// It holds the rows of `--format jsonl`, or another command's output.
    #[error(
        "this output of compaudit has no boundaries; save the report with `scan --format json`"
    )]
    OtherOutput,
    /// A later release wrote it.
    #[error("its schema_version is {0}, and this compaudit reads {SCHEMA_VERSION}")]
    Version(u32),
    /// It is cut short, or has been changed.
    #[error("the report is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

/// A harness, and the id of a session or of a sub-agent's parent.
pub(super) type SessionKey<'a> = (&'a str, &'a str);
pub(super) type BySession<'a> = BTreeMap<SessionKey<'a>, Vec<&'a Boundary>>;

impl Sample {
    /// The boundaries of a report.
    pub fn of(report: &Report) -> Result<Self, SampleError> {
        let mut sample = Self::default();
        sample.add(serde_json::from_slice(&serde_json::to_vec(report)?)?);
        Ok(sample)
    }

    /// Reads the JSON of a report from this release or an earlier one, or of several in a row.
    pub fn from_json(text: &str) -> Result<Self, SampleError> {
        fn each<'a, T: Deserialize<'a>>(
            text: &'a str,
        ) -> impl Iterator<Item = serde_json::Result<T>> {
            serde_json::Deserializer::from_str(text).into_iter()
        }
        if !text.trim_start().starts_with('{') || !text.contains("\"schema_version\"") {
            return Err(SampleError::NotAReport);
        }
        // The version is checked first, since another one may give the rest any shape.
        for header in each::<Header>(text) {
            let Header { schema_version, totals } = header?;
            match schema_version.ok_or(SampleError::NotAReport)? {
                SCHEMA_VERSION if totals.is_none() => return Err(SampleError::OtherOutput),
                SCHEMA_VERSION => {}
                other => return Err(SampleError::Version(other)),
            }
        }
        let mut sample = Self::default();
        for report in each::<Saved>(text) {
            sample.add(report?);
        }
        sample.remove_repeats();
        Ok(sample)
    }

    /// The same, under the name that the comparison will give it.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The boundaries whose property has that value, named after it.
    pub fn select(&self, by: Property, value: &str) -> Self {
        let fitting = self.cases.iter().filter(|case| case.value(by).as_deref() == Some(value));
        Self {
            name: Some(value.to_owned()),
            extractors: self.extractors.clone(),
            weights: self.weights.clone(),
            problems: self.problems.clone(),
            selected_by: Some(by),
            cases: fitting.cloned().collect(),
        }
    }

    /// The values that the property has at its compactions.
    pub fn values(&self, of: Property) -> BTreeSet<String> {
        self.compactions().filter_map(|case| case.value(of)).collect()
    }

    fn add(&mut self, saved: Saved) {
        let has_all_cut_ids = saved.has_all_cut_ids();
        let report = self.cases.last().map_or(0, |case| case.report + 1);
        self.weights.extend(saved.weights_in_words());
        self.extractors.insert(saved.extractor);
        self.problems.extend(saved.problems);
        for mut session in saved.sessions {
            let boundaries = std::mem::take(&mut session.boundaries);
            let session = Arc::new(session);
            for mut boundary in boundaries {
                boundary.lacks_cut_ids = !has_all_cut_ids;
                self.cases.push(Case { report, session: Arc::clone(&session), boundary });
            }
        }
    }

    /// Of a boundary that several reports hold, keeps the last one's, which saw most of what
    /// followed. Reports of different weeks hold different boundaries of one session.
    fn remove_repeats(&mut self) {
        let last: BTreeMap<_, _> =
            self.cases.iter().map(|case| (case.identity(), case.report)).collect();
        self.cases.retain(|case| last[&case.identity()] == case.report);
    }

    /// A prune or a slide keeps nearly everything, so it is never pooled with a summary.
    pub(super) fn compactions(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.boundary.kind != "prune" && !case.boundary.sliding)
    }

    pub(super) fn prunes(&self) -> usize {
        self.cases.iter().filter(|case| case.boundary.kind == "prune").count()
    }

    pub(super) fn slides(&self) -> usize {
        self.cases.iter().filter(|case| case.boundary.sliding).count()
    }

    /// The compactions in the groups that are resampled. A sub-agent works on its parent's task,
    /// so it is no independent evidence.
    pub(super) fn by_session(&self) -> BySession<'_> {
        let mut sessions = BySession::new();
        for Case { session, boundary, .. } in self.compactions() {
            let id = session.parent.as_ref().unwrap_or(&session.id);
            sessions.entry((&session.harness, id)).or_default().push(boundary);
        }
        sessions
    }
}

/// A boundary with its session.
#[derive(Clone, Debug)]
pub(super) struct Case {
    /// Which of the joined reports it came from.
    report: usize,
    session: Arc<Session>,
    pub boundary: Boundary,
}

impl Case {
    pub fn value(&self, of: Property) -> Option<String> {
        let Self { session, boundary, .. } = self;
        of.value(&Circumstances {
            harness: &session.harness,
            version: session.version.as_deref(),
            model: boundary.model.as_deref(),
            trigger: &boundary.trigger,
            generation: boundary.generation,
            time: boundary.time,
        })
    }

    /// The same in every report that holds it. Its number may not be, so that only stands in for
    /// a time.
    fn identity(&self) -> impl Ord + use<> {
        let Self { session, boundary, .. } = self;
        let moment = boundary.time.ok_or((boundary.number, boundary.identifiers()));
        let sizes = (boundary.tokens_before, boundary.summary_characters);
        (session.harness.clone(), session.id.clone(), boundary.kind.clone(), moment, sizes)
    }
}
