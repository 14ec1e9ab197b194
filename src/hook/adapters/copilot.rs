//! GitHub Copilot CLI. It compacts in the background, and no event announces the end of that. So each
//! prompt and tool result watches the log, and the first to follow a compaction carries the brief.
//!
//! A payload does not name its event, and only that of `preCompact` has the log's path.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use compaudit_parsers::Environment;
use serde_json::json;

use super::{Adapter, Payload, Setup, Step, Transcript};
use crate::hook::install::{Event, Hooks, Layout};

const HOOKS: Hooks = Hooks {
    events: &[
        Event::every("preCompact"),
        Event::every("userPromptSubmitted"),
        Event::every("postToolUse"),
    ],
    layout: Layout::Flat,
    names_shell: false,
};

const SIGN: &str = "\"session.compaction_complete\"";

pub(super) struct Copilot;

impl Adapter for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.event.is_empty()
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        if payload.has_trigger {
            // A rewind shortens the log. Watching here notices that before the compaction is written.
            &[Step::Watch(SIGN), Step::WriteLedger]
        } else if payload.has_prompt || payload.tool_name.is_some() {
            &[Step::Watch(SIGN), Step::BriefIfDue]
        } else {
            &[]
        }
    }

    fn transcript(&self, payload: &Payload, environment: &Environment) -> Result<Transcript> {
        let id = payload.session_id.clone();
        ensure!(!id.contains(['/', '\\']), "the sessionId is not a name");
        let usual = || root(environment).join("session-state").join(&id).join("events.jsonl");
        Ok(Transcript { path: Some(payload.transcript_path.clone().unwrap_or_else(usual)), id })
    }

    /// It allows 10 KB after a tool result.
    fn counts_bytes(&self) -> bool {
        true
    }

    fn reply(&self, _payload: &Payload, text: String) -> String {
        format!("{}\n", json!({"additionalContext": text}))
    }

    fn setup(&self, environment: &Environment) -> Setup {
        Setup::hooks(root(environment).join("hooks").join("compaudit.json"), self.name(), &HOOKS)
    }
}

fn root(environment: &Environment) -> PathBuf {
    environment.path_or("COPILOT_HOME", ".copilot")
}
