//! `scan` in a terminal: what the compactions came to, the few to open, and a table if one is wanted.

use std::io::{self, Write};

use super::cells::{self, Line, Sheet};
use super::overview::{self, Reason};
use super::places::Places;
use super::style::{
    COMMAND, FAINT, HEADING, NO_BREAK, hanging, heading, of_level, paint, paragraph,
};
use super::table::Table;
use super::words::{self, ShortIds, grouped};
use crate::identifier::path::from_cwd;
use crate::inert;
use crate::report::{Boundary, Counts, GroupBy, Level, Order, Report, Session, Survival, Totals};

pub(crate) const ROWS: usize = 15;
pub(super) const ERRORS: usize = 10;
/// How much of a command or a quotation a reason gives.
const TEXT_CHARACTERS: usize = 70;

/// How a scan is shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View {
    /// Count only cited identifiers.
    pub cited: bool,
    /// Cut no list short.
    pub all: bool,
    pub by: Option<GroupBy>,
    pub sort: Option<Order>,
    /// Whether a person is reading it as it is printed, and so needs no table.
    pub on_screen: bool,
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
    let rows = report.boundaries_in(view.sort.unwrap_or_default(), view.cited);
    if rows.is_empty() {
        return writeln!(out, "{}.", words::coverage(&report.totals));
    }
    let ids = ShortIds::new(report);
    paragraph(out, 0, &paint(HEADING, overview::headline(report)))?;
    for (label, sentence) in overview::answers(&report.totals) {
        hanging(out, &format!("  {} ", paint(HEADING, format_args!("{label:8}"))), &sentence)?;
    }
    let groups = report.groups.as_deref().zip(view.by);
    if let Some((groups, by)) = groups {
        heading(out, format_args!("By {by}"))?;
        write_sheet(out, &super::groups::sheet(groups, by, view), 0)?;
    }
    write_pooled(out, &report.totals, view)?;
    write_to_open(out, report, &|session, boundary| {
        let id = inert::line(inert::shell_word(ids.of(&session.id)));
        format!("compaudit show {id} --boundary {}{}", boundary.number, searched(&session.source))
    })?;
    let has_table = view.all || view.sort.is_some() || !view.on_screen;
    if has_table && groups.is_none() {
        let shown = view.cut(&rows, ROWS);
        heading(out, format_args!("Boundaries by {}", view.sort.unwrap_or_default()))?;
        write_sheet(out, &cells::boundaries(shown, &ids, view), 0)?;
        cells::more_boundaries(rows.len() - shown.len())
            .map_or(Ok(()), |more| writeln!(out, "{more}"))?;
    }
    if has_table {
        write_errors(out, &rows, &ids, view)?;
    }
    writeln!(out)?;
    paragraph(out, 0, &overview::tally(report))?;
    let hint = if has_table { "" } else { "--all lists every boundary.  " };
    writeln!(out, "{hint}{}", paint(FAINT, words::versions(&report.versions)))
}

fn write_pooled(out: &mut dyn Write, totals: &Totals, view: View) -> io::Result<()> {
    heading(out, "What survived")?;
    match cells::pooled(totals, view) {
        Some(sheet) => write_sheet(out, &sheet, 2)?,
        None if totals.pooled() > 0 => writeln!(out, "  There was no path, URL or id to keep.")?,
        None => {}
    }
    overview::not_counted(totals).map_or(Ok(()), |remark| paragraph(out, 2, &paint(FAINT, remark)))
}

fn write_to_open(
    out: &mut dyn Write,
    report: &Report,
    command: &dyn Fn(&Session, &Boundary) -> String,
) -> io::Result<()> {
    let chosen = report.to_open();
    if chosen.is_empty() {
        heading(out, "Nothing stands out: no lead, error or warning")?;
        let first = report.boundaries_by_rank().into_iter().next();
        return first.map_or(Ok(()), |(s, b)| writeln!(out, "  {}", paint(COMMAND, command(s, b))));
    }
    let has_leads = chosen.iter().any(|(_, boundary)| !boundary.leads.is_empty());
    let caveat = if has_leads { format!("  {}", overview::LEAD_CAVEAT) } else { String::new() };
    writeln!(out, "\n{}{}", paint(HEADING, "Open first"), paint(FAINT, caveat))?;
    for (number, (session, boundary)) in (1..).zip(chosen) {
        let (places, cwd) = (Places::within(&session.source), session.cwd.as_deref());
        let reasons = overview::reasons(boundary);
        // The strongest lead, and the finding.
        let told = reasons.iter().enumerate().filter(|(at, own)| *at == 0 || own.level.is_some());
        for (place, own) in told {
            let (marker, origin) = match place {
                0 => (format!("  {number}. "), overview::origin(session, boundary) + ": "),
                _ => (" ".repeat(5), String::new()),
            };
            let origin = paint(FAINT, inert::line(origin));
            hanging(out, &marker, &format!("{origin}{}", reason(own, &places, cwd)))?;
        }
        writeln!(out, "     {}", paint(COMMAND, command(session, boundary)))?;
    }
    Ok(())
}

/// A reason as a terminal shows it, with its place and what it is about.
pub(super) fn reason(reason: &Reason<'_>, places: &Places<'_>, cwd: Option<&str>) -> String {
    let level = reason.level.map(|level| paint(of_level(level), level) + ": ").unwrap_or_default();
    let text = reason.text.map(|text| overview::shortened(from_cwd(text, cwd), TEXT_CHARACTERS));
    let text = text.map(|text| format!(": {}", paint(HEADING, inert::line(text))));
    let place = (places.of(reason.location) + &reason.and_more()).replace(' ', NO_BREAK);
    format!("{level}{} ({place}){}", reason.sentence, text.unwrap_or_default())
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
