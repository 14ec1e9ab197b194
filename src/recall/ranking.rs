//! Ranks pieces by BM25, in an FTS5 table that lives only in memory, and by what they are.

use std::hash::BuildHasher;

use compaudit_parsers::{Action, Entries, EntryId};
use rusqlite::Connection;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::pieces::Piece;
use super::said::{Genre, readable};
use super::terms::{Terms, searchable};
use crate::index::Reader;

/// A match that is this much weaker than the best is noise.
const WEAKEST: f64 = 0.1;

/// How much of a term's score in a piece comes from the best piece of the same entry. A message is
/// about more than one of its pieces says: its title may have `review`, and a heading far below
/// `findings`. The parts of a file or a log have less to do with each other.
const SHARED_IN_MESSAGE: f64 = 0.75;
const SHARED_ELSEWHERE: f64 = 0.3;

/// What a term counts for the second time, if both a call and its result have it.
const ECHO: f64 = 0.3;

/// How much of its score the oldest match loses against the newest, and how much if the query asks
/// for the newest.
const AGEING: f64 = 0.4;
const AGEING_IF_ASKED: f64 = 0.7;

/// The gain of a command, a failure, a list or a prompt, if the query asks for that sort of thing.
const ASKED_FOR: f64 = 1.5;

/// What each further piece of one message or result keeps, so that it cannot fill the first places.
const FURTHER: f64 = 0.6;

const TABLE: &str = "\
    PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE piece USING fts5(
        words, content = '', tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* M*'\"
    );
    BEGIN;";

/// A piece that matches.
pub(super) struct Hit {
    pub piece: Piece,
    pub score: f64,
    /// How many of the query's terms it has, counting those of its entry and its call.
    terms: usize,
}

/// One score for each of the query's terms and compounds.
type Scores = Vec<f64>;

/// Those of the pieces that match. `pieces` are in the order of time.
pub(super) fn best_first(
    reader: Reader<'_>,
    terms: &Terms,
    pieces: Vec<Piece>,
) -> rusqlite::Result<Vec<Hit>> {
    if terms.each.is_empty() {
        return Ok(Vec::new());
    }
    let matches = bm25(rows(reader, &pieces), terms)?;
    let mut hits = hits(&reader.session().entries, terms, &pieces, &matches);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept = FxHashMap::default();
    for hit in &mut hits {
        let share = kept.entry(hit.piece.said.entry).or_insert(1.0);
        hit.score *= *share;
        *share *= FURTHER;
    }
    let least = hits.first().map_or(0.0, |best| best.score * WEAKEST);
    hits.retain(|hit| hit.score >= least);

    // An aside or a launch comes last, unless nothing else has as much of the query.
    let is_aside = |hit: &Hit| matches!(hit.piece.said.genre, Genre::Aside | Genre::Launch);
    let most_terms = hits.iter().filter(|hit| !is_aside(hit)).map(|hit| hit.terms).max();
    let is_last = |hit: &Hit| is_aside(hit) && Some(hit.terms) <= most_terms;
    hits.sort_by(|a, b| is_last(a).cmp(&is_last(b)).then(b.score.total_cmp(&a.score)));
    Ok(hits)
}

/// The place and the words of each piece that is to be searched, in order. A file that was read
/// five times is there once, as it was read last.
fn rows(reader: Reader<'_>, pieces: &[Piece]) -> Vec<(u32, String)> {
    let entries = &reader.session().entries;
    let places: Vec<_> = (0..).zip(pieces).collect();
    let mut met = FxHashSet::default();
    let mut rows = Vec::new();
    for of_said in places.chunk_by(|(_, a), (_, b)| a.said.entry == b.said.entry).rev() {
        let said = of_said[0].1.said;
        if said.is_own(reader) {
            continue;
        }
        let body = readable(reader, said.entry);
        let call = said.call.map(|call| readable(reader, call)).unwrap_or_default();
        // The same call is another passage if it had another result.
        let result = said.call.map(|_| FxBuildHasher.hash_one(&body));
        for &(place, piece) in of_said.iter().rev() {
            let (text, context) =
                if piece.entry == said.entry { (&body, None) } else { (&call, result) };
            let words = words(entries, piece, text.get(piece.span.clone()).unwrap_or_default());
            if met.insert(FxBuildHasher.hash_one((&words, context, said.speaker as u8))) {
                rows.push((place, searchable(&words)));
            }
        }
    }
    rows.reverse();
    rows
}

