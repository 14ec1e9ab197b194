//! The words that summaries put in the user's mouth, and who really wrote them.
//!
//! The session's text is gone through once, for the quotations of all its summaries.

use std::ops::Range;
use std::sync::LazyLock;

use compaudit_parsers::{EntryId, Role};
use rustc_hash::FxHashMap;

use super::Index;
use super::wording::{Phrase, coverage, list_item, quotations, runs, words};
use crate::excerpt::is_unspaced;

const LEAST_WORDS: usize = 8;
/// At least so much of a misattributed quotation is in the assistant's text,
const PERCENT_ASSISTANT: usize = 80;
/// and less than this in anyone else's.
const PERCENT_OTHERS: usize = 50;

/// Words by which the harnesses' requests for a summary are known. Such a request is sent in the
/// user's name, and most stores do not keep it.
const ORDERS: [&str; 15] = [
    "analysis block followed by a summary block",
    "create a detailed summary of the conversation",
    "create a detailed summary of the recent portion",
    "create a detailed summary of this conversation",
    "create a handoff summary for another llm",
    "create a structured context checkpoint summary",
    "do not call any tools",
    "faithful, concise summary of the conversation",
    "messages above are a conversation to summarize",
    "must respond with only the summary",
    "performing a context checkpoint compaction",
    "prompt for continuing our conversation above",
    "respond with text only",
    "then, generate the state_snapshot",
    "tool calls will be rejected",
];

/// A quotation that a summary gives as the user's, although only the assistant wrote it, or the
/// harness when it asked for the summary.
#[derive(Clone)]
pub(crate) struct Misattribution {
    /// Its place in the summary's text.
    pub span: Range<usize>,
    /// Where the assistant wrote it. `None` if it is from the request for the summary.
    pub written_at: Option<EntryId>,
}

/// By the entry of the summary.
pub(super) type Misattributions = FxHashMap<EntryId, Vec<Misattribution>>;

struct Quotation {
    summary: EntryId,
    span: Range<usize>,
    runs: Vec<Phrase>,
    /// Whether it has words of a request for a summary.
    is_order: bool,
}

/// The first entry that has each run of some quotations.
struct FirstWritten(FxHashMap<Phrase, Option<EntryId>>);

impl Index<'_> {
    /// They prove nothing unless the whole history up to that summary is on disk.
    pub fn misattributions(&self, summary: EntryId) -> &[Misattribution] {
        self.misattributions.get_or_init(|| find(self)).get(&summary).map_or(&[], Vec::as_slice)
    }
}

fn find(index: &Index<'_>) -> Misattributions {
    let mut suspects = suspects(index);
    // Each step reads more text than the last, and most sessions have no suspect left for it.
    let by_user = FirstWritten::new(index, &suspects, |role| *role == Role::User);
    suspects.retain(|quotation| by_user.coverage(quotation) < PERCENT_OTHERS);
    let (mut orders, mut suspects): (Vec<_>, Vec<_>) =
        suspects.into_iter().partition(|quotation| quotation.is_order);
    let by_assistant = FirstWritten::new(index, &suspects, |role| *role == Role::Assistant);
    suspects.retain(|quotation| by_assistant.coverage(quotation) >= PERCENT_ASSISTANT);
    // The user also speaks through commands, attached files and hooks.
    let is_other =
        |role: &Role| !matches!(role, Role::Assistant | Role::ToolCall(_) | Role::Summary);
    let by_others = FirstWritten::new(index, &suspects, is_other);
    suspects.retain(|quotation| by_others.coverage(quotation) < PERCENT_OTHERS);
    // A store that does keep the request has it among the harness's stock text.
    let may_be_users = |role: &Role| is_other(role) && *role != Role::Boilerplate;
    let by_others = FirstWritten::new(index, &orders, may_be_users);
    orders.retain(|quotation| by_others.coverage(quotation) < PERCENT_OTHERS);

    let mut found = Misattributions::default();
    for Quotation { summary, span, runs, is_order } in suspects.into_iter().chain(orders) {
        let first_written = runs.iter().filter_map(|run| by_assistant.before(summary, run));
        // Some of its runs may be common ones, which were written long before the whole.
        let written_at = if is_order { None } else { first_written.max() };
        found.entry(summary).or_default().push(Misattribution { span, written_at });
    }
    found
}

/// The quotations that are given as the user's, and say enough to be traced.
fn suspects(index: &Index<'_>) -> Vec<Quotation> {
    let entries = index.session.entries.iter();
    let mut suspects = Vec::new();
    for (summary, _) in entries.filter(|(_, entry)| entry.role == Role::Summary) {
        let text = index.text(summary);
        for span in given_as_the_users(&text) {
            let quoted = &text[span.clone()];
            let words: Vec<_> = words(quoted).collect();
            let is_order = is_order(&words);
            if is_order || words.len() >= least_words(quoted) {
                let runs = runs(words).collect();
                suspects.push(Quotation { summary, span, runs, is_order });
            }
        }
    }
    suspects
}

