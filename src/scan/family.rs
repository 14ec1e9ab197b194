//! Audits a long line of forks as one session with branches, and gives each its own boundaries.

use compaudit_parsers::{Family, Member};

use super::{Selection, session};
use crate::{Settings, report};

/// A report for each of the family's places. `None` if each member must be audited by itself.
pub(super) fn audit(
    family: &Family,
    settings: &Settings,
    selection: &Selection,
) -> Option<Vec<report::Session>> {
    let whole = family.read().filter(|whole| selection.takes(whole))?;
    let mut audited = session::audit(&whole, settings).ok()?.boundaries;
    let mut forebears = Vec::new();
    for boundary in &audited {
        forebears.push(boundary.lineage.previous.map_or(0, |previous| forebears[previous] + 1));
    }
    let own = |Member { about, boundaries: places, entries, .. }: &Member| {
        let mut boundaries = audited.split_off(places.start);
        for (index, boundary) in boundaries.iter_mut().enumerate() {
            // They are numbered as in a reading of the member alone, which has all that it inherited.
            boundary.number = forebears[places.start] + index + 1;
            let previous = &mut boundary.lineage.previous;
            *previous = previous.and_then(|previous| previous.checked_sub(places.start));
        }
        let mut own = session::describe(about);
        (own.cwd, own.snapshot.length) = (whole.cwd.clone(), *entries);
        report::Session { boundaries, ..own }
    };
    let mut sessions: Vec<_> = whole.members.iter().rev().map(own).collect();
    sessions.reverse();
    Some(sessions)
}
