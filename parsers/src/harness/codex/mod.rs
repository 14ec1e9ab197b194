//! OpenAI's Codex CLI, which appends each thread to a *rollout*: a file of JSON lines.
//!
//! A boundary is a line of type `compacted`, and nothing else. The model's history is the
//! `response_item` lines in order, with long tool output cut as Codex cuts it before sending.
//! *Before* is the system prompt and that history, less the summariser's own reply. The line's
//! `replacement_history` then becomes the history, and *after* is that with whatever Codex added
//! before the model next wrote. Old releases store no replacement, so it is rebuilt by their rules.
//!
//! A thread's history may start in another rollout, and each revert gives the thread a new one:
//! [`plan`] puts the files in order and [`replay`] runs through their lines.

mod background;
mod branch;
mod budget;
mod catalogue;
mod compaction;
mod exec;
mod family;
mod identity;
mod item;
mod javascript;
mod line;
mod message;
mod output;
mod plan;
mod rebuild;
mod replay;
mod rollout;
mod script;
mod seams;
mod thread;
mod tool;
mod transcript;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use self::catalogue::{Catalogue, FOLDERS};
use self::rollout::{Name, Rollout};
use self::seams::Rollouts;
use self::thread::Thread;
use crate::format::{Format, Store, Uncheckable};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::seams::Seams;
use crate::source::Source;
use crate::{Environment, Harness, StoredSession};

const HARNESS: Harness = Harness("codex");

/// Files in Codex's root that hold credentials, or prompts that the rollouts have too.
const NOT_SESSIONS: [&str; 4] =
    [".credentials.json", "auth.json", "history.jsonl", "session_index.jsonl"];

pub(crate) struct Codex;

impl Format for Codex {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        let root = environment.path_or("CODEX_HOME", ".codex");
        FOLDERS.iter().map(|folder| root.join(folder)).collect()
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        let payload_has = |name| record.object("payload").is_some_and(|own| own.has(name));
        match record.text("type").as_deref() {
            Some("session_meta") => payload_has("id"),
            Some("response_item" | "event_msg") => payload_has("type"),
            Some("compacted") => payload_has("message") || payload_has("replacement_history"),
            Some(_) => exec::is_event(record),
            None => rollout::is_bare_header(record) || exec::is_event(record),
        }
    }

    fn prints(&self, record: &Fields<'_>) -> bool {
        exec::is_event(record)
    }

    fn telltales(&self) -> &'static [&'static str] {
        &[
            "session_meta",
            "response_item",
            "compacted",
            "replacement_history",
            "thread.started",
            "item.completed",
        ]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let payload_has = |name| record.object("payload").is_some_and(|payload| payload.has(name));
        record.is("type", "compacted") && (record.has("payload") || record.has("timestamp"))
            || payload_has("replacement_history")
    }

    fn passes_over(&self, path: &Source) -> bool {
        let Some(name) = path.inner_path().file_name().and_then(|name| name.to_str()) else {
            return false;
        };
        let database = name.contains(".sqlite");
        let temporary = name.ends_with(".tmp");
        let listed = database || temporary || NOT_SESSIONS.contains(&name);
        (temporary && name.contains("rollout-"))
            || (database && name.starts_with("thread_history_"))
            || (listed && path.parent().is_some_and(|folder| is_root(&folder)))
    }

    fn expects(&self, file: &Source) -> bool {
        Name::of(file).is_some()
    }

    fn seams(&self) -> Box<dyn Seams> {
        Box::<Rollouts>::default()
    }

    fn cannot_check(&self, file: &Source) -> Option<Uncheckable> {
        let is_event =
            |record: &Fields<'_>| self.recognises_record(record).then(|| exec::is_event(record));
        (!self.expects(file) && records::probe(file, is_event) == Ok(Some(true)))
            .then_some(exec::OUTPUT)
    }

    fn sessions(&self, stores: Vec<Store>, problems: &mut Problems) -> Vec<StoredSession> {
        let opened: Vec<_> =
            stores.into_par_iter().filter_map(Store::into_file).map(Rollout::open).collect();
        let rollouts: Vec<_> =
            opened.into_iter().filter_map(|rollout| problems.note(rollout)).map(Arc::new).collect();
        let catalogue = Arc::new(Catalogue::new(&rollouts));
        family::sessions(Thread::group(rollouts), catalogue)
    }
}

/// Whether a folder is Codex's root, which `CODEX_HOME` can give any name.
fn is_root(folder: &Source) -> bool {
    let has = |name| folder.join(name).exists();
    folder.ends_with(".codex")
        || has("archived_sessions")
        || (has("sessions") && (has("config.toml") || has("session_index.jsonl")))
}
