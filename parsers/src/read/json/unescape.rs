//! Decodes a string's escapes.
//!
//! Nearly all are `\n`, `\t`, `\r`, `\"` and `\\`. Each step decodes all of those in 64 bytes at
//! once, with no branch that depends on where they are.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::string::{BLOCK, block_at, escaping};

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
    let mut read = 0;
    let mut written = 0;
    while read < end {
        let block = block_at(simd, bytes, read);
        let escaping = escaping(block.simd_eq(b'\\').to_bitmask());
        let mut meant = block.simd_eq(b'n').select(u8x64::splat(simd, b'\n'), block);
        meant = block.simd_eq(b't').select(u8x64::splat(simd, b'\t'), meant);
        meant = block.simd_eq(b'r').select(u8x64::splat(simd, b'\r'), meant);
        let decoded = mask8x64::from_bitmask(simd, escaping << 1).select(meant, block);
        let decoded = decoded.compress(mask8x64::from_bitmask(simd, !escaping));
        decoded.store_slice(&mut out[written..written + BLOCK]);

        // A step ends before a rare escape, and before one that the block or the piece cuts in two.
        let most = BLOCK.min(end - read);
        let rare = (block.simd_eq(b'u') | block.simd_eq(b'b') | block.simd_eq(b'f')).to_bitmask();
        let stops = escaping & (rare >> 1 | 1 << (most - 1));
        let taken = most.min(stops.trailing_zeros() as usize);
        read += taken;
        written += taken - (escaping & !u64::MAX.unbounded_shl(taken as u32)).count_ones() as usize;
        if taken < BLOCK - 1 {
            break;
        }
    }
    (read, written)
}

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
