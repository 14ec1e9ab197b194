//! The fields of a line that bear on the context.
//!
//! Most of a file's bytes are in none of them: `toolUseResult`, which is a display copy, the `data`
//! of progress lines and the request ledger are all stepped over undecoded.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::attachment::Attachment;
use super::block::Block;
use super::calls::Ending;
use super::prompt::Author;
use crate::Tokens;
use crate::read::json::{self, Raw, Text, TextOr};
use crate::read::records::{self, Record};

/// The hash of a uuid or a tool call's id, which stands in for it to keep rows small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id(u64);

impl Id {
    /// `None` for an id that a secret scanner has blanked, since unrelated rows then share it.
    pub fn of(text: &str) -> Option<Self> {
        const BLANK: &str = "REDACTED";
        // The word would cover one of these places, and few ids have one of its letters at any.
        let mut probes =
            text.as_bytes().chunks_exact(BLANK.len()).map(|part| part[BLANK.len() - 1]);
        let is_blanked = probes.any(|byte| matches!(byte, b'A' | b'C'..=b'E' | b'R' | b'T'))
            && text.contains(BLANK);
        // It must have 64 bits on every target, which the Fx hash of the maps has not.
        (!is_blanked).then(|| Self(FixedState::default().hash_one(text)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Type {
    User,
    Assistant,
    Attachment,
    System,
    ContentReplacement,
    QueueOperation,
    /// Bookkeeping. With a `uuid`, as on a progress line, it can still be a link in the chain.
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    pub r#type: Type,
    pub subtype: Option<Text<'a>>,
    pub operation: Option<Raw<'a>>,
    pub uuid: Option<Text<'a>>,
    /// Null at a root, which is not the same as absent.
    #[serde(deserialize_with = "present")]
    pub parent_uuid: Option<Option<Text<'a>>>,
    pub logical_parent_uuid: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    pub session_id: Option<Text<'a>>,
    pub request_id: Option<Raw<'a>>,
    pub agent_id: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    pub version: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub forked_from: Option<Raw<'a>>,
    pub origin: Option<Raw<'a>>,
    pub prompt_source: Option<Raw<'a>>,
    pub holds_persons_words: Option<Raw<'a>>,
    pub permission_decision: Option<Raw<'a>>,
    pub command_run: Option<Raw<'a>>,
    pub command_outcome: Option<Raw<'a>>,
    #[serde(rename = "sourceToolUseID")]
    pub source_tool_use_id: Option<Text<'a>>,
    pub message: Message<'a>,
    pub content: Option<Raw<'a>>,
    #[serde(deserialize_with = "present")]
    pub attachment: Option<Box<Attachment<'a>>>,
    pub rendered: Option<Vec<Rendered<'a>>>,
    pub compact_metadata: Option<Box<CompactMetadata<'a>>>,
    pub summarize_metadata: Option<Raw<'a>>,
    pub microcompact_metadata: Option<Box<MicrocompactMetadata<'a>>>,
    pub replacements: Vec<Replacement<'a>>,
}

/// All that is read of a bookkeeping line, whose other fields may have any shape.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Envelope<'a> {
    r#type: Type,
    uuid: Option<Raw<'a>>,
    #[serde(deserialize_with = "present")]
    parent_uuid: Option<Raw<'a>>,
    is_sidechain: Option<bool>,
    agent_id: Option<Raw<'a>>,
}

pub(super) struct Parser;

impl records::Parser for Parser {
    type Parsed<'a> = Line<'a>;

    fn parse<'a>(&self, record: Record<'a>) -> Result<Line<'a>, json::Error> {
        Line::parse(record)
    }
}

impl<'a> Line<'a> {
    pub fn parse(record: Record<'a>) -> Result<Self, json::Error> {
        // The ledger repeats whole messages under the same field names as a row.
        if record.text.starts_with(r#"{"type":"api-request"#) {
            return record.parse::<Envelope<'a>>().map(Self::from);
        }
        // `Line` is a large struct, so it is checked by reference and not moved out of the `Result`.
        let mut line = record.parse::<Self>();
        match &line {
            Ok(own) => {
                if let Some(field) = own.missing_field() {
                    line = Err(json::Error::missing_field(field));
                }
            }
            Err(_) => {
                if let Ok(envelope @ Envelope { r#type: Type::Other | Type::QueueOperation, .. }) =
                    record.parse()
                {
                    line = Ok(envelope.into());
                }
            }
        }
        line
    }

    fn missing_field(&self) -> Option<&'static str> {
        match self.r#type {
            Type::User | Type::Assistant if self.uuid.is_none() => Some("uuid"),
            Type::User | Type::Assistant if self.message.content.is_none() => Some("content"),
            _ => None,
        }
    }

    /// Whether it has a place in the tree of rows.
    pub fn is_linked(&self) -> bool {
        match self.r#type {
            Type::ContentReplacement | Type::QueueOperation => true,
            Type::Other => self.uuid.is_some() && self.parent_uuid.is_some(),
            _ => self.uuid.is_some(),
        }
    }

