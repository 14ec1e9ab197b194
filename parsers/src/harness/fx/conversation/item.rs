//! The items of a turn, which both logs spell alike.

use serde::Deserialize;

use crate::read::json::{self, Fields, Raw, Text};

pub(super) enum Item<'a> {
    Prompt(Message<'a>),
    /// What the user typed while the turn ran.
    Steering(Message<'a>),
    Reply(Message<'a>),
    /// Folder rules and notices from fx.
    Note(Message<'a>),
    /// fx's description of the machine and its settings.
    Runtime(Raw<'a>),
    Call(ToolCall<'a>),
    Result(ToolResult<'a>),
    End(TurnEnd<'a>),
}

impl<'a> Item<'a> {
    /// `None` for a type that the model never sees.
    pub fn parse(kind: &str, data: &'a str) -> Result<Option<Self>, json::Error> {
        Ok(Some(match kind {
            "user" => Self::Prompt(json::parse(data)?),
            "steering" => Self::Steering(json::parse(data)?),
            "assistant" => Self::Reply(json::parse(data)?),
            "context_note" => Self::Note(json::parse(data)?),
            "runtime_context" => {
                return Ok(Fields::parse(data)?.get("messages").map(Self::Runtime));
            }
            "tool_call" => Self::Call(json::parse(data)?),
            "tool_result" => Self::Result(json::parse(data)?),
            "turn_completed" | "turn_end" | "interrupted" | "interruption" => {
                Self::End(json::parse(data)?)
            }
            _ => return Ok(None),
        }))
    }
}

#[derive(Deserialize)]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
    #[serde(borrow)]
    pub provider_replay: Option<Replay<'a>>,
    /// Whether calls that come next belong to another step.
    pub standalone_response: Option<bool>,
}

/// A reply in its provider's own terms, which only the model that wrote it is sent again.
#[derive(Deserialize)]
pub(super) struct Replay<'a> {
    #[serde(borrow)]
    source: Option<Raw<'a>>,
    #[serde(borrow)]
    parts_json: Option<Text<'a>>,
}

impl<'a> Replay<'a> {
    pub fn model(&self) -> Option<Text<'a>> {
        self.source?.fields()?.text("model")
    }

    /// The reasoning that is not encrypted.
    pub fn reasoning(&self) -> String {
        let parts: Vec<Raw<'_>> =
            self.parts_json.as_deref().and_then(|text| json::parse(text).ok()).unwrap_or_default();
        let is_reasoning = |part: &Raw<'_>| {
            part.fields().is_some_and(|f| f.is("type", "reasoning") || f.is("type", "thinking"))
        };
        let mut text = String::new();
        for part in parts.into_iter().filter(is_reasoning) {
            part.scalars(|name, value| {
                if matches!(name, Some("text" | "thinking")) {
                    json::push_line(&mut text, None, value);
                }
            });
        }
        text
    }
}

#[derive(Deserialize)]
pub(super) struct ToolCall<'a> {
    #[serde(borrow, default)]
    pub call_id: Text<'a>,
    #[serde(borrow)]
    pub tool_name: Text<'a>,
    #[serde(borrow, default)]
    pub arguments_json: Text<'a>,
}

#[derive(Deserialize)]
pub(super) struct ToolResult<'a> {
    #[serde(borrow, default)]
    pub call_id: Text<'a>,
    #[serde(borrow, default)]
    pub tool_name: Text<'a>,
    #[serde(borrow)]
    pub status: Option<Text<'a>>,
    #[serde(borrow)]
    pub artifact_ref: Option<Text<'a>>,
    pub stored_bytes: Option<usize>,
    #[serde(borrow)]
    pub completeness: Option<Text<'a>>,
    /// The start of the output; the whole of it is in the file that `artifact_ref` names.
    #[serde(borrow)]
    pub preview: Option<Text<'a>>,
    #[serde(borrow)]
    pub permission_feedback: Option<Vec<Text<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct TurnEnd<'a> {
    #[serde(borrow)]
    pub partial_text: Option<Text<'a>>,
    #[serde(borrow)]
    pub files: Option<Vec<TouchedFile<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct TouchedFile<'a> {
    #[serde(borrow, default)]
    pub path: Text<'a>,
}
