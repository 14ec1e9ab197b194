//! Borrowed JSON values, and a reader that is quick to step over what no one asks for.
//!
//! Most of a store's bytes are never sent to a model, so speed lies in skipping them. What is
//! skipped is still checked in full, since that is how a damaged line is noticed.
//!
//! Records are flat structs of the types here. Tagged enums, `flatten` and `Value` would decode and
//! buffer every field, and cannot hold a [`Raw`].

#[cfg(test)]
mod agreement;
mod cursor;
mod de;
mod error;
mod string;
mod unescape;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use self::cursor::Cursor;
pub(crate) use self::error::Error;

/// Parses one JSON value.
#[inline]
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    let mut cursor = Cursor::new(text);
    let mut value = T::deserialize(&mut cursor);
    if value.is_ok()
        && let Err(fault) = cursor.finish()
    {
        value = Err(fault);
    }
    value.map_err(|fault| cursor.place(fault))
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
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Text(text.into()))
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self::Value, E> {
        self.visit_string(text.to_owned())
    }

    fn visit_string<E>(self, text: String) -> Result<Self::Value, E> {
        Ok(Text(text.into()))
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
        deserializer.deserialize_any(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TextOrVisitor<T> {
    type Value = TextOr<'de, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(TextOr::Text(Text(text.into())))
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self::Value, E> {
        self.visit_string(text.to_owned())
    }

    fn visit_string<E>(self, text: String) -> Result<Self::Value, E> {
        Ok(TextOr::Text(Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(TextOr::List)
    }
}

/// A value that is left unparsed, because its shape depends on another field or it may not be needed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Raw<'a>(&'a str);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(de::RAW, RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_borrowed_str<E>(self, json: &'de str) -> Result<Self::Value, E> {
        Ok(Raw(json))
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
        // The value has been checked, so this cannot fail.
        _ = Cursor::new(self.0).scalars(None, &mut visit);
    }
}

/// Appends `name: value` on a line of its own.
pub(crate) fn push_line(lines: &mut String, name: Option<&str>, value: &str) {
    if !lines.is_empty() {
        lines.push('\n');
    }
    if let Some(name) = name {
        lines.push_str(name);
        lines.push_str(": ");
    }
    lines.push_str(value);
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
    fn flattening_decodes_strings_and_keeps_their_names() {
        let raw: Raw<'_> =
            parse(r#"{"a": "x\n\"y\\", "on": true, "b": [7, {"c": -1.5e3}, "z"]}"#).unwrap();
        assert_eq!(raw.flatten(), "a: x\n\"y\\\nb: 7\nc: -1.5e3\nz");
    }
}
