//! One session's evidence, and the report that is built from it.

use std::collections::HashMap;
use std::path::Path;

use compaudit_parsers::{self as parsers, Member, Problem, Stamp};
use rayon::prelude::*;

use crate::audit::{Auditor, Evidence, Lists};
use crate::report::{self, FailedAttempt, FileCounts, Kind, Messages, Request, SourceFile, Story};
use crate::{Detail, Settings, rules};

/// A session whose boundaries are audited, and to which no rule has been applied yet.
pub(super) struct AuditedSession {
    /// Its part of the report, with no boundary.
    pub about: report::Session,
    /// Whether it is the output of a run, which tells less than a store.
    pub streamed: bool,
    /// How many entries it has.
    pub length: usize,
    pub boundaries: Vec<AuditedBoundary>,
    pub failed_attempts: Vec<FailedAttempt>,
}

pub(super) struct AuditedBoundary {
    pub evidence: Evidence,
    pub messages: Option<Messages>,
    pub lists: Lists,
    pub story: Option<Story>,
}

impl AuditedSession {
    pub fn with(member: &Member<'_>, boundaries: Vec<AuditedBoundary>) -> Self {
        let session = member.about;
        let attempt = |&stamp: &Stamp| FailedAttempt {
            harness: session.harness.name(),
            session: session.id.clone(),
            time: stamp.time(),
            location: member.locate(stamp).into(),
        };
        let about = about(session);
        let streamed = session.capture != parsers::Capture::Store;
        let failed_attempts = session.failed_attempts.iter().map(attempt).collect();
        Self { about, streamed, length: member.length(), boundaries, failed_attempts }
    }

    /// Applies the rules, and builds its part of the report.
    pub fn into_report(self, settings: &Settings) -> report::Session {
        let Self { about, boundaries, .. } = self;
        let report = |AuditedBoundary { evidence, messages, lists, story }| {
            let findings = rules::findings(&evidence, (about.harness, &about.id), settings);
            let mut boundary =
                report::Boundary { findings, messages, story, ..report_of(evidence) };
            lists.add_to(&mut boundary);
            boundary
        };
        let boundaries = boundaries.into_par_iter().map(report).collect();
        report::Session { boundaries, ..about }
    }
}

/// A session's part of the report, with no boundary.
pub(crate) fn about(session: &parsers::Session) -> report::Session {
    report::Session {
        harness: session.harness.name(),
        id: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        cwd: session.cwd.clone(),
        parent: session.parent.clone(),
        version: session.version.clone(),
        repository: session.repository.clone(),
        ..report::Session::default()
    }
}

/// Audits the boundaries at those positions side by side.
pub(super) fn boundaries(
    auditor: &Auditor<'_>,
    positions: &[usize],
    detail: Detail,
) -> Result<Vec<AuditedBoundary>, Problem> {
    let lists = auditor.lists(positions, detail)?;
    let messages = auditor.messages(positions);
    let audit = |((&position, lists), messages)| {
        let evidence = auditor.evidence(position)?;
        let story = (detail == Detail::Full).then(|| auditor.story(position, &evidence.leads));
        Ok(AuditedBoundary { evidence, messages, lists, story })
    };
    positions.par_iter().zip(lists).zip(messages).map(audit).collect()
}

/// All of a boundary's report but its findings, messages, lists, story and rank.
fn report_of(evidence: Evidence) -> report::Boundary {
    let summary_characters = evidence.summary_characters();
    let record = evidence.record;
    let kind = record.kind;
    let mut boundary = report::Boundary {
        number: record.number,
        time: record.time,
        location: record.location,
        kind,
        sliding: record.sliding,
        trigger: record.trigger,
        fidelity: record.fidelity,
        fidelity_reason: record.fidelity_reason,
        generation: evidence.lineage.generation,
        model: record.model,
        tokens_before: record.tokens_before,
        tokens_after: record.tokens_after,
        summariser_limit: record.summariser_limit,
        pointer: record.pointer,
        summary_characters,
        skills: evidence.skills,
        files: evidence.files,
        aftermath: evidence.aftermath,
        cost: evidence.cost,
        leads: evidence.leads,
        ..report::Boundary::default()
    };
    if let Some(survivors) = evidence.survivors {
        boundary.findable = (kind != Kind::Opaque).then(|| survivors.cited.all().findable());
        boundary.survival = Some(survivors.all);
        boundary.survival_cited = Some(survivors.cited);
        boundary.carried_by = survivors.carried_by;
        boundary.survival_by_age = survivors.by_age;
        boundary.never_reached_summariser = survivors.never_reached_summariser;
        boundary.file_counts = Some(FileCounts::of(&boundary.files));
    }
    boundary
}

pub(super) fn timeline(member: &Member<'_>) -> Vec<Request> {
    let request = |usage: &parsers::Usage| Request {
        time: usage.stamp.time(),
        tokens: usage.tokens,
        after_boundary: usage.since.map(|position| member.number(position)),
        location: member.locate(usage.stamp).into(),
    };
    member.usage().iter().map(request).collect()
}

/// The SHA-256 of each file that some sessions were read from.
pub(super) struct Digests<'a>(HashMap<&'a Path, Option<String>>);

impl<'a> Digests<'a> {
    pub fn of(holder: &'a parsers::Session) -> Self {
        Self(holder.digests().into_iter().collect())
    }

    pub fn files_of(&self, member: &Member<'_>) -> Vec<SourceFile> {
        let file = |path: &Path| SourceFile {
            source: path.to_string_lossy().into_owned(),
            sha256: self.0.get(path).cloned().flatten(),
        };
        member.files().into_iter().map(file).collect()
    }
}
