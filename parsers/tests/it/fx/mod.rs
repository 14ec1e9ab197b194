//! fx's three logs, its two kinds of checkpoint text, and the files beside them.

mod build;
mod conversation;
mod stores;
mod summaries;
mod tools;
mod turn_log;
mod version2;
