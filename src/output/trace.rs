//! `trace` in a terminal: what the text stands for, then its story in each session.

use std::collections::HashSet;
use std::io::{self, Write};

use super::places::Places;
use super::style::{BAD, FAINT, GOOD, HEADING, heading, paint};
use super::table::Table;
use super::words::{self, count};
use crate::inert;
use crate::report::{Event, EventKind, Fate, Trace, Traced};

const STORIES: usize = 5;
/// How many uses in a row are told.
const USES: usize = 5;

pub(crate) fn write(out: &mut dyn Write, trace: &Trace, all: bool) -> io::Result<()> {
    let query = inert::line(&trace.query);
    match &trace.candidates[..] {
        [] => {
            writeln!(out, "Nothing in {} fits {query}", count(trace.sessions, "session"))?;
            return writeln!(
                out,
                "It follows whole ids, paths and phrases. `compaudit recall` searches for words."
            );
        }
        [whole] if *whole == trace.query => writeln!(out, "{}", paint(HEADING, query))?,
        [whole] => writeln!(out, "{query} is {}", paint(HEADING, inert::line(whole)))?,
        several => {
            writeln!(out, "{} fit {query}:", count(several.len(), "identifier"))?;
            several
                .iter()
                .try_for_each(|whole| writeln!(out, "  {}", paint(HEADING, inert::line(whole))))?;
        }
    }
    let shown = if all { trace.matches.len() } else { trace.matches.len().min(STORIES) };
    for traced in &trace.matches[..shown] {
        story(out, traced, trace.candidates.len() > 1, all)?;
    }
    if shown < trace.matches.len() {
        writeln!(out, "\n--all tells {} more.", trace.matches.len() - shown)?;
    }
    let followed: HashSet<_> = trace.matches.iter().map(|traced| &traced.text).collect();
    if let more @ 1.. = trace.candidates.len() - followed.len() {
        writeln!(out, "\nToo many fit to follow {more} of them: give more of the text.")?;
    }
    writeln!(out, "\n{}", paint(FAINT, words::versions(&trace.versions)))
}

fn story(
    out: &mut dyn Write,
    traced: &Traced,
    is_one_of_several: bool,
    all: bool,
) -> io::Result<()> {
    heading(out, inert::line(format_args!("{} session {}", traced.harness, traced.session)))?;
    writeln!(out, "{}", paint(FAINT, inert::line(&traced.source)))?;
    if is_one_of_several {
        writeln!(out, "{} {}", inert::line(&traced.class), inert::line(&traced.text))?;
    }
    let places = Places::within(&traced.source);
    let mut table = Table::new(&["where", "when (UTC)", "what"]);
    let is_use = |event: &Event| matches!(event.kind, EventKind::Used { .. });
    for run in traced.events.chunk_by(|a, b| is_use(a) && is_use(b)) {
        let told = if all { run.len() } else { run.len().min(USES) };
        for event in &run[..told] {
            let time = words::time(event.time, "%F %R");
            table.row([places.of(&event.location), time, what(&event.kind)]);
        }
        if told < run.len() {
            let more = paint(FAINT, format_args!("and {} more; see --all", run.len() - told));
            table.row([String::new(), String::new(), more]);
        }
    }
    table.write(out, 2)
}

fn what(kind: &EventKind) -> String {
    let entry = |role: &str, tool: &Option<String>| match (role, tool) {
        ("tool-call", Some(tool)) => format!("a call of {}", inert::line(tool)),
        (_, Some(tool)) => format!("the output of {}", inert::line(tool)),
        ("user" | "assistant", _) => format!("the {role}'s message"),
        (role, _) => format!("{} text", role.replace('-', " ")),
    };
    match kind {
        EventKind::First { role, tool } => format!("first seen in {}", entry(role, tool)),
        EventKind::Used { role, tool } => format!("used in {}", entry(role, tool)),
        EventKind::Reacquired { role, tool } => format!("back again in {}", entry(role, tool)),
        EventKind::Boundary { number, fate: Fate::Kept, carried_by, .. } => {
            let carriers: Vec<_> = carried_by.iter().map(ToString::to_string).collect();
            format!("boundary {number}: {} by {}", paint(GOOD, Fate::Kept), carriers.join(", "))
        }
        EventKind::Boundary { number, fate, reached_summariser, .. } => {
            let unseen = *reached_summariser == Some(false);
            let why = if unseen { ", never shown to the summariser" } else { "" };
            let fate = paint(if *fate == Fate::Respelled { GOOD } else { BAD }, fate);
            format!("boundary {number}: {fate}{why}")
        }
        EventKind::Damaged { text } => format!("the summary has {}", inert::line(text)),
        EventKind::DamagedUse { failed, .. } => {
            let ending = if *failed { ", and failed" } else { "" };
            paint(BAD, format_args!("a call passed the damaged form{ending}"))
        }
    }
}
