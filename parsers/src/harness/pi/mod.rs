//! The Pi coding agent: one JSON Lines file a session, whose records form a tree.
//!
//! A `compaction` record is a summary boundary, and a run of `context_edit` records that changes
//! what the model sees is a prune. The context at any record is built from its path to the root:
//! the newest compaction's system prompt and summary, the tail that it kept and everything since,
//! with the edits applied. *Before* is the context at a boundary's parent; *after* is the context
//! just ahead of the next reply.
//!
//! Programs built on Pi write the same records with a few additions, which are read too. So
//! is the output of a headless run, by [`stream`].

mod context;
mod extension;
mod header;
mod load;
mod message;
mod record;
mod replay;
mod skills;
mod stream;
mod summary;
mod tree;

use std::path::PathBuf;

use rayon::prelude::*;

use self::header::Header;
use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::seams::{ByName, Seams};
use crate::source::Source;
use crate::timeline::Timeline;
use crate::{Depth, Environment, Harness, Problem, Session, StoredSession};

const HARNESS: Harness = Harness("pi");

/// A file with none of these has no boundary, known or unknown.
const MARKERS: [&str; 4] =
    [r#""compaction""#, r#""firstKeptEntryId""#, r#""context_edit""#, r#""reset_boundary""#];

pub(crate) struct Pi;

impl Format for Pi {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        let agent = Source::new(environment.path_or("PI_CODING_AGENT_DIR", ".pi/agent"));
        let chosen = environment
            .path("PI_CODING_AGENT_SESSION_DIR")
            .or_else(|| Some(environment.expand(&session_folder_setting(&agent)?)));
        // The usual folder still holds whatever was written before another was chosen.
        let mut stores = vec![agent.path().join("sessions")];
        stores.extend(chosen);
        stores.extend(stray_sessions(&agent));
        stores.push(environment.home().join(".omp/agent/sessions"));
        stores.push(environment.path_or("XDG_DATA_HOME", ".local/share").join("omp/sessions"));
        let profiles = Source::new(environment.home().join(".omp/profiles")).list();
        stores.extend(profiles.iter().map(|profile| profile.path().join("agent/sessions")));
        stores
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        let has_role = || record.object("message")?.text("role");
        match record.text("type").as_deref() {
            Some("session") => record.text("id").is_some(),
            Some("message") => {
                (record.has("parentId") || record.has("timestamp")) && has_role().is_some()
            }
            Some("compaction") => ["firstKeptEntryId", "firstKeptEntryIndex", "retainedTail"]
                .iter()
                .any(|name| record.has(name)),
            None => header::is_version_4(record),
            _ => stream::is_event(record),
        }
    }

    fn prints(&self, record: &Fields<'_>) -> bool {
        stream::is_event(record)
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["firstKeptEntry", "compaction", "message_end", "stopReason"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let is_typed = record.is("type", "compaction") && record.has("tokensBefore");
        is_typed || record.text("firstKeptEntryId").is_some() && record.text("summary").is_some()
    }

    fn passes_over(&self, path: &Source) -> bool {
        let holds_keys = ["auth.json", "models.json", "oauth.json"].contains(&path.name());
        holds_keys
            && path.parent().is_some_and(|folder| {
                folder.ends_with(".pi/agent") || folder.join("sessions").is_dir()
            })
    }

    fn expects(&self, file: &Source) -> bool {
        let sessions = file.inner_path().ancestors().nth(2);
        file.name().ends_with(".jsonl")
            && sessions.is_some_and(|folder| folder.ends_with(".pi/agent/sessions"))
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(|record| Some(Header::from_record(record)?.id))
    }

    fn sessions(&self, stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        stores.into_par_iter().filter_map(Store::into_file).map(stored).collect()
    }
}

fn stored(input: Source) -> StoredSession {
    if stream::recognises(&input) {
        let (id, path) = (stream::header(&input).id, input.clone());
        let read = move |_, problems: &mut _| Ok(vec![stream::read(&input, problems)?]);
        return StoredSession::new(HARNESS, id, &path, read);
    }
    // Whatever is wrong with the file is reported when it is read.
    let header = Header::read(&input).unwrap_or_else(|_| Header::missing(&input));
    let path = input.clone();
    StoredSession::new(HARNESS, header.id, &path, move |depth, problems| {
        read(&input, depth, problems).map(|session| vec![session])
    })
}

fn read(input: &Source, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
    let header = Header::read(input)?;
    problems.note(header.check_version(input));
    let mut session = Session::new(HARNESS, &header.id, input.path());
    session.cwd.clone_from(&header.cwd);
    if depth == Depth::Boundaries && !input.may_contain(&MARKERS) {
        return Ok(session);
    }
    let tree = load::tree(input, &header, &mut session, problems)?;
    let mut timeline = Timeline::new(session);
    replay::play(&mut timeline, &tree, &header);
    Ok(timeline.finish_timed(problems))
}

fn session_folder_setting(agent: &Source) -> Option<PathBuf> {
    let settings = agent.join("settings.json").find()?.text().ok()?;
    let folder = String::from(Fields::parse(&settings).ok()?.text("sessionDir")?);
    (!folder.is_empty()).then(|| folder.into())
}

/// One old release wrote its sessions to the top of the agent folder.
fn stray_sessions(agent: &Source) -> Vec<PathBuf> {
    let is_session = |path: &Source| {
        path.path().extension().is_some_and(|extension| extension == "jsonl")
            && path.is_file()
            && Header::read(path).is_ok_and(|header| header.version.is_some())
    };
    agent.list().into_iter().filter(is_session).map(|file| file.path().to_owned()).collect()
}
