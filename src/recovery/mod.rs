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
//! let brief = Recovery::new(Settings::default()).try_brief(session, 0)?.expect("it was compacted");
//! let text = brief.short().within(2000)?.to_string();
//! assert!(text.contains("`atom:f6b7c841…` is `atom:f6b7c841"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abridge;
mod brief;
mod budget;
mod history;
mod ledger;
mod losses;
mod messages;
mod noise;
mod short;
pub(crate) mod text;

use compaudit_parsers::{Kind, Problem, Session};

pub use self::brief::{Brief, Correction, LostFile, Message, Section, UnloadedSkill};
pub use self::budget::{BudgetTooSmall, DEFAULT_BUDGET};
pub(crate) use self::history::history;
pub use self::ledger::{Ledger, LedgerSkill};
use self::messages::{Past, Said};
use crate::audit::{DamagedIds, OpenWork, Reach, evidence};
use crate::index::{Extent, Index, branch, if_text_was_read};
use crate::report::SCHEMA_VERSION;
pub use crate::report::Work;
use crate::{Levels, Settings, rules};

/// Makes briefs and ledgers.
#[derive(Debug)]
pub struct Recovery(Settings);

impl Recovery {
    /// The levels of the rules do not apply: a cut id that the gate lets pass is still cut.
    pub fn new(mut settings: Settings) -> Self {
        settings.levels = Levels::default();
        Self(settings)
    }

    /// The whole brief for the boundary with that index, if there is one. [`Brief::short`] leaves
    /// what is useful, and [`Brief::within`] fits it to a budget.
    ///
    /// Text that cannot be read counts as empty: prefer [`try_brief`](Self::try_brief).
    pub fn brief(&self, session: &Session, position: usize) -> Option<Brief> {
        let boundary = session.boundaries.get(position)?;
        let index = Index::new(session, &self.0.extractor, Extent::Boundaries);
        let evidence = evidence(&index, position, &self.0, Reach::Identifiers);
        let audited = &evidence.boundary;
        let skills = losses::skills(audited, &index);
        let said = || Said::new(&index, position, history(session, Some(position)));
        let (damaged, (work, said)) = rayon::join(
            || DamagedIds::on_branch(&index, Some(position), &self.0),
            || (OpenWork::new(&index, &[position]).at(position), said()),
        );
        let damaged = &damaged;
        let mut corrections = losses::corrections(&rules::findings(&evidence));
        losses::correct_copied(&mut corrections, &evidence.summary, damaged);
        let files = losses::files(audited, &index, &skills);
        let named = losses::named(audited, &skills, &corrections, &files);
        let lost = losses::identifiers(audited, &named, damaged);
        let useful = short::useful(&lost, &named, boundary, &index);
        let (plan, messages) = Past { index: &index, position, said, damaged }.plan_and_messages();
        let identifiers: Vec<_> = lost.iter().map(|id| id.text.clone()).collect();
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
            plan,
            messages: messages.into(),
            open_work: losses::open_work(work, damaged).into(),
            identifiers: identifiers.into(),
            whole_length: None,
            cwd: session.cwd.clone(),
            useful,
            plan_left_out: false,
            names_recall: true,
        })
    }

    /// Every identifier in the live context but those that a summary damaged, and every skill
    /// loaded on the live branch. Text that cannot be read counts as empty: prefer
    /// [`try_ledger`](Self::try_ledger).
    pub fn ledger(&self, session: &Session) -> Ledger {
        Ledger::of(session, &self.0)
    }

    /// Like [`brief`](Self::brief), but fails if the temporary file that holds a long session's
    /// text cannot be read.
    pub fn try_brief(&self, session: &Session, position: usize) -> Result<Option<Brief>, Problem> {
        if_text_was_read(session, self.brief(session, position))
    }

    /// Like [`ledger`](Self::ledger), but fails in the same case.
    pub fn try_ledger(&self, session: &Session) -> Result<Ledger, Problem> {
        if_text_was_read(session, self.ledger(session))
    }
}

/// The index of the newest compaction on the live branch, or else of its newest prune. A prune takes
/// little, so one that follows a compaction is not what the agent needs to hear about.
pub fn latest(session: &Session) -> Option<usize> {
    let compaction = branch(session, session.head).find(|(_, own)| own.kind != Kind::Prune);
    compaction.map(|(position, _)| position).or(session.head)
}
