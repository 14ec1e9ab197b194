//! Finds the sessions that a range of commits touched, and marks the boundaries that it did not bring.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::checkpoints::{self, Checkpoints};
use super::recognise::Outcome;
use super::walk::Walk;
use super::{Discovery, Search};
use crate::format::Store;
use crate::source::{Commit, Source};
use crate::{Boundary, Depth, Git, Harness, Problem, Session, StoredSession};

/// How many digits of a commit's id name it in a location.
const SHORT: usize = 12;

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
        let (commits, mut walk) = (git.commits(range, paths)?, self.walk());
        commits.iter().for_each(|commit| reach_changes(git, commit, &mut walk));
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

fn reach_changes(git: &Git, commit: &Commit, walk: &mut Walk<'_>) {
    let short = &commit.id[..SHORT];
    if !commit.has_parents {
        let cause = "the clone is shallow, so what this commit changed is not known; \
                     run `git fetch --unshallow`";
        walk.fail(Problem::incomplete(short, cause));
    }
    let Some(tree) = (!commit.changed.is_empty()).then(|| git.tree(short)).flatten() else {
        return;
    };
    for path in &commit.changed {
        // A database's newest work can be in its log alone.
        let file = tree.join(path);
        walk.reach(
            file.name().strip_suffix("-wal").map_or(file.clone(), |name| file.sibling(name)),
        );
    }
}

fn enter_checkpoints(git: &Git, commits: &[Commit], walk: &mut Walk<'_>) -> io::Result<()> {
    let mut named = HashMap::new();
    for commit in commits {
        named.extend(checkpoints::named_in(&commit.message).map(|id| (id, &commit.id[..SHORT])));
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
        Self(commits.iter().map(|commit| &commit.id[..SHORT]).zip(0..).collect())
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
        items.retain(|item| version(item).is_none_or(|(identity, age)| newest[&identity] == age));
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
        let search = Search::new(harnesses);
        let mut walk = search.walk();
        bases.into_iter().filter_map(|id| git.tree(id)).for_each(|tree| walk.named(&tree));
        let stored = search.list(walk.finish().outcomes).sessions;
        let sessions = stored.par_iter().flat_map_iter(|own| own.read(Depth::Boundaries).sessions);
        let keys = sessions.flat_map_iter(|Session { harness, id, boundaries, .. }| {
            boundaries.into_iter().map(move |boundary| ((harness, boundary.key), id.clone()))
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
