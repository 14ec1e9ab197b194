//! Ranks pieces by BM25, in an FTS5 table that lives only in memory.

use std::hash::BuildHasher;

use rusqlite::Connection;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Speaker;
use super::dropped::Said;
use super::pieces::Piece;
use super::terms::{Terms, spaced};
use super::text::is_own;
use crate::index::Reader;

/// A match that is this much weaker than the best is noise.
const WEAKEST: f64 = 0.1;

/// How much of a term's score in a message comes from its best piece, rather than from the piece itself.
const SHARED: f64 = 0.75;

const TABLE: &str = "\
    PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE piece USING fts5(
        words, content = '', tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* M*'\"
    );
    BEGIN;";

/// Those of the pieces that match. `pieces` are in the order of time, and the later of two equal
/// matches comes first.
pub(super) fn best_first(
    reader: Reader<'_>,
    terms: &Terms,
    pieces: Vec<Piece>,
) -> rusqlite::Result<Vec<Piece>> {
    if terms.each.is_empty() {
        return Ok(Vec::new());
    }
    let database = Connection::open_in_memory()?;
    database.execute_batch(TABLE)?;
    let mut insert = database.prepare("INSERT INTO piece (rowid, words) VALUES (?, ?)")?;
    // A file that was read five times is ranked once.
    let (mut met, mut place) = (FxHashSet::default(), pieces.len() as u32);
    let mut rows = Vec::new();
    for of_entry in pieces.chunk_by(|a, b| a.said.entry == b.said.entry).rev() {
        let said = of_entry[0].said;
        let (text, question) =
            (reader.text(said.entry), reader.session().entries.question(said.entry));
        let is_wanted = !is_own(said.speaker, &text);
        for piece in of_entry.iter().rev() {
            place -= 1;
            let words = text.get(piece.span.clone()).unwrap_or_default();
            if is_wanted
                && met.insert(FxBuildHasher.hash_one((words, question, said.speaker as u8)))
            {
                rows.push((place, spaced(&[question.unwrap_or_default(), words].join(" "))));
            }
        }
    }
    // FTS5 is quick only while the row ids rise.
    for row in rows.into_iter().rev() {
        insert.execute(row)?;
    }
    let weighed =
        |(place, score): (usize, f64)| (score * weight(reader, pieces[place].said), place);
    let mut matches: Vec<_> = scores(&database, terms, &pieces)?.into_iter().map(weighed).collect();
    matches.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let least = matches.first().map_or(0.0, |&(best, _)| best * WEAKEST);
    let strong = matches.into_iter().take_while(|&(score, _)| score >= least);
    Ok(strong.map(|(_, place)| pieces[place].clone()).collect())
}

/// The sum over the terms, for each piece that has any. A message is about more than one of its pieces
/// says: its title may have `review`, and a heading far below `findings`.
fn scores(
    database: &Connection,
    terms: &Terms,
    pieces: &[Piece],
) -> rusqlite::Result<FxHashMap<usize, f64>> {
    let mut select =
        database.prepare("SELECT rowid, -bm25(piece) FROM piece WHERE piece MATCH ?")?;
    let (mut scores, mut of_messages) = (FxHashMap::default(), FxHashMap::<_, f64>::default());
    for query in terms.queries() {
        let found =
            select.query_map([query], |row| Ok((row.get::<_, u32>(0)? as usize, row.get(1)?)))?;
        let found: Vec<(usize, f64)> = found.collect::<Result<_, _>>()?;
        let mut best = FxHashMap::<_, f64>::default();
        for (place, score) in found {
            let Said { entry, speaker } = pieces[place].said;
            let shared = if speaker.converses() { SHARED * score } else { 0.0 };
            *scores.entry(place).or_default() += score - shared;
            best.entry(entry).and_modify(|own| *own = own.max(shared)).or_insert(shared);
        }
        best.into_iter().for_each(|(entry, own)| *of_messages.entry(entry).or_default() += own);
    }
    scores.iter_mut().for_each(|(&place, own)| *own += of_messages[&pieces[place].said.entry]);
    Ok(scores)
}

/// BM25 favours short texts, but an agent's remark between calls, such as "Now I will merge the
/// review findings", only points at what is wanted.
fn weight(reader: Reader<'_>, Said { entry, speaker }: Said) -> f64 {
    const REMARK: usize = 500;
    let is_remark = speaker == Speaker::Assistant
        && reader.session().entries[entry].bytes() < REMARK
        && !reader.text(entry).trim().contains('\n');
    speaker.weight() * if is_remark { 0.45 } else { 1.0 }
}
