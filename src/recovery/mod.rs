//! Puts back what a boundary took.
//!
//! A [`Brief`] is what an agent must be told after a boundary. A [`Ledger`] is everything that is
//! live now, written down before a boundary can take it.
//!
//! ```
//! use compaudit::Settings;
//! use compaudit::parsers::{Depth, Harness, discover};
//! use compaudit::recovery::Recovery;
//!
//! let found = discover(&["testdata/claude"], &Harness::all());
//! let session = &found.sessions[0].read(Depth::Full).sessions[0];
//!
//! let brief = Recovery::new(Settings::default()).brief(session, 0).expect("it was compacted");
//! let text = brief.within(2000)?.to_string();
//! assert!(text.contains("`atom:f6b7c841…` is `atom:f6b7c841"));
//! # Ok::<(), compaudit::recovery::BudgetTooSmall>(())
//! ```

mod brief;
mod budget;
mod ledger;
mod losses;
mod messages;
mod work;

use compaudit_parsers::{Boundary, Kind, Previous, Session};

pub use self::brief::{Brief, Correction, LostFile, Message, Section, UnloadedSkill, Work};
pub use self::budget::{BudgetTooSmall, DEFAULT_BUDGET};
pub use self::ledger::{Ledger, LedgerSkill};
use crate::audit::{self, Index};
use crate::report::SCHEMA_VERSION;
use crate::{Detail, Levels, Settings};

/// Makes briefs and ledgers.
#[derive(Debug)]
pub struct Recovery(Settings);

impl Recovery {
    /// The levels of the rules do not apply: a cut id that the gate lets pass is still cut.
    pub fn new(mut settings: Settings) -> Self {
        (settings.detail, settings.levels) = (Detail::Identifiers, Levels::default());
        Self(settings)
    }

    /// The whole brief for the boundary with that index, if there is one. [`Brief::within`] fits it
    /// to a budget.
    pub fn brief(&self, session: &Session, position: usize) -> Option<Brief> {
        let boundary = session.boundaries.get(position)?;
        let index = Index::of_boundaries(session, &self.0.extractor);
        let audited = audit::boundaries(&index, &self.0).into_iter().nth(position)?;
        let skills = losses::skills(&audited, &index);
        let corrections = losses::corrections(&audited);
        let files = losses::files(&audited, &index, &skills);
        let identifiers = losses::identifiers(&audited, &skills, &corrections, &files);
        Some(Brief {
            schema_version: SCHEMA_VERSION,
            harness: session.harness.name(),
            session: session.id.clone(),
            source: Some(session.source.to_string_lossy().into_owned()),
            boundary: audited.number,
            kind: audited.kind,
            history_missing: boundary.before.is_none()
                || audited.fidelity == crate::report::Fidelity::Partial,
            ledger: None,
            skills: skills.into(),
            corrections: corrections.into(),
            files: files.into(),
            messages: messages::dropped(boundary, &index).into(),
            open_work: work::open(position, &index).into(),
            identifiers: identifiers.into(),
            whole_length: None,
        })
    }

    /// Every identifier in the live context, and every skill loaded on the live branch.
    pub fn ledger(&self, session: &Session) -> Ledger {
        Ledger::of(session, &self.0.extractor)
    }
}

/// The index of the newest compaction on the live branch, or else of its newest prune. A prune takes
/// little, so one that follows a compaction is not what the agent needs to hear about.
pub fn latest(session: &Session) -> Option<usize> {
    let compaction = branch(session, session.head).find(|(_, own)| own.kind != Kind::Prune);
    compaction.map(|(position, _)| position).or(session.head)
}

/// A boundary and those before it on its branch, newest first.
fn branch(session: &Session, last: Option<usize>) -> impl Iterator<Item = (usize, &Boundary)> {
    let at = |position: usize| Some((position, session.boundaries.get(position)?));
    std::iter::successors(last.and_then(at), move |(_, boundary)| match boundary.previous {
        Previous::Boundary(previous) => at(previous),
        _ => None,
    })
}
