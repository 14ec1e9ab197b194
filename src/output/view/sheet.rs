//! A table as data.

use serde::Serialize;

use crate::report::Level;

/// A table whose cells may have several lines.
#[derive(Serialize)]
pub(crate) struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Vec<Line>>>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Column {
    /// Its lines.
    pub heading: Vec<String>,
    /// Whether it holds figures, which are aligned to the right.
    pub is_figure: bool,
}

impl Column {
    pub fn text(heading: &[&str]) -> Self {
        Self { heading: heading.iter().map(ToString::to_string).collect(), is_figure: false }
    }

    pub fn figure(heading: &[&str]) -> Self {
        Self { is_figure: true, ..Self::text(heading) }
    }
}

/// One line of a cell.
#[derive(Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "kebab-case")]
pub(crate) enum Line {
    Plain(String),
    Faint(String),
    /// A count, and its percentage of the whole.
    Share(String, String),
    Level(Level, String),
    /// Text from a store or from the user, which is not yet inert.
    Foreign(String),
    /// A harness, and a boundary's number.
    Boundary(&'static str, usize),
}

impl Line {
    /// A cell with a remark under it.
    pub(super) fn above(text: String, remark: String) -> Vec<Self> {
        vec![Self::Plain(text), Self::Faint(remark)]
    }
}
