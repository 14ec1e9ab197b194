//! One file for each harness that has hooks: its events, its reply and its set-up.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod grok;
mod opencode;
mod pi;
mod qwen;

use std::time::Duration;

use anyhow::Result;
use compaudit_parsers::Environment;
use serde_json::json;

use super::install::Setup;
use super::transcript::Transcript;
use super::{Payload, Step};

/// In the order in which they are asked to recognise a payload: the least particular comes last.
pub(crate) static ALL: [&dyn Adapter; 8] = [
    &pi::Pi,
    &opencode::Opencode,
    &grok::Grok,
    &copilot::Copilot,
    &gemini::Gemini,
    &qwen::Qwen,
    &codex::Codex,
    &claude::Claude,
];

pub(crate) trait Adapter: Sync {
    /// The harness's name.
    fn name(&self) -> &'static str;

    /// Whether the payload looks like this harness's.
    fn recognises(&self, payload: &Payload) -> bool {
        payload.harness.as_deref() == Some(self.name())
    }

    /// What to do at the payload's event; nothing if it is of no interest.
    fn steps(&self, payload: &Payload) -> &'static [Step];

    fn transcript(&self, payload: &Payload, _: &Environment) -> Result<Transcript> {
        Ok(Transcript { path: payload.transcript_path.clone(), id: payload.session_id.clone() })
    }

    /// How long after announcing a compaction the harness may take to write its boundary.
    fn write_lag(&self) -> Duration {
        Duration::ZERO
    }

    /// Whether the harness's limit on a reply is in bytes, rather than in UTF-16 units.
    fn counts_bytes(&self) -> bool {
        false
    }

    /// What to print so that the text reaches the model.
    fn reply(&self, _payload: &Payload, text: String) -> String {
        text
    }

    fn setup(&self, environment: &Environment) -> Setup;
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Adapter> {
    ALL.into_iter().find(|adapter| adapter.name() == name)
}

/// The adapter that was named, or else the one that recognises the payload. Grok also runs the hooks
/// in Claude Code's settings, so its payload counts for more than the name.
pub(super) fn choose(
    named: Option<&'static dyn Adapter>,
    payload: &Payload,
) -> Option<&'static dyn Adapter> {
    let named = named.filter(|_| !grok::Grok.recognises(payload));
    named.or_else(|| ALL.into_iter().find(|adapter| adapter.recognises(payload)))
}

/// The reply by which a command hook adds to the context.
fn additional_context(payload: &Payload, text: &str) -> String {
    let output = json!({"hookEventName": payload.event, "additionalContext": text});
    format!("{}\n", json!({"hookSpecificOutput": output}))
}
