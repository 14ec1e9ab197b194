//! Gemini CLI: one JSON Lines log a session, whose records edit a list of messages.
//!
//! No record marks a boundary. The harness restates its whole history when it compresses, prunes,
//! resumes or rewinds. A rewrite is a compression if the new list opens with a summary that the log
//! has not had, and a prune if it shortens a tool's output. *Before* is the list ahead of the
//! rewrite, and *after* is the list just ahead of the next reply.
//!
//! [`replay`] plays each [`record`] onto the [`list`], and hands a [`rewrite`] over whole.

mod list;
pub(super) mod parts;
mod record;
mod replay;
mod rewrite;

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::parts::{ACKNOWLEDGEMENT, Link};
use self::record::{Draft, Record, Repeats};
use self::replay::Replay;
use super::home::Home;
use crate::format::{Format, Store, Uncheckable};
use crate::model::SourceId;
use crate::problem::Problems;
use crate::read::json::Fields;
use crate::read::records;
use crate::read::seams::{ByName, Seams};
use crate::read::sign::Sign;
use crate::source::Source;
use crate::{Depth, Environment, Harness, Problem, Session, StoredSession};

const HARNESS: Harness = Harness("gemini");

const HOME: Home = Home {
    name: ".gemini",
    sessions: "tmp",
    secrets: &[
        ".env",
        "a2a-oauth-tokens.json",
        "gemini-credentials.json",
        "google_accounts.json",
        "mcp-oauth-tokens.json",
        "oauth_creds.json",
        "settings.json",
    ],
};

/// A log with none of these has no boundary, whole or cut.
const MARKERS: [&str; 5] = [
    ACKNOWLEDGEMENT,
    "Output too large. Showing first ",
    " bytes omitted to conserve memory",
    "state_snapshot",
    "tool_output_masked",
];

/// What gives away a record of a rewrite.
const SIGNS: [Sign; 4] = [
    Sign { name: "$patch", value: "" },
    Sign { name: "messages", value: "[" },
    Sign { name: "text", value: r#""<state_snapshot>"# },
    Sign { name: "text", value: r#""Got it. Thanks for the additional"# },
];

pub(crate) struct Gemini;

impl Format for Gemini {
    fn harness(&self) -> Harness {
        HARNESS
    }

    fn default_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        let home = environment.path_or("GEMINI_CLI_HOME", "");
        // The second is used under the macOS sandbox.
        vec![home.join(".gemini/tmp"), home.join(".cache/.gemini/tmp")]
    }

    fn recognises_record(&self, record: &Fields<'_>) -> bool {
        header_id(record).is_some()
            || record.is("type", "gemini") && record.has("id") && record.has("content")
    }

    fn cannot_check(&self, file: &Source) -> Option<Uncheckable> {
        let is_one_object = records::find(file, |record| {
            let first = Fields::parse(record.text)?;
            Ok(Some(header_id(&first).is_some() && first.has("messages")))
        });
        is_one_object.ok()??.then_some(Uncheckable {
            kind: "a Gemini CLI session in the older form of one JSON object",
            advice: "it never shows a compression; newer releases keep a .jsonl log that does",
        })
    }

    fn telltales(&self) -> &'static [&'static str] {
        &["projectHash", "<state_snapshot>"]
    }

    fn is_boundary(&self, record: &Fields<'_>) -> bool {
        let message = record.get("content").filter(|_| record.has("id") || record.has("timestamp"));
        let rewrite = message.or_else(|| record.get("$set")).or_else(|| record.get("$patch"));
        rewrite.is_some_and(|rewrite| rewrite.get().contains("\"<state_snapshot>"))
    }

    fn passes_over(&self, path: &Source) -> bool {
        match path.names_upward() {
            // The history of prompts, saved tool output and the like.
            [name, _, "tmp", ".gemini", _] => name != "chats",
            _ => HOME.bars(path),
        }
    }

    fn expects(&self, file: &Source) -> bool {
        let [name, "chats", _, "tmp", ".gemini"] = file.names_upward() else { return false };
        name.starts_with("session-") && name.ends_with(".jsonl")
    }

    fn seams(&self) -> Box<dyn Seams> {
        ByName::boxed(header_id)
    }

    fn sessions(&self, stores: Vec<Store>, _problems: &mut Problems) -> Vec<StoredSession> {
        let logs = stores.into_par_iter().filter_map(Store::into_file);
        let mut logs: Vec<_> = logs.map(Log::open).collect();
        // A resume can leave a second log under the same id, with nothing said in it.
        let mut counts = FxHashMap::<_, usize>::default();
        logs.iter().for_each(|log| *counts.entry(log.id.clone()).or_default() += 1);
        logs.retain(|log| counts[&log.id] == 1 || log.has_conversation());
        logs.into_iter().map(Log::stored).collect()
    }
}

