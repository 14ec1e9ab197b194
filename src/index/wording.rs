//! Text as a row of words, for telling whether one text quotes another.
//!
//! A word is a run of letters and digits, in lower case. In a script that is written without
//! spaces, each character counts as a word. Words and runs of them are kept as hashes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::excerpt::is_unspaced;

/// How many words in a row two texts must share for it to count.
pub(super) const RUN: usize = 4;

/// The hash of some words in a row.
pub(super) type Phrase = u64;

fn mixed(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Dashes, arrows and the lines of boxes, which fill pasted output and are slow to look up.
fn is_drawing(character: char) -> bool {
    matches!(character, '\u{2000}'..='\u{206f}' | '\u{2190}'..='\u{245f}' | '\u{2500}'..='\u{2775}')
}

pub(super) fn words(text: &str) -> impl Iterator<Item = u64> {
    Words { text, start: 0, next: 0, edges: 0, is_inside: false, other: "" }
}

/// Most of a session's text may go through this. So the edges of words are found for many bytes at
/// once, and ASCII is never decoded.
struct Words<'a> {
    text: &'a str,
    /// Where the block starts that `edges` is of, and where the next does.
    start: usize,
    next: usize,
    /// Where each run of letters, digits and bytes outside ASCII starts or ends, less those passed.
    edges: u64,
    /// Whether the block ends within such a run.
    is_inside: bool,
    /// What is left of a run that is not all ASCII.
    other: &'a str,
}

impl Words<'_> {
    const BLOCK: usize = 64;

    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            self.next_block()?;
        }
        let edge = self.start + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }

    /// The last block is padded with at least one gap, so that every run ends.
    #[inline(never)]
    fn next_block(&mut self) -> Option<()> {
        let rest = self.text.as_bytes().get(self.next..)?;
        let mut padded = [0; Self::BLOCK];
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let inside = dispatch!(Level::baseline(), simd => {
            let block = u8x64::from_slice(simd, block);
            let letters = ((block | 0x20) - b'a').simd_le(b'z' - b'a');
            (letters | (block - b'0').simd_le(9) | block.simd_ge(0x80)).to_bitmask()
        });
        self.edges = inside ^ (inside << 1 | u64::from(self.is_inside));
        self.is_inside = inside.leading_ones() > 0;
        self.start = self.next;
        self.next += Self::BLOCK;
        Some(())
    }

    /// The next word of a run that is not all ASCII.
    #[cold]
    fn next_of_other(&mut self) -> Option<u64> {
        let is_letter = |character: char| !is_drawing(character) && character.is_alphanumeric();
        self.other = self.other.trim_start_matches(|character| !is_letter(character));
        let first = self.other.chars().next()?;
        let length = if is_unspaced(first) {
            first.len_utf8()
        } else {
            let ends = |character| !is_letter(character) || is_unspaced(character);
            self.other.find(ends).unwrap_or(self.other.len())
        };
        let (word, rest) = self.other.split_at(length);
        self.other = rest;
        let lower = word.chars().flat_map(char::to_lowercase);
        ascii_word(word.as_bytes(), 0..length).or_else(|| Some(phrase(lower.map(u64::from))))
    }
}

impl Iterator for Words<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        loop {
            if !self.other.is_empty()
                && let Some(word) = self.next_of_other()
            {
                return Some(word);
            }
            let run = self.next_edge()?..self.next_edge()?;
            match ascii_word(self.text.as_bytes(), run.clone()) {
                None => self.other = &self.text[run],
                word => return word,
            }
        }
    }
}

/// The hash of the letters and digits in a span, unless some are not ASCII. It takes eight at a time.
#[inline(always)]
fn ascii_word(text: &[u8], Range { mut start, end }: Range<usize>) -> Option<u64> {
    const EACH: u64 = u64::MAX / 0xff;
    let mut word = 0;
    loop {
        let rest = &text[start..];
        let eight = match rest.first_chunk() {
            Some(&eight) => u64::from_le_bytes(eight),
            None => rest.iter().rfold(0, |later, &byte| later << 8 | u64::from(byte)),
        };
        let length = (end - start).min(8);
        let lower = (eight | (0x20 * EACH)) & u64::MAX >> (64 - 8 * length);
        if lower & (0x80 * EACH) != 0 {
            return None;
        }
        word = mixed(word, lower);
        start += length;
        if start == end {
            return Some(word);
        }
    }
}

pub(super) fn phrase(words: impl IntoIterator<Item = u64>) -> Phrase {
    words.into_iter().fold(1, mixed)
}

/// Every run of [`RUN`] words, in order.
pub(super) fn runs(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = Phrase> {
    let mut last = [0; RUN];
    words.into_iter().enumerate().filter_map(move |(place, word)| {
        last = std::array::from_fn(|own| last.get(own + 1).copied().unwrap_or(word));
        (place + 1 >= RUN).then(|| phrase(last))
    })
}

/// Of the words behind some [`runs`], how many in a hundred lie in a run that is `shared`.
pub(super) fn coverage<T>(runs: &[T], shared: impl Fn(&T) -> bool) -> usize {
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

/// Only the first pair of marks may be ASCII.
fn enclosed(line: &str, marks: &[(char, char)]) -> impl Iterator<Item = Range<usize>> {
    let (mut from, plain) = (0, marks[0].0 as u8);
    let has_no_others = marks.len() == 1 || line.is_ascii();
    std::iter::from_fn(move || {
        if has_no_others {
            from += memchr::memchr(plain, line.as_bytes().get(from..)?)?;
        }
        let may_open = |&(_, byte): &(usize, u8)| byte == plain || byte >= 0xc0;
        let rest = line.get(from..)?;
        let (start, close) = rest.bytes().enumerate().filter(may_open).find_map(|(at, _)| {
            let own = rest[at..].chars().next()?;
            let &(_, close) = marks.iter().find(|(open, _)| *open == own)?;
            Some((from + at + own.len_utf8(), close))
        })?;
        let end = line[start..].find(close).map_or(line.len(), |at| start + at);
        from = end + close.len_utf8();
        Some(start..end)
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
        assert!(words("Overnight_RUNS@0:9/az`AZ{[").eq(words("overnight runs 0 9 az az")));
        assert!(
            words("eightabc").eq(words(" eightABC ")) && words("eightabcd").ne(words("eightabce"))
        );
    }

    #[test]
    fn words_are_the_same_at_any_distance_into_a_text() {
        let text = "Oven—Über 42→café 请 abcdefghijklmnopq";
        let expected: Vec<_> = ["oven", "über", "42", "café", "请", "abcdefghijklmnopq"]
            .into_iter()
            .flat_map(words)
            .collect();
        assert_eq!(expected.len(), 6);
        for padding in 0..130 {
            assert_eq!(Vec::from_iter(words(&(" ".repeat(padding) + text))), expected);
        }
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
        let line = r#"1. "one" and “two” and 「三」 and «four» and „five“ and "open"#;
        let found: Vec<_> = quotations(line).map(|span| &line[span]).collect();
        assert_eq!(found, ["one", "two", "三", "four", "five", "open"]);
    }
}
