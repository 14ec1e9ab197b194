//! A summary on the page, with the places in it that leads link to.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use crate::identifier::path::base_name;
use crate::report::{Lead, Mark, Segment};

/// A shorter text is found by chance.
const SHORTEST_NEEDLE: usize = 4;
/// How many words of a sentence or a command are looked for.
const OPENING_WORDS: usize = 5;

pub(super) struct Summary<'a> {
    segments: &'a [Segment],
    text: String,
    /// The end of each place, by its start.
    places: BTreeMap<usize, usize>,
}

/// A stretch of a summary.
#[derive(Serialize)]
pub(super) struct Piece<'a> {
    text: &'a str,
    mark: Option<Mark>,
    /// The number by which a link names it.
    place: Option<usize>,
}

impl<'a> Summary<'a> {
    pub fn new(segments: &'a [Segment]) -> Self {
        let text = segments.iter().map(|segment| &*segment.text).collect();
        Self { segments, text, places: BTreeMap::new() }
    }

    /// Makes a place where the summary last speaks of what a lead concerns, if it does.
    pub fn place_of(&mut self, lead: &Lead) -> Option<usize> {
        let cause = lead.cause.as_ref().and_then(|cause| cause.text.as_deref());
        let texts = [lead.text.as_deref(), cause].into_iter().flatten();
        let found = texts.clone().chain(texts.map(part)).find_map(|needle| self.find(needle))?;
        self.places.insert(found.start, found.end);
        Some(found.start)
    }

    fn find(&self, needle: &str) -> Option<Range<usize>> {
        if needle.len() < SHORTEST_NEEDLE {
            return None;
        }
        self.text.rfind(needle).map(|start| start..start + needle.len())
    }

    /// The segments, split where a place starts and ends.
    pub fn pieces(&self) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        let mut start = 0;
        for Segment { text, mark } in self.segments {
            let end = start + text.len();
            let places = self.places.range(start..end);
            let mut cuts: Vec<_> = places.flat_map(|(&from, &to)| [from, to.min(end)]).collect();
            cuts.extend([start, end]);
            cuts.sort_unstable();
            cuts.dedup();
            pieces.extend(cuts.windows(2).map(|cut| Piece {
                text: &text[cut[0] - start..cut[1] - start],
                mark: *mark,
                place: self.places.contains_key(&cut[0]).then_some(cut[0]),
            }));
            start = end;
        }
        pieces
    }
}

/// What a summary may have kept of a text: a path's last name, or a sentence's first words.
fn part(text: &str) -> &str {
    match text.match_indices(' ').take(OPENING_WORDS).last() {
        Some((end, _)) => &text[..end],
        None => base_name(text),
    }
}
