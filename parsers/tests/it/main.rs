//! The parsers as a caller sees them, on stores that the tests write.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod archives;
mod charges;
mod claude;
mod codex;
mod copilot;
mod discovery;
mod fx;
mod gemini;
mod grok;
mod joined;
mod messages;
mod mirror;
mod opencode;
mod pi;
mod qwen;
mod requests;
mod samples;
mod saved;
mod scratch;
mod streams;
mod testdata;
mod wrapped;
