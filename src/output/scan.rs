//! `scan` in a terminal: what the compactions came to, the few to open, and a table if one is wanted.

use std::io::{self, Write};

use super::places::Places;
use super::style::{
    COMMAND, FAINT, HEADING, NO_BREAK, hanging, heading, of_level, paint, paragraph,
};
use super::table::write_sheet;
use super::view::reasons::{Part, Reason};
use super::view::{Commands, ERRORS, LEAD_CAVEAT, List, Overview, Pick, View};
use super::words;
use crate::inert;
use crate::report::{Level, Report};

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    view: View,
    commands: &Commands<'_>,
) -> io::Result<()> {
    let overview = Overview::new(report, view, commands);
    if overview.boundaries.is_empty() {
        writeln!(out, "{}.", overview.headline)?;
        return overview.answers.iter().try_for_each(|(_, sentence)| paragraph(out, 0, sentence));
    }
    paragraph(out, 0, &paint(HEADING, &overview.headline))?;
    for (label, sentence) in &overview.answers {
        hanging(out, &format!("  {} ", paint(HEADING, format_args!("{label:8}"))), sentence)?;
    }
    write_to_open(out, &overview)?;
    if let Some(groups) = &overview.groups {
        heading(out, format_args!("By {}", groups.by))?;
        write_sheet(out, &groups.sheet, 0)?;
    }
    write_pooled(out, &overview)?;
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

fn write_to_open(out: &mut dyn Write, overview: &Overview<'_>) -> io::Result<()> {
    let caveat = if overview.names_leads() { format!("  {LEAD_CAVEAT}") } else { String::new() };
    writeln!(out, "\n{}{}", paint(HEADING, overview.verdict), paint(FAINT, caveat))?;
    overview.unchecked.iter().try_for_each(|sentence| paragraph(out, 2, sentence))?;
    for (number, pick) in (1..).zip(&overview.to_open) {
        let places = Places::within(&pick.session.source);
        for (place, told) in pick.chief_reasons().enumerate() {
            let sentence = reason(told, &places);
            if place == 0 {
                let origin = paint(FAINT, inert::line(format_args!("{}: ", pick.origin)));
                hanging(out, &format!("  {number}. "), &(origin + &sentence))?;
            } else {
                paragraph(out, 5, &sentence)?;
            }
        }
        write_command(out, pick)?;
    }
    if let Some((sentence, first)) = &overview.other_errors {
        paragraph(out, 2, &format!("{sentence}:"))?;
        write_command(out, first)?;
    }
    if let Some(review) = &overview.review {
        writeln!(out, "  Most harm shows only to a reader. To read what happened at each:")?;
        writeln!(out, "     {}", paint(COMMAND, inert::line(review)))?;
    }
    Ok(())
}

fn write_command(out: &mut dyn Write, pick: &Pick<'_>) -> io::Result<()> {
    match &pick.command {
        Some(command) => writeln!(out, "     {}", paint(COMMAND, inert::line(command))),
        None => writeln!(out, "     {}", inert::line(&pick.name)),
    }
}

/// A reason as a terminal shows it, with its places and what it is about.
pub(super) fn reason(reason: &Reason<'_>, places: &Places<'_>) -> String {
    let level = reason.level.map(|level| paint(of_level(level), level) + ": ").unwrap_or_default();
    let part = |part: &Part<'_>| match part {
        Part::Words(words) => inert::line(words),
        Part::Quoted(text) => format!("`{}`", paint(HEADING, inert::line(text))),
        Part::Place(location) => places.of(location).replace(' ', NO_BREAK),
    };
    level + &reason.parts.iter().map(part).collect::<String>()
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
