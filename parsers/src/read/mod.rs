//! JSON records, text and times as stores really hold them.

pub(crate) mod content;
pub(crate) mod json;
mod lines;
pub(crate) mod records;
pub(crate) mod repository;
mod salvage;
pub(crate) mod seams;
pub(crate) mod sign;
pub(crate) mod span;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod unwrap;
