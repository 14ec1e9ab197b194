//! Finds given texts where they stand whole, not as part of a longer word.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, packed};

/// Up to so many phrases are each tried wherever one is found.
const FEW: usize = 32;

/// A set of phrases that are searched for together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Phrases(Search);

#[derive(Clone, Debug, Default)]
enum Search {
    #[default]
    Nothing,
    /// Much sooner built and run, but it finds only one phrase at a place.
    Few(packed::Searcher, Vec<Vec<u8>>),
    Many(AhoCorasick),
}

impl Phrases {
    pub fn new<P: AsRef<[u8]>>(phrases: impl IntoIterator<Item = P>) -> Self {
        let phrases: Vec<Vec<u8>> = phrases.into_iter().map(|own| own.as_ref().into()).collect();
        let few = (1..=FEW).contains(&phrases.len()).then(|| packed::Searcher::new(&phrases));
        Self(match few.flatten() {
            Some(searcher) => Search::Few(searcher, phrases),
            None if phrases.is_empty() => Search::Nothing,
            // Building fails only past two thousand million states, which no input can reach.
            None => {
                (AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(phrases))
                    .map_or(Search::Nothing, Search::Many)
            }
        })
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.0, Search::Nothing)
    }

    /// Each whole occurrence, as the phrase's index and its span, in the order of their ends.
    pub fn find(&self, text: &str) -> std::vec::IntoIter<(usize, Range<usize>)> {
        let mut found = Vec::new();
        self.each_occurrence(text, |index, span| {
            if !span.is_empty() && is_whole(text, &span) {
                found.push((index, span));
            }
        });
        found.sort_by_key(|(_, span)| span.end);
        found.into_iter()
    }

    /// The same in any order, and also within longer words.
    pub fn each_occurrence(&self, text: &str, mut add: impl FnMut(usize, Range<usize>)) {
        match &self.0 {
            Search::Nothing => {}
            Search::Few(searcher, phrases) => {
                let next = |from| Some(searcher.find_in(text, (from..text.len()).into())?.start());
                for at in std::iter::successors(next(0), |at| next(at + 1)) {
                    let is_here = |(_, own): &(_, &Vec<u8>)| text.as_bytes()[at..].starts_with(own);
                    let here = phrases.iter().enumerate().filter(is_here);
                    here.for_each(|(index, own)| add(index, at..at + own.len()));
                }
            }
            Search::Many(all) => {
                let each = all.find_overlapping_iter(text);
                each.for_each(|own| add(own.pattern().as_usize(), own.range()));
            }
        }
    }
}

/// Where `phrase` stands whole in `text`.
pub(crate) fn occurrences<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = usize> + 'a {
    let starts = text.match_indices(phrase).map(|(at, _)| at);
    starts.filter(move |&at| !phrase.is_empty() && is_whole(text, &(at..at + phrase.len())))
}

/// Whether `phrase` stands whole anywhere in `text`.
pub(crate) fn contains(text: &str, phrase: &str) -> bool {
    occurrences(text, phrase).next().is_some()
}

/// Scripts that are written without spaces have no word edges to respect.
fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let joins = |c: char| c == '_' || c == '-' || c.is_alphanumeric() && c.len_utf8() <= 2;
    let phrase = &text[span.clone()];
    let joined_before = phrase.starts_with(joins) && text[..span.start].ends_with(joins);
    let joined_after = phrase.ends_with(joins) && text[span.end..].starts_with(joins);
    !joined_before && !joined_after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_that_overlap_are_all_found_among_few_or_many() {
        for others in [0, FEW] {
            let others = (0..others).map(|number| format!("other{number}"));
            let wanted = ["rye bread", "rye", "bread roll"].map(String::from);
            let phrases = Phrases::new(wanted.into_iter().chain(others));
            let found = Vec::from_iter(phrases.find("dryer, rye bread roll"));
            assert_eq!(found, [(1, 7..10), (0, 7..16), (2, 11..21)]);
        }
    }
}
