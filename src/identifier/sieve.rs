//! Picks out the few words of a text that could be an identifier, 64 bytes at a time.
//!
//! Code and logs are full of line numbers and `snake_case` names. They are ruled out with
//! arithmetic on one bit for each byte, so that the recognisers never stop at them.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::opaque::{SHORTEST, SHORTEST_WITHOUT_DIGIT};
use super::word::{Kinds, Shape};
use super::{Names, Words, opaque_word};

const WINDOW: usize = 64;

/// Few words have this many small letters.
const LONG_WORD: usize = 14;

/// The promising words of a text with their shapes, in order. A word is promising if it has
///
/// - a separator, or a dot where names are reported, unless it is only one or two of those between
///   blanks, as `//` is;
/// - a digit, and the length of a short hash or a mark as in `#12` and `arn:aws:s3`;
/// - a digit and a dash, unless it is a bare number such as grep's `12-`;
/// - an underscore, and the length of a record id without a digit;
/// - or, where opaque words are wanted, enough letters in a row for one, with capitals close
///   together or with more small letters in a row than a word has.
pub(super) struct Sieve<'a> {
    bytes: &'a [u8],
    names: Names,
    wants_opaque_words: bool,
    /// Where the window starts. No word runs into it from before.
    start: usize,
    masks: Masks,
    /// The gaps that follow its promising words, less those already given.
    ends: u64,
    /// Where the next window starts, which is at the word that this one cuts off.
    next: usize,
}

impl<'a> Sieve<'a> {
    pub fn new(text: &'a str, names: Names, words: Words<'_>) -> Self {
        Self {
            bytes: text.as_bytes(),
            names,
            wants_opaque_words: !words.are_skipped(),
            start: 0,
            masks: Masks::default(),
            ends: 0,
            next: 0,
        }
    }

    /// Goes on as if the text began there, even in the middle of a word.
    pub fn resume_at(&mut self, offset: usize) {
        (self.ends, self.next) = (0, offset);
    }

    /// Moves the window to the next promising word, and returns that if it does not fit.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S) -> Option<(Range<usize>, Shape)> {
        while self.next < self.bytes.len() {
            self.start = self.next;
            let before = self.bytes[..self.start].last().copied().unwrap_or(b' ');
            self.masks = self.masks_at(simd, self.start);
            self.ends = self.masks.promising_ends(before, self.names);
            if self.wants_opaque_words {
                self.ends |= self.masks.lettered_ends();
            }
            self.next += WINDOW - self.masks.words.leading_ones() as usize;
            if self.ends != 0 {
                break;
            }
            if self.masks.words == u64::MAX
                && let Some(long) = self.pass_long_word(simd)
            {
                return Some(long);
            }
        }
        None
    }

    #[inline(always)]
    fn masks_at<S: Simd>(&self, simd: S, start: usize) -> Masks {
        let rest = &self.bytes[start..];
        let mut padded = [b' '; WINDOW];
        let window = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        Masks::of(u8x64::from_slice(simd, window))
    }

    /// Steps over the word that fills the window, and returns it if it is promising.
    #[inline(always)]
    fn pass_long_word<S: Simd>(&mut self, simd: S) -> Option<(Range<usize>, Shape)> {
        let mut shape = self.masks.shape(u64::MAX);
        let mut length = WINDOW;
        while length == WINDOW {
            // The windows share a byte, so that no pair falls between them.
            self.next += WINDOW - 1;
            self.masks = self.masks_at(simd, self.next);
            length = self.masks.words.trailing_ones() as usize;
            shape = shape.or(self.masks.shape(u64::MAX >> (WINDOW - length)));
        }
        self.next += length;
        let is_promising = self.wants_opaque_words
            || shape.has(Kinds::SEPARATOR.or(Kinds::DIGIT).or(Kinds::UNDERSCORE))
            || shape.has(Kinds::DOT) && self.names == Names::Reported;
        is_promising.then_some((self.start..self.next, shape))
    }
}

