//! Tells whether bytes hold any of a few texts, in one pass.
//!
//! For most files this search is all that is done, and a pass for each text would cost more than
//! reading them. Four bytes of each text are compared by their low halves, at 64 places at once.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

const PLACES: usize = 64;

/// Texts that are not empty. Up to eight are told apart without a second look.
pub(crate) struct AnyOf<'a> {
    texts: &'a [&'a str],
    /// Which bytes are compared. They are spread over the shortest text, since neighbours tell less.
    offsets: [usize; 4],
    /// For each of those and each low half of a byte, a bit for each text that has it there.
    tables: [[u8; 16]; 4],
}

impl<'a> AnyOf<'a> {
    pub fn new(texts: &'a [&'a str]) -> Self {
        let last = texts.iter().map(|text| text.len() - 1).min().unwrap_or(0);
        let offsets = [0, last / 3, last - last / 3, last];
        let table = |offset: usize| {
            let mut table = [0; 16];
            for (place, text) in texts.iter().enumerate() {
                table[usize::from(text.as_bytes()[offset] & 15)] |= 1 << (place % 8);
            }
            table
        };
        Self { texts, offsets, tables: offsets.map(table) }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        dispatch!(Level::new(), simd => self.is_in_with(simd, bytes))
    }

    #[inline(always)]
    fn is_in_with<S: Simd>(&self, simd: S, bytes: &[u8]) -> bool {
        // The same bytes, shifted by each offset.
        let [first, second, third, fourth] = self
            .offsets
            .map(|offset| bytes.get(offset..).unwrap_or_default().as_chunks::<PLACES>().0);
        let blocks = first.iter().zip(second).zip(third).zip(fourth);
        for (number, (((first, second), third), fourth)) in blocks.enumerate() {
            let fitting = self.fitting(simd, 0, first)
                & self.fitting(simd, 1, second)
                & self.fitting(simd, 2, third)
                & self.fitting(simd, 3, fourth);
            let mut places = !fitting.simd_eq(0).to_bitmask();
            while places != 0 {
                if self.starts(&bytes[number * PLACES + places.trailing_zeros() as usize..]) {
                    return true;
                }
                places &= places - 1;
            }
        }
        (fourth.len() * PLACES..bytes.len()).any(|at| self.starts(&bytes[at..]))
    }

    /// For each byte, the texts that it could be the `nth` compared byte of.
    #[inline(always)]
    fn fitting<S: Simd>(&self, simd: S, nth: usize, block: &[u8; PLACES]) -> u8x64<S> {
        let table = u8x64::block_splat(u8x16::from_slice(simd, &self.tables[nth]));
        table.swizzle_dyn_within_blocks(u8x64::from_slice(simd, block) & 15)
    }

    #[inline(always)]
    fn starts(&self, bytes: &[u8]) -> bool {
        let is_start =
            |text: &[u8]| text.len() <= bytes.len() && text.iter().zip(bytes).all(|(a, b)| a == b);
        self.texts.iter().any(|text| is_start(text.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_verdict_is_that_of_a_search_for_each(
            texts in prop::collection::vec("[aqb]{1,9}", 0..11), within in "[aqb ]{0,300}",
        ) {
            let texts: Vec<_> = texts.iter().map(String::as_str).collect();
            let expected = texts.iter().any(|text| within.contains(text));
            prop_assert_eq!(AnyOf::new(&texts).is_in(within.as_bytes()), expected);
        }
    }

    #[test]
    fn a_text_is_found_at_any_place() {
        let markers = AnyOf::new(&["summary", "_boundary"]);
        for before in 0..200 {
            let bytes =
                [" ".repeat(before), "_boundary".into(), " ".repeat(200 - before - 1)].concat();
            assert!(markers.is_in(bytes.as_bytes()), "{before}");
        }
    }
}
