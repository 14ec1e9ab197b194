//! Finds given texts where they stand whole, not as part of a longer word.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, packed};

/// Up to so many bytes of phrases, a full table of states is quickly built.
const FEW_BYTES: usize = 200;

/// A set of phrases that are searched for together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Phrases {
    all: Option<AhoCorasick>,
    /// Finds only the first, but much sooner. There is one for a few phrases.
    first: Option<packed::Searcher>,
}

impl Phrases {
    pub fn new<P: AsRef<[u8]>>(phrases: impl IntoIterator<Item = P>) -> Self {
        let phrases: Vec<_> = phrases.into_iter().collect();
        let is_few = phrases.iter().map(|own| own.as_ref().len()).sum::<usize>() <= FEW_BYTES;
        let kind = if is_few { AhoCorasickKind::DFA } else { AhoCorasickKind::ContiguousNFA };
        // Building fails only past two thousand million states, which no input can reach.
        let build = || AhoCorasick::builder().kind(Some(kind)).build(&phrases).ok();
        let first = is_few.then(|| packed::Searcher::new(&phrases)).flatten();
        Self { all: (!phrases.is_empty()).then(build).flatten(), first }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_none()
    }

    /// Each whole occurrence, as the phrase's index and its span.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        let has_any =
            move |_: &_| self.first.as_ref().is_none_or(|first| first.find(text).is_some());
        let found = self
            .all
            .iter()
            .filter(has_any)
            .flat_map(move |phrases| phrases.find_overlapping_iter(text));
        let found = found.map(|found| (found.pattern().as_usize(), found.range()));
        found.filter(|(_, span)| !span.is_empty() && is_whole(text, span))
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
