//! Turns one session's entries and boundaries into its report.
//!
//! Each entry is extracted once, into the [`Index`]. The work for a boundary then follows its own
//! windows: their identifiers (`windows`), the damaged spellings in the summary (`damage`), the
//! fates, the files, the skills and what followed; the rules then judge that evidence.

mod aftermath;
mod catalog;
mod damage;
mod decay;
mod external;
mod fate;
mod files;
mod history;
mod index;
mod order;
mod paths;
mod respelling;
mod sequel;
mod skills;
mod summary;
mod windows;

use compaudit_parsers as parsers;

pub(crate) use catalog::Symbol;
pub(crate) use damage::{Damage, Form};
pub use external::{KnownIds, Repository};
pub(crate) use index::{Index, is_citing};
pub(crate) use skills::same_name;
pub(crate) use summary::SummaryText;

use self::decay::Cohort;
use self::fate::Fates;
use self::history::History;
use self::sequel::Sequel;
use self::windows::{After, Before};
use crate::digest::hex_digest_of;
use crate::report::{self, Fidelity, FileCounts, Lineage, Request, SourceFile};
use crate::rules::{self, Evidence};
use crate::{Detail, Settings};

/// One boundary with all that is known when it is reached.
struct Scope<'a> {
    session: &'a parsers::Session,
    settings: &'a Settings,
    index: &'a Index<'a>,
    history: &'a History,
    /// The boundary's index in the session.
    position: usize,
    boundary: &'a parsers::Boundary,
    before: &'a Before,
    after: &'a After,
    sequel: &'a Sequel,
}

/// Audits every boundary of a session, inherited ones too.
pub(crate) fn session(session: &parsers::Session, settings: &Settings) -> report::Session {
    if session.boundaries.is_empty() {
        return describe(session, false);
    }
    let boundaries = boundaries(&Index::of_boundaries(session, &settings.extractor), settings);
    report::Session { boundaries, ..describe(session, settings.detail == Detail::Full) }
}

/// All of a session's report but its boundaries. `full` adds its timeline and digests.
pub(crate) fn describe(session: &parsers::Session, full: bool) -> report::Session {
    report::Session {
        harness: session.harness.name(),
        id: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        cwd: session.cwd.clone(),
        parent: session.parent.clone(),
        files: full.then(|| source_files(session)),
        timeline: full.then(|| timeline(session)),
        boundaries: Vec::new(),
    }
}

/// Audits every boundary of the session that [`Index::of_boundaries`] has extracted.
pub(crate) fn boundaries(index: &Index<'_>, settings: &Settings) -> Vec<report::Boundary> {
    let session = index.session;
    let mut history = History::new(session, &index.catalog);
    let mut ledger = skills::Ledger::default();
    let (mut reports, mut cohorts) = (Vec::new(), Vec::new());
    for (position, boundary) in session.boundaries.iter().enumerate() {
        let before =
            Before::new(index, boundary, |symbol, entry| history.see(position, symbol, entry));
        let after = After::new(index, boundary, &before);
        let sequel = Sequel::new(session, &history, position);
        let scope = Scope {
            session,
            settings,
            index,
            history: &history,
            position,
            boundary,
            before: &before,
            after: &after,
            sequel: &sequel,
        };
        let (report, fates) = scope.audit(&mut ledger);
        if settings.detail == Detail::Full {
            cohorts.push(Cohort::new(&scope, &fates));
        }
        reports.push(report);
        after.symbols().for_each(|(symbol, entry)| history.see(position, symbol, entry));
    }
    for (position, report) in reports.iter_mut().enumerate().take(cohorts.len()) {
        report.decay = decay::follow(position, &cohorts, &history, index);
    }
    reports
}

impl Scope<'_> {
    fn audit(&self, ledger: &mut skills::Ledger) -> (report::Boundary, Fates) {
        let Self { boundary, settings, .. } = self;
        let summary = summary::of(self);
        let damage = damage::find(self, &summary);
        let fates = Fates::new(self, &damage);
        let known = boundary.before.is_some();
        let files = files::of(self, &fates);
        let (fidelity, fidelity_reason) = Fidelity::of(&boundary.fidelity);
        let (generation, least_generation) = self.history.generation(self.position);
        let mut report = report::Boundary {
            number: self.position + 1,
            time: boundary.stamp.time(),
            location: self.session.locate(boundary.stamp).into(),
            kind: boundary.kind.into(),
            trigger: boundary.trigger.into(),
            fidelity,
            fidelity_reason,
            generation,
            model: boundary.model.clone(),
            tokens_before: boundary.tokens_before,
            tokens_after: boundary.tokens_after,
            survival: known.then(|| fates.survival(self, |_| true)),
            survival_cited: known.then(|| fates.survival(self, |live| live.cited)),
            carried_by: fates.carried_by(self),
            survival_by_age: fates.by_age(self),
            never_reached_summariser: fates.never_reached_summariser(self),
            summariser_limit: boundary.summariser_limit,
            pointer: boundary.pointer.as_deref().map(|pointer| self.index.mask(pointer)),
            identifiers: (settings.detail >= Detail::Identifiers).then(|| fates.list(self)),
            findings: Vec::new(),
            skills: ledger.audit(self),
            file_counts: known.then(|| FileCounts::of(&files.listed)),
            aftermath: aftermath::of(self, &fates, &damage.spellings, &files),
            files: files.listed,
            decay: None,
            summary: (settings.detail == Detail::Full)
                .then(|| summary::segments(self, &summary, &damage.spellings)),
            lineage: Lineage {
                key: boundary.key.clone(),
                keyed_by_content: boundary.keyed_by_content,
                inherited: boundary.inherited,
                previous: self.history.previous(self.position),
                least_generation,
            },
        };
        let evidence =
            Evidence { boundary: &report, summary: &summary, damage: &damage.spellings, settings };
        let owner = (self.session.harness.name(), self.session.id.as_str());
        report.findings = rules::findings(owner, &evidence);
        (report, fates)
    }
}

fn timeline(session: &parsers::Session) -> Vec<Request> {
    let request = |usage: &parsers::Usage| Request {
        time: usage.stamp.time(),
        tokens: usage.tokens,
        after_boundary: usage.since.map(|index| index + 1),
        location: session.locate(usage.stamp).into(),
    };
    session.usage.iter().map(request).collect()
}

fn source_files(session: &parsers::Session) -> Vec<SourceFile> {
    let digest = |path: &std::path::Path| {
        // Opening a pipe a second time would wait for ever.
        let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
        let sha256 = file.and_then(|file| hex_digest_of(file).ok());
        SourceFile { source: path.to_string_lossy().into_owned(), sha256 }
    };
    session.files().into_iter().map(digest).collect()
}
