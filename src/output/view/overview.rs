//! What a scan comes to: the one view that the terminal, Markdown and the page draw.

use serde::Serialize;

use super::sentences::{self, Reason};
use super::{List, Sheet, View, groups, tables};
use crate::output::words::{self, ShortIds};
use crate::report::{Boundary, Finding, Level, Report, Session};

#[derive(Serialize)]
pub(crate) struct Overview<'a> {
    /// How many compactions there were, or that there was none.
    pub headline: String,
    /// A label and a sentence for each question that has an answer.
    pub answers: Vec<(&'static str, String)>,
    pub to_open: Vec<Pick<'a>>,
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
    pub reasons: Vec<Reason<'a>>,
}

impl<'a> Overview<'a> {
    pub fn new(report: &'a Report, view: View) -> Self {
        let totals = &report.totals;
        let order = view.sort.unwrap_or_default();
        let survived = tables::pooled(totals, view);
        let groups = report.groups.as_deref().zip(view.by).map(|(groups, by)| Groups {
            by: by.to_string(),
            sheet: groups::sheet(groups, by, view),
        });
        Self {
            headline: sentences::headline(report),
            answers: sentences::answers(totals),
            to_open: report.to_open().into_iter().map(Pick::new).collect(),
            had_nothing_to_keep: survived.is_none() && totals.pooled() > 0,
            survived,
            not_counted: sentences::not_counted(totals),
            groups,
            order: order.to_string(),
            tally: sentences::tally(report),
            versions: words::versions(&report.versions),
            boundaries: report.boundaries_in(order, view.cited),
            ids: ShortIds::new(report),
            view,
        }
    }

    /// Whether a lead is among the reasons to open a boundary.
    pub fn names_leads(&self) -> bool {
        self.to_open.iter().any(|pick| !pick.boundary.leads.is_empty())
    }

    /// The table of the first boundaries, and a sentence for the rest.
    pub fn table(&self) -> (Sheet, Option<String>) {
        let shown = List::cut(self.boundaries.iter().copied(), self.view.limit(super::ROWS));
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
    fn new((session, boundary): (&'a Session, &'a Boundary)) -> Self {
        let origin = sentences::origin(session, boundary);
        Self { session, boundary, origin, reasons: sentences::reasons(boundary) }
    }

    /// The strongest lead, and the finding.
    pub fn chief_reasons(&self) -> impl Iterator<Item = &Reason<'a>> {
        let findings = self.reasons.iter().skip(1).filter(|reason| reason.level.is_some());
        self.reasons.first().into_iter().chain(findings)
    }
}
