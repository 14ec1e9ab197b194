//! What a report says about a rule. How each one finds something is in `rules`.

use std::cmp::Ordering;
use std::fmt;

use super::Level;

/// A rule that can make a finding.
#[derive(Clone, Copy)]
pub struct Rule(pub(crate) &'static Definition);

pub(crate) struct Definition {
    pub name: &'static str,
    pub level: Level,
    pub subject: Subject,
    pub title: &'static str,
    pub explanation: &'static str,
}

/// What a rule's findings are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A cut, altered or invented identifier, which is the finding's text.
    Spelling,
    /// A skill, whose name is the finding's text.
    Skill,
    /// Words of the conversation, which are the finding's text and are not for a public log.
    Quotation,
    /// A summary that is missing or is none.
    Summary,
    /// The compaction as a whole.
    Compaction,
}

impl Rule {
    pub(crate) fn subject(self) -> Subject {
        self.0.subject
    }

    /// Its name, such as `truncated-id`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The level of its findings, unless one resolves or the configuration says otherwise.
    pub fn level(self) -> Level {
        self.0.level
    }

    /// What it finds, in one line.
    pub fn title(self) -> &'static str {
        self.0.title
    }

    /// When it fires, why that matters and what to do, in paragraphs.
    pub fn explanation(self) -> &'static str {
        self.0.explanation
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Rule {}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Rule {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
