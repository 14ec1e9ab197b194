//! A 2.x message as it is stored. One flat struct serves every type of row.

use serde::Deserialize;

use crate::harness::opencode::header::Location;
use crate::harness::opencode::record::{Counts, Time, ToolMetadata};
use crate::read::content::HasText;
use crate::read::json::{Fields, Raw, Text, TextOr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowKind {
    User,
    Assistant,
    Synthetic,
    Skill,
    Shell,
    System,
    LocationSwitched,
    ModelSwitched,
    Compaction,
    /// Bookkeeping that the model never sees.
    Silent,
}

impl RowKind {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "synthetic" => Self::Synthetic,
            "skill" => Self::Skill,
            "shell" => Self::Shell,
            "system" => Self::System,
            "location-switched" => Self::LocationSwitched,
            "model-switched" => Self::ModelSwitched,
            "compaction" => Self::Compaction,
            "agent-switched" | "idle" => Self::Silent,
            _ => return None,
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Row<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub time: Option<Time>,
    /// Plugins may put anything here.
    metadata: Option<Raw<'a>>,
    pub text: Option<Text<'a>>,

    pub skills: Option<Vec<Skill<'a>>>,
    pub files: Option<Vec<File<'a>>>,

    pub content: Option<Vec<Item<'a>>>,
    pub model: Option<Model<'a>>,
    pub tokens: Option<Counts>,
    pub error: Option<Raw<'a>>,

    pub skill: Option<Text<'a>>,
    pub name: Option<Text<'a>>,

    pub command: Option<Text<'a>>,
    pub output: Option<Raw<'a>>,
    pub exit: Option<Raw<'a>>,

    pub location: Option<Location<'a>>,

    pub status: Option<Text<'a>>,
    pub reason: Option<Text<'a>>,
    pub summary: Option<Text<'a>>,
    pub recent: Option<Text<'a>>,
    pub native: Option<NativeContext<'a>>,
    #[serde(rename = "providerContext")]
    pub provider_context: Option<NativeContext<'a>>,
}

impl<'a> Row<'a> {
    pub fn metadata(&self) -> Fields<'a> {
        self.metadata.and_then(Raw::fields).unwrap_or_default()
    }
}

/// A skill that the user attached to a prompt.
#[derive(Deserialize)]
pub(super) struct Skill<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub text: Option<Text<'a>>,
}

/// A file that the user attached to a prompt.
#[derive(Deserialize)]
pub(super) struct File<'a> {
    #[serde(borrow)]
    pub mime: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub source: Option<FileSource<'a>>,
    /// Base64, and most often an image.
    pub data: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub(super) struct FileSource<'a> {
    #[serde(borrow)]
    pub uri: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Model<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    #[serde(rename = "providerID")]
    pub provider: Option<Text<'a>>,
}

/// A piece of an assistant's content.
#[derive(Deserialize)]
pub(super) struct Item<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub text: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub state: Option<ToolState<'a>>,
}

/// On text and reasoning, `state` is the provider's own, so nothing here may be required.
#[derive(Deserialize)]
pub(super) struct ToolState<'a> {
    #[serde(borrow)]
    pub status: Option<Text<'a>>,
    pub input: Option<Raw<'a>>,
    pub content: Option<TextOr<'a, Block<'a>>>,
    pub error: Option<Raw<'a>>,
    pub metadata: Option<ToolMetadata<'a>>,
}

/// A piece of a tool's result, or of a message that a provider's compaction returned.
#[derive(Deserialize)]
pub(super) struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub text: Option<Text<'a>>,
    pub encrypted: Option<Text<'a>>,
}

impl HasText for Block<'_> {
    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

#[derive(Deserialize)]
pub(super) struct NativeContext<'a> {
    #[serde(borrow)]
    pub messages: Option<Vec<NativeMessage<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct NativeMessage<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    pub role: Option<Text<'a>>,
    pub content: Vec<Block<'a>>,
}
