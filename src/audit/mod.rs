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
pub(crate) use self::decay::{Cohort, decay};
use self::fate::Fates;
pub(crate) use self::messages::not_quoted;
pub(crate) use self::misquotation::Misquotation;
use self::repair::Told;
use self::sequel::Sequel;
pub(crate) use self::summary::SummaryText;
use self::windows::{After, Before};
pub(crate) use self::work::OpenWork;
use crate::index::Index;
use crate::report::{self, Fidelity, FileCounts, Lineage};
use crate::{Detail, Settings};

/// All that is known of one boundary, and all that a rule may look at.
pub(crate) struct Evidence<'a> {
    pub session: &'a parsers::Session,
    pub settings: &'a Settings,
    /// Its part of the report, but for the findings and the decay.
    pub boundary: report::Boundary,
    pub summary: Vec<SummaryText<'a>>,
    pub damage: Vec<Damage>,
    pub misquotations: Vec<Misquotation>,
    pub course: Course,
    /// What [`decay()`] needs of it; only with [`Detail::Full`].
    pub cohort: Option<Cohort>,
}

/// What each kind of evidence is worked out from.
struct Scope<'a> {
    session: &'a parsers::Session,
    settings: &'a Settings,
    index: &'a Index<'a>,
    /// The boundary's index in the session.
    position: usize,
    boundary: &'a parsers::Boundary,
    before: &'a Before,
    after: &'a After,
    sequel: &'a Sequel,
}

/// Audits the boundary at that position in the session.
pub(crate) fn evidence<'a>(
    index: &'a Index<'a>,
    position: usize,
    settings: &'a Settings,
) -> Evidence<'a> {
    let (session, boundary) = (index.session, &index.session.boundaries[position]);
    let before = &Before::new(index, boundary);
    let after = &After::new(index, boundary, before);
    let sequel = &Sequel::new(index, position);
    let scope = &Scope { session, settings, index, position, boundary, before, after, sequel };

    let summary = summary::of(index, after);
    let told = Told::new(scope);
    let damage = damage::find(scope, &summary, &told);
    let fates = Fates::new(scope, &damage);
    let files = files::of(scope, &fates);

    let (known, full) = (boundary.before.is_some(), settings.detail == Detail::Full);
    let (fidelity, fidelity_reason) = Fidelity::of(&boundary.fidelity);
    let (generation, least_generation) = index.branches.generation(position);
    let skills = skills::of(scope, &told);
    let file_counts = known.then(|| FileCounts::of(&files.listed));
    let cost = file_counts.map(|files| cost::of(scope, files));
    let survival_cited = known.then(|| fates.survival(scope, |live| live.cited));
    let readable = survival_cited.as_ref().filter(|_| boundary.kind != parsers::Kind::Opaque);
    let written = summary.iter().filter(|part| part.by_model);
    let report = report::Boundary {
        number: position + 1,
        time: boundary.stamp.time(),
        location: session.locate(boundary.stamp).into(),
        kind: boundary.kind.into(),
        trigger: boundary.trigger.into(),
        fidelity,
        fidelity_reason,
        generation,
        model: boundary.model.clone(),
        tokens_before: boundary.tokens_before,
        tokens_after: boundary.tokens_after,
        survival: known.then(|| fates.survival(scope, |_| true)),
        findable: readable.map(|cited| cited.all().findable()),
        survival_cited,
        carried_by: fates.carried_by(scope),
        survival_by_age: fates.by_age(scope),
        never_reached_summariser: fates.never_reached_summariser(scope),
        summariser_limit: boundary.summariser_limit,
        pointer: boundary.pointer.as_deref().map(|pointer| index.mask(pointer)),
        identifiers: (settings.detail >= Detail::Identifiers).then(|| fates.list(scope)),
        findings: Vec::new(),
        summary_characters: (boundary.kind == parsers::Kind::Summary)
            .then(|| written.map(|part| part.text.trim().chars().count()).sum()),
        messages: messages::counts(scope),
        cost,
        leads: leads::of(scope, &damage.spellings, &files, &skills, cost),
        skills,
        file_counts,
        aftermath: aftermath::of(scope, &fates, &damage.spellings, &files),
        files: files.listed,
        decay: None,
        open_work: None,
        rank: 0,
        summary: full.then(|| summary::segments(scope, &summary, &damage.spellings)),
        lineage: Lineage {
            key: boundary.key.clone(),
            keyed_by_content: boundary.keyed_by_content,
            inherited: boundary.inherited,
            earlier: boundary.earlier,
            wording: summary::wording(&summary),
            aliases: Vec::from_iter(session.alias.clone()),
            previous: index.branches.previous(position),
            least_generation,
        },
    };
    let cohort = full.then(|| Cohort::new(scope, &fates));
    let (misquotations, course) = (misquotation::find(scope, &summary), course::of(scope));
    Evidence {
        session,
        settings,
        boundary: report,
        misquotations,
        course,
        summary,
        damage: damage.spellings,
        cohort,
    }
}
