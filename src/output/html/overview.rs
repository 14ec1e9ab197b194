//! The rows of the tables that compare boundaries, and groups of them.

use serde::Serialize;

use super::boundary::Heading;
use super::survival::Kept;
use crate::output::scan::{View, columns};
use crate::report::{Boundary, Group, Session};

#[derive(Serialize)]
pub(super) struct Row<'a> {
    harness: &'a str,
    short_id: &'a str,
    /// The anchor of its session, if the boundary has a section there.
    section: Option<String>,
    #[serde(flatten)]
    heading: Heading,
    kept: [Kept; 3],
}

impl<'a> Row<'a> {
    pub fn new(
        session: &Session,
        short_id: &'a str,
        boundary: &Boundary,
        section: Option<String>,
        view: View,
    ) -> Self {
        let kept = columns(view.survival(boundary)).map(Kept::new);
        Self { harness: session.harness, short_id, section, heading: Heading::new(boundary), kept }
    }
}

#[derive(Serialize)]
pub(super) struct GroupRow<'a> {
    #[serde(flatten)]
    group: &'a Group,
    kept: [Kept; 3],
}

impl<'a> GroupRow<'a> {
    pub fn new(group: &'a Group, view: View) -> Self {
        let survival = Some(view.pooled(&group.totals)).filter(|_| group.totals.pooled() > 0);
        Self { group, kept: columns(survival).map(Kept::new) }
    }
}
