//! Follows an identifier, whole or cut, through sessions.

mod events;
mod query;

use compaudit_parsers::{Depth, Discovery, Problem};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::events::Crossing;
use self::query::Query;
use crate::audit::Auditor;
use crate::identifier::credential;
use crate::index::{self, Extent, Index, Reader, Symbol};
use crate::report::{Trace, Traced, Versions};
use crate::{Selection, Settings, rules};

/// How many identifiers of one session are followed. Any others that fit are only named.
const MOST_FOLLOWED: usize = 50;

/// Finds what a text stands for in the sessions that a search found, and what became of it.
///
/// The text may be a whole identifier, one that is cut with or without an ellipsis, the end of a
/// path, a near miss of an id, or any phrase. `done` is called as each stored session is finished.
pub(crate) fn trace(
    text: &str,
    found: &Discovery,
    mut settings: Settings,
    selection: &Selection,
    done: impl Fn() + Sync,
) -> Trace {
    let (query, versions) = (Query::new(text), Versions::of(&settings.extractor));
    settings.levels = crate::settings::Levels::default();
    for line in query.phrase().lines().map(str::trim).filter(|line| !line.is_empty()) {
        settings.extractor.add_needle(None, line);
    }
    let searched = found.sessions.par_iter().with_max_len(1).map(|stored| {
        let mut reading = stored.read(Depth::Full);
        let taken: Vec<_> =
            reading.sessions.iter().filter(|session| selection.takes(session)).collect();
        let mut matches = Vec::new();
        for session in &taken {
            match index::read(session, |reader| follow(&query, reader, &settings)) {
                Ok(found) => matches.extend(found),
                Err(problem) => reading.problems.push(problem),
            }
        }
        done();
        (taken.len(), matches, reading.problems)
    });
    let (mut sessions, mut matches, mut problems) = (0, Vec::new(), found.problems.clone());
    for (taken, own, own_problems) in searched.collect::<Vec<_>>() {
        sessions += taken;
        matches.extend(own);
        problems.extend(own_problems);
    }
    let mut candidates: Vec<_> = matches.iter().map(|own: &Traced| own.text.clone()).collect();
    matches.retain(|traced| !traced.events.is_empty());
    candidates.sort();
    candidates.dedup();
    let (query, problems) =
        (credential::mask(text).into_owned(), problems.into_iter().map(Into::into).collect());
    Trace { versions, query, sessions, candidates, matches, problems }
}

/// Those past the first [`MOST_FOLLOWED`] have no events.
fn follow(
    query: &Query<'_>,
    reader: Reader<'_>,
    settings: &Settings,
) -> Result<Vec<Traced>, Problem> {
    let session = reader.session();
    let mut texts = reader.texts();
    if !session.entries.iter().any(|(id, _)| query.may_be_in(texts.get(id))) {
        return Ok(Vec::new());
    }
    let index = Index::new(reader, &settings.extractor, Extent::Both);
    let mut met = FxHashSet::default();
    let mentioned = session.entries.iter().flat_map(|(id, _)| events::mentioned(&index, id));
    let known: Vec<_> = mentioned.filter(|&symbol| met.insert(symbol)).collect();
    let mut symbols = query.fits(&index, &known);
    if symbols.is_empty() {
        return Ok(Vec::new());
    }
    let mut boundaries = crossings(&index, settings)?;
    let points = events::chronology(session);
    // If the text is a summary's miscopy of an id, the right id is followed too.
    let findings = boundaries.iter().flat_map(|boundary| &boundary.findings);
    let about_query =
        findings.filter(|finding| finding.text.as_deref().is_some_and(|text| query.is(text)));
    for whole in about_query.flat_map(|finding| &finding.candidates) {
        let original = known.iter().copied().find(|&symbol| index.catalog.text(symbol) == whole);
        symbols.extend(original.filter(|symbol| !symbols.contains(symbol)));
    }
    // One file is followed once, in whatever spelling it turns up.
    let mut files = FxHashSet::default();
    symbols.retain(|&symbol| files.insert(index.file(symbol)));
    add_fates(&mut boundaries, &symbols[..symbols.len().min(MOST_FOLLOWED)], &index, settings)?;
    let traced = |(place, symbol)| Traced {
        text: index.spelling(symbol),
        class: index.class_name(symbol).to_owned(),
        harness: session.harness.name(),
        session: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        events: if place < MOST_FOLLOWED {
            events::of(symbol, &points, &index, &boundaries)
        } else {
            Vec::new()
        },
    };
    let all = symbols.into_iter().enumerate().map(traced).enumerate();
    let told = all.filter(|(place, own)| *place >= MOST_FOLLOWED || !own.events.is_empty());
    Ok(told.map(|(_, traced)| traced).collect())
}

/// Each boundary with its findings, and with no fates yet.
fn crossings(index: &Index<'_>, settings: &Settings) -> Result<Vec<Crossing>, Problem> {
    let session = index.session;
    let auditor = Auditor::new(index, settings);
    let crossing = |position| {
        let evidence = auditor.evidence(position)?;
        Ok(Crossing {
            findings: rules::findings(&evidence, (session.harness.name(), &session.id), settings),
            record: evidence.record,
            failed_calls: evidence.aftermath.failed_calls,
            fates: Vec::new(),
        })
    };
    (0..session.boundaries.len()).into_par_iter().map(crossing).collect()
}

/// Adds the fates of the identifiers, in every class that has one of their spellings.
fn add_fates(
    crossings: &mut [Crossing],
    followed: &[Symbol],
    index: &Index<'_>,
    settings: &Settings,
) -> Result<(), Problem> {
    let catalog = &index.catalog;
    let spellings = followed.iter().flat_map(|&symbol| index.spellings(symbol));
    let texts: FxHashSet<_> = spellings.map(|symbol| catalog.text(symbol)).collect();
    let symbols = catalog.symbols().filter(|&symbol| texts.contains(catalog.text(symbol)));
    let auditor = Auditor::following(index, settings, symbols.collect());
    crossings.par_iter_mut().enumerate().try_for_each(|(position, crossing)| {
        crossing.fates = auditor.followed_fates(position)?;
        Ok(())
    })
}
