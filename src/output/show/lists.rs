//! The two things that `show` prints only when asked: identifiers and summaries.

use std::io::{self, Write};

use super::Page;
use crate::inert;
use crate::output::style::{BAD, GOOD, HEADING, paint};
use crate::output::table::Table;
use crate::output::view::View;
use crate::output::words::count;
use crate::report::{Fate, Kind, Mark, Report};

const IDENTIFIERS: usize = 40;

/// Each boundary's identifiers, most recently seen first.
pub(crate) fn write_identifiers(
    out: &mut dyn Write,
    report: &Report,
    view: View,
) -> io::Result<()> {
    each_page(out, report, view, |out, page| {
        let title = paint(HEADING, format_args!("Boundary {}", page.boundary.number));
        let Some(identifiers) =
            page.boundary.identifiers.as_deref().filter(|_| page.boundary.survival.is_some())
        else {
            return writeln!(out, "{title}: unknown, since the history is not on disk");
        };
        writeln!(out, "{title}: {}", count(identifiers.len(), "identifier"))?;
        let (shown, rest) = page.cut(identifiers, IDENTIFIERS);
        let mut table = Table::new(&["last seen", "fate", "class", "identifier"]);
        for id in shown {
            let carriers: Vec<_> = id.carried_by.iter().map(ToString::to_string).collect();
            let fate = match id.fate {
                Fate::Kept => format!("kept: {}", carriers.join(", ")),
                Fate::Lost if id.reached_summariser == Some(false) => "lost*".into(),
                fate => fate.to_string(),
            };
            let (class, text) = (inert::line(&id.class), inert::line(&id.text));
            table.row([page.places.of(&id.last_seen), fate, class, text]);
        }
        if !shown.is_empty() {
            table.write(out, 2)?;
        }
        if shown.iter().any(|id| id.fate == Fate::Lost && id.reached_summariser == Some(false)) {
            writeln!(out, "  * never reached the summariser")?;
        }
        rest.map_or(Ok(()), |rest| writeln!(out, "  {rest}"))
    })
}

/// Each boundary's summary, with kept and damaged identifiers in colour.
pub(crate) fn write_summaries(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    each_page(out, report, view, |out, page| {
        let title = paint(HEADING, format_args!("Boundary {}", page.boundary.number));
        let segments = page.boundary.summary.as_deref().unwrap_or_default();
        match page.boundary.kind {
            Kind::Opaque => writeln!(out, "{title}: the summary cannot be read")?,
            _ if segments.is_empty() => writeln!(out, "{title}: there is no summary")?,
            _ => writeln!(out, "{title}")?,
        }
        segments.iter().try_for_each(|segment| match (segment.mark, inert::lines(&segment.text)) {
            (Some(Mark::Kept), text) => write!(out, "{}", paint(GOOD, text)),
            (Some(Mark::Damaged), text) => write!(out, "{}", paint(BAD, text)),
            (None, text) => write!(out, "{text}"),
        })
    })
}

fn each_page(
    out: &mut dyn Write,
    report: &Report,
    view: View,
    write: impl Fn(&mut dyn Write, &Page<'_>) -> io::Result<()>,
) -> io::Result<()> {
    if report.boundaries().next().is_none() {
        return writeln!(out, "No boundary: nothing has been compacted.");
    }
    for (index, (session, boundary)) in report.boundaries().enumerate() {
        write!(out, "{}", if index > 0 { "\n" } else { "" })?;
        write(out, &Page::new(session, boundary, view))?;
    }
    Ok(())
}
