//! `compaudit recover`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use compaudit_parsers::Session;
use serde::Serialize;

use super::options::Options;
use super::session::{Audience, SessionArg};
use super::{Context, Status};
use crate::inert;
use crate::output::json;
use crate::private;
use crate::recovery::{self, Brief, Recovery};

/// Print what an agent must be told to carry on after a compaction
///
/// Only what it cannot find again by itself: the skills to read again, the whole form of each damaged
/// id, the files that the summary does not name in full, the approved plan, the user's words that it
/// does not quote, what was already done outside the checkout, the lists that the user was shown, and
/// recent open work. `compaudit recall` finds the rest.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit recover latest
  compaudit recover 60f3625b --boundary 2 --budget 3000
  compaudit recover latest --ledger ids.txt   then: compaudit check --known-ids ids.txt")]
pub(super) struct Recover {
    /// Which boundary, from 1 [default: the latest compaction]
    #[arg(long, value_name = "N")]
    boundary: Option<NonZeroUsize>,
    /// Fill up to so many characters, also with older work and lost identifiers [default: only what is useful, in at most 8000]
    #[arg(long, value_name = "CHARS")]
    budget: Option<usize>,
    /// Also write every live identifier and skill to this file; needs no boundary
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// How to write the brief
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    session: SessionArg,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For the agent to read
    #[default]
    Text,
    /// The same items as data, and the text; null if there is no boundary
    Json,
}

/// A recovery brief as data and as text.
#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Brief")]
pub(super) struct Document<'a> {
    #[serde(flatten)]
    brief: &'a Brief,
    /// What the agent is told.
    text: String,
}

impl Recover {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        let opened = self.session.open(Audience::Agent, settings.repository.as_ref(), console)?;
        let recovery = Recovery::new(settings);
        let session = &opened.session;
        let position = match self.boundary {
            Some(number) => Some(opened.boundary(number.get())?),
            None => recovery::latest(session),
        };
        let brief = position.map(|position| recovery.brief(session, position)).transpose()?;
        if let Some(path) = &self.ledger {
            let ledger = recovery.ledger(session)?;
            ensure!(!is_in_store(path, session), "{} is part of the store", path.display());
            let failed = || format!("cannot write {}", path.display());
            let is_replaceable = recovery::Ledger::may_replace(path).with_context(failed)?;
            ensure!(is_replaceable, "{}: not overwritten, since it is no ledger", path.display());
            private::write(path, &ledger.to_string()).with_context(failed)?;
        } else if brief.is_none() {
            let id = inert::line(&session.id);
            console.remark(format_args!("Session {id} has no boundary, so nothing was lost."));
        }
        let brief = brief.map(|brief| brief.for_budget(self.budget)).transpose()?;
        console.emit(|out| match self.format {
            Format::Text => brief.iter().try_for_each(|brief| write!(out, "{brief}")),
            Format::Json => {
                let document =
                    brief.as_ref().map(|brief| Document { brief, text: brief.to_string() });
                json::document(out, &document)
            }
        })?;
        Ok(opened.status())
    }
}

/// Not even a new or empty file may be written inside the store.
fn is_in_store(path: &Path, session: &Session) -> bool {
    let folder = || std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
    let Some(path) = path.canonicalize().ok().or_else(folder) else { return false };
    let store = session.files().into_iter().chain([session.source.as_path()]);
    store.filter_map(|own| own.canonicalize().ok()).any(|own| path.starts_with(own))
}
