//! `compaudit recall`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{Args, ValueEnum};
use compaudit_parsers::Session;
use serde::Serialize;

use super::options::Options;
use super::session::{Audience, SessionArg};
use super::{Context, Status};
use crate::inert;
use crate::output::json;
use crate::recall::{Query, Recalled, recall};
use crate::recovery::DEFAULT_BUDGET;

/// How many turns are given when nothing else is asked for.
const RECENT_TURNS: usize = 3;

/// Find what was said before a compaction
///
/// Prints the passages that the live context no longer holds, best match first, each with its
/// speaker and location. Credentials are masked, and tool output is marked as data.
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  compaudit recall latest P2 review findings
  compaudit recall latest --recent 3
  compaudit recall 60f3625b --boundary 2 reply endpoint
  compaudit recall 60f3625b --at 53

Exit status: 0 something was found; 1 nothing was; 2 something could not be read.")]
pub(super) struct Recall {
    #[command(flatten)]
    session: SessionArg,
    /// The subject, in words that the passage is likely to have [default: the last 3 dropped turns]
    #[arg(help_heading = None::<&str>)]
    words: Vec<String>,
    /// Give the last N dropped turns in order; with WORDS, search only those
    #[arg(long, value_name = "N", help_heading = None::<&str>)]
    recent: Option<NonZeroUsize>,
    /// Search what this boundary dropped, from 1 [default: all that the live context lacks]
    #[arg(long, value_name = "N", help_heading = None::<&str>)]
    boundary: Option<NonZeroUsize>,
    /// Give this line of the store, or this row of a database, whether or not it was dropped
    #[arg(long, value_name = "LINE", conflicts_with = "recent", help_heading = None::<&str>)]
    at: Option<u64>,
    /// The most characters that the text may have
    #[arg(long, value_name = "CHARS", default_value_t = DEFAULT_BUDGET, help_heading = None::<&str>)]
    budget: usize,
    /// How to write the passages
    #[arg(long, value_enum, default_value_t, help_heading = None::<&str>)]
    format: Format,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    /// For the agent to read
    #[default]
    Text,
    /// The same passages as data, and the text
    Json,
}

/// Recalled passages as data and as text.
#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Recalled")]
pub(super) struct Document<'a> {
    #[serde(flatten)]
    recalled: &'a Recalled,
    /// What the agent is told; empty if nothing was found.
    text: String,
}

impl Recall {
    pub fn run(self, context: &Context) -> Result<Status> {
        let console = &context.console;
        let settings = self.options.settings(&context.config()?)?;
        let opened = self.session.open(Audience::Agent, settings.repository.as_ref(), console)?;
        let words = Some(self.words.join(" ")).filter(|words| !words.trim().is_empty());
        let boundary = self.boundary.map(|number| opened.boundary(number.get())).transpose()?;
        let mut recent = self.recent.map(NonZeroUsize::get);
        if words.is_none() && self.at.is_none() {
            recent.get_or_insert(RECENT_TURNS);
        }
        let query = Query { words, recent, boundary, at: self.at, budget: self.budget };
        let recalled = &recall(&opened.session, &query, &settings)?;
        let is_found = !recalled.passages.is_empty();
        if !is_found {
            console.remark(why_nothing(&opened.session, &query));
        }
        let text = if is_found { recalled.to_string() } else { String::new() };
        console.emit(|out| match self.format {
            Format::Text => write!(out, "{text}"),
            Format::Json => json::document(out, &Document { recalled, text }),
        })?;
        Ok(opened.status().max(if is_found { Status::Done } else { Status::Failed }))
    }
}

fn why_nothing(session: &Session, query: &Query) -> String {
    let id = inert::line(&session.id);
    if let Some(line) = query.at {
        let fitting = if query.words.is_some() { " with those words" } else { "" };
        return format!("No message or call{fitting} of session {id} is at {line}.");
    }
    let dropper = match query.boundary {
        Some(position) if session.boundaries[position].before.is_none() => {
            return format!("What came before boundary {} is not on disk.", position + 1);
        }
        Some(position) => format!("boundary {} of session {id}", position + 1),
        None if session.head.is_none() => {
            return format!("Session {id} has no boundary, so nothing was dropped.");
        }
        None => format!("session {id}"),
    };
    match (&query.words, query.boundary) {
        (Some(_), _) => format!("Nothing that {dropper} dropped has those words."),
        (None, Some(_)) => format!("There is no message or call that {dropper} dropped."),
        (None, None) => format!("No turn that {dropper} dropped is on disk."),
    }
}
