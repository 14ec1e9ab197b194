//! GitHub-flavoured Markdown, for a job summary or a comment.
//!
//! Strangers' text is only ever written in a code span, where no link, tag, mention or issue
//! reference is live. Backslash escapes would not stop the last two.

pub(crate) mod check;
pub(crate) mod scan;

use std::fmt::Display;
use std::io::{self, Write};

use super::diagnostics::{self, Quoting};
use super::view::{Column, Line, Sheet};
use super::words::{self, grouped};
use crate::gate::Gap;
use crate::inert;
use crate::report::{Boundary, Finding, Session};

/// The text as a code span that it cannot end.
pub(super) fn code(text: impl Display) -> String {
    // Renderers disagree on whether `\\|` ends a table cell, so no bar is left at all.
    let text = inert::line(text).replace('|', r"\u{7c}");
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let space = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// Writes a table and a blank line.
fn table(
    out: &mut dyn Write,
    columns: &[Column],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    let name = |column: &Column| column.heading.join("<br>");
    let rule = |column: &Column| if column.is_figure { "--:" } else { "---" }.to_owned();
    let head: [Vec<_>; 2] =
        [columns.iter().map(name).collect(), columns.iter().map(rule).collect()];
    for cells in head.into_iter().chain(rows) {
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    writeln!(out)
}

fn sheet(out: &mut dyn Write, sheet: &Sheet) -> io::Result<()> {
    let line = |line: &Line| match line {
        Line::Plain(text) | Line::Faint(text) | Line::Level(_, text) => text.clone(),
        Line::Share(count, percent) => format!("{count} {percent:>4}"),
        Line::Foreign(text) => code(text),
        // `#1` would link to an issue.
        Line::Boundary(harness, number) => format!("{harness}, boundary {number}"),
    };
    let cell = |lines: &Vec<Line>| {
        let lines = lines.iter().map(line).filter(|text| !text.is_empty());
        lines.collect::<Vec<_>>().join("<br>")
    };
    table(out, &sheet.columns, sheet.rows.iter().map(|row| row.iter().map(cell).collect()))
}

/// Writes a heading and a table of at most `limit` items, unless there are none.
fn section<T>(
    out: &mut dyn Write,
    (title, headings): (&str, &[&str]),
    (items, limit): (&[T], usize),
    row: impl Fn(&T) -> Vec<String>,
) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "### {title}\n")?;
    let columns: Vec<_> = headings.iter().map(|heading| Column::text(&[heading])).collect();
    table(out, &columns, items.iter().take(limit).map(row))?;
    match items.len().saturating_sub(limit) {
        0 => Ok(()),
        more => writeln!(out, "And {} more, which `--format json` lists.\n", grouped(more as u64)),
    }
}

fn findings(
    out: &mut dyn Write,
    title: &str,
    findings: &[(&Session, &Boundary, &Finding)],
    limit: usize,
) -> io::Result<()> {
    let headings = ["level", "rule", "finding", "where"];
    section(out, (title, &headings), (findings, limit), |&(session, boundary, finding)| {
        let origin = words::origin(session, boundary).map(code);
        let place: Vec<_> = [code(&finding.location)].into_iter().chain(origin).collect();
        let said = diagnostics::sentences(finding, Quoting::Markdown);
        vec![finding.level.to_string(), code(finding.rule), said.join("<br>"), place.join("<br>")]
    })
}

fn gaps(out: &mut dyn Write, title: &str, gaps: &[Gap<'_>], limit: usize) -> io::Result<()> {
    section(out, (title, &["level", "what", "cause", "where"]), (gaps, limit), |&gap| {
        let place = gap.location().map(code).unwrap_or_default();
        vec![gap.level().to_string(), code(gap.name()), code(words::cause(gap)), place]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_span_outlasts_its_text() {
        assert_eq!(code("a_b"), "`a_b`");
        assert_eq!(code("``a` |\nb"), r"``` ``a` \u{7c} b ```");
        assert_eq!(code(""), "`  `");
    }
}
