//! A boundary in a few sentences: enough to decide where to look.

use std::io::{self, Write};

use super::Page;
use crate::identifier::path::base_name;
use crate::inert;
use crate::output::scan::reason;
use crate::output::style::{BAD, HEADING, hanging, heading, of_level, paint, paragraph};
use crate::output::view::tables::columns;
use crate::output::view::{cost, reasons, sentences};
use crate::output::words::{self, count};
use crate::report::{Contents, Outcome, Ratio, State};

const NAMED: usize = 3;

/// For a boundary that is not told in full.
pub(super) fn write(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    let title = paint(HEADING, format_args!("#{}", page.boundary.number));
    writeln!(out)?;
    hanging(out, &format!("{title} "), &facts(page))?;
    write_reasons(out, page)?;
    paragraph(out, 3, &outcome(page))
}

pub(super) fn facts(page: &Page<'_>) -> String {
    inert::line(sentences::facts(page.boundary, &page.places.of(&page.boundary.location)))
}

pub(super) fn write_reasons(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    for why in reasons::of(page.session, page.boundary, page.view) {
        let marker = paint(if why.level.is_some() { BAD } else { HEADING }, '▸');
        hanging(out, &format!(" {marker} "), &reason(&why, &page.places))?;
    }
    Ok(())
}

pub(super) fn write_losses(out: &mut dyn Write, page: &Page<'_>) -> io::Result<()> {
    heading(out, "What it kept and lost")?;
    let bill = page.boundary.cost.and_then(|known| cost::bill_and_pause(known, 1));
    let sentences =
        [Some(outcome(page)), files(page), findable(page), messages(page), skills(page), bill];
    sentences.into_iter().flatten().try_for_each(|sentence| paragraph(out, 2, &sentence))
}

/// What was kept, and what the rules found.
pub(super) fn outcome(page: &Page<'_>) -> String {
    let counts = columns(page.boundary.survival.as_ref());
    let classes = counts.into_iter().flatten().zip(["paths", "URLs", "ids"]);
    let had = classes.filter(|(counts, _)| counts.before > 0);
    let kept: Vec<_> =
        had.map(|(counts, class)| format!("{} {class}", counts.survival())).collect();
    let kept = match &page.boundary.survival {
        None => "What it kept is unknown: the history is not on disk".into(),
        Some(_) if kept.is_empty() => "There was no path, URL or id to keep".into(),
        Some(_) if !page.boundary.is_checked() => {
            format!("The summary cannot be read; outside it remain {}", kept.join(", "))
        }
        Some(survival) => {
            let restored = Some(survival.all().restored).filter(|&restored| restored > 0);
            let restored = restored.map(|own| format!(" ({own} only through compaudit's brief)"));
            format!("Kept {}{}", kept.join(", "), restored.unwrap_or_default())
        }
    };
    let levels = words::levels(page.boundary.finding_counts());
    let found: Vec<_> =
        levels.into_iter().map(|(level, text)| paint(of_level(level), text)).collect();
    format!("{kept}; {}.", if found.is_empty() { "no findings".into() } else { found.join(", ") })
}

fn findable(page: &Page<'_>) -> Option<String> {
    let Ratio { count, of } = page.boundary.findable.filter(|own| own.count < own.of)?;
    Some(format!(
        "Identifiers that the user or the agent cited: {count} of {of} can still be found."
    ))
}

fn messages(page: &Page<'_>) -> Option<String> {
    Some(format!("Messages: {}", sentences::messages(page.boundary.messages?)?))
}

fn files(page: &Page<'_>) -> Option<String> {
    let counts =
        page.boundary.file_counts.filter(|counts| counts.contents_kept < counts.touched)?;
    let gone = count(counts.touched - counts.contents_kept, "file");
    let is_unknown = !page.boundary.is_checked()
        || page.boundary.files.iter().any(|file| file.contents == Contents::Unknown);
    let went = if is_unknown { "may have gone" } else { "went" };
    let mut sentence = format!("The agent {went} on without the contents of {gone}");
    if counts.named_without_contents > 0 {
        sentence += &format!(" ({} still named)", counts.named_without_contents);
    }
    if counts.reread > 0 {
        let tokens = words::tokens(Some(counts.reread_tokens));
        let usual = words::tokens(page.boundary.cost.map(|cost| cost.usual_reread_tokens));
        let cost = format!("read {} again ({tokens} tokens; {usual} is usual)", counts.reread);
        sentence += &format!(", and {}", paint(HEADING, cost));
        let reread = page.boundary.files.iter().filter(|file| file.had_to_be_reread());
        let names: Vec<_> =
            reread.take(NAMED).map(|file| inert::line(base_name(&file.path))).collect();
        if !names.is_empty() {
            let more = if counts.reread > NAMED { " and more" } else { "" };
            sentence += &format!(": {}{more}", names.join(", "));
        }
    }
    Some(sentence + ".")
}

fn skills(page: &Page<'_>) -> Option<String> {
    let evicted = page.boundary.skills.iter().filter(|skill| skill.state == State::Evicted);
    let told = evicted.map(|skill| match skill.outcome {
        Outcome::Blind => {
            format!("{} ({})", inert::line(&skill.name), paint(BAD, "then used blind"))
        }
        outcome => format!("{} ({outcome})", inert::line(&skill.name)),
    });
    let told: Vec<_> = told.collect();
    (!told.is_empty()).then(|| format!("Skills evicted: {}.", told.join(", ")))
}
