//! A run of the bytes that identifiers are made of, and the text around it.

use std::ops::Range;

use super::ellipsis;

/// A set of the kinds of byte that words are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kinds(u8);

impl Kinds {
    /// Any byte that can be part of a word.
    pub const WORD: Self = Self(1);
    pub const DIGIT: Self = Self(2);
    pub const SLASH: Self = Self(4);
    pub const BACKSLASH: Self = Self(8);
    pub const DOT: Self = Self(16);
    pub const DASH: Self = Self(32);
    pub const UNDERSCORE: Self = Self(64);
    pub const PERCENT: Self = Self(128);
    /// Those of which two side by side mean something.
    const DOUBLING: Self = Self::SEPARATOR.or(Self::DOT);
    pub const SEPARATOR: Self = Self::SLASH.or(Self::BACKSLASH);

    #[inline]
    pub fn of(byte: u8) -> Self {
        KINDS[usize::from(byte)]
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of those is in the set.
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

static KINDS: [Kinds; 256] = {
    let mut table = [Kinds(0); 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = match byte as u8 {
            b'0'..=b'9' => Kinds::WORD.or(Kinds::DIGIT),
            b'/' => Kinds::WORD.or(Kinds::SLASH),
            b'\\' => Kinds::WORD.or(Kinds::BACKSLASH),
            b'_' => Kinds::WORD.or(Kinds::UNDERSCORE),
            b'.' => Kinds::WORD.or(Kinds::DOT),
            b'-' => Kinds::WORD.or(Kinds::DASH),
            b'%' => Kinds::WORD.or(Kinds::PERCENT),
            b'a'..=b'z' | b'A'..=b'Z' | b'@' | b'~' | b'+' => Kinds::WORD,
            _ => Kinds(0),
        };
        byte += 1;
    }
    table
};

/// What one pass over a word tells, to spare the recognisers a search for each rare thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    present: Kinds,
    doubled: Kinds,
}

impl Shape {
    #[inline]
    pub fn of(word: &[u8]) -> Self {
        let (mut present, mut doubled, mut last) = (0, 0, 0);
        for Kinds(kinds) in word.iter().map(|&byte| Kinds::of(byte)) {
            (present, doubled, last) = (present | kinds, doubled | kinds & last, kinds);
        }
        Self { present: Kinds(present), doubled: Kinds(doubled & Kinds::DOUBLING.0) }
    }

    /// The same from the places of each kind in the word, one bit for each byte.
    #[inline(always)]
    pub fn of_places<const N: usize>(kinds: [(Kinds, u64); N]) -> Self {
        let mut present = Kinds::WORD.0;
        let mut doubled = 0;
        for (Kinds(kind), places) in kinds {
            present |= kind * u8::from(places != 0);
            doubled |= kind * u8::from(places & places << 1 != 0);
        }
        Self { present: Kinds(present), doubled: Kinds(doubled & Kinds::DOUBLING.0) }
    }

    /// The shape of a word that has these two parts.
    pub fn or(self, other: Self) -> Self {
        Self { present: self.present.or(other.present), doubled: self.doubled.or(other.doubled) }
    }

    /// Whether the word has a byte of any of those kinds.
    pub fn has(self, any: Kinds) -> bool {
        self.present.has(any)
    }

    /// Whether two slashes, backslashes or dots stand side by side.
    pub fn doubles(self, kind: Kinds) -> bool {
        self.doubled.has(kind)
    }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii() && Kinds::of(c as u8).has(Kinds::WORD)
}

/// Unlike `contains`, this compiles to a few comparisons where the marks are constant.
#[inline]
pub(super) fn is_among(byte: u8, marks: &[u8]) -> bool {
    marks.iter().fold(false, |found, &mark| found | (mark == byte))
}

/// Whether what precedes this text was cut short.
pub(crate) fn starts_with_ellipsis(text: &str) -> bool {
    ellipsis::leading(text).is_some()
}

/// A span of a text. Recognisers look at both sides of it, and may widen or narrow it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
}

impl<'a> Word<'a> {
    #[inline]
    pub fn get(self) -> &'a str {
        &self.text[self.start..self.end]
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.text.as_bytes()[self.start..self.end]
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub fn before(self) -> &'a str {
        &self.text[..self.start]
    }

    /// The byte just before it.
    #[inline]
    pub fn previous(self) -> Option<u8> {
        self.text.as_bytes().get(self.start.wrapping_sub(1)).copied()
    }

    #[inline]
    pub fn follows(self, byte: u8) -> bool {
        self.previous() == Some(byte)
    }

    #[inline]
    pub fn precedes(self, byte: u8) -> bool {
        self.text.as_bytes().get(self.end) == Some(&byte)
    }

    /// At most that many bytes of the same line before the word.
    pub fn line_before(self, bytes: usize) -> &'a str {
        let near =
            &self.text[self.text.ceil_char_boundary(self.start.saturating_sub(bytes))..self.start];
        memchr::memrchr(b'\n', near.as_bytes()).map_or(near, |feed| &near[feed + 1..])
    }

    #[inline]
    pub fn after(self) -> &'a str {
        &self.text[self.end..]
    }

    /// The part of the word between those offsets into it.
    pub fn part(self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start, end: self.start + range.end, ..self }
    }

    /// The word without those ASCII characters at its start.
    #[inline]
    pub fn trim_start(self, marks: &[u8]) -> Self {
        let trimmed = self.bytes().iter().take_while(|&&byte| is_among(byte, marks)).count();
        Self { start: self.start + trimmed, ..self }
    }

    /// The word without those ASCII characters at its end.
    #[inline]
    pub fn trim_end(self, marks: &[u8]) -> Self {
        let trimmed = self.bytes().iter().rev().take_while(|&&byte| is_among(byte, marks)).count();
        Self { end: self.end - trimmed, ..self }
    }

    /// Whether an ellipsis touches its start.
    pub fn cut_before(self) -> bool {
        ellipsis::ends(self.before())
    }

    /// Whether an ellipsis touches its end.
    pub fn cut_after(self) -> bool {
        starts_with_ellipsis(self.after())
    }

    pub fn is_cut(self) -> bool {
        self.cut_before() || self.cut_after()
    }
}
