//! Ranks pieces by BM25, in an FTS5 table that lives only in memory.

use std::hash::BuildHasher;

use compaudit_parsers::Session;
use rusqlite::Connection;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Speaker;
use super::dropped::Said;
use super::pieces::Piece;
use super::terms::{Terms, spaced};
use super::text::is_own;

/// A match that is this much weaker than the best is noise.
const WEAKEST: f64 = 0.1;

const TABLE: &str = "\
    PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE piece USING fts5(
        words, content = '', tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* M*'\"
    );
    BEGIN;";

/// Those of the pieces that match. `pieces` are in the order of time, and the later of two equal
/// matches comes first.
pub(super) fn best_first(
    session: &Session,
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
            (session.entries.text(said.entry), session.entries.question(said.entry));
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
    let mut select =
        database.prepare("SELECT rowid, -bm25(piece) FROM piece WHERE piece MATCH ?")?;
    let weighed = |row: &rusqlite::Row<'_>| {
        let place = row.get::<_, u32>(0)? as usize;
        Ok((row.get::<_, f64>(1)? * weight(session, pieces[place].said), place))
    };
    let mut matches = select.query_map([terms.any()], weighed)?.collect::<Result<Vec<_>, _>>()?;
    matches.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let least = matches.first().map_or(0.0, |&(best, _)| best * WEAKEST);
    let strong = matches.into_iter().take_while(|&(score, _)| score >= least);
    Ok(strong.map(|(_, place)| pieces[place].clone()).collect())
}

/// BM25 favours short texts, but an agent's one-line remark, such as "Now the review findings",
/// only points at what is wanted.
fn weight(session: &Session, Said { entry, speaker }: Said) -> f64 {
    const REMARK: usize = 160;
    let is_remark = speaker == Speaker::Assistant && session.entries[entry].bytes() < REMARK;
    speaker.weight() * if is_remark { 0.7 } else { 1.0 }
}
