//! The command as a user runs it, in a scratch home folder.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod incident;
mod readers;
mod sandbox;
mod story;

mod baseline;
mod check;
mod config;
mod formats;
mod hostile;
mod html;
mod scan;
