//! One side of a comparison.
//!
//! A fresh report is read through its JSON, as a saved one is, so that the two cannot disagree. A
//! field that an older release did not write is unknown, not zero; only `restored` counts as none.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;

use crate::report::{Circumstances, Property, Report, SCHEMA_VERSION};

/// The boundaries of one side of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub(super) name: Option<String>,
    pub(super) extractors: BTreeSet<String>,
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
        sample.extractors.insert(report.versions.extractor.clone());
        for session in &report.sessions {
            sample.add(serde_json::from_slice(&serde_json::to_vec(session)?)?);
        }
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
            let Saved { extractor, sessions } = report?;
            sample.extractors.insert(extractor);
            sessions.into_iter().for_each(|session| sample.add(session));
        }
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
            selected_by: Some(by),
            cases: fitting.cloned().collect(),
        }
    }

    /// The values that the property has at its compactions.
    pub fn values(&self, of: Property) -> BTreeSet<String> {
        self.compactions().filter_map(|case| case.value(of)).collect()
    }

    fn add(&mut self, mut session: Session) {
        let boundaries = std::mem::take(&mut session.boundaries);
        let session = Arc::new(session);
        let case = |boundary| Case { session: Arc::clone(&session), boundary };
        self.cases.extend(boundaries.into_iter().map(case));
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
        for Case { session, boundary } in self.compactions() {
            let id = session.parent.as_ref().unwrap_or(&session.id);
            sessions.entry((&session.harness, id)).or_default().push(boundary);
        }
        sessions
    }
}

/// A boundary with its session.
#[derive(Clone, Debug)]
pub(super) struct Case {
    session: Arc<Session>,
    pub boundary: Boundary,
}

impl Case {
    pub fn value(&self, of: Property) -> Option<String> {
        let Self { session, boundary } = self;
        of.value(&Circumstances {
            harness: &session.harness,
            version: session.version.as_deref(),
            model: boundary.model.as_deref(),
            trigger: &boundary.trigger,
            generation: boundary.generation,
        })
    }
}

#[derive(Deserialize)]
struct Header {
    schema_version: Option<u32>,
    totals: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Saved {
    extractor: String,
    sessions: Vec<Session>,
}

#[derive(Debug, Deserialize)]
struct Session {
    harness: String,
    id: String,
    parent: Option<String>,
    version: Option<String>,
    boundaries: Vec<Boundary>,
}

/// The part of [`report::Boundary`](crate::report::Boundary) that is compared. Its enums are
/// strings here, since a later release may add values to them.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Boundary {
    kind: String,
    #[serde(default)]
    sliding: bool,
    trigger: String,
    generation: Option<u32>,
    model: Option<String>,
    pub tokens_before: Option<u64>,
    survival: Option<Survival>,
    survival_cited: Option<Survival>,
    pub summary_characters: Option<u32>,
    pub messages: Option<Messages>,
    findings: Vec<Finding>,
    pub skills: Vec<Skill>,
    pub file_counts: Option<Files>,
}

impl Boundary {
    /// Its survival, unless the history is missing or the summary cannot be read.
    pub fn survival(&self) -> Option<&Survival> {
        self.survival.as_ref().filter(|_| self.kind != "opaque")
    }

    /// The same for cited identifiers.
    pub fn survival_cited(&self) -> Option<&Survival> {
        self.survival().and(self.survival_cited.as_ref())
    }

    /// How many ids its summary cut short, whether or not they resolve, if it can be read.
    pub fn cut_ids(&self) -> Option<u64> {
        let cut = self.findings.iter().filter(|finding| finding.rule == "truncated-id");
        (self.kind != "opaque").then(|| cut.count() as u64)
    }

    /// How many identifiers the context held before it.
    pub fn identifiers(&self) -> Option<u64> {
        Some(self.survival.as_ref()?.values().map(|counts| u64::from(counts.before)).sum())
    }
}

pub(super) type Survival = BTreeMap<String, Counts>;

/// The counts are narrow, so that no sum of them overflows.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Counts {
    pub before: u32,
    pub kept: u32,
    pub respelled: u32,
    /// Release 1 did not tell these from the other kept ones.
    #[serde(default)]
    pub restored: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Messages {
    pub window: Quoted,
    pub earlier: Quoted,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Quoted {
    pub before: u32,
    pub quoted: u32,
}

#[derive(Clone, Debug, Deserialize)]
struct Finding {
    rule: String,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Skill {
    pub state: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Files {
    pub reread_tokens: u32,
}
