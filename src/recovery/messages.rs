//! The user's messages, and the approved plan, that the context no longer holds.

use aho_corasick::AhoCorasick;
use compaudit_parsers::{self as parsers, Boundary, EntryId, Role};
use rustc_hash::FxHashSet;

use super::Message;
use super::brief::Genre;
use crate::audit::{self, DamagedIds};
use crate::excerpt::{is_unspaced, marked_start};
use crate::index::Index;

/// How many characters of a question are given with its answer.
const QUESTION: usize = 200;

/// A context that has so many of a plan's lines has the plan.
const PERCENT_OF_PLAN: usize = 90;

/// Words that only point at something that the agent said.
const ASSENT: &str = "\
    add agreed ahead all alright and apply both can continue cool correct do fine first fix go \
    going good great implement is it just keep last let lets lgtm looks no nope not now of ok okay \
    on one option options or perfect please proceed right run second sounds sure thank thanks that \
    the them then third this those try with yea yeah yep yes you yup";

/// The history of a boundary's branch, and how to quote from it.
pub(super) struct Past<'a> {
    pub index: &'a Index<'a>,
    pub position: usize,
    pub said: Said,
    pub damaged: &'a DamagedIds,
}

/// What was said on a boundary's branch.
pub(super) struct Said {
    history: Vec<EntryId>,
    plan: Option<parsers::Plan>,
    not_quoted: FxHashSet<EntryId>,
}

impl Said {
    pub fn new(index: &Index<'_>, position: usize, history: Vec<EntryId>) -> Self {
        let (plan, not_quoted) = rayon::join(
            || index.reader.approved_plan(history.iter().copied()),
            || audit::not_quoted(index, position),
        );
        Self { history, plan, not_quoted }
    }
}

impl Past<'_> {
    /// The plan that was approved last, unless the new context has it; and the messages that the
    /// new context does not quote, in order and each wording once.
    pub fn plan_and_messages(&self) -> (Option<Message>, Vec<Message>) {
        let session = self.index.session;
        let plan = self.said.plan.as_ref();
        let messages = self.messages(plan.map(|plan| plan.entry));
        let boundary = &session.boundaries[self.position];
        let plan = plan.filter(|plan| !has_plan(self.index, boundary, &plan.text));
        (plan.map(|plan| self.quote(plan.entry, Genre::Plan, &plan.text, None)), messages)
    }

    fn messages(&self, plan: Option<EntryId>) -> Vec<Message> {
        let entries = &self.index.session.entries;
        let (mut messages, mut last_reply) = (Vec::new(), None);
        for &id in &self.said.history {
            let reply = last_reply;
            match entries[id].role {
                Role::Assistant => last_reply = Some(id),
                Role::User | Role::ToolCall(_) => last_reply = None,
                _ => {}
            }
            if !self.said.not_quoted.contains(&id) || plan == Some(id) {
                continue;
            }
            let (text, asked) = (self.index.text(id), entries.question(id));
            let is_bare = asked.is_none() && is_bare(&text);
            let reply = reply.filter(|_| is_bare).map(|reply| self.index.text(reply));
            // Masked whole, since a credential's label may be on an earlier line.
            let reply = reply.map(|reply| self.index.mask(&reply));
            let question = asked.or_else(|| reply.as_deref().and_then(closing_question));
            if question.is_some() || !is_bare {
                let genre = if is_bare { Genre::BareReply } else { Genre::Prompt };
                messages.push(self.quote(id, genre, &text, question));
            }
        }
        // A repeated message stands where it was last said, since it overrules what came between.
        let mut said = FxHashSet::default();
        messages.reverse();
        messages.retain(|own| said.insert((own.text.clone(), own.question.clone())));
        // So does one that was interrupted and sent again with more.
        messages.dedup_by(|earlier, later| {
            let rest =
                later.text.strip_prefix(&earlier.text).filter(|_| earlier.question.is_none());
            rest.is_some_and(|rest| rest.starts_with(char::is_whitespace))
        });
        messages.reverse();
        messages
    }

    fn quote(&self, id: EntryId, genre: Genre, text: &str, question: Option<&str>) -> Message {
        let safe = |text: &str| self.damaged.explain(&self.index.mask(text.trim()), Some(id));
        let question = question.map(|own| marked_start(&safe(own), QUESTION));
        let location = self.index.locate(id);
        Message { text: safe(text), question, characters_left_out: 0, location, genre }
    }
}

/// Whether a message says nothing by itself, as `yes`, `1-2` and `ok, do that` do not.
fn is_bare(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take(12).map(str::to_lowercase).collect();
    let is_choice = |word: &str| word.len() <= 2 && word.contains(|c: char| c.is_ascii_digit());
    let points = |word: &String| {
        word.len() == 1 || is_choice(word) || ASSENT.split(' ').any(|assent| assent == word)
    };
    match &words[..] {
        // One short word is a bare reply in any language.
        [only] if only.contains(is_unspaced) => only.chars().count() <= 3,
        [only] if only.chars().count() <= 4 => true,
        _ => words.len() < 12 && words.iter().all(points),
    }
}

/// The last question among the closing lines of a reply, and the choices listed under it.
fn closing_question(reply: &str) -> Option<&str> {
    const CLOSING_LINES: usize = 8;
    let starts = reply.rmatch_indices('\n').map(|(at, _)| at + 1).chain([0]);
    let rests = starts.map(|start| reply[start..].trim_end()).filter(|rest| !rest.is_empty());
    let asks = |rest: &&str| {
        let line = rest.lines().next().unwrap_or_default();
        line.trim_end_matches(['*', '_', ' ']).ends_with(['?', '？', '؟']) || line.contains("? ")
    };
    let rest = rests.take(CLOSING_LINES).find(asks)?;
    let mark = rest.find(['?', '？', '؟'])?;
    let sentence = rest[..mark].rfind(". ").filter(|_| rest.len() > QUESTION);
    Some(&rest[sentence.map_or(0, |end| end + 2)..])
}

/// Lines are looked for one by one, since a plan's file may be shown with line numbers.
fn has_plan(index: &Index<'_>, boundary: &Boundary, plan: &str) -> bool {
    let lines = plan.lines().map(|line| line.trim_start_matches(['#', '-', '*', ' ']).trim());
    let lines: FxHashSet<_> = lines.filter(|own| own.contains(char::is_alphanumeric)).collect();
    let Ok(finder) = AhoCorasick::new(&lines) else { return false };
    let mut found = FxHashSet::default();
    for text in boundary.after.iter().map(|id| index.text(id)) {
        found.extend(finder.find_overlapping_iter(&*text).map(|line| line.pattern()));
    }
    100 * found.len() >= PERCENT_OF_PLAN * lines.len()
}
