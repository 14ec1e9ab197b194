//! The rows of a session file, as far as they bear on the context.

use serde::Deserialize;
use serde::de::Error as _;

use crate::harness::gemini::parts::{Part, Speaker};
use crate::model::{Tokens, Trigger};
use crate::read::json::{self, Fields, Raw, Text};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Row<'a> {
    pub uuid: Text<'a>,
    pub parent_uuid: Option<Text<'a>>,
    pub session_id: Text<'a>,
    pub agent_id: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    pub version: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub forked_from: Option<Raw<'a>>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    subtype: Option<Text<'a>>,
    provenance: Option<Text<'a>>,
    message: Option<StoredMessage<'a>>,
    usage_metadata: Option<Usage>,
    system_payload: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct StoredMessage<'a> {
    role: Option<Text<'a>>,
    parts: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    prompt_token_count: Option<u64>,
    cached_content_token_count: Option<u64>,
    candidates_token_count: Option<u64>,
    total_token_count: Option<u64>,
}

impl Usage {
    fn tokens(&self) -> Option<Tokens> {
        let prompt = self.prompt_token_count?;
        // Providers differ on whether the candidates include the thoughts, but the total always does.
        let beyond_prompt = self.total_token_count.and_then(|total| total.checked_sub(prompt));
        let output = beyond_prompt.max(self.candidates_token_count).unwrap_or(0);
        Tokens::with_prompt(prompt, self.cached_content_token_count.unwrap_or(0), 0, output).sent()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct StoredCompression<'a> {
    #[serde(default)]
    info: Info,
    compressed_history: Option<Vec<StoredMessage<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Info {
    trigger_reason: Option<String>,
    pub original_token_count: Option<u64>,
    /// An estimate, which can be far out.
    pub new_token_count: Option<u64>,
}

impl Info {
    pub fn trigger(&self) -> Trigger {
        match self.trigger_reason.as_deref() {
            Some("manual") => Trigger::Manual,
            Some(_) => Trigger::Auto,
            None => Trigger::Unknown,
        }
    }
}

pub(super) struct Message {
    pub speaker: Speaker,
    pub parts: Vec<Part>,
}

/// What a row does.
pub(super) enum Event {
    /// A prompt, a notice or a tool's result.
    Input(Message),
    Reply {
        message: Message,
        tokens: Option<Tokens>,
    },
    /// The model refused the request.
    ApiError,
    Compression {
        info: Info,
        history: Vec<Message>,
    },
    Rewind,
    Silent,
}

impl Row<'_> {
    /// A sub-agent's rows carry the id of its parent.
    pub fn owner(&self) -> String {
        let agent = self.agent_id.as_deref().map(|agent| format!("agent-{agent}"));
        agent.unwrap_or_else(|| self.session_id.to_string())
    }

    /// Whether it is the result of a `/compress` that failed. An automatic one leaves no row.
    pub fn is_failed_compression(&self) -> bool {
        /// The summary was larger than the history, could not be counted, was empty or was cut off.
        const FAILURES: [u8; 4] = [2, 3, 4, 6];
        if self.subtype.as_deref() != Some("slash_command") {
            return false;
        }
        let payload = self.system_payload.and_then(Raw::fields).unwrap_or_default();
        let shown: Vec<Fields<'_>> = payload.value("outputHistoryItems").unwrap_or_default();
        let status = |item: &Fields<'_>| item.object("compression")?.value("compressionStatus");
        shown.iter().filter_map(status).any(|status| FAILURES.contains(&status))
    }

    pub fn event(&self) -> Result<Event, json::Error> {
        let message = |speaker| {
            let parts = Part::list(self.message.as_ref().and_then(|message| message.parts))?;
            Ok(Message { speaker, parts })
        };
        Ok(match (&*self.kind, self.subtype.as_deref().unwrap_or_default()) {
            (_, "realtime_message") => Event::Silent,
            ("user", "" | "mid_turn_user_message")
                if self.provenance.as_deref().is_none_or(|from| from == "real_user") =>
            {
                Event::Input(message(Speaker::User)?)
            }
            ("user" | "tool_result", _) => Event::Input(message(Speaker::Harness)?),
            ("assistant", _) => {
                let tokens = self.usage_metadata.as_ref().and_then(Usage::tokens);
                Event::Reply { message: message(Speaker::Model)?, tokens }
            }
            ("system", "chat_compression") => self.compression()?,
            ("system", "rewind") => Event::Rewind,
            ("system", "ui_telemetry") if self.is_api_error() => Event::ApiError,
            // Under a name that is not known, a compression would pass for bookkeeping.
            _ if self.payload_has("\"compressedHistory\"") => {
                return Err(json::Error::custom("an unknown type"));
            }
            _ => Event::Silent,
        })
    }

    fn payload_has(&self, text: &str) -> bool {
        self.system_payload.is_some_and(|payload| payload.get().contains(text))
    }

    fn is_api_error(&self) -> bool {
        const NAME: &str = "qwen-code.api_error";
        let event = || self.system_payload?.fields()?.object("uiEvent");
        self.payload_has(NAME) && event().is_some_and(|event| event.is("event.name", NAME))
    }

    fn compression(&self) -> Result<Event, json::Error> {
        let payload = self.system_payload.ok_or(json::Error::missing_field("systemPayload"))?;
        let StoredCompression { info, compressed_history } = payload.parse()?;
        let Some(history) = compressed_history else {
            // Under a name that is not known, a history would go unnoticed.
            let has_messages = self.payload_has("\"parts\"");
            let missing = json::Error::missing_field("compressedHistory");
            return if has_messages { Err(missing) } else { Ok(Event::Silent) };
        };
        let message = |stored: StoredMessage<'_>| {
            let is_reply = stored.role.as_deref() == Some("model");
            let speaker = if is_reply { Speaker::Model } else { Speaker::User };
            Ok(Message { speaker, parts: Part::list(stored.parts)? })
        };
        let history = history.into_iter().map(message).collect::<Result<_, json::Error>>()?;
        Ok(Event::Compression { info, history })
    }
}
