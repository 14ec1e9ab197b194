//! Qwen Code: one JSON Lines file for each session and sub-agent, whose rows form a tree.
//!
//! A `chat_compression` row is a boundary, and stores the whole new [`history`]. *Before* is the
//! context at its parent. *After* is that history and all up to the next reply, with any prompt or
//! result that set the compression off and that the history lacks.
//!
//! The rows have Claude Code's envelope around the parts of Gemini CLI, of which this is a fork.

mod clearing;
mod history;
mod replay;
mod row;

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::replay::Replay;
use self::row::Row;
use super::home::Home;
use crate::format::{Format, Store};
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::seams::{ByName, Seams};
use crate::read::sign::Sign;
use crate::read::text::is_uuid;
use crate::source::Source;
use crate::{Depth, Environment, Harness, Problem, Session, StoredSession};

const HARNESS: Harness = Harness("qwen");

const HOME: Home = Home {
    name: ".qwen",
    sessions: "projects",
    secrets: &[".env", "mcp-oauth-tokens.json", "oauth_creds.json", "settings.json"],
};

/// A file with neither of these has no boundary, known or unknown.
const MARKERS: [&str; 3] = ["chat_compression", "compressedHistory", "compressionStatus"];

/// What gives away the row of a boundary.
const SIGNS: [Sign; 2] = [
    Sign { name: "subtype", value: r#""chat_compr"# },
    Sign { name: "compressedHistory", value: "" },
];

pub(crate) struct Qwen;

impl Format for Qwen {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        let home = environment.path_or("QWEN_HOME", ".qwen");
        let chosen = environment
            .path("QWEN_RUNTIME_DIR")
            .or_else(|| Some(environment.expand(&runtime_folder_setting(&Source::new(&home))?)));
        // The usual folder still holds whatever was written before another was chosen.
        chosen.into_iter().chain([home]).map(|root| root.join("projects")).collect()
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        ["uuid", "parentUuid", "sessionId"].iter().all(|name| record.has(name))
            && (record.object("message").is_some_and(|message| message.has("parts"))
                || record.is("type", "system") && record.has("systemPayload"))
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["parentUuid", "chat_compression", "compressedHistory"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        record.is("subtype", "chat_compression") && (record.has("uuid") || record.has("sessionId"))
            || record
                .object("systemPayload")
                .is_some_and(|payload| payload.has("compressedHistory"))
    }

    fn passes_over(&self, path: &Source) -> bool {
        HOME.bars(path)
    }

    fn expects(&self, file: &Source) -> bool {
        let [name, "chats", _, "projects", ".qwen"] = file.names_upward() else { return false };
        name.strip_suffix(".jsonl").is_some_and(is_uuid)
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(|record| {
            record.text("sessionId").filter(|_| Qwen.recognises_record(record)).map(String::from)
        })
    }

    fn sessions(&self, stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        stores.into_par_iter().filter_map(Store::into_file).map(stored).collect()
    }
}

fn stored(file: Source) -> StoredSession {
    // Whatever is wrong with the file is reported when it is read.
    let (first, source) = (first_session(&file).ok().flatten(), file.clone());
    let id = first.as_ref().map_or_else(|| file.stem(), |first| first.id.clone());
    let mut stored = StoredSession::new(HARNESS, id, &source, move |depth, problems| {
        read(&file, depth, problems)
    });
    stored.subagent = first.is_some_and(|first| first.parent.is_some());
    stored
}

/// A file holds several sessions only if files were joined.
fn read(file: &Source, depth: Depth, problems: &mut Problems) -> Result<Vec<Session>, Problem> {
    if depth == Depth::Boundaries && !file.may_contain(&MARKERS) {
        return first_session(file).map(Vec::from_iter);
    }
    let (mut replays, mut places) = (Vec::new(), FxHashMap::default());
    records::read(file, &SIGNS, problems, |record| {
        let row: Row<'_> = record.parse()?;
        let event = row.event()?;
        let place = *places.entry(row.owner()).or_insert_with(|| {
            let mut session = session(file, &row);
            let source = session.add_file(file.path());
            replays.push(Replay::new(session, source));
            replays.len() - 1
        });
        replays[place].add(&row, event, record.line);
        Ok(())
    })?;
    Ok(replays.into_iter().map(|replay| replay.finish(problems)).collect())
}

fn first_session(file: &Source) -> Result<Option<Session>, Problem> {
    records::find(file, |record| Ok(Some(session(file, &record.parse()?))))
}

fn session(file: &Source, row: &Row<'_>) -> Session {
    let mut session = Session::new(HARNESS, row.owner(), file.path());
    session.cwd = row.cwd.as_deref().map(str::to_owned);
    session.version = row.version.as_deref().map(str::to_owned);
    session.parent = row.agent_id.as_ref().map(|_| row.session_id.to_string());
    session
}

/// A relative folder is within each project, so only an absolute one can be searched.
fn runtime_folder_setting(home: &Source) -> Option<PathBuf> {
    let settings = home.join("settings.json").find()?.text().ok()?;
    let advanced = Fields::parse(&settings).ok()?.object("advanced")?;
    let folder = PathBuf::from(&*advanced.text("runtimeOutputDir")?);
    (folder.is_absolute() || folder.starts_with("~")).then_some(folder)
}
