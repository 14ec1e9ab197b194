//! Which of the user's messages the context after a boundary still quotes.

use std::borrow::Cow;

use compaudit_parsers::{EntryId, Kind, Origin, Role};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Auditor;
use crate::index::{Index, Openings, WordingId, branch};
use crate::report::{Messages, Quoted};

/// Each message on a boundary's branch, and whether its summary or a kept message has the words.
/// Those that a rewind undid are on no branch.
pub(crate) fn quoted_messages(index: &Index<'_>, position: usize) -> FxHashMap<EntryId, bool> {
    let openings = Openings::new(index);
    let quoted = quoted(index, &openings, position);
    let messages =
        branch(index.session, Some(position)).flat_map(|(own, _)| index.new_messages(own));
    messages.map(|message| (message, openings.is_among(message, &quoted))).collect()
}

impl Auditor<'_> {
    /// The counts at those positions. They are unknown if the history or the summary cannot be read,
    /// and a prune takes no message.
    ///
    /// They are made apart from the other evidence, so that a long session's wordings are not held
    /// while that piles up.
    pub fn messages(&self, positions: &[usize]) -> Vec<Option<Messages>> {
        let index = self.index;
        let has_counts = |&position: &usize| {
            let boundary = &index.session.boundaries[position];
            boundary.before.is_some() && boundary.is_compaction() && boundary.kind != Kind::Opaque
        };
        let openings = positions.iter().any(has_counts).then(|| Openings::new(index));
        let counts_at = |position| match &openings {
            Some(openings) if has_counts(position) => Some(counts(index, openings, *position)),
            _ => None,
        };
        positions.par_iter().map(counts_at).collect()
    }
}

fn counts(index: &Index<'_>, openings: &Openings, position: usize) -> Messages {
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
    Messages { window, earlier }
}

fn quoted(index: &Index<'_>, openings: &Openings, position: usize) -> FxHashSet<WordingId> {
    openings.quoted_in(quoting_texts(index, position))
}

/// The parts of the context after a boundary that can quote the user.
pub(crate) fn quoting_texts<'a>(
    index: &Index<'a>,
    position: usize,
) -> impl Iterator<Item = Cow<'a, str>> {
    let entries = &index.session.entries;
    let boundary = &index.session.boundaries[position];
    let is_added = boundary.change.added.membership();
    let may_quote = move |id: &EntryId| match entries[*id].role {
        Role::Summary | Role::Digest => true,
        // The next prompt is the user's doing, and not the compaction's.
        Role::User => entries[*id].origin != Origin::Original || !is_added(*id),
        _ => false,
    };
    boundary.after.iter().filter(may_quote).map(|id| index.text(id))
}
