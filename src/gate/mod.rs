//! Decides whether a report may pass CI.

mod baseline;
mod gaps;

use std::cmp::Reverse;
use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

pub(crate) use baseline::Baseline;
pub(crate) use gaps::Gap;

use crate::report::{Boundary, Finding, Kind, Level, Problem, Report, Session};

/// A report with the gate's decision on it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Checked {
    /// The report, less the findings in the baseline.
    #[serde(flatten)]
    pub report: Report,
    /// The decision.
    pub gate: Gate,
}

impl Checked {
    /// The findings at or above a level, worst first.
    pub fn findings_from(&self, least: Level) -> Vec<(&Session, &Boundary, &Finding)> {
        let mut findings: Vec<_> =
            self.report.findings().filter(|(.., finding)| finding.level >= least).collect();
        findings.sort_by_key(|(.., finding)| Reverse(finding.level));
        findings
    }
}

/// The gate's decision.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Gate {
    /// What it comes to.
    pub verdict: Verdict,
    /// The lowest level that fails.
    pub fail_on: Level,
    /// Boundaries, or texts, that were checked.
    pub checked: usize,
    /// Of those, the summaries or texts. The rest are prunes and resets, which have no text to read.
    pub summaries: usize,
    #[serde(skip)]
    pub resets: usize,
    /// Boundaries that could not be checked, and the conversations in `unchecked_files`.
    pub unchecked: usize,
    /// Stores, or parts of them, that could not be read.
    pub unread: usize,
    /// The files that those are in.
    pub files_unread: usize,
    /// Those of `unread` for which no file is at fault.
    #[serde(skip)]
    pub other_problems: usize,
    /// Findings that the baseline holds.
    pub baselined: usize,
    /// Whether it is incomplete only because there was no session.
    #[serde(skip)]
    no_session: bool,
    /// The level of a conversation that cannot be checked.
    #[serde(skip)]
    pub unchecked_level: Level,
}

/// What a check comes to.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Verdict {
    /// Exit 0.
    Passed,
    /// Exit 1: a finding is at or above `fail_on`, or `--fail-on-unknown` met an unchecked file.
    Failed,
    /// Exit 2: something could not be read, or there was nothing to read.
    Incomplete,
}

/// What the gate lets through.
#[derive(Debug)]
pub(crate) struct Policy {
    pub fail_on: Level,
    pub fail_on_unknown: bool,
    pub baseline: Baseline,
}

impl Policy {
    pub fn judge(&self, mut report: Report) -> Checked {
        let found = report.findings().count();
        let accepted = self.baseline.accepted(&report);
        report.retain_findings(|finding| !accepted.contains(&finding.fingerprint));
        let verdict = if is_incomplete(&report) {
            Verdict::Incomplete
        } else if report.findings().any(|(.., finding)| finding.level >= self.fail_on)
            || self.fail_on_unknown && !report.unchecked_files.is_empty()
        {
            Verdict::Failed
        } else {
            Verdict::Passed
        };
        let (of_files, others): (Vec<_>, Vec<_>) =
            unread(&report).partition(|problem| problem.blames_file);
        let files: HashSet<_> = of_files.iter().map(|problem| &problem.location.source).collect();
        let of_kind = |kind| report.boundaries().filter(|(_, own)| own.kind == kind).count();
        let gate = Gate {
            verdict,
            fail_on: self.fail_on,
            checked: report.totals.boundaries - report.totals.unchecked,
            summaries: of_kind(Kind::Summary),
            resets: of_kind(Kind::Reset) - report.totals.slides,
            unchecked: report.totals.unchecked + report.unchecked_files.len(),
            unread: unread(&report).count(),
            files_unread: files.len(),
            other_problems: others.len(),
            baselined: found - report.findings().count(),
            no_session: files.is_empty() && others.is_empty() && report.lacks_sessions(),
            unchecked_level: if self.fail_on_unknown { Level::Error } else { Level::Note },
        };
        Checked { report, gate }
    }
}

/// Whether the report leaves out something that should have been read.
pub(crate) fn is_incomplete(report: &Report) -> bool {
    unread(report).next().is_some() || report.lacks_sessions()
}

fn unread(report: &Report) -> impl Iterator<Item = &Problem> {
    report.problems.iter().filter(|problem| Gap::Problem(problem).level() == Level::Error)
}

impl Gate {
    /// Whether the finding fails the gate.
    pub fn fails(&self, finding: &Finding) -> bool {
        finding.level >= self.fail_on
    }
}
