//! `check` as GitHub Actions workflow commands, which the runner turns into annotations.

use std::io::{self, Write};

use super::checkout::Checkout;
use super::{diagnostics, words};
use crate::gate::Checked;
use crate::inert;
use crate::report::{Level, Location};

/// Writes a command for each gap and each finding at or above `least`, and then the verdict.
pub(crate) fn write(out: &mut dyn Write, checked: &Checked, least: Level) -> io::Result<()> {
    let checkout = Checkout::current();
    let mut annotate = |level, title, location, message: &str| {
        annotate(out, &checkout, level, title, location, message)
    };
    // A step shows only its first few annotations of a level, and a gap must be among them.
    for gap in checked.gaps() {
        annotate(gap.level(), gap.name(), gap.location(), &inert::line(words::cause(gap)))?;
    }
    for (session, boundary, finding) in checked.findings_from(least) {
        let message = diagnostics::plain(session, boundary, finding);
        annotate(finding.level, finding.rule.name(), Some(&finding.location), &message)?;
    }
    writeln!(out, "{}", words::verdict(checked))
}

fn annotate(
    out: &mut dyn Write,
    checkout: &Checkout,
    level: Level,
    title: &str,
    location: Option<&Location>,
    message: &str,
) -> io::Result<()> {
    let command = match level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    write!(out, "::{command} title=compaudit {title}")?;
    let Some(location) = location else { return writeln!(out, "::{}", data(message)) };
    if let Some(file) = checkout.path_of(&location.source) {
        write!(out, ",file={}", property(&inert::line(&file)))?;
        location.line.map_or(Ok(()), |line| write!(out, ",line={line}"))?;
    }
    // The log shows no properties, and a row has none, so the message names the place too.
    writeln!(out, "::{}", data(&format!("{message}\nat {}", inert::line(location))))
}

/// The runner decodes `%0A`, so a `%` in the text must not be left to start it.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
