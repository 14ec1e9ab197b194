//! Text as a row of words, for telling whether one text quotes another.
//!
//! A word is a run of letters and digits, in lower case. In a script that is written without
//! spaces, each character counts as a word. Words and runs of them are kept as hashes.

use std::ops::Range;

use crate::excerpt::is_unspaced;

/// How many words in a row two texts must share for it to count.
pub(super) const RUN: usize = 4;

/// The hash of some words in a row.
pub(super) type Phrase = u64;

fn mixed(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The ASCII letters and digits at the start of some bytes, up to eight: how many, and all of them
/// in lower case as one number. A loop over them would mispredict the end of every word.
#[inline(always)]
fn plain_start(bytes: &[u8]) -> (usize, u64) {
    const EACH: u64 = u64::MAX / 0xff;
    let eight = bytes
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|place| bytes.get(place).copied().unwrap_or(b' ')));
    let eight = u64::from_le_bytes(eight);
    let (ascii, lower) = (eight & (0x7f * EACH), eight & (0x7f * EACH) | (0x20 * EACH));
    // Each sum carries into a byte's top bit if that byte is at least the bound.
    let from = |bytes: u64, least: u8| bytes + u64::from(0x80 - least) * EACH;
    let letters = from(lower, b'a') & !from(lower, b'z' + 1);
    let digits = from(ascii, b'0') & !from(ascii, b'9' + 1);
    let others = (!(letters | digits) | eight) & (0x80 * EACH);
    let count = others.trailing_zeros() / 8;
    (count as usize, lower & !u64::MAX.unbounded_shl(8 * count))
}

/// Whether each byte is ASCII and no part of a word.
static IS_GAP: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 0x80 {
        table[byte] = !(byte as u8).is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

/// Dashes, arrows and the lines of boxes, which fill pasted output and are slow to look up.
fn is_drawing(character: char) -> bool {
    matches!(character, '\u{2000}'..='\u{206f}' | '\u{2190}'..='\u{245f}' | '\u{2500}'..='\u{2775}')
}

/// Most of a session's text may go through this, so ASCII is never decoded.
pub(super) fn words(text: &str) -> impl Iterator<Item = u64> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let mut word = 0;
        loop {
            if word == 0 {
                at += bytes[at..].iter().take_while(|&&byte| IS_GAP[usize::from(byte)]).count();
            }
            let (count, plain) = plain_start(&bytes[at..]);
            (word, at) = (if count > 0 { mixed(word, plain) } else { word }, at + count);
            match bytes.get(at) {
                None => return (word != 0).then_some(word),
                Some(_) if count == 8 => {}
                Some(..0x80) => {
                    at += 1;
                    if word != 0 {
                        return Some(word);
                    }
                }
                Some(_) => {
                    let own = text[at..].chars().next()?;
                    let (is_letter, stands_alone) =
                        (!is_drawing(own) && own.is_alphanumeric(), is_unspaced(own));
                    if word != 0 && (!is_letter || stands_alone) {
                        return Some(word);
                    }
                    at += own.len_utf8();
                    if is_letter {
                        word = own.to_lowercase().fold(word, |word, own| mixed(word, own.into()));
                        if stands_alone {
                            return Some(word);
                        }
                    }
                }
            }
        }
    })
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
