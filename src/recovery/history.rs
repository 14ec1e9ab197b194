//! All that happened on a branch, through every boundary.

use std::cell::LazyCell;

use compaudit_parsers::{Boundary, EntryId, Fidelity, Kind, Origin, Role, Session, Window};
use rustc_hash::FxHashSet;

use crate::index::branch;

/// The entries of the windows before that boundary and the earlier ones on its branch, in order
/// and once, less the turns that the user undid.
pub(crate) fn history(session: &Session, last: Option<usize>) -> Vec<EntryId> {
    let boundaries: Vec<_> = branch(session, last).map(|(_, boundary)| boundary).collect();
    let live = Some(&session.live).filter(|_| last == session.head);
    let (mut history, mut met) = (Vec::new(), vec![false; session.entries.len()]);
    let mut earlier = &Window::default();
    for (place, boundary) in boundaries.iter().enumerate().rev() {
        if let Some(before) = &boundary.before {
            let new = before.beyond(std::mem::replace(&mut earlier, before));
            history.extend(new.iter().filter(|id| !std::mem::replace(&mut met[id.index()], true)));
        }
        let next = place.checked_sub(1).map_or(live, |next| whole_before(boundaries[next]));
        let next = next.filter(|_| boundary.kind != Kind::Prune);
        for prompt in next.into_iter().flat_map(|next| undone(session, boundary, next)) {
            remove_last_turn(session, &mut history, &prompt);
        }
    }
    history
}

fn whole_before(boundary: &Boundary) -> Option<&Window> {
    boundary.before.as_ref().filter(|_| !matches!(boundary.fidelity, Fidelity::Partial(_)))
}

/// A rewind starts a branch, but Codex's undo can take back a prompt that a compaction had kept.
/// Such a prompt is missing from the next window with no boundary between. The newest comes first.
fn undone(session: &Session, boundary: &Boundary, next: &Window) -> Vec<String> {
    let entries = &session.entries;
    let is_prompt = |id: &EntryId| entries[*id].role == Role::User;
    let words = |id| entries.text(id).trim().to_owned();
    let was_before = boundary.before.as_ref().map(Window::membership);
    let was_kept = |&id: &EntryId| {
        entries[id].origin == Origin::Copy || was_before.as_ref().is_some_and(|has| has(id))
    };
    let stayed = LazyCell::new(|| FxHashSet::from_iter(next.iter().filter(is_prompt).map(words)));
    let kept = boundary.after.iter().rev().filter(is_prompt).filter(was_kept);
    kept.map(words).take_while(|prompt| !stayed.contains(prompt)).collect()
}

fn remove_last_turn(session: &Session, history: &mut Vec<EntryId>, prompt: &str) {
    let entries = &session.entries;
    let is_it = |&id: &EntryId| {
        (&entries[id].role, entries[id].origin) == (&Role::User, Origin::Original)
            && entries.text(id).trim() == prompt
    };
    if let Some(start) = history.iter().rposition(is_it) {
        history.truncate(start);
    }
}
