//! Claude Code.
//!
//! It writes the boundary only after its compaction hooks have returned. `SessionStart` is the one
//! hook that is sure to reach the first request, so it gives a warning; the brief follows with the
//! next prompt or tool result.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compaudit_parsers::Environment;

use super::{Adapter, Payload, Setup, Step, Transcript, additional_context};
use crate::hook::install::{Event, Hooks, Layout};

const HOOKS: Hooks = Hooks {
    events: &[
        Event::every("PreCompact"),
        Event::matching("SessionStart", "compact"),
        Event::every("UserPromptSubmit"),
        Event::every("PostToolUse"),
        Event::every("PostToolUseFailure"),
    ],
    layout: Layout::Groups,
    names_shell: true,
};

pub(super) struct Claude;

impl Adapter for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.harness.is_none() && payload.transcript_path.is_some()
    }

    fn steps(&self, payload: &Payload) -> &'static [Step] {
        match &*payload.event {
            "PreCompact" => &[Step::WriteLedger, Step::AdviseSummariser],
            "SessionStart" if payload.follows_compaction() => &[Step::ExpectBoundary, Step::Warn],
            "UserPromptSubmit" | "PostToolUse" | "PostToolUseFailure" => &[Step::BriefIfDue],
            _ => &[],
        }
    }

    /// A sub-agent's hooks carry its parent's path, and its own file lies in a folder of that name.
    fn transcript(&self, payload: &Payload, _: &Environment) -> Result<Transcript> {
        let path = payload.transcript_path.clone();
        let Some(agent) = &payload.agent_id else {
            return Ok(Transcript { path, id: payload.session_id.clone() });
        };
        ensure!(!agent.contains(['/', '\\']), "the agent_id is not a name");
        let id = format!("agent-{agent}");
        let folder = path.context("no transcript_path")?.with_extension("").join("subagents");
        let file = folder.join(format!("{id}.jsonl"));
        Ok(Transcript { path: Some(if file.exists() { file } else { folder }), id })
    }

    fn write_lag(&self) -> Duration {
        Duration::from_millis(1500)
    }

    fn reply(&self, payload: &Payload, text: String) -> String {
        // `PreCompact` rejects `additionalContext`, and hands plain text to the summariser.
        if payload.event == "PreCompact" { text } else { additional_context(payload, &text) }
    }

    fn setup(&self, environment: &Environment) -> Setup {
        let root = environment.path_or("CLAUDE_CONFIG_DIR", ".claude");
        Setup::hooks(root.join("settings.json"), self.name(), &HOOKS)
    }
}
