//! Finds the sessions that a range of commits touched, and marks the boundaries that it did not bring.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::checkpoints::{self, Checkpoints};
use super::outcome::{Outcome, Reason};
use super::walk::Walk;
use super::{Discovery, Search};
use crate::format::Store;
use crate::source::{Commit, Source};
use crate::{Boundary, Depth, Git, Harness, Problem, Session, StoredSession};

impl Search<'_> {
    /// Searches the transcripts that a range of commits, such as `main..HEAD`, adds or changes, and
    /// the Entire checkpoints that they name. Only changes under `paths` count, unless it is empty.
    ///
    /// The boundaries that the commits did not bring are marked [`earlier`](Boundary::earlier).
    pub fn commits(&self, git: &Git, range: &str, paths: &[PathBuf]) -> Discovery {
        self.in_range(git, range, paths).unwrap_or_else(|error| Discovery {
            problems: vec![Problem::unreadable(range, error)],
            ..Discovery::default()
        })
    }

    fn in_range(&self, git: &Git, range: &str, paths: &[PathBuf]) -> io::Result<Discovery> {
        let commits = git.commits(range)?;
        let mut walk = self.walk();
        for commit in commits.iter().filter(|commit| !commit.has_parents) {
            let cause = "the clone is shallow, so what this commit changed is not known; \
                         run `git fetch --unshallow`";
            walk.fail(Problem::incomplete(commit.short_id(), cause));
        }
        reach_changes(git.changed(&commits, paths)?, &mut walk);
        enter_checkpoints(git, &commits, &mut walk)?;
        let Walk { mut outcomes, mut snapshots, .. } = walk.finish();

        // A folder or a database holds all that its older versions did. A file may not: the next
        // run can have overwritten it with another session.
        let versions = Versions::of(&commits);
        versions.keep_newest(&mut outcomes, |outcome| match outcome {
            Outcome::Found(_, Store::File(_)) => None,
            Outcome::Found(_, store) => Some((store.source().path(), ())),
            _ => None,
        });
        let mut found = self.list(outcomes);
        versions.keep_newest(&mut found.sessions, |own| Some((&own.source, own.id.clone())));

        let changed = found.sessions.iter().filter(|own| versions.split(&own.source).is_some());
        let harnesses: Vec<_> =
            BTreeSet::from_iter(changed.map(|s| s.harness)).into_iter().collect();
        let known = Arc::new(Known::before(git, &commits, &harnesses));
        let mark = |stored: StoredSession| {
            let (known, checkpointed) =
                (Arc::clone(&known), snapshots.by_source.remove(&stored.source));
            stored.marking_earlier(move |session, boundary| {
                known.has(session, boundary)
                    || checkpointed.as_ref().is_some_and(|own| !own.brought(session, boundary))
            })
        };
        found.sessions = found.sessions.into_iter().map(mark).collect();
        Ok(found)
    }
}

fn reach_changes(files: Vec<Source>, walk: &mut Walk<'_>) {
    for file in files {
        // A database's newest work can be in its log alone.
        match file.name().strip_suffix("-wal") {
            Some(database) => walk.reach(file.sibling(database)),
            None => walk.reach(file),
        }
    }
}

/// Walks one of the commits whole, and of each other only what differs from the next. A branch that
/// has merged its target many times has as many bases, which are nearly the same.
fn enter_bases(git: &Git, bases: BTreeSet<&String>, walk: &mut Walk<'_>) {
    let (ids, trees): (Vec<_>, Vec<_>) =
        bases.into_iter().filter_map(|id| Some((id.clone(), git.tree(id)?))).unzip();
    let Some(last) = trees.last() else { return };
    walk.named(last);
    let step = |pair: &[String]| Commit {
        id: pair[0].clone(),
        parents: vec![pair[1].clone()],
        has_parents: true,
        message: String::new(),
    };
    let steps: Vec<_> = ids.windows(2).map(step).collect();
    if !steps.is_empty() {
        reach_changes(git.changed(&steps, &[]).unwrap_or_default(), walk);
    }
}

