//! The ways into a database that change and add no file.

use std::path::Path;
use std::time::{Duration, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use crate::source::{RECORD_LIMIT, Source};

/// How long another process's lock is waited for.
pub(super) const LOCK_WAIT: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct State {
    pub access: Access,
    files: [Option<(u64, Option<SystemTime>)>; 2],
}

impl State {
    pub const OF_COPY: Self = Self { access: Access::Immutable, files: [None, None] };

    pub fn of(file: &Source, write_ahead: bool) -> Self {
        let about = |suffix| {
            let about = file.with_suffix(suffix).metadata().ok()?;
            Some((about.length, about.modified))
        };
        let (access, files) = match (about("-wal"), about("-shm")) {
            (Some(_), Some(_)) => (Access::SharedLog, [None, None]),
            (log @ Some((1.., _)), None) => (Access::PrivateLog, [about(""), log]),
            _ if write_ahead => (Access::Immutable, [about(""), None]),
            _ => (Access::Journal, [None, None]),
        };
        Self { access, files }
    }
}

impl Access {
    /// A connection that can read the schema and the `readable` tables, and do nothing else.
    pub fn connect(
        self,
        file: &Path,
        readable: &'static [&'static str],
    ) -> rusqlite::Result<Connection> {
        let options = match self {
            Self::Journal => "mode=ro",
            Self::SharedLog => "mode=ro&readonly_shm=1",
            Self::PrivateLog if cfg!(windows) => "mode=ro&vfs=win32-none",
            Self::PrivateLog => "mode=ro&vfs=unix-none",
            Self::Immutable => "immutable=1",
        };
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(format!("file:{path}?{options}"), flags)?;
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, RECORD_LIMIT as i32)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        if self == Self::PrivateLog {
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        connection
            .authorizer(Some(move |asked: AuthContext<'_>| authorize(readable, asked.action)))?;
        Ok(connection)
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
