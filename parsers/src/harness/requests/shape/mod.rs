//! Reads what was sent to a model and what came back, in whichever API's shape it is.
//!
//! The shapes do not clash: what is a content block in one API is an item of the list in another,
//! under a different `type`. So there is one reader, and nobody has to say which API it is.

mod counts;
mod message;
mod reply;
mod request;
mod stream;

pub(crate) use self::counts::Counts;
pub use self::message::{BOILERPLATE, INJECTED, SUMMARY};
pub(crate) use self::message::{Part, Speaker, is_message, parts};
pub(crate) use self::reply::Reply;
pub(crate) use self::request::Request;
use crate::read::json::{Fields, Raw, Text};

/// The elements of a value, if it is an array.
pub(crate) fn elements(list: Raw<'_>) -> Option<Vec<Raw<'_>>> {
    if list.get().starts_with('[') { list.parse().ok() } else { None }
}

/// The objects in a member that is an array.
pub(super) fn objects<'a>(fields: &Fields<'a>, name: &str) -> Vec<Fields<'a>> {
    fields.value(name).unwrap_or_default()
}

/// The first of those members that is there, for a thing that each API names in its own way.
pub(super) fn first<'a>(fields: &Fields<'a>, names: &[&str]) -> Option<Raw<'a>> {
    names.iter().find_map(|name| fields.get(name))
}

/// The first of those members that is a string with something in it.
pub(super) fn first_text<'a>(fields: &Fields<'a>, names: &[&str]) -> Option<Text<'a>> {
    names.iter().filter_map(|name| fields.text(name)).find(|text| !text.is_empty())
}
