//! The report on one session: the evidence of each boundary, and what the rules make of it.

use compaudit_parsers as parsers;

use crate::audit::{OpenWork, decay, evidence};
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
        return if_text_was_read(session, describe(session, false));
    }
    let index = Index::new(session, &settings.extractor, Extent::Boundaries);
    let (mut boundaries, cohorts): (Vec<_>, Vec<_>) = (0..session.boundaries.len())
        .map(|position| {
            let evidence = evidence(&index, position, settings);
            let findings = rules::findings(&evidence);
            (report::Boundary { findings, ..evidence.boundary }, evidence.cohort)
        })
        .unzip();
    if let Some(cohorts) = cohorts.into_iter().collect::<Option<Vec<_>>>() {
        let work = OpenWork::new(&index);
        for (position, boundary) in boundaries.iter_mut().enumerate() {
            boundary.open_work = Some(work.at(position));
            boundary.decay = decay(position, &cohorts, &index);
        }
    }
    let described = describe(session, settings.detail == Detail::Full);
    if_text_was_read(session, report::Session { boundaries, ..described })
}

/// All of a session's report but its boundaries. `full` adds its timeline and digests.
pub(super) fn describe(session: &parsers::Session, full: bool) -> report::Session {
    report::Session {
        harness: session.harness.name(),
        id: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        cwd: session.cwd.clone(),
        parent: session.parent.clone(),
        version: session.version.clone(),
        files: full.then(|| source_files(session)),
        timeline: full.then(|| timeline(session)),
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
