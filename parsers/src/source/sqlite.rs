//! Opens a SQLite store so that none of its files is changed or added.
//!
//! Plain read-only mode leaves side files behind and `immutable=1` misses the write-ahead log, so
//! the way in depends on the files that are there; see [`Access`].

mod access;
mod copy;
mod pool;

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rusqlite::{Connection, ErrorCode, Row};

use self::access::{Access, LOCK_WAIT, State};
use self::copy::Copies;
use self::pool::Pool;
use super::decode::{MAGIC, is_plain};
use super::{RECORD_LIMIT, Source};
use crate::Problem;

/// How often a read without locks is tried while the files keep changing.
const ATTEMPTS: usize = 5;

/// A database that any number of threads can read. Clones share their connections.
#[derive(Clone, Debug)]
pub(crate) struct Database {
    readable: &'static [&'static str],
    // Before `files`, so that connections close before a temporary copy is removed.
    shared: Arc<Shared>,
    files: Arc<Files>,
}

#[derive(Debug, Default)]
struct Shared {
    pool: Pool,
    /// Set by a lasting lock, so that each further session fails at once.
    locked: OnceLock<Problem>,
}

#[derive(Debug)]
struct Files {
    input: Source,
    header: [u8; 100],
    way: Way,
}

#[derive(Debug)]
enum Way {
    /// SQLite opens this file. It keeps side files beside the real file, not beside a link to it.
    InPlace(Source),
    /// Each connection has a copy of its own, so readers take turns with one.
    Copied(Mutex<Copies>),
}

impl Database {
    /// A database of which only the schema can be read until [`allow`](Self::allow) says more.
    pub fn new(input: &Source) -> Result<Self, Problem> {
        let mut header = [0; 100];
        (input.open()?.read_exact(&mut header))
            .map_err(|_| Problem::unreadable(input, "the database is truncated"))?;
        let stored_magic = || input.on_disk().and_then(|file| file.head(MAGIC));
        let way = if input.is_on_disk() && stored_magic().is_ok_and(|magic| is_plain(&magic)) {
            let linked = input.link_target().and_then(|_| input.real());
            Way::InPlace(linked.unwrap_or_else(|| input.clone()))
        } else {
            Way::Copied(Mutex::default())
        };
        let files = Arc::new(Files { input: input.clone(), header, way });
        Ok(Self { readable: &[], shared: Arc::default(), files })
    }

    pub fn source(&self) -> &Source {
        &self.files.input
    }

    pub fn path(&self) -> &Path {
        self.files.input.path()
    }

    /// Names the only tables that queries may read. SQLite's authorizer refuses all others, so no
    /// mistake in a query can reach a harness's credentials.
    pub fn allow(self, tables: &'static [&'static str]) -> Self {
        Self { readable: tables, shared: Arc::default(), ..self }
    }

    /// Runs some queries. They may be run again, so they must have no other effect; and they must
    /// be short, since an open cursor can lock the harness out.
    pub fn read<T>(
        &self,
        mut queries: impl FnMut(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Problem> {
        let Shared { pool, locked } = &*self.shared;
        let real = match &self.files.way {
            Way::InPlace(real) => real,
            Way::Copied(copies) => {
                let mut copies = copies.lock().unwrap_or_else(PoisonError::into_inner);
                let connect = || copies.connect(self.source(), self.readable);
                let connection = pool.take(State::OF_COPY).map_or_else(connect, Ok)?;
                let result = queries(&connection).map_err(|error| self.problem(&error));
                pool.put(State::OF_COPY, connection);
                return result;
            }
        };
        for _ in 0..ATTEMPTS {
            if let Some(problem) = locked.get() {
                return Err(problem.clone());
            }
            let state = self.state(real);
            let result = pool
                .take(state)
                .map_or_else(|| state.access.connect(real.path(), self.readable), Ok)
                .and_then(|connection| Ok((queries(&connection)?, connection)))
                .map_err(|error| self.problem(&error));
            if self.state(real) == state {
                let (value, connection) = result?;
                pool.put(state, connection);
                return Ok(value);
            }
        }
        Err(Problem::unreadable(self.path(), "the database kept changing while it was being read"))
    }

    /// Asks `judge` whose tables these are. A stranger's database is never locked or waited for,
    /// unless its schema may be in its log.
    pub fn recognise<T>(
        &self,
        judge: impl Fn(&[String]) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let locked = || match self.read(tables) {
            Ok(tables) => Ok(judge(&tables)),
            Err(problem) => self.check_length().and(Err(problem)),
        };
        let Way::InPlace(real) = &self.files.way else { return locked() };
        let connection = Access::Immutable.connect(real.path(), &[]);
        let unlocked = connection.and_then(|connection| tables(&connection));
        let logged = matches!(self.state(real).access, Access::SharedLog | Access::PrivateLog);
        match unlocked.map(|tables| judge(&tables)) {
            Ok(None) if !logged => Ok(None),
            Ok(Some(verdict)) => Ok(Some(verdict)),
            // Without a lock, a commit that is under way looks like corruption.
            Ok(None) | Err(_) => locked(),
        }
    }

    /// Fails if the file is shorter than its header says, which queries alone might never notice.
    pub fn check_length(&self) -> Result<(), Problem> {
        let Files { way, header, .. } = &*self.files;
        let page = match u16::from_be_bytes([header[16], header[17]]) {
            1 => 65536,
            size => u64::from(size),
        };
        let pages = u32::from_be_bytes([header[28], header[29], header[30], header[31]]);
        let expected = u64::from(pages) * page;
        let (length, may_grow) = match way {
            Way::InPlace(real) => {
                let of =
                    |suffix| real.with_suffix(suffix).metadata().map_or(0, |about| about.length);
                // A checkpoint or a commit that is under way may not have written the last pages.
                (of(""), of("") + of("-wal") >= expected || of("-journal") > 0)
            }
            Way::Copied(copies) => {
                let length = copies.lock().unwrap_or_else(PoisonError::into_inner).length;
                (length.unwrap_or(expected), false)
            }
        };
        if length < expected && !may_grow {
            let cause = format!("the database is truncated: {length} of {expected} bytes");
            return Err(Problem::unreadable(self.path(), cause));
        }
        Ok(())
    }

    fn state(&self, real: &Source) -> State {
        let write_ahead = self.files.header[18] == 2;
        State::of(real, write_ahead)
    }

    fn problem(&self, error: &rusqlite::Error) -> Problem {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                let cause = format!("another process kept the database locked for {LOCK_WAIT:?}");
                self.shared.locked.get_or_init(|| Problem::unreadable(self.path(), cause)).clone()
            }
            Some(ErrorCode::ReadOnly) => {
                let cause = "a write was interrupted, and only the harness may roll it back";
                Problem::unreadable(self.path(), cause)
            }
            Some(ErrorCode::TooBig) => {
                let cause = format!("a row is over the limit of {} MiB", RECORD_LIMIT >> 20);
                Problem::unreadable(self.path(), cause)
            }
            _ => Problem::unreadable(self.path(), error),
        }
    }
}