    pub fn id(&self) -> Option<Id> {
        Id::of(self.uuid.as_deref()?)
    }

    /// Who wrote this `user` row, as far as it says.
    pub fn author(&self) -> Author {
        if self.is_meta == Some(true) || self.source_tool_use_id.is_some() {
            return Author::Harness;
        }
        match (Author::of_origin(self.origin), self.prompt_source.and_then(Raw::text).as_deref()) {
            (Author::Unstated, Some("system")) => Author::Harness,
            (Author::Unstated, Some("typed")) => Author::Person,
            (author, _) => author,
        }
    }

    /// How the call ended whose result is on this row.
    pub fn ending(&self, failed: bool) -> Ending {
        if !failed {
            Ending::Well
        } else if !has(self.permission_decision, "source", "user_reject") {
            Ending::Failed
        } else if self.holds_persons_words.is_some_and(|holds| holds.get() == "true") {
            Ending::RefusedInWords
        } else {
            Ending::Refused
        }
    }

    pub fn is_failed_compaction(&self) -> bool {
        has(self.command_run, "command", "compact") && has(self.command_outcome, "kind", "failed")
    }
}

fn has(object: Option<Raw<'_>>, name: &str, value: &str) -> bool {
    object.and_then(Raw::fields).is_some_and(|fields| fields.is(name, value))
}

impl<'a> From<Envelope<'a>> for Line<'a> {
    fn from(envelope: Envelope<'a>) -> Self {
        Self {
            uuid: envelope.uuid.and_then(Raw::text),
            parent_uuid: envelope.parent_uuid.map(Raw::text),
            is_sidechain: envelope.is_sidechain,
            agent_id: envelope.agent_id.and_then(Raw::text),
            ..Self::default()
        }
    }
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub content: Option<TextOr<'a, Block<'a>>>,
    usage: Option<Usage>,
    context_management: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Message<'_> {
    /// The counts of the request that this message answers.
    pub fn tokens(&self) -> Option<Tokens> {
        let usage = self.usage.as_ref()?;
        let tokens = Tokens {
            input: usage.input_tokens.unwrap_or(0),
            cache_read: usage.cache_read_input_tokens.unwrap_or(0),
            cache_write: usage.cache_creation_input_tokens.unwrap_or(0),
            cache_write_hour: 0,
            output: usage.output_tokens.unwrap_or(0),
        };
        let hour = usage.cache_creation.as_ref().and_then(|split| split.ephemeral_1h_input_tokens);
        tokens.written_for_an_hour(hour.unwrap_or(0)).sent()
    }

    /// The summary, if the server compacted the request that this message answers.
    pub fn compaction(&self) -> Option<&str> {
        let Some(TextOr::List(blocks)) = &self.content else { return None };
        blocks.iter().find_map(|block| match block {
            Block::Compaction(summary) => Some(&**summary),
            _ => None,
        })
    }

    /// Whether the server says that it cleared tool results from the request.
    pub fn server_cleared_results(&self) -> bool {
        self.context_management.is_some_and(|edits| edits.get().contains("clear_tool_uses"))
    }
}

/// What an attachment added to the request.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Rendered<'a> {
    pub content: Option<TextOr<'a, Block<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct CompactMetadata<'a> {
    pub trigger: Option<Text<'a>>,
    pub pre_tokens: Option<u64>,
    pub post_tokens: Option<u64>,
    pub duration_ms: Option<f64>,
    /// Present when only a part of the conversation was summarised.
    pub messages_summarized: Option<Raw<'a>>,
    pub preserved_messages: Option<Preserved<'a>>,
    pub preserved_segment: Option<Preserved<'a>>,
}

/// The rows that a compaction kept, as a list or as the two ends of a run.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Preserved<'a> {
    pub anchor_uuid: Option<Text<'a>>,
    pub uuids: Option<Vec<Text<'a>>>,
    /// The same list, with the rows that are never stored, such as a hook's progress.
    pub all_uuids: Vec<Text<'a>>,
    pub head_uuid: Text<'a>,
    pub tail_uuid: Text<'a>,
}

impl Preserved<'_> {
    /// The last stored row of the list, if `end` is the last of all.
    pub fn stored_end(&self, end: &str) -> Option<&str> {
        self.all_uuids.last().filter(|last| ***last == *end)?;
        self.uuids.as_ref()?.last().map(|uuid| &**uuid)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct MicrocompactMetadata<'a> {
    pub trigger: Option<Text<'a>>,
    pub compacted_tool_ids: Option<Vec<Text<'a>>>,
    #[serde(rename = "clearedAttachmentUUIDs")]
    pub cleared_attachment_uuids: Vec<Text<'a>>,
}

/// The text that is sent in place of a tool result from here on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Replacement<'a> {
    pub tool_use_id: Text<'a>,
    pub replacement: Text<'a>,
}
