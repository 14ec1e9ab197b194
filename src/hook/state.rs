//! What hooks remember between calls: a private folder for each session.
//!
//! | File | Holds |
//! |---|---|
//! | `due` | A compaction has happened, and its brief has not been given |
//! | `settled` | The boundaries that were briefed, or were already past |
//! | `watched` | How many bytes of the log were searched, if the harness announces no compaction |
//! | `held` | Nothing; while it exists, a sub-agent is at work and no brief is given |
//! | `ledger.txt` | The ledger from before the last compaction |
//! | `lock` | Nothing; whoever locks it may change the others |

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compaudit_parsers::{Boundary, Environment};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Payload;
use crate::digest::hex_digest;
use crate::private;

/// How long the folder of a session that is no longer compacted is kept.
const RETENTION: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// How many hex digits of a digest name a session's folder.
const NAME: usize = 16;

/// A brief that is owed.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Due {
    /// When the harness announced the compaction.
    pub since: Timestamp,
    /// How many calls have looked for its boundary.
    pub attempts: u32,
    /// The skills that the agent has already been warned of.
    pub warned: Vec<String>,
}

impl Due {
    pub fn since(since: Timestamp) -> Self {
        Self { since, attempts: 0, warned: Vec::new() }
    }

    /// How much longer to wait for the boundary. The lag runs from the announcement, not from each
    /// call, since the boundary may never come: a compaction can fail, or be a sub-agent's that was
    /// announced as its parent's.
    pub fn rest_of(&self, lag: Duration, now: Timestamp) -> Duration {
        lag.saturating_sub(self.since.duration_until(now).try_into().unwrap_or_default())
    }
}

/// One session's folder, which need not exist.
pub(super) struct State(PathBuf);

impl State {
    /// The folder is named by a digest, so no id in a payload can lead anywhere else.
    pub fn of(environment: &Environment, harness: &str, payload: &Payload) -> Result<Self> {
        let agent = payload.agent_id.as_deref().unwrap_or_default();
        let digest = hex_digest([harness, &payload.session_id, agent]);
        Ok(Self(root(environment)?.join(&digest[..NAME])))
    }

    pub fn is_due(&self) -> bool {
        self.0.join("due").exists()
    }

    /// Waits for any other hook of this session to finish.
    pub fn lock(&self) -> Result<Locked<'_>> {
        let lock = self.lock_file()?;
        lock.lock()?;
        Ok(Locked { folder: &self.0, _lock: lock })
    }

    /// `None` if another hook of this session is at work.
    pub fn try_lock(&self) -> Result<Option<Locked<'_>>> {
        let lock = self.lock_file()?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Locked { folder: &self.0, _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn lock_file(&self) -> Result<File> {
        private::create_folder(&self.0)
            .and_then(|()| private::file().create(true).open(self.0.join("lock")))
            .with_context(|| format!("cannot keep state in {}", self.0.display()))
    }
}

fn root(environment: &Environment) -> Result<PathBuf> {
    let usual = || match std::env::consts::OS {
        "windows" => environment.path_or("LOCALAPPDATA", r"AppData\Local"),
        "macos" => environment.home().join("Library/Application Support"),
        _ => environment.home().join(".local/state"),
    };
    // A relative path would put state in whichever project the agent is working on.
    let chosen = environment.path("XDG_STATE_HOME").filter(|path| path.is_absolute());
    let folder = chosen.unwrap_or_else(usual);
    ensure!(folder.is_absolute(), "there is no home folder to keep state in; set XDG_STATE_HOME");
    Ok(folder.join("compaudit"))
}

/// A session's folder while no other hook can change it.
pub(super) struct Locked<'a> {
    folder: &'a Path,
    _lock: File,
}

impl Locked<'_> {
    /// A marker that cannot be read is removed, or every later call would come this far.
    pub fn due(&self) -> Result<Option<Due>> {
        let text = fs::read(self.folder.join("due")).unwrap_or_default();
        let due = serde_json::from_slice(&text).ok();
        if due.is_none() {
            self.clear_due()?;
        }
        Ok(due)
    }

    pub fn set_due(&self, due: &Due) -> Result<()> {
        Ok(private::write(&self.folder.join("due"), &serde_json::to_string(due)?)?)
    }

    pub fn clear_due(&self) -> Result<()> {
        self.remove("due")
    }

    pub fn is_held(&self) -> bool {
        self.folder.join("held").exists()
    }

    pub fn set_held(&self, is_held: bool) -> Result<()> {
        if is_held {
            Ok(private::write(&self.folder.join("held"), "")?)
        } else {
            self.remove("held")
        }
    }

    fn remove(&self, name: &str) -> Result<()> {
        match fs::remove_file(self.folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub fn is_settled(&self, boundary: &Boundary) -> bool {
        let settled = fs::read_to_string(self.folder.join("settled")).unwrap_or_default();
        settled.contains(&hex_digest([&*boundary.key]))
    }

    pub fn settle(&self, boundary: &Boundary) -> Result<()> {
        if !self.is_settled(boundary) {
            let path = self.folder.join("settled");
            let settled = fs::read_to_string(&path).unwrap_or_default();
            private::write(&path, &format!("{settled}{}\n", hex_digest([&*boundary.key])))?;
        }
        Ok(())
    }

    pub fn watched(&self) -> Option<u64> {
        fs::read_to_string(self.folder.join("watched")).ok()?.parse().ok()
    }

    pub fn set_watched(&self, bytes: u64) -> Result<()> {
        Ok(private::write(&self.folder.join("watched"), &bytes.to_string())?)
    }

    pub fn ledger(&self) -> PathBuf {
        self.folder.join("ledger.txt")
    }

    /// Removes the folders of other sessions that have long been quiet. Whatever cannot be removed
    /// is tried again at the next compaction.
    pub fn sweep(&self) {
        let is_old = |folder: &Path| {
            let age =
                folder.metadata().and_then(|about| about.modified()).map(|time| time.elapsed());
            matches!(age, Ok(Ok(age)) if age > RETENTION)
        };
        let is_ours = |folder: &Path| {
            folder.file_name().is_some_and(|name| name.len() == NAME)
                && folder.join("lock").exists()
        };
        let all = self.folder.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        for folder in all.map(|entry| entry.path()) {
            if folder != self.folder && is_old(&folder) && is_ours(&folder) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_calls_share_one_wait_for_a_boundary() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let rest = |now| Due::since(at(100)).rest_of(Duration::from_secs(3), at(now)).as_secs();
        assert_eq!([100, 101, 103, 500].map(rest), [3, 2, 0, 0]);
        assert_eq!(rest(50), 3, "a clock that was set back does not lengthen it");
    }
}
