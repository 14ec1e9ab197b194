//! A run of the bytes that identifiers are made of, and the text around it.

use std::ops::Range;

/// The byte can be part of a word.
pub(super) const WORD: u8 = 1;
/// Every counted identifier has one of these bytes, so the scan leaps from one to the next.
pub(super) const TRIGGER: u8 = 2;
pub(super) const DIGIT: u8 = 4;
pub(super) const SLASH: u8 = 8;
pub(super) const BACKSLASH: u8 = 16;
pub(super) const DOT: u8 = 32;
pub(super) const DASH: u8 = 64;
pub(super) const UNDERSCORE: u8 = 128;

pub(super) static BYTES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = match byte as u8 {
            b'0'..=b'9' => WORD | TRIGGER | DIGIT,
            b'/' => WORD | TRIGGER | SLASH,
            b'\\' => WORD | TRIGGER | BACKSLASH,
            b'_' => WORD | TRIGGER | UNDERSCORE,
            b'.' => WORD | DOT,
            b'-' => WORD | DASH,
            b'a'..=b'z' | b'A'..=b'Z' | b'@' | b'~' | b'+' | b'%' => WORD,
            _ => 0,
        };
        byte += 1;
    }
    table
};

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii() && BYTES[c as usize] & WORD != 0
}

/// Unlike `contains`, this compiles to a few comparisons where the marks are constant.
#[inline]
pub(super) fn is_among(byte: u8, marks: &[u8]) -> bool {
    marks.iter().fold(false, |found, &mark| found | (mark == byte))
}

/// Whether what precedes this text was cut short.
pub(crate) fn starts_with_ellipsis(text: &str) -> bool {
    text.starts_with("…") || text.starts_with("...")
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

    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub fn before(self) -> &'a str {
        &self.text[..self.start]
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
        let trimmed = self.get().bytes().take_while(|&byte| is_among(byte, marks)).count();
        Self { start: self.start + trimmed, ..self }
    }

    /// The word without those ASCII characters at its end.
    #[inline]
    pub fn trim_end(self, marks: &[u8]) -> Self {
        let trimmed = self.get().bytes().rev().take_while(|&byte| is_among(byte, marks)).count();
        Self { end: self.end - trimmed, ..self }
    }

    /// Whether an ellipsis touches its start.
    pub fn cut_before(self) -> bool {
        self.before().ends_with("…") || self.before().ends_with("...")
    }

    /// Whether an ellipsis touches its end.
    pub fn cut_after(self) -> bool {
        starts_with_ellipsis(self.after())
    }

    pub fn is_cut(self) -> bool {
        self.cut_before() || self.cut_after()
    }
}
