//! Finds the one session that a command is about.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use compaudit_parsers::{Depth, Reading, Session, StoredSession};
use jiff::{SignedDuration, Timestamp};

use super::Status;
use super::console::Console;
use super::sources::{Harnesses, Search};
use crate::report::Problem;
use crate::suggest;

const LATEST: &str = "latest";

/// How many sessions an ambiguous name lists, and how many `latest` chooses from.
const FEW: usize = 8;

/// By how much a session's records may be dated later than the last write to its store.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Args)]
pub(super) struct SessionArg {
    /// A path, a session id, a unique start of one, or `latest`
    session: PathBuf,
    /// Where to look for it [default: every harness's own store]
    #[arg(long = "in", value_name = "PATH", help_heading = "Sessions")]
    within: Vec<PathBuf>,
    #[command(flatten)]
    harnesses: Harnesses,
}

/// A session that has been read whole, and what was wrong with it, which has been printed.
pub(super) struct Opened {
    pub session: Session,
    pub problems: Vec<Problem>,
}

impl Opened {
    pub fn status(&self) -> Status {
        Status::after(1, &self.problems)
    }

    /// The index of the boundary with that number.
    pub fn boundary(&self, number: usize) -> Result<usize> {
        match self.session.boundaries.len() {
            0 => bail!("session {} has no boundary", self.session.id),
            last if !(1..=last).contains(&number) => {
                bail!("there is no boundary {number}; the last is {last}")
            }
            _ => Ok(number - 1),
        }
    }
}

impl SessionArg {
    pub fn open(&self, console: &Console) -> Result<Opened> {
        let name = self.session.to_string_lossy();
        let is_path =
            name == "-" || name.contains(['/', '\\']) || name != LATEST && self.session.exists();
        let named = if is_path {
            Some(vec![self.session.clone()])
        } else {
            Some(self.within.clone()).filter(|paths| !paths.is_empty())
        };
        let search = self.harnesses.search(named);
        let chosen = match () {
            () if search.found.sessions.is_empty() => Err(anyhow!(search.nothing_found())),
            () if is_path => only(&search, &self.session),
            () if name == LATEST => Ok(latest(&search.found.sessions)),
            () => by_id(&search.found.sessions, &name),
        };
        // Another store's trouble matters only if it may be why the session was not found.
        let concerning = search.found.problems.iter().filter(|_| is_path || chosen.is_err());
        let mut problems: Vec<_> = concerning.cloned().map(Problem::from).collect();
        let session = chosen.and_then(|chosen| {
            let reading = newest(&chosen).ok_or_else(|| anyhow!(search.nothing_found()))?;
            problems.extend(reading.problems.into_iter().map(Problem::from));
            let mut sessions = reading.sessions;
            let place = sessions.iter().position(|session| session.id == name).unwrap_or(0);
            (place < sessions.len())
                .then(|| sessions.swap_remove(place))
                .ok_or_else(|| anyhow!("the session could not be read"))
        });
        console.problems(&problems);
        Ok(Opened { session: session?, problems })
    }
}

/// Reads the session whose records are newest, or the first of equals.
///
/// A record is no newer than its store, so a session that was last written before the newest
/// record so far is not read. Mostly only the first is.
fn newest(sessions: &[&StoredSession]) -> Option<Reading> {
    let latest_possible = |stored: &StoredSession| {
        Timestamp::try_from(stored.modified?).ok()?.checked_add(CLOCK_SKEW).ok()
    };
    let updated = |reading: &Reading| reading.sessions.first().map(Session::updated);
    let (mut best, mut to_beat) = (None, None);
    for stored in sessions {
        let limit = latest_possible(stored);
        if limit.is_some() && limit < to_beat {
            continue;
        }
        let reading = stored.read(Depth::Full);
        if best.as_ref().is_none_or(|best| updated(&reading) > updated(best)) {
            // Records from a clock that runs ahead show that file times prove nothing here.
            to_beat = updated(&reading).flatten().filter(|&time| Some(time) <= limit);
            best = Some(reading);
        }
    }
    best
}

/// The session at a path. Its sub-agents and its copies do not make it ambiguous.
fn only<'a>(search: &'a Search, path: &Path) -> Result<Vec<&'a StoredSession>> {
    let all = &search.found.sessions;
    let main: Vec<_> = all.iter().filter(|stored| !stored.subagent).collect();
    let fits = if main.is_empty() { all.iter().collect() } else { main };
    one_session(fits).map_err(|list| {
        anyhow!(
            "{} holds several sessions; name one, or `{LATEST}`, with --in:{list}",
            path.display()
        )
    })
}

/// The few that were written last. Their records then decide, since a copy has a new file time.
fn latest(all: &[StoredSession]) -> Vec<&StoredSession> {
    let mut recent: Vec<_> = all.iter().collect();
    recent.sort_by_key(|stored| (stored.subagent, Reverse(stored.modified)));
    let subagents_only = recent.first().is_some_and(|stored| stored.subagent);
    recent.into_iter().filter(|stored| stored.subagent == subagents_only).take(FEW).collect()
}

fn by_id<'a>(all: &'a [StoredSession], name: &str) -> Result<Vec<&'a StoredSession>> {
    let exact: Vec<_> = all.iter().filter(|stored| stored.id == name).collect();
    let fits = if exact.is_empty() {
        all.iter().filter(|stored| stored.id.starts_with(name)).collect()
    } else {
        exact
    };
    if fits.is_empty() {
        let starts: Vec<_> = all
            .iter()
            .map(|stored| &stored.id[..stored.id.ceil_char_boundary(name.len())])
            .collect();
        let near = suggest::nearest(name, starts.iter().copied().chain([LATEST]));
        let whole = near.map(|near| {
            all.iter().map(|stored| &*stored.id).find(|id| id.starts_with(near)).unwrap_or(near)
        });
        let hint = whole.map_or("`compaudit scan --all` lists them".into(), |id| {
            format!("did you mean `{id}`?")
        });
        bail!("no file and no session is named `{name}`; {hint}");
    }
    one_session(fits).map_err(|list| anyhow!("several sessions start with `{name}`:{list}"))
}

/// The copies of one session, or else a list of the different ones.
fn one_session(fits: Vec<&StoredSession>) -> Result<Vec<&StoredSession>, String> {
    if fits.windows(2).all(|pair| (pair[0].harness, &pair[0].id) == (pair[1].harness, &pair[1].id))
    {
        return Ok(fits);
    }
    let listed = fits
        .iter()
        .take(FEW)
        .map(|stored| format!("\n  {:8} {}", stored.harness.name(), stored.id));
    let more = (fits.len() > FEW).then(|| format!("\n  and {} more", fits.len() - FEW));
    Err(listed.chain(more).collect())
}