/// What a piece with that text is found by. An answer is also found by its question, and a call by
/// its values and not by the names of its arguments, which every call of that tool has.
fn words(entries: &Entries, piece: &Piece, text: &str) -> String {
    let is_first = piece.span.start == 0;
    let Some(call) = entries[piece.entry].call() else {
        // A tool need not say that it failed.
        let outcome = if is_first && piece.said.has_failed(entries) { "error failed" } else { "" };
        return [entries.question(piece.entry).unwrap_or(outcome), text].join(" ");
    };
    let is_name = |name: &str| {
        !name.starts_with(char::is_uppercase)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
    };
    let mut words: Vec<_> = (text.lines())
        .map(|line| match line.split_once(": ") {
            Some((name, value)) if is_name(name) => value,
            _ => line,
        })
        .collect();
    // `create_issue` says what was done, where `Bash` or `Read` says nothing.
    if call.action == Action::Other && is_first {
        words.push(&call.tool);
    }
    words.join("\n")
}

/// The scores of each row that has any term, by its place.
fn bm25(rows: Vec<(u32, String)>, terms: &Terms) -> rusqlite::Result<FxHashMap<usize, Scores>> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(TABLE)?;
    let mut insert = database.prepare("INSERT INTO piece (rowid, words) VALUES (?, ?)")?;
    let all = rows.len() as f64;
    // FTS5 is quick only while the row ids rise.
    for row in rows {
        insert.execute(row)?;
    }
    let mut select =
        database.prepare("SELECT rowid, -bm25(piece) FROM piece WHERE piece MATCH ?")?;
    let queries = terms.queries();
    let mut matches = FxHashMap::default();
    for (term, query) in queries.iter().enumerate() {
        let found = select.query_map([query], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let found: Vec<(u32, f64)> = found.collect::<Result<_, _>>()?;
        // To FTS5 a term that half the rows have is worth nothing, yet in a short session that is
        // the very subject. Lucene's rarity, which is never so low, takes the place of FTS5's.
        let odds = (all - found.len() as f64 + 0.5) / (found.len() as f64 + 0.5);
        let correction = odds.ln_1p() / odds.ln().max(1e-6);
        for (place, score) in found {
            let scores = matches.entry(place as usize).or_insert_with(|| vec![0.0; queries.len()]);
            scores[term] = score * correction;
        }
    }
    Ok(matches)
}

/// A hit for each piece that matches, the newest first.
fn hits(
    entries: &Entries,
    terms: &Terms,
    pieces: &[Piece],
    matches: &FxHashMap<usize, Scores>,
) -> Vec<Hit> {
    let mut best_in_entry = FxHashMap::<EntryId, Scores>::default();
    let mut of_call = FxHashMap::default();
    for (&place, scores) in matches {
        let piece = &pieces[place];
        let best = best_in_entry.entry(piece.entry).or_insert_with(|| scores.clone());
        best.iter_mut().zip(scores).for_each(|(best, &score)| *best = best.max(score));
        if piece.heads_a_result() {
            of_call.insert(piece.said.entry, scores);
        }
    }
    let hit = |(place, piece): (usize, &Piece)| {
        let shared =
            if piece.said.speaker.converses() { SHARED_IN_MESSAGE } else { SHARED_ELSEWHERE };
        let scores = matches.get(&place)?;
        let in_context = |term: usize| {
            let score = (1.0 - shared) * scores[term] + shared * best_in_entry[&piece.entry][term];
            let called = of_call.get(&piece.entry).map_or(0.0, |call| call[term]);
            score.max(called) + ECHO * score.min(called)
        };
        let found = (0..terms.each.len()).filter(|&term| in_context(term) > 0.0).count();
        // Having all the words counts for more than having one of them often.
        let coverage = (found.max(1) as f64 / terms.each.len() as f64).sqrt();
        let sum: f64 = (0..scores.len()).map(in_context).sum();
        let score = sum * coverage * weight(entries, terms, piece);
        Some(Hit { piece: piece.clone(), score, terms: found })
    };
    pieces.iter().enumerate().rev().filter_map(hit).collect()
}

/// How likely a piece is to be wanted, whatever its words.
fn weight(entries: &Entries, terms: &Terms, piece: &Piece) -> f64 {
    let said = piece.said;
    let ageing = if terms.wants_newest { AGEING_IF_ASKED } else { AGEING };
    let is_asked_for = said.genre == Genre::Command && terms.mention(&["command"])
        || said.genre == Genre::Prompt && terms.mention(&["user"])
        || said.genre == Genre::List && terms.mention(&["list"])
        || said.has_failed(entries) && terms.mention(&["error", "fail"]);
    let gain = if is_asked_for { ASKED_FOR } else { 1.0 };
    said.genre.weight() * (1.0 - ageing * (1.0 - piece.lateness)) * gain
}
