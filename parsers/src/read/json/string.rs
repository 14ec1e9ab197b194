//! Finds the end of a string 64 bytes at a time.
//!
//! Source code and logs have an escape every few dozen bytes. Stopping at each would cost a
//! mispredicted branch, so the common ones are settled with arithmetic on one bit for each byte.

use std::num::NonZero;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

use super::error::Fault;

pub(super) const BLOCK: usize = 64;

/// What a raw control character in a string is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Controls {
    /// JSON forbids them, and in a value that is only stepped over they are a sign of damage.
    Refused,
    /// Text that the model saw is worth more than the rule. A NUL, which a crash leaves, is refused.
    Kept,
}

/// What stands between a string's quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Body {
    pub length: usize,
    pub has_escapes: bool,
}

/// The length of a short string's body that has no escape, as names and most values are. `rest`
/// starts after the opening quote.
#[inline(always)]
pub(super) fn plain_length(rest: &[u8]) -> Option<usize> {
    let length = match rest.first_chunk().map(stops) {
        Some(stops @ 1..) => stops.trailing_zeros() as usize,
        _ => later_stop(rest)?,
    };
    (rest.get(length) == Some(&b'"')).then_some(length)
}

/// How many bytes [`name_length`] looks at.
pub(super) const AHEAD: usize = 35;

/// The length of the name in `,"name":`, if the bytes start so and it is short and has no escape.
#[inline(always)]
pub(super) fn name_length(ahead: &[u8; AHEAD]) -> Option<usize> {
    let [b',', b'"', rest @ ..] = ahead else { return None };
    let ([near, far], _) = rest.as_chunks() else { return None };
    let length = match stops(near) {
        0 => near.len() + NonZero::new(stops(far))?.trailing_zeros() as usize,
        stops => stops.trailing_zeros() as usize,
    };
    (rest[length..length + 2] == *b"\":").then_some(length)
}

#[inline(never)]
fn later_stop(rest: &[u8]) -> Option<usize> {
    const NEAR: usize = 6;
    let (chunks, last) = rest.as_chunks();
    for (place, chunk) in chunks.iter().enumerate().skip(1) {
        if let stops @ 1.. = stops(chunk) {
            return Some(place * chunk.len() + stops.trailing_zeros() as usize);
        }
        if place == NEAR {
            return None;
        }
    }
    let stop = last.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..=0x1f))?;
    Some(rest.len() - last.len() + stop)
}

/// A bit for each quote, backslash and control character. Asking the processor for wider
/// instructions would take longer than they save on so few bytes.
#[inline(always)]
fn stops(chunk: &[u8; 16]) -> u16 {
    dispatch!(Level::baseline(), simd => {
        let chunk = u8x16::from_slice(simd, chunk);
        (chunk.simd_eq(b'"') | chunk.simd_eq(b'\\') | chunk.simd_le(0x1f)).to_bitmask() as u16
    })
}

/// The body of any string, or its first fault and where that is. `rest` starts after the opening
/// quote.
pub(super) fn measure(rest: &[u8], controls: Controls) -> Result<Body, (Fault, usize)> {
    dispatch!(Level::new(), simd => measure_with(simd, rest, controls))
}

#[inline(always)]
fn measure_with<S: Simd>(simd: S, rest: &[u8], controls: Controls) -> Result<Body, (Fault, usize)> {
    let last_refused = if controls == Controls::Refused { 0x1f } else { 0 };
    let (mut start, mut carry, mut escapes) = (0, 0, 0);
    while start < rest.len() {
        let block = block_at(simd, rest, start);
        let (quotes, backslashes) = (block.simd_eq(b'"'), block.simd_eq(b'\\'));
        let common =
            (quotes | backslashes | block.simd_eq(b'n') | block.simd_eq(b't')).to_bitmask();
        let (quotes, backslashes) = (quotes.to_bitmask(), backslashes.to_bitmask());
        let refused = block.simd_le(last_refused).to_bitmask();
        let escaping = escaping(backslashes & !carry);
        let escaped = escaping << 1 | carry;
        carry = escaping >> (BLOCK - 1);

        let closing = quotes & !escaped;
        let inside = !closing & closing.wrapping_sub(1);
        escapes |= escaping & inside;
        let doubtful = (escaped & !common | refused) & inside;
        if doubtful != 0 {
            check_each(rest, start, doubtful, refused)?;
        }
        if closing != 0 {
            let length = start + closing.trailing_zeros() as usize;
            return Ok(Body { length, has_escapes: escapes != 0 });
        }
        start += BLOCK;
    }
    Err((Fault::Unfinished, rest.len()))
}

/// The block that starts there, padded with spaces.
#[inline(always)]
pub(super) fn block_at<S: Simd>(simd: S, bytes: &[u8], start: usize) -> u8x64<S> {
    let rest = &bytes[start..];
    match rest.first_chunk::<BLOCK>() {
        Some(block) => u8x64::from_slice(simd, block),
        None => u8x64::from_slice(simd, &padded(rest)),
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; BLOCK] {
    let mut block = [b' '; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    block
}

/// The backslashes that start an escape: in each run of them, the first, the third and so on.
#[inline(always)]
pub(super) fn escaping(backslashes: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let firsts = backslashes & !(backslashes << 1);
    // Adding a run's first bit to it clears the whole run.
    let odd_runs = backslashes & backslashes.wrapping_add(firsts & EVEN);
    backslashes & (odd_runs ^ EVEN)
}

/// The places of the set bits, lowest first.
#[inline(always)]
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// Checks the `doubtful` bytes of the block at `start`: rare escapes, and those that are `refused`.
#[cold]
fn check_each(
    rest: &[u8],
    start: usize,
    doubtful: u64,
    refused: u64,
) -> Result<(), (Fault, usize)> {
    bits(doubtful).try_for_each(|bit| {
        let at = start + bit;
        let verdict = if refused >> bit & 1 == 1 { Err(Fault::Syntax) } else { check(&rest[at..]) };
        verdict.map_err(|fault| (fault, at))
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
