//! The ends of the words that a session's summaries cut.
//!
//! Tools print many opaque words, and only those that a summary cut need be known. So the scan
//! judges a word of theirs only if it has one of these stems. Most sessions have none.

use super::chance::surprises;
use super::ellipsis;
use super::opaque::is_hex;
use super::phrase::Phrases;
use super::plain::Plain;

/// How many characters beside an ellipsis make a stem. No cut id keeps fewer, unless it keeps some
/// on both sides.
const LENGTH: usize = 6;

#[derive(Debug)]
pub(crate) struct Stems(Phrases);

impl Stems {
    /// `None` if the summaries cut nothing that could be an id.
    pub fn of(summaries: impl Iterator<Item = impl AsRef<str>>) -> Option<Self> {
        let mut stems = Vec::new();
        for summary in summaries {
            let text = summary.as_ref();
            let plain = Plain::without_colour(text);
            add(plain.as_ref().map_or(text, |plain| &plain.text), &mut stems);
        }
        if stems.is_empty() {
            return None;
        }
        stems.sort_unstable();
        stems.dedup();
        Some(Self(Phrases::new(stems)))
    }

    /// Where each starts in the text, in order.
    pub(super) fn places_in(&self, text: &str) -> Vec<usize> {
        let mut places = Vec::new();
        self.0.each_occurrence(text, |_, span| places.push(span.start));
        places.sort_unstable();
        places
    }
}

fn add(summary: &str, stems: &mut Vec<String>) {
    for span in ellipsis::runs(summary) {
        let (left, right) = ellipsis::sides(summary, span);
        // The scan's words end at `=`.
        let left = left.rsplit('=').next().unwrap_or(left);
        let right = right.split('=').next().unwrap_or(right);
        let left = &left[left.len().saturating_sub(2 * LENGTH)..];
        let right = &right[..right.len().min(2 * LENGTH)];
        // `commit...` and `...args` are words, and `docs/...` means "under here".
        let is_prose = surprises(left) + surprises(right) == 0;
        if is_prose || left.ends_with('/') && surprises(left) * 3 < left.len() {
            continue;
        }
        let ends = [&left[left.len().saturating_sub(LENGTH)..], &right[..right.len().min(LENGTH)]];
        let shortest = if left.is_empty() || right.is_empty() { LENGTH } else { LENGTH / 2 };
        for stem in ends.into_iter().filter(|stem| stem.len() >= shortest) {
            // An escape may stick to the front of a short one.
            let stem = if stem.len() < LENGTH { &stem[stem.len() - shortest..] } else { stem };
            if is_hex(&stem.replace('-', "")) {
                stems.extend([stem.to_ascii_lowercase(), stem.to_ascii_uppercase()]);
            }
            stems.push(stem.to_owned());
        }
    }
}
