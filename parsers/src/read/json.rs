//! Borrowed JSON values that survive a lone surrogate escape.
//!
//! Records are flat structs of these types. Tagged enums, `flatten` and `Value` would buffer, and
//! fail on a lone surrogate even in a field that is never used.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

pub(crate) type Error = serde_json::Error;

/// Parses one JSON value.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    serde_json::from_str(text)
}

/// Why a value did not parse. serde's own message may quote the transcript, so it is not used.
pub(crate) fn cause(error: &Error) -> String {
    let what = if error.is_data() { "a field of an unexpected type" } else { "invalid JSON" };
    format!("{what} at column {}", error.column())
}

/// A string, with U+FFFD for any lone surrogate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Text<'a>(pub Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<Text<'_>> for String {
    fn from(text: Text<'_>) -> Self {
        text.0.into_owned()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match TextOr::<de::IgnoredAny>::deserialize(deserializer)? {
            TextOr::Text(text) => Ok(text),
            TextOr::List(_) => Err(de::Error::custom("expected a string")),
        }
    }
}

/// A field that is either a string or a list, as a message's `content` usually is.
#[derive(Clone, Debug)]
pub(crate) enum TextOr<'a, T> {
    Text(Text<'a>),
    List(Vec<T>),
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for TextOr<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Read as bytes, a string may hold lone surrogates, and a list is still accepted.
        deserializer.deserialize_bytes(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TextOrVisitor<T> {
    type Value = TextOr<'de, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(TextOr::Text(Text(lossy(bytes))))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(TextOr::Text(Text(Cow::Owned(lossy(bytes).into_owned()))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(TextOr::List)
    }
}

fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// A value that is left unparsed, because its shape depends on another field or it may not be needed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Raw<'a>(&'a str);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Raw<'a> {
    /// The value's JSON text.
    pub fn get(self) -> &'a str {
        self.0
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, Error> {
        parse(self.0)
    }

    /// The value, if it is a string.
    pub fn text(self) -> Option<Text<'a>> {
        self.0.starts_with('"').then(|| self.parse().ok()).flatten()
    }

    /// A string's content, or else the JSON text. A call's arguments are stored either way.
    pub fn unquoted(self) -> Text<'a> {
        self.text().unwrap_or(Text(Cow::Borrowed(self.0)))
    }

    /// The members, if it is an object.
    pub fn fields(self) -> Option<Fields<'a>> {
        Fields::parse(self.0).ok()
    }

    /// Every string and number in the value at any depth, as `name: value` lines.
    pub fn flatten(self) -> String {
        let mut lines = String::new();
        self.scalars(|name, value| push_line(&mut lines, name, value));
        lines
    }

    /// Visits every string and number at any depth, with the name of its member if it has one.
    pub fn scalars(self, mut visit: impl FnMut(Option<&str>, &str)) {
        let (mut rest, mut name) = (self.0, None);
        while let Some(start) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
            if rest[..start].contains([',', '{']) {
                name = None;
            }
            let (token, after) = rest[start..].split_at(scalar_length(&rest[start..]));
            let value = Raw(token).unquoted();
            if after.trim_start().starts_with(':') {
                name = Some(value);
            } else {
                visit(name.take().as_deref(), &value);
            }
            rest = after;
        }
    }
}

/// Appends `name: value` on a line of its own.
pub(crate) fn push_line(lines: &mut String, name: Option<&str>, value: &str) {
    if !lines.is_empty() {
        lines.push('\n');
    }
    if let Some(name) = name {
        lines.extend([name, ": "]);
    }
    lines.push_str(value);
}

/// The length of the string or number that valid JSON text starts with.
fn scalar_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    if bytes[0] != b'"' {
        return bytes.iter().take_while(|byte| b"+-.eE0123456789".contains(byte)).count();
    }
    let escaped =
        |at: usize| bytes[..at].iter().rev().take_while(|&&b| b == b'\\').count() % 2 == 1;
    let close = memchr::memchr_iter(b'"', bytes).skip(1).find(|&at| !escaped(at));
    close.map_or(text.len(), |at| at + 1)
}

/// An object's members in order, each still unparsed.
#[derive(Debug, Default)]
pub(crate) struct Fields<'a>(pub Vec<(Text<'a>, Raw<'a>)>);

impl<'a> Fields<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        parse(text)
    }

    /// The member of that name, unless it is null.
    pub fn get(&self, name: &str) -> Option<Raw<'a>> {
        self.0.iter().find(|(own, raw)| **own == *name && raw.0 != "null").map(|&(_, raw)| raw)
    }

    /// Whether there is a member of that name, even a null one.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| **own == *name)
    }

    /// The member of that name, if it is a string.
    pub fn text(&self, name: &str) -> Option<Text<'a>> {
        self.get(name)?.text()
    }

    /// The member of that name, if it is an object.
    pub fn object(&self, name: &str) -> Option<Self> {
        self.get(name)?.fields()
    }

    /// The member of that name, if it is of the type wanted.
    pub fn value<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    /// Whether the member of that name is that string.
    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text(name).is_some_and(|text| *text == *value)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Fields<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(member) = members.next_entry()? {
            fields.push(member);
        }
        Ok(Fields(fields))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_spoils_only_itself() {
        let text: Text<'_> = parse(r#""a \ud83d b""#).unwrap();
        assert!(text.starts_with("a \u{fffd}") && text.ends_with(" b"), "{text:?}");
    }

    #[test]
    fn flattening_decodes_strings_and_keeps_their_names() {
        let raw: Raw<'_> =
            parse(r#"{"a": "x\n\"y\\", "on": true, "b": [7, {"c": -1.5e3}, "z"]}"#).unwrap();
        assert_eq!(raw.flatten(), "a: x\n\"y\\\nb: 7\nc: -1.5e3\nz");
    }
}