impl Iterator for Sieve<'_> {
    type Item = (Range<usize>, Shape);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ends == 0 {
            let long = dispatch!(Level::new(), simd => self.advance(simd));
            if self.ends == 0 {
                return long;
            }
        }
        let end = self.ends.trailing_zeros() as usize;
        self.ends &= self.ends - 1;
        let start = WINDOW - (!self.masks.words & ((1 << end) - 1)).leading_zeros() as usize;
        Some((self.start + start..self.start + end, self.masks.shape((1 << end) - (1 << start))))
    }
}

/// One bit for each byte of a window.
#[derive(Clone, Copy, Default)]
struct Masks {
    words: u64,
    slashes: u64,
    backslashes: u64,
    dots: u64,
    percents: u64,
    letters: u64,
    capitals: u64,
    digits: u64,
    dashes: u64,
    underscores: u64,
    hashes: u64,
    colons: u64,
    blanks: u64,
}

impl Masks {
    /// There must be no branch in here: the compiler carries a vector across one lane by lane.
    #[inline(always)]
    fn of<S: Simd>(window: u8x64<S>) -> Self {
        // `-`, `.`, `/` and the digits are neighbours in ASCII.
        let neighbours = (window - b'-').simd_le(b'9' - b'-');
        let letters = ((window | 0x20) - b'a').simd_le(b'z' - b'a');
        let backslashes = window.simd_eq(b'\\');
        let underscores = window.simd_eq(b'_');
        let percents = window.simd_eq(b'%');
        let others = window.simd_eq(b'@') | window.simd_eq(b'~') | window.simd_eq(b'+') | percents;
        Self {
            words: (letters | neighbours | backslashes | underscores | others).to_bitmask(),
            slashes: window.simd_eq(b'/').to_bitmask(),
            backslashes: backslashes.to_bitmask(),
            dots: window.simd_eq(b'.').to_bitmask(),
            percents: percents.to_bitmask(),
            letters: letters.to_bitmask(),
            capitals: (window - b'A').simd_le(b'Z' - b'A').to_bitmask(),
            digits: (window - b'0').simd_le(9).to_bitmask(),
            dashes: window.simd_eq(b'-').to_bitmask(),
            underscores: underscores.to_bitmask(),
            hashes: window.simd_eq(b'#').to_bitmask(),
            colons: window.simd_eq(b':').to_bitmask(),
            blanks: window.simd_le(b' ').to_bitmask(),
        }
    }

    /// The shape of the word that has those places.
    #[inline(always)]
    fn shape(&self, word: u64) -> Shape {
        Shape::of_places([
            (Kinds::DIGIT, self.digits & word),
            (Kinds::SLASH, self.slashes & word),
            (Kinds::BACKSLASH, self.backslashes & word),
            (Kinds::DOT, self.dots & word),
            (Kinds::DASH, self.dashes & word),
            (Kinds::UNDERSCORE, self.underscores & word),
            (Kinds::PERCENT, self.percents & word),
        ])
    }

    /// The gap after each promising word. `before` is the byte before the window.
    #[inline(always)]
    fn promising_ends(&self, before: u8, names: Names) -> u64 {
        let Self { words, letters, digits, blanks, .. } = *self;
        let dots = if names == Names::Reported { self.dots } else { 0 };
        let telling = self.slashes | self.backslashes | dots;
        // Adding any of a word's bits to all of them carries into the gap that follows it.
        let with = |bytes: u64| (bytes & words).wrapping_add(words) & !words;
        let after = |bytes: u64, first: bool| bytes << 1 | u64::from(first);
        let after_colon = after(self.colons, before == b':');
        let marked = after(self.hashes, before == b'#') | after_colon & letters;
        let dashed = with(self.dashes) & with(letters | after_colon);
        let among_blanks = with(after(blanks, before <= b' ')) & blanks;
        let alone = among_blanks & !with(!telling | runs(words, 3));
        with(telling) & !alone
            | with(digits) & (with(runs(words, SHORTEST) | marked) | dashed)
            | with(self.underscores) & with(runs(words, SHORTEST_WITHOUT_DIGIT + 1))
    }

