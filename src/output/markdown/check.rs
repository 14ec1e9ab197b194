//! `check` as a job summary.

use std::io::{self, Write};

use crate::gate::Checked;
use crate::output::words;
use crate::report::Level;

/// The rows of each table. GitHub drops a job summary of over 1 MiB.
const ROWS: usize = 200;

/// Writes the findings at or above `least`, the gaps, and then the verdict as the last line.
pub(crate) fn write(out: &mut dyn Write, checked: &Checked, least: Level) -> io::Result<()> {
    writeln!(out, "## compaudit check: {}\n", checked.gate.verdict)?;
    super::findings(out, "Findings", &checked.findings_from(least), ROWS)?;
    super::gaps(out, "Not checked", &checked.gaps(), ROWS)?;
    writeln!(out, "{}\n", words::versions(&checked.report.versions))?;
    writeln!(out, "{}", words::verdict(checked))
}