fn is_order(quoted: &[u64]) -> bool {
    static KNOWN: LazyLock<[Vec<u64>; ORDERS.len()]> =
        LazyLock::new(|| ORDERS.map(|order| words(order).collect()));
    KNOWN.iter().any(|order| quoted.windows(order.len()).any(|run| run.iter().eq(order)))
}

impl FirstWritten {
    fn new(index: &Index<'_>, quotations: &[Quotation], by: impl Fn(&Role) -> bool) -> Self {
        let wanted = quotations.iter().flat_map(|own| &own.runs);
        let mut first: FxHashMap<_, _> = wanted.map(|&run| (run, None)).collect();
        let (entries, end) = (&index.session.entries, quotations.last().map(|own| own.summary));
        let earlier = entries.iter().take_while(|&(id, _)| Some(id) < end);
        let mut texts = index.reader.texts();
        for (id, _) in earlier.filter(|(_, entry)| by(&entry.role)) {
            for run in runs(words(texts.get(id))) {
                first.get_mut(&run).map(|written| written.get_or_insert(id));
            }
        }
        Self(first)
    }

    fn before(&self, end: EntryId, run: &Phrase) -> Option<EntryId> {
        self.0.get(run).copied().flatten().filter(|&written| written < end)
    }

    fn coverage(&self, quotation: &Quotation) -> usize {
        coverage(&quotation.runs, |run| self.before(quotation.summary, run).is_some())
    }
}

/// Where each character counts as a word, it takes about two to say as much.
fn least_words(quotation: &str) -> usize {
    let unspaced = quotation.chars().filter(|&own| is_unspaced(own) && own.is_alphanumeric());
    LEAST_WORDS + unspaced.count() / 2
}

/// The quotations that open an item of a list of the user's messages, or follow "the user said".
fn given_as_the_users(summary: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut found, mut start) = (Vec::new(), 0);
    // The indentation of the heading of such a list, while the lines are under it.
    let mut list = None;
    for whole in summary.split_inclusive('\n') {
        let (line, mut done) = (whole.trim_end(), 0);
        let indent = line.len() - line.trim_start().len();
        for span in quotations(line) {
            let lead_in = line[done..span.start].to_lowercase();
            let opens_item = done == 0 && list.is_some() && is_label(&lead_in);
            if opens_item || says_the_user_said(&lead_in) {
                found.push(start + span.start..start + span.end);
            }
            done = span.end;
        }
        if done == 0 && names_user_messages(line) {
            list = Some(indent);
        } else if done == 0 && is_heading(line) && list.is_some_and(|own| indent <= own) {
            list = None;
        }
        start += whole.len();
    }
    found.into_iter()
}

fn is_heading(line: &str) -> bool {
    line.trim_start().starts_with('#') || line.ends_with([':', '：', '*'])
}

fn names_user_messages(line: &str) -> bool {
    const NAMES: [&str; 5] = [
        "user messages",
        "user's messages",
        "messages from the user",
        "用户消息",
        "ユーザーメッセージ",
    ];
    line.len() < 80 && {
        let line = line.to_ascii_lowercase();
        (line.contains("messages") || !line.is_ascii())
            && NAMES.iter().any(|own| line.contains(own))
    }
}

fn plain_words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|own: char| !own.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Nothing but a bullet, or a label such as `Second message:`.
fn is_label(lead_in: &str) -> bool {
    const LABELS: [&str; 12] = [
        "final", "first", "initial", "last", "latest", "message", "next", "request", "second",
        "then", "third", "user",
    ];
    plain_words(list_item(lead_in))
        .all(|word| LABELS.contains(&word) || word.parse::<u32>().is_ok())
}

/// Whether the text ends as `The user then said:` does.
fn says_the_user_said(lead_in: &str) -> bool {
    const SPEECH: [&str; 22] = [
        "added",
        "also",
        "answered",
        "asked",
        "confirmed",
        "exact",
        "explicitly",
        "instructed",
        "instruction",
        "last",
        "later",
        "message",
        "replied",
        "request",
        "requested",
        "s",
        "said",
        "says",
        "stated",
        "then",
        "words",
        "wrote",
    ];
    const SPEAKERS: [&str; 5] = ["user", "human", "用户说", "用户要求", "ユーザー"];
    let mut words = plain_words(lead_in).rev().skip_while(|word| SPEECH.contains(word));
    words.next().is_some_and(|word| SPEAKERS.contains(&word))
        // As in `I told the user:`.
        && !words.take(2).any(|word| ["asked", "for", "showed", "to", "told"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quotations_that_are_given_as_the_users_count() {
        let summary = r#"The user then said: "a". I told the user: "no". The log says "no".
6. **All user messages:**
   - "b" (in reply to "no")
   2. Second message: "c
   - I proposed "no"
7. Current work:
   - "no"
   User's exact words: “d”"#;
        let found: Vec<_> = given_as_the_users(summary).map(|span| &summary[span]).collect();
        assert_eq!(found, ["a", "b", "c", "d"]);
    }
}
