//! Finds the one session that a command is about.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use compaudit_parsers::{Capture, Depth, Reading, Session, StoredSession};
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

use super::Status;
use super::console::Console;
use super::places::{Places, Search};
use crate::exclude::Exclusions;
use crate::index::Repository;
use crate::report::Problem;
use crate::{inert, suggest};

const LATEST: &str = "latest";

/// How many sessions an ambiguous name lists, and how many `latest` chooses from.
const FEW: usize = 8;

/// By how much a session's records may be dated later than the last write to its store.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Args)]
pub(super) struct SessionArg {
    /// A path, a session id, a unique start of one, or `latest`: the newest that worked in, under or
    /// above this folder
    session: PathBuf,
    /// Where to look for it [default: every harness's own store]
    #[arg(long = "in", value_name = "PATH", help_heading = "Sessions")]
    within: Vec<PathBuf>,
    #[command(flatten)]
    places: Places,
}

/// Whom a command's text is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    Person,
    /// It must not be handed another project's session.
    Agent,
}

/// A session that has been read whole, and what was wrong with it, which has been printed.
pub(super) struct Opened {
    pub session: Session,
    pub problems: Vec<Problem>,
}

impl Opened {
    pub fn status(&self) -> Status {
        Status::after(false, &self.problems)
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
    /// SESSION as it was typed, or the session's id if that was `latest`, which moves on.
    pub fn lasting_name(&self, id: &str) -> String {
        if self.session == Path::new(LATEST) {
            id.into()
        } else {
            self.session.display().to_string()
        }
    }

    pub fn open(
        &self,
        audience: Audience,
        repository: Option<&Repository>,
        console: &Console,
    ) -> Result<Opened> {
        let name = self.session.to_string_lossy();
        let is_path =
            name == "-" || name.contains(['/', '\\']) || name != LATEST && self.session.exists();
        let named = if is_path {
            Some(vec![self.session.clone()])
        } else {
            Some(self.within.clone()).filter(|paths| !paths.is_empty())
        };
        let search = self.places.search(named, repository, &Exclusions::default())?;
        if let Some(problem) = search.only_cause() {
            bail!("{problem}");
        }
        let chosen = match () {
            () if search.found.sessions.is_empty() => Err(anyhow!(search.nothing_found())),
            () if is_path => only(&search, &self.session).map(Candidates::from),
            () if name == LATEST && (self.places.reads_git() || !self.within.is_empty()) => {
                Ok(latest(&search.found.sessions).into())
            }
            () if name == LATEST => latest_here(&search.found.sessions, audience),
            () => by_id(&search.found.sessions, &name).map(Candidates::from),
        };
        // Another store's trouble matters only if it may be why the session was not found.
        let concerning = search.found.problems.iter().filter(|_| is_path || chosen.is_err());
        let mut problems: Vec<_> = concerning.cloned().map(Problem::from).collect();
        // In git, one path stands for all versions of its file.
        let must_be_one = name != LATEST && !self.places.reads_git();
        let session = chosen.and_then(|chosen| {
            let reading =
                newest(&chosen, must_be_one)?.ok_or_else(|| anyhow!(search.nothing_found()))?;
            problems.extend(reading.problems.into_iter().map(Problem::from));
            let mut sessions = reading.sessions;
            let place = sessions.iter().position(|session| session.id == name).unwrap_or(0);
            (place < sessions.len())
                .then(|| sessions.swap_remove(place))
                .ok_or_else(|| anyhow!("the session could not be read"))
        });
        console.problems(&problems);
        let mut session = session?;
        // A range of commits only picks the session, which is then taken whole.
        session.boundaries.iter_mut().for_each(|boundary| boundary.earlier = false);
        Ok(Opened { session, problems })
    }
}

/// The stored sessions that a name may mean, of which the newest is taken.
struct Candidates<'a> {
    sessions: Vec<&'a StoredSession>,
    /// The folder near which it must have worked. The first of the sessions is known to have.
    near: Option<PathBuf>,
}

