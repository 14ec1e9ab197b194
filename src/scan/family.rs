//! Audits a long line of forks as one session with branches, and gives each its own boundaries.

use compaudit_parsers::{Family, Member};

use super::Selection;
use super::session::AuditedSession;
use crate::Settings;

/// A report for each of the family's places. `None` if each member must be audited by itself.
pub(super) fn audit(
    family: &Family,
    settings: &Settings,
    selection: &Selection,
) -> Option<Vec<AuditedSession>> {
    let whole = family.read().filter(|whole| selection.takes(whole))?;
    let mut audited = AuditedSession::new(&whole, settings).ok()?.boundaries;
    let mut forebears = Vec::new();
    for boundary in &audited {
        forebears
            .push(boundary.evidence.lineage.previous.map_or(0, |previous| forebears[previous] + 1));
    }
    let own = |Member { about, boundaries: places, entries, .. }: &Member| {
        let mut boundaries = audited.split_off(places.start);
        for (index, boundary) in boundaries.iter_mut().enumerate() {
            // They are numbered as in a reading of the member alone, which has all that it inherited.
            boundary.evidence.record.number = forebears[places.start] + index + 1;
            let previous = &mut boundary.evidence.lineage.previous;
            *previous = previous.and_then(|previous| previous.checked_sub(places.start));
        }
        let mut member = AuditedSession::with(about, boundaries);
        member.about.cwd = whole.cwd.clone();
        member.length = *entries;
        member
    };
    let mut sessions: Vec<_> = whole.members.iter().rev().map(own).collect();
    sessions.reverse();
    Some(sessions)
}
