//! `scan`, with the sentences and cells that a terminal is given.

use std::io::{self, Write};

use super::code;
use crate::gate::Gap;
use crate::output::view::reasons::{Part, Reason};
use crate::output::view::{Commands, ERRORS, LEAD_CAVEAT, Overview, Pick, ROWS, View};
use crate::report::Report;

pub(crate) fn write(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    // It is read far from the stores, where no command would run.
    let commands = Commands { address: &|_, _| None, review: None };
    let overview = Overview::new(report, view, &commands);
    writeln!(out, "## compaudit scan\n")?;
    if overview.boundaries.is_empty() {
        writeln!(out, "{}.\n", overview.headline)?;
        for (_, sentence) in &overview.answers {
            writeln!(out, "{sentence}\n")?;
        }
    } else {
        write_answers(out, &overview)?;
        write_to_open(out, &overview)?;
        write_pooled(out, &overview)?;
        if let Some(groups) = &overview.groups {
            writeln!(out, "### By {}\n", groups.by)?;
            super::sheet(out, &groups.sheet)?;
        } else {
            let (sheet, rest) = overview.table();
            writeln!(out, "### Boundaries by {}\n", overview.order)?;
            super::sheet(out, &sheet)?;
            rest.map_or(Ok(()), |rest| writeln!(out, "{rest}\n"))?;
        }
    }
    super::findings(out, "Errors", &overview.errors(), view.limit(ERRORS))?;
    let problems: Vec<_> = report.problems.iter().map(Gap::Problem).collect();
    super::gaps(out, "Problems", &problems, view.limit(ROWS))?;
    writeln!(out, "{}", overview.versions)
}

fn write_answers(out: &mut dyn Write, overview: &Overview<'_>) -> io::Result<()> {
    writeln!(out, "{}. {}\n", overview.headline, overview.tally)?;
    for (label, sentence) in &overview.answers {
        writeln!(out, "{label}: {sentence}\n")?;
    }
    Ok(())
}

fn write_pooled(out: &mut dyn Write, overview: &Overview<'_>) -> io::Result<()> {
    if let Some(sheet) = &overview.survived {
        writeln!(out, "### What survived\n")?;
        super::sheet(out, sheet)?;
    }
    overview.not_counted.iter().try_for_each(|remark| writeln!(out, "{remark}\n"))
}

fn write_to_open(out: &mut dyn Write, overview: &Overview<'_>) -> io::Result<()> {
    if overview.to_open.iter().all(|pick| pick.reasons.is_empty()) {
        writeln!(out, "### {}\n", overview.verdict)?;
        return overview.unchecked.iter().try_for_each(|sentence| writeln!(out, "{sentence}\n"));
    }
    let reason = |reason: &Reason<'_>| {
        let level = reason.level.map(|level| format!("{level}: ")).unwrap_or_default();
        let part = |part: &Part<'_>| match part {
            Part::Words(words) => words.clone(),
            Part::Quoted(text) => code(text),
            Part::Place(location) => code(location),
        };
        level + &reason.parts.iter().map(part).collect::<String>()
    };
    let row = |Pick { session, boundary, reasons, .. }: &Pick<'_>| {
        let id = code(overview.ids.of(&session.id));
        let reasons: Vec<_> = reasons.iter().map(reason).collect();
        vec![
            format!("{} {id}, boundary {}", session.harness, boundary.number),
            reasons.join("<br>"),
        ]
    };
    let all = (&overview.to_open[..], usize::MAX);
    super::section(out, (overview.verdict, &["boundary", "why"]), all, row)?;
    if let Some((sentence, _)) = &overview.other_errors {
        writeln!(out, "{sentence}.\n")?;
    }
    if overview.names_leads() {
        writeln!(out, "{LEAD_CAVEAT}\n")?;
    }
    Ok(())
}
