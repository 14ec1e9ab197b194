//! `show` and `diff` in a terminal: the session at a glance, then each boundary in full.

mod aftermath;
mod chart;
mod glance;
mod lists;
mod survival;

use std::io::{self, Write};

pub(crate) use lists::{write_identifiers, write_summaries};

use super::diagnostics;
use super::places::Places;
use super::scan::View;
use super::style::{FAINT, HEADING, WIDTH, heading, paint, paragraph};
use super::words::{self, count};
use crate::inert;
use crate::report::{Boundary, Report, Session};

/// How many boundaries are told in full, and how many at a glance.
const IN_FULL: usize = 3;
const AT_A_GLANCE: usize = 8;
const FINDINGS: usize = 6;
const FILES: usize = 6;

/// One boundary of a session, as its sections need it.
struct Page<'a> {
    boundary: &'a Boundary,
    places: Places<'a>,
    cwd: Option<&'a str>,
    view: View,
}

impl<'a> Page<'a> {
    fn new(session: &'a Session, boundary: &'a Boundary, view: View) -> Self {
        Self {
            boundary,
            places: Places::within(&session.source),
            cwd: session.cwd.as_deref(),
            view,
        }
    }

    /// A path as someone in the working directory would write it.
    fn path(&self, path: &str) -> String {
        let below = self.cwd.and_then(|cwd| path.strip_prefix(cwd)?.strip_prefix(['/', '\\']));
        inert::line(below.unwrap_or(path))
    }

    /// The first items of a ranked list, and the line that stands for the rest.
    fn cut<'l, T>(&self, items: &'l [T], usual: usize) -> (&'l [T], Option<String>) {
        let (shown, rest) = items.split_at(items.len().min(self.view.limit(usual)));
        let more = format!("--all lists {} more.", rest.len());
        (shown, (!rest.is_empty()).then(|| paint(FAINT, more)))
    }
}

/// A report on one session.
pub(crate) fn write(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    let Some(session) = report.sessions.first() else { return Ok(()) };
    let place = session.cwd.as_deref().map(|cwd| format!(" in {cwd}")).unwrap_or_default();
    let title = inert::line(format_args!("{} session {}", session.harness, session.id));
    paragraph(out, 0, &format!("{}{}", paint(HEADING, title), inert::line(place)))?;
    writeln!(out, "{}", paint(FAINT, inert::line(&session.source)))?;
    chart::write(out, session.timeline.as_deref().unwrap_or_default())?;
    if session.boundaries.is_empty() {
        writeln!(out, "\nNo boundary: nothing has been compacted.")?;
    }
    let worst = |usual: usize| {
        let mut chosen: Vec<_> = report
            .boundaries_by_rank()
            .into_iter()
            .take(view.limit(usual))
            .map(|(_, b)| b)
            .collect();
        chosen.sort_by_key(|boundary| boundary.number);
        chosen.into_iter().map(|boundary| Page::new(session, boundary, view))
    };
    worst(AT_A_GLANCE).try_for_each(|page| glance::write(out, &page))?;
    if session.boundaries.len() > view.limit(IN_FULL) {
        let all = count(session.boundaries.len(), "boundary");
        let worst =
            format!("\nThe worst {IN_FULL} of {all} follow in full; see --boundary N or --all.");
        paragraph(out, 0, &worst)?;
    }
    for page in worst(IN_FULL) {
        let title = format!("── Boundary {} ", page.boundary.number);
        heading(out, format_args!("{title:─<WIDTH$}"))?;
        write_in_full(out, &page)?;
    }
    write_provenance(out, report, session, view)
}

/// A report on two texts, which have one boundary and no history.
pub(crate) fn write_comparison(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    for (session, boundary) in report.boundaries() {
        let page = Page::new(session, boundary, view);
        paragraph(out, 0, &glance::outcome(&page))?;
        survival::write(out, &page)?;
        write_findings(out, &page)?;
        aftermath::write_files(out, &page)?;
    }
    write_versions(out, report)
}

/// The line that ends a page, so that a recount can be checked.
pub(crate) fn write_versions(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "\n{}", paint(FAINT, words::versions(&report.versions)))
}

fn write_in_full(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let boundary = page.boundary;
    let model = boundary.model.as_ref().map(|model| format!("; model {}", inert::line(model)));
    let model = model.unwrap_or_default();
    let [before, after] = [boundary.tokens_before, boundary.tokens_after]
        .map(|count| count.map_or("?".into(), words::grouped));
    let reason = boundary.fidelity_reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    let facts = format!(
        "At {}; {before} → {after} tokens{model}. The windows are {}{reason}.",
        page.places.of(&boundary.location),
        boundary.fidelity
    );
    paragraph(out, 0, &facts)?;
    survival::write(out, page)?;
    survival::write_reasons(out, page)?;
    write_findings(out, page)?;
    aftermath::write_skills(out, page)?;
    aftermath::write_files(out, page)?;
    aftermath::write(out, page)?;
    survival::write_decay(out, page)
}

fn write_findings(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let (shown, rest) = page.cut(&page.boundary.findings, FINDINGS);
    if !shown.is_empty() {
        let counts = words::findings(page.boundary.finding_counts());
        heading(out, format_args!("Findings: {counts}"))?;
    }
    for (index, finding) in shown.iter().enumerate() {
        let gap = if index > 0 { "\n" } else { "" };
        writeln!(out, "{gap}{}", diagnostics::render(finding, None))?;
    }
    rest.map_or(Ok(()), |rest| writeln!(out, "{rest}"))
}

fn write_provenance(
    out: &mut dyn Write,
    report: &Report,
    session: &Session,
    view: View,
) -> io::Result<()> {
    let title = format!("{}; SHA-256 of the sources:", words::versions(&report.versions));
    writeln!(out, "\n{}", paint(FAINT, title))?;
    let files = session.files.as_deref().unwrap_or_default();
    for file in files.iter().take(view.limit(FILES)) {
        let digest = file.sha256.as_deref().unwrap_or("unknown");
        writeln!(out, "{}", paint(FAINT, format_args!("{digest}  {}", inert::line(&file.source))))?;
    }
    match files.len().saturating_sub(view.limit(FILES)) {
        0 => Ok(()),
        more => writeln!(out, "{}", paint(FAINT, format_args!("--all lists {more} more."))),
    }
}
