//! Where each harness is told at what size to compact.

use crate::Harness;

/// Claude Code keeps this much of its window free for the summary and as a margin.
const CLAUDE_RESERVE: u64 = 33_000;
const CLAUDE_LEAST_WINDOW: u64 = 100_000;
/// The default of opencode's `compaction.reserved`.
const OPENCODE_RESERVE: u64 = 20_000;

impl Harness {
    /// What a user does to have it compact at about that many tokens, as a clause such as "in Codex
    /// set …". `None` if no such setting is known.
    pub fn threshold_setting(self, tokens: u64) -> Option<String> {
        Some(match self.name() {
            "claude" => format!(
                "in Claude Code set autoCompactWindow to {} in settings.json (it compacts about \
                 33k below that)",
                tokens.saturating_add(CLAUDE_RESERVE).max(CLAUDE_LEAST_WINDOW)
            ),
            "codex" => {
                format!("in Codex set model_auto_compact_token_limit to {tokens} in config.toml")
            }
            "copilot" => format!(
                "for Copilot CLI set the variable COPILOT_BACKGROUND_COMPACTION_THRESHOLD to \
                 {tokens} divided by the model's prompt limit"
            ),
            "gemini" => format!(
                "in Gemini CLI set model.compressionThreshold in settings.json to {tokens} divided \
                 by the model's window"
            ),
            "mirror" => format!("start Mirror with --compaction-threshold {tokens}"),
            "opencode" => format!(
                "in opencode 1.x set the model's limit.input to {} in opencode.json",
                tokens.saturating_add(OPENCODE_RESERVE)
            ),
            "pi" => format!(
                "in pi set compaction.reserveTokens in settings.json to the model's window less \
                 {tokens}"
            ),
            "qwen" => format!(
                "in Qwen Code set context.autoCompactThreshold in settings.json to {tokens} \
                 divided by the model's window"
            ),
            _ => return None,
        })
    }
}
