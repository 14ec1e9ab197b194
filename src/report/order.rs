//! A report's lists with the most telling item first, for the formats that show only a few.
//! Equal items keep the report's order.

use std::cmp::Reverse;

use super::{Boundary, Fate, File, Finding, IdentifierFate, Problem, Report, Session, Skill};

impl Report {
    pub(crate) fn boundaries_by_rank(&self) -> Vec<(&Session, &Boundary)> {
        sorted(self.boundaries(), |(_, boundary)| boundary.rank)
    }

    pub(crate) fn problems_by_severity(&self) -> Vec<&Problem> {
        sorted(&self.problems, |problem| Reverse(problem.severity))
    }
}

impl Boundary {
    pub(crate) fn findings_by_level(&self) -> Vec<&Finding> {
        sorted(&self.findings, |finding| Reverse((finding.level, finding.used)))
    }

    pub(crate) fn files_reread_first(&self) -> Vec<&File> {
        sorted(&self.files, |file| !file.had_to_be_reread())
    }

    pub(crate) fn skills_by_outcome(&self) -> Vec<&Skill> {
        sorted(&self.skills, |skill| skill.outcome)
    }

    /// The damaged ones first, and then the cited ones.
    pub(crate) fn identifiers_damaged_first(&self) -> Option<Vec<&IdentifierFate>> {
        let is_damaged = |fate| matches!(fate, Fate::Truncated | Fate::Altered);
        Some(sorted(self.identifiers.as_ref()?, |own| Reverse((is_damaged(own.fate), own.cited))))
    }
}

fn sorted<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(key);
    items
}
