//! Plain aligned tables.

use std::io::{self, Write};

use comfy_table::{CellAlignment, presets};

use super::style::{FAINT, WIDTH, paint};

/// A table that is too wide by more than this has a long path in it, and will wrap anyway.
const OVERHANG: usize = 3;

/// A table without borders. A cell may have several lines.
pub(crate) struct Table {
    table: comfy_table::Table,
    right: Vec<bool>,
}

impl Table {
    /// A heading that starts with `>` marks a column that is aligned to the right.
    pub fn new(headings: &[&str]) -> Self {
        let faint = |heading: &&str| {
            let lines = heading.trim_start_matches('>').lines().map(|line| paint(FAINT, line));
            lines.collect::<Vec<_>>().join("\n")
        };
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING)
            .force_no_tty()
            .add_row(headings.iter().map(faint).collect::<Vec<_>>());
        Self { table, right: headings.iter().map(|heading| heading.starts_with('>')).collect() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.table.add_row(Vec::from_iter(cells));
    }

    /// Columns stand two spaces apart, or one where only that makes the table fit.
    pub fn write(mut self, out: &mut dyn Write, indent: usize) -> io::Result<()> {
        let widths = self.table.column_max_content_widths();
        let width = |gap: usize| {
            indent + widths.iter().map(|&own| usize::from(own) + gap).sum::<usize>() - gap
        };
        let roomy = width(2) <= WIDTH || width(1) > WIDTH + OVERHANG;
        for (column, &right) in self.table.column_iter_mut().zip(&self.right) {
            column.set_padding((0, if roomy { 2 } else { 1 }));
            column.set_cell_alignment(if right {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        self.table.lines().try_for_each(|line| writeln!(out, "{:indent$}{}", "", line.trim_end()))
    }
}
