//! GitHub Copilot CLI: one JSON Lines log of events for a session and its sub-agents.
//!
//! A `session.compaction_complete` event that succeeded is a boundary. An automatic compaction runs
//! in the background, and what the agent adds between its start and its end is the kept tail.
//! *Before* is the context at the end. *After* is the system prompt, the [`recap`] that is rebuilt
//! around the summary, the tail, and all up to the next reply.
//!
//! `session.truncation` and `session.context_cleared` are resets. A rewind rewrites the log, so
//! there are no branches.

mod event;
mod log;
mod prompt;
mod recap;
mod replay;
mod skills;
mod todos;
mod tools;

use std::path::PathBuf;

use rayon::prelude::*;

use self::event::{COMPACTION, START};
use self::log::Header;
use super::home::Home;
use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::seams::{ByName, Seams};
use crate::source::Source;
use crate::{Environment, Harness, StoredSession};

const HARNESS: Harness = Harness("copilot");

const HOME: Home = Home {
    name: ".copilot",
    sessions: "session-state",
    secrets: &[
        "config.json",
        "mcp-config.json",
        "mcp-oauth-config",
        "session-store.db",
        "settings.json",
    ],
};

const LOG: &str = "events.jsonl";

pub(crate) struct Copilot;

impl Format for Copilot {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.path_or("COPILOT_HOME", HOME.name).join(HOME.sessions)]
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        let data = || record.object("data");
        match record.text("type").as_deref() {
            Some(START) => data().is_some_and(|data| data.has("sessionId")),
            Some("assistant.message" | "tool.execution_complete" | "user.message" | COMPACTION) => {
                record.has("parentId") && data().is_some()
            }
            _ => false,
        }
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["session.start", "session.compaction_", "summaryContent"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        record.is("type", COMPACTION) && (record.has("data") || record.has("id"))
            || record.object("data").is_some_and(|data| data.has("summaryContent"))
    }

    fn passes_over(&self, path: &Source) -> bool {
        match path.names_upward() {
            // The to-dos, and the files that the agent saved.
            ["session.db" | "files" | "rewind-snapshots", _, "session-state", ..] => true,
            _ => HOME.bars(path),
        }
    }

    fn expects(&self, file: &Source) -> bool {
        matches!(file.names_upward(), [LOG, _, "session-state", ".copilot", _])
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(|record| {
            let data = record.get("data").filter(|_| record.is("type", START))?;
            data.fields()?.text("sessionId").map(String::from)
        })
    }

    fn sessions(&self, stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        let stored = |file: Source| {
            let (header, source) = (Header::read(&file), file.clone());
            StoredSession::new(HARNESS, header.id.clone(), &source, move |depth, problems| {
                log::read(&file, &header, depth, problems)
            })
        };
        stores.into_par_iter().filter_map(Store::into_file).map(stored).collect()
    }
}
