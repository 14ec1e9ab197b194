//! A report's lists with the most telling item first, for the formats that show only a few.
//! Equal items keep the report's order.

use std::cmp::Reverse;

use jiff::Timestamp;
use strum::{Display, EnumString, VariantArray};

use super::{
    Boundary, Fate, File, Finding, IdentifierFate, Level, Problem, Report, Session, Skill, Subject,
};

/// How many boundaries are named as the first to open.
const TO_OPEN: usize = 3;

/// What a list of boundaries is sorted by. Those of which it is unknown come last.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, VariantArray, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Order {
    #[default]
    Rank,
    /// The newest first.
    Time,
    /// The most tokens read again first.
    Cost,
    /// The least share kept first.
    Survival,
}

impl Report {
    pub(crate) fn boundaries_by_rank(&self) -> Vec<(&Session, &Boundary)> {
        sorted(self.boundaries(), |(_, boundary)| boundary.rank)
    }

    /// `cited` says which survival counts. Equal boundaries are in the order of rank.
    pub(crate) fn boundaries_in(&self, order: Order, cited: bool) -> Vec<(&Session, &Boundary)> {
        let ranked = self.boundaries_by_rank();
        match order {
            Order::Rank => ranked,
            Order::Time => sorted(ranked, |(_, own)| Reverse(own.time)),
            Order::Cost => sorted(ranked, |(_, own)| Reverse(own.cost.map(|c| c.reread_tokens))),
            Order::Survival => sorted(ranked, |(_, own)| {
                let counts = own.known_survival(cited).map(|survival| survival.all());
                let share = counts.and_then(|own| (own.kept * 1_000_000).checked_div(own.before));
                share.unwrap_or(usize::MAX)
            }),
        }
    }

    /// The few boundaries to open first, by rank. Each has a lead, an error or a warning.
    pub(crate) fn to_open(&self) -> Vec<(&Session, &Boundary)> {
        let mut first = self.boundaries_by_rank();
        first.retain(|(_, boundary)| boundary.is_worth_opening());
        first.truncate(TO_OPEN);
        first
    }

    /// The boundaries with an error that are not among those, by rank.
    pub(crate) fn others_with_errors(&self) -> Vec<(&Session, &Boundary)> {
        let worth_opening = self.boundaries_by_rank().into_iter();
        let others =
            worth_opening.filter(|(_, boundary)| boundary.is_worth_opening()).skip(TO_OPEN);
        others.filter(|(_, boundary)| boundary.finding_counts().error > 0).collect()
    }

    /// So many boundaries by rank, and then any others that a report's opening names.
    pub(crate) fn first_and_to_open(&self, count: usize) -> Vec<(&Session, &Boundary)> {
        let mut first = self.boundaries_by_rank();
        first.truncate(count);
        let last = first.last().map_or(0, |(_, boundary)| boundary.rank);
        let named = self.to_open().into_iter().chain(self.others_with_errors().into_iter().take(1));
        first.extend(named.filter(|(_, boundary)| boundary.rank > last));
        first
    }

    /// The times of the first and the last boundary that have one.
    pub(crate) fn period(&self) -> Option<[Timestamp; 2]> {
        let times = || self.boundaries().filter_map(|(_, boundary)| boundary.time);
        Some([times().min()?, times().max()?])
    }

    pub(crate) fn problems_by_severity(&self) -> Vec<&Problem> {
        sorted(&self.problems, |problem| Reverse(problem.severity))
    }
}

impl Boundary {
    pub(crate) fn is_worth_opening(&self) -> bool {
        !self.leads.is_empty() || self.findings.iter().any(|finding| finding.level > Level::Note)
    }

    pub(crate) fn findings_by_level(&self) -> Vec<&Finding> {
        sorted(&self.findings, |finding| Reverse((finding.level, finding.used)))
    }

    /// The worst finding that is more than a note, and that says more than a lead does.
    pub(crate) fn finding_to_tell(&self) -> Option<&Finding> {
        let is_a_lead = |own: &Finding| {
            own.level == Level::Warning && own.used && own.rule.subject() == Subject::Skill
        };
        self.findings_by_level().into_iter().find(|own| own.level > Level::Note && !is_a_lead(own))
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
