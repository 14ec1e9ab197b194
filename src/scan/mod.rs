//! Audits many sessions in parallel, and puts their reports together.

mod copies;
mod family;
mod lists;
mod one;
mod rank;
mod session;
mod snapshots;

use std::path::PathBuf;

use compaudit_parsers::{self as parsers, Depth, Discovery, Member, Reading};
use jiff::Timestamp;
use rayon::prelude::*;

pub(crate) use self::lists::{Addition, add_detail};
pub(crate) use self::one::{audit_boundary, audit_session};
use self::rank::rank;
pub(crate) use self::session::about;
use self::session::{AuditedBoundary, AuditedSession};
use crate::Settings;
use crate::index::paths::Paths;
use crate::report::{Report, Versions};

/// Narrows a scan to some sessions and boundaries. The default takes all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only boundaries at or after this time, and the sessions that were then active.
    pub since: Option<Timestamp>,
    /// Only boundaries up to this time, and the sessions that had begun by then.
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

    /// Whether what happened at that time is taken. An unknown time passes.
    pub(crate) fn covers(&self, time: Option<Timestamp>) -> bool {
        let Some(time) = time else { return true };
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time <= until)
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
    run(found, settings, selection, done, None)
}

/// Is shown each selected session with the one that holds it, on any thread and in any order.
pub(crate) type Observer<'a> = &'a (dyn Fn(&parsers::Session, &Member<'_>) + Sync);

/// A [`scan`] that also reads each session's charges, and shows them to `observe` on its way.
pub(crate) fn with_charges(
    found: &Discovery,
    settings: &Settings,
    selection: &Selection,
    done: impl Fn() + Sync,
    observe: Observer<'_>,
) -> Report {
    run(found, settings, selection, done, Some(observe))
}

fn run(
    found: &Discovery,
    settings: &Settings,
    selection: &Selection,
    done: impl Fn() + Sync,
    observe: Option<Observer<'_>>,
) -> Report {
    let families = found.families();
    let audits = families.par_iter().with_max_len(1).map(|family| {
        let audited = family::audit(family, settings, selection, observe);
        family.places().for_each(|_| done());
        audited
    });
    let (sessions, problems): (Vec<_>, Vec<_>) = audits.unzip();
    let problems = found.problems.iter().cloned().chain(problems.into_iter().flatten());
    let mut sessions: Vec<_> = sessions.into_iter().flatten().collect();
    sessions.sort_by_key(|session| session.about.stored);
    let mut report = merge(sessions, problems.collect(), settings, selection);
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
    merge(
        sessions.into_iter().flatten().collect(),
        problems.concat(),
        settings,
        &Selection::default(),
    )
}

type Audited = (Vec<AuditedSession>, Vec<parsers::Problem>);

/// The report on some sessions, in which each boundary counts once.
fn merge(
    mut sessions: Vec<AuditedSession>,
    problems: Vec<parsers::Problem>,
    settings: &Settings,
    selection: &Selection,
) -> Report {
    let mut failed_attempts = snapshots::take_attempts(&mut sessions);
    failed_attempts.retain(|attempt| selection.covers(attempt.time));
    copies::remove(&mut sessions);
    for session in &mut sessions {
        session.boundaries.retain(|AuditedBoundary { evidence, .. }| {
            !evidence.lineage.earlier && selection.covers(evidence.record.time)
        });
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
    report.rules_off = settings.levels.off();
    report.weights = settings.weights;
    rank(&mut report);
    report
}
