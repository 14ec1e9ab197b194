//! Findings as rustc shows its own: the spelling underlined in its line, and where to look next.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;

use super::markdown;
use super::style::{BAD, FAINT, GOOD, WIDTH, paint};
use super::words::{self, count};
use crate::gate::{Checked, Verdict};
use crate::inert;
use crate::report::{Boundary, Finding, Level, Location, Resolution, Session, Subject};

/// How many candidates a diagnostic names.
const CANDIDATES: usize = 4;

/// Writes the findings at or above `least`, and then the verdict as the last line.
pub(crate) fn write(out: &mut dyn Write, checked: &Checked, least: Level) -> io::Result<()> {
    let (shown, quiet): (Vec<_>, Vec<_>) =
        checked.report.findings().partition(|(.., f)| f.level >= least);
    for (session, boundary, finding) in &shown {
        writeln!(out, "{}\n", render(finding, words::origin(session, boundary).as_deref()))?;
    }
    if let Some((.., worst)) = shown.iter().min_by_key(|(.., finding)| Reverse(finding.level)) {
        let rule = worst.rule.name();
        writeln!(out, "`compaudit explain {rule}` says what a rule means and what to do.")?;
    }
    if shown.iter().any(|(.., finding)| finding.candidates.len() < finding.last_seen.len()) {
        writeln!(out, "--reveal prints the whole ids and the text around them.")?;
    }
    if !quiet.is_empty() {
        writeln!(out, "--notes prints {}.", count(quiet.len(), "note"))?;
    }
    writeln!(out, "{}", paint(FAINT, words::versions(&checked.report.versions)))?;
    let style = if checked.gate.verdict == Verdict::Passed { GOOD } else { BAD };
    writeln!(out, "{}", paint(style, words::verdict(checked)))
}

/// One finding. `origin` says which boundary it belongs to, where that is not plain already.
pub(crate) fn render(finding: &Finding, origin: Option<&str>) -> String {
    let level = match finding.level {
        Level::Error => annotate_snippets::Level::ERROR,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Note => annotate_snippets::Level::NOTE,
    };
    let title = match finding.excerpt {
        Some(_) => finding.message.clone(),
        None => headline(finding, Quoting::Plain),
    };
    let mut group = Group::with_title(level.primary_title(title).id(finding.rule.name()));
    group = group.element(Origin::path(inert::line(&finding.location)));
    if let Some((excerpt, text)) = finding.excerpt.as_ref().zip(finding.text.as_deref()) {
        let [before, text, after] = [&*excerpt.before, text, &excerpt.after].map(inert::line);
        let span = before.len()..before.len() + text.len();
        let line = Snippet::source(before + &text + &after).line_start(excerpt.line);
        // A summary is one record, so the gutter's number is not the file's.
        let in_record = finding.location.line != Some(excerpt.line as u64);
        let label = in_record.then(|| format!("summary line {}", excerpt.line));
        group = group.element(line.annotation(AnnotationKind::Primary.span(span).label(label)));
    }
    let notes = origin.map(inert::line).into_iter().chain(notes(finding, Quoting::Plain));
    group = group.elements(notes.map(|note| annotate_snippets::Level::NOTE.message(note)));
    // The excerpt has no path of its own, for which the renderer leaves a bare `:::`.
    let rendered = Renderer::styled().term_width(WIDTH).render(&[group]);
    let says_something = |line: &&str| strip_str(line).to_string().trim() != ":::";
    rendered.lines().filter(says_something).collect::<Vec<_>>().join("\n")
}

/// How strangers' text is set off in a sentence. Either way it is inert.
#[derive(Clone, Copy, Debug)]
pub(super) enum Quoting {
    Plain,
    Markdown,
}

impl Quoting {
    fn text(self, text: impl Display) -> String {
        match self {
            Self::Plain => format!("`{}`", inert::line(text)),
            Self::Markdown => markdown::code(text),
        }
    }

    fn place(self, place: impl Display) -> String {
        match self {
            Self::Plain => inert::line(place),
            Self::Markdown => markdown::code(place),
        }
    }
}

/// All that a finding says but its rule and place, for a format that cannot underline.
pub(super) fn sentences(finding: &Finding, quoting: Quoting) -> Vec<String> {
    let revealed = finding.excerpt.as_ref().filter(|e| !e.before.is_empty() || !e.after.is_empty());
    let around = revealed.zip(finding.text.as_ref()).map(|(excerpt, text)| {
        format!("in {}", quoting.text(format_args!("{}{text}{}", excerpt.before, excerpt.after)))
    });
    let notes = notes(finding, quoting);
    [headline(finding, quoting)].into_iter().chain(around).chain(notes).collect()
}

/// Those sentences and the finding's boundary, as plain lines.
pub(super) fn plain(session: &Session, boundary: &Boundary, finding: &Finding) -> String {
    let mut lines = sentences(finding, Quoting::Plain);
    lines.extend(words::origin(session, boundary).map(inert::line));
    lines.join("\n")
}

fn headline(finding: &Finding, quoting: Quoting) -> String {
    match &finding.text {
        Some(text) => format!("{}: {}", finding.message, quoting.text(text)),
        None => finding.message.clone(),
    }
}

/// What a finding says beyond its message and place, a sentence each and already inert.
fn notes(finding: &Finding, quoting: Quoting) -> Vec<String> {
    let place = |location: &Location| match (location.line, location.row) {
        _ if location.source != finding.location.source => quoting.place(location),
        (Some(line), _) => format!("line {line}"),
        (_, Some(_)) => quoting.place(location.place().trim_start_matches(':')),
        _ => quoting.place(location),
    };
    let candidate = |(index, location)| {
        if finding.rule.subject() == Subject::Quotation {
            return format!("the assistant wrote it at {}", place(location));
        }
        let unnamed = match finding.resolution {
            Some(Resolution::Ambiguous) => "one that fits",
            Some(_) => "the whole one",
            None => "the known one",
        };
        let name =
            finding.candidates.get(index).map_or(unnamed.into(), |whole| quoting.text(whole));
        format!("{name} was last seen at {}", place(location))
    };
    let mut notes: Vec<_> =
        finding.last_seen.iter().enumerate().take(CANDIDATES).map(candidate).collect();
    notes.dedup();
    if finding.last_seen.len() > CANDIDATES {
        notes.push("more fit than are listed here".into());
    }
    notes.extend(finding.repaired.then(|| "compaudit's brief corrected it before any use".into()));
    let used_at = finding.used_at.as_ref().map(place);
    notes.extend(used_at.map(|call| format!("a later tool call used it at {call}")));
    notes
}
