//! Which of the user's messages the context after a boundary still quotes.

use compaudit_parsers::{EntryId, Kind, Origin, Role, Window};
use rustc_hash::FxHashSet;

use super::Scope;
use crate::index::{Index, WordingId, branch};
use crate::report::{Messages, Quoted};

/// The messages on a boundary's branch whose words neither its summary nor a kept message has.
/// Those that a rewind undid are on no branch.
pub(crate) fn not_quoted(index: &Index<'_>, position: usize) -> FxHashSet<EntryId> {
    let (all, quoted) = (index.user_messages(), quoted(index, position));
    let messages =
        branch(index.session, Some(position)).flat_map(|(own, _)| all.new_at(index, own));
    messages.filter(|(_, wording)| !quoted.contains(wording)).map(|(entry, _)| entry).collect()
}

/// Unknown if the history or the summary cannot be read. A prune takes no message.
pub(super) fn counts(scope: &Scope<'_>) -> Option<Messages> {
    let Scope { index, position, boundary, .. } = *scope;
    if boundary.before.is_none() || !matches!(boundary.kind, Kind::Summary | Kind::Reset) {
        return None;
    }
    let (all, quoted) = (index.user_messages(), quoted(index, position));
    let up_to = |end| Quoted {
        before: all.count(end),
        quoted: quoted.iter().map(|&wording| all.count_of(index, wording, end)).sum(),
    };
    let (whole, earlier) =
        (up_to(index.branches.previous(position)), up_to(all.last_compaction(position)));
    let new = all.new_at(index, position);
    let new_quoted = new.iter().filter(|(_, wording)| quoted.contains(wording)).count();
    let window = Quoted {
        before: whole.before - earlier.before + new.len(),
        quoted: whole.quoted - earlier.quoted + new_quoted,
    };
    Some(Messages { window, earlier })
}

fn quoted(index: &Index<'_>, position: usize) -> FxHashSet<WordingId> {
    let (entries, boundary) = (&index.session.entries, &index.session.boundaries[position]);
    let before = boundary.before.iter().flat_map(Window::iter);
    let typed: FxHashSet<_> = before.filter(|&id| entries[id].role == Role::User).collect();
    let may_quote = |id: &EntryId| match entries[*id].role {
        Role::Summary | Role::Digest => true,
        // The next prompt is the user's doing, and not the compaction's.
        Role::User => entries[*id].origin != Origin::Original || typed.contains(id),
        _ => false,
    };
    let texts = boundary.after.iter().filter(may_quote).map(|id| entries.text(id));
    index.user_messages().quoted_in(texts)
}