impl<'a> From<Vec<&'a StoredSession>> for Candidates<'a> {
    fn from(sessions: Vec<&'a StoredSession>) -> Self {
        Self { sessions, near: None }
    }
}

/// Reads the session whose records are newest, or the first of equals.
///
/// A record is no newer than its store, so another session that was last written before the newest
/// record so far is not read. Mostly only the first is. With `must_be_one`, it does not choose
/// between two conversations that share an id, if a path could.
fn newest(candidates: &Candidates<'_>, must_be_one: bool) -> Result<Option<Reading>> {
    let latest_possible = |stored: &StoredSession| {
        Timestamp::try_from(stored.modified?).ok()?.checked_add(CLOCK_SKEW).ok()
    };
    let (mut best, mut to_beat) = (None::<Reading>, None);
    let mut nearby = 0;
    for stored in &candidates.sessions {
        let held = best.as_ref().and_then(|best| best.sessions.first());
        let limit = latest_possible(stored);
        if limit.is_some() && limit < to_beat && held.is_none_or(|held| held.id != stored.id) {
            continue;
        }
        if let Some(folder) = &candidates.near {
            if nearby == FEW {
                break;
            }
            if nearby > 0 && !worked_near(stored, folder) {
                continue;
            }
            nearby += 1;
        }
        let reading = stored.read(Depth::Full);
        let next = reading.sessions.first();
        let is_better = match (held, next) {
            (Some(held), Some(next)) if are_one(held, next) => worth(next) > worth(held),
            (Some(held), Some(next))
                if must_be_one && held.id == next.id && held.source != next.source =>
            {
                let list = listed(&candidates.sessions);
                bail!("several sessions are named `{}`; give a path:{list}", inert::line(&held.id));
            }
            (Some(held), Some(next)) => next.updated() > held.updated(),
            _ => best.is_none() || next.is_some(),
        };
        if is_better {
            // If the records are newer than their own file, the clocks disagree, and no session may
            // be skipped by its file's time.
            to_beat = next.and_then(Session::updated).filter(|&time| Some(time) <= limit);
            best = Some(reading);
        }
    }
    Ok(best)
}

/// Whether two sessions are snapshots of one conversation, of which the better stands for both.
fn are_one(first: &Session, second: &Session) -> bool {
    if (first.harness, &first.id) != (second.harness, &second.id) {
        return false;
    }
    let began =
        |session: &Session| session.entries.iter().find_map(|(_, entry)| entry.stamp.time());
    if began(first) == began(second) {
        return true;
    }
    // Records that hold no id leave a session with its file's name, which another's may have too.
    let has_file_name =
        |session: &Session| session.source.file_prefix() == Some(session.id.as_ref());
    let (better, worse) =
        if worth(second) > worth(first) { (second, first) } else { (first, second) };
    let keys: HashSet<_> = better.boundaries.iter().map(|boundary| &boundary.key).collect();
    let hides_a_boundary = worse.capture == Capture::Store
        && worse.boundaries.iter().any(|boundary| !keys.contains(&boundary.key));
    let share_only_a_name = has_file_name(first) && has_file_name(second);
    !hides_a_boundary && !share_only_a_name
}

/// Of two snapshots, a store beats a stream, and then the longer wins.
fn worth(session: &Session) -> (bool, usize) {
    (session.capture == Capture::Store, session.entries.len())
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

/// The sessions that may be the newest of those that worked near the working directory.
fn latest_here(all: &[StoredSession], audience: Audience) -> Result<Candidates<'_>> {
    let here = std::env::current_dir().context("cannot tell the working directory")?;
    let mut sessions = last_written_first(all);
    let blocks = sessions.par_iter().enumerate().by_exponential_blocks();
    match blocks.find_first(|(_, stored)| worked_near(stored, &here)).map(|(first, _)| first) {
        Some(first) => Ok(Candidates { sessions: sessions.split_off(first), near: Some(here) }),
        None if audience == Audience::Person => Ok(latest(all).into()),
        None => bail!(
            "no session worked in, under or above {}; name one by its id or path, or say where \
             `{LATEST}` is with --in",
            inert::line(here.display())
        ),
    }
}

