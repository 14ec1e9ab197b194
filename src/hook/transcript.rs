//! Reads the session that a payload is about.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use compaudit_parsers::{Depth, Environment, Harness, Session, Severity, discover};
use memchr::memmem;

/// Where a session is kept.
pub(crate) struct Transcript {
    /// `None` if it must be looked for in the harness's own stores.
    pub path: Option<PathBuf>,
    pub id: String,
}

/// What a log has gained.
pub(super) struct Look {
    pub has_sign: bool,
    /// Where its last whole line ends.
    pub end: u64,
}

impl Transcript {
    /// Searches the whole lines from `start` on, or all of a log that has become shorter than that.
    /// `None` if there is no log, as at a session's first prompt.
    pub(super) fn look(&self, start: u64, sign: &str) -> Result<Option<Look>> {
        let Some(path) = self.path.as_ref().filter(|path| path.is_file()) else { return Ok(None) };
        let search = || -> io::Result<Look> {
            let mut file = File::open(path)?;
            let start = if file.metadata()?.len() < start { 0 } else { start };
            let mut look = Look { has_sign: false, end: file.seek(SeekFrom::Start(start))? };
            let (mut lines, mut line) = (BufReader::new(file), Vec::new());
            while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                look.has_sign |= memmem::find(&line, sign.as_bytes()).is_some();
                look.end += line.len() as u64;
                line.clear();
            }
            Ok(look)
        };
        search().map(Some).with_context(|| format!("cannot read {}", path.display()))
    }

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
