//! Text as a row of words, for telling whether one text quotes another.
//!
//! A word is a run of letters and digits, in lower case. In a script that is written without
//! spaces, each character counts as a word. Words and runs of them are kept as hashes.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHasher};

use crate::excerpt::is_unspaced;

/// How many words in a row two texts must share for it to count.
pub(super) const RUN: usize = 4;

/// The hash of some words in a row.
pub(super) type Phrase = u64;

pub(super) fn words(text: &str) -> impl Iterator<Item = u64> {
    let mut characters = text.chars().peekable();
    std::iter::from_fn(move || {
        let first = characters.find(|own| own.is_alphanumeric())?;
        let mut word = FxHasher::default();
        let mut add = |own: char| own.to_lowercase().for_each(|lower| lower.hash(&mut word));
        add(first);
        let continues = |own: &char| own.is_alphanumeric() && !is_unspaced(*own);
        while let Some(next) = characters.next_if(|own| !is_unspaced(first) && continues(own)) {
            add(next);
        }
        Some(word.finish())
    })
}

pub(super) fn phrase(words: &[u64]) -> Phrase {
    FxBuildHasher.hash_one(words)
}

/// Every run of [`RUN`] words, in order.
pub(super) fn runs(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = Phrase> {
    let mut last = [0; RUN];
    words.into_iter().enumerate().filter_map(move |(place, word)| {
        last.rotate_left(1);
        last[RUN - 1] = word;
        (place + 1 >= RUN).then(|| phrase(&last))
    })
}

/// Of the words behind some [`runs`], how many in a hundred lie in a run that is `shared`.
pub(super) fn coverage(runs: &[Phrase], shared: impl Fn(&Phrase) -> bool) -> usize {
    let (mut covered, mut end) = (0, 0);
    for (start, _) in runs.iter().enumerate().filter(|(_, run)| shared(run)) {
        covered += start + RUN - end.max(start);
        end = start + RUN;
    }
    100 * covered / (runs.len() + RUN - 1)
}

/// What stands between quotation marks in a line. One that is left open runs to the line's end.
pub(super) fn quotations(line: &str) -> impl Iterator<Item = Range<usize>> {
    const MARKS: [(char, char); 6] =
        [('"', '"'), ('“', '”'), ('„', '“'), ('«', '»'), ('「', '」'), ('『', '』')];
    enclosed(line, &MARKS)
}

pub(super) fn code_spans(line: &str) -> impl Iterator<Item = Range<usize>> {
    enclosed(line, &[('`', '`')])
}

fn enclosed(line: &str, marks: &[(char, char)]) -> impl Iterator<Item = Range<usize>> {
    let mut characters = line.char_indices();
    std::iter::from_fn(move || {
        let (start, close) = characters.find_map(|(at, own)| {
            let &(_, close) = marks.iter().find(|(open, _)| *open == own)?;
            Some((at + own.len_utf8(), close))
        })?;
        Some(start..characters.find(|&(_, own)| own == close).map_or(line.len(), |(at, _)| at))
    })
}

/// A line without its indentation, bullet or number.
pub(super) fn list_item(line: &str) -> &str {
    let line = line.trim_start_matches(|own: char| own.is_whitespace() || "-*+•>#".contains(own));
    let rest = line.trim_start_matches(|own: char| own.is_ascii_digit());
    rest.strip_prefix(['.', ')', '、']).filter(|_| rest.len() < line.len()).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_punctuation_make_no_difference_to_words() {
        assert!(words("Don't RÉSUMÉ: it!").eq(words("don’t résumé it")));
        assert_eq!(words("请修复login页面").count(), 6);
    }

    #[test]
    fn a_word_is_covered_once_however_many_runs_hold_it() {
        let all: Vec<_> = runs(words("a b c d e f g h i j")).collect();
        let shared: Vec<_> = runs(words("a b c d e, then x")).collect();
        assert_eq!(coverage(&all, |run| shared.contains(run)), 50);
        assert_eq!(coverage(&all, |_| true), 100);
    }

    #[test]
    fn quotations_are_found_in_each_kind_of_mark() {
        let line = r#"1. "one" and “two” and 「三」 and "open"#;
        let found: Vec<_> = quotations(line).map(|span| &line[span]).collect();
        assert_eq!(found, ["one", "two", "三", "open"]);
    }
}
