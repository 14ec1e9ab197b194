//! Decodes a string's escapes.
//!
//! Nearly all are `\n`, `\t`, `\r`, `\"` and `\\`. Those are decoded 64 bytes at a time, by changing
//! each escaped letter where it stands and then closing up the backslashes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x16, u8x64};

use super::string::{BLOCK, block_at, escaping};

/// How much is decoded as bytes before it becomes text again.
const PIECE: usize = 1024;

/// Decodes what stands between the quotes, which [`measure`](super::string::measure) has checked.
pub(super) fn decode(mut rest: &str) -> String {
    let (mut text, mut buffer) = (String::with_capacity(rest.len()), [0; PIECE + BLOCK]);
    while !rest.is_empty() {
        let piece = &rest.as_bytes()[..rest.floor_char_boundary(PIECE)];
        let (read, written) = dispatch!(Level::new(), simd => common(simd, piece, &mut buffer));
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

/// Decodes a piece up to the first escape that is rare or cut off. Returns how much it read and
/// how much it wrote.
#[inline(always)]
fn common<S: Simd>(simd: S, piece: &[u8], out: &mut [u8; PIECE + BLOCK]) -> (usize, usize) {
    let (mut start, mut written, mut carry) = (0, 0, 0);
    loop {
        let block = block_at(simd, piece, start);
        let backslashes = block.simd_eq(b'\\');
        let (n, t, r) = (block.simd_eq(b'n'), block.simd_eq(b't'), block.simd_eq(b'r'));
        let common = (backslashes | block.simd_eq(b'"') | n | t | r).to_bitmask();
        let escaping = escaping(backslashes.to_bitmask() & !carry);
        let escaped = escaping << 1 | carry;
        carry = escaping >> (BLOCK - 1);

        let meant = n.select(u8x64::splat(simd, b'\n'), block);
        let meant = t.select(u8x64::splat(simd, b'\t'), meant);
        let meant = r.select(u8x64::splat(simd, b'\r'), meant);
        let decoded = mask8x64::from_bitmask(simd, escaped).select(meant, block);
        close_up(simd, decoded, !escaping, &mut out[written..written + BLOCK]);

        let end = ((escaped & !common).trailing_zeros() as usize).min(piece.len() - start);
        if end < BLOCK {
            let (kept, cut) = (!escaping & ((1 << end) - 1), escaped >> end & 1);
            return (start + end - cut as usize, written + kept.count_ones() as usize);
        }
        (start, written) = (start + BLOCK, written + escaping.count_zeros() as usize);
    }
}

/// Writes the `kept` bytes of a block one after another, and anything after them. This is twice as
/// fast as the crate's own `compress` wherever the processor has no instruction for that.
#[inline(always)]
fn close_up<S: Simd>(simd: S, block: u8x64<S>, kept: u64, out: &mut [u8]) {
    let (mut bytes, kept, mut written) = ([0; BLOCK], kept.to_le_bytes(), 0);
    block.store_slice(&mut bytes);
    for (chunk, &[low, high]) in bytes.as_chunks::<16>().0.iter().zip(kept.as_chunks().0) {
        let order = [PLACES[usize::from(low)], PLACES[usize::from(high)].map(|place| place + 8)];
        let order = u8x16::from_slice(simd, order.as_flattened());
        let mut halves = [[0; 8]; 2];
        u8x16::from_slice(simd, chunk).swizzle_dyn(order).store_slice(halves.as_flattened_mut());
        for (half, kept) in halves.iter().zip([low, high]) {
            out[written..written + 8].copy_from_slice(half);
            written += kept.count_ones() as usize;
        }
    }
}

/// The places of each byte's set bits, lowest first.
static PLACES: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < table.len() {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros() as u8;
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        byte += 1;
    }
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