    /// The gap after each word whose letters alone may make it opaque.
    #[inline(always)]
    fn lettered_ends(&self) -> u64 {
        let Self { words, letters, capitals, .. } = *self;
        let with = |bytes: u64| (bytes & words).wrapping_add(words) & !words;
        let close = capitals & (capitals | (letters & capitals << 1)) << 1;
        with(runs(letters, opaque_word::SHORTEST)) & with(close)
            | with(runs(letters & !capitals, LONG_WORD))
    }
}

/// The bits that end a run of at least that many.
#[inline(always)]
fn runs(mut bits: u64, length: usize) -> u64 {
    let mut reached = 1;
    while reached < length {
        let step = reached.min(length - reached);
        bits &= bits << step;
        reached += step;
    }
    bits
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;
    use crate::identifier::path::is_separator;

    /// What [`Sieve`] says that it gives, found a word at a time.
    fn promising(
        text: &str,
        mut start: usize,
        names: Names,
        wanted: Words<'_>,
    ) -> Vec<(Range<usize>, Shape)> {
        let mut words = Vec::new();
        for word in text.as_bytes()[start..].split(|&byte| !Kinds::of(byte).has(Kinds::WORD)) {
            let has = |bytes: &[u8]| word.iter().any(|byte| bytes.contains(byte));
            let before = text.as_bytes()[..start].last().copied().unwrap_or(b' ');
            let after = text.as_bytes().get(start + word.len()).copied().unwrap_or(b' ');
            let is_telling =
                |byte: &u8| is_separator(byte) || *byte == b'.' && names == Names::Reported;
            let alone = word.len() <= 2 && word.iter().all(is_telling) && before.max(after) <= b' ';
            let marked = before == b'#'
                || before == b':' && word.first().is_some_and(u8::is_ascii_alphabetic);
            let bare = before != b':' && !word.iter().any(u8::is_ascii_alphabetic);
            let dashed = has(b"-") && !bare;
            let has_run = |length, fits: fn(&u8) -> bool| {
                word.windows(length).any(|run| run.iter().all(fits))
            };
            let has_close_capitals = has_run(2, u8::is_ascii_uppercase)
                || word
                    .windows(3)
                    .any(|run| matches!(run, [b'A'..=b'Z', b'a'..=b'z', b'A'..=b'Z']));
            let lettered = has_run(opaque_word::SHORTEST, u8::is_ascii_alphabetic)
                && has_close_capitals
                || has_run(LONG_WORD, u8::is_ascii_lowercase)
                || word.len() >= WINDOW;
            if word.iter().any(is_telling) && !alone
                || lettered && !wanted.are_skipped()
                || has(b"0123456789") && (word.len() >= SHORTEST || dashed || marked)
                || has(b"_") && word.len() > SHORTEST_WITHOUT_DIGIT
            {
                words.push((start..start + word.len(), Shape::of(word)));
            }
            start += word.len() + 1;
        }
        words
    }

    fn text() -> impl Strategy<Value = String> {
        let piece = prop_oneof![
            "[a-zA-Z]{0,20}",
            "[a-z]{55,70}",
            r"[ #:/0-9-]|[./\\%_]{1,2}",
            " /?/ ?",
            "[\\x00-\\x7fé→]"
        ];
        prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_same_words_are_found_as_one_at_a_time(
            text in text(), from: Index, names in select(&[Names::Skipped, Names::Reported][..]),
            words in select(&[Words::Skipped, Words::Known][..]),
        ) {
            prop_assert_eq!(Vec::from_iter(Sieve::new(&text, names, words)), promising(&text, 0, names, words));
            let (mut sieve, from) = (Sieve::new(&text, names, words), from.index(text.len() + 1));
            sieve.next();
            sieve.resume_at(from);
            prop_assert_eq!(Vec::from_iter(sieve), promising(&text, from, names, words));
        }
    }
}
