//! How many messages the user has sent on each branch.

use compaudit_parsers::{Entry, EntryId, Origin, Role};

use super::Index;

/// One node for each boundary.
pub(crate) struct UserMessages(Vec<Node>);

struct Node {
    /// How many messages there are on the branch up to here, if another boundary follows.
    total: usize,
    /// The last boundary before this one that is no prune.
    last_compaction: Option<usize>,
}

impl Index<'_> {
    pub fn user_messages(&self) -> &UserMessages {
        self.user_messages.get_or_init(|| UserMessages::new(self))
    }

    /// The user's messages that this boundary is the first on its branch to meet, in order.
    pub fn new_messages(&self, position: usize) -> Vec<EntryId> {
        // A copy counts only where it is all that is left of an earlier history.
        let is_first = self.branches.previous(position).is_none();
        let counts = |&id: &EntryId| {
            let Entry { role, origin, .. } = &self.session.entries[id];
            *role == Role::User && (*origin == Origin::Original || is_first)
        };
        self.arrivals(position).iter().filter(counts).collect()
    }
}

impl UserMessages {
    fn new(index: &Index<'_>) -> Self {
        let (Index { session, branches, .. }, mut messages) = (index, Self(Vec::new()));
        for position in 0..session.boundaries.len() {
            let previous = branches.previous(position);
            let is_followed = !branches.next(position).is_empty();
            let new = if is_followed { index.new_messages(position).len() } else { 0 };
            let last_compaction = previous.and_then(|earlier| {
                if session.boundaries[earlier].is_compaction() {
                    Some(earlier)
                } else {
                    messages.0[earlier].last_compaction
                }
            });
            messages.0.push(Node { total: messages.count(previous) + new, last_compaction });
        }
        messages
    }

    /// The last boundary before this one on its branch that is no prune.
    pub fn last_compaction(&self, position: usize) -> Option<usize> {
        self.0[position].last_compaction
    }

    /// How many messages there are on the branch up to a boundary that another follows.
    pub fn count(&self, position: Option<usize>) -> usize {
        position.map_or(0, |position| self.0[position].total)
    }
}
