//! `scan`, with the sentences and cells that a terminal is given.

use std::io::{self, Write};

use super::code;
use crate::gate::Gap;
use crate::output::cells;
use crate::output::overview::{self, Reason};
use crate::output::scan::{ERRORS, ROWS, View};
use crate::output::words::{self, ShortIds};
use crate::report::{Boundary, Report, Session};

pub(crate) fn write(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    let rows = report.boundaries_in(view.sort.unwrap_or_default(), view.cited);
    writeln!(out, "## compaudit scan\n")?;
    if rows.is_empty() {
        writeln!(out, "{}.\n", words::coverage(&report.totals))?;
    } else {
        let ids = ShortIds::new(report);
        write_answers(out, report, view)?;
        write_to_open(out, report, &ids)?;
        if let Some((groups, by)) = report.groups.as_deref().zip(view.by) {
            writeln!(out, "### By {by}\n")?;
            super::sheet(out, &crate::output::groups::sheet(groups, by, view))?;
        } else {
            let shown = view.cut(&rows, ROWS);
            writeln!(out, "### Boundaries by {}\n", view.sort.unwrap_or_default())?;
            super::sheet(out, &cells::boundaries(shown, &ids, view))?;
            cells::more_boundaries(rows.len() - shown.len())
                .map_or(Ok(()), |more| writeln!(out, "{more}\n"))?;
        }
    }
    super::findings(out, "Errors", &cells::errors(&rows), view.limit(ERRORS))?;
    let problems: Vec<_> = report.problems.iter().map(Gap::Problem).collect();
    super::gaps(out, "Problems", &problems, view.limit(ROWS))?;
    writeln!(out, "{}", words::versions(&report.versions))
}

fn write_answers(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    writeln!(out, "{}. {}\n", overview::headline(report), overview::tally(report))?;
    for (label, sentence) in overview::answers(&report.totals) {
        writeln!(out, "{label}: {sentence}\n")?;
    }
    if let Some(sheet) = cells::pooled(&report.totals, view) {
        writeln!(out, "### What survived\n")?;
        super::sheet(out, &sheet)?;
    }
    overview::not_counted(&report.totals).map_or(Ok(()), |remark| writeln!(out, "{remark}\n"))
}

fn write_to_open(out: &mut dyn Write, report: &Report, ids: &ShortIds<'_>) -> io::Result<()> {
    let chosen = report.to_open();
    let reason = |reason: &Reason<'_>| {
        let level = reason.level.map(|level| format!("{level}: ")).unwrap_or_default();
        let text = reason.text.map(|text| format!(": {}", code(text))).unwrap_or_default();
        format!(
            "{level}{}{text} at {}{}",
            reason.sentence,
            code(reason.location),
            reason.and_more()
        )
    };
    let row = |&(session, boundary): &(&Session, &Boundary)| {
        let id = code(ids.of(&session.id));
        let reasons: Vec<_> = overview::reasons(boundary).iter().map(reason).collect();
        vec![
            format!("{} {id}, boundary {}", session.harness, boundary.number),
            reasons.join("<br>"),
        ]
    };
    super::section(out, ("Open first", &["boundary", "why"]), (&chosen, usize::MAX), row)?;
    if chosen.iter().any(|(_, boundary)| !boundary.leads.is_empty()) {
        writeln!(out, "{}\n", overview::LEAD_CAVEAT)?;
    }
    Ok(())
}
