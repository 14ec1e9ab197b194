//! The ways in which an ellipsis is spelled once pipes and escapes have had their turn at it.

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

/// The ellipsis that the text starts with, as it is spelled there.
#[inline]
pub(crate) fn leading(text: &str) -> Option<&'static str> {
    // Most words are followed by a space or a quote, and this is asked of each.
    may_start(*text.as_bytes().first()?).then(|| spelled(text))?
}

/// The first ellipsis in the text, and where it is.
pub(crate) fn first(text: &str) -> Option<(usize, &'static str)> {
    let mut starts = text.bytes().enumerate().filter(|&(_, byte)| may_start(byte));
    starts.find_map(|(at, _)| Some((at, spelled(&text[at..])?)))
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
