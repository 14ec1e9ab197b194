//! Finds the next of a few dozen short texts.
//!
//! All of a session's text goes through this. With so many texts a vectorised search stops at every
//! few bytes, so each three bytes are looked up in a small table instead, eight places at a time.

use std::ops::Range;

/// The table has a slot for each hash of so many bits, and so stays in the nearest cache.
const BITS: u32 = 15;

/// How many places are looked up before one branch asks whether any was a hit.
const STEP: usize = 8;

/// Texts of at least three bytes each, and fewer than 255 of them.
pub(super) struct Cues {
    texts: &'static [&'static str],
    /// One more than the place of the first text that starts with each hash, or else 0.
    slots: [u8; 1 << BITS],
    /// The same for the next text with the hash of each, by its own place.
    next: [u8; u8::MAX as usize],
}

impl Cues {
    pub const fn new(texts: &'static [&'static str]) -> Self {
        assert!(texts.len() < u8::MAX as usize);
        let mut slots = [0; 1 << BITS];
        let mut next = [0; u8::MAX as usize];
        let mut place = texts.len();
        while place > 0 {
            let text = texts[place - 1].as_bytes();
            let slot = hash([text[0], text[1], text[2], 0]);
            next[place - 1] = slots[slot];
            slots[slot] = place as u8;
            place -= 1;
        }
        Self { texts, slots, next }
    }

    /// The leftmost from there on. Of two at one place, it is the earlier in the list.
    pub fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let bytes = text.as_bytes();
        let mut start = from;
        while let Some(chunk) = bytes[start..].first_chunk::<{ STEP + 3 }>() {
            let slot = |at: usize| {
                self.slots[hash([chunk[at], chunk[at + 1], chunk[at + 2], chunk[at + 3]])]
            };
            if (0..STEP).fold(0, |any, at| any | slot(at)) != 0
                && let Some(found) = self.starting_in(bytes, start..start + STEP)
            {
                return Some(found);
            }
            start += STEP;
        }
        self.starting_in(bytes, start..bytes.len())
    }

    #[inline(never)]
    fn starting_in(&self, bytes: &[u8], mut places: Range<usize>) -> Option<Range<usize>> {
        places.find_map(|at| {
            let rest = &bytes[at..];
            let &[first, second, third] = rest.first_chunk()?;
            let mut slot = self.slots[hash([first, second, third, 0])];
            loop {
                let place = usize::from(slot.checked_sub(1)?);
                let text = self.texts[place].as_bytes();
                if text[0] == first && rest.starts_with(text) {
                    return Some(at..at + text.len());
                }
                slot = self.next[place];
            }
        })
    }
}

/// The factor's low byte is zero, so the fourth byte, which is loaded with the others, has no part.
#[inline(always)]
const fn hash(bytes: [u8; 4]) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x9e37_7900) >> (u32::BITS - BITS)) as usize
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
        fn the_same_is_found_as_by_trying_each_place(text in "[abé c]{0,60}", from: Index) {
            let from = from.index(text.len() + 1);
            let at_place = |at: usize| {
                let found = TEXTS.iter().find(|cue| text.as_bytes()[at..].starts_with(cue.as_bytes()))?;
                Some(at..at + found.len())
            };
            prop_assert_eq!(CUES.find(&text, from), (from..text.len()).find_map(at_place));
        }
    }
}