fn header_id(record: &Fields<'_>) -> Option<String> {
    record.text("projectHash").and(record.text("sessionId")).map(String::from)
}

struct Log {
    file: Source,
    id: String,
    has_header: bool,
    is_subagent: bool,
}

impl Log {
    fn open(file: Source) -> Self {
        // Whatever is wrong with the file is reported when it is read.
        let header = records::find(&file, |record| {
            let first = Fields::parse(record.text)?;
            Ok(Some((header_id(&first), first.is("kind", "subagent"))))
        });
        let (id, is_subagent) = header.ok().flatten().unwrap_or_default();
        Self { has_header: id.is_some(), id: id.unwrap_or_else(|| file.stem()), file, is_subagent }
    }

    fn has_conversation(&self) -> bool {
        let speaks = |draft: &Draft| {
            draft.speaker.is_some()
                && draft.content.iter().any(|part| part.link() != Link::SessionContext)
        };
        let found = records::find(&self.file, |record| {
            Ok(match Record::parse(record, SourceId(0))? {
                Record::Message(draft) => speaks(&draft).then_some(()),
                Record::List(drafts) => drafts.iter().any(speaks).then_some(()),
                _ => None,
            })
        });
        found != Ok(None)
    }

    fn stored(self) -> StoredSession {
        let (id, file, is_subagent) = (self.id.clone(), self.file.clone(), self.is_subagent);
        let mut stored = StoredSession::new(HARNESS, id, &file, move |depth, problems| {
            self.read(depth, problems).map(|session| vec![session])
        });
        stored.subagent = is_subagent;
        stored
    }

    fn read(&self, depth: Depth, problems: &mut Problems) -> Result<Session, Problem> {
        let mut session = self.session();
        if depth == Depth::Boundaries && !self.file.may_contain(&MARKERS) {
            return Ok(session);
        }
        let source = session.add_file(self.file.path());
        let (mut replay, mut repeats) = (Replay::new(session, source), Repeats::default());
        if !self.has_header {
            replay.miss_start();
        }
        records::read(&self.file, &SIGNS, problems, |line| {
            let record = Record::parse(line, source)?;
            if !repeats.has(&record, line.text) {
                replay.add(record, line.line);
            }
            Ok(())
        })?;
        Ok(replay.finish(problems))
    }

    /// The log is `<project>/chats/<name>`, or for a sub-agent `<project>/chats/<parent>/<name>`.
    fn session(&self) -> Session {
        let mut session = Session::new(HARNESS, &self.id, self.file.path());
        let whole = self.file.absolute().unwrap_or_else(|| self.file.clone());
        if let [_, parent, "chats", ..] = whole.names_upward() {
            session.parent = self.is_subagent.then(|| parent.to_owned());
        }
        let chats = whole.ancestors().take(3).find(|folder| folder.name() == "chats");
        let root = chats.and_then(|chats| chats.folder().sidecar(".project_root")?.text().ok());
        session.cwd = root.map(|root| root.trim().to_owned()).filter(|root| !root.is_empty());
        session
    }
}
