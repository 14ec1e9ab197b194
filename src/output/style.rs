//! Colours and line width. Renderers always paint; the console strips it where colour is off.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::report::Level;

/// The width that text is laid out for.
pub(crate) const WIDTH: usize = 80;

/// Stands for a space at which a paragraph is not to break.
pub(crate) const NO_BREAK: &str = "\u{2007}";

pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(crate) fn of_level(level: Level) -> Style {
    match level {
        Level::Error => BAD,
        Level::Warning => AnsiColor::Yellow.on_default().bold(),
        Level::Note => AnsiColor::Cyan.on_default(),
    }
}

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    let text = text.to_string();
    // Codes around nothing would keep a line's trailing spaces from being trimmed.
    if text.is_empty() { text } else { format!("{style}{text}{style:#}") }
}

/// Writes a paragraph within [`WIDTH`]. A long path or id is never broken, so that it can be pasted.
pub(crate) fn paragraph(out: &mut dyn Write, indent: usize, text: &str) -> io::Result<()> {
    hanging(out, &" ".repeat(indent), text)
}

/// Writes a paragraph beside a label.
pub(crate) fn hanging(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let indent = " ".repeat(textwrap::core::display_width(label));
    writeln!(out, "{}", wrapped(label, &indent, text, WIDTH))
}

/// A paragraph of that width, whose first line follows the label and whose others follow the indent.
pub(super) fn wrapped(label: &str, indent: &str, text: &str, width: usize) -> String {
    // With no word to put after it, textwrap would leave the label out.
    if text.trim().is_empty() {
        return label.trim_end().to_owned();
    }
    let options = textwrap::Options::new(width)
        .initial_indent(label)
        .subsequent_indent(indent)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options).replace(NO_BREAK, " ")
}

/// Writes a blank line and a heading.
pub(crate) fn heading(out: &mut dyn Write, text: impl Display) -> io::Result<()> {
    writeln!(out, "\n{}", paint(HEADING, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_stays_when_its_text_is_blank() {
        for text in ["", " "] {
            assert_eq!(wrapped("  user> ", "  > ", text, WIDTH), "  user>");
        }
    }
}
