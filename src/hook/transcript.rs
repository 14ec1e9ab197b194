//! Reads the session that a payload is about.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use compaudit_parsers::{Depth, Environment, Harness, Session, Severity, discover};

/// Where a session is kept.
pub(crate) struct Transcript {
    /// `None` if it must be looked for in the harness's own stores.
    pub path: Option<PathBuf>,
    pub id: String,
}

impl Transcript {
    pub(super) fn read(&self, harness: &str, environment: &Environment) -> Result<Session> {
        let harness = Harness::named(harness).context("no such harness")?;
        let paths = match &self.path {
            Some(path) => {
                // A pipe or a device might never end.
                ensure!(path.is_file() || path.is_dir(), "no transcript at {}", path.display());
                vec![path.clone()]
            }
            None => harness.default_stores(environment),
        };
        let found = discover(&paths, &[harness]);
        let named = found.sessions.iter().filter(|stored| stored.id == self.id);
        let stored = match (named.max_by_key(|stored| stored.modified), &found.sessions[..]) {
            (Some(stored), _) => stored,
            // A file's own id may differ from the one by which the harness runs it.
            (None, [only]) if self.path.as_ref().is_some_and(|path| path.is_file()) => only,
            _ => match found.problems.first() {
                Some(problem) => bail!("session {} was not found: {problem}", self.id),
                None => bail!("session {} was not found", self.id),
            },
        };
        let reading = stored.read(Depth::Full);
        if let Some(problem) = reading.problems.iter().find(|p| p.severity == Severity::Unreadable)
        {
            bail!("{problem}");
        }
        reading.sessions.into_iter().next().context("the session could not be read")
    }
}
