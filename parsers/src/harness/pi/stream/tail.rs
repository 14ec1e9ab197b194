//! Works out which messages a compaction kept, from the size that pi estimates for what is left.
//!
//! That size is the sum of an estimate for the system prompt, the summary and each kept message.
//! So the tail is the newest messages whose estimates make up the rest exactly.

use serde_json::{Map, Value};

use crate::read::json::{Fields, Raw};

/// The default of pi's `keepRecentTokens`.
const KEPT_BY_DEFAULT: usize = 20_000;

/// The messages in the context, oldest first. A tail is a count of the newest ones.
#[derive(Default)]
pub(super) struct Messages(Vec<Message>);

struct Message {
    /// The number of its record.
    number: usize,
    tokens: usize,
    is_result: bool,
}

impl Messages {
    pub fn push(&mut self, number: usize, message: &Fields<'_>) {
        let blocks: Vec<Fields<'_>> = message.value("content").unwrap_or_default();
        let in_block = |block: &Fields<'_>| {
            length_of(block, &["text", "thinking", "name"])
                + block.get("arguments").map_or(0, compact)
        };
        let length = length_of(message, &["content", "command", "output", "summary"])
            + blocks.iter().map(in_block).sum::<usize>();
        let is_result = message.is("role", "toolResult");
        self.0.push(Message { number, tokens: tokens(length), is_result });
    }

    pub fn take_back(&mut self) {
        self.0.pop();
    }

    /// The tail with which the context comes to `total` tokens, if there is one.
    pub fn counted_tail(
        &self,
        total: usize,
        system: Option<&Map<String, Value>>,
        summary: &str,
    ) -> Option<usize> {
        let mut left =
            total.checked_sub(system.map_or(0, system_tokens) + tokens(length(summary)))?;
        let mut newest = self.0.iter().rev();
        while left > 0 {
            left = left.checked_sub(newest.next()?.tokens)?;
        }
        Some(self.0.len() - newest.len())
    }

    /// The tail that the default setting keeps, which never starts at a tool's result. Pi does not
    /// compact a history that fits, so if this one does, the setting was lower and none is assumed.
    pub fn default_tail(&self) -> usize {
        let mut sum = 0;
        let reached = self.0.iter().rposition(|message| {
            sum += message.tokens;
            sum >= KEPT_BY_DEFAULT
        });
        reached.map_or(0, |at| self.0[at..].iter().skip_while(|own| own.is_result).count())
    }

    /// The number of the record that the tail starts with.
    pub fn first_of(&self, tail: usize) -> Option<usize> {
        Some(self.0.get(self.0.len() - tail)?.number)
    }

    pub fn keep(&mut self, tail: usize) {
        self.0.drain(..self.0.len() - tail);
    }
}

fn system_tokens(system: &Map<String, Value>) -> usize {
    let sections = system.get("sections").and_then(Value::as_object).into_iter().flatten();
    let texts = sections.map(|(_, text)| text).chain(system.get("content"));
    let tools = system.get("toolsAdded").map_or(0, |tools| length(&tools.to_string()));
    tokens(texts.filter_map(Value::as_str).map(length).sum::<usize>() + tools)
}

fn tokens(length: usize) -> usize {
    length.div_ceil(4)
}

/// A text's length as JavaScript counts it.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn length_of(fields: &Fields<'_>, names: &[&str]) -> usize {
    names.iter().filter_map(|name| fields.text(name)).map(|text| length(&text)).sum()
}

/// The length of a value as pi prints it, however the file was saved since.
fn compact(value: Raw<'_>) -> usize {
    let printed = serde_json::from_str::<Value>(value.get()).map(|value| value.to_string());
    length(printed.as_deref().unwrap_or(value.get()))
}