fn enter_checkpoints(git: &Git, commits: &[Commit], walk: &mut Walk<'_>) -> io::Result<()> {
    let mut named = HashMap::new();
    for commit in commits {
        named.extend(checkpoints::named_in(&commit.message).map(|id| (id, commit.short_id())));
    }
    if named.is_empty() {
        return Ok(());
    }
    let kept = Checkpoints::of(git)?;
    for (id, commit) in BTreeSet::from_iter(named) {
        match kept.find(id, commit) {
            _ if walk.excludes(&Source::new(id)) => {}
            Ok(folder) => walk.named(&folder),
            Err(problem) => walk.fail(problem),
        }
    }
    walk.snapshots.metadata_trees = kept.metadata_trees;
    Ok(())
}

/// The order of a range's commits by their short ids, the newest being 0.
struct Versions<'a>(HashMap<&'a str, usize>);

impl<'a> Versions<'a> {
    fn of(commits: &'a [Commit]) -> Self {
        Self(commits.iter().map(Commit::short_id).zip(0..).collect())
    }

    /// The age of the commit that a location is in, and the path there.
    fn split(&self, location: &Path) -> Option<(usize, String)> {
        let location = location.to_string_lossy();
        let (commit, path) = location.split_once(':')?;
        Some((*self.0.get(commit)?, path.to_owned()))
    }

    /// Of the items that have the same path and name, keeps only the newest commit's.
    fn keep_newest<T, N: Eq + std::hash::Hash>(
        &self,
        items: &mut Vec<T>,
        identify: impl Fn(&T) -> Option<(&Path, N)>,
    ) {
        let version = |item: &T| {
            let (location, name) = identify(item)?;
            self.split(location).map(|(age, path)| ((path, name), age))
        };
        let mut newest = HashMap::new();
        for (identity, age) in items.iter().filter_map(version) {
            newest.entry(identity).and_modify(|least| *least = age.min(*least)).or_insert(age);
        }
        items.retain(|item| {
            let is_newest = version(item).is_none_or(|(identity, age)| newest[&identity] == age);
            if !is_newest && let Some((location, _)) = identify(item) {
                Reason::Superseded.log(location);
            }
            is_newest
        });
    }
}

/// The boundaries that were in the repository before a range: for each key, the sessions with it.
struct Known(HashMap<(Harness, String), HashSet<String>>);

impl Known {
    /// Every transcript of those harnesses counts, since a commit that moves, copies or forks one
    /// does not bring its boundaries. One that cannot be read is skipped in silence, which can only
    /// make more boundaries count as new.
    fn before(git: &Git, commits: &[Commit], harnesses: &[Harness]) -> Self {
        let mut known = HashMap::<_, HashSet<_>>::new();
        if harnesses.is_empty() {
            return Self(known);
        }
        let within: HashSet<_> = commits.iter().map(|commit| &commit.id).collect();
        let parents = commits.iter().flat_map(|commit| &commit.parents);
        let bases: BTreeSet<_> = parents.filter(|id| !within.contains(id)).collect();
        log::debug!("what follows was there before the range, so its boundaries are left out");
        let search = Search::new(harnesses);
        let mut walk = search.walk();
        enter_bases(git, bases, &mut walk);
        let found = search.list(walk.finish().outcomes);
        let families = found.families();
        let sessions =
            families.par_iter().flat_map_iter(|family| family.read(Depth::Boundaries).sessions);
        let keys = sessions.flat_map_iter(|session| {
            let key = |(position, boundary): (usize, &Boundary)| {
                let id = session.owner(position).about.id.clone();
                ((session.harness, boundary.key.clone()), id)
            };
            session.boundaries.iter().enumerate().map(key).collect::<Vec<_>>()
        });
        for (key, session) in keys.collect::<Vec<_>>() {
            known.entry(key).or_default().insert(session);
        }
        Self(known)
    }

    fn has(&self, session: &Session, boundary: &Boundary) -> bool {
        let proves_a_copy = !boundary.keyed_by_content || boundary.inherited;
        let sessions = self.0.get(&(session.harness, boundary.key.clone()));
        sessions.is_some_and(|ids| proves_a_copy || ids.contains(&session.id))
    }
}
