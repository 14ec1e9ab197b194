//! The escapes that stick to the front of a word in text that was JSON, source code or a URL.

use super::opaque::is_hex;

/// How many of a word's first bytes are the rest of an escape that `before` starts.
pub(crate) fn length(before: &str, word: &str) -> usize {
    let has_hex = |digits: std::ops::Range<usize>| word.get(digits).is_some_and(is_hex);
    match (before.as_bytes().last(), word.as_bytes().first()) {
        (Some(b'\\'), Some(b'n' | b'r' | b't')) => 1,
        (Some(b'\\'), Some(b'u')) if has_hex(1..5) => 5,
        (Some(b'\\'), Some(b'x')) if has_hex(1..3) => 3,
        (Some(b'%'), Some(b'0'..=b'7')) if has_hex(0..2) => 2,
        _ => 0,
    }
}
