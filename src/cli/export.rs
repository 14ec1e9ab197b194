//! `compaudit export`.

use anyhow::{Context as _, Result};
use clap::Args;

use super::session::SessionArg;
use super::{Context, Status};
use crate::index::if_text_was_read;
use crate::output::json;
use crate::{Extractor, export};

/// Print a session's entries and boundaries as JSON Lines, the same for every harness
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  compaudit export latest | jq -r 'select(.role == \"user\") | .text'"
)]
pub(super) struct Export {
    #[command(flatten)]
    session: SessionArg,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Status> {
        let opened = self.session.open(&context.console)?;
        let session = &opened.session;
        context.console.emit(|out| {
            export::each_line(session, &Extractor::default(), |line| json::line(out, &line))
        })?;
        if_text_was_read(session, opened.status()).context("the export is incomplete")
    }
}
