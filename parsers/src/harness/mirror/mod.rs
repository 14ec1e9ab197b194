//! Reflection AI's Mirror: every session in one SQLite database, one protobuf message a row.
//!
//! A session's history is its own rows after those that it inherits, so it is a straight line. A
//! `context_window` row starts the context afresh with a system prompt, a summary and copies of the
//! recent rows; it is a boundary if it leaves anything out. *Before* runs from the previous such row
//! up to it; *after* is the row itself and what follows, up to the next reply.
//!
//! Mirror's HTTP server writes the same messages as JSON Lines.

mod database;
mod journal;
mod message;
#[allow(clippy::enum_variant_names, reason = "generated")]
#[rustfmt::skip]
mod proto;
mod reasoning;
mod replay;

use std::path::PathBuf;

use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::seams::{ByName, Seams};
use crate::source::Source;
use crate::{Environment, Harness, StoredSession};

const HARNESS: Harness = Harness("mirror");

/// What Mirror keeps beside its database. Some of it repeats prompts, but none is a session.
const NOT_SESSIONS: [&str; 5] = ["analytics", "cli.db", "logs", "memory", "state.db.locks"];

pub(crate) struct Mirror;

impl Format for Mirror {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.path_or("MIRROR_STATE_DB", ".mirror/state.db")]
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        journal::is_message(record)
    }

    fn recognises_tables(&self, tables: &[String]) -> bool {
        let has_all = |names: [&str; 2]| names.iter().all(|&name| tables.iter().any(|t| t == name));
        has_all(["react_session", "react_entry"]) || has_all(["react_sessions", "react_entries"])
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["contextWindow"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        record.object("contextWindow").is_some_and(|window| window.has("compaction"))
    }

    fn passes_over(&self, path: &Source) -> bool {
        let name = path.name();
        path.parent().is_some_and(|folder| folder.ends_with(".mirror"))
            && (NOT_SESSIONS.contains(&name)
                || name.contains("auth")
                || name.contains("credential"))
    }

    fn expects(&self, file: &Source) -> bool {
        file.ends_with(".mirror/state.db")
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(journal::first_id)
    }

    fn sessions(&self, stores: Vec<Store>, problems: &mut Problems) -> Vec<StoredSession> {
        let mut sessions = Vec::new();
        for store in stores {
            match store {
                Store::Database(database) => {
                    let listed = database::sessions(database, problems);
                    sessions.extend(problems.note(listed).into_iter().flatten());
                }
                Store::File(input) => sessions.push(journal::session(input)),
                Store::Folder(_) => {}
            }
        }
        sessions
    }
}
