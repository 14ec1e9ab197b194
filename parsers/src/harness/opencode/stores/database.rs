//! `opencode.db`: the 1.x tables, the 2.x tables, or both after an upgrade.

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::{Connection, Row};

use super::rows::{self, Messages};
use crate::harness::opencode::header::{Header, Release};
use crate::harness::opencode::record::{Millis, Time, may_mark_boundary};
use crate::harness::opencode::v1::{self, FailedSummary};
use crate::harness::opencode::v2::{self, TailReasoning};
use crate::problem::Problems;
use crate::read::json;
use crate::source::sqlite::{self, Database};
use crate::{Depth, Problem, Session, StoredSession};

/// The same file holds tokens and secrets, in tables that SQLite is told to refuse.
const READABLE: [&str; 6] =
    ["message", "part", "session", "session_message", "session_part", "session_v2"];

/// The columns of a session table that are read. A release may lack any but the first.
const HEADER_COLUMNS: [&str; 8] = [
    "id",
    "parent_id",
    "directory",
    "version",
    "time_created",
    "time_updated",
    "revert",
    "project_id",
];

pub(in crate::harness::opencode) fn recognises(tables: &[String]) -> bool {
    let has = |name: &str| tables.iter().any(|table| table == name);
    has("session_v2")
        || has("session") && has("message") && has("part")
        || has("session_message") && (has("session") || tables.iter().any(|table| is_newer(table)))
}

/// Whether this is the session table of a generation after 2.x.
fn is_newer(table: &str) -> bool {
    table.strip_prefix("session_v").and_then(|n| n.parse::<u32>().ok()).is_some_and(|n| n > 2)
}

/// Each session of the database, once even if both generations hold it.
pub(in crate::harness::opencode) fn sessions(
    database: Database,
    problems: &mut Problems,
) -> Vec<StoredSession> {
    let database = database.allow(&READABLE);
    let listing = database.read(|connection| {
        let schema = Schema::read(connection)?;
        Ok((schema.sessions(connection)?, schema))
    });
    let Some((sessions, schema)) = problems.note(listing) else { return Vec::new() };
    if let Some(table) = schema.tables.iter().find(|table| is_newer(table)) {
        let cause = format!("table {table} is from a newer opencode; its sessions were not read");
        problems.push(Problem::incomplete(database.path(), cause));
    }
    let store = Arc::new(Tables { database, schema });
    let stored = |(header, table): (Header, SessionTable)| {
        let (reader, id) = (Arc::clone(&store), header.id.clone());
        header.listed(store.database.source(), move |depth, problems| {
            reader.read(&id, table, depth, problems).map(|session| vec![session])
        })
    };
    sessions.into_iter().map(stored).collect()
}

/// The table that lists a session. One that both list counts as listed by the newer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SessionTable {
    /// `session`, of 1.x or of the 2.x preview.
    Plain,
    /// `session_v2`.
    V2,
}

/// What a database has, as the queries that suit it.
struct Schema {
    tables: Vec<String>,
    /// For each session table, oldest first, a query for its headers.
    headers: Vec<(SessionTable, String)>,
    v1: Option<Messages>,
    v2: Option<Messages>,
}

impl Schema {
    fn read(connection: &Connection) -> rusqlite::Result<Self> {
        let tables = sqlite::tables(connection)?;
        let has = |name: &str| tables.iter().any(|table| table == name);
        let mut headers = Vec::new();
        for (table, name) in [(SessionTable::Plain, "session"), (SessionTable::V2, "session_v2")] {
            let present = sqlite::columns(connection, name)?;
            let or_null =
                |column| if present.iter().any(|own| own == column) { column } else { "NULL" };
            if !present.is_empty() {
                let columns = HEADER_COLUMNS.map(or_null).join(", ");
                headers.push((table, format!("SELECT {columns} FROM {name}")));
            }
        }
        let v1 = has("message").then_some(Messages::V1);
        let numbered = sqlite::columns(connection, "session_message")?.contains(&"seq".to_owned());
        let v2 = (has("session_message") || has("session_v2"))
            .then(|| Messages::v2(numbered, has("session_part")));
        Ok(Self { tables, headers, v1, v2 })
    }

    fn sessions(&self, connection: &Connection) -> rusqlite::Result<Vec<(Header, SessionTable)>> {
        let mut sessions = BTreeMap::new();
        for (table, query) in &self.headers {
            for header in connection.prepare(query)?.query_map([], header)? {
                let header = header?;
                sessions.insert(header.id.clone(), (header, *table));
            }
        }
        Ok(sessions.into_values().collect())
    }
}

