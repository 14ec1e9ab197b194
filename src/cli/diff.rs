//! `compaudit diff`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use compaudit_parsers::messages;

use super::listing::Listing;
use super::options::{Options, TextOrJson};
use super::{Context, Status};
use crate::Detail;
use crate::output::{json, show};

/// Audit any two texts or message lists as the two sides of a compaction
///
/// Each side is plain text, or a message list or request body in the OpenAI Chat, OpenAI Responses
/// or Anthropic shape. Findings apply to the text that is new in AFTER.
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
        let mut report = crate::audit(&[messages::compare(&self.before, &self.after)], &settings);
        console.problems(&report.problems);
        self.listing.narrow(&mut report, matches!(self.format, TextOrJson::Text));
        match self.format {
            TextOrJson::Text if report.sessions.is_empty() => {}
            TextOrJson::Text => self.listing.print(&report, console, show::write_comparison)?,
            TextOrJson::Json => console.emit(|out| json::document(out, &report))?,
        }
        Ok(Status::of(&report))
    }
}
