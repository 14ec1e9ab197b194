//! Chooses the pieces that are worth ranking.
//!
//! FTS5 takes in text far more slowly than a store is read. So of a long session it gets only the
//! pieces with the rarest of the words, and an even sample of the others to judge rarity by.

use std::cmp::Reverse;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::pieces::{self, PIECE, Piece};
use super::said::{Said, readable};
use super::terms::{Terms, is_hump};
use crate::index::Reader;

/// How many pieces are chosen for their words, and how many as a sample.
const CHOSEN: usize = 1000;

pub(super) fn of(reader: Reader<'_>, terms: &Terms, dropped: &[Said]) -> Vec<Piece> {
    let entries = &reader.session().entries;
    let ids = dropped.iter().flat_map(|said| said.entries());
    let bytes: usize = ids.map(|id| entries[id].bytes()).sum();
    let finder = if bytes > 2 * CHOSEN * PIECE { Finder::new(terms) } else { None };
    let divide = |(place, &said): (usize, &Said)| {
        let lateness = (place + 1) as f64 / dropped.len() as f64;
        let mut pieces = Vec::new();
        for entry in said.entries() {
            let text = readable(reader, entry);
            let mut spans: Vec<_> = pieces::spans(&text).collect();
            // A call with no arguments is still found by its tool's name.
            if spans.is_empty() && entries[entry].call().is_some() {
                spans.push(0..0);
            }
            for span in spans {
                let held = finder.as_ref().map_or(0, |finder| finder.terms_in(&text[span.clone()]));
                pieces.push((Piece { said, lateness, entry, span }, held));
            }
        }
        pieces
    };
    let (all, held): (Vec<_>, Vec<_>) =
        dropped.par_iter().enumerate().flat_map_iter(divide).unzip();
    if finder.is_none() {
        return all;
    }

    let has = |held: u64, term: usize| held >> term & 1 == 1;
    let rarity = |term| {
        let pieces = held.iter().filter(|&&terms| has(terms, term)).count();
        (1.0 + all.len() as f64 / (1 + pieces) as f64).ln()
    };
    let rarities: Vec<_> = (0..terms.each.len()).map(rarity).collect();
    let promise = |place: usize| {
        let found = rarities.iter().enumerate().filter(|&(term, _)| has(held[place], term));
        found.map(|(_, rarity)| rarity).sum::<f64>() * all[place].said.genre.weight()
    };
    let mut places: Vec<_> = (0..all.len()).filter(|&place| held[place] != 0).collect();
    // The bits of a positive number sort as the number does.
    places.sort_by_cached_key(|&place| Reverse((promise(place).to_bits(), place)));
    places.truncate(CHOSEN);
    places.extend((0..all.len()).step_by(all.len().div_ceil(CHOSEN).max(1)));
    places.sort_unstable();
    places.dedup();
    places.into_iter().map(|place| all[place].clone()).collect()
}

/// Tells quickly which terms a text may have. It knows only the usual English endings.
struct Finder {
    stems: AhoCorasick,
}

impl Finder {
    /// Each term is looked for in this many cases, since only ASCII is folded.
    const CASES: usize = 3;

    fn new(terms: &Terms) -> Option<Self> {
        let cases = |term: &String| -> [String; Self::CASES] {
            let endings = ["ations", "ation", "ings", "ing", "ies", "ed", "es", "e", "s", "y"];
            let stems = endings.into_iter().filter_map(|ending| term.strip_suffix(ending));
            let stem = stems.into_iter().find(|stem| stem.len() >= 4).unwrap_or(term);
            let (first, rest) = stem.split_at(stem.ceil_char_boundary(1));
            [stem.to_owned(), first.to_uppercase() + rest, stem.to_uppercase()]
        };
        let stems = terms.each.iter().flat_map(cases);
        Some(Self { stems: AhoCorasick::builder().ascii_case_insensitive(true).build(stems).ok()? })
    }

    /// One bit for each term that starts a word.
    fn terms_in(&self, text: &str) -> u64 {
        let bytes = text.as_bytes();
        let starts_word = |at: usize| {
            at == 0
                || !bytes[at].is_ascii()
                || !bytes[at - 1].is_ascii_alphanumeric()
                || is_hump(&bytes[at - 1..=at])
        };
        let found = self.stems.find_overlapping_iter(text).filter(|stem| starts_word(stem.start()));
        found.fold(0, |held, stem| held | 1 << (stem.pattern().as_usize() / Self::CASES))
    }
}
