//! The entries of the live branch that the live context no longer holds.

use compaudit_parsers::{EntryId, Origin, Role, Window};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Speaker;
use crate::index::{Reader, branch};
use crate::recovery::history;

/// An entry that may be recalled.
#[derive(Clone, Copy)]
pub(super) struct Said {
    pub entry: EntryId,
    pub speaker: Speaker,
}

/// In the order of time; only those of the last `turns` that lost anything, if that is given.
pub(super) fn of(reader: Reader<'_>, turns: Option<usize>) -> Vec<Said> {
    let session = reader.session();
    let entries = &session.entries;
    let history = history(reader, session.head);
    let everything = history.iter().copied().chain(session.live.iter());
    let refusals = everything.filter(|&id| entries[id].refused);
    let refused: FxHashSet<_> = refusals.flat_map(|id| [Some(id), entries[id].answers()]).collect();
    let live = Live::of(reader);

    let (mut dropped, mut turn_starts, mut in_prompt) = (Vec::new(), Vec::new(), false);
    let first = branch(session, session.head).last().and_then(|(_, own)| own.before.as_ref());
    for (place, &id) in history.iter().enumerate() {
        let entry = &entries[id];
        let Some(speaker) = Speaker::of(entry) else { continue };
        // A copy counts only where it is all that is left of an earlier history.
        if entry.origin != Origin::Original && place >= first.map_or(usize::MAX, Window::len) {
            continue;
        }
        let is_prompt = entry.role == Role::User && entries.question(id).is_none();
        if is_prompt && !in_prompt {
            turn_starts.push(dropped.len());
        }
        in_prompt = is_prompt || in_prompt && speaker == Speaker::Attachment;
        if !refused.contains(&Some(id)) && !live.holds(id) {
            dropped.push(Said { entry: id, speaker });
        }
    }
    // A turn that the context still holds is not one of the last dropped ones.
    turn_starts.retain(|&start| start < dropped.len());
    turn_starts.dedup();
    let first = turns.and_then(|turns| turn_starts.len().checked_sub(turns));
    dropped.split_off(first.map_or(0, |first| *turn_starts.get(first).unwrap_or(&dropped.len())))
}

/// The live context. It may hold an entry as a copy.
struct Live<'a> {
    reader: Reader<'a>,
    entries: FxHashSet<EntryId>,
    copies_by_length: FxHashMap<usize, Vec<EntryId>>,
}

impl<'a> Live<'a> {
    fn of(reader: Reader<'a>) -> Self {
        let session = reader.session();
        let mut copies_by_length = FxHashMap::<_, Vec<_>>::default();
        for id in session.live.iter().filter(|&id| session.entries[id].origin != Origin::Original) {
            copies_by_length.entry(session.entries[id].bytes()).or_default().push(id);
        }
        Self { reader, entries: session.live.iter().collect(), copies_by_length }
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
