//! Gives a few boundaries of a report their stories, or all their lists too.
//!
//! Which boundaries come first is known only when all have been audited, and every session's
//! identifiers together would not fit in memory. So the sessions of those few are read again.

use std::collections::{BTreeSet, HashMap};

use compaudit_parsers::{self as parsers, Depth, Discovery, Family, Member, Severity};
use rayon::prelude::*;

use super::session::{self, Digests};
use crate::audit::Auditor;
use crate::index::{Extent, with_index};
use crate::report::{Boundary, Problem, Report, Session};
use crate::{Detail, Settings};

/// What a second reading adds to a report.
#[derive(Clone, Copy)]
pub(crate) enum Addition {
    Stories,
    /// Also the lists of the boundaries and of their sessions.
    Everything,
}

/// Adds to the boundaries with those ranks. `found` is the search that the report was made from.
/// Returns what went wrong.
pub(crate) fn add_detail(
    report: &mut Report,
    addition: Addition,
    ranks: &BTreeSet<usize>,
    found: &Discovery,
    settings: &Settings,
) -> Vec<Problem> {
    let mut wanted = HashMap::<_, Vec<_>>::new();
    for session in &mut report.sessions {
        if session.boundaries.iter().any(|boundary| ranks.contains(&boundary.rank)) {
            wanted.entry(session.stored).or_default().push(session);
        }
    }
    let mut work = Vec::new();
    for family in found.families() {
        let sessions = family.places().filter_map(|place| wanted.remove(&place)).flatten();
        let sessions: Vec<_> = sessions.collect();
        if !sessions.is_empty() {
            work.push((family, sessions));
        }
    }
    let problems = work.into_par_iter().flat_map_iter(|(family, sessions)| {
        read_again(&family, sessions, addition, ranks, settings)
    });
    problems.map(Problem::from).collect()
}

fn read_again(
    family: &Family<'_>,
    mut unmatched: Vec<&mut Session>,
    addition: Addition,
    ranks: &BTreeSet<usize>,
    settings: &Settings,
) -> Vec<parsers::Problem> {
    let mut problems = Vec::new();
    for holder in &family.read(Depth::Boundaries).sessions {
        let mut wanted = Vec::new();
        let mut digests = None;
        for member in holder.members() {
            let is_its = |reported: &&mut Session| {
                reported.stored == family.place_of(&member) && reported.id == member.about.id
            };
            let Some(place) = unmatched.iter().position(is_its) else { continue };
            let Some(positions) = positions(unmatched[place], ranks, holder, &member) else {
                continue;
            };
            let reported = unmatched.swap_remove(place);
            if let Addition::Everything = addition {
                let digests = digests.get_or_insert_with(|| Digests::of(holder));
                reported.files = Some(digests.files_of(&member));
                reported.timeline = Some(session::timeline(&member));
            }
            let boundaries = reported.boundaries.iter_mut();
            let boundaries = boundaries.filter(|boundary| ranks.contains(&boundary.rank));
            wanted.extend(positions.into_iter().zip(boundaries));
        }
        if wanted.is_empty() {
            continue;
        }
        let added = with_index(holder, &settings.extractor, Extent::Boundaries, |index| {
            let auditor = Auditor::new(index, settings);
            match addition {
                Addition::Stories => add_stories(&mut wanted, &auditor),
                Addition::Everything => add(wanted, &auditor)?,
            }
            Ok(())
        });
        problems.extend(added.err());
    }
    let cause = "the store changed during the scan, so the report lacks some of its detail";
    let changed =
        |reported: &mut Session| parsers::Problem::new(Severity::Damaged, &reported.source, cause);
    problems.extend(unmatched.into_iter().map(changed));
    problems
}

/// Where a member has the reported boundaries with those ranks. `None` if one is no longer there.
fn positions(
    reported: &Session,
    ranks: &BTreeSet<usize>,
    holder: &parsers::Session,
    member: &Member<'_>,
) -> Option<Vec<usize>> {
    let history = member.history();
    let position = |boundary: &Boundary| {
        let position = *history.get(boundary.number - 1)?;
        let stamp = holder.boundaries[position].stamp;
        let is_same =
            stamp.time() == boundary.time && boundary.location == holder.locate(stamp).into();
        is_same.then_some(position)
    };
    let wanted = reported.boundaries.iter().filter(|boundary| ranks.contains(&boundary.rank));
    wanted.map(position).collect()
}

/// Gives some boundaries, each with its position in the auditor's session, their stories and all
/// their lists.
pub(super) fn add(
    mut boundaries: Vec<(usize, &mut Boundary)>,
    auditor: &Auditor<'_>,
) -> Result<(), parsers::Problem> {
    add_stories(&mut boundaries, auditor);
    let positions: Vec<_> = boundaries.iter().map(|&(position, _)| position).collect();
    let lists = auditor.lists(&positions, Detail::Full)?;
    for (lists, (_, boundary)) in lists.into_iter().zip(boundaries) {
        lists.add_to(boundary);
    }
    Ok(())
}

fn add_stories(boundaries: &mut [(usize, &mut Boundary)], auditor: &Auditor<'_>) {
    boundaries.par_iter_mut().for_each(|(position, boundary)| {
        boundary.story = Some(auditor.story(*position, &boundary.leads));
    });
}
