//! `compaudit export`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{Args, ValueEnum};

use super::options::open_repository;
use super::session::{Audience, SessionArg};
use super::{Context, Status};
use crate::index::{Extent, with_index};
use crate::output::json;
use crate::report::{Fidelity, Kind};
use crate::{Extractor, export};

/// Print a session as JSON Lines, or one window as a message list
///
/// Both have the same shape for every harness. The message list is in the OpenAI Chat shape, which
/// `diff` reads, so that a new compaction prompt can be tried on a real window.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit export latest | jq -r 'select(.role == \"user\") | .text'
  compaudit export latest --boundary 1 --window before > before.json")]
pub(super) struct Export {
    /// The boundary whose window is printed
    #[arg(long, value_name = "N", requires = "window")]
    boundary: Option<usize>,
    /// Print only this window of the boundary, as a message list
    #[arg(long, value_enum, requires = "boundary")]
    window: Option<Side>,
    #[command(flatten)]
    session: SessionArg,
    /// The git repository that --git and --commits read
    #[arg(long, value_name = "DIR", help_heading = "Sessions")]
    repo: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Side {
    /// The context just before it
    Before,
    /// The context of the first request after it
    After,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Status> {
        let (console, extractor) = (&context.console, Extractor::default());
        let repository = self.repo.as_deref().map(open_repository).transpose()?;
        let opened = self.session.open(Audience::Person, repository.as_ref(), console)?;
        let session = &opened.session;
        if let Some((number, side)) = self.boundary.zip(self.window) {
            let boundary = &session.boundaries[opened.boundary(number)?];
            let window = match side {
                Side::After => &boundary.after,
                Side::Before => boundary.before.as_ref().with_context(|| {
                    format!("the context before boundary {number} is not in the store")
                })?,
            };
            if let (fidelity, Some(reason)) = Fidelity::of(&boundary.fidelity) {
                console.remark(format_args!("The window is {fidelity}: {reason}."));
            }
            if side == Side::After && Kind::from(boundary.kind) == Kind::Opaque {
                console.remark("The summary cannot be read, so the list lacks it.");
            }
            let messages = with_index(session, &extractor, Extent::Entries, |index| {
                anyhow::Ok(export::messages(index, window))
            })?;
            console.emit(|out| json::document(out, &messages))?;
        } else {
            with_index(session, &extractor, Extent::Entries, |index| {
                console.emit(|out| export::each_line(index, |line| json::line(out, &line)))
            })?;
        }
        Ok(opened.status())
    }
}
