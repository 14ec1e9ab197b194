//! How much of a text a context has, sentence by sentence.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::wording::{Phrase, RUN, runs, words};

/// So many words in a row are an omission. Fewer may be a typo that the summariser mended.
const OMISSION: usize = 5;

/// A text starts with so many words.
const START: usize = 12;

/// Every run of words in a context.
pub(crate) struct Phrasing(FxHashSet<Phrase>);

impl Phrasing {
    pub fn of(texts: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let mut phrases = FxHashSet::default();
        for text in texts {
            phrases.extend(runs(words(text.as_ref())));
        }
        Self(phrases)
    }

    /// Whether it has anything of a text's first words.
    pub fn has_start(&self, text: &str) -> bool {
        runs(words(text).take(START)).any(|run| self.0.contains(&run))
    }

    /// The sentences of a text from which it omits something, or of which it has fewer than so many
    /// words in a hundred.
    pub fn lacks(&self, text: &str, percent: usize) -> Vec<Range<usize>> {
        let mut all = Vec::new();
        let mut sentences = Vec::new();
        for span in sentence_spans(text) {
            let first = all.len();
            all.extend(words(&text[span.clone()]));
            sentences.push((span, first..all.len()));
        }
        let mut is_had = vec![false; all.len()];
        for (start, run) in runs(all).enumerate() {
            if self.0.contains(&run) {
                is_had[start..start + RUN].fill(true);
            }
        }
        let is_lacking = |words: &[bool]| {
            let had = words.iter().filter(|&&is_had| is_had).count();
            100 * had < percent * words.len()
                || words.split(|&is_had| is_had).any(|gap| gap.len() >= OMISSION)
        };
        sentences.retain(|(_, words)| is_lacking(&is_had[words.clone()]));
        sentences.into_iter().map(|(span, _)| span).collect()
    }
}

/// They cover the text. A line's end is a sentence's too, and a list's number is none.
fn sentence_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_end = move |&(at, mark): &(usize, &str)| {
        let is_numbering = text[..at].ends_with(|character: char| character.is_ascii_digit());
        !matches!(mark, "." | "?" | "!") || text[at + 1..].starts_with(' ') && !is_numbering
    };
    let marks = text.match_indices(['\n', '.', '?', '!', '。', '？', '！']).filter(is_end);
    let mut start = 0;
    let ends = marks.map(|(at, mark)| at + mark.len()).chain([text.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end)..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lacking<'a>(text: &'a str, context: &str) -> Vec<&'a str> {
        let spans = Phrasing::of([context].into_iter()).lacks(text, 1);
        spans.into_iter().map(|span| text[span].trim()).collect()
    }

    #[test]
    fn a_sentence_is_lacking_if_it_is_absent_or_cut_short() {
        let text = "Move the rows to v1.2 tonight. No tabs.\n2. Ask me before you scale it up";
        assert_eq!(
            lacking(text, "move the rows to v1.2 tonight"),
            ["No tabs.", "2. Ask me before you scale it up"]
        );
        let text = "Move the rows tonight, but ask before you scale up";
        assert_eq!(lacking(text, "\"Move the rows tonight…\""), [text]);
    }

    #[test]
    fn a_mended_typo_is_no_omission() {
        let text = "Move the rows of teh ledger to the new table";
        assert!(lacking(text, &text.replace("teh", "the")).is_empty());
    }
}
