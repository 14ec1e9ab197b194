//! `compaudit show`.

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::invocation::Invocation;
use super::listing::Listing;
use super::options::Options;
use super::session::{Audience, SessionArg};
use super::{Context, Status};
use crate::inert::shell_word;
use crate::output::view::{Address, Commands};
use crate::output::{html, json, show};
use crate::report::Session;
use crate::scan::{audit_boundary, audit_session};

/// Tell what happened in one session
///
/// For its first three compactions by rank: the story, what the rules found, and what became of the
/// identifiers, files and skills. `compaudit scan` names the sessions that are worth a look.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit show latest
  compaudit show 60f3625b --boundary 1 --fate lost --class path
  compaudit show session.jsonl --format html > incident.html")]
pub(super) struct Show {
    /// Only the boundary with this number
    #[arg(long, value_name = "N")]
    boundary: Option<usize>,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    session: SessionArg,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    Text,
    /// The whole report, with identifiers, summaries and decay
    Json,
    /// One self-contained page, with charts, summaries and identifiers
    Html,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        self.listing.check(&settings)?;
        let opened = self.session.open(Audience::Person, settings.repository.as_ref(), console)?;
        let is_brief = matches!(self.format, Format::Text) && self.listing.is_brief();
        let listed = if is_brief { show::IN_FULL } else { usize::MAX };
        let mut report = match self.boundary {
            Some(number) => audit_boundary(&opened.session, opened.boundary(number)?, &settings)?,
            None => audit_session(&opened.session, listed, &settings)?,
        };
        report.problems = opened.problems;
        self.listing.narrow(&mut report, !matches!(self.format, Format::Json));
        match self.format {
            Format::Text => self.listing.print(&report, console, show::write)?,
            Format::Html => {
                let typed = Invocation::current();
                let address = |session: &Session, _: &str| self.address(session, &typed);
                let commands = Commands { address: &address, review: None };
                let request = typed.request(self.listing.view(), commands);
                console.emit(|out| html::write(out, &report, &request))?;
            }
            Format::Json => console.emit(|out| json::document(out, &report))?,
        }
        Ok(Status::of(&report))
    }

    /// How the page's commands find the session again, if the command line can be shown.
    fn address(&self, session: &Session, typed: &Invocation) -> Option<Address> {
        typed.line()?;
        let name = self.session.lasting_name(&session.id);
        // Another file may have the same id.
        if name == session.id && !typed.reads_git() {
            return typed.address(&name, &format!(" --in {}", shell_word(&session.source)));
        }
        typed.address(&name, &typed.finding())
    }
}
