//! Plain aligned tables.

use std::io::{self, Write};

use comfy_table::{CellAlignment, presets};

use super::style::{FAINT, WIDTH, of_level, paint};
use super::view::{Column, Line, Sheet};
use crate::inert;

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
        let column = |heading: &&str| match heading.strip_prefix('>') {
            Some(heading) => Column::figure(&Vec::from_iter(heading.lines())),
            None => Column::text(&Vec::from_iter(heading.lines())),
        };
        Self::with(&Vec::from_iter(headings.iter().map(column)))
    }

    fn with(columns: &[Column]) -> Self {
        let heading = |column: &Column| {
            column.heading.iter().map(|line| paint(FAINT, line)).collect::<Vec<_>>().join("\n")
        };
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING)
            .force_no_tty()
            .add_row(columns.iter().map(heading).collect::<Vec<_>>());
        Self { table, right: columns.iter().map(|column| column.is_figure).collect() }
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

pub(super) fn write_sheet(out: &mut dyn Write, sheet: &Sheet, indent: usize) -> io::Result<()> {
    let line = |line: &Line| match line {
        Line::Plain(text) => text.clone(),
        Line::Faint(text) => paint(FAINT, text),
        Line::Share(count, percent) => format!("{count} {percent:>4}"),
        Line::Level(level, text) => paint(of_level(*level), text),
        Line::Foreign(text) => inert::line(text),
        Line::Boundary(harness, number) => format!("{harness} #{number}"),
    };
    let cell = |lines: &Vec<Line>| lines.iter().map(line).collect::<Vec<_>>().join("\n");
    let mut table = Table::with(&sheet.columns);
    sheet.rows.iter().for_each(|row| table.row(row.iter().map(cell)));
    table.write(out, indent)
}
