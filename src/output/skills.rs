//! `skills` in a terminal: the measures by group, then the uses that went wrong.

use std::io::{self, Write};

use super::style::{FAINT, HEADING, heading, paint, paragraph};
use super::table::Table;
use super::words::{self, count};
use crate::inert;
use crate::report::{Ratio, SkillMeasures, SkillsReport};

const LISTED: usize = 10;

const LEGEND: &str = "A case is one skill at one boundary, and its needles are its telling phrases. \
    Read again and used blind are out of the cases that were gone and then needed.";

pub(crate) fn write(out: &mut dyn Write, report: &SkillsReport, all: bool) -> io::Result<()> {
    let sessions = count(report.sessions, "session");
    let covered = format!("{} in {sessions}", count(report.boundaries, "boundary"));
    if report.cases.is_empty() {
        return writeln!(out, "No skill had been loaded at any of {covered}.");
    }
    let (by, graded) = (report.by.to_string(), report.totals.complying.of > 0);
    let headings = [
        &*by,
        ">cases",
        ">evicted",
        ">needles\nkept\n(CSSR)",
        ">read\nagain\n(EAR)",
        ">used\nblind\n(BHR)",
        ">needless\nreloads",
        ">uses that\ncomply",
    ];
    let mut table = Table::new(&headings[..headings.len() - usize::from(!graded)]);
    for group in &report.groups {
        let name = inert::line(group.name.as_deref().unwrap_or("unknown"));
        table.row(row(name, &group.measures, graded));
    }
    if report.groups.len() > 1 {
        table.row(row(paint(HEADING, "all"), &report.totals, graded));
    }
    table.write(out, 0)?;
    paragraph(out, 0, &paint(FAINT, LEGEND))?;
    if report.totals.unknown > 0 {
        let cases = count(report.totals.unknown, "case");
        let why = "from a format that does not store what the harness puts back";
        paragraph(out, 0, &format!("Left out of every measure: {cases} {why}."))?;
    }
    write_faults(out, report, all)?;
    let versions = words::versions(&report.versions);
    writeln!(out, "\n{}", paint(FAINT, format_args!("{covered}; {versions}")))
}

fn row(name: String, measures: &SkillMeasures, graded: bool) -> Vec<String> {
    let share = |ratio: Ratio| {
        if ratio.of == 0 {
            "-".into()
        } else {
            format!("{ratio}\n{}", paint(FAINT, words::percent(ratio)))
        }
    };
    let redundant = match measures.redundant_reloads {
        0 => "-".into(),
        reloads => {
            let tokens = words::tokens(Some(measures.redundant_tokens));
            format!("{reloads}\n{}", paint(FAINT, format_args!("{tokens} tokens")))
        }
    };
    let evicted = match measures.unknown {
        0 => measures.evicted.to_string(),
        _ => share(measures.dropped()),
    };
    let counts = [name, measures.cases.to_string(), evicted];
    let shares = [measures.cssr, measures.ear, measures.bhr].map(share);
    counts
        .into_iter()
        .chain(shares)
        .chain([redundant])
        .chain(graded.then(|| share(measures.complying)))
        .collect()
}

fn write_faults(out: &mut dyn Write, report: &SkillsReport, all: bool) -> io::Result<()> {
    let faults = report.faults();
    if !faults.is_empty() {
        heading(out, "Uses to look at")?;
    }
    let shown = if all { faults.len() } else { faults.len().min(LISTED) };
    for (case, call, blind) in &faults[..shown] {
        let listed = |verb: &str, needles: &[String]| {
            (!needles.is_empty()).then(|| format!("{verb} {}", needles.join(", ")))
        };
        let blind = blind.then(|| "used blind".to_owned());
        let wrong = [blind, listed("lacks", &call.missing), listed("has", &call.forbidden)];
        let wrong: Vec<_> = wrong.into_iter().flatten().collect();
        let (name, wrong) = (&case.skill.name, wrong.join("; "));
        let fault = format!("{name} after boundary {}: {wrong}", case.boundary);
        paragraph(out, 2, &inert::line(fault))?;
        writeln!(out, "  {}", paint(FAINT, inert::line(&call.location)))?;
    }
    if shown < faults.len() {
        writeln!(out, "  --all lists {} more.", faults.len() - shown)?;
    }
    Ok(())
}
