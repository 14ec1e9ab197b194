//! Finds what was said before a compaction, for an agent that needs more than its brief.
//!
//! ```
//! use compaudit::Settings;
//! use compaudit::parsers::{Depth, Harness, discover};
//! use compaudit::recall::{Query, recall};
//!
//! let found = discover(&["testdata/claude"], &Harness::all());
//! let session = &found.sessions[0].read(Depth::Full).sessions[0];
//!
//! let recalled = recall(session, &Query::about("evidence ledger"), &Settings::default())?;
//! assert!(recalled.passages[0].text.to_lowercase().contains("ledger"));
//! println!("{recalled}");
//!
//! let last_turn = recall(session, &Query::recent(1), &Settings::default())?;
//! assert!(!last_turn.passages.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod choice;
mod dropped;
mod passage;
mod pieces;
mod quoting;
mod ranking;
mod said;
mod shortlist;
mod terms;
mod text;

use compaudit_parsers::{Problem, Session};

use self::choice::Choice;
use self::dropped::Dropped;
pub use self::passage::{Passage, Recalled, Speaker};
use self::quoting::Quoter;
use self::terms::Terms;
use crate::Settings;
use crate::audit::DamagedIds;
use crate::index::{self, Extent, Index, Reader};
use crate::recovery::DEFAULT_BUDGET;
use crate::report::SCHEMA_VERSION;

/// What to recall.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Query {
    /// The subject. With none, the turns are given in order.
    pub words: Option<String>,
    /// Only so many of the last dropped turns. A turn runs from one prompt to the next.
    pub recent: Option<usize>,
    /// Only what the boundary with this index dropped, rather than all that the live context lacks.
    pub boundary: Option<usize>,
    /// What is recorded on this line of the store, or in this row, whether or not it was dropped.
    pub at: Option<u64>,
    /// The most characters that the text may have, counted in UTF-16 units.
    pub budget: usize,
}

impl Query {
    const ALL: Self =
        Self { words: None, recent: None, boundary: None, at: None, budget: DEFAULT_BUDGET };

    /// The passages that best match some words.
    pub fn about(words: impl Into<String>) -> Self {
        Self { words: Some(words.into()), ..Self::ALL }
    }

    /// The last dropped turns, in order.
    pub fn recent(turns: usize) -> Self {
        Self { recent: Some(turns), ..Self::ALL }
    }
}

/// Why nothing could be recalled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The budget has no room for the start of one passage.
    #[error("the budget is too small for a passage; try {least} characters")]
    BudgetTooSmall {
        /// A larger budget to try.
        least: usize,
    },
    /// The session has no boundary with that index.
    #[error("there is no boundary {}", .0 + 1)]
    NoSuchBoundary(usize),
    /// The session's text could not be read.
    #[error(transparent)]
    Unreadable(#[from] Problem),
    /// SQLite could not rank the passages.
    #[error("the search failed: {0}")]
    Search(String),
}

/// The passages on the live branch that the live context no longer holds, or those that one
/// boundary dropped.
///
/// Credentials are masked, an id that a summary damaged is replaced by words that say so, and
/// calls that the user refused are given only for [`Query::at`]. Nothing is written to disk.
pub fn recall(session: &Session, query: &Query, settings: &Settings) -> Result<Recalled, Error> {
    index::read(session, |reader| recall_from(reader, query, settings))
}

fn recall_from(reader: Reader<'_>, query: &Query, settings: &Settings) -> Result<Recalled, Error> {
    let session = reader.session();
    let dropped = match (query.at, query.boundary) {
        (_, Some(position)) if position >= session.boundaries.len() => {
            return Err(Error::NoSuchBoundary(position));
        }
        (Some(number), _) => Dropped::at_line(reader, number),
        (None, Some(position)) => Dropped::at_boundary(reader, position),
        (None, None) => Dropped::from_live_context(reader),
    };
    let dropped = dropped.last_turns(query.recent);
    let search = |words: &str| {
        let terms = Terms::of(words);
        ranking::best_first(reader, &terms, shortlist::of(reader, &terms, &dropped))
    };
    let (index, hits) = rayon::join(
        || Index::new(reader, &settings.extractor, Extent::Both),
        || query.words.as_deref().map(search).transpose(),
    );
    let hits = hits.map_err(|error| Error::Search(error.to_string()))?;
    let mut recalled = Recalled {
        schema_version: SCHEMA_VERSION,
        harness: session.harness.name(),
        session: session.id.clone(),
        source: session.source.to_string_lossy().into_owned(),
        passages: Vec::new(),
        left_out: hits.as_ref().map_or(dropped.len(), Vec::len),
    };
    if recalled.left_out > 0 {
        let damaged = DamagedIds::on_branch(&index, query.boundary.or(session.head), settings)?;
        let frame = text::frame(&recalled);
        let quoter = Quoter { index: &index, damaged: &damaged };
        let choice = Choice::new(quoter, query.budget.saturating_sub(frame));
        (recalled.passages, recalled.left_out) = match &hits {
            Some(hits) => choice.hits(hits),
            None => choice.turns(&dropped),
        };
        if recalled.passages.is_empty() && recalled.left_out > 0 {
            let least = (frame + choice::LEAST_ROOM).max(2 * query.budget);
            return Err(Error::BudgetTooSmall { least });
        }
    }
    Ok(recalled)
}
