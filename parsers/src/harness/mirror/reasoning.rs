//! The readable reasoning that Mirror sends back, which depends on the API in use.

use super::proto::value::Kind;
use super::proto::{AssistantMessage, InferenceConfig, Struct, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    ChatCompletions,
    Responses,
    AnthropicMessages,
}

impl Api {
    pub fn of(inference: Option<&InferenceConfig>) -> Self {
        match inference.map_or("", InferenceConfig::api) {
            name if name.contains("responses") => Self::Responses,
            name if name.contains("anthropic") => Self::AnthropicMessages,
            _ => Self::ChatCompletions,
        }
    }

    pub fn reasoning(self, reply: &AssistantMessage) -> Vec<&str> {
        let details = reply.reasoning_details.iter();
        let of_type = |kind| details.clone().filter(move |item| text(item, "type") == Some(kind));
        match self {
            Self::ChatCompletions => {
                let plain = reply.reasoning_content();
                let texts = details.clone().filter_map(|i| text(i, "text").or(text(i, "summary")));
                // The details often say the same again.
                std::iter::once(plain).chain(texts.filter(|text| !plain.contains(text))).collect()
            }
            Self::Responses => of_type("reasoning")
                .flat_map(|item| objects(item, "summary").chain(objects(item, "content")))
                .filter_map(|part| text(part, "text"))
                .collect(),
            Self::AnthropicMessages => {
                of_type("thinking").filter_map(|block| text(block, "thinking")).collect()
            }
        }
    }

    /// Whether the reasoning is tied to the messages before it, so that a compaction voids it.
    pub fn ties_to_prefix(self, reply: &AssistantMessage) -> bool {
        let has_prefix = |provider: &Struct| provider.fields.contains_key("thinking_prefix");
        self == Self::AnthropicMessages && reply.provider_fields.as_ref().is_some_and(has_prefix)
    }
}

fn text<'a>(object: &'a Struct, name: &str) -> Option<&'a str> {
    match &object.fields.get(name)?.kind {
        Some(Kind::StringValue(text)) => Some(text),
        _ => None,
    }
}

fn objects<'a>(object: &'a Struct, name: &str) -> impl Iterator<Item = &'a Struct> {
    let values: &[Value] = match object.fields.get(name).and_then(|value| value.kind.as_ref()) {
        Some(Kind::ListValue(list)) => &list.values,
        _ => &[],
    };
    values.iter().filter_map(|value| match &value.kind {
        Some(Kind::StructValue(object)) => Some(object),
        _ => None,
    })
}
