//! Reading files and databases as they really are, without changing them.

pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod records;
mod salvage;
pub(crate) mod sqlite;
pub(crate) mod text;
pub(crate) mod time;
