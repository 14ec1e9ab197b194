//! Follows an identifier, whole or cut, through sessions.

mod events;
mod query;

use compaudit_parsers::{self as parsers, Depth, Discovery};
use rayon::prelude::*;

use self::query::Query;
use crate::audit::{self, Index};
use crate::identifier::{Names, credential};
use crate::report::{Trace, Traced, Versions};
use crate::{Detail, Selection, Settings};

/// How many identifiers of one session are followed. A text that fits more says too little.
const MOST_FOLLOWED: usize = 50;

/// Finds what a text stands for in the sessions that a search found, and what became of it.
///
/// The text may be a whole identifier, one that is cut with or without an ellipsis, the end of a
/// path, a near miss of an id, or any phrase. `done` is called as each stored session is finished.
pub fn trace(
    text: &str,
    found: &Discovery,
    mut settings: Settings,
    selection: &Selection,
    done: impl Fn() + Sync,
) -> Trace {
    let (query, versions) = (Query::new(text), Versions::of(&settings.extractor));
    settings.detail = Detail::Identifiers;
    settings.levels = crate::Levels::default();
    settings.extractor.add_needles(query.phrase());
    let searched = found.sessions.par_iter().with_max_len(1).map(|stored| {
        let reading = stored.read(Depth::Full);
        let taken: Vec<_> =
            reading.sessions.iter().filter(|session| selection.takes(session)).collect();
        let matches: Vec<_> =
            taken.iter().flat_map(|session| follow(&query, session, &settings)).collect();
        done();
        (taken.len(), matches, reading.problems)
    });
    let (mut sessions, mut matches, mut problems) = (0, Vec::new(), found.problems.clone());
    for (taken, own, own_problems) in searched.collect::<Vec<_>>() {
        sessions += taken;
        matches.extend(own);
        problems.extend(own_problems);
    }
    let mut candidates: Vec<_> =
        matches.iter().map(|traced: &Traced| traced.text.clone()).collect();
    candidates.sort();
    candidates.dedup();
    let (query, problems) =
        (credential::mask(text).into_owned(), problems.into_iter().map(Into::into).collect());
    Trace { versions, query, sessions, candidates, matches, problems }
}

fn follow(query: &Query<'_>, session: &parsers::Session, settings: &Settings) -> Vec<Traced> {
    if !session.entries.iter().any(|(id, _)| query.may_be_in(&session.entries.text(id))) {
        return Vec::new();
    }
    let index = Index::new(session, &settings.extractor, |_| Some(Names::Skipped));
    let mut symbols = query.fits(&index);
    if symbols.is_empty() {
        return Vec::new();
    }
    let (report, steps) = (audit::session(session, settings), events::chronology(session));
    // What a summary miscopied is of more interest than the miscopy.
    let findings = report.boundaries.iter().flat_map(|boundary| &boundary.findings);
    let about_query =
        findings.filter(|finding| finding.text.as_deref().is_some_and(|text| query.is(text)));
    for whole in about_query.flat_map(|finding| &finding.candidates) {
        let original = index.catalog.symbols().find(|&symbol| index.catalog.text(symbol) == whole);
        symbols.extend(original.filter(|symbol| !symbols.contains(symbol)));
    }
    let traced = |symbol| Traced {
        text: index.spelling(symbol),
        class: index.class_name(symbol).to_owned(),
        harness: report.harness,
        session: report.id.clone(),
        source: report.source.clone(),
        events: events::of(symbol, &steps, &index, &report),
    };
    symbols
        .into_iter()
        .take(MOST_FOLLOWED)
        .map(traced)
        .filter(|traced| !traced.events.is_empty())
        .collect()
}
