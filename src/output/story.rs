//! A boundary's story in a terminal, as `show` and `review` tell it.
//!
//! Text from the transcript always follows a `>`, on every line that it takes, so that none of it can
//! pass for a heading, a command or another speaker.

use std::io::{self, Write};

use super::places::Places;
use super::style::{BAD, FAINT, HEADING, WIDTH, heading, paint, wrapped};
use super::view::story::{Line, Telling, Voice};
use crate::inert;

/// Whether long lines are broken to fit a terminal.
#[derive(Clone, Copy)]
pub(super) enum Lines {
    Wrapped,
    Whole,
}

impl Lines {
    /// Writes a text after a label, and any further lines of it after the indent.
    pub fn write(
        self,
        out: &mut dyn Write,
        label: &str,
        indent: &str,
        text: &str,
    ) -> io::Result<()> {
        let width = match self {
            Self::Wrapped => WIDTH,
            Self::Whole => usize::MAX,
        };
        writeln!(out, "{}", wrapped(label, indent, text, width).trim_end())
    }
}

pub(super) fn write(
    out: &mut dyn Write,
    story: &Telling<'_>,
    places: &Places<'_>,
    lines: Lines,
) -> io::Result<()> {
    if !story.before.is_empty() {
        heading(out, "Before")?;
        write_lines(out, &story.before, places, lines)?;
    }
    match story.summary_end {
        Some(end) => {
            heading(out, format_args!("The summary ends ({})", places.of(&end.location)))?;
            for line in end.text.lines().filter(|line| !line.trim().is_empty()) {
                lines.write(out, "  > ", "  > ", &inert::line(line))?;
            }
        }
        None => heading(out, story.no_summary)?,
    }
    if story.after.is_empty() {
        return heading(out, "Nothing is recorded after it, up to the next boundary or the end.");
    }
    heading(out, "After")?;
    write_lines(out, &story.after, places, lines)?;
    story.left_out.iter().try_for_each(|rest| lines.write(out, "  ", "  ", &paint(FAINT, rest)))
}

fn write_lines(
    out: &mut dyn Write,
    told: &[Line<'_>],
    places: &Places<'_>,
    lines: Lines,
) -> io::Result<()> {
    let places: Vec<_> = told.iter().map(|line| places.of(line.location)).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    let indent = format!("  {:width$}  > ", "");
    for (line, place) in told.iter().zip(places) {
        let label = inert::line(&line.label);
        let mut label = match line.voice {
            Voice::User => paint(HEADING, label),
            Voice::Setback => paint(BAD, label),
            Voice::Agent | Voice::Call => paint(FAINT, label),
        };
        if !line.leads.is_empty() {
            label += &paint(BAD, format_args!(" (lead: {})", line.leads.join(", ")));
        }
        let label = format!("  {}  {label}", paint(FAINT, format_args!("{place:width$}")));
        match &line.text {
            Some(text) => lines.write(out, &format!("{label}> "), &indent, &inert::line(text))?,
            None => writeln!(out, "{label}")?,
        }
    }
    Ok(())
}
