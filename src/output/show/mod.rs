//! `show` and `diff` in a terminal: the session at a glance, then each boundary in full.

mod chart;
mod followed;
mod glance;
mod lists;
mod loaded;
mod survival;

use std::io::{self, Write};

pub(crate) use lists::{write_identifiers, write_summaries};

use super::diagnostics;
use super::places::Places;
use super::style::{FAINT, HEADING, WIDTH, hanging, heading, paint, paragraph};
use super::view::{LEAD_CAVEAT, View, sentences};
use super::words::{self, count};
use crate::identifier::path::from_cwd;
use crate::inert;
use crate::report::{Boundary, Report, Session};

/// How many boundaries are told in full, and how many at a glance.
const IN_FULL: usize = 3;
pub(crate) const AT_A_GLANCE: usize = 8;
const FINDINGS: usize = 6;
const WORK: usize = 8;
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
        inert::line(from_cwd(path, self.cwd))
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
    let version = session.version.as_deref().map(|own| format!(" {own}")).unwrap_or_default();
    let title = inert::line(format_args!("{}{version} session {}", session.harness, session.id));
    paragraph(out, 0, &format!("{}{}", paint(HEADING, title), inert::line(place)))?;
    writeln!(out, "{}", paint(FAINT, inert::line(&session.source)))?;
    chart::write(out, session.timeline.as_deref().unwrap_or_default())?;
    if session.boundaries.is_empty() {
        writeln!(out, "\nNo boundary: nothing has been compacted.")?;
    }
    let ranked = report.boundaries_by_rank();
    let page = |&(_, boundary): &(_, _)| Page::new(session, boundary, view);
    let mut glances: Vec<_> = view.cut(&ranked, AT_A_GLANCE).iter().map(page).collect();
    glances.sort_by_key(|page| page.boundary.number);
    glances.iter().try_for_each(|page| glance::write(out, page))?;
    let mut remarks = Vec::new();
    if ranked.iter().any(|(_, boundary)| !boundary.leads.is_empty()) {
        remarks.push(LEAD_CAVEAT.to_owned());
    }
    if ranked.len() > view.limit(IN_FULL) {
        let all = count(ranked.len(), "boundary");
        remarks.push(format!(
            "The first {IN_FULL} of {all} by rank follow; see --boundary N or --all."
        ));
    }
    if !remarks.is_empty() {
        paragraph(out, 0, &format!("\n{}", paint(FAINT, remarks.join(" "))))?;
    }
    for page in view.cut(&ranked, IN_FULL).iter().map(page) {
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
        loaded::write_files(out, &page)?;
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
    followed::write(out, page)?;
    write_open_work(out, page)?;
    write_findings(out, page)?;
    survival::write(out, page)?;
    survival::write_reasons(out, page)?;
    loaded::write_skills(out, page)?;
    loaded::write_files(out, page)?;
    survival::write_decay(out, page)
}

fn write_open_work(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let (shown, rest) = page.cut(page.boundary.open_work.as_deref().unwrap_or_default(), WORK);
    if !shown.is_empty() {
        heading(out, "Open work")?;
    }
    for (label, text) in shown.iter().map(sentences::work) {
        hanging(out, "  - ", &inert::line(format_args!("{label}: {text}")))?;
    }
    rest.map_or(Ok(()), |rest| writeln!(out, "  {rest}"))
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
