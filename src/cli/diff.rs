//! `compaudit diff`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use compaudit_parsers::{Session, messages};

use super::listing::Listing;
use super::options::{Options, TextOrJson};
use super::{Context, Status};
use crate::compare::Sample;
use crate::output::{json, show};
use crate::{Detail, index, inert};

/// Audit any two texts or message lists as the two sides of a compaction
///
/// Each side is plain text, a list of messages, or one request in any shape and wrapper that a log
/// of requests may have. Findings apply to the text that is new in AFTER. For a whole log, use scan.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit diff request-41.json request-42.json
  compaudit diff notes.md summary.md --fate lost")]
pub(super) struct Diff {
    /// The context before; - is stdin
    before: PathBuf,
    /// The context after; - is stdin
    after: PathBuf,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    options: Options,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let mut settings = self.options.settings(&context.config()?)?;
        settings.detail = Detail::Full;
        self.listing.check(&settings)?;
        let readings = [messages::compare(&self.before, &self.after)];
        let mut report = crate::audit(&readings, &settings);
        console.problems(&report.problems);
        self.listing.narrow(&mut report, matches!(self.format, TextOrJson::Text));
        match self.format {
            TextOrJson::Text if report.totals.sessions == 0 => {}
            TextOrJson::Text if report.totals.boundaries == 0 => console.emit(|out| {
                writeln!(out, "No boundary: the second has lost nothing of the first.")
            })?,
            TextOrJson::Text => self.listing.print(&report, console, show::write_comparison)?,
            TextOrJson::Json => console.emit(|out| json::document(out, &report))?,
        }
        if let Some(session) = readings[0].sessions.first()
            && starts_with_a_report(session)?
        {
            let [a, b] = [&self.before, &self.after]
                .map(|path| inert::line(inert::shell_word(&path.to_string_lossy())));
            console.remark(format_args!(
                "diff read a saved report as plain text. To compare two reports: compaudit compare {a} {b}"
            ));
        }
        Ok(Status::of(&report))
    }
}

fn starts_with_a_report(session: &Session) -> Result<bool> {
    let Some((first, _)) = session.entries.iter().next() else { return Ok(false) };
    index::read(session, |reader| Ok(Sample::from_json(&reader.text(first)).is_ok()))
}
