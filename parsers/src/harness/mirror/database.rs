//! Lists the sessions of a `state.db` and fetches their histories.
//!
//! The database has a rollback journal, so Mirror cannot write while a query is open. Rows are
//! therefore fetched in short batches and decoded in between.

use prost::Message;
use rusqlite::{Connection, params};

use super::HARNESS;
use super::proto::AgentMessage;
use super::proto::agent_message::Payload;
use super::replay::{Provenance, Replay};
use crate::problem::Problems;
use crate::read::{json, time};
use crate::source::sqlite::{self, Database, bytes, text};
use crate::{Depth, Place, Problem, Session, Severity, Stamp, StoredSession};

const ENTRIES: &str = "react_entry";
const TABLES: [&str; 3] = [ENTRIES, "react_session", "react_system_prompt"];

const NEWEST_VERSION: i64 = 4;

/// A batch ends at whichever of these it reaches first.
const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 2 << 20;

pub(super) fn sessions(
    database: Database,
    problems: &mut Problems,
) -> Result<Vec<StoredSession>, Problem> {
    let database = database.allow(&TABLES);
    let is_newer = schema_version(&database)? > NEWEST_VERSION;
    if is_newer {
        let cause = format!(
            "written in a Mirror schema newer than version {NEWEST_VERSION}; compactions may be missed"
        );
        problems.push(Problem::incomplete(database.path(), cause));
    }
    let (mut sessions, mut after) = (Vec::new(), i64::MIN);
    loop {
        let batch = database.read(|connection| Listing::batch(connection, after))?;
        let Some(last) = batch.last() else { return Ok(sessions) };
        after = last.rowid;
        for listing in batch {
            let (id, modified) = (listing.id.clone(), listing.modified);
            let own = database.clone();
            let mut stored =
                StoredSession::new(HARNESS, id, database.source(), move |depth, problems| {
                    // The cheap test for a boundary may not hold in a schema that is unknown.
                    let depth = if is_newer { Depth::Full } else { depth };
                    listing.read(&own, depth, problems).map(|session| vec![session])
                });
            stored.modified = modified.and_then(time::system);
            sessions.push(stored);
        }
    }
}

/// Fails for the versions from before Mirror's first release.
fn schema_version(database: &Database) -> Result<i64, Problem> {
    let (version, columns) = database.read(|connection| {
        let version = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        Ok((version, sqlite::columns(connection, ENTRIES)?))
    })?;
    // A database that was dumped and restored has lost its version, but not its columns.
    let is_old = match version {
        1 | 2 => true,
        0 => !columns.iter().any(|column| column == "system_prompt_hash"),
        _ => false,
    };
    if is_old {
        let cause = "written in Mirror's schema version 1 or 2, which is not read; to upgrade it in \
            place, open it once with Mirror 0.1.0 or later (mirror --database PATH)";
        return Err(Problem::unreadable(database.path(), cause));
    }
    Ok(version)
}

/// A row of `react_session`.
struct Listing {
    rowid: i64,
    id: String,
    workspace: Option<String>,
    /// `None` if it cannot be made out.
    lineage: Option<Vec<Stretch>>,
    modified: Option<jiff::Timestamp>,
}

/// The rows that a history takes from one session.
#[derive(Clone)]
struct Stretch {
    session: String,
    last_sequence: i64,
}

impl Listing {
    fn batch(connection: &Connection, after: i64) -> rusqlite::Result<Vec<Self>> {
        let mut query = connection.prepare(
            "SELECT rowid, id, workspace, lineage, fork_points,
                (SELECT payload FROM react_entry WHERE session_id = react_session.id
                    ORDER BY sequence DESC LIMIT 1)
            FROM react_session WHERE rowid > ? ORDER BY rowid LIMIT ?",
        )?;
        let listings = query.query_map(params![after, BATCH_ROWS as i64], |row| {
            let id = text(row, 1).unwrap_or_default();
            let newest = bytes(row, 5).and_then(|payload| AgentMessage::decode(payload).ok());
            Ok(Self {
                rowid: row.get(0)?,
                workspace: text(row, 2),
                lineage: text(row, 3)
                    .zip(text(row, 4))
                    .and_then(|(ids, to)| lineage(&id, &ids, &to)),
                modified: newest.and_then(|newest| newest.time()),
                id,
            })
        })?;
        listings.collect()
    }

