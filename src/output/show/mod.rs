//! `show` and `diff` in a terminal: the first boundaries in full, each opening with its story, and
//! then the rest of the session at a glance.

mod chart;
mod glance;
mod lists;
mod loaded;
mod survival;

use std::io::{self, Write};

pub(crate) use lists::{write_identifiers, write_summaries};

use super::diagnostics;
use super::places::Places;
use super::story::{self, Lines};
use super::style::{FAINT, HEADING, WIDTH, hanging, heading, paint, paragraph};
use super::view::story::Telling;
use super::view::{LEAD_CAVEAT, View, sentences};
use super::words::{self, count};
use crate::identifier::path::from_cwd;
use crate::inert;
use crate::report::{Boundary, Report, Session};

/// How many boundaries are told in full, and how many more at a glance.
pub(crate) const IN_FULL: usize = 3;
const AT_A_GLANCE: usize = 5;
const FINDINGS: usize = 6;
const WORK: usize = 8;
const ATTEMPTS: usize = 3;
const FILES: usize = 6;

/// One boundary of a session, as its sections need it.
struct Page<'a> {
    session: &'a Session,
    boundary: &'a Boundary,
    places: Places<'a>,
    view: View,
}

impl<'a> Page<'a> {
    fn new(session: &'a Session, boundary: &'a Boundary, view: View) -> Self {
        Self { session, boundary, places: Places::within(&session.source), view }
    }

    /// A path as someone in the working directory would write it.
    fn path(&self, path: &str) -> String {
        inert::line(from_cwd(path, self.session.cwd.as_deref()))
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
    if session.boundaries.is_empty() {
        writeln!(out, "\nNo boundary: nothing has been compacted.")?;
    }
    write_failed_attempts(out, report, session, view)?;
    let ranked = report.boundaries_by_rank();
    let (in_full, others) = ranked.split_at(ranked.len().min(view.limit(IN_FULL)));
    if !others.is_empty() {
        let all = count(ranked.len(), "boundary");
        let remark =
            format!("The first {IN_FULL} of {all} by rank follow; see --boundary N or --all.");
        paragraph(out, 0, &paint(FAINT, remark))?;
    }
    let page = |&(_, boundary): &(_, _)| Page::new(session, boundary, view);
    let mut owes_caveat = true;
    for page in in_full.iter().map(page) {
        write_rule(out, &format!("Boundary {}", page.boundary.number))?;
        paragraph(out, 0, &glance::facts(&page))?;
        glance::write_reasons(out, &page)?;
        if owes_caveat && !page.boundary.leads.is_empty() {
            paragraph(out, 3, &paint(FAINT, LEAD_CAVEAT))?;
            owes_caveat = false;
        }
        write_in_full(out, &page)?;
    }

    write_rule(out, "The session")?;
    chart::write(out, session.timeline.as_deref().unwrap_or_default())?;
    let mut glances: Vec<_> = others.iter().take(AT_A_GLANCE).map(page).collect();
    glances.sort_by_key(|page| page.boundary.number);
    glances.iter().try_for_each(|page| glance::write(out, page))?;
    write_provenance(out, report, session, view)
}

fn write_rule(out: &mut dyn Write, title: &str) -> io::Result<()> {
    heading(out, format_args!("{:─<WIDTH$}", format!("── {title} ")))
}

fn write_failed_attempts(
    out: &mut dyn Write,
    report: &Report,
    session: &Session,
    view: View,
) -> io::Result<()> {
    let attempts = &report.failed_attempts;
    if attempts.is_empty() {
        return Ok(());
    }
    let places = Places::within(&session.source);
    let hidden = attempts.len().saturating_sub(view.limit(ATTEMPTS));
    let listed = attempts[hidden..].iter().map(|attempt| places.of(&attempt.location));
    let sentence = format!(
        "{} to compact failed, {}at {}.",
        count(attempts.len(), "attempt"),
        if hidden > 0 { "the last " } else { "" },
        listed.collect::<Vec<_>>().join(", "),
    );
    paragraph(out, 0, &sentence)
}

/// A report on two texts, which have one boundary and no history.
pub(crate) fn write_comparison(out: &mut dyn Write, report: &Report, view: View) -> io::Result<()> {
    for (session, boundary) in report.boundaries() {
        let page = Page::new(session, boundary, view);
        paragraph(out, 0, &glance::outcome(&page))?;
        survival::write(out, &page)?;
        if view.all {
            survival::write_ages(out, &page)?;
        }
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
    if let Some(telling) = Telling::new(page.boundary, page.view) {
        story::write(out, &telling, &page.places, Lines::Wrapped)?;
    }
    write_open_work(out, page)?;
    write_findings(out, page)?;
    glance::write_losses(out, page)?;
    write_evidence(out, page.boundary)?;
    survival::write(out, page)?;
    survival::write_reasons(out, page)?;
    loaded::write_skills(out, page)?;
    loaded::write_files(out, page)?;
    if page.view.all {
        survival::write_ages(out, page)?;
        survival::write_returned(out, page)?;
        survival::write_decay(out, page)?;
    }
    Ok(())
}

fn write_evidence(out: &mut dyn Write, boundary: &Boundary) -> io::Result<()> {
    let [before, after] = [boundary.tokens_before, boundary.tokens_after]
        .map(|count| count.map_or("?".into(), words::grouped));
    let model = boundary.model.as_ref().map(|model| format!("; model {}", inert::line(model)));
    let reason = boundary.fidelity_reason.map(|reason| format!(": {reason}"));
    let sentence = format!(
        "{before} → {after} tokens{}. The windows are {}{}.",
        model.unwrap_or_default(),
        boundary.fidelity,
        reason.unwrap_or_default()
    );
    paragraph(out, 2, &paint(FAINT, sentence))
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
