//! The order of what concerns a few identifiers, in each of the sessions that were read as one.

use std::collections::BTreeSet;

use compaudit_parsers::{Boundary, EntryId, Member, Session, Window};
use rustc_hash::FxHashSet;

use super::events::{Crossing, mentioned};
use crate::index::{Index, Symbol};
use crate::report::Location;

pub(super) enum Point {
    Entry(EntryId),
    /// `number` is what the member calls it.
    Boundary {
        position: usize,
        number: usize,
    },
}

/// Only the entries that can make an event, so that no member goes through all that it inherited.
pub(super) struct Chronology<'a> {
    holder: &'a Session,
    /// In order.
    entries: Vec<EntryId>,
    /// One for each boundary.
    stretches: Vec<Stretch>,
}

/// The entries that arrived on the two sides of a boundary.
struct Stretch {
    before: Vec<EntryId>,
    after: Vec<EntryId>,
}

impl<'a> Chronology<'a> {
    /// Keeps the entries that mention one of the symbols, and the calls that passed a damaged id.
    pub fn new(index: &Index<'a>, symbols: &[Symbol], crossings: &[Crossing]) -> Self {
        let holder = index.session;
        let files: FxHashSet<_> = symbols.iter().map(|&symbol| index.file(symbol)).collect();
        let findings = crossings.iter().flat_map(|crossing| &crossing.findings);
        let uses: BTreeSet<&Location> = findings.flat_map(|finding| &finding.used_at).collect();
        let matters = |id: EntryId| {
            let may_be_use = !uses.is_empty() && holder.entries[id].call().is_some();
            mentioned(index, id).any(|symbol| files.contains(&index.file(symbol)))
                || may_be_use && uses.contains(&index.locate(id))
        };
        let matters: Vec<_> = holder.entries.iter().map(|(id, _)| matters(id)).collect();
        let matters = |id: &EntryId| matters[id.index()];
        let stretch = |boundary: &Boundary| {
            let after = [&boundary.change.added].into_iter().chain(&boundary.followed);
            Stretch {
                before: boundary.run_up.added.iter().filter(matters).collect(),
                after: after.flat_map(Window::iter).filter(matters).collect(),
            }
        };
        Self {
            holder,
            entries: holder.entries.iter().map(|(id, _)| id).filter(matters).collect(),
            stretches: holder.boundaries.iter().map(stretch).collect(),
        }
    }

    /// Those of the entries that are in a member's history, whether or not a window names them.
    pub fn entries_of(&self, member: &Member<'_>) -> impl Iterator<Item = EntryId> {
        let holds = member.holds();
        self.entries.iter().copied().filter(move |&id| holds(&self.holder.entries[id]))
    }

    /// Each that a window of the member names, once, with the boundaries between them.
    pub fn of(&self, member: &Member<'_>) -> Vec<Point> {
        let mut untold: FxHashSet<_> = self.entries_of(member).collect();
        let mut tell = |id: &EntryId| untold.remove(id).then_some(Point::Entry(*id));
        let mut points = Vec::new();
        for position in member.history() {
            let Stretch { before, after } = &self.stretches[position];
            points.extend(before.iter().filter_map(&mut tell));
            points.push(Point::Boundary { position, number: member.number(position) });
            points.extend(after.iter().filter_map(&mut tell));
        }
        points.extend(member.about.live.iter().filter_map(|id| tell(&id)));
        points
    }
}
