//! What a harness writes to a hook's stdin.

use std::io::{BufReader, Read};
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The fields that any adapter reads. Tool output and prompts are skipped unread.
#[derive(Debug, Deserialize)]
pub(crate) struct Payload {
    #[serde(rename = "hook_event_name")]
    pub event: String,
    pub session_id: String,
    pub transcript_path: Option<PathBuf>,
    /// Why a session starts.
    pub source: Option<String>,
    /// The sub-agent that the event is about.
    pub agent_id: Option<String>,
    /// Given by our own extension and plugin.
    pub harness: Option<String>,
    #[serde(rename = "hookEventName")]
    pub camel_case_event: Option<IgnoredAny>,
}

impl Payload {
    /// Returns at the closing brace, so a harness need not close the pipe.
    pub(super) fn read(input: impl Read) -> Result<Self> {
        Ok(Self::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(input)))?)
    }

    pub(super) fn follows_compaction(&self) -> bool {
        self.source.as_deref() == Some("compact")
    }
}
