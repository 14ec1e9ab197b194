//! The parts of a Gemini message, and the tools of Gemini CLI. Qwen Code, its fork, has both too.
//!
//! Both harnesses store a history again when they change it. So a [`Writer`] remembers the entries
//! of each part, and a part that is only restated claims them through [`Writer::earlier`].

mod text;
mod tools;
mod writer;

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Deserialize;

pub(in crate::harness) use self::text::{ACKNOWLEDGEMENT, Speaker};
pub(in crate::harness) use self::writer::{Extent, Link, Piece, Writer};
use crate::read::content::join;
use crate::read::json::{self, Fields, Raw, Text};

pub(in crate::harness) enum Part {
    Text(String),
    Thought(String),
    /// The contents of a file that a prompt named with `@`.
    File {
        path: String,
        text: String,
    },
    Call {
        id: String,
        tool: String,
        arguments: String,
    },
    Response {
        id: String,
        text: String,
        failed: bool,
    },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Stored<'a> {
    text: Option<Text<'a>>,
    thought: Option<bool>,
    function_call: Option<Function<'a>>,
    function_response: Option<Function<'a>>,
}

/// A call or a response.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Function<'a> {
    id: Option<Text<'a>>,
    #[serde(default)]
    name: Text<'a>,
    args: Option<Raw<'a>>,
    response: Option<Fields<'a>>,
}

impl Function<'_> {
    /// The Gemini API pairs a call that has no id with its response by name.
    fn id(&self) -> String {
        self.id.as_deref().unwrap_or(&self.name).to_owned()
    }
}

impl Part {
    /// The parts of a message's content, which is a string, a part, or a list of either.
    pub fn list(content: Option<Raw<'_>>) -> Result<Vec<Self>, json::Error> {
        let stored: Vec<Stored<'_>> = match content {
            Some(list) if list.get().starts_with('[') => list
                .parse()
                .or_else(|_| list.parse::<Vec<Raw<'_>>>()?.into_iter().map(Stored::of).collect())?,
            one => Vec::from_iter(one.map(Stored::of).transpose()?),
        };
        let mut parts: Vec<_> = stored.into_iter().filter_map(Stored::into_part).collect();
        text::find_files(&mut parts);
        Ok(parts)
    }

    pub fn call(id: &str, tool: &str, arguments: Option<Raw<'_>>) -> Self {
        let arguments = arguments.map_or("{}", Raw::get).to_owned();
        Self::Call { id: id.to_owned(), tool: tool.to_owned(), arguments }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// What every statement of this part has in common.
    pub fn key(&self, speaker: Speaker) -> u64 {
        match self {
            Self::Text(text) | Self::Thought(text) | Self::File { text, .. } => {
                hash((speaker == Speaker::Model, text.trim()))
            }
            // The spacing of the arguments depends on how deep in a record they stand.
            Self::Call { id, tool, arguments } => {
                hash((id, tool, json::parse(arguments).map(Raw::flatten).unwrap_or_default()))
            }
            Self::Response { id, text, .. } => hash((id, text)),
        }
    }
}

impl<'a> Stored<'a> {
    fn of(raw: Raw<'a>) -> Result<Self, json::Error> {
        raw.text()
            .map_or_else(|| raw.parse(), |text| Ok(Self { text: Some(text), ..Self::default() }))
    }

    /// `None` for an image or an empty text.
    fn into_part(self) -> Option<Part> {
        if let Some(call) = self.function_call {
            return Some(Part::call(&call.id(), &call.name, call.args));
        }
        if let Some(function) = self.function_response {
            let (id, response) = (function.id(), function.response.unwrap_or_default());
            let texts = response.0.iter().map(|(_, value)| {
                value.text().map_or_else(|| Cow::Owned(value.flatten()), |text| text.0)
            });
            let (text, failed) = (join(texts).into_owned(), response.get("error").is_some());
            return Some(Part::Response { id, text, failed });
        }
        let text = self.text.filter(|text| !text.trim_start().is_empty())?.into();
        Some(if self.thought == Some(true) { Part::Thought(text) } else { Part::Text(text) })
    }
}

/// Stands in for an id or a text, of which only equality matters.
pub(in crate::harness) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
