//! A boundary in the page's table, or among the first to open.

use serde::Serialize;

use super::boundary::Heading;
use super::survival::Kept;
use crate::output::view::runs::Listed;
use crate::output::view::{Pick, View, sentences, tables};
use crate::report::Ratio;

/// A boundary among the first to open.
#[derive(Serialize)]
pub(super) struct Opener<'a> {
    #[serde(flatten)]
    pub pick: &'a Pick<'a>,
    /// The id of its section.
    pub anchor: String,
    pub number: usize,
    pub source: &'a str,
}

/// A boundary in the table.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    #[serde(flatten)]
    reference: Reference<'a>,
    #[serde(flatten)]
    heading: Heading,
    /// How many other slides it stands for.
    more: usize,
    rank: usize,
    harness: &'a str,
    project: Option<String>,
    model: Option<&'a str>,
    leads: Vec<&'static str>,
    findable: Option<Ratio>,
    kept: [Kept; 3],
    reread_tokens: Option<u64>,
}

/// How a row is tied to the rest of the page.
#[derive(Serialize)]
pub(super) struct Reference<'a> {
    pub short_id: &'a str,
    /// The id of its section, and with `-row` its own.
    pub anchor: String,
    pub has_section: bool,
    /// The place of its group among the report's.
    pub group: Option<usize>,
}

impl<'a> Row<'a> {
    pub fn new(listed: &Listed<'a>, reference: Reference<'a>, view: View) -> Self {
        let Listed { session, boundary, more } = *listed;
        Self {
            more,
            reference,
            heading: Heading::new(boundary),
            rank: boundary.rank,
            harness: session.harness,
            project: sentences::project(session),
            model: boundary.model.as_deref(),
            leads: boundary.lead_kinds().map(tables::short_name).collect(),
            findable: boundary.findable,
            kept: tables::columns(view.survival(boundary)).map(Kept::new),
            reread_tokens: boundary.cost.map(|cost| cost.reread_tokens),
        }
    }
}
