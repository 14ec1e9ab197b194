//! Puts a streamed reply together again. A stream splits identifiers, so nothing reads its pieces.

use std::collections::BTreeMap;

use super::reply::{Item, cleared};
use super::{Counts, Part, Reply, Speaker, first, first_text, objects, parts};
use crate::model::Call;
use crate::read::json::{self, Fields, Raw};

/// The reply in a text of server-sent events, if it has any.
pub(super) fn of_text(text: &str) -> Option<Reply> {
    let data = text.lines().filter_map(|line| line.strip_prefix("data:"));
    let events: Vec<_> = data.filter_map(|event| json::parse(event).ok()).collect();
    (!events.is_empty()).then(|| joined(&events))
}

/// The elements of an array, if they are the events of a stream rather than messages or blocks.
pub(super) fn events(value: Raw<'_>) -> Option<Vec<Fields<'_>>> {
    let events: Vec<Fields<'_>> = value.parse().ok()?;
    let opening = events.first()?;
    let kind = opening.text("type").unwrap_or_default();
    let is_stream = *kind == *"message_start"
        || kind.starts_with("response.")
        || ["choices", "candidates", "messageStart"].iter().any(|name| opening.has(name));
    is_stream.then_some(events)
}

pub(super) fn joined(events: &[Fields<'_>]) -> Reply {
    let mut stream = Stream::default();
    events.iter().for_each(|event| stream.add(event));
    let Stream { mut reply, blocks, whole } = stream;
    if reply.items.as_ref().is_none_or(Vec::is_empty) {
        let grown = Item::of(blocks.into_values().flat_map(Block::finish).collect());
        let items: Vec<_> = [grown].into_iter().chain(whole).collect();
        // Events of a kind that is not known say nothing, which is not an empty reply.
        reply.items = items.iter().any(|item| !item.parts.is_empty()).then_some(items);
    }
    reply
}

#[derive(Default)]
struct Stream {
    reply: Reply,
    /// What comes in pieces, by its place in the reply.
    blocks: BTreeMap<u64, Block>,
    /// What comes in one event.
    whole: Vec<Item>,
}

/// A block, and what has been added to it so far.
#[derive(Default)]
struct Block {
    /// What its first event makes it. A block without one is text.
    opening: Vec<Part>,
    is_compaction: bool,
    added: String,
}

impl Block {
    fn calling(id: &str, tool: &str) -> Self {
        Self {
            opening: vec![Part::Call { id: id.to_owned(), call: Call::new(tool, "") }],
            ..Self::default()
        }
    }

    fn finish(mut self) -> Vec<Part> {
        match self.opening.last_mut() {
            _ if self.added.is_empty() => {}
            Some(Part::Call { call, .. }) => *call = Call::new(&call.meaning.tool, &self.added),
            Some(Part::Prose(_, text) | Part::Compaction(text)) => text.push_str(&self.added),
            _ if self.is_compaction => self.opening.push(Part::Compaction(self.added)),
            _ => self.opening.push(Part::Prose(Speaker::Assistant, self.added)),
        }
        self.opening
    }
}

impl Stream {
    fn add(&mut self, event: &Fields<'_>) {
        let kind = event.text("type").unwrap_or_default();
        self.reply.failed |= *kind == *"error" || event.get("error").is_some();
        match &*kind {
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.reply = event.get("response").map(Reply::of).unwrap_or_default();
            }
            "response.output_item.done" => self.whole.extend(event.get("item").map(Item::named)),
            "message_start" => {
                self.reply = Reply::about(&event.object("message").unwrap_or_default())
            }
            "content_block_start" | "content_block_delta" => self.anthropic(event),
            "message_delta" => {
                let usage = event.object("usage").unwrap_or_default();
                self.reply.tokens = Counts::of(&usage).or(self.reply.tokens);
                self.reply.compaction = Counts::of_compaction(&usage);
                self.reply.cleared =
                    Some(cleared(event) + cleared(&event.object("delta").unwrap_or_default()));
            }
            _ if event.has("choices") => self.chat(event),
            _ if event.has("candidates") => self.gemini(event),
            // Each of these events has all the text so far.
            _ if let Some(text) = event.text("completion") => self.block(0).added = text.into(),
            _ => self.converse(event),
        }
    }

    fn block(&mut self, index: u64) -> &mut Block {
        self.blocks.entry(index).or_default()
    }

    fn extend(&mut self, index: u64, fields: &Fields<'_>, names: &[&str]) {
        if let Some(piece) = first_text(fields, names) {
            self.block(index).added.push_str(&piece);
        }
    }

    /// Takes what any chunk may say about the reply as a whole.
    fn note(&mut self, chunk: &Fields<'_>) {
        let about = Reply::about(chunk);
        self.reply.id = about.id.or(self.reply.id.take());
        self.reply.model = about.model.or(self.reply.model.take());
        self.reply.created = about.created.or(self.reply.created);
        self.reply.tokens = about.tokens.or(self.reply.tokens);
    }

    fn anthropic(&mut self, event: &Fields<'_>) {
        let index = event.value("index").unwrap_or_default();
        if let Some(opening) = event.get("content_block") {
            let block = self.block(index);
            block.opening = parts(opening, Speaker::Assistant);
            block.is_compaction =
                opening.fields().is_some_and(|opening| opening.is("type", "compaction"));
        }
        let delta = event.object("delta").unwrap_or_default();
        self.extend(index, &delta, &["text", "partial_json", "content"]);
    }

    fn chat(&mut self, chunk: &Fields<'_>) {
        self.note(chunk);
        let choices = objects(chunk, "choices");
        let choice = choices.iter().find(|choice| choice.value("index").unwrap_or(0) == 0);
        let Some(delta) = choice.and_then(|choice| choice.object("delta")) else { return };
        self.extend(0, &delta, &["content", "refusal"]);
        let mut calls = objects(&delta, "tool_calls");
        if delta.get("function_call").is_some() {
            calls.push(delta);
        }
        for asked in calls {
            let function = first(&asked, &["function", "function_call"]).and_then(Raw::fields);
            let function = function.unwrap_or_default();
            let tool = first_text(&function, &["name"]);
            // Some providers send each call whole, and do not number them.
            let last = self.blocks.keys().next_back().copied().unwrap_or(0);
            let unnumbered = last + u64::from(tool.is_some());
            let index = asked.value("index").map_or(unnumbered, |index: u32| u64::from(index) + 1);
            if let Some(tool) = tool {
                let id = asked.text("id").unwrap_or_default();
                self.blocks.entry(index).or_insert_with(|| Block::calling(&id, &tool));
            }
            self.extend(index, &function, &["arguments"]);
        }
    }

    fn gemini(&mut self, chunk: &Fields<'_>) {
        self.note(chunk);
        let content =
            objects(chunk, "candidates").first().and_then(|candidate| candidate.get("content"));
        for part in content.map(|content| parts(content, Speaker::Assistant)).unwrap_or_default() {
            match part {
                Part::Prose(Speaker::Assistant, text) => self.block(0).added.push_str(&text),
                part => self.whole.push(Item::of(vec![part])),
            }
        }
    }

    fn converse(&mut self, event: &Fields<'_>) {
        if let Some(about) = event.object("metadata") {
            self.note(&about);
        }
        let change =
            first(event, &["contentBlockStart", "contentBlockDelta"]).and_then(Raw::fields);
        let Some(change) = change else { return };
        let index = change.value("contentBlockIndex").unwrap_or_default();
        if let Some(asked) = change.object("start").and_then(|start| start.object("toolUse")) {
            let [id, tool] = ["toolUseId", "name"].map(|name| asked.text(name).unwrap_or_default());
            *self.block(index) = Block::calling(&id, &tool);
        }
        let delta = change.object("delta").unwrap_or_default();
        self.extend(index, &delta.object("toolUse").unwrap_or(delta), &["text", "input"]);
    }
}
