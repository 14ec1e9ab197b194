//! All that happened on a branch, through every boundary.

use compaudit_parsers::{Boundary, EntryId, Fidelity, Origin, Role, Session, Window};
use rustc_hash::FxHashSet;

use crate::index::branch;

/// The entries of the windows before that boundary and the earlier ones on its branch, in order
/// and once, less the turns that the user undid.
pub(crate) fn history(session: &Session, last: Option<usize>) -> Vec<EntryId> {
    let boundaries: Vec<_> = branch(session, last).map(|(_, boundary)| boundary).collect();
    let live = Some(&session.live).filter(|_| last == session.head);
    let (mut history, mut met) = (Vec::new(), FxHashSet::default());
    for (place, boundary) in boundaries.iter().enumerate().rev() {
        history.extend(boundary.before.iter().flat_map(Window::iter).filter(|&id| met.insert(id)));
        let next = place.checked_sub(1).map_or(live, |next| whole_before(boundaries[next]));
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
    let before: FxHashSet<_> = boundary.before.iter().flat_map(Window::iter).collect();
    let was_kept = |id: &EntryId| entries[*id].origin == Origin::Copy || before.contains(id);
    let stayed: FxHashSet<_> = next.iter().filter(is_prompt).map(words).collect();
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
