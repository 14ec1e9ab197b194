//! Follows an identifier, whole or cut, through sessions.

mod chronology;
mod events;
mod query;

use compaudit_parsers::{Depth, Discovery, EntryId, Member, Problem};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::chronology::Chronology;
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
    let families = found.families();
    let searched = families.par_iter().with_max_len(1).map(|family| {
        let mut reading = family.read(Depth::Full);
        reading.retain(|session| selection.takes(session));
        let mut followed = Vec::new();
        for holder in &reading.sessions {
            let members = holder.members();
            let traced = index::read(holder, |reader| follow(&query, reader, &members, &settings));
            let mut traced = traced.unwrap_or_else(|problem| {
                reading.problems.push(problem);
                Vec::new()
            });
            traced.resize_with(members.len(), Vec::new);
            followed.extend(members.iter().map(|member| family.place_of(member)).zip(traced));
        }
        family.places().for_each(|_| done());
        (followed, reading.problems)
    });
    let (followed, problems): (Vec<_>, Vec<_>) = searched.unzip();
    let problems = found.problems.iter().cloned().chain(problems.into_iter().flatten());
    let mut followed: Vec<_> = followed.into_iter().flatten().collect();
    followed.sort_by_key(|&(place, _)| place);
    let sessions = followed.len();
    let mut matches: Vec<_> = followed.into_iter().flat_map(|(_, traced)| traced).collect();
    let mut candidates: Vec<_> = matches.iter().map(|own: &Traced| own.text.clone()).collect();
    matches.retain(|traced| !traced.events.is_empty());
    candidates.sort();
    candidates.dedup();
    let query = credential::mask(text).into_owned();
    let problems = problems.map(Into::into).collect();
    Trace { versions, query, sessions, candidates, matches, problems }
}

/// What fits in each member, or nothing if no member can have anything. Those past a member's first
/// [`MOST_FOLLOWED`] have no events.
fn follow(
    query: &Query<'_>,
    reader: Reader<'_>,
    members: &[Member<'_>],
    settings: &Settings,
) -> Result<Vec<Vec<Traced>>, Problem> {
    let holder = reader.session();
    let mut texts = reader.texts();
    if !holder.entries.iter().any(|(id, _)| query.may_be_in(texts.get(id))) {
        return Ok(Vec::new());
    }
    let index = Index::new(reader, &settings.extractor, Extent::Words);
    let known = distinct_mentions(&index, holder.entries.iter().map(|(id, _)| id));
    let mut suspects = query.may_fit(&index, &known);
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let mut crossings = crossings(&index, settings)?;
    suspects.extend(miscopied(query, crossings.iter(), &known, &index));
    let chronology = Chronology::new(&index, &suspects, &crossings);
    let fitting = |member| fitting(query, member, &chronology, &crossings, &index);
    let fitting: Vec<_> = members.par_iter().map(fitting).collect();
    let followed = fitting.iter().flat_map(|symbols| symbols.iter().take(MOST_FOLLOWED));
    add_fates(&mut crossings, &followed.copied().collect(), &index, settings)?;
    let tell = |(member, symbols): (&Member<'_>, Vec<Symbol>)| {
        let points = if symbols.is_empty() { Vec::new() } else { chronology.of(member) };
        let mut told = Vec::new();
        for (place, symbol) in symbols.into_iter().enumerate() {
            let mut events = Vec::new();
            if place < MOST_FOLLOWED {
                events = events::of(symbol, &points, &index, &crossings);
                if events.is_empty() {
                    continue;
                }
            }
            told.push(Traced {
                text: index.spelling(symbol),
                class: index.class_name(symbol).to_owned(),
                harness: member.about.harness.name(),
                session: member.about.id.clone(),
                source: member.about.source.to_string_lossy().into_owned(),
                events,
            });
        }
        told
    };
    Ok(members.par_iter().zip(fitting).map(tell).collect())
}

/// The identifiers that the query stands for in one member.
fn fitting(
    query: &Query<'_>,
    member: &Member<'_>,
    chronology: &Chronology<'_>,
    crossings: &[Crossing],
    index: &Index<'_>,
) -> Vec<Symbol> {
    let known = distinct_mentions(index, chronology.entries_of(member));
    let mut symbols = query.fits(index, &known);
    if symbols.is_empty() {
        return symbols;
    }
    let crossed = member.history().into_iter().map(|position| &crossings[position]);
    symbols.extend(miscopied(query, crossed, &known, index));
    // One file is followed once, in whatever spelling it turns up.
    let mut files = FxHashSet::default();
    symbols.retain(|&symbol| files.insert(index.file(symbol)));
    symbols
}

/// In the order that they are met.
fn distinct_mentions(index: &Index<'_>, entries: impl Iterator<Item = EntryId>) -> Vec<Symbol> {
    let mut met = FxHashSet::default();
    let mentioned = entries.flat_map(|id| events::mentioned(index, id));
    mentioned.filter(|&symbol| met.insert(symbol)).collect()
}

/// The right ids, if the query is a summary's miscopy.
fn miscopied<'a>(
    query: &Query<'_>,
    crossings: impl Iterator<Item = &'a Crossing>,
    known: &[Symbol],
    index: &Index<'_>,
) -> Vec<Symbol> {
    let findings = crossings.flat_map(|crossing| &crossing.findings);
    let about_query =
        findings.filter(|finding| finding.text.as_deref().is_some_and(|text| query.is(text)));
    let symbol =
        |whole: &String| known.iter().copied().find(|&symbol| index.catalog.text(symbol) == whole);
    about_query.flat_map(|finding| &finding.candidates).filter_map(symbol).collect()
}

/// Each boundary with its findings, and with no fates yet.
fn crossings(index: &Index<'_>, settings: &Settings) -> Result<Vec<Crossing>, Problem> {
    let session = index.session;
    let auditor = Auditor::new(index, settings);
    let crossing = |position| {
        let evidence = auditor.evidence(position)?;
        let owner = session.owner(position).about;
        Ok(Crossing {
            findings: rules::findings(&evidence, (owner.harness.name(), &owner.id), settings),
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
    followed: &FxHashSet<Symbol>,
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
