//! A boundary in the page's table, or among the first to open.

use serde::Serialize;

use super::boundary::Heading;
use super::survival::Kept;
use crate::output::view::sentences::Reason;
use crate::output::view::{Pick, View, tables};
use crate::report::{Boundary, Ratio};

/// How much of a command or a quotation a reason gives.
const TEXT_CHARACTERS: usize = 120;

/// How the page refers to a boundary.
#[derive(Serialize)]
pub(super) struct Reference<'a> {
    pub harness: &'a str,
    pub short_id: &'a str,
    /// The id of its section, and with `-row` that of its row.
    pub anchor: String,
    pub has_section: bool,
    /// What shows it in a terminal.
    pub command: Option<String>,
}

/// A boundary among the first to open.
#[derive(Serialize)]
pub(super) struct Opener<'a> {
    #[serde(flatten)]
    reference: Reference<'a>,
    number: usize,
    origin: &'a str,
    source: &'a str,
    /// Each with its text, shortened.
    reasons: Vec<(&'a Reason<'a>, Option<String>)>,
}

impl<'a> Opener<'a> {
    pub fn new(pick: &'a Pick<'a>, reference: Reference<'a>) -> Self {
        let cwd = pick.session.cwd.as_deref();
        let reasons = pick.chief_reasons();
        Self {
            reference,
            number: pick.boundary.number,
            origin: &pick.origin,
            source: &pick.boundary.location.source,
            reasons: reasons.map(|why| (why, why.short_text(cwd, TEXT_CHARACTERS))).collect(),
        }
    }
}

/// A boundary in the table.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    #[serde(flatten)]
    reference: Reference<'a>,
    #[serde(flatten)]
    heading: Heading,
    leads: Vec<&'static str>,
    findable: Option<Ratio>,
    kept: [Kept; 3],
    reread_tokens: Option<u64>,
}

impl<'a> Row<'a> {
    pub fn new(boundary: &Boundary, reference: Reference<'a>, view: View) -> Self {
        Self {
            reference,
            heading: Heading::new(boundary),
            leads: boundary.lead_kinds().map(tables::short_name).collect(),
            findable: boundary.findable,
            kept: tables::columns(view.survival(boundary)).map(Kept::new),
            reread_tokens: boundary.cost.map(|cost| cost.reread_tokens),
        }
    }
}
