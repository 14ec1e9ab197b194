//! The evidence of one boundary.
//!
//! [`evidence`] reads the session's [`Index`] and the boundary's own windows, and audits no other
//! boundary. Each kind of evidence has a file: the identifiers in the windows (`windows`), the
//! damaged spellings in the summary (`damage`), the fates, the files, the skills and what followed.

mod aftermath;
mod cost;
mod course;
mod damage;
mod damaged_ids;
mod decay;
mod fate;
mod files;
mod leads;
mod messages;
mod misquotation;
mod reach;
mod record;
mod repair;
mod respelling;
mod sequel;
mod skills;
mod summary;
mod windows;
mod work;

use compaudit_parsers as parsers;

pub(crate) use self::course::Course;
pub(crate) use self::damage::{Damage, Form};
pub(crate) use self::damaged_ids::DamagedIds;
pub(crate) use self::decay::{Cohort, decay, followed as followed_in_decay};
use self::fate::Fates;
pub(crate) use self::messages::{message_counts, not_quoted};
pub(crate) use self::misquotation::Misquotation;
pub(crate) use self::reach::Reach;
use self::repair::Told;
use self::sequel::Sequel;
pub(crate) use self::summary::SummaryText;
use self::windows::{After, Before};
pub(crate) use self::work::OpenWork;
use crate::Settings;
use crate::index::Index;
use crate::report::{self, FileCounts};
use crate::settings::Shown;

/// All that is known of one boundary, and all that a rule may look at.
pub(crate) struct Evidence<'a> {
    pub session: &'a parsers::Session,
    pub settings: &'a Settings,
    /// Its part of the report, but for the findings, the messages and the decay.
    pub boundary: report::Boundary,
    pub summary: Vec<SummaryText<'a>>,
    pub damage: Vec<Damage>,
    pub misquotations: Vec<Misquotation>,
    /// A prune has none.
    pub course: Option<Course>,
    /// What [`decay()`] needs of it; only with [`Reach::Cohort`] and [`Reach::Full`].
    pub cohort: Option<Cohort>,
}

/// What each kind of evidence is worked out from.
struct Scope<'a> {
    session: &'a parsers::Session,
    settings: &'a Settings,
    reach: Reach,
    index: &'a Index<'a>,
    /// The boundary's index in the session.
    position: usize,
    boundary: &'a parsers::Boundary,
    before: &'a Before,
    after: &'a After,
    sequel: &'a Sequel,
}

/// Only the damaged spellings in the summary of the boundary at that position.
fn damage_at(index: &Index<'_>, position: usize, settings: &Settings) -> Vec<Damage> {
    let (session, boundary) = (index.session, &index.session.boundaries[position]);
    let (sequel, reach) = (&Sequel::new(index, position), Reach::Findings);
    let before = &Before::new(index, boundary, reach);
    let after = &After::new(index, boundary, before);
    let scope =
        &Scope { session, settings, reach, index, position, boundary, before, after, sequel };
    damage::find(scope, &summary::of(index, after), &Told::new(scope)).spellings
}

/// Audits the boundary at that position in the session, as far as `reach` says.
pub(crate) fn evidence<'a>(
    index: &'a Index<'a>,
    position: usize,
    settings: &'a Settings,
    reach: Reach,
) -> Evidence<'a> {
    let (session, boundary) = (index.session, &index.session.boundaries[position]);
    let mut evidence = Evidence {
        session,
        settings,
        boundary: record::of(index, position),
        summary: Vec::new(),
        damage: Vec::new(),
        misquotations: Vec::new(),
        course: None,
        cohort: None,
    };
    let (sequel, reach) = (&Sequel::new(index, position), reach.at(index, boundary, settings));
    evidence.boundary.lineage.counted = reach >= Reach::Counts;
    if reach.passes_over(index, boundary, sequel) {
        return evidence;
    }
    let before = &Before::new(index, boundary, reach);
    let after = &After::new(index, boundary, before);
    let scope =
        &Scope { session, settings, reach, index, position, boundary, before, after, sequel };

    let (summary, told) = (summary::of(index, after), Told::new(scope));
    let damage = damage::find(scope, &summary, &told);
    let report = &mut evidence.boundary;
    report.skills = skills::of(scope, &told);
    report.lineage.wording = summary::wording(&summary);
    let written = summary.iter().filter(|part| part.by_model);
    report.summary_characters = (boundary.kind == parsers::Kind::Summary)
        .then(|| written.map(|part| part.text.trim().chars().count()).sum());
    if reach >= Reach::Rank {
        let fates = Fates::new(scope, &damage);
        let files = files::of(scope, &fates);
        report.file_counts = boundary.before.as_ref().map(|_| FileCounts::of(&files.listed));
        report.cost = report.file_counts.map(|files| cost::of(scope, files));
        report.leads = leads::of(scope, &damage.spellings, &files, &report.skills, report.cost);
        if reach >= Reach::Counts {
            fates.report(scope, report);
            report.aftermath = aftermath::of(scope, &fates, &damage.spellings, &files);
            // No sum has a prune's files, and a run of prunes would list each again and again.
            if settings.shown == Shown::All || boundary.kind != parsers::Kind::Prune {
                report.files = files.listed;
            }
        }
        if reach == Reach::Full {
            report.summary = Some(summary::segments(scope, &summary, &damage.spellings));
        }
        evidence.cohort =
            matches!(reach, Reach::Cohort | Reach::Full).then(|| Cohort::new(scope, &fates));
    }
    Evidence {
        misquotations: misquotation::find(scope, &summary),
        course: (boundary.kind != parsers::Kind::Prune).then(|| course::of(scope)),
        summary,
        damage: damage.spellings,
        ..evidence
    }
}
