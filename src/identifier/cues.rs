//! Finds the next of a few dozen short texts, 64 places at a time.
//!
//! All of a session's text goes through this. With so many texts, a search that judges each byte by
//! itself stops at every few. Here three bytes are hashed together in four ways, and a place is
//! looked at only if each hash is one that the same group of texts starts with.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const PLACES: usize = 64;

/// The bytes that it takes to judge so many places.
const WINDOW: usize = PLACES + 2;

/// Texts of at least three bytes each, and fewer than 255 of them.
pub(crate) struct Cues {
    texts: &'static [&'static str],
    /// For each of the [`hashes`], a bit for each group of texts that has that value.
    groups: [[u8; PLACES]; 4],
    /// One more than the place of the first text that has each [`slot`], or else 0.
    slots: [u8; 256],
    /// The same for the next text with the slot of each, by its own place.
    next: [u8; u8::MAX as usize],
}

impl Cues {
    pub const fn new(texts: &'static [&'static str]) -> Self {
        assert!(texts.len() < u8::MAX as usize);
        let mut cues =
            Self { texts, groups: [[0; PLACES]; 4], slots: [0; 256], next: [0; u8::MAX as usize] };
        let mut place = texts.len();
        while place > 0 {
            place -= 1;
            let text = texts[place].as_bytes();
            let start = [text[0], text[1], text[2]];
            let mut way = 0;
            while way < cues.groups.len() {
                cues.groups[way][hashes(start)[way] as usize] |= 1 << (place % 8);
                way += 1;
            }
            cues.next[place] = cues.slots[slot(start)];
            cues.slots[slot(start)] = place as u8 + 1;
        }
        cues
    }

    /// The leftmost from there on. Of two at one place, it is the earlier in the list.
    pub fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        dispatch!(Level::new(), simd => self.find_with(simd, text.as_bytes(), from))
    }

    /// Each of them that does not overlap an earlier one, in order.
    pub fn find_all(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        std::iter::successors(self.find(text, 0), |last| self.find(text, last.end))
    }

    #[inline(always)]
    fn find_with<S: Simd>(&self, simd: S, text: &[u8], mut start: usize) -> Option<Range<usize>> {
        let [first, second, third, fourth] = &self.groups;
        let groups = [
            u8x64::from_slice(simd, first),
            u8x64::from_slice(simd, second),
            u8x64::from_slice(simd, third),
            u8x64::from_slice(simd, fourth),
        ];
        while let Some(window) = text[start..].first_chunk() {
            let likely = likely_places(simd, groups, window);
            if likely != 0
                && let Some(found) = self.first_at(text, start, likely)
            {
                return Some(found);
            }
            start += PLACES;
        }
        let mut window = [0; WINDOW];
        window[..text.len() - start].copy_from_slice(&text[start..]);
        self.first_at(text, start, likely_places(simd, groups, &window))
    }

    /// `places` has a bit for each place from `start` on that is to be tried.
    #[inline(always)]
    fn first_at(&self, text: &[u8], start: usize, mut places: u64) -> Option<Range<usize>> {
        while places != 0 {
            let at = start + places.trailing_zeros() as usize;
            let rest = text.get(at..)?;
            let mut next = self.slots[slot(*rest.first_chunk()?)];
            while let Some(place) = usize::from(next).checked_sub(1) {
                let cue = self.texts[place].as_bytes();
                if cue.len() <= rest.len() && cue.iter().zip(rest).all(|(a, b)| a == b) {
                    return Some(at..at + cue.len());
                }
                next = self.next[place];
            }
            places &= places - 1;
        }
        None
    }
}

/// A bit for each place where a text may start. It works out the [`hashes`] of all at once.
#[inline(always)]
fn likely_places<S: Simd>(simd: S, groups: [u8x64<S>; 4], window: &[u8; WINDOW]) -> u64 {
    let a = u8x64::from_slice(simd, &window[..PLACES]);
    let b = u8x64::from_slice(simd, &window[1..=PLACES]);
    let c = u8x64::from_slice(simd, &window[2..]);
    let x = weighted(a, b, c);
    let y = weighted(b, c, a);
    let z = weighted(c, a, b);
    let shared = groups[0].swizzle_dyn(x & 63)
        & groups[1].swizzle_dyn(y & 63)
        & groups[2].swizzle_dyn(z & 63)
        & groups[3].swizzle_dyn((x ^ y ^ z) >> 2);
    !shared.simd_eq(0).to_bitmask()
}

#[inline(always)]
fn weighted<S: Simd>(once: u8x64<S>, twice: u8x64<S>, four_times: u8x64<S>) -> u8x64<S> {
    let half = twice + four_times + four_times;
    once + half + half
}

/// Four numbers under 64.
const fn hashes([a, b, c]: [u8; 3]) -> [u8; 4] {
    const fn weighted(once: u8, twice: u8, four_times: u8) -> u8 {
        once.wrapping_add(twice << 1).wrapping_add(four_times << 2)
    }
    let x = weighted(a, b, c);
    let y = weighted(b, c, a);
    let z = weighted(c, a, b);
    [x & 63, y & 63, z & 63, (x ^ y ^ z) >> 2]
}

#[inline(always)]
const fn slot([a, b, c]: [u8; 3]) -> usize {
    (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b9) >> 24) as usize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    const TEXTS: [&str; 4] = ["abba", "abb", "bab b", "é a"];
    static CUES: Cues = Cues::new(&TEXTS);

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_same_is_found_as_by_trying_each_place(text in "([abé c]|[ -~]{0,70}){0,40}", from: Index) {
            let from = from.index(text.len() + 1);
            let at_place = |at: usize| {
                let found = TEXTS.iter().find(|cue| text.as_bytes()[at..].starts_with(cue.as_bytes()))?;
                Some(at..at + found.len())
            };
            prop_assert_eq!(CUES.find(&text, from), (from..text.len()).find_map(at_place));
        }
    }
}
