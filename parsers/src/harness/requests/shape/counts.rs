//! The size of a request, as each API counts it.

use super::{first, objects};
use crate::model::Tokens;
use crate::read::json::{Fields, Raw};

const PROMPT: [&str; 6] = [
    "input_tokens",
    "prompt_tokens",
    "inputTokens",
    "promptTokenCount",
    "prompt_token_count",
    "input",
];
const OUTPUT: [&str; 6] = [
    "output_tokens",
    "completion_tokens",
    "outputTokens",
    "candidatesTokenCount",
    "candidates_token_count",
    "output",
];
const CACHE_READ: [&str; 7] = [
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "input_cache_read",
    "cachedContentTokenCount",
    "cached_content_token_count",
    "cached_tokens",
    "cache_read",
];
const CACHE_WRITE: [&str; 5] = [
    "cache_creation_input_tokens",
    "cacheWriteInputTokens",
    "input_cache_creation",
    "cache_write_tokens",
    "cache_creation",
];
const DETAILS: [&str; 3] = ["prompt_tokens_details", "input_tokens_details", "input_token_details"];

/// The tokens of one call, as far as its log has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// The prompt, cached tokens included.
    pub prompt: Option<u32>,
    pub cache_read: Option<u32>,
    pub cache_write: Option<u32>,
    /// How many of those written are kept for an hour.
    pub cache_write_hour: Option<u32>,
    pub output: Option<u32>,
}

impl Counts {
    /// Reads a `usage` object.
    pub fn of(usage: &Fields<'_>) -> Self {
        let details = first(usage, &DETAILS).and_then(Raw::fields).unwrap_or_default();
        let cached = |names: &[&str]| count(usage, names).or_else(|| count(&details, names));
        let mut tokens = Self {
            prompt: count(usage, &PROMPT),
            cache_read: cached(&CACHE_READ),
            cache_write: cached(&CACHE_WRITE),
            cache_write_hour: usage
                .object("cache_creation")
                .and_then(|written| written.value("ephemeral_1h_input_tokens")),
            output: count(usage, &OUTPUT),
        };
        // Gemini counts its reasoning beside the output.
        if let Some(thoughts) = count(usage, &["thoughtsTokenCount", "thoughts_token_count"]) {
            tokens.output = Some(thoughts.saturating_add(tokens.output.unwrap_or(0)));
        }
        // Anthropic, Converse and Langfuse count cached tokens beside the input, the others within it.
        let is_beside = details.0.is_empty()
            && first(usage, &["input_tokens", "inputTokens", "input"]).is_some();
        if is_beside {
            let cached =
                tokens.cache_read.unwrap_or(0).saturating_add(tokens.cache_write.unwrap_or(0));
            tokens.prompt = tokens.prompt.map(|plain| plain.saturating_add(cached));
        }
        tokens
    }

    /// The pass in which Anthropic wrote a compaction block, which the call's own counts leave out.
    pub fn of_compaction(usage: &Fields<'_>) -> Option<Self> {
        objects(usage, "iterations").iter().find(|pass| pass.is("type", "compaction")).map(Self::of)
    }

    /// `None` if the size of the prompt is not known.
    pub fn billed(self) -> Option<Tokens> {
        let [prompt, read, written, for_an_hour, output] =
            [self.prompt, self.cache_read, self.cache_write, self.cache_write_hour, self.output]
                .map(|count| u64::from(count.unwrap_or(0)));
        Tokens::with_prompt(prompt, read, written, output).written_for_an_hour(for_an_hour).sent()
    }

    /// Takes from `other` what these lack.
    pub fn or(self, other: Self) -> Self {
        Self {
            prompt: self.prompt.or(other.prompt),
            cache_read: self.cache_read.or(other.cache_read),
            cache_write: self.cache_write.or(other.cache_write),
            cache_write_hour: self.cache_write_hour.or(other.cache_write_hour),
            output: self.output.or(other.output),
        }
    }
}

fn count(fields: &Fields<'_>, names: &[&str]) -> Option<u32> {
    names.iter().find_map(|name| fields.value(name))
}
