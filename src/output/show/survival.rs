//! What a boundary kept, why the rest went, and what later boundaries left of it.

use std::io::{self, Write};

use super::Page;
use crate::inert;
use crate::output::style::{FAINT, heading, paint, paragraph};
use crate::output::table::{Table, write_sheet};
use crate::output::view::tables;
use crate::output::words::{self, count, grouped};
use crate::report::{DecayCounts, Kind, Ratio};

const BAR: usize = 20;

pub(super) fn write(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let boundary = page.boundary;
    let Some(all) = boundary.survival.as_ref().filter(|all| all.all().before > 0) else {
        return Ok(());
    };
    heading(out, "Survival")?;
    write_sheet(out, &tables::survival("all", all), 2)?;
    match boundary.survival_cited.as_ref().filter(|cited| *cited != all) {
        Some(cited) if cited.all().before > 0 => {
            write_sheet(out, &tables::survival("cited", cited), 2)?
        }
        Some(_) => {
            paragraph(out, 2, "None was cited: only tool output and injected text had them.")?
        }
        None => paragraph(out, 2, "All were cited.")?,
    }
    let carriers: Vec<_> =
        boundary.carried_by.iter().map(|(carrier, kept)| format!("{carrier} {kept}")).collect();
    if !carriers.is_empty() {
        paragraph(out, 2, &format!("Carried by: {}.", carriers.join(", ")))?;
    }
    Ok(())
}

pub(super) fn write_ages(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let Some(quarters) = page.boundary.survival_by_age else { return Ok(()) };
    if quarters.iter().all(|kept| kept.of == 0) {
        return Ok(());
    }
    heading(out, "Survival by age")?;
    let mut table = Table::new(&["last seen in", ">kept", ">", ""]);
    for (name, kept) in
        ["oldest quarter", "second", "third", "newest quarter"].into_iter().zip(quarters)
    {
        table.row([name.into(), kept.to_string(), words::percent(kept), bar(kept)]);
    }
    table.write(out, 2)
}

pub(super) fn write_returned(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let returned = &page.boundary.aftermath.returned;
    if returned.is_empty() {
        return Ok(());
    }
    heading(out, "Dropped, and later back in use")?;
    let mut table = Table::new(&["first used", "identifier"]);
    for quote in returned {
        table.row([page.places.of(&quote.location), page.path(&quote.text)]);
    }
    table.write(out, 2)
}

pub(super) fn write_reasons(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let boundary = page.boundary;
    heading(out, "Why")?;
    let lost = boundary.survival.as_ref().map_or(0, |survival| survival.all().lost);
    let never = boundary.never_reached_summariser.filter(|&never| never > 0);
    if let Some((never, limit)) = never.zip(boundary.summariser_limit) {
        let (lost, limit) = (count(lost, "lost identifier"), grouped(limit as u64));
        let sentence = format!(
            "{never} of {lost} never reached the summariser, which sees only the first {limit} characters of a tool result."
        );
        paragraph(out, 2, &sentence)?;
    }
    let cause = match boundary.kind {
        Kind::Prune => Some("The harness cleared old tool output; no model chose what to keep."),
        Kind::Reset if boundary.sliding => Some("A sliding window dropped the oldest turns."),
        Kind::Reset => Some("The history was dropped with no summary."),
        Kind::Opaque => {
            Some("The summary cannot be read, so whatever is not outside it is unknown, not lost.")
        }
        Kind::Summary => None,
    };
    cause.map_or(Ok(()), |cause| paragraph(out, 2, cause))?;
    let told = match boundary.pointer.as_ref().map(inert::line) {
        Some(pointer) => format!("The agent was told where the old text is: {pointer}"),
        None => "The agent was not told where to find the old text.".into(),
    };
    paragraph(out, 2, &told)
}

pub(super) fn write_decay(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let steps = page.boundary.decay.as_deref().unwrap_or_default();
    let [first, _, ..] = steps else { return Ok(()) };
    if first.all.before == 0 {
        return Ok(());
    }
    heading(out, format_args!("Decay of this window's {}", count(first.all.before, "identifier")))?;
    let columns: Vec<_> = steps.iter().map(|step| format!(">after #{}", step.boundary)).collect();
    let headings: Vec<_> =
        ["survivors", ">before"].into_iter().chain(columns.iter().map(String::as_str)).collect();
    let mut table = Table::new(&headings);
    let cell = |counts: &DecayCounts| {
        let unknown = if counts.unknown > 0 { "+" } else { "" };
        let reacquired = if counts.reacquired > 0 {
            paint(FAINT, format_args!("({}) ", counts.reacquired))
        } else {
            String::new()
        };
        format!("{reacquired}{}{unknown}", counts.survivors)
    };
    for (class, counts) in &first.classes {
        let later = steps.iter().map(|step| step.classes.get(class).map(cell).unwrap_or_default());
        table.row([inert::line(class), counts.before.to_string()].into_iter().chain(later));
    }
    table.write(out, 2)?;
    writeln!(out)?;
    let mut chart = Table::new(&["all classes", ">", ">", ""]);
    for step in steps {
        let left = Ratio { count: step.all.survivors, of: step.all.before };
        let percent = if step.all.unknown > 0 { "or more".into() } else { words::percent(left) };
        chart.row([format!("after #{}", step.boundary), left.to_string(), percent, bar(left)]);
    }
    chart.write(out, 2)?;
    if steps.iter().any(|step| step.all.reacquired > 0) {
        let key = "(N) were lost and later met again: reacquired, not survivors.";
        paragraph(out, 2, &paint(FAINT, key))?;
    }
    Ok(())
}

fn bar(ratio: Ratio) -> String {
    let filled =
        if ratio.of == 0 { return String::new() } else { (ratio.count * BAR).div_ceil(ratio.of) };
    format!("{}{}", "█".repeat(filled), paint(FAINT, "░".repeat(BAR - filled)))
}
