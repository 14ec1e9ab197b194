//! `compaudit trace`.

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::options::{Options, TextOrJson};
use super::sources::Sources;
use super::{Context, Status};
use crate::output::{self, json};

/// Follow an identifier, or find out what a cut one was
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit trace 'atom:f6b7c841…'
  compaudit trace db/pool.go ~/.claude/projects

Exit status: 0 something fits; 1 nothing does; 2 something could not be read.")]
pub(super) struct Trace {
    /// A whole or cut identifier, the end of a path, or any phrase
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    text: String,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    /// Tell every session and every use
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    options: Options,
}

impl Trace {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        let (trace, search) =
            self.sources.work(settings, console, |found, settings, selection, done| {
                crate::trace::trace(&self.text, found, settings, selection, done)
            })?;
        console.problems(&trace.problems);
        let lacks_sessions = trace.sessions == 0 && !search.may_be_empty;
        if lacks_sessions && search.only_cause().is_none() {
            console.error(search.nothing_found());
        }
        match self.format {
            TextOrJson::Text if trace.sessions == 0 => {}
            TextOrJson::Text => console.print(|out| output::trace::write(out, &trace, self.all))?,
            TextOrJson::Json => console.emit(|out| json::document(out, &trace))?,
        }
        let fit = if trace.matches.is_empty() { Status::Failed } else { Status::Done };
        Ok(fit.max(Status::after(lacks_sessions, &trace.problems)))
    }
}
