//! OpenTelemetry's attributes, and the JSON that they stand for.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::harness::requests::shape::{first, objects};
use crate::read::json::{Fields, Raw, Text};

/// Steps in a flat name that only say what kind of thing follows.
const WRAPPERS: [&str; 3] = ["message", "message_content", "tool_call"];

/// A flat name with more steps is no part of a message.
const DEEPEST: usize = 8;

#[derive(Default, Deserialize)]
pub(super) struct Attributes<'a>(#[serde(borrow)] Vec<Attribute<'a>>);

#[derive(Deserialize)]
struct Attribute<'a> {
    #[serde(borrow)]
    key: Text<'a>,
    #[serde(borrow, default)]
    value: Fields<'a>,
}

impl<'a> Attributes<'a> {
    /// Those of a span, an event or a log record.
    pub fn of(owner: &Fields<'a>) -> Self {
        owner.value("attributes").unwrap_or_default()
    }

    fn value(&self, key: &str) -> Option<&Fields<'a>> {
        self.0.iter().find(|attribute| *attribute.key == *key).map(|attribute| &attribute.value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    pub fn has_under(&self, prefix: &str) -> bool {
        self.0.iter().any(|attribute| attribute.key.starts_with(prefix))
    }

    /// A string as it is, and any other value as JSON.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        let value = self.value(key)?;
        match value.text("stringValue") {
            Some(text) => Some(text.0),
            None => Some(unwrapped(value))
                .filter(|value| !value.is_null())
                .map(|value| value.to_string().into()),
        }
    }

    pub fn is(&self, key: &str, wanted: &str) -> bool {
        self.text(key).is_some_and(|text| text == wanted)
    }

    /// The first of those that has something in it.
    pub fn first(&self, keys: &[&str]) -> Option<Cow<'a, str>> {
        keys.iter().filter_map(|key| self.text(key)).find(|text| !text.is_empty())
    }

    pub fn count(&self, keys: &[&str]) -> Option<u32> {
        self.first(keys)?.parse().ok()
    }

    /// The strings whose names start so.
    pub fn texts_under(&self, prefix: &str) -> impl Iterator<Item = Text<'a>> {
        let under = self.0.iter().filter(move |attribute| attribute.key.starts_with(prefix));
        under.filter_map(|attribute| attribute.value.text("stringValue"))
    }

    /// The list that was spread over `PREFIX0.role`, `PREFIX0.content` and so on, as JSON.
    pub fn gathered(&self, prefix: &str) -> Option<String> {
        let mut tree = Value::Null;
        for Attribute { key, value } in &self.0 {
            let Some(path) = key.strip_prefix(prefix) else { continue };
            let steps = path.split('.').filter(|step| !WRAPPERS.contains(step)).take(DEEPEST);
            let leaf = steps.fold(&mut tree, |branch, step| {
                if !branch.is_object() {
                    *branch = Value::Object(Map::new());
                }
                &mut branch[if step == "contents" { "content" } else { step }]
            });
            *leaf = unwrapped(value);
            if path.ends_with(".content")
                && let Some(blocks) = leaf.as_str().and_then(blocks)
            {
                *leaf = blocks;
            }
        }
        Some(with_lists(tree)).filter(Value::is_array).map(|list| list.to_string())
    }
}

/// A content that is a list of blocks has to be a string in a flat attribute.
fn blocks(content: &str) -> Option<Value> {
    let list: Vec<Value> = serde_json::from_str(content).ok()?;
    let is_block =
        |block: &Value| matches!(block["type"].as_str(), Some("text" | "tool_use" | "tool_result"));
    list.iter().any(is_block).then_some(Value::Array(list))
}

/// Turns each object whose members are numbered into a list.
fn with_lists(value: Value) -> Value {
    let Value::Object(members) = value else { return value };
    let numbers: Option<Vec<u64>> = members.keys().map(|name| name.parse().ok()).collect();
    let members = members.into_iter().map(|(name, member)| (name, with_lists(member)));
    let Some(numbers) = numbers else { return members.collect() };
    let mut numbered: Vec<_> = numbers.into_iter().zip(members).collect();
    numbered.sort_by_key(|&(number, _)| number);
    numbered.into_iter().map(|(_, (_, member))| member).collect()
}

/// A value without the `stringValue`, `arrayValue` and the like around each part of it.
fn unwrapped(value: &Fields<'_>) -> Value {
    if let Some(text) = value.text("stringValue") {
        Value::String(text.into())
    } else if let Some(list) = value.object("arrayValue") {
        objects(&list, "values").iter().map(unwrapped).collect()
    } else if let Some(map) = value.object("kvlistValue") {
        let members: Attributes<'_> = map.value("values").unwrap_or_default();
        members
            .0
            .into_iter()
            .map(|member| (String::from(member.key), unwrapped(&member.value)))
            .collect()
    } else {
        // An integer is often written as a string.
        let scalar = first(value, &["intValue", "doubleValue", "boolValue"]).map(Raw::unquoted);
        scalar.and_then(|scalar| serde_json::from_str(&scalar).ok()).unwrap_or_default()
    }
}
