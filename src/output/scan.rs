//! `scan` in a terminal: a row for each boundary, the totals, the errors and what to run next.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::inert;
use super::style::{FAINT, heading, of_level, paint, paragraph};
use super::table::Table;
use super::words::{self, ShortIds, count, grouped};
use crate::report::{
    Boundary, Counts, Fidelity, Group, GroupBy, Kind, Level, Report, Session, Survival, Totals,
};

const ROWS: usize = 15;
const ERRORS: usize = 10;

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

    pub fn survival(self, boundary: &Boundary) -> Option<&Survival> {
        if self.cited { &boundary.survival_cited } else { &boundary.survival }.as_ref()
    }

    pub fn pooled(self, totals: &Totals) -> &Survival {
        if self.cited { &totals.survival_cited } else { &totals.survival }
    }

    /// By errors, then warnings, then identifiers that are gone. Prunes follow their equals.
    pub fn worst_first(self, report: &Report) -> Vec<(&Session, &Boundary)> {
        let mut rows: Vec<_> = report.boundaries().collect();
        rows.sort_by_cached_key(|(_, boundary)| {
            let (findings, counts) =
                (boundary.finding_counts(), self.survival(boundary).map(Survival::all));
            let gone = counts.map(|counts| counts.lost + counts.truncated + counts.altered);
            Reverse((findings.error, findings.warning, boundary.kind != Kind::Prune, gone))
        });
        rows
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
    let rows = view.worst_first(report);
    let ids = ShortIds::new(&report.sessions);
    match report.groups.as_deref().zip(view.by) {
        _ if rows.is_empty() => return writeln!(out, "{}.", words::coverage(&report.totals)),
        Some((groups, by)) => write_groups(out, groups, by, view)?,
        None => write_boundaries(out, &rows, &ids, view)?,
    }
    write_totals(out, report, view)?;
    write_errors(out, &rows, &ids, view)?;
    let (session, boundary) = rows[0];
    let id = inert::line(words::shell_word(ids.of(&session.id)));
    writeln!(
        out,
        "\nNext: compaudit show {id} --boundary {}{}",
        boundary.number,
        searched(&session.source)
    )
}

fn write_boundaries(
    out: &mut dyn Write,
    rows: &[(&Session, &Boundary)],
    ids: &ShortIds<'_>,
    view: View,
) -> io::Result<()> {
    let mut table = Table::new(&[
        "harness\nsession",
        "when\n(UTC)",
        "trigger\ngen.",
        ">tokens\nafter",
        ">paths\nkept",
        ">URLs\nkept",
        ">ids\nkept",
        ">files\nnamed",
        "findings",
    ]);
    let shown = &rows[..rows.len().min(view.limit(ROWS))];
    shown.iter().for_each(|(session, boundary)| table.row(row(session, boundary, ids, view)));
    table.write(out, 0)?;
    let mut legend =
        String::from("Under each count: +N more are there respelled; N↻ files were read again.");
    if shown.iter().any(|(_, boundary)| boundary.known_survival(false).is_none()) {
        legend += " ? is unknown; N+ is at least N.";
    }
    if shown.iter().any(|(_, boundary)| boundary.fidelity != Fidelity::Exact) {
        legend += " * marks windows that are not exact.";
    }
    paragraph(out, 0, &paint(FAINT, legend))?;
    match rows.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "These are the worst; --all lists {} more.", grouped(more as u64)),
    }
}

fn row(session: &Session, boundary: &Boundary, ids: &ShortIds<'_>, view: View) -> Vec<String> {
    let two = |first: String, second: String| format!("{first}\n{}", paint(FAINT, second));
    let marked = |number: usize, before: &str, after: &str| {
        if number > 0 { format!("{before}{number}{after}") } else { String::new() }
    };
    let inexact = if boundary.fidelity == Fidelity::Exact { "" } else { "*" };
    let generation = match (boundary.kind, boundary.generation) {
        (Kind::Summary, Some(generation)) => format!("gen {generation}"),
        (Kind::Summary, None) => "gen ?".into(),
        (kind, _) => kind.to_string(),
    };
    let mut cells = vec![
        format!(
            "{} #{}{inexact}\n{}",
            session.harness,
            boundary.number,
            inert::line(ids.of(&session.id))
        ),
        two(
            words::time(boundary.time, "%F"),
            boundary.time.map(|time| words::time(Some(time), "%R")).unwrap_or_default(),
        ),
        two(boundary.trigger.to_string(), generation),
        two(words::tokens(boundary.tokens_before), words::tokens(boundary.tokens_after)),
    ];
    let kept = |counts: Option<Counts>| {
        two(words::kept(counts), marked(counts.map_or(0, |c| c.respelled), "+", ""))
    };
    cells.extend(columns(view.survival(boundary)).map(kept));
    cells.push(two(
        words::named(boundary),
        marked(boundary.file_counts.map_or(0, |files| files.reread), "", "↻"),
    ));
    let levels = words::levels(boundary.finding_counts()).into_iter().take(2);
    let levels = levels.map(|(level, text)| {
        paint(of_level(level), text.replace("warnings", "warn.").replace("warning", "warn."))
    });
    cells.push(levels.collect::<Vec<_>>().join("\n"));
    cells
}

