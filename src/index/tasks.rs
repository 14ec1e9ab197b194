//! The ids of sub-agents and background tasks, which are known from the records and not by shape.

use compaudit_parsers::Session;

use crate::identifier::opaque::has_letter_and_digit;
use crate::identifier::phrase::Phrases;
use crate::identifier::{Class, Mention, Names, Standing, scan};

/// Shorter ids, such as `t1`, turn up in any text.
const SHORTEST: usize = 6;

/// Those of a session's task ids that the extractor would miss.
#[derive(Default)]
pub(super) struct TaskIds(Phrases);

impl TaskIds {
    pub fn of(session: &Session) -> Self {
        let ids = session.tasks.iter().filter_map(|task| task.id.as_deref());
        let mut ids: Vec<_> = ids.filter(|id| is_distinctive(id) && !has_known_shape(id)).collect();
        ids.sort_unstable();
        ids.dedup();
        Self(Phrases::new(ids))
    }

    pub fn mentions<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Mention<'a>> {
        self.0.find(text).map(move |(_, span)| {
            let in_path = text[..span.start].ends_with(['/', '\\']);
            let standing = if in_path { Standing::Present } else { Standing::Counted };
            Mention { class: Class::Record, standing, text: text[span.clone()].into(), span }
        })
    }
}

/// Whether the id can only mean its task. A number may be a line or a port, and a name a word.
fn is_distinctive(id: &str) -> bool {
    let is_consonant = |byte: &u8| byte.is_ascii_lowercase() && !b"aeiouy".contains(byte);
    let is_no_word = || id.as_bytes().windows(5).any(|run| run.iter().all(is_consonant));
    id.len() >= SHORTEST && (has_letter_and_digit(id) || is_no_word())
}

fn has_known_shape(id: &str) -> bool {
    let mut known = false;
    scan(id, Names::Skipped, &mut |mention| known |= mention.text == id);
    known
}
