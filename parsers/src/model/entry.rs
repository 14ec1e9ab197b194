//! One piece of text that the model saw, and the part that it played.

use std::ops::Range;
use std::sync::Arc;

use super::Stamp;

/// Names an entry within its session. Ids rise in the order of appending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(pub(crate) u32);

impl EntryId {
    /// The entry's position in [`Entries`](super::Entries), from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The range that has only this id.
    pub(crate) fn alone(self) -> Range<Self> {
        self..Self(self.0 + 1)
    }

    /// The ids in a range.
    pub(crate) fn each(ids: Range<Self>) -> impl Iterator<Item = Self> + Clone {
        (ids.start.0..ids.end.0).map(Self)
    }
}

/// What is known of an entry besides its text, which [`Entries::text`](super::Entries::text) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The part that the text played.
    pub role: Role,
    /// Whether the text is new here.
    pub origin: Origin,
    /// Whether the model got only part of the body that this entry carries.
    pub cut: bool,
    /// Whether this is a tool's output which says that the user refused or interrupted the call.
    pub refused: bool,
    /// Where and when it was stored.
    pub stamp: Stamp,
    /// Where its text starts among the session's. Five bytes reach a terabyte, and need no padding.
    pub(super) offset: [u8; 5],
    pub(super) len: u32,
}

impl Entry {
    pub(super) fn new(role: Role, stamp: Stamp, offset: u64, len: u32) -> Self {
        let [offset @ .., _, _, _] = offset.to_le_bytes();
        Self { role, origin: Origin::Original, cut: false, refused: false, stamp, offset, len }
    }

    pub(super) fn offset(&self) -> u64 {
        let [a, b, c, d, e] = self.offset;
        u64::from_le_bytes([a, b, c, d, e, 0, 0, 0])
    }

    /// The length of the text in bytes.
    pub fn bytes(&self) -> usize {
        self.len as usize
    }

    /// The call, if this entry is one.
    pub fn call(&self) -> Option<&ToolCall> {
        match &self.role {
            Role::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    /// The tool call that this entry answers.
    pub fn answers(&self) -> Option<EntryId> {
        match &self.role {
            Role::ToolOutput { call, .. } => *call,
            Role::SkillBody(body) => body.call,
            _ => None,
        }
    }
}

/// The part that an entry played.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The system prompt.
    System,
    /// The harness's stock text: wrappers, placeholders, catalogues and pointers.
    Boilerplate,
    /// Text about this project that the harness added: instruction files, hook output, notices.
    Injected,
    /// The contents of the named file, attached by the harness.
    File(Box<str>),
    /// What the user typed, including a reason for rejecting a tool call and an answer to a
    /// question tool.
    User,
    /// The model's replies and readable reasoning, which
    /// [`Entries::is_reasoning`](super::Entries::is_reasoning) tells apart.
    Assistant,
    /// The part of a compaction's summary that a model wrote.
    Summary,
    /// The part of a compaction's summary that the harness put together by rule.
    Digest,
    /// The instructions of a skill.
    SkillBody(Box<SkillBody>),
    /// A tool call. Its text has one `name: value` line for each argument.
    ToolCall(Arc<ToolCall>),
    /// What a tool returned.
    ToolOutput {
        /// The call that it answers, if that is on disk.
        call: Option<EntryId>,
        /// Whether the tool reported an error or a non-zero exit code.
        failed: bool,
    },
}

/// Whether an entry is new text or the harness's repetition of earlier text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Something that happened here: a prompt, a reply, a call, a load.
    Original,
    /// Earlier context that the harness stored or rendered again, as in a kept tail.
    Copy,
    /// Dropped context that the harness put back by itself.
    Reinjected,
}

/// The skill whose instructions an entry carries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkillBody {
    /// The skill's name as the harness or its folder spells it.
    pub name: String,
    /// Its `SKILL.md`, where the store says.
    pub path: Option<String>,
    /// The tool call that loaded it, if one did.
    pub call: Option<EntryId>,
    /// How it was loaded.
    pub loader: Loader,
}

/// How a skill's body came into the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    /// Through the harness's own skill tool, command or mention.
    Harness,
    /// Read as an ordinary file.
    File,
}

/// A call of a tool by the model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool's name.
    pub tool: String,
    /// What the call does.
    pub action: Action,
    /// Path arguments, whole. For a shell command, the files that it prints.
    pub paths: Vec<String>,
}

/// A tool call that is ready to become an entry. The `tools` module makes them.
#[derive(Debug)]
pub(crate) struct Call {
    pub text: String,
    pub meaning: ToolCall,
    /// Whether it prints a file in a folder that cannot be told, as after `cd "$ROOT"`.
    pub strays: bool,
}

/// What a tool call does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Reads a file.
    Read {
        /// Whether it asks for only some lines.
        partial: bool,
    },
    /// Writes or changes files.
    Edit,
    /// Runs a shell command.
    Shell {
        /// Where the command stands in the entry's text.
        command: Range<usize>,
    },
    /// Asks the harness for the named skill.
    LoadSkill(String),
    /// Updates the to-do list.
    Plan {
        /// Whether `todos` is the whole list, rather than changes to items matched by id.
        replace: bool,
        /// The items.
        todos: Vec<Todo>,
    },
    /// Anything else.
    Other,
}

/// An item of the agent's to-do list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Todo {
    /// What later changes call it.
    pub id: Option<String>,
    /// Its wording; absent when only the status changes.
    pub text: Option<String>,
    /// Whether it is finished or cancelled.
    pub done: bool,
}
