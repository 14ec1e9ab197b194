//! What a report says to a person, apart from how a terminal, Markdown or the page draws it.
//!
//! The sentences, the tables and the choice of what to show are made here, once. Text from a store is
//! not yet inert: each format escapes it in its own way.

mod commands;
pub(super) mod cost;
mod groups;
mod list;
pub(super) mod outlook;
mod overview;
pub(super) mod reasons;
pub(super) mod runs;
pub(super) mod sentences;
mod sheet;
pub(super) mod story;
pub(super) mod tables;

pub(crate) use commands::{Address, Commands};
pub(super) use list::List;
pub(super) use overview::{Overview, Pick};
pub(crate) use sentences::LEAD_CAVEAT;
pub(super) use sheet::{Column, Line, Sheet};
pub(crate) use tables::short_name;

use crate::report::{Boundary, Order, Property, Survival, Totals};

/// How many boundaries a table in a terminal or in Markdown lists.
pub(crate) const ROWS: usize = 15;
/// How many errors they list.
pub(super) const ERRORS: usize = 10;

/// How a report is shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View {
    /// Count only cited identifiers.
    pub cited: bool,
    /// Cut no list short.
    pub all: bool,
    pub by: Option<Property>,
    pub sort: Option<Order>,
    /// Whether a person is reading it as it is printed, and so needs no table.
    pub on_screen: bool,
}

impl View {
    /// How many of a list's items are shown, where `usual` is the limit.
    pub fn limit(self, usual: usize) -> usize {
        if self.all { usize::MAX } else { usual }
    }

    pub fn survival(self, boundary: &Boundary) -> Option<&Survival> {
        if self.cited { &boundary.survival_cited } else { &boundary.survival }.as_ref()
    }

    pub fn pooled(self, totals: &Totals) -> &Survival {
        if self.cited { &totals.survival_cited } else { &totals.survival }
    }
}