    fn read(
        &self,
        database: &Database,
        depth: Depth,
        problems: &mut Problems,
    ) -> Result<Session, Problem> {
        let mut session = Session::new(HARNESS, &self.id, database.path());
        session.cwd.clone_from(&self.workspace);
        let source = session.add_table(database.path(), ENTRIES);
        let mut flaw = |cause| {
            let place = Place::Row { table: "react_session", row: self.rowid as u64 };
            problems.push(Problem::incomplete(database.path(), cause).at(place));
        };
        let lineage = self.lineage.clone().unwrap_or_else(|| {
            flaw("the session's lineage cannot be read, so only its own rows were");
            vec![Stretch::whole(&self.id)]
        });
        let surveys = lineage.iter().map(|stretch| database.read(|c| stretch.survey(c)));
        let surveys = surveys.collect::<Result<Vec<_>, _>>()?;
        if surveys.contains(&Survey::Missing) {
            flaw("a session that this one inherits from is missing");
        } else if depth == Depth::Boundaries && !surveys.contains(&Survey::SeveralWindows) {
            return Ok(session);
        }

        let mut replay = Replay::new(session);
        let mut after = i64::MIN;
        for (stretch, survey) in lineage.iter().zip(surveys) {
            if survey == Survey::Missing {
                replay.miss_rows();
            }
            let provenance =
                if stretch.session == self.id { Provenance::Own } else { Provenance::Inherited };
            while let Some(batch) = problems.note(database.read(|c| stretch.rows(c, after))) {
                let Some(last) = batch.last() else { break };
                after = last.sequence;
                for row in batch {
                    let rowid = row.rowid;
                    match row.decode(database, problems) {
                        Some(message) => {
                            let stamp = Stamp::new(source, rowid, message.time());
                            replay.add(&message, stamp, provenance);
                        }
                        None => replay.miss_rows(),
                    }
                }
            }
        }
        Ok(replay.finish(problems))
    }
}

/// Parses the two parallel JSON arrays. A session from before forks existed has them empty.
fn lineage(own: &str, sessions: &str, fork_points: &str) -> Option<Vec<Stretch>> {
    let sessions: Vec<String> = json::parse(sessions).ok()?;
    let fork_points: Vec<i64> = json::parse(fork_points).ok()?;
    let Some(last) = sessions.last() else { return Some(vec![Stretch::whole(own)]) };
    let is_sound = last == own && sessions.len() == fork_points.len();
    let stretch = |(session, last_sequence)| Stretch { session, last_sequence };
    is_sound.then(|| sessions.into_iter().zip(fork_points).map(stretch).collect())
}

/// What the indexes alone tell of a stretch.
#[derive(PartialEq)]
enum Survey {
    Missing,
    /// No `context_window` row but the one that opens the history, so no boundary.
    OneWindow,
    SeveralWindows,
}

impl Stretch {
    fn whole(session: &str) -> Self {
        Self { session: session.to_owned(), last_sequence: i64::MAX }
    }

    fn survey(&self, connection: &Connection) -> rusqlite::Result<Survey> {
        let query = "SELECT EXISTS (SELECT 1 FROM react_session WHERE id = ?1),
            EXISTS (SELECT 1 FROM react_entry WHERE session_id = ?1
                AND sequence > 1 AND sequence <= ?2 AND system_prompt_hash IS NOT NULL)";
        connection.query_row(query, params![self.session, self.last_sequence], |row| {
            Ok(match (row.get(0)?, row.get(1)?) {
                (false, _) => Survey::Missing,
                (true, false) => Survey::OneWindow,
                (true, true) => Survey::SeveralWindows,
            })
        })
    }

    /// The next batch of rows after that sequence.
    fn rows(&self, connection: &Connection, after: i64) -> rusqlite::Result<Vec<Row>> {
        let mut query = connection.prepare(
            "SELECT entry.rowid, sequence, payload, system_prompt_hash IS NOT NULL, content
            FROM react_entry AS entry LEFT JOIN react_system_prompt ON hash = system_prompt_hash
            WHERE session_id = ? AND sequence > ? AND sequence <= ? ORDER BY sequence",
        )?;
        let mut rows = query.query(params![self.session, after, self.last_sequence])?;
        let (mut batch, mut size) = (Vec::new(), 0);
        while batch.len() < BATCH_ROWS
            && size < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            let payload = bytes(row, 2).unwrap_or_default().to_vec();
            size += payload.len();
            batch.push(Row {
                rowid: row.get::<_, i64>(0)? as u64,
                sequence: row.get(1)?,
                payload,
                is_window: row.get(3)?,
                system_prompt: text(row, 4),
            });
        }
        Ok(batch)
    }
}

/// A row of `react_entry`.
struct Row {
    rowid: u64,
    sequence: i64,
    payload: Vec<u8>,
    is_window: bool,
    system_prompt: Option<String>,
}

impl Row {
    /// The message as Mirror had it in memory, with its sequence and system prompt.
    fn decode(self, database: &Database, problems: &mut Problems) -> Option<AgentMessage> {
        let mut report = |severity, cause| {
            let place = Place::Row { table: ENTRIES, row: self.rowid };
            problems.push(Problem::new(severity, database.path(), cause).at(place));
        };
        let is_whole = |message: &AgentMessage| match message.payload {
            Some(Payload::ContextWindow(_)) => true,
            _ => !self.is_window && !self.payload.is_empty(),
        };
        let Some(mut message) = AgentMessage::decode(&*self.payload).ok().filter(is_whole) else {
            if self.is_window {
                report(Severity::Incomplete, "a row that may be a compaction does not decode");
            } else {
                report(Severity::Damaged, "a row does not decode; it was left out");
            }
            return None;
        };
        message.sequence = self.sequence.try_into().ok();
        if let Some(Payload::ContextWindow(window)) = &mut message.payload {
            match self.system_prompt {
                Some(prompt) => window.system_prompt = prompt,
                None if self.is_window => {
                    report(Severity::Incomplete, "the row's system prompt is missing");
                }
                None => {}
            }
        }
        Some(message)
    }
}
