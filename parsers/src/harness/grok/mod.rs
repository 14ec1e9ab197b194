//! Grok Build, which keeps each session in a folder.
//!
//! `updates.jsonl` logs the whole session, and each `compaction_checkpoint` line in it is a
//! boundary. *After* is the history in the checkpoint file that the line names.
//!
//! The log is what the user was shown: it lacks attachments, reminders and the text of a typed
//! skill. So it is replayed into a context, and that context is then corrected by the best
//! [snapshot](item::Snapshot) of it: the summariser's request, else a Markdown segment, and for the
//! end of the session `chat_history.jsonl`. Text that both hold stays one entry, located in the
//! log. The result, less what Grok prunes from a request, is *before*.
//!
//! Grok also prunes old tool results without recording it. Each run of that between two
//! compactions is one `prune` boundary, placed at the prompt that last lost something.
//!
//! A compaction that the log lacks is audited from its checkpoint, by [`unlogged`].

mod about;
mod branch;
mod checkpoint;
mod compaction;
mod context;
mod item;
mod log;
mod pruning;
mod reconcile;
mod replay;
mod request;
mod segment;
mod store;
mod tool;
mod unlogged;
mod user_item;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;

use self::about::About;
use self::item::Snapshot;
use self::replay::Replay;
use self::store::Files;
use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::json::{Fields, Raw};
use crate::read::seams::{ByName, Seams};
use crate::read::sign::Sign;
use crate::source::Source;
use crate::{Depth, Environment, Harness, Problem, Session, StoredSession};

const HARNESS: Harness = Harness("grok");

/// What gives away the summary in a history.
const SUMMARY_SIGNS: [Sign; 1] =
    [Sign { name: "text", value: r#""This session is being continued"# }];

pub(crate) struct Grok;

impl Format for Grok {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.path_or("GROK_HOME", ".grok").join("sessions")]
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        log::recognises(record) || item::recognises(record)
    }

    fn recognises_folder(&self, folder: &Source) -> bool {
        store::is_session(folder)
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["sessionUpdate", "synthetic_reason", "compacted_history"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let is_summary = |content: Raw<'_>| content.get().contains(user_item::SUMMARY_OPENING);
        record.is("sessionUpdate", log::CHECKPOINT)
            || record.has("compacted_history")
            || record.has("synthetic_reason") && record.get("content").is_some_and(is_summary)
    }

    fn passes_over(&self, path: &Source) -> bool {
        match path.names_upward() {
            ["auth.json" | "mcp_credentials.json", home, ..] => home.ends_with("grok"),
            ["prompt_history.jsonl", project, store, ..] => {
                store == "sessions" || project.contains('%')
            }
            [name, "sessions", ..] => name.starts_with("session_search.sqlite"),
            _ => false,
        }
    }

    fn expects(&self, file: &Source) -> bool {
        matches!(file.names_upward(), [store::LOG | store::HISTORY, _, project, "sessions", _] if project.contains('%'))
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(log::session_id)
    }

    fn sessions(&self, stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        // A damaged `summary.json` is reported when its session is read.
        let described = |files| (About::read(&files, &mut Problems::default()), files);
        let found: Vec<_> = Files::of(stores).into_par_iter().map(described).collect();
        let parents = parents_of_subagents(&found);
        let stored = |(about, files): (About, Files)| {
            let parent = about.parent.or_else(|| parents.get(&about.id).cloned());
            let parent = parent.filter(|_| about.subagent);
            let (source, modified) = (files.source.clone(), files.modified());
            let reader = move |depth, problems: &mut Problems| {
                let mut session = read(&files.as_they_are_now(), depth, problems)?;
                session.parent.clone_from(&parent);
                Ok(vec![session])
            };
            let mut stored = StoredSession::new(HARNESS, about.id, &source, reader);
            (stored.modified, stored.subagent) = (modified.or(stored.modified), about.subagent);
            stored
        };
        found.into_iter().map(stored).collect()
    }
}

/// A sub-agent's folder need not name its parent, but the parent's has `subagents/<id>`.
fn parents_of_subagents(found: &[(About, Files)]) -> HashMap<String, String> {
    let subagents = found.iter().filter(|(about, _)| about.subagent && about.parent.is_none());
    let projects: BTreeSet<_> = subagents.filter_map(|(_, files)| files.source.parent()).collect();
    if projects.is_empty() {
        return HashMap::new();
    }
    let mut folders: BTreeSet<_> = projects.iter().flat_map(Source::list).collect();
    folders.extend(found.iter().map(|(_, files)| files.source.clone()));
    let mut parents = HashMap::new();
    for folder in &folders {
        for child in folder.join("subagents").list() {
            parents.insert(child.name().to_owned(), folder.name().to_owned());
        }
    }
    parents
}

fn read(files: &Files, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
    let about = About::read(files, problems);
    let mut session = Session::new(HARNESS, &about.id, files.source.path());
    session.cwd.clone_from(&about.cwd);
    session.home.clone_from(&about.home);
    if depth == Depth::Boundaries && !may_have_boundary(files, &about) {
        return Ok(session);
    }
    // The history is read first, so that in a live session it is never ahead of the log.
    let history = match &files.history {
        Some(input) if files.log.is_some() || files.has_checkpoints() => {
            let history = Snapshot::of_lines(input, &[], problems);
            problems.note(history)
        }
        Some(input) => Some(Snapshot::of_lines(input, &SUMMARY_SIGNS, problems)?),
        None => None,
    };
    let mut of_sidecars = Problems::default();
    let mut replay = Replay::new(session, files, &about, history.as_ref(), &mut of_sidecars);
    if let Some(input) = &files.log {
        match log::read(input, problems, |line| replay.line(line)) {
            Err(problem) if files.has_checkpoints() => problems.push(problem),
            read => read?,
        }
    }
    let session = replay.finish(history.as_ref());
    problems.append(of_sidecars);
    Ok(session)
}

/// Cleared results leave their placeholder in the history, so its absence rules out a prune.
fn may_have_boundary(files: &Files, about: &About) -> bool {
    let markers = [user_item::SUMMARY_OPENING, pruning::CLEARED_IN_ASCII];
    let events = [log::CHECKPOINT, log::COMPLETED, log::FAILED];
    files.has_checkpoints()
        || !files.sidecars(store::REQUESTS, ".json").is_empty()
        || files.history.as_ref().map_or(about.prunes, |history| history.may_contain(&markers))
        || files.log.as_ref().is_some_and(|log| log.may_contain(&events))
}