fn header(row: &Row<'_>) -> rusqlite::Result<Header> {
    let text = |index| sqlite::text(row, index);
    let time = |index| row.get(index).ok().map(Millis);
    Ok(Header {
        id: row.get(0)?,
        parent: text(1),
        cwd: text(2),
        version: text(3),
        project: text(7),
        time: Time { created: time(4), updated: time(5), ..Time::default() },
        revert: text(6).and_then(|revert| json::parse(&revert).ok()),
    })
}

struct Tables {
    database: Database,
    schema: Schema,
}

/// What must be read of a session.
struct Plan {
    header: Header,
    v1: Option<Messages>,
    v2: Option<Messages>,
}

impl Tables {
    fn read(
        &self,
        id: &str,
        table: SessionTable,
        depth: Depth,
        problems: &mut Problems,
    ) -> Result<Session, Problem> {
        let Plan { header, v1, v2 } = self.database.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            self.plan(&snapshot, id, table, depth)
        })?;
        let mut timeline = header.timeline(self.database.path());
        let mut history = v1::History::default();
        if let Some(messages) = v1 {
            // After an upgrade, the live branch ends where the 2.x rows say.
            let revert = header.revert.clone().filter(|_| v2.is_none());
            let mut walk =
                v1::Walk::new(&Header { revert, ..header.clone() }, FailedSummary::Ignored);
            messages.each(&self.database, id, &mut timeline, |timeline, message, parts| {
                walk.message(timeline, message, parts);
            });
            history = walk.finish(&mut timeline);
        }
        if let Some(messages) = v2 {
            let reasoning = match header.release() {
                _ if !messages.has_parts() => TailReasoning::Kept,
                Some(release) if release >= Release(2, 2) => TailReasoning::Dropped,
                _ => TailReasoning::ProbablyDropped,
            };
            let mut walk = v2::Walk::new(&header, reasoning, history);
            messages.each(&self.database, id, &mut timeline, |timeline, row, parts| {
                walk.row(timeline, row, parts);
            });
            walk.leave_copies(&mut timeline);
        }
        Ok(header.finish(timeline, problems))
    }

    fn plan(
        &self,
        connection: &Connection,
        id: &str,
        table: SessionTable,
        depth: Depth,
    ) -> rusqlite::Result<Plan> {
        let mut found = None;
        if let Some((_, query)) = self.schema.headers.iter().find(|(own, _)| *own == table) {
            let mut query = connection.prepare_cached(&format!("{query} WHERE id = ?1"))?;
            found = query.query_map([id], header)?.next().transpose()?;
        }
        // A session that has been deleted since it was listed has no rows left.
        let header = found.unwrap_or_else(|| Header::unknown(id));
        let any = |query, test: fn(&[u8]) -> bool| rows::any(connection, query, id, test);
        let v1 = match self.schema.v1 {
            Some(v1) if any("SELECT id FROM message WHERE session_id = ?1", |_| true)? => Some(v1),
            _ => None,
        };
        // Late 1.x releases have a `session_message` table too, which their requests do not use.
        let v2 = self.schema.v2.filter(|_| table == SessionTable::V2 || v1.is_none());
        let kinds = "SELECT DISTINCT type FROM session_message WHERE session_id = ?1";
        let is_wanted = depth != Depth::Boundaries
            || v2.is_some()
                && any(kinds, |kind| str::from_utf8(kind).map_or(true, v2::may_be_boundary))?
            || v1.is_some()
                && (any("SELECT data FROM message WHERE session_id = ?1", may_mark_boundary)?
                    || any("SELECT data FROM part WHERE session_id = ?1", may_mark_boundary)?);
        Ok(Plan { header, v1: v1.filter(|_| is_wanted), v2: v2.filter(|_| is_wanted) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;

    #[test]
    fn no_query_can_read_a_table_of_secrets() {
        let secret = ["account", "account_state", "control_account", "credential", "session_share"];
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("opencode.db");
        let writer = Connection::open(&path).unwrap();
        for table in secret.iter().chain(&["session"]) {
            writer.execute_batch(&format!("CREATE TABLE {table} (id)")).unwrap();
        }
        let database = Database::new(&Source::new(path)).unwrap().allow(&READABLE);
        let select = |table| {
            database.read(|connection| connection.execute_batch(&format!("SELECT id FROM {table}")))
        };
        assert_eq!(select("session"), Ok(()));
        for table in secret {
            assert!(select(table).unwrap_err().message.contains("prohibited"), "{table}");
        }
    }
}
