//! The commands that a report prints, so that its reader can go on.

use crate::report::Session;

/// What the command line knows of how a report's sessions are found again.
pub(crate) struct Commands<'a> {
    /// Given a session and its short id. There is none for a pipe, or where paths are left out.
    pub address: &'a dyn Fn(&Session, &str) -> Option<Address>,
    /// The `review` of the same sessions.
    pub review: Option<String>,
}

/// The arguments that name one session and no other, and that audit it as the report did.
pub(crate) struct Address {
    /// As a shell must be given it.
    pub session: String,
    /// The same, each after a space.
    pub flags: String,
}

impl Address {
    /// The command of that name, for one of the session's boundaries.
    pub(in crate::output) fn at_boundary(&self, name: &str, number: usize) -> String {
        format!("compaudit {name} {} --boundary {number}{}", self.session, self.flags)
    }

    /// The command that gives all of the session a page of its own.
    pub(in crate::output) fn page(&self) -> String {
        format!("compaudit show {}{} --all --format html", self.session, self.flags)
    }
}
