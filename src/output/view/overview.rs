//! What a scan comes to: the one view that the terminal, Markdown and the page draw.

use std::collections::BTreeSet;

use serde::Serialize;

use super::reasons::{self, Reason};
use super::sentences;
use super::{Commands, List, Sheet, View, groups, runs, tables};
use crate::output::words::{self, ShortIds, count};
use crate::report::{Boundary, Finding, Level, Report, Session};

#[derive(Serialize)]
pub(crate) struct Overview<'a> {
    /// How many compactions there were, or that there was none.
    pub headline: String,
    /// A label and a sentence for each question that has an answer.
    pub answers: Vec<(&'static str, String)>,
    /// Stands over `to_open`, and says so if nothing is worth opening.
    pub verdict: &'static str,
    /// What could not be checked, where no boundary is worth opening.
    pub unchecked: Option<String>,
    /// If none is worth opening, the first by rank, with no reason.
    pub to_open: Vec<Pick<'a>>,
    /// A sentence for the errors of all other boundaries, and the first of those.
    pub other_errors: Option<(String, Pick<'a>)>,
    /// The command that tells the stories.
    pub review: Option<String>,
    /// The pooled survival by class.
    pub survived: Option<Sheet>,
    /// Whether that is missing only because no context had an identifier.
    pub had_nothing_to_keep: bool,
    pub not_counted: Option<String>,
    pub groups: Option<Groups>,
    /// What the boundaries are sorted by.
    pub order: String,
    pub tally: String,
    pub versions: String,
    /// Every boundary, in that order.
    #[serde(skip)]
    pub boundaries: Vec<(&'a Session, &'a Boundary)>,
    #[serde(skip)]
    pub ids: ShortIds<'a>,
    #[serde(skip)]
    report: &'a Report,
    #[serde(skip)]
    view: View,
}

/// The boundaries pooled by a property.
#[derive(Serialize)]
pub(crate) struct Groups {
    pub by: String,
    pub sheet: Sheet,
}

/// A boundary to open, and why.
#[derive(Serialize)]
pub(crate) struct Pick<'a> {
    #[serde(skip)]
    pub session: &'a Session,
    #[serde(skip)]
    pub boundary: &'a Boundary,
    pub origin: String,
    /// What tells it from others where there is no command.
    pub name: String,
    pub command: Option<String>,
    pub reasons: Vec<Reason<'a>>,
}

impl<'a> Overview<'a> {
    pub fn new(report: &'a Report, view: View, commands: &Commands<'_>) -> Self {
        let totals = &report.totals;
        let order = view.sort.unwrap_or_default();
        let survived = tables::pooled(totals, view);
        let groups = report.groups.as_deref().zip(view.by).map(|(groups, by)| Groups {
            by: by.to_string(),
            sheet: groups::sheet(groups, by, view),
        });
        let ids = ShortIds::new(report);
        let pick = |(session, boundary): (&'a Session, &'a Boundary)| {
            let id = ids.of(&session.id);
            let address = (commands.address)(session, id);
            Pick {
                session,
                boundary,
                origin: sentences::origin(session, boundary),
                name: format!("session {id}, boundary {}, in {}", boundary.number, session.source),
                command: address.map(|address| address.at_boundary("show", boundary.number)),
                reasons: reasons::of(session, boundary, View::default()),
            }
        };
        let mut to_open = report.to_open();
        let has_stories = totals.compactions() > 0 || !to_open.is_empty();
        let (verdict, unchecked) = if to_open.is_empty() {
            to_open.extend(report.boundaries_by_rank().first());
            sentences::nothing_to_open(report)
        } else {
            ("Open first", None)
        };
        let with_errors = report.others_with_errors();
        let other_errors = with_errors.first().map(|&first| (errors_in(&with_errors), pick(first)));
        Self {
            headline: sentences::headline(report),
            answers: sentences::answers(report),
            verdict,
            unchecked,
            to_open: to_open.into_iter().map(pick).collect(),
            other_errors,
            review: if has_stories { commands.review.clone() } else { None },
            had_nothing_to_keep: survived.is_none() && totals.pooled() > 0,
            survived,
            not_counted: sentences::not_counted(totals),
            groups,
            order: order.to_string(),
            tally: sentences::tally(report),
            versions: words::versions(&report.versions),
            boundaries: report.boundaries_in(order, view.cited),
            ids,
            report,
            view,
        }
    }

    /// Whether a lead is among the reasons to open a boundary.
    pub fn names_leads(&self) -> bool {
        self.to_open.iter().any(|pick| !pick.boundary.leads.is_empty())
    }

    /// The table of the first boundaries, and a sentence for the rest.
    pub fn table(&self) -> (Sheet, Option<String>) {
        let rows = runs::fold(self.report, &self.boundaries, |_| false);
        let shown = List::cut(rows, self.view.limit(super::ROWS));
        (tables::boundaries(&shown.shown, &self.ids, self.view), shown.rest())
    }

    /// The errors, in the order of their boundaries.
    pub fn errors(&self) -> Vec<(&'a Session, &'a Boundary, &'a Finding)> {
        let findings = self.boundaries.iter().flat_map(|&(session, boundary)| {
            boundary.findings.iter().map(move |finding| (session, boundary, finding))
        });
        findings.filter(|(.., finding)| finding.level == Level::Error).collect()
    }
}

impl<'a> Pick<'a> {
    /// The strongest lead, and the finding.
    pub fn chief_reasons(&self) -> impl Iterator<Item = &Reason<'a>> {
        let findings = self.reasons.iter().skip(1).filter(|reason| reason.level.is_some());
        self.reasons.first().into_iter().chain(findings)
    }
}

/// "Also 5 errors in 2 other boundaries (truncated-id)".
fn errors_in(boundaries: &[(&Session, &Boundary)]) -> String {
    let findings = boundaries.iter().flat_map(|(_, boundary)| &boundary.findings);
    let errors: Vec<_> = findings.filter(|finding| finding.level == Level::Error).collect();
    let rules: BTreeSet<_> = errors.iter().map(|finding| finding.rule.name()).collect();
    format!(
        "Also {} in {} ({})",
        count(errors.len(), "error"),
        count(boundaries.len(), "other boundary"),
        Vec::from_iter(rules).join(", ")
    )
}
