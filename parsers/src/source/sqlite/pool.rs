//! Keeps connections between reads, with their parsed schema and prepared statements.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::Connection;

use super::access::State;

/// A connection holds up to three files open, and a scan may meet thousands of databases, so the
/// limit is for all of them together.
const MOST_IDLE: usize = 48;

/// The idle connections of every pool, the longest idle first.
static IDLE: Mutex<Vec<Idle>> = Mutex::new(Vec::new());

struct Idle {
    pool: u64,
    opened: State,
    connection: Connection,
}

/// One database's share of the idle connections, which close when it is dropped.
#[derive(Debug)]
pub(super) struct Pool(u64);

impl Default for Pool {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Pool {
    /// A connection that was opened in this state. Any from another state is closed.
    pub fn take(&self, state: State) -> Option<Connection> {
        let mut idle = idle();
        idle.retain(|idle| idle.pool != self.0 || idle.opened == state);
        let newest = idle.iter().rposition(|idle| idle.pool == self.0)?;
        Some(idle.remove(newest).connection)
    }

    pub fn put(&self, opened: State, connection: Connection) {
        let mut idle = idle();
        if idle.len() == MOST_IDLE {
            idle.remove(0);
        }
        idle.push(Idle { pool: self.0, opened, connection });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        idle().retain(|idle| idle.pool != self.0);
    }
}

fn idle() -> MutexGuard<'static, Vec<Idle>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}
