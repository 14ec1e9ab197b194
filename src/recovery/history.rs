//! All that happened on a branch, through every boundary.

use std::cell::LazyCell;

use compaudit_parsers::{Boundary, EntryId, Fidelity, Kind, Origin, Role, Window};
use rustc_hash::FxHashSet;

use crate::index::{Reader, branch, newcomers};

/// The entries of the windows before that boundary and the earlier ones on its branch, in order
/// and once, less the turns that the user undid.
pub(crate) fn history(reader: Reader<'_>, last: Option<usize>) -> Vec<EntryId> {
    let session = reader.session();
    let boundaries: Vec<_> = branch(session, last).collect();
    let live = (last == session.head).then_some(&session.live);
    let mut history = Vec::new();
    let mut met = vec![false; session.entries.len()];
    for (place, &(position, boundary)) in boundaries.iter().enumerate().rev() {
        let new = newcomers(session, position);
        history.extend(new.iter().filter(|id| !std::mem::replace(&mut met[id.index()], true)));
        let next = place.checked_sub(1).map_or(live, |next| whole_before(boundaries[next].1));
        let next = next.filter(|_| boundary.kind != Kind::Prune);
        for prompt in next.into_iter().flat_map(|next| undone(reader, boundary, next)) {
            remove_last_turn(reader, &mut history, &prompt);
        }
    }
    history
}

fn whole_before(boundary: &Boundary) -> Option<&Window> {
    boundary.before.as_ref().filter(|_| !matches!(boundary.fidelity, Fidelity::Partial(_)))
}

/// A rewind starts a branch, but Codex's undo can take back a prompt that a compaction had kept.
/// Such a prompt is missing from the next window with no boundary between. The newest comes first.
fn undone(reader: Reader<'_>, boundary: &Boundary, next: &Window) -> Vec<String> {
    let entries = &reader.session().entries;
    let is_prompt = |id: &EntryId| entries[*id].role == Role::User;
    let words = |id| reader.text(id).trim().to_owned();
    let is_added = boundary.change.added.membership();
    let was_kept = |&id: &EntryId| entries[id].origin == Origin::Copy || !is_added(id);
    let stayed = LazyCell::new(|| FxHashSet::from_iter(next.iter().filter(is_prompt).map(words)));
    let kept = boundary.after.iter().rev().filter(is_prompt).filter(was_kept);
    kept.map(words).take_while(|prompt| !stayed.contains(prompt)).collect()
}

fn remove_last_turn(reader: Reader<'_>, history: &mut Vec<EntryId>, prompt: &str) {
    let entries = &reader.session().entries;
    let is_it = |&id: &EntryId| {
        (&entries[id].role, entries[id].origin) == (&Role::User, Origin::Original)
            && reader.text(id).trim() == prompt
    };
    if let Some(start) = history.iter().rposition(is_it) {
        history.truncate(start);
    }
}