/// The few that were written last. Their records then decide, since a copy has a new file time.
fn latest(all: &[StoredSession]) -> Vec<&StoredSession> {
    // Git keeps no file times, so any session there may be the newest.
    let is_candidate =
        |(place, stored): &(usize, &StoredSession)| *place < FEW || stored.modified.is_none();
    let recent = last_written_first(all).into_iter().enumerate();
    recent.filter(is_candidate).map(|(_, stored)| stored).collect()
}

/// Sub-agents are left out, unless there is nothing else.
fn last_written_first(all: &[StoredSession]) -> Vec<&StoredSession> {
    let subagents_only = all.iter().all(|stored| stored.subagent);
    let mut recent: Vec<_> =
        all.iter().filter(|stored| stored.subagent == subagents_only).collect();
    recent.sort_by_key(|stored| Reverse(stored.modified));
    recent
}

/// Whether a session's working directory is the folder, lies in it or holds it.
fn worked_near(stored: &StoredSession, folder: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_nested = |a: &Path, b: &Path| a.starts_with(b) || b.starts_with(a);
    let cwd = |depth| stored.read(depth).sessions.into_iter().next()?.cwd;
    // A session that is ruled out unparsed may not have told its folder.
    let Some(cwd) = cwd(Depth::Boundaries).or_else(|| cwd(Depth::Full)) else { return false };
    let cwd = Path::new(&cwd);
    cwd.is_absolute() && (is_nested(cwd, folder) || is_nested(&resolved(cwd), &resolved(folder)))
}

fn by_id<'a>(all: &'a [StoredSession], name: &str) -> Result<Vec<&'a StoredSession>> {
    let fit = |stored: &StoredSession| {
        let alias = stored.alias.as_deref().unwrap_or(&stored.id);
        let closest_first = [
            stored.id == name,
            alias == name,
            stored.id.starts_with(name),
            alias.starts_with(name),
        ];
        closest_first.iter().position(|&fits| fits)
    };
    let closest = all.iter().filter_map(fit).min();
    let fits: Vec<_> = all.iter().filter(|own| closest.is_some() && fit(own) == closest).collect();
    if fits.is_empty() {
        let starts: Vec<_> = all
            .iter()
            .map(|stored| &stored.id[..stored.id.ceil_char_boundary(name.len())])
            .collect();
        let near = suggest::nearest(name, starts.iter().copied().chain([LATEST]));
        let whole = near.map(|near| {
            all.iter().map(|stored| &*stored.id).find(|id| id.starts_with(near)).unwrap_or(near)
        });
        let hint = whole
            .map_or("`compaudit scan --all` lists those that have a boundary".into(), |id| {
                format!("did you mean `{id}`?")
            });
        bail!("no file and no session is named `{name}`; {hint}");
    }
    one_session(fits).map_err(|list| anyhow!("several sessions fit `{name}`:{list}"))
}

/// The snapshots of one session, or else a list of the different ones.
fn one_session(fits: Vec<&StoredSession>) -> Result<Vec<&StoredSession>, String> {
    let mut met = HashSet::new();
    let distinct = fits.iter().copied().filter(|stored| met.insert((stored.harness, &stored.id)));
    let distinct: Vec<_> = distinct.collect();
    if distinct.len() == 1 { Ok(fits) } else { Err(listed(&distinct)) }
}

/// The first few, each on a new line.
fn listed(sessions: &[&StoredSession]) -> String {
    let line = |stored: &&StoredSession| {
        let id = inert::line(&stored.id);
        format!("\n  {:8} {id}  {}", stored.harness.name(), inert::line(stored.source.display()))
    };
    let more = (sessions.len() > FEW).then(|| format!("\n  and {} more", sessions.len() - FEW));
    sessions.iter().take(FEW).map(line).chain(more).collect()
}
