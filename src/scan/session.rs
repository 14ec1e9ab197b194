//! The report on one session: the evidence of each boundary, and what the rules make of it.

use std::collections::BTreeSet;

use compaudit_parsers as parsers;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::audit::{Cohort, OpenWork, Reach, decay, evidence, followed_in_decay, message_counts};
use crate::digest::hex_digest_of;
use crate::index::{Extent, Index, if_text_was_read};
use crate::report::{self, Request, Snapshot, SourceFile};
use crate::{Detail, Settings, rules};

/// Audits every boundary of a session, inherited ones too.
pub(super) fn audit(
    session: &parsers::Session,
    settings: &Settings,
) -> Result<report::Session, parsers::Problem> {
    if session.boundaries.is_empty() {
        return if_text_was_read(session, describe(session));
    }
    let all = Vec::from_iter(0..session.boundaries.len());
    audit_some(session, &all, settings)
}

/// The same for the boundaries at those positions.
pub(super) fn audit_some(
    session: &parsers::Session,
    positions: &[usize],
    settings: &Settings,
) -> Result<report::Session, parsers::Problem> {
    let audit = || {
        let index = Index::new(session, &settings.extractor, Extent::Boundaries);
        boundaries(&index, positions, settings, Reach::of(settings))
    };
    let audited = if settings.detail == Detail::Full {
        in_full(session, audit)
    } else {
        report::Session { boundaries: audit(), ..describe(session) }
    };
    if_text_was_read(session, audited)
}

/// A report with the session's timeline and digests, and the boundaries that `audit` gives.
pub(super) fn in_full(
    session: &parsers::Session,
    audit: impl FnOnce() -> Vec<report::Boundary> + Send,
) -> report::Session {
    let (boundaries, files) = rayon::join(audit, || Some(source_files(session)));
    // A long session's timeline is large, so it is made once the index has gone.
    report::Session { boundaries, files, timeline: Some(timeline(session)), ..describe(session) }
}

/// The reports on the boundaries at those positions, which are audited side by side.
pub(crate) fn boundaries(
    index: &Index<'_>,
    positions: &[usize],
    settings: &Settings,
    reach: Reach,
) -> Vec<report::Boundary> {
    // These come first, so that their tables have gone before the reports take up room.
    let messages = (reach >= Reach::Counts).then(|| message_counts(index, positions));
    let audit = |&position: &usize| boundary(index, position, settings, reach);
    let (mut boundaries, cohorts): (Vec<_>, Vec<_>) = positions.par_iter().map(audit).unzip();
    for (boundary, messages) in boundaries.iter_mut().zip(messages.unwrap_or_default()) {
        boundary.messages = messages;
    }
    if reach == Reach::Full {
        let own = positions.iter().zip(cohorts);
        let mut cohorts: FxHashMap<_, _> = own.filter_map(|(&at, own)| Some((at, own?))).collect();
        let followed = positions.iter().flat_map(|&position| followed_in_decay(index, position));
        let missing: BTreeSet<_> = followed.filter(|later| !cohorts.contains_key(later)).collect();
        cohorts.par_extend(missing.into_par_iter().filter_map(|position| {
            Some((position, evidence(index, position, settings, Reach::Cohort).cohort?))
        }));
        let work = OpenWork::new(index, positions);
        boundaries.par_iter_mut().zip(positions).for_each(|(boundary, &position)| {
            boundary.decay = decay(position, &cohorts, index);
            boundary.open_work = Some(work.at(position));
        });
    }
    boundaries
}

/// One boundary's evidence and findings, without what needs the session's other boundaries.
pub(crate) fn boundary(
    index: &Index<'_>,
    position: usize,
    settings: &Settings,
    reach: Reach,
) -> (report::Boundary, Option<Cohort>) {
    let evidence = evidence(index, position, settings, reach);
    let findings = rules::findings(&evidence);
    (report::Boundary { findings, ..evidence.boundary }, evidence.cohort)
}

/// All of a session's report but its boundaries, timeline and digests.
pub(super) fn describe(session: &parsers::Session) -> report::Session {
    report::Session {
        harness: session.harness.name(),
        id: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        cwd: session.cwd.clone(),
        parent: session.parent.clone(),
        version: session.version.clone(),
        files: None,
        timeline: None,
        boundaries: Vec::new(),
        repository: session.repository.clone(),
        stored: 0,
        snapshot: Snapshot {
            streamed: session.capture != parsers::Capture::Store,
            length: session.entries.len(),
        },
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
