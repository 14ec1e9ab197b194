//! The user's words that the context no longer holds.

use compaudit_parsers::{EntryId, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Message;
use super::abridge::has_own_words;
use super::brief::Genre;
use super::past::Past;
use super::reply::{chosen, closing_question, is_bare};
use crate::excerpt::{marked_start, whole_words};
use crate::index::{PERCENT_QUOTED, Phrasing};

/// How many characters of a question, or of a choice, are given with the answer.
const QUESTION: usize = 200;
const CHOICE: usize = 120;

/// How many characters from its start name a message whose rest is given.
const LABEL: usize = 30;

/// What a new context has of the user's messages.
pub(super) struct Quotations {
    /// Whether it quotes each message of the branch.
    pub of_messages: FxHashMap<EntryId, bool>,
    pub phrasing: Phrasing,
}

/// In order, and each wording once. The plan has a section of its own.
pub(super) fn of(past: &Past<'_>, quotations: &Quotations, plan: Option<EntryId>) -> Vec<Message> {
    let entries = past.entries();
    let mut messages = Vec::new();
    let mut last_reply = None;
    for &id in &past.history {
        if let Some(&is_quoted) = quotations.of_messages.get(&id)
            && plan != Some(id)
        {
            let text = past.safe(&past.index.text(id), id);
            messages.extend(match lacking(&text, is_quoted, &quotations.phrasing) {
                Lacking::Nothing => None,
                Lacking::All => whole(past, id, text, last_reply),
                Lacking::Part { start, end } => Some(part(past, id, &text[..end], start)),
            });
        }
        match entries[id].role {
            Role::Assistant if !entries.is_reasoning(id) => last_reply = Some(id),
            Role::User | Role::ToolCall(_) => last_reply = None,
            _ => {}
        }
    }
    once_each(messages)
}

enum Lacking {
    Nothing,
    All,
    Part { start: usize, end: usize },
}

fn lacking(text: &str, is_quoted: bool, phrasing: &Phrasing) -> Lacking {
    let has_start = phrasing.has_start(text);
    if !has_start {
        return if is_quoted { Lacking::Nothing } else { Lacking::All };
    }
    // The sentences of a quotation may differ by a word or two.
    let percent = if is_quoted { 1 } else { PERCENT_QUOTED };
    let mut sentences = phrasing.lacks(text, percent);
    let lacks_start = sentences.first().is_some_and(|first| first.start == 0);
    sentences.retain(|sentence| !is_bare(&text[sentence.clone()]));
    match sentences.first().zip(sentences.last()) {
        Some((first, _)) if first.start == 0 && !is_quoted => Lacking::All,
        Some((first, last)) => Lacking::Part { start: first.start, end: last.end },
        None if lacks_start && !is_quoted => Lacking::All,
        None => Lacking::Nothing,
    }
}

/// `reply` is what the agent had just said. A bare answer comes with its meaning or not at all.
fn whole(past: &Past<'_>, id: EntryId, text: String, reply: Option<EntryId>) -> Option<Message> {
    let asked = past.entries().question(id);
    let is_bare = asked.is_none() && is_bare(&text);
    // Masked whole, since a credential's label may be on an earlier line.
    let reply = || reply.map(|reply| past.safe(&past.index.text(reply), reply));
    let chosen: Vec<_> =
        chosen(&text, reply).iter().map(|item| marked_start(item, CHOICE)).collect();
    let question = match asked {
        Some(question) => Some(past.safe(question, id)),
        None if is_bare && chosen.is_empty() => Some(closing_question(&reply()?)?.to_owned()),
        None => None,
    };
    let genre = if is_bare { Genre::BareReply } else { Genre::Prompt };
    let question = question.map(|question| marked_start(&question, QUESTION));
    Some(Message { question, chosen, ..Message::new(text, past.index.locate(id), genre) })
}

/// A message from `start` on. If that is what was pasted into it, it is spare.
fn part(past: &Past<'_>, id: EntryId, text: &str, start: usize) -> Message {
    let (quoted, rest) = text.split_at(start);
    let label = whole_words(quoted.lines().next().unwrap_or_default(), LABEL);
    Message {
        follows: (!label.is_empty()).then(|| label.to_owned()),
        is_spare: !has_own_words(quoted, rest),
        ..Message::new(rest.trim().to_owned(), past.index.locate(id), Genre::Prompt)
    }
}

/// A repeated message stands where it was last said, since it overrules what came between. So does
/// one that was interrupted and sent again with more.
fn once_each(mut messages: Vec<Message>) -> Vec<Message> {
    let mut said = FxHashSet::default();
    messages.reverse();
    messages.retain(|message| {
        said.insert((message.text.clone(), message.question.clone(), message.chosen.clone()))
    });
    messages.dedup_by(|earlier, later| {
        let rest = later.text.strip_prefix(earlier.text.trim_end_matches(['.', '?']));
        let goes_on = |rest: &str| rest.len() > 1 && !rest.starts_with(char::is_alphanumeric);
        earlier.question.is_none() && rest.is_some_and(goes_on)
    });
    messages.reverse();
    messages
}
