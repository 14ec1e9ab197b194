//! Other programs print events in Claude Code's form, but print nothing when they compact.

use crate::format::Uncheckable;
use crate::read::json::Fields;

const QWEN: Uncheckable = Uncheckable {
    kind: "the output of Qwen Code's `--output-format stream-json`",
    advice: "it never shows a compaction; keep ~/.qwen/projects instead",
};

const OTHER: Uncheckable = Uncheckable {
    kind: "a stream that only resembles Claude Code's, such as Cursor's",
    advice: "it never shows a compaction, and its harness is not supported",
};

/// What the stream is that starts with this event, unless it may be Claude Code's own.
pub(super) fn opened_by(event: &Fields<'_>) -> Option<Uncheckable> {
    if event.has("qwen_code_version") {
        return Some(QWEN);
    }
    if !event.is("subtype", "init") || event.has("claude_code_version") {
        return None;
    }
    // Early releases give no version, but every one that gives its settings lists its tools.
    let gives_settings = event.has("apiKeySource") || event.has("permissionMode");
    let names_another = event.0.iter().any(|(name, _)| name.ends_with("_version"));
    let is_amps = event.text("session_id").is_some_and(|id| id.starts_with("T-"));
    (gives_settings && !event.has("tools") || names_another || is_amps).then_some(OTHER)
}
