//! The blocks of a message.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, Visitor};

use crate::read::content::HasText;
use crate::read::json::{Raw, Text, TextOr};

pub(super) enum Block<'a> {
    Text(Text<'a>),
    /// Thinking that can be read.
    Thinking(Text<'a>),
    Call {
        id: Text<'a>,
        name: Text<'a>,
        input: Option<Raw<'a>>,
    },
    Result {
        call: Text<'a>,
        failed: bool,
        text: Text<'a>,
    },
    /// The summary of a compaction by the server. Claude Code stores it empty.
    Compaction(Text<'a>),
    /// An image, a document or sealed thinking.
    Other,
}

impl HasText for Block<'_> {
    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Thinking(text) => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    Text,
    Thinking,
    #[serde(alias = "server_tool_use", alias = "mcp_tool_use")]
    ToolUse,
    #[serde(alias = "mcp_tool_result")]
    ToolResult,
    Compaction,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Field {
    Type,
    #[serde(alias = "thinking")]
    Text,
    #[serde(alias = "tool_use_id")]
    Id,
    Name,
    Input,
    IsError,
    Content,
    #[serde(other)]
    Other,
}

impl<'de: 'a, 'a> Deserialize<'de> for Block<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(BlockVisitor)
    }
}

/// Written out because `content` has a shape that depends on `type`, and is most of the text that
/// a model sees. Where `type` comes first, as it mostly does, it is decoded in a single pass.
struct BlockVisitor;

impl<'de> Visitor<'de> for BlockVisitor {
    type Value = Block<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a content block")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let (mut kind, mut failed) = (Type::Other, None::<bool>);
        let (mut text, mut id, mut name) = (None::<Text<'de>>, None, None);
        let (mut input, mut output, mut undecoded) = (None, None, None::<Raw<'de>>);
        while let Some(field) = members.next_key()? {
            match field {
                Field::Type => kind = members.next_value()?,
                Field::Text => text = members.next_value()?,
                Field::Id => id = members.next_value()?,
                Field::Name => name = members.next_value()?,
                Field::Input => input = members.next_value()?,
                Field::IsError => failed = members.next_value()?,
                Field::Content if kind == Type::ToolResult => output = members.next_value()?,
                Field::Content => undecoded = members.next_value()?,
                Field::Other => members.next_value().map(|IgnoredAny| ())?,
            }
        }
        let id = id.unwrap_or_default();
        Ok(match kind {
            Type::Text => Block::Text(text.unwrap_or_default()),
            Type::Thinking => Block::Thinking(text.unwrap_or_default()),
            Type::ToolUse => Block::Call { id, name: name.unwrap_or_default(), input },
            Type::ToolResult => {
                let late = undecoded.map(Raw::parse).transpose().map_err(A::Error::custom)?;
                let text = output.or(late).map(TextOr::into_text).unwrap_or_default();
                Block::Result { call: id, failed: failed == Some(true), text }
            }
            Type::Compaction => {
                Block::Compaction(undecoded.and_then(Raw::text).unwrap_or_default())
            }
            Type::Other => Block::Other,
        })
    }
}
