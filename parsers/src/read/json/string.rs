//! Finds the end of a string 64 bytes at a time, and decodes it.
//!
//! Source code and logs have an escape every few dozen bytes. Stopping at each would cost a
//! mispredicted branch, so the common ones are settled with arithmetic on one bit for each byte.

use wide::{u8x16, u8x64};

use super::error::Fault;

const BLOCK: usize = 64;

/// What a raw control character in a string is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Controls {
    /// JSON forbids them, and in a value that is only stepped over they are a sign of damage.
    Refused,
    /// Text that the model saw is worth more than the rule.
    Kept,
}

/// The length of a short string without escapes, as most names and many values are. `body` starts
/// after the opening quote.
#[inline]
pub(super) fn plain_length(body: &[u8]) -> Option<usize> {
    let (chunks, _) = body.as_chunks::<16>();
    for (index, chunk) in chunks.iter().take(3).enumerate() {
        let chunk = u8x16::from_array(*chunk);
        let is = |byte| chunk.simd_eq(u8x16::splat(byte));
        let quotes = is(b'"');
        let stops = (quotes | is(b'\\') | chunk.simd_le(u8x16::splat(0x1f))).to_bitmask();
        if stops != 0 {
            let first = stops.trailing_zeros();
            return (quotes.to_bitmask() >> first & 1 == 1).then_some(16 * index + first as usize);
        }
    }
    None
}

/// The length of any string, or its first fault and where that is. `body` starts after the opening
/// quote.
pub(super) fn length(body: &[u8], controls: Controls) -> Result<usize, (Fault, usize)> {
    let mut carry = 0;
    for start in (0..body.len()).step_by(BLOCK) {
        let block = block_at(body, start);
        let is = |byte| block.simd_eq(u8x64::splat(byte));
        let (quotes, backslashes) = (is(b'"').to_bitmask(), is(b'\\').to_bitmask());
        let escaping = escaping(backslashes & !carry);
        let escaped = escaping << 1 | carry;
        carry = escaping >> (BLOCK - 1);

        let closing = quotes & !escaped;
        let inside = !closing & closing.wrapping_sub(1);
        let rare = escaped & !(quotes | backslashes | (is(b'n') | is(b't')).to_bitmask());
        let refused = match controls {
            Controls::Refused => block.simd_le(u8x64::splat(0x1f)).to_bitmask(),
            Controls::Kept => 0,
        };
        for bit in bits((rare | refused) & inside) {
            let at = start + bit;
            let verdict =
                if refused >> bit & 1 == 1 { Err(Fault::Syntax) } else { check(&body[at..]) };
            verdict.map_err(|fault| (fault, at))?;
        }
        if closing != 0 {
            return Ok(start + closing.trailing_zeros() as usize);
        }
    }
    Err((Fault::Unfinished, body.len()))
}

/// The block that starts there, padded with spaces.
#[inline]
fn block_at(bytes: &[u8], start: usize) -> u8x64 {
    let rest = &bytes[start..];
    u8x64::from_array(rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [b' '; BLOCK];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    }))
}

/// The backslashes that start an escape: in each run of them, the first, the third and so on.
fn escaping(backslashes: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let firsts = backslashes & !(backslashes << 1);
    // Adding a run's first bit to it clears the whole run.
    let odd_runs = backslashes & backslashes.wrapping_add(firsts & EVEN);
    backslashes & (odd_runs ^ EVEN)
}

/// The places of the set bits, lowest first.
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// Checks what follows the backslash of a rare escape.
fn check(escape: &[u8]) -> Result<(), Fault> {
    match escape {
        [b'/' | b'b' | b'f' | b'r', ..] => Ok(()),
        [b'u', a, b, c, d, ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => Ok(()),
        [] | [b'u', ..] if escape.len() < 5 => Err(Fault::Unfinished),
        _ => Err(Fault::Syntax),
    }
}

/// Decodes what stands between the quotes, which [`length`] has checked.
pub(super) fn decode(body: &str) -> String {
    let (bytes, mut text, mut from) = (body.as_bytes(), String::with_capacity(body.len()), 0);
    for start in (0..bytes.len()).step_by(BLOCK) {
        for bit in bits(block_at(bytes, start).simd_eq(u8x64::splat(b'\\')).to_bitmask()) {
            let at = start + bit;
            if at >= from {
                let (character, length) = unescape(&body[at..]);
                text.push_str(&body[from..at]);
                text.push(character);
                from = at + length;
            }
        }
    }
    text.push_str(&body[from..]);
    text
}

/// The character that the text starts by escaping, and the length of the escape.
#[inline]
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