/// The names of a database's tables.
pub(crate) fn tables(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut query = connection.prepare("SELECT name FROM sqlite_master WHERE type = 'table'")?;
    query.query_map([], |row| row.get(0))?.collect()
}

/// The names of a readable table's columns; none if there is no such table.
pub(crate) fn columns(connection: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    let mut query = connection.prepare(&format!("PRAGMA table_info({table})"))?;
    query.query_map([], |row| row.get(1))?.collect()
}

/// A column that holds text or a blob.
pub(crate) fn bytes<'r>(row: &'r Row<'_>, column: usize) -> Option<&'r [u8]> {
    row.get_ref(column).ok()?.as_bytes().ok()
}

/// The same, with U+FFFD for what is not UTF-8.
pub(crate) fn text(row: &Row<'_>, column: usize) -> Option<String> {
    bytes(row, column).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn database(folder: &TempDir) -> Database {
        let path = folder.path().join("store.db");
        let schema = "CREATE TABLE note (text); INSERT INTO note VALUES ('hello');
                      CREATE TABLE credential (token); INSERT INTO credential VALUES ('secret');
                      CREATE VIEW summary AS SELECT token AS text FROM credential;";
        Connection::open(&path).unwrap().execute_batch(schema).unwrap();
        Database::new(&Source::new(path)).unwrap()
    }

    fn first(database: &Database, query: &str) -> Result<String, Problem> {
        database.read(|connection| connection.query_row(query, [], |row| row.get(0)))
    }

    #[test]
    fn no_table_can_be_read_until_it_is_allowed() {
        let folder = tempfile::tempdir().unwrap();
        let database = database(&folder);
        assert_eq!(database.read(tables).unwrap(), ["note", "credential"]);
        assert!(first(&database, "SELECT text FROM note").is_err());
        assert_eq!(first(&database.allow(&["note"]), "SELECT text FROM note").unwrap(), "hello");
    }

    #[test]
    fn a_table_that_is_not_allowed_is_refused_however_a_query_reaches_it() {
        let folder = tempfile::tempdir().unwrap();
        let database = database(&folder).allow(&["note", "summary"]);
        for query in [
            "SELECT token FROM credential",
            "SELECT token FROM CREDENTIAL",
            "SELECT 'rows: ' || count(*) FROM credential",
            "SELECT text FROM note WHERE EXISTS (SELECT 1 FROM credential WHERE token > text)",
            "SELECT text FROM summary",
        ] {
            let message = first(&database, query).unwrap_err().message;
            assert!(
                message.contains("prohibited") || message.contains("not authorized"),
                "{message}"
            );
        }
        assert!(database.read(|connection| columns(connection, "credential")).is_err());
    }

    #[test]
    fn nothing_can_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let database = database(&folder).allow(&["note"]);
        for statement in ["DELETE FROM note", "PRAGMA journal_mode = WAL", "ATTACH ':memory:' AS m"]
        {
            assert!(database.read(|connection| connection.execute_batch(statement)).is_err());
        }
    }

    #[test]
    fn a_read_without_locks_is_repeated_if_the_file_changed_under_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = database(&folder).path().to_owned();
        let write = |statement| Connection::open(&path).unwrap().execute_batch(statement).unwrap();
        write("PRAGMA journal_mode = WAL");
        let database = Database::new(&Source::new(&path)).unwrap().allow(&["note"]);
        let mut pending = Some("INSERT INTO note VALUES (zeroblob(50000))");
        let count = database.read(|connection| {
            let count = connection.query_row("SELECT count(*) FROM note", [], |row| row.get(0));
            pending.take().into_iter().for_each(write);
            count
        });
        assert_eq!(count, Ok(2));
    }
}
