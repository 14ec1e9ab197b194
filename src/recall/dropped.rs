//! The entries that a context no longer holds, with each call joined to its result.

use compaudit_parsers::{EntryId, Origin, Place, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Speaker;
use super::said::{Said, TaskEntries};
use crate::index::{Reader, branch};
use crate::recovery::history;

/// What was dropped, in the order of time.
pub(super) struct Dropped {
    said: Vec<Said>,
    /// Where each turn starts in `said`.
    turn_starts: Vec<usize>,
}

impl Dropped {
    /// All that the live branch has said and the live context lacks.
    pub fn from_live_context(reader: Reader<'_>) -> Self {
        let session = reader.session();
        let first = branch(session, session.head).last();
        let first_window = first.and_then(|(_, boundary)| boundary.before.as_ref());
        let inherited = first_window.map_or(usize::MAX, Window::len);
        // A copy counts only where it is all that is left of an earlier history.
        let history: Vec<_> = (history(reader, session.head).into_iter().enumerate())
            .filter(|&(place, id)| {
                place < inherited || session.entries[id].origin == Origin::Original
            })
            .map(|(_, id)| id)
            .collect();
        Self::lacking_in(reader, &history, &session.live)
    }

    /// What the context had just before that boundary and lacked just after it.
    pub fn at_boundary(reader: Reader<'_>, position: usize) -> Self {
        let boundary = &reader.session().boundaries[position];
        let before: Vec<_> = boundary.before.iter().flat_map(Window::iter).collect();
        Self::lacking_in(reader, &before, &boundary.after)
    }

    /// What stands on that line or in that row, as if no context held it. It may be a refused call.
    pub fn at_line(reader: Reader<'_>, number: u64) -> Self {
        let session = reader.session();
        let entries = &session.entries;
        let is_there = |id: EntryId| {
            let place = session.locate(entries[id].stamp).place;
            matches!(place, Place::Line(found) | Place::Row { row: found, .. } if found == number)
        };
        let ids = entries.iter().map(|(id, _)| id);
        let mut found: Vec<_> =
            ids.filter(|&id| is_there(id) || entries[id].answers().is_some_and(is_there)).collect();
        let is_original = |&id: &EntryId| entries[id].origin == Origin::Original;
        if found.iter().any(is_original) {
            found.retain(is_original);
        }
        Self::new(reader, &found, |_| true)
    }

    /// Refused calls are left out: an agent that met one among its past work might make it again.
    fn lacking_in(reader: Reader<'_>, history: &[EntryId], context: &Window) -> Self {
        let entries = &reader.session().entries;
        let everything = history.iter().copied().chain(context.iter());
        let refusals = everything.filter(|&id| entries[id].refused);
        let refused: FxHashSet<_> =
            refusals.flat_map(|id| entries[id].answers().into_iter().chain([id])).collect();
        let context = Context::new(reader, context);
        Self::new(reader, history, |id| !refused.contains(&id) && !context.holds(id))
    }

    fn new(reader: Reader<'_>, history: &[EntryId], is_lost: impl Fn(EntryId) -> bool) -> Self {
        let entries = &reader.session().entries;
        let lost: FxHashSet<_> = history.iter().copied().filter(|&id| is_lost(id)).collect();
        let answered: FxHashSet<_> = lost.iter().filter_map(|&id| entries[id].answers()).collect();

        let tasks = TaskEntries::of(reader.session());
        let mut dropped = Self { said: Vec::new(), turn_starts: Vec::new() };
        let mut in_prompt = false;
        for &id in history {
            let Some(speaker) = Speaker::of(&entries[id]) else { continue };
            let is_prompt = entries[id].role == Role::User && entries.question(id).is_none();
            if is_prompt && !in_prompt {
                dropped.turn_starts.push(dropped.said.len());
            }
            in_prompt = is_prompt || in_prompt && speaker == Speaker::Attachment;
            if lost.contains(&id) && !answered.contains(&id) {
                dropped.said.push(Said::new(reader, id, speaker).among(&tasks));
            }
        }
        // A turn that the context still holds is not one of the last dropped ones.
        dropped.turn_starts.retain(|&start| start < dropped.said.len());
        dropped.turn_starts.dedup();
        dropped
    }

    /// That of the last `turns` that lost anything, or all of it.
    pub fn last_turns(mut self, turns: Option<usize>) -> Vec<Said> {
        let Some(first) = turns.and_then(|turns| self.turn_starts.len().checked_sub(turns)) else {
            return self.said;
        };
        let start = self.turn_starts.get(first).copied().unwrap_or(self.said.len());
        self.said.split_off(start)
    }
}

/// A context, which may hold an entry as a copy.
struct Context<'a> {
    reader: Reader<'a>,
    entries: FxHashSet<EntryId>,
    copies_by_length: FxHashMap<usize, Vec<EntryId>>,
}

impl<'a> Context<'a> {
    fn new(reader: Reader<'a>, window: &Window) -> Self {
        let session = reader.session();
        let mut copies_by_length = FxHashMap::<_, Vec<_>>::default();
        for id in window.iter().filter(|&id| session.entries[id].origin != Origin::Original) {
            copies_by_length.entry(session.entries[id].bytes()).or_default().push(id);
        }
        Self { reader, entries: window.iter().collect(), copies_by_length }
    }

    fn holds(&self, id: EntryId) -> bool {
        let entries = &self.reader.session().entries;
        let is_copied = |copies: &Vec<EntryId>| {
            let text = self.reader.text(id);
            copies.iter().any(|&copy| self.reader.text(copy) == text)
        };
        self.entries.contains(&id)
            || self.copies_by_length.get(&entries[id].bytes()).is_some_and(is_copied)
    }
}