fn write_groups(out: &mut dyn Write, groups: &[Group], by: GroupBy, view: View) -> io::Result<()> {
    let name = by.to_string();
    let headings = [
        &*name,
        ">boundaries\nper session",
        ">paths\nkept",
        ">URLs\nkept",
        ">ids\nkept",
        ">auto fired at\n(range)",
    ];
    let mut table = Table::new(&headings);
    for group in groups {
        let two = |first: String, second: String| format!("{first}\n{}", paint(FAINT, second));
        let survival = Some(view.pooled(&group.totals)).filter(|_| group.totals.pooled() > 0);
        let kept = |counts: Option<Counts>| {
            two(
                words::kept(counts),
                counts.map(|c| words::percent(c.survival())).unwrap_or_default(),
            )
        };
        let auto = group.auto_tokens.map_or("-".into(), |spread| {
            let [min, median, max] =
                [spread.min, spread.median, spread.max].map(|count| words::tokens(Some(count)));
            two(median, format!("{min}-{max}"))
        });
        let name = inert::line(group.name.as_deref().unwrap_or("unknown"));
        let boundaries = two(
            grouped(group.totals.boundaries as u64),
            format!("{:.1}", group.boundaries_per_session),
        );
        table.row([name, boundaries].into_iter().chain(columns(survival).map(kept)).chain([auto]));
    }
    table.write(out, 0)
}

fn write_totals(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    let totals = &report.totals;
    heading(out, words::coverage(totals))?;
    let survival = view.pooled(totals);
    if !survival.classes().is_empty() {
        write_survival(out, if view.cited { "cited" } else { "class" }, survival)?;
    }
    let files = totals.files;
    let mut lines = Vec::from_iter(words::left_out(totals, view.cited));
    if files.touched > 0 {
        let (named, bare) = (files.named, files.named_without_contents);
        let reread = format!(
            "{} read again ({} tokens)",
            files.reread,
            words::tokens(Some(files.reread_tokens))
        );
        lines.push(format!(
            "Files: {named} of {} still named, {bare} without their contents; {reread}.",
            files.touched
        ));
    }
    if totals.skills.cases > 0 {
        let (skills, blind) = (totals.skills, totals.skills.bhr.count);
        lines.push(format!(
            "Skills: evicted at {} of {}; used blind at {blind}.",
            skills.evicted,
            count(skills.cases, "crossing")
        ));
    }
    lines.push(format!("Findings: {}.", words::findings(totals.findings)));
    lines.push(paint(
        FAINT,
        format!(
            "compaudit {}, extractor {}",
            report.versions.tool_version, report.versions.extractor
        ),
    ));
    lines.iter().try_for_each(|line| paragraph(out, 2, line))
}

/// A table of every fate, by class. Fates that nothing met are left out.
pub(crate) fn write_survival(
    out: &mut dyn Write,
    title: &str,
    survival: &Survival,
) -> io::Result<()> {
    type Column = (&'static str, fn(Counts) -> usize);
    let fates: [Column; 5] = [
        (">respelled", |counts| counts.respelled),
        (">truncated", |counts| counts.truncated),
        (">altered", |counts| counts.altered),
        (">unknown", |counts| counts.unknown),
        (">lost", |counts| counts.lost),
    ];
    let met: Vec<_> = fates.into_iter().filter(|(_, of)| of(survival.all()) > 0).collect();
    let headings: Vec<_> = [title, ">before", ">kept", ">"]
        .into_iter()
        .chain(met.iter().map(|&(name, _)| name))
        .collect();
    let mut table = Table::new(&headings);
    for (class, counts) in survival.classes() {
        let number = |number: usize| grouped(number as u64);
        let percent =
            if counts.unknown > 0 { String::new() } else { words::percent(counts.survival()) };
        let known = [inert::line(class), number(counts.before), number(counts.kept), percent];
        table.row(known.into_iter().chain(met.iter().map(|(_, of)| number(of(counts)))));
    }
    table.write(out, 2)
}

fn write_errors(
    out: &mut dyn Write,
    rows: &[(&Session, &Boundary)],
    ids: &ShortIds<'_>,
    view: View,
) -> io::Result<()> {
    let findings =
        rows.iter().flat_map(|&(s, b)| b.findings.iter().map(move |finding| (s, b, finding)));
    let errors: Vec<_> = findings.filter(|(.., finding)| finding.level == Level::Error).collect();
    let shown = &errors[..errors.len().min(view.limit(ERRORS))];
    if !shown.is_empty() {
        heading(out, "Errors")?;
    }
    for together in
        shown.chunk_by(|a, b| (&a.2.location, a.1.number) == (&b.2.location, b.1.number))
    {
        let (session, boundary, first) = together[0];
        writeln!(
            out,
            "  {} {} #{}",
            session.harness,
            inert::line(ids.of(&session.id)),
            boundary.number
        )?;
        writeln!(out, "  {}", paint(FAINT, inert::line(&first.location)))?;
        for (.., finding) in together {
            let text = finding
                .text
                .as_deref()
                .map(|text| format!("{}  ", inert::line(text)))
                .unwrap_or_default();
            let resolution = finding.resolution.map(words::resolution).unwrap_or(&finding.message);
            let used = if finding.used { "; used later" } else { "" };
            writeln!(
                out,
                "    {}  {text}{resolution}{used}",
                paint(of_level(Level::Error), finding.rule)
            )?;
        }
    }
    match errors.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "  --all lists {} more.", grouped(more as u64)),
    }
}
