//! Codex. `SessionStart` fires after a compaction, in mid-turn too, and can add to the context.

use std::time::Duration;

use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step, additional_context};
use crate::hook::install::{Event, Hooks, Layout};

const HOOKS: Hooks = Hooks {
    events: &[Event::every("PreCompact"), Event::matching("SessionStart", "compact")],
    layout: Layout::Groups,
    names_shell: false,
};

pub(super) struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    /// It is the only harness that may give no transcript.
    fn recognises(&self, payload: &Payload) -> bool {
        let name = payload.transcript_path.as_deref().and_then(|path| path.file_name());
        payload.harness.is_none()
            && name.is_none_or(|name| name.to_string_lossy().starts_with("rollout-"))
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match &*payload.event {
            "PreCompact" => &[Step::WriteLedger],
            "SessionStart" if payload.follows_compaction() => &[Step::ExpectBoundary, Step::Brief],
            _ => &[],
        }
    }

    fn write_lag(&self) -> Duration {
        Duration::from_millis(500)
    }

    /// It allows 2,500 tokens, and takes four bytes for a token.
    fn counts_bytes(&self) -> bool {
        true
    }

    fn reply(&self, payload: &Payload, text: String) -> String {
        additional_context(payload, &text)
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let root = environment.path_or("CODEX_HOME", ".codex");
        Setup::hooks(root.join("hooks.json"), self.name(), &HOOKS).then(
            "Codex runs a hook only once you trust it: start codex and review them in /hooks.",
        )
    }
}
