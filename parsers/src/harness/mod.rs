//! One module for each harness, which turns its records into sessions.

mod claude;
mod codex;
mod copilot;
mod fx;
mod gemini;
mod grok;
mod home;
mod mirror;
mod opencode;
mod pi;
mod qwen;
pub(crate) mod requests;
mod thresholds;
mod worktrees;

use std::path::PathBuf;

pub use self::worktrees::ProjectFolder;
use crate::format::Format;
use crate::{Environment, Harness};

/// Every harness whose stores can be found and read.
pub(crate) static FORMATS: [&dyn Format; 11] = [
    &claude::Claude,
    &codex::Codex,
    &copilot::Copilot,
    &fx::Fx,
    &gemini::Gemini,
    &grok::Grok,
    &mirror::Mirror,
    &opencode::Opencode,
    &pi::Pi,
    &qwen::Qwen,
    &requests::Requests,
];

impl Harness {
    /// Every harness that has a store, by name.
    pub fn all() -> Vec<Self> {
        FORMATS.iter().map(|format| format.harness()).collect()
    }

    /// The harness of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|harness| harness.0 == name)
    }

    /// Where it would keep its sessions in that environment. The paths need not exist.
    pub fn default_stores(self, environment: &Environment) -> Vec<PathBuf> {
        let own = FORMATS.iter().filter(|format| format.harness() == self);
        own.flat_map(|format| format.default_stores(environment)).collect()
    }
}
