//! The items of the model's history, as the Responses API spells them.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::de::Error as _;

use crate::read::content::TextBlock;
use crate::read::json::{self, Fields, Raw, Text, TextOr};

pub(super) enum Item<'a> {
    Message(Author, Vec<Part<'a>>),
    /// The readable parts of the model's reasoning, often none.
    Reasoning(Vec<Part<'a>>),
    Call {
        id: Option<Text<'a>>,
        tool: Cow<'a, str>,
        input: Input<'a>,
    },
    Output {
        id: Option<Text<'a>>,
        parts: Vec<Part<'a>>,
        failed: bool,
    },
    /// An encrypted summary.
    Compaction,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Author {
    User,
    Developer,
    Assistant,
    /// Another agent of the same tree.
    Agent,
}

/// A piece of text. Images and encrypted parts are left out.
pub(super) struct Part<'a> {
    pub text: Text<'a>,
    /// What newer releases say that it is, such as `user.text`.
    pub label: Option<Text<'a>>,
}

pub(super) enum Input<'a> {
    /// A JSON object's text.
    Arguments(Text<'a>),
    /// A patch or a script.
    Freeform(Text<'a>),
}

impl<'a> Item<'a> {
    /// `None` for tool schemas, settings and types that are not known.
    pub fn parse(item: &Fields<'a>) -> Result<Option<Self>, json::Error> {
        let kind = item.text("type").ok_or_else(|| json::Error::missing_field("type"))?;
        let call = |tool, input| Self::Call { id: item.text("call_id"), tool, input };
        let text = |name| item.get(name).map(Raw::unquoted).unwrap_or_default();
        Ok(Some(match &*kind {
            "message" => Self::message(item)?,
            "agent_message" => Self::agent_message(item)?,
            "reasoning" => {
                let mut readable = parts(item.get("summary"), Vec::new())?;
                readable.extend(parts(item.get("content"), Vec::new())?);
                Self::Reasoning(readable)
            }
            "function_call" => call(tool_name(item), Input::Arguments(text("arguments"))),
            "custom_tool_call" => call(tool_name(item), Input::Freeform(text("input"))),
            "local_shell_call" => call("local_shell".into(), Input::Arguments(text("action"))),
            "web_search_call" => call("web_search".into(), Input::Arguments(text("action"))),
            "tool_search_call" => call("tool_search".into(), Input::Arguments(text("arguments"))),
            "image_generation_call" => {
                call("image_generation".into(), Input::Freeform(text("revised_prompt")))
            }
            "function_call_output" | "custom_tool_call_output" => Self::output(item)?,
            "compaction" | "compaction_summary" | "context_compaction" => Self::Compaction,
            _ => return Ok(None),
        }))
    }

    fn message(item: &Fields<'a>) -> Result<Self, json::Error> {
        let author = match item.text("role").as_deref() {
            Some("user") => Author::User,
            Some("assistant") => Author::Assistant,
            _ => Author::Developer,
        };
        let labels = item.get("internal_chat_message_metadata_passthrough");
        let labels = labels.and_then(|raw| raw.fields()?.value("content_item_kinds"));
        Ok(Self::Message(author, parts(item.get("content"), labels.unwrap_or_default())?))
    }

    pub fn agent_message(item: &Fields<'a>) -> Result<Self, json::Error> {
        Ok(Self::Message(Author::Agent, parts(item.get("content"), Vec::new())?))
    }

    fn output(item: &Fields<'a>) -> Result<Self, json::Error> {
        let (mut output, mut failed) = (item.get("output"), false);
        // The first releases wrap the text in an object.
        if let Some(wrapper) = output.filter(|raw| raw.get().starts_with('{')).and_then(Raw::fields)
        {
            failed = wrapper.value("success") == Some(false);
            output = wrapper.get("content");
        }
        Ok(Self::Output { id: item.text("call_id"), parts: parts(output, Vec::new())?, failed })
    }

    /// Equal for an item and its copy in a `replacement_history`.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        std::mem::discriminant(self).hash(&mut hasher);
        match self {
            Self::Message(author, parts) => {
                author.hash(&mut hasher);
                parts.iter().for_each(|part| part.text.hash(&mut hasher));
            }
            Self::Reasoning(parts) => parts.iter().for_each(|part| part.text.hash(&mut hasher)),
            Self::Call { id, input: Input::Arguments(text) | Input::Freeform(text), .. } => {
                (id.as_deref(), &**text).hash(&mut hasher);
            }
            // Output is most of a rollout, and its call and length tell it apart.
            Self::Output { id, parts, .. } => {
                id.as_deref().hash(&mut hasher);
                parts.iter().for_each(|part| part.text.len().hash(&mut hasher));
            }
            Self::Compaction => {}
        }
        hasher.finish()
    }
}

fn parts<'a>(
    content: Option<Raw<'a>>,
    labels: Vec<Text<'a>>,
) -> Result<Vec<Part<'a>>, json::Error> {
    let stored = match content.map(Raw::parse).transpose()? {
        None => Vec::new(),
        Some(TextOr::Text(text)) => vec![TextBlock { text: Some(text) }],
        Some(TextOr::List(stored)) => stored,
    };
    let mut labels = labels.into_iter();
    let part = |stored: TextBlock<'a>| {
        let label = labels.next().filter(|label| **label != *"unknown");
        Some(Part { text: stored.text?, label })
    };
    Ok(stored.into_iter().filter_map(part).collect())
}

/// A tool's name with its namespace, spelled as a script would call it.
fn tool_name<'a>(call: &Fields<'a>) -> Cow<'a, str> {
    let name = call.text("name").unwrap_or_default().0;
    match call.text("namespace").as_deref() {
        None | Some("" | "functions") => name,
        Some(namespace) => format!("{}__{name}", namespace.trim_end_matches('_')).into(),
    }
}
