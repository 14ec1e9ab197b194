//! The user's own messages that a boundary dropped.

use compaudit_parsers::{Boundary, EntryId, Role};
use rustc_hash::FxHashSet;

use super::Message;
use crate::index::Index;

/// In order, each wording once. They are compared by text, since a kept message may be a copy.
pub(super) fn dropped(boundary: &Boundary, index: &Index<'_>) -> Vec<Message> {
    let entries = &index.session.entries;
    let is_typed = |&id: &EntryId| entries[id].role == Role::User;
    let words = |id| entries.text(id).trim().to_owned();
    let mut known: FxHashSet<_> = boundary.after.iter().filter(is_typed).map(words).collect();
    let before = boundary.before.iter().flat_map(|window| window.iter());
    let dropped = before.filter(is_typed).filter_map(|id| {
        let text = words(id);
        let message =
            Message { text: index.mask(&text), characters_left_out: 0, location: index.locate(id) };
        (!text.is_empty() && known.insert(text)).then_some(message)
    });
    dropped.collect()
}

/// At most that many characters of a text. It ends at white space, since a cut inside a word could
/// leave the very damage that a brief is there to repair.
pub(super) fn whole_words(text: &str, characters: usize) -> &str {
    match text.char_indices().nth(characters) {
        None => text,
        Some((end, next)) => {
            let seen = &text[..end + next.len_utf8()];
            // Scripts that are written without spaces are cut at their punctuation.
            let is_gap = |c: char| c.is_whitespace() || "、。，".contains(c);
            seen[..seen.rfind(is_gap).unwrap_or(0)].trim_end()
        }
    }
}

impl Message {
    pub(super) fn shortened(&self, characters: usize) -> Self {
        let start = whole_words(&self.text, characters);
        Self {
            text: start.to_owned(),
            characters_left_out: self.characters_left_out
                + self.text[start.len()..].chars().count(),
            location: self.location.clone(),
        }
    }
}
