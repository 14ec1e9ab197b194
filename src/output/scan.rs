//! `scan` in a terminal: what the compactions came to, the few to open, and a table if one is wanted.

use std::io::{self, Write};

use super::places::Places;
use super::style::{
    COMMAND, FAINT, HEADING, NO_BREAK, hanging, heading, of_level, paint, paragraph,
};
use super::table::write_sheet;
use super::view::sentences::Reason;
use super::view::{ERRORS, LEAD_CAVEAT, List, Overview, View};
use super::words;
use crate::inert;
use crate::report::{Boundary, Level, Report, Session};

/// How much of a command or a quotation a reason gives.
const TEXT_CHARACTERS: usize = 70;

/// `searched` gives the arguments with which `show` finds a session from that source again.
pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    view: View,
    searched: impl Fn(&str) -> String,
) -> io::Result<()> {
    let overview = Overview::new(report, view);
    if overview.boundaries.is_empty() {
        return writeln!(out, "{}.", overview.headline);
    }
    paragraph(out, 0, &paint(HEADING, &overview.headline))?;
    for (label, sentence) in &overview.answers {
        hanging(out, &format!("  {} ", paint(HEADING, format_args!("{label:8}"))), sentence)?;
    }
    if let Some(groups) = &overview.groups {
        heading(out, format_args!("By {}", groups.by))?;
        write_sheet(out, &groups.sheet, 0)?;
    }
    write_pooled(out, &overview)?;
    write_to_open(out, report, &overview, &|session, boundary| {
        let id = inert::line(inert::shell_word(overview.ids.of(&session.id)));
        format!("compaudit show {id} --boundary {}{}", boundary.number, searched(&session.source))
    })?;
    let has_table = view.all || view.sort.is_some() || !view.on_screen;
    if has_table && overview.groups.is_none() {
        let (sheet, rest) = overview.table();
        heading(out, format_args!("Boundaries by {}", overview.order))?;
        write_sheet(out, &sheet, 0)?;
        rest.map_or(Ok(()), |rest| writeln!(out, "{rest}"))?;
    }
    if has_table {
        write_errors(out, &overview, view)?;
    }
    writeln!(out)?;
    paragraph(out, 0, &overview.tally)?;
    let hint = if has_table { "" } else { "--all lists every boundary.  " };
    writeln!(out, "{hint}{}", paint(FAINT, &overview.versions))
}

fn write_pooled(out: &mut dyn Write, overview: &Overview<'_>) -> io::Result<()> {
    heading(out, "What survived")?;
    if let Some(sheet) = &overview.survived {
        write_sheet(out, sheet, 2)?;
    } else if overview.had_nothing_to_keep {
        writeln!(out, "  There was no path, URL or id to keep.")?;
    }
    overview.not_counted.iter().try_for_each(|remark| paragraph(out, 2, &paint(FAINT, remark)))
}

fn write_to_open(
    out: &mut dyn Write,
    report: &Report,
    overview: &Overview<'_>,
    command: &dyn Fn(&Session, &Boundary) -> String,
) -> io::Result<()> {
    if overview.to_open.is_empty() {
        heading(out, "Nothing stands out: no lead, error or warning")?;
        let first = report.boundaries_by_rank().into_iter().next();
        return first.map_or(Ok(()), |(s, b)| writeln!(out, "  {}", paint(COMMAND, command(s, b))));
    }
    let caveat = if overview.names_leads() { format!("  {LEAD_CAVEAT}") } else { String::new() };
    writeln!(out, "\n{}{}", paint(HEADING, "Open first"), paint(FAINT, caveat))?;
    for (number, pick) in (1..).zip(&overview.to_open) {
        let places = Places::within(&pick.session.source);
        for (place, told) in pick.chief_reasons().enumerate() {
            let sentence = reason(told, &places, pick.session.cwd.as_deref());
            if place == 0 {
                let origin = paint(FAINT, inert::line(format_args!("{}: ", pick.origin)));
                hanging(out, &format!("  {number}. "), &(origin + &sentence))?;
            } else {
                paragraph(out, 5, &sentence)?;
            }
        }
        writeln!(out, "     {}", paint(COMMAND, command(pick.session, pick.boundary)))?;
    }
    Ok(())
}

/// A reason as a terminal shows it, with its place and what it is about.
pub(super) fn reason(reason: &Reason<'_>, places: &Places<'_>, cwd: Option<&str>) -> String {
    let level = reason.level.map(|level| paint(of_level(level), level) + ": ").unwrap_or_default();
    let text = reason.short_text(cwd, TEXT_CHARACTERS);
    let text = text.map(|text| format!(": {}", paint(HEADING, inert::line(text))));
    let place = (places.of(reason.location) + &reason.and_more()).replace(' ', NO_BREAK);
    format!("{level}{} ({place}){}", reason.sentence, text.unwrap_or_default())
}

fn write_errors(out: &mut dyn Write, overview: &Overview<'_>, view: View) -> io::Result<()> {
    let errors = List::cut(overview.errors(), view.limit(ERRORS));
    let shown = &errors.shown;
    if !shown.is_empty() {
        heading(out, "Errors")?;
    }
    for together in
        shown.chunk_by(|a, b| (&a.2.location, a.1.number) == (&b.2.location, b.1.number))
    {
        let (session, boundary, first) = together[0];
        let id = inert::line(overview.ids.of(&session.id));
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
    errors.rest().map_or(Ok(()), |rest| writeln!(out, "  {rest}"))
}
