//! The command as a user runs it, in a scratch home folder.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod sandbox;
mod story;

mod html;
mod scan;
