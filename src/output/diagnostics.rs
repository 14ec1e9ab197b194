//! Findings as rustc shows its own: the spelling underlined in its line, and where to look next.

use std::collections::BTreeSet;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};

use super::inert;
use super::style::{BAD, GOOD, WIDTH, paint};
use super::words::{self, count};
use crate::gate::{Checked, Verdict};
use crate::report::{Finding, Level, Location, Resolution};

/// How many candidates a diagnostic names.
const CANDIDATES: usize = 4;

/// Writes the findings at or above `least`, and then the verdict as the last line.
pub(crate) fn write(out: &mut dyn Write, checked: &Checked, least: Level) -> io::Result<()> {
    let (shown, quiet): (Vec<_>, Vec<_>) =
        checked.report.findings().partition(|(.., f)| f.level >= least);
    for (session, boundary, finding) in &shown {
        let is_text = session.harness == compaudit_parsers::messages::HARNESS.name();
        let origin =
            format!("{} session {}, boundary {}", session.harness, session.id, boundary.number);
        writeln!(out, "{}\n", render(finding, Some(&*origin).filter(|_| !is_text)))?;
    }
    let rules: BTreeSet<_> = shown.iter().map(|(.., finding)| finding.rule.name()).collect();
    if let Some(rule) = rules.last() {
        writeln!(out, "`compaudit explain {rule}` says what a rule means and what to do.")?;
    }
    if shown.iter().any(|(.., finding)| finding.candidates.len() < finding.last_seen.len()) {
        writeln!(out, "--reveal prints the whole ids and the text around them.")?;
    }
    if !quiet.is_empty() {
        writeln!(out, "--notes prints {}.", count(quiet.len(), "note"))?;
    }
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
    let title = match finding.text.as_deref().filter(|_| finding.excerpt.is_none()) {
        Some(text) => format!("{}: `{}`", finding.message, inert::line(text)),
        None => finding.message.clone(),
    };
    let mut group = Group::with_title(level.primary_title(title).id(finding.rule.name()));
    group = group.element(Origin::path(inert::line(&finding.location)));
    if let Some((excerpt, text)) = finding.excerpt.as_ref().zip(finding.text.as_deref()) {
        let [before, text, after] = [&*excerpt.before, text, &excerpt.after].map(inert::line);
        let span = before.len()..before.len() + text.len();
        let line = Snippet::source(before + &text + &after).line_start(excerpt.line);
        group = group.element(line.annotation(AnnotationKind::Primary.span(span)));
    }
    let notes = origin.map(inert::line).into_iter().chain(notes(finding));
    group = group.elements(notes.map(|note| annotate_snippets::Level::NOTE.message(note)));
    Renderer::styled().term_width(WIDTH).render(&[group])
}

/// What a finding says beyond its message and place, a sentence each and already inert.
pub(crate) fn notes(finding: &Finding) -> Vec<String> {
    let place = |location: &Location| match location
        .line
        .filter(|_| location.source == finding.location.source)
    {
        Some(line) => format!("line {line}"),
        None if location.source == finding.location.source && location.row.is_some() => {
            location.place()[1..].to_owned()
        }
        None => inert::line(location),
    };
    let candidate = |(index, location)| {
        let unnamed = match finding.resolution {
            Some(Resolution::Ambiguous) => "one that fits",
            Some(_) => "the whole one",
            None => "the known one",
        };
        let name = finding
            .candidates
            .get(index)
            .map_or(unnamed.into(), |whole| format!("`{}`", inert::line(whole)));
        format!("{name} was last seen at {}", place(location))
    };
    let mut notes: Vec<_> =
        finding.last_seen.iter().enumerate().take(CANDIDATES).map(candidate).collect();
    if finding.last_seen.len() > CANDIDATES {
        notes.push("more fit than are listed here".into());
    }
    notes.extend(
        finding
            .used_at
            .as_ref()
            .map(|call| format!("a later tool call used it at {}", place(call))),
    );
    notes
}
