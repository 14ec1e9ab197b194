//! One thing that can be recalled: a message, or a call with its result.

use std::borrow::Cow;

use compaudit_parsers::{Action, Entries, EntryId, Role, Session};
use rustc_hash::FxHashSet;

use super::Speaker;
use crate::identifier::plain::Plain;
use crate::index::{BRIEF, RECALL, Reader};
use crate::recovery::has_long_list;

/// A reply of one line and fewer bytes than this is a remark between calls.
const REMARK: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Said {
    /// The message or the result, or a call that has none.
    pub entry: EntryId,
    /// The call that `entry` answers.
    pub call: Option<EntryId>,
    pub speaker: Speaker,
    pub genre: Genre,
}

/// What sort of thing was said, which tells how likely it is to be an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Genre {
    Prompt,
    Reply,
    /// A reply with a long list, such as a review's findings.
    List,
    /// Such as "Now I will merge the review findings", which only points at what is wanted.
    Remark,
    /// The model's reasoning, or a reply that has nothing but headings.
    Aside,
    Command,
    /// A file that was read, which is most likely still on the disk.
    Reading,
    Edit,
    /// Any other call, such as a search or a sub-agent's errand, or the notice of a task's end.
    Errand,
    /// A call that starts a sub-agent in the background, and gets only a receipt.
    Launch,
    /// A summary, a to-do list or an attachment, which tell again what stands elsewhere.
    Retelling,
}

/// Where a session's background tasks start and end.
pub(super) struct TaskEntries {
    launches: FxHashSet<EntryId>,
    ends: FxHashSet<EntryId>,
}

impl TaskEntries {
    pub fn of(session: &Session) -> Self {
        Self {
            launches: session.tasks.iter().map(|task| task.call).collect(),
            ends: session.tasks.iter().filter_map(|task| task.ended).collect(),
        }
    }
}

impl Said {
    pub fn new(reader: Reader<'_>, entry: EntryId, speaker: Speaker) -> Self {
        let entries = &reader.session().entries;
        let call = entries[entry].answers();
        let genre = match speaker {
            Speaker::User => Genre::Prompt,
            Speaker::Assistant => Genre::of_reply(reader, entry),
            Speaker::Summary | Speaker::Attachment => Genre::Retelling,
            Speaker::ToolCall | Speaker::ToolOutput => {
                match entries[call.unwrap_or(entry)].call().map(|call| &call.action) {
                    Some(Action::Shell { .. }) => Genre::Command,
                    Some(Action::Read { .. }) => Genre::Reading,
                    Some(Action::Edit) => Genre::Edit,
                    Some(Action::Plan { .. }) => Genre::Retelling,
                    _ => Genre::Errand,
                }
            }
        };
        Self { entry, call, speaker, genre }
    }

    /// A task in the background gives its result in the entry that ends it, not in its call's.
    pub fn among(self, tasks: &TaskEntries) -> Self {
        let is_launch = self.call.is_some_and(|call| tasks.launches.contains(&call));
        let genre = match self.genre {
            Genre::Retelling if tasks.ends.contains(&self.entry) => Genre::Errand,
            Genre::Errand if is_launch && !tasks.ends.contains(&self.entry) => Genre::Launch,
            genre => genre,
        };
        Self { genre, ..self }
    }

    /// The call, if there is one, and then the entry.
    pub fn entries(self) -> impl Iterator<Item = EntryId> {
        self.call.into_iter().chain([self.entry])
    }

    pub fn has_failed(self, entries: &Entries) -> bool {
        matches!(entries[self.entry].role, Role::ToolOutput { failed: true, .. })
    }

    /// Whether it is a brief or an earlier recall. They only repeat what else is there, and would
    /// match its words best of all.
    pub fn is_own(self, reader: Reader<'_>) -> bool {
        let entries = &reader.session().entries;
        self.entries().any(|id| {
            let text = reader.text(id);
            let start = &text[..text.floor_char_boundary(1000)];
            match entries[id].role {
                Role::ToolCall(_) => start.contains("compaudit recall "),
                Role::Assistant | Role::Summary | Role::Digest => false,
                _ => start.contains(RECALL) || start.contains(BRIEF),
            }
        })
    }
}

impl Genre {
    fn of_reply(reader: Reader<'_>, reply: EntryId) -> Self {
        let entries = &reader.session().entries;
        if entries.is_reasoning(reply) {
            return Self::Aside;
        }
        let text = reader.text(reply);
        if has_long_list(&text) {
            Self::List
        } else if text.lines().all(is_heading_or_rule) {
            Self::Aside
        } else if text.len() >= REMARK || text.trim().contains('\n') {
            Self::Reply
        } else {
            Self::Remark
        }
    }

    /// What a match counts for. A result beats talk about it.
    pub fn weight(self) -> f64 {
        match self {
            Self::Prompt | Self::List | Self::Command | Self::Errand => 1.0,
            Self::Reply => 0.85,
            Self::Reading | Self::Edit => 0.7,
            Self::Retelling => 0.45,
            Self::Remark => 0.35,
            Self::Aside | Self::Launch => 0.3,
        }
    }
}

fn is_heading_or_rule(line: &str) -> bool {
    let line = line.trim().trim_end_matches(':');
    let bold = line.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    line.starts_with('#')
        || bold.is_some_and(|words| !words.contains("**"))
        || !line.contains(char::is_alphanumeric)
}

/// An entry's text without a terminal's codes. Every span in `recall` is a span of this text.
pub(super) fn readable(reader: Reader<'_>, id: EntryId) -> Cow<'_, str> {
    let text = reader.text(id);
    // A script that only spells such codes out is quoted as it was written.
    if text.contains('\x1b')
        && let Some(plain) = Plain::without_colour(&text)
    {
        return plain.text.into();
    }
    text
}
