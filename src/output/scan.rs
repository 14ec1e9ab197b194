//! `scan` in a terminal: a row for each boundary, the totals, the errors and what to run next.

use std::io::{self, Write};

use super::cells::{self, Line, Sheet};
use super::style::{FAINT, heading, of_level, paint, paragraph};
use super::table::Table;
use super::words::{self, ShortIds, grouped};
use crate::inert;
use crate::report::{Boundary, Counts, GroupBy, Level, Report, Session, Survival, Totals};

pub(super) const ROWS: usize = 15;
pub(super) const ERRORS: usize = 10;

/// How a scan is shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View {
    /// Count only cited identifiers.
    pub cited: bool,
    /// Cut no list short.
    pub all: bool,
    pub by: Option<GroupBy>,
}

impl View {
    /// How many of a list's items are shown, where `usual` is the limit.
    pub fn limit(self, usual: usize) -> usize {
        if self.all { usize::MAX } else { usual }
    }

    /// The items that are shown.
    pub fn cut<T>(self, items: &[T], usual: usize) -> &[T] {
        &items[..items.len().min(self.limit(usual))]
    }

    pub fn survival(self, boundary: &Boundary) -> Option<&Survival> {
        if self.cited { &boundary.survival_cited } else { &boundary.survival }.as_ref()
    }

    pub fn pooled(self, totals: &Totals) -> &Survival {
        if self.cited { &totals.survival_cited } else { &totals.survival }
    }
}

/// The three columns that the classes are shown in: paths, URLs and ids.
pub(crate) fn columns(survival: Option<&Survival>) -> [Option<Counts>; 3] {
    [
        survival.map(|s| s.class("path")),
        survival.map(|s| s.class("url")),
        survival.map(Survival::ids),
    ]
}

/// `searched` gives the arguments with which `show` finds a session from that source again.
pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    view: View,
    searched: impl Fn(&str) -> String,
) -> io::Result<()> {
    let rows = report.boundaries_by_rank();
    let ids = ShortIds::new(&report.sessions);
    match report.groups.as_deref().zip(view.by) {
        _ if rows.is_empty() => return writeln!(out, "{}.", words::coverage(&report.totals)),
        Some((groups, by)) => write_sheet(out, &cells::groups(groups, by, view), 0)?,
        None => write_boundaries(out, &rows, &ids, view)?,
    }
    write_totals(out, report, view)?;
    write_errors(out, &rows, &ids, view)?;
    let (session, boundary) = rows[0];
    let id = inert::line(inert::shell_word(ids.of(&session.id)));
    let arguments = searched(&session.source);
    writeln!(out, "\nNext: compaudit show {id} --boundary {}{arguments}", boundary.number)
}

fn write_boundaries(
    out: &mut dyn Write,
    rows: &[(&Session, &Boundary)],
    ids: &ShortIds<'_>,
    view: View,
) -> io::Result<()> {
    let shown = view.cut(rows, ROWS);
    write_sheet(out, &cells::boundaries(shown, ids, view), 0)?;
    paragraph(out, 0, &paint(FAINT, cells::legend(shown)))?;
    cells::more_boundaries(rows.len() - shown.len()).map_or(Ok(()), |more| writeln!(out, "{more}"))
}

fn write_totals(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    heading(out, words::coverage(&report.totals))?;
    if let Some(sheet) = cells::pooled(&report.totals, view) {
        write_sheet(out, &sheet, 2)?;
    }
    let mut lines = cells::totals(&report.totals, view);
    lines.push(paint(FAINT, words::versions(&report.versions)));
    lines.iter().try_for_each(|line| paragraph(out, 2, line))
}

/// A table of every fate, by class. Fates that nothing met are left out.
pub(crate) fn write_survival(
    out: &mut dyn Write,
    title: &str,
    survival: &Survival,
) -> io::Result<()> {
    write_sheet(out, &cells::survival(title, survival), 2)
}

fn write_sheet(out: &mut dyn Write, sheet: &Sheet, indent: usize) -> io::Result<()> {
    let line = |line: &Line| match line {
        Line::Plain(text) => text.clone(),
        // Colour codes around nothing would keep the line from being trimmed.
        Line::Faint(text) if text.is_empty() => String::new(),
        Line::Faint(text) => paint(FAINT, text),
        Line::Level(level, text) => paint(of_level(*level), text),
        Line::Foreign(text) => inert::line(text),
        Line::Boundary(harness, number) => format!("{harness} #{number}"),
    };
    let cell = |lines: &Vec<Line>| lines.iter().map(line).collect::<Vec<_>>().join("\n");
    let mut table = Table::new(&sheet.headings());
    sheet.rows.iter().for_each(|row| table.row(row.iter().map(cell)));
    table.write(out, indent)
}

fn write_errors(
    out: &mut dyn Write,
    rows: &[(&Session, &Boundary)],
    ids: &ShortIds<'_>,
    view: View,
) -> io::Result<()> {
    let errors = cells::errors(rows);
    let shown = view.cut(&errors, ERRORS);
    if !shown.is_empty() {
        heading(out, "Errors")?;
    }
    for together in
        shown.chunk_by(|a, b| (&a.2.location, a.1.number) == (&b.2.location, b.1.number))
    {
        let (session, boundary, first) = together[0];
        let id = inert::line(ids.of(&session.id));
        writeln!(out, "  {} {id} #{}", session.harness, boundary.number)?;
        writeln!(out, "  {}", paint(FAINT, inert::line(&first.location)))?;
        for (.., finding) in together {
            let text = finding.text.as_ref().map_or(String::new(), |own| inert::line(own) + "  ");
            let resolution = finding.resolution.map(words::resolution).unwrap_or(&finding.message);
            let used = if finding.used { "; used later" } else { "" };
            let rule = paint(of_level(Level::Error), finding.rule);
            writeln!(out, "    {rule}  {text}{resolution}{used}")?;
        }
    }
    match errors.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "  --all lists {} more.", grouped(more as u64)),
    }
}
