//! The records of a session file, as far as they bear on the context.
//!
//! Extensions add record types and roles of their own, so a field that only some types use stays
//! [`Raw`] until the type is known.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error as _;

use crate::Tokens;
use crate::read::content::HasText;
use crate::read::json::{self, Raw, Text, TextOr};
use crate::read::time;

pub(super) type Content<'a> = TextOr<'a, Block<'a>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    /// Absent in version 1, where each record follows the one above it.
    pub id: Option<Text<'a>>,
    pub parent_id: Option<Text<'a>>,
    pub timestamp: Option<Raw<'a>>,
    pub message: Option<Message<'a>>,
    pub content: Option<Raw<'a>>,
    pub summary: Option<Raw<'a>>,
    pub provider: Option<Raw<'a>>,
    pub model_id: Option<Raw<'a>>,
    pub target_id: Option<Text<'a>>,
    pub replacement: Option<Replacement<'a>>,
    pub first_kept_entry_id: Option<Text<'a>>,
    pub first_kept_entry_index: Option<usize>,
    pub retained_tail: Option<Vec<Message<'a>>>,
    pub system_message: Option<Message<'a>>,
    pub tokens_before: Option<f64>,
    pub tokens_after: Option<f64>,
    pub usage: Option<Raw<'a>>,
    pub from_hook: Option<bool>,
    pub preserve_data: Option<Raw<'a>>,
    pub details: Option<Raw<'a>>,
}

impl Record<'_> {
    /// Refuses a compaction or a message in a form that is not known, which would pass for
    /// bookkeeping or for an empty summary.
    pub fn check_type(&self) -> Result<(), json::Error> {
        let has_summary = self.summary.is_some_and(|summary| summary.get().starts_with('"'));
        let has_tail = self.first_kept_entry_id.is_some() || self.retained_tail.is_some();
        match &*self.kind {
            "compaction" if has_summary || self.preserve_data.is_some() => Ok(()),
            "compaction" => Err(json::Error::missing_field("summary")),
            "message" | "reset_boundary" => Ok(()),
            _ if has_tail || self.message.is_some() => Err(json::Error::custom("an unknown type")),
            _ => Ok(()),
        }
    }

    pub fn time(&self) -> Option<Timestamp> {
        let raw = self.timestamp?;
        raw.text().map_or_else(|| time::millis(raw.parse().ok()?), |text| time::iso(&text))
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Replacement<'a> {
    pub content: Option<Content<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub role: Text<'a>,
    pub content: Option<Content<'a>>,
    pub sections: Option<Raw<'a>>,
    pub provider: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub usage: Option<Usage>,
    pub stop_reason: Option<Text<'a>>,
    pub error_message: Option<Text<'a>>,
    pub tool_call_id: Option<Text<'a>>,
    pub is_error: Option<bool>,
    pub nested_calls: Option<Raw<'a>>,
    pub pruned_at: Option<Raw<'a>>,
    pub command: Option<Raw<'a>>,
    pub code: Option<Raw<'a>>,
    pub output: Option<Raw<'a>>,
    pub exit_code: Option<f64>,
    pub truncated: Option<bool>,
    pub full_output_path: Option<Text<'a>>,
    pub exclude_from_context: Option<bool>,
    pub files: Option<Raw<'a>>,
    pub summary: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type", default)]
    pub kind: Text<'a>,
    pub text: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    pub redacted: Option<bool>,
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub arguments: Option<Raw<'a>>,
}

impl HasText for Block<'_> {
    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    input: Option<f64>,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write1h: Option<f64>,
    output: Option<f64>,
}

impl Usage {
    pub fn billed(&self) -> Option<Tokens> {
        let count = |count| tokens(count).unwrap_or(0);
        let billed = Tokens {
            input: count(self.input),
            cache_read: count(self.cache_read),
            cache_write: count(self.cache_write),
            cache_write_hour: 0,
            output: count(self.output),
        };
        billed.written_for_an_hour(count(self.cache_write1h)).sent()
    }
}

/// A count of tokens. JavaScript may write a fraction, and 0 means that nothing was reported.
pub(super) fn tokens(count: Option<f64>) -> Option<u64> {
    count.map(|count| count as u64).filter(|&count| count > 0)
}

pub(super) fn blocks<'c, 'a>(content: Option<&'c Content<'a>>) -> &'c [Block<'a>] {
    match content {
        Some(TextOr::List(blocks)) => blocks,
        _ => &[],
    }
}

/// The content's text blocks, one to a line.
pub(super) fn text<'c>(content: Option<&'c Content<'_>>) -> std::borrow::Cow<'c, str> {
    content.map(Content::text).unwrap_or_default()
}
