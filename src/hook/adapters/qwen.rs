//! Qwen Code. `SessionStart` fires after a compression, and its text joins the system prompt. After
//! an automatic one the next request does not wait for it. The text is not stored, so a resumed
//! session needs it again.

use std::time::Duration;

use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step, additional_context};
use crate::hook::install::{Event, Hooks, Layout};

const HOOKS: Hooks = Hooks {
    events: &[Event::every("PreCompact"), Event::matching("SessionStart", "compact|resume")],
    // Newer releases count in seconds, but still take 1,000 or more as milliseconds.
    layout: Layout::GroupsInMilliseconds,
    names_shell: true,
};

pub(super) struct Qwen;

impl Adapter for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn recognises(&self, payload: &Payload) -> bool {
        let folder = payload.transcript_path.as_deref().and_then(|path| path.parent());
        payload.harness.is_none() && folder.is_some_and(|folder| folder.ends_with("chats"))
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match &*payload.event {
            "PreCompact" => &[Step::WriteLedger, Step::AdviseSummariser],
            "SessionStart" if payload.follows_compaction() => &[Step::ExpectBoundary, Step::Brief],
            "SessionStart" if payload.resumes() => &[Step::BriefAgain],
            _ => &[],
        }
    }

    /// Its rows are written from a queue, which a busy machine delays by seconds. The boundary is sure
    /// to come, and no later event could bring the brief.
    fn write_lag(&self) -> Duration {
        Duration::from_secs(10)
    }

    fn reply(&self, payload: &Payload, text: String) -> String {
        additional_context(payload, &text)
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let root = environment.path_or("QWEN_HOME", ".qwen");
        Setup::hooks(root.join("settings.json"), self.name(), &HOOKS)
    }
}
