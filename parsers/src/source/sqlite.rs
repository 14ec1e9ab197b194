//! Opens a SQLite store so that none of its files is changed or added.
//!
//! Plain read-only mode leaves side files behind and `immutable=1` misses the write-ahead log, so
//! the way in depends on the files that are there; see [`Access`].

mod access;
mod pool;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rusqlite::{Connection, ErrorCode, Row};
use tempfile::TempDir;

use self::access::{Access, LOCK_WAIT, State};
use self::pool::Pool;
use super::decode::Packing;
use super::{Medium, Source};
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
    /// What SQLite opens. It keeps side files beside the real file, not beside a link to it.
    real: Source,
    header: [u8; 100],
    /// Holds `real` and its log, if the database cannot be opened where it is.
    _unpacked: Option<TempDir>,
}

impl Database {
    /// A database of which only the schema can be read until [`allow`](Self::allow) says more.
    pub fn new(input: &Source) -> Result<Self, Problem> {
        let magic = input.bytes().and_then(|mut file| file.head(4));
        let is_packed = Packing::of(&magic.map_err(|error| input.failed(error))?) != Packing::None;
        let in_place = matches!(input.medium, Medium::Disk) && !is_packed;
        let unpacked = (!in_place).then(|| unpack(input)).transpose()?;
        let real = match &unpacked {
            Some(folder) => Source::new(folder.path().join(UNPACKED)),
            None if input.path.is_symlink() => input.real().unwrap_or_else(|| input.clone()),
            None => input.clone(),
        };
        let mut header = [0; 100];
        real.bytes()
            .and_then(|mut file| file.read_exact(&mut header))
            .map_err(|_| Problem::unreadable(input, "the database is truncated"))?;
        let files = Arc::new(Files { input: input.clone(), real, header, _unpacked: unpacked });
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
        for _ in 0..ATTEMPTS {
            if let Some(problem) = locked.get() {
                return Err(problem.clone());
            }
            let state = self.state();
            let result = pool
                .take(state)
                .map_or_else(|| state.access.connect(self.files.real.path(), self.readable), Ok)
                .and_then(|connection| Ok((queries(&connection)?, connection)))
                .map_err(|error| self.problem(&error));
            if self.state() == state {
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
        let connection = Access::Immutable.connect(self.files.real.path(), &[]);
        let unlocked = connection.and_then(|connection| tables(&connection));
        let logged = matches!(self.state().access, Access::SharedLog | Access::PrivateLog);
        match unlocked.map(|tables| judge(&tables)) {
            Ok(None) if !logged => Ok(None),
            Ok(Some(verdict)) => Ok(Some(verdict)),
            // Without a lock, a commit that is under way looks like corruption.
            Ok(None) | Err(_) => match self.read(tables) {
                Ok(tables) => Ok(judge(&tables)),
                Err(problem) => self.check_length().and(Err(problem)),
            },
        }
    }

    /// Fails if the file is shorter than its header says, which queries alone might never notice.
    pub fn check_length(&self) -> Result<(), Problem> {
        let Files { real, header, .. } = &*self.files;
        let page = match u16::from_be_bytes([header[16], header[17]]) {
            1 => 65536,
            size => u64::from(size),
        };
        let pages = u32::from_be_bytes([header[28], header[29], header[30], header[31]]);
        let expected = u64::from(pages) * page;
        let length = |suffix| real.with_suffix(suffix).metadata().map_or(0, |about| about.length);
        // A checkpoint or a commit that is under way may not have written the last pages yet.
        if length("") + length("-wal") < expected && length("-journal") == 0 {
            let cause = format!("the database is truncated: {} of {expected} bytes", length(""));
            return Err(Problem::unreadable(self.path(), cause));
        }
        Ok(())
    }

    fn state(&self) -> State {
        let write_ahead = self.files.header[18] == 2;
        State::of(&self.files.real, write_ahead)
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
            _ => Problem::unreadable(self.path(), error),
        }
    }
}

/// The name of a database's copy.
const UNPACKED: &str = "unpacked.db";

/// Copies a database into a temporary folder, with its log if it has one.
fn unpack(database: &Source) -> Result<TempDir, Problem> {
    let folder = tempfile::tempdir().map_err(|error| database.failed(error))?;
    let copy = |input: &Source, suffix| {
        let mut content = input.open()?;
        File::create(folder.path().join(format!("{UNPACKED}{suffix}")))
            .and_then(|mut copy| io::copy(&mut content, &mut copy))
            .map_err(|error| input.failed(error))
    };
    copy(database, "")?;
    // Beside a database that is not compressed, the log is that one's and this is an older backup.
    let plain = database.sibling(database.name());
    if let Some(log) =
        plain.with_suffix("-wal").find().filter(|_| plain == *database || !plain.exists())
    {
        copy(&log, "-wal")?;
    }
    Ok(folder)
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
