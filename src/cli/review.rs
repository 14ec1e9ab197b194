//! `compaudit review`.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;

use super::address::Addresses;
use super::invocation::Invocation;
use super::options::{Options, TextOrJson};
use super::sources::Sources;
use super::{Context, Status};
use crate::inert;
use crate::output::view::{Commands, View};
use crate::output::{self, json};
use crate::report::{self, Chosen, Report, Session};
use crate::scan::{Addition, add_detail};

/// Tell the stories of many compactions, for a person or an agent to read through
///
/// Most harm is a loss of meaning, which no rule finds and a reader does. A story has the last
/// requests, the end of the summary, the first calls, every later message of the user, later failures
/// and outward actions, and the leads, in about 6,000 characters. `compaudit hook install skill
/// --write` teaches an agent to read them.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit review --since 7d --project .
  compaudit review transcripts/ --top 4 --skip 4
  compaudit review session.jsonl --boundary 2")]
pub(super) struct Review {
    /// Tell this many stories, the first by rank
    #[arg(long, value_name = "N", default_value = "20")]
    top: NonZeroUsize,
    /// Begin after this many
    #[arg(long, value_name = "N", default_value_t)]
    skip: usize,
    /// Tell only the story of the boundary with this number; PATH must hold one session
    #[arg(long, value_name = "N", conflicts_with_all = ["top", "skip"])]
    boundary: Option<usize>,
    /// Tell every lead, failure and outward action, and more of each text
    #[arg(long)]
    all: bool,
    /// How to write the stories
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    options: Options,
}

impl Review {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        let (mut report, search) = self.sources.search_and_audit(&settings, false, console)?;
        let chosen = match self.boundary {
            Some(number) if report.totals.sessions > 0 => one(&report, number)?,
            _ => Chosen::Ranked { top: self.top.get(), skip: self.skip },
        };
        let wanted = report::Review::new(&report, chosen).stories;
        let ranks = wanted.iter().map(|told| told.of.1.rank).collect();
        let problems = add_detail(&mut report, Addition::Stories, &ranks, &search.found, &settings);
        console.problems(&problems);
        report.problems.extend(problems);

        let review = report::Review::new(&report, chosen);
        match self.format {
            TextOrJson::Text if report.totals.sessions == 0 => {}
            TextOrJson::Text => {
                let typed = Invocation::current();
                let addresses = Addresses::new(&typed, &self.sources, &search, &settings);
                let address = |session: &Session, short_id: &str| addresses.of(session, short_id);
                let commands = Commands { address: &address, review: None };
                let on_screen = io::stdout().is_terminal();
                let view = View { all: self.all, on_screen, ..View::default() };
                console
                    .print(|out| output::review::write(out, &report, &review, view, &commands))?;
            }
            TextOrJson::Json => console.emit(|out| json::document(out, &review))?,
        }
        Ok(Status::of(&report))
    }
}

/// The boundary with that number in the report's one session. Sub-agents do not make it ambiguous.
fn one(report: &Report, number: usize) -> Result<Chosen> {
    let mut sessions: Vec<_> = report.sessions.iter().enumerate().collect();
    if sessions.iter().any(|(_, session)| session.parent.is_none()) {
        sessions.retain(|(_, session)| session.parent.is_none());
    }
    let (place, session) = match sessions[..] {
        [] => bail!("there is no boundary {number}; nothing has been compacted"),
        [only] => only,
        _ => bail!(
            "--boundary needs one session, and {} have a boundary; give the path of one, or use \
             `compaudit show SESSION --boundary {number}`",
            sessions.len()
        ),
    };
    if session.boundaries.iter().all(|boundary| boundary.number != number) {
        let last = session.boundaries.last().map_or(0, |boundary| boundary.number);
        bail!(
            "session {} has no boundary {number} here; the last is {last}",
            inert::line(&session.id)
        );
    }
    Ok(Chosen::One { session: place, number })
}
