//! Audits many sessions in parallel, and puts their reports together.

mod copies;
mod family;
mod lists;
mod one;
mod rank;
mod session;
mod snapshots;

use std::path::PathBuf;

use compaudit_parsers::{self as parsers, Depth, Discovery, Reading};
use jiff::Timestamp;
use rayon::prelude::*;

pub(crate) use self::lists::{Addition, add_detail};
pub(crate) use self::one::{audit_boundary, audit_session};
use self::rank::rank;
use self::session::AuditedSession;
use crate::Settings;
use crate::index::paths::Paths;
use crate::report::{Report, Versions};

/// Narrows a scan to some sessions. The default takes all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only sessions that were active at or after this time.
    pub since: Option<Timestamp>,
    /// Only sessions that had begun by this time.
    pub until: Option<Timestamp>,
    /// Only sessions whose working directory is this folder or lies in it. A relative path also
    /// fits wherever its names stand together in the working directory.
    pub project: Option<PathBuf>,
}

impl Selection {
    /// Whether the session is taken. One whose time is unknown passes `since` and `until`; one whose working
    /// directory is unknown is in no `project`.
    pub fn takes(&self, session: &parsers::Session) -> bool {
        let recent =
            self.since.is_none_or(|since| session.updated().is_none_or(|time| time >= since));
        let within = |project: &PathBuf| Paths::of(session).works_in(&project.to_string_lossy());
        let begun =
            self.until.is_none_or(|until| session.started().is_none_or(|time| time <= until));
        recent && begun && self.project.as_ref().is_none_or(within)
    }

    pub(crate) fn depth(&self) -> Depth {
        if self.since.or(self.until).is_some() { Depth::Dated } else { Depth::Boundaries }
    }
}

/// Audits the sessions that a search found, on rayon's current thread pool. The report is the same
/// for any number of threads. `done` is called as each stored session is finished.
pub fn scan(
    found: &Discovery,
    settings: &Settings,
    selection: &Selection,
    done: impl Fn() + Sync,
) -> Report {
    let families = found.families();
    let audits = families.par_iter().with_max_len(1).map(|family| {
        let audited = family::audit(family, settings, selection);
        family.places().for_each(|_| done());
        audited
    });
    let (sessions, problems): (Vec<_>, Vec<_>) = audits.unzip();
    let problems = found.problems.iter().cloned().chain(problems.into_iter().flatten());
    let mut sessions: Vec<_> = sessions.into_iter().flatten().collect();
    sessions.sort_by_key(|session| session.about.stored);
    let mut report = merge(sessions, problems.collect(), settings);
    report.ids_found = found.sessions.iter().map(|stored| stored.id.clone()).collect();
    report.totals.files_passed_over = found.passed_over;
    for file in &found.unchecked {
        *report.totals.files_unchecked.entry(file.kind).or_default() += 1;
        report.unchecked_files.push(file.into());
    }
    report
}

/// Audits sessions that have already been read, such as those of
/// [`messages::compare`](compaudit_parsers::messages::compare).
pub fn audit(readings: &[Reading], settings: &Settings) -> Report {
    let audit = |reading: &Reading| {
        family::audit_sessions(&reading.sessions, reading.problems.clone(), settings, |_| 0)
    };
    let (sessions, problems): (Vec<_>, Vec<_>) = readings.iter().map(audit).unzip();
    merge(sessions.into_iter().flatten().collect(), problems.concat(), settings)
}

type Audited = (Vec<AuditedSession>, Vec<parsers::Problem>);

/// The report on some sessions, in which each boundary counts once.
fn merge(
    mut sessions: Vec<AuditedSession>,
    problems: Vec<parsers::Problem>,
    settings: &Settings,
) -> Report {
    let failed_attempts = snapshots::take_attempts(&mut sessions);
    copies::remove(&mut sessions);
    for session in &mut sessions {
        session.boundaries.retain(|boundary| !boundary.evidence.lineage.earlier);
    }
    Report { failed_attempts, ..ranked(sessions, problems, settings) }
}

/// Applies the rules to every boundary, and builds the report.
fn ranked(
    sessions: Vec<AuditedSession>,
    problems: Vec<parsers::Problem>,
    settings: &Settings,
) -> Report {
    let sessions = sessions.into_par_iter().map(|session| session.into_report(settings)).collect();
    let problems = problems.into_iter().map(Into::into).collect();
    let mut report = Report::new(Versions::of(&settings.extractor), sessions, problems);
    rank(&mut report);
    report
}
