//! Vercel's fx, which has kept its sessions under `~/.fx/sessions` in three kinds of log.
//!
//! - The turn log (up to 0.0.7) stores no summary. [`turns`] works out where fx dropped turns and
//!   rebuilds the digest that stood in for them.
//! - The conversation log (0.0.8 to 0.0.14) and the version 2 log hold the same items in different
//!   envelopes, and mark each boundary with a checkpoint. [`conversation`] reads both.
//!
//! A log is recognised by its records. The files beside it are looked up from there.

mod conversation;
mod header;
mod sequence;
mod tools;
mod turns;

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;

use self::header::{Header, Layout};
use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::seams::{ByName, Seams};
use crate::source::Source;
use crate::{Depth, Environment, Harness, Problem, Session, StoredSession};

const HARNESS: Harness = Harness("fx");

/// The name of a turn log and of a conversation log.
const EVENTS: &str = "events.jsonl";
/// The name of a version 2 log.
const LOG: &str = "log.jsonl";

pub(crate) struct Fx;

impl Format for Fx {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.home().join(".fx").join("sessions")]
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        Layout::of(record).is_some()
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["context_checkpoint", "session_created", "log_generation", "compacted", "fx-compactor"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let has_summary = || record.object("data").is_some_and(|data| data.has("summary"));
        record.has("crc") && has_summary()
            || record.is("kind", "compacted") && record.has("seq")
            || record.object("event").is_some_and(|event| event.has("context_checkpoint"))
    }

    fn passes_over(&self, path: &Source) -> bool {
        let beside = |log| path.sibling(log).find().is_some();
        match path.names_upward() {
            // Keys, settings and the history of typed prompts.
            [name, ".fx", ..] => name != "sessions",
            ["latest", "sessions", ".fx", ..] => true,
            [name, "v2", "sessions", ..] if name.starts_with('.') => true,
            // Saved tool output, which may be another agent's transcript, and a cache.
            ["tool-results" | "checkpoint.json", ..] => beside(EVENTS),
            ["blobs", ..] => beside(LOG),
            // Backups of a clean-up that takes nothing out of the context.
            ["log.jsonl.pruning", ..] => true,
            ["pruned", ..] => beside(LOG),
            _ => false,
        }
    }

    fn expects(&self, file: &Source) -> bool {
        matches!(
            file.names_upward(),
            [EVENTS, _, "sessions", ".fx", _] | [LOG, _, _, "sessions", ".fx"]
        )
    }

    /// Every log counts its records from 1, and no two start at the same instant.
    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(|record| {
            let is_first = record.value("seq") == Some(1) && Layout::of(record).is_some();
            let marks = ["id", "ts", "timestamp_ms"].iter().filter_map(|name| record.get(name));
            is_first.then(|| marks.map(|mark| mark.get()).collect())
        })
    }

    fn sessions(&self, stores: Vec<Store>, problems: &mut Problems) -> Vec<StoredSession> {
        let headers: Vec<_> =
            stores.into_par_iter().filter_map(Store::into_file).map(Header::read).collect();
        let mut headers: Vec<_> = headers.into_iter().filter_map(|h| problems.note(h)).collect();
        // fx converts a session under the same id, and may leave the old form behind.
        let mut newest = HashMap::new();
        for header in headers.iter().filter(|header| header.id_is_stored) {
            let layout = newest.entry(header.id.clone()).or_insert(header.layout);
            *layout = header.layout.max(*layout);
        }
        headers.retain(|header| newest.get(&header.id).is_none_or(|&new| new <= header.layout));
        headers.into_iter().map(stored_session).collect()
    }
}

fn stored_session(header: Header) -> StoredSession {
    let (id, source, subagent) = (header.id.clone(), header.log.clone(), header.subagent);
    let mut stored = StoredSession::new(HARNESS, id, &source, move |depth, problems| {
        read(&header, depth, problems).map(|session| vec![session])
    });
    stored.subagent = subagent;
    stored
}

fn read(header: &Header, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
    header.problems.iter().for_each(|problem| problems.push(problem.clone()));
    let mut session = Session::new(HARNESS, &header.id, header.log.path());
    (session.cwd, session.parent) = (header.cwd.clone(), header.parent.clone());
    if depth == Depth::Boundaries && header.is_known_version() && !may_have_boundary(header) {
        return Ok(session);
    }
    match header.layout {
        Layout::Snapshot => turns::read_snapshot(header, session, problems),
        Layout::TurnLog => turns::read_log(header, session, problems),
        Layout::ConversationLog => conversation::events::read(header, session, problems),
        Layout::Version2 => conversation::log::read(header, session, problems),
    }
}

/// A later release may have resumed the session and marked a boundary in a way of its own, so the
/// next version's number counts as a marker too.
fn may_have_boundary(header: &Header) -> bool {
    let log = &header.log;
    match header.layout {
        Layout::Snapshot => true,
        Layout::TurnLog => turns::may_have_boundary(log),
        Layout::ConversationLog => {
            log.may_contain(&[r#""context_checkpoint""#, r#"{"schema_version":4,"#])
        }
        Layout::Version2 => {
            log.may_contain(&[r#""compacted""#, r#""kind":"compact"#, r#"{"v":3,"#])
        }
    }
}
