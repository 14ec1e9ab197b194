//! Opens a SQLite store so that none of its files is changed or added.
//!
//! Plain read-only mode leaves side files behind and `immutable=1` misses the write-ahead log, so
//! the way in depends on the files that are there; see [`Access`].

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::input::{Input, with_suffix};
use crate::Problem;

/// How long another process's lock is waited for.
const LOCK_WAIT: Duration = Duration::from_secs(4);

/// How often a read without locks is tried while the files keep changing.
const ATTEMPTS: usize = 5;

/// A database that any number of threads can read. Clones share their connections.
#[derive(Clone, Debug)]
pub(crate) struct Database {
    input: Input,
    header: [u8; 100],
    readable: &'static [&'static str],
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    idle: Mutex<Vec<(State, Connection)>>,
    /// Set by a lasting lock, so that each further session fails at once.
    locked: OnceLock<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    /// A rollback journal: an ordinary read-only open, which takes locks and makes no file.
    Journal,
    /// `-wal` and `-shm`: a writer may be live, so share its locks but never write its index.
    SharedLog,
    /// `-wal` alone: index the log in private memory, without locks.
    PrivateLog,
    /// Write-ahead mode with no log: the file is all there is.
    Immutable,
}

/// The way in, and for the ways without locks what must not change meanwhile.
#[derive(Clone, Debug, PartialEq, Eq)]
struct State {
    access: Access,
    files: Vec<Option<(u64, Option<SystemTime>)>>,
}

impl Database {
    /// A database of which only the schema can be read until [`allow`](Self::allow) says more.
    pub fn new(input: &Input) -> Result<Self, Problem> {
        let input = input.unpacked()?;
        let mut header = [0; 100];
        File::open(input.on_disk())
            .and_then(|mut file| file.read_exact(&mut header))
            .map_err(|_| Problem::unreadable(input.path(), "the database is truncated"))?;
        Ok(Self { input, header, readable: &[], shared: Arc::default() })
    }

    pub fn path(&self) -> &Path {
        self.input.path()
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
        if let Some(problem) = self.shared.locked.get() {
            return Err(problem.clone());
        }
        let idle = || self.shared.idle.lock().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..ATTEMPTS {
            let state = self.state();
            let reused = idle().pop().filter(|(opened, _)| *opened == state);
            let result = reused
                .map_or_else(|| self.connect(state.access), |(_, connection)| Ok(connection))
                .and_then(|connection| Ok((queries(&connection)?, connection)));
            if self.state() == state {
                let (value, connection) = result.map_err(|error| self.problem(&error))?;
                idle().push((state, connection));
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
        let unlocked = self.connect(Access::Immutable).and_then(|connection| tables(&connection));
        let logged = matches!(self.state().access, Access::SharedLog | Access::PrivateLog);
        match unlocked.map(|tables| judge(&tables)) {
            Ok(None) | Err(_) if logged => Ok(judge(&self.read(tables)?)),
            Ok(verdict) => Ok(verdict),
            Err(error) => self.check_length().and(Err(self.problem(&error))),
        }
    }

    /// Fails if the file is shorter than its header says, which queries alone might never notice.
    pub fn check_length(&self) -> Result<(), Problem> {
        let [.., a, b, c, d] = *self.header.first_chunk::<32>().unwrap_or(&[0; 32]);
        let page = match u16::from_be_bytes([self.header[16], self.header[17]]) {
            1 => 65536,
            size => u64::from(size),
        };
        let expected = u64::from(u32::from_be_bytes([a, b, c, d])) * page;
        let path = self.input.on_disk();
        let length = |suffix| with_suffix(path, suffix).metadata().map_or(0, |about| about.len());
        // A checkpoint or a commit that is under way may not have written the last pages yet.
        if length("") + length("-wal") < expected && length("-journal") == 0 {
            let cause = format!("the database is truncated: {} of {expected} bytes", length(""));
            return Err(Problem::unreadable(self.path(), cause));
        }
        Ok(())
    }

    fn state(&self) -> State {
        // SQLite keeps side files beside the real file, not beside a link to it.
        let path = self.input.on_disk();
        let path = if path.is_symlink() { &path.canonicalize().unwrap_or_default() } else { path };
        let about = |suffix| {
            let about = with_suffix(path, suffix).metadata().ok()?;
            Some((about.len(), about.modified().ok()))
        };
        let write_ahead = self.header[18] == 2;
        match (about("-wal"), about("-shm")) {
            (Some(_), Some(_)) => State { access: Access::SharedLog, files: Vec::new() },
            (log @ Some((1.., _)), None) => {
                State { access: Access::PrivateLog, files: vec![about(""), log] }
            }
            _ if write_ahead => State { access: Access::Immutable, files: vec![about("")] },
            _ => State { access: Access::Journal, files: Vec::new() },
        }
    }

    fn connect(&self, access: Access) -> rusqlite::Result<Connection> {
        let options = match access {
            Access::Journal => "mode=ro",
            Access::SharedLog => "mode=ro&readonly_shm=1",
            Access::PrivateLog if cfg!(windows) => "mode=ro&vfs=win32-none",
            Access::PrivateLog => "mode=ro&vfs=unix-none",
            Access::Immutable => "immutable=1",
        };
        let path = self.input.on_disk().as_os_str().as_encoded_bytes();
        let uri = format!("file:{}?{options}", percent_encode(path, NON_ALPHANUMERIC));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(uri, flags)?;
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        if access == Access::PrivateLog {
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        let readable = self.readable;
        connection
            .authorizer(Some(move |asked: AuthContext<'_>| authorize(readable, asked.action)))?;
        Ok(connection)
    }

    fn problem(&self, error: &rusqlite::Error) -> Problem {
        if let Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) = error.sqlite_error_code()
        {
            let cause = format!("another process kept the database locked for {LOCK_WAIT:?}");
            return self
                .shared
                .locked
                .get_or_init(|| Problem::unreadable(self.path(), cause))
                .clone();
        }
        Problem::unreadable(self.path(), error)
    }
}

fn authorize(readable: &[&str], action: AuthAction<'_>) -> Authorization {
    let allowed = match action {
        AuthAction::Select | AuthAction::Function { .. } | AuthAction::Transaction { .. } => true,
        AuthAction::Read { table_name, .. } => {
            table_name == "sqlite_master" || readable.contains(&table_name)
        }
        AuthAction::Pragma { pragma_name: "user_version", pragma_value: None } => true,
        AuthAction::Pragma { pragma_name: "table_info", pragma_value: Some(table) } => {
            readable.contains(&table)
        }
        _ => false,
    };
    if allowed { Authorization::Allow } else { Authorization::Deny }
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
