//! Reading files and databases as they really are, without changing them.

pub(crate) mod content;
mod decode;
pub(crate) mod folder;
pub(crate) mod input;
pub(crate) mod json;
mod lines;
mod markers;
pub(crate) mod records;
mod salvage;
pub(crate) mod sign;
pub(crate) mod sqlite;
pub(crate) mod text;
pub(crate) mod time;
