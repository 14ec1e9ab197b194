//! Puts back what a boundary took.
//!
//! A [`Brief`] is what an agent must be told after a boundary. A ledger is everything that is live
//! now, written down before a boundary can take it.
//!
//! ```
//! use compaudit::Settings;
//! use compaudit::parsers::{Depth, Harness, discover};
//! use compaudit::recovery::Recovery;
//!
//! let found = discover(&["testdata/claude"], &Harness::all());
//! let session = &found.sessions[0].read(Depth::Full).sessions[0];
//!
//! let brief = Recovery::new(Settings::default()).brief(session, 0)?;
//! let text = brief.short().within(2000)?.to_string();
//! assert!(text.contains("`atom:f6b7c841…` is `atom:f6b7c841"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abridge;
mod brief;
mod budget;
mod done;
mod files;
mod history;
mod ledger;
mod listing;
mod lists;
mod losses;
mod messages;
mod past;
mod plan;
mod removals;
mod reply;
mod short;
pub(crate) mod text;

use compaudit_parsers::{Kind, Problem, Session, Severity};

pub use self::brief::{
    Brief, Correction, Done, LostFile, Message, Section, ShownList, UnloadedSkill,
};
pub use self::budget::{BudgetTooSmall, DEFAULT_BUDGET};
pub(crate) use self::history::history;
pub(crate) use self::ledger::{Ledger, LedgerSkill};
pub(crate) use self::listing::has_long_list;
use self::messages::Quotations;
use self::past::Past;
use crate::audit::{self, Auditor, DamagedIds, OpenWork};
use crate::index::{Extent, Index, Phrasing, branch, with_index};
use crate::report::SCHEMA_VERSION;
pub use crate::report::Work;
use crate::settings::Levels;
use crate::{Settings, rules};

/// Makes briefs and ledgers.
#[derive(Debug)]
pub struct Recovery(Settings);

impl Recovery {
    /// The levels of the rules do not apply: a cut id that the gate lets pass is still cut.
    pub fn new(mut settings: Settings) -> Self {
        settings.levels = Levels::default();
        Self(settings)
    }

    /// The whole brief for the boundary with that index. [`Brief::short`] leaves what is useful, and
    /// [`Brief::within`] fits it to a budget.
    ///
    /// It fails if there is no such boundary, or if the session's text or the repository cannot be read.
    pub fn brief(&self, session: &Session, position: usize) -> Result<Brief, Problem> {
        if position >= session.boundaries.len() {
            let cause = format!("it has no boundary {}", position.saturating_add(1));
            return Err(Problem::new(Severity::Incomplete, &session.source, cause));
        }
        with_index(session, &self.0.extractor, Extent::Boundaries, |index| {
            self.brief_from(index, position)
        })
    }

    fn brief_from(&self, index: &Index<'_>, position: usize) -> Result<Brief, Problem> {
        let session = index.session;
        let boundary = &session.boundaries[position];
        let auditor = Auditor::new(index, &self.0);
        let evidence = auditor.evidence(position)?;
        let quotations = || Quotations {
            of_messages: audit::quoted_messages(index, position),
            phrasing: Phrasing::of(audit::quoting_texts(index, position)),
        };
        let (damaged, (work, quotations)) = rayon::join(
            || DamagedIds::on_branch(index, Some(position), &self.0),
            || rayon::join(|| OpenWork::new(index, &[position]).with_recency(position), quotations),
        );
        let damaged = &damaged?;
        let past = &Past::new(index, position, damaged);

        let skills = losses::skills(&evidence, index);
        let findings = rules::findings(&evidence, (session.harness.name(), &session.id), &self.0);
        let corrections = losses::corrections(&findings, &evidence, damaged);
        let said = || {
            let plan = index.reader.approved_plan(past.history.iter().copied());
            let messages = messages::of(past, &quotations, plan.as_ref().map(|plan| plan.entry));
            (plan.and_then(|plan| plan::of(past, &plan)), messages)
        };
        let ((plan, messages), (files, done)) = rayon::join(said, || {
            rayon::join(|| files::of(past, &evidence, &skills), || done::of(past))
        });
        let named = losses::named(&evidence, &skills, &corrections, &files);
        let identifiers = losses::identifiers(&auditor.identifiers(position)?, &named, damaged);
        let (open_work, recent_work) = losses::open_work(work, damaged);
        Ok(Brief {
            schema_version: SCHEMA_VERSION,
            harness: session.harness.name(),
            session: session.id.clone(),
            source: Some(session.source.to_string_lossy().into_owned()),
            boundary: evidence.record.number,
            kind: evidence.record.kind,
            history_missing: boundary.before.is_none()
                || evidence.record.fidelity == crate::report::Fidelity::Partial,
            ledger: None,
            skills: skills.into(),
            corrections: corrections.into(),
            files: files.into(),
            plan,
            messages: messages.into(),
            done: done.into(),
            lists: lists::of(past).into(),
            open_work: open_work.into(),
            identifiers: identifiers.into(),
            whole_length: None,
            cwd: session.cwd.clone(),
            recent_work,
            plan_left_out: false,
            names_recover: false,
            names_recall: true,
        })
    }

    /// Every identifier in the live context but those that a summary damaged, and every skill
    /// loaded on the live branch.
    pub(crate) fn ledger(&self, session: &Session) -> Result<Ledger, Problem> {
        // Earlier entries are read too, since one of them may be what shows a token to be a secret.
        with_index(session, &self.0.extractor, Extent::Words, |index| Ledger::of(index, &self.0))
    }
}

/// The index of the newest compaction on the live branch, or else of its newest prune. A prune takes
/// little, so one that follows a compaction is not what the agent needs to hear about.
pub(crate) fn latest(session: &Session) -> Option<usize> {
    let compaction = branch(session, session.head).find(|(_, own)| own.kind != Kind::Prune);
    compaction.map(|(position, _)| position).or(session.head)
}
