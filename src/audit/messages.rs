//! Which of the user's messages the context after a boundary still quotes.

use compaudit_parsers::{EntryId, Kind, Origin, Role};
use rustc_hash::FxHashSet;

use crate::index::{Index, Openings, WordingId, branch};
use crate::report::{Messages, Quoted};

/// The messages on a boundary's branch whose words neither its summary nor a kept message has.
/// Those that a rewind undid are on no branch.
pub(crate) fn not_quoted(index: &Index<'_>, position: usize) -> FxHashSet<EntryId> {
    let openings = Openings::new(index);
    let quoted = quoted(index, &openings, position);
    let messages =
        branch(index.session, Some(position)).flat_map(|(own, _)| index.new_messages(own));
    messages.filter(|&message| !openings.is_among(message, &quoted)).collect()
}

/// They are unknown if the history or the summary cannot be read, and a prune takes no message.
pub(super) fn counts<'a>(
    index: &Index<'_>,
    position: usize,
    openings: impl FnOnce() -> &'a Openings,
) -> Option<Messages> {
    let boundary = &index.session.boundaries[position];
    if boundary.before.is_none() || !matches!(boundary.kind, Kind::Summary | Kind::Reset) {
        return None;
    }
    let openings = openings();
    let (all, quoted) = (index.user_messages(), quoted(index, openings, position));
    let up_to = |end| Quoted {
        before: all.count(end),
        quoted: quoted.iter().map(|&wording| openings.count_of(index, wording, end)).sum(),
    };
    let (whole, earlier) =
        (up_to(index.branches.previous(position)), up_to(all.last_compaction(position)));
    let new = index.new_messages(position);
    let new_quoted = new.iter().filter(|&&message| openings.is_among(message, &quoted)).count();
    let window = Quoted {
        before: whole.before - earlier.before + new.len(),
        quoted: whole.quoted - earlier.quoted + new_quoted,
    };
    Some(Messages { window, earlier })
}

fn quoted(index: &Index<'_>, openings: &Openings, position: usize) -> FxHashSet<WordingId> {
    let (entries, boundary) = (&index.session.entries, &index.session.boundaries[position]);
    let is_added = boundary.change.added.membership();
    let may_quote = |id: &EntryId| match entries[*id].role {
        Role::Summary | Role::Digest => true,
        // The next prompt is the user's doing, and not the compaction's.
        Role::User => entries[*id].origin != Origin::Original || !is_added(*id),
        _ => false,
    };
    let texts = boundary.after.iter().filter(may_quote).map(|id| index.text(id));
    openings.quoted_in(texts)
}
