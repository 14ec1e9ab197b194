//! Decodes a string's escapes.
//!
//! Nearly all are `\n`, `\t`, `\r`, `\"` and `\\`. Each step copies 64 bytes, and keeps those up to
//! the first such escape. It has no branch that depends on where that is.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::string::{BLOCK, block_at};

/// How much is decoded as bytes before it becomes text again.
const PIECE: usize = 1024;

/// Decodes what stands between the quotes, which [`measure`](super::string::measure) has checked.
pub(super) fn decode(mut rest: &str) -> String {
    let (mut text, mut buffer) = (String::with_capacity(rest.len()), [0; PIECE + BLOCK]);
    while !rest.is_empty() {
        let (bytes, end) = (rest.as_bytes(), rest.floor_char_boundary(PIECE));
        let (read, written) =
            dispatch!(Level::new(), simd => common(simd, bytes, end, &mut buffer));
        // Only ASCII has changed, so this cannot fail.
        text.push_str(simdutf8::basic::from_utf8(&buffer[..written]).unwrap_or_default());
        rest = &rest[read..];
        while rest.starts_with('\\') {
            let (character, length) = unescape(rest);
            text.push(character);
            rest = &rest[length..];
        }
    }
    text
}

/// Decodes up to `end`, or to the first rare escape. Returns how much it read and how much it wrote.
#[inline(always)]
fn common<S: Simd>(
    simd: S,
    bytes: &[u8],
    end: usize,
    out: &mut [u8; PIECE + BLOCK],
) -> (usize, usize) {
    let (mut read, mut written) = (0, 0);
    while read < end && written < PIECE {
        let block = block_at(simd, bytes, read);
        block.store_slice(&mut out[written..written + BLOCK]);
        let most = BLOCK.min(end - read);
        let plain = most.min(block.simd_eq(b'\\').to_bitmask().trailing_zeros() as usize);
        (read, written) = (read + plain, written + plain);
        let meant = COMMON[usize::from(*bytes.get(read + 1).unwrap_or(&0))];
        // A select, so that the two tests do not become two branches.
        let step = usize::from(plain < most);
        if std::hint::select_unpredictable(plain < most, meant, 1) == 0 {
            break;
        }
        out[written] = meant;
        (read, written) = (read + 2 * step, written + step);
    }
    (read, written)
}

/// What each letter of a common escape stands for; otherwise 0.
static COMMON: [u8; 256] = {
    let mut table = [0; 256];
    (table[b'n' as usize], table[b't' as usize], table[b'r' as usize]) = (b'\n', b'\t', b'\r');
    (table[b'"' as usize], table[b'\\' as usize]) = (b'"', b'\\');
    table
};

/// The character that the text starts by escaping, and the length of the escape.
fn unescape(text: &str) -> (char, usize) {
    let character = match text.as_bytes()[1] {
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => return unescape_units(text),
        itself => itself.into(),
    };
    (character, 2)
}

/// A `\u` escape, or the two of a surrogate pair. A lone surrogate becomes U+FFFD.
fn unescape_units(text: &str) -> (char, usize) {
    const LENGTH: usize = r"\u0000".len();
    let unit = |at| u16::from_str_radix(text.get(at..at + LENGTH)?.strip_prefix(r"\u")?, 16).ok();
    let first = char::decode_utf16([0, LENGTH].into_iter().map_while(unit)).next();
    let character = first.and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER);
    (character, LENGTH * character.len_utf16())
}
