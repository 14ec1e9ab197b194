//! What a harness writes to a hook's stdin.

use std::io::{BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The fields that any adapter reads, however the harness spells them.
#[derive(Debug)]
pub(crate) struct Payload {
    /// Empty if the harness names none.
    pub event: String,
    pub session_id: String,
    pub transcript_path: Option<PathBuf>,
    /// Why a session starts.
    source: Option<String>,
    /// The sub-agent that the event is about.
    pub agent_id: Option<String>,
    /// Given by our own extension and plugin.
    pub harness: Option<String>,
    pub tool_name: Option<String>,
    pub has_camel_case_event: bool,
    /// Whether it says what set a compaction off.
    pub has_trigger: bool,
    pub has_prompt: bool,
}

/// A payload as it is written. One harness gives both spellings of a key, so they cannot be aliases.
/// Tool output and prompts are skipped unread.
#[derive(Deserialize)]
struct Written {
    hook_event_name: Option<String>,
    #[serde(rename = "hookEventName")]
    camel_event_name: Option<String>,
    session_id: Option<String>,
    #[serde(rename = "sessionId")]
    camel_session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    #[serde(rename = "transcriptPath")]
    camel_transcript_path: Option<PathBuf>,
    source: Option<String>,
    agent_id: Option<String>,
    harness: Option<String>,
    trigger: Option<IgnoredAny>,
    prompt: Option<IgnoredAny>,
    tool_name: Option<String>,
    #[serde(rename = "toolName")]
    camel_tool_name: Option<String>,
}

impl Payload {
    /// Returns at the closing brace, so a harness need not close the pipe.
    pub(super) fn read(input: impl Read) -> Result<Self> {
        let mut input = serde_json::Deserializer::from_reader(BufReader::new(input));
        let own = Written::deserialize(&mut input)?;
        let has_camel_case_event = own.camel_event_name.is_some();
        let event = own.hook_event_name.or(own.camel_event_name.as_deref().map(pascal_case));
        ensure!(event.is_some() || own.camel_session_id.is_some(), "it has no `hook_event_name`");
        Ok(Self {
            event: event.unwrap_or_default(),
            session_id: own
                .session_id
                .or(own.camel_session_id)
                .context("it has no `session_id`")?,
            transcript_path: own.transcript_path.or(own.camel_transcript_path),
            source: own.source,
            agent_id: own.agent_id,
            harness: own.harness,
            tool_name: own.tool_name.or(own.camel_tool_name),
            has_camel_case_event,
            has_trigger: own.trigger.is_some(),
            has_prompt: own.prompt.is_some(),
        })
    }

    pub(super) fn follows_compaction(&self) -> bool {
        self.source.as_deref() == Some("compact")
    }

    pub(super) fn resumes(&self) -> bool {
        self.source.as_deref() == Some("resume")
    }
}

/// `post_tool_use` as settings spell it: `PostToolUse`.
fn pascal_case(name: &str) -> String {
    let words = name.split('_').map(str::chars);
    words
        .flat_map(|mut word| word.next().map(|c| c.to_ascii_uppercase()).into_iter().chain(word))
        .collect()
}
