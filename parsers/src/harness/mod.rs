//! One module for each harness, which turns its records into sessions.

mod claude;
mod codex;
mod fx;
mod grok;
mod mirror;
mod opencode;
mod pi;

use crate::format::Format;

/// Every harness whose stores can be found and read.
pub(crate) static FORMATS: [&dyn Format; 7] = [
    &claude::Claude,
    &codex::Codex,
    &fx::Fx,
    &grok::Grok,
    &mirror::Mirror,
    &opencode::Opencode,
    &pi::Pi,
];
