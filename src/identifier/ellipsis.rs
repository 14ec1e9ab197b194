//! The ways in which an ellipsis is spelled once pipes and escapes have had their turn at it.

use std::ops::Range;

use super::cues::Cues;
use super::opaque::is_hex;

/// How much of a word on either side of an ellipsis is looked at.
const REACH: usize = 256;

const SPELLINGS: [&str; 13] = [
    "…",
    "...",
    // Its UTF-8 bytes, read as Windows-1252, Latin-1, code pages 437, 850 and 1251, and Mac Roman.
    "â€¦",
    "â\u{80}¦",
    "ΓÇª",
    "ÔÇª",
    "вЂ¦",
    "‚Ä¶",
    // Escaped for JSON, once and twice, for a byte string, and for HTML.
    r"\u2026",
    r"\\u2026",
    r"\xe2\x80\xa6",
    "&hellip;",
    "&#8230;",
];

static SEARCH: Cues = Cues::new(&SPELLINGS);

/// The ellipsis that the text starts with, as it is spelled there.
#[inline]
pub(crate) fn leading(text: &str) -> Option<&'static str> {
    // Most words are followed by a space or a quote, and this is asked of each.
    may_start(*text.as_bytes().first()?).then(|| spelled(text))?
}

/// Each run of ellipses, or of three or more dots.
pub(crate) fn runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let Range { start, end } = SEARCH.find(text, from)?;
        let mark = &text[start..end];
        let repeated = if mark == "..." { "." } else { mark };
        from = text.len() - text[start..].trim_start_matches(repeated).len();
        Some(start..from)
    })
}

/// The run together with the marks that belong to it, as in `f6b7[…]` and `**f6b7**…`.
pub(crate) fn with_marks(text: &str, run: Range<usize>) -> Range<usize> {
    let is_bracketed = text[..run.start].ends_with('[') && text[run.end..].starts_with(']');
    let bracket = usize::from(is_bracketed);
    let start = text[..run.start - bracket].trim_end_matches(['`', '*']).len();
    start..run.end + bracket
}

/// The characters that an id may have on either side of a run.
pub(crate) fn sides(text: &str, run: Range<usize>) -> (&str, &str) {
    let Range { start, end } = with_marks(text, run);
    let in_id = |c: char| c.is_ascii_alphanumeric() || "-_+/=.".contains(c);
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let after = &text[end..text.floor_char_boundary(end + REACH)];
    let left = &before[before.trim_end_matches(in_id).len()..];
    let right = &after[..after.len() - after.trim_start_matches(in_id).len()];
    (left, right.trim_end_matches('.'))
}

/// The hex digits at a run, in one spelling for every letter case and kind of ellipsis.
pub(crate) fn cut_hex(text: &str, run: Range<usize>) -> Option<String> {
    let (left, right) = sides(text, run);
    let left = left.trim_end_matches('-');
    let left = &left[left.trim_end_matches(|c: char| c.is_ascii_hexdigit()).len()..];
    let right = right.split(|c: char| !c.is_ascii_alphanumeric()).next().filter(|run| is_hex(run));
    let right = right.unwrap_or_default();
    (left.len() + right.len() >= 3).then(|| format!("{left}…{right}").to_ascii_lowercase())
}

/// The same for each run in a text.
pub(crate) fn cuts(text: &str) -> impl Iterator<Item = String> {
    runs(text).filter_map(|run| cut_hex(text, run))
}

fn may_start(byte: u8) -> bool {
    matches!(byte, b'.' | b'\\' | b'&' | 0xc0..)
}

fn spelled(text: &str) -> Option<&'static str> {
    SPELLINGS.into_iter().find(|spelling| text.starts_with(spelling))
}

pub(super) fn ends(text: &str) -> bool {
    matches!(text.as_bytes().last(), Some(b'.' | b'6' | b';' | 0x80..))
        && SPELLINGS.iter().any(|spelling| text.ends_with(spelling))
}

/// The text with each ellipsis as `…`.
pub(crate) fn unified(text: &str) -> String {
    // From the last, since one escape ends in another.
    SPELLINGS[1..].iter().rfold(text.to_owned(), |text, spelling| text.replace(spelling, "…"))
}
