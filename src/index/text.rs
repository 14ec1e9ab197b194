//! The only way to a session's text.
//!
//! A long session keeps its text in a temporary file, and a read of that can fail. A [`Reader`] is
//! only ever lent, by [`read`], which gives an error in place of any result that such a failure
//! could have touched. Clippy refuses the parsers' own methods everywhere else.
#![expect(clippy::disallowed_methods)]

use std::borrow::Cow;

use compaudit_parsers::{EntryId, Plan, Problem, Session, Severity, Texts, approved_plan};

/// Reads the text of one session's entries.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(&'a Session);

/// Does some work on a session's text, and fails if any that it asked for could not be read.
pub(crate) fn read<T, E: From<Problem>>(
    session: &Session,
    work: impl FnOnce(Reader<'_>) -> Result<T, E>,
) -> Result<T, E> {
    let result = work(Reader(session));
    let Some(error) = session.entries.failure() else { return result };
    let cause = format!("its text could not be read back from a temporary file: {error}");
    Err(Problem::new(Severity::Unreadable, &session.source, cause).into())
}

impl<'a> Reader<'a> {
    pub fn session(self) -> &'a Session {
        self.0
    }

    pub fn text(self, id: EntryId) -> Cow<'a, str> {
        self.0.entries.text(id)
    }

    /// A quicker way to the texts of many entries, if they are asked for in order.
    pub fn texts(self) -> Texts<'a> {
        self.0.entries.texts()
    }

    /// The plan that was approved last in a history, whose entries are given oldest first.
    pub fn approved_plan(self, history: impl IntoIterator<Item = EntryId>) -> Option<Plan> {
        approved_plan(&self.0.entries, history)
    }
}
