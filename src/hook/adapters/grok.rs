//! Grok. It ignores what its compaction hooks print, so the brief comes with the next tool result.

use std::time::Duration;

use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step, additional_context};
use crate::hook::install::{Event, Hooks, Layout};

const HOOKS: Hooks = Hooks {
    events: &[Event::every("PreCompact"), Event::every("PostCompact"), Event::every("PostToolUse")],
    layout: Layout::Groups,
    names_shell: false,
};

pub(super) struct Grok;

impl Adapter for Grok {
    fn name(&self) -> &'static str {
        "grok"
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.has_camel_case_event
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match &*payload.event {
            "PreCompact" => &[Step::WriteLedger],
            "PostCompact" => &[Step::ExpectBoundary],
            "PostToolUse" => &[Step::BriefIfDue],
            _ => &[],
        }
    }

    /// Its checkpoints are written from a queue.
    fn write_lag(&self) -> Duration {
        Duration::from_millis(1500)
    }

    fn reply(&self, payload: &Payload, text: String) -> String {
        additional_context(payload, &text)
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let root = environment.path_or("GROK_HOME", ".grok");
        Setup::hooks(root.join("hooks").join("compaudit.json"), self.name(), &HOOKS)
    }
}
