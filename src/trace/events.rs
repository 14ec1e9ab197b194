//! What happened to one identifier in one session, in order.

use compaudit_parsers::{EntryId, Origin};

use super::chronology::Point;
use crate::audit::{FollowedFate, Record};
use crate::export::role_name;
use crate::identifier::Class;
use crate::index::{Index, Noted, Symbol, is_citing};
use crate::report::{Event, EventKind, FailedCall, Fate, Finding, Location};

/// What a trace needs of one boundary.
pub(super) struct Crossing {
    pub record: Record,
    pub findings: Vec<Finding>,
    pub failed_calls: Vec<FailedCall>,
    pub fates: Vec<FollowedFate>,
}

/// The identifiers in an entry, less the bare file names that the index notes after a boundary.
pub(super) fn mentioned(index: &Index<'_>, id: EntryId) -> impl Iterator<Item = Symbol> {
    let is_bare_name = |noted: &Noted| {
        !noted.is_counted()
            && index.catalog.class(noted.symbol) == Class::Path
            && !index.catalog.text(noted.symbol).contains(['/', '\\'])
    };
    index.mentions(id).iter().filter(move |noted| !is_bare_name(noted)).map(|noted| noted.symbol)
}

pub(super) fn of(
    symbol: Symbol,
    points: &[Point],
    index: &Index<'_>,
    boundaries: &[Crossing],
) -> Vec<Event> {
    let (entries, file) = (&index.session.entries, index.file(symbol));
    let texts: Vec<_> = index.spellings(symbol).map(|own| index.spelling(own)).collect();
    let (mut events, mut gone) = (Vec::new(), false);
    // Uses of a damaged form wait here until the walk reaches their call.
    let mut awaited = Vec::<Event>::new();
    for point in points {
        match *point {
            Point::Boundary { position, number } => {
                let crossing = &boundaries[position];
                let fate = at_boundary(index, &texts, crossing, number, &mut events, &mut awaited);
                gone = fate.map_or(gone, |fate| fate > Fate::Respelled);
            }
            Point::Entry(id) => {
                let (entry, time) = (&entries[id], entries[id].stamp.time());
                if !awaited.is_empty() && entry.call().is_some() {
                    let here = index.locate(id);
                    let due = awaited.extract_if(.., |event| event.location == here);
                    events.extend(due.map(|event| Event { time, ..event }));
                }
                if !mentioned(index, id).any(|own| index.file(own) == file) {
                    continue;
                }
                let role = role_name(&entry.role);
                let tool =
                    entries[entry.answers().unwrap_or(id)].call().map(|call| call.tool.clone());
                let kind = match () {
                    () if events.is_empty() => EventKind::First { role, tool },
                    () if entry.origin != Origin::Original => continue,
                    () if std::mem::take(&mut gone) => EventKind::Reacquired { role, tool },
                    () if is_citing(entry) && role != "summary" => EventKind::Used { role, tool },
                    () => continue,
                };
                events.push(Event { kind, time, location: index.locate(id) });
            }
        }
    }
    events
}

/// Adds the identifier's fate and its damaged forms, and returns the fate.
fn at_boundary(
    index: &Index<'_>,
    texts: &[String],
    boundary: &Crossing,
    number: usize,
    events: &mut Vec<Event>,
    awaited: &mut Vec<Event>,
) -> Option<Fate> {
    let record = &boundary.record;
    let event =
        |kind, location: &Location| Event { kind, time: record.time, location: location.clone() };
    let fates = boundary.fates.iter().filter(|fate| texts.contains(&index.spelling(fate.symbol)));
    // The text that was asked about is a needle, whatever else it is.
    let met = fates.min_by_key(|fate| index.class_name(fate.symbol) == "needle");
    events.extend(met.map(|met| {
        let (fate, carried_by, reached_summariser) =
            (met.fate, met.carried_by.clone(), met.reached_summariser);
        event(
            EventKind::Boundary { number, fate, carried_by, reached_summariser },
            &record.location,
        )
    }));
    let is_about =
        |finding: &&Finding| finding.candidates.iter().any(|whole| texts.contains(whole));
    for finding in boundary.findings.iter().filter(is_about) {
        let spelling = finding.text.clone().unwrap_or_default();
        events.push(event(EventKind::Damaged { text: spelling.clone() }, &finding.location));
        awaited.extend(finding.used_at.iter().map(|call| {
            let failed = boundary.failed_calls.iter().any(|failed| failed.location == *call);
            event(EventKind::DamagedUse { text: spelling.clone(), failed }, call)
        }));
    }
    met.map(|met| met.fate)
}
