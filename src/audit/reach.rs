//! How much of a boundary's evidence is worked out. An output that shows less is spared the rest.

use compaudit_parsers::{Boundary, Kind};

use super::sequel::Sequel;
use crate::index::Index;
use crate::settings::Shown;
use crate::{Detail, Settings};

/// Each step adds to the one before. What is not reached stays empty or `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// The skills, and what every rule but `low-survival` needs.
    Findings,
    /// The leads and the cost.
    Rank,
    /// Survival, files, messages and the aftermath.
    Counts,
    /// What [decay](super::decay()) needs of a later boundary.
    Cohort,
    /// Each identifier's fate.
    Identifiers,
    /// The summary and all later messages.
    Full,
}

/// A session with no more prunes than this has them all counted, which saves reading it again for
/// the few that a table shows.
const FEW_PRUNES: usize = 32;

impl Reach {
    /// What a report with these settings needs.
    pub fn of(settings: &Settings) -> Self {
        match settings.detail {
            _ if settings.shown == Shown::Findings => Self::Findings,
            Detail::Counts => Self::Counts,
            Detail::Identifiers => Self::Identifiers,
            Detail::Full => Self::Full,
        }
    }

    /// The same for one boundary: more if a rule that is on needs it, less if nothing shows it.
    pub(super) fn at(self, index: &Index<'_>, boundary: &Boundary, settings: &Settings) -> Self {
        match boundary.kind {
            Kind::Prune if settings.shown == Shown::Sums && index.branches.prunes > FEW_PRUNES => {
                self.min(Self::Rank)
            }
            Kind::Prune => self,
            _ if settings.min_survival.is_empty() => self,
            _ => self.max(Self::Counts),
        }
    }

    /// Whether the boundary is a prune in which nothing within reach could be found. A session can
    /// have thousands, each with nearly all of its history in both windows.
    pub(super) fn passes_over(
        self,
        index: &Index<'_>,
        boundary: &Boundary,
        sequel: &Sequel,
    ) -> bool {
        let may_take_a_skill = || {
            boundary.before.iter().any(|before| index.has_skills(&before.beyond(&boundary.after)))
        };
        boundary.kind == Kind::Prune && !self.needs_files(index, sequel) && !may_take_a_skill()
    }

    /// For a rank, the files matter only if a later call goes back to one.
    pub(super) fn needs_files(self, index: &Index<'_>, sequel: &Sequel) -> bool {
        let returns_to_a_file = |id| {
            let mut paths = index.session.entries[id].call().into_iter().flat_map(|own| &own.paths);
            paths.any(|path| index.was_touched_before(path, id))
        };
        self > Self::Rank
            || self == Self::Rank && sequel.calls(index.session).any(returns_to_a_file)
    }
}
