//! Finds the sessions that a range of commits touched, and marks the boundaries that it did not bring.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::checkpoints::{self, Checkpoints};
use super::known::Known;
use super::outcome::Outcome;
use super::unread::Name;
use super::versions::Versions;
use super::walk::Walk;
use super::{Discovery, Search, submodules};
use crate::format::Uncheckable;
use crate::source::{Commit, SEPARATOR, Source};
use crate::{Culprit, Git, Problem, StoredSession};

const CLOSED_ARCHIVE: Uncheckable = Uncheckable {
    kind: "an archive, or a part of one, that cannot be opened",
    advice: "if it holds transcripts, name its path to see why; if not, exclude it",
};

impl Search<'_> {
    /// Searches the transcripts that a range of commits, such as `main..HEAD`, adds or changes, and
    /// the Entire checkpoints that they name. Only changes under `paths` count, unless it is empty.
    ///
    /// The boundaries that the commits did not bring are marked [`earlier`](crate::Boundary::earlier).
    pub fn commits(&self, git: &Git, range: &str, paths: &[PathBuf]) -> Discovery {
        self.in_range(git, range, paths).unwrap_or_else(|error| Discovery {
            problems: vec![Problem::unreadable(range, error).blaming(Culprit::Repository)],
            ..Discovery::default()
        })
    }

    fn in_range(&self, git: &Git, range: &str, paths: &[PathBuf]) -> io::Result<Discovery> {
        let commits = git.commits(range)?;
        let mut walk = self.walk();
        for commit in commits.iter().filter(|commit| !commit.has_parents) {
            let cause = "the clone is shallow, so what this commit changed is not known; \
                         run `git fetch --unshallow`";
            let problem = Problem::incomplete(git.shown(commit.short_id()), cause);
            walk.fail(problem.blaming(Culprit::Repository));
        }
        for path in paths.iter().filter(|path| !(self.is_excluded)(path)) {
            if !git.has_path(range, path)? {
                let cause = "no file in the range or at its ends has this path; check its \
                             spelling, and name a submodule only as a whole";
                walk.fail(Problem::unreadable(path, cause).blaming(Culprit::Repository));
            }
        }
        walk.reach_changes(git.changed(&commits, paths)?);
        let checkpoints = enter_checkpoints(git, &commits, &mut walk)?;
        let Walk { mut outcomes, snapshots, .. } = walk.finish();

        let versions = Versions::of(git, &commits);
        let mut of_submodules = Discovery::default();
        outcomes.retain_mut(|outcome| {
            if let Outcome::Unchecked(_, link, kind) = outcome
                && link.submodule_commit().is_some()
                && let Some((age, _)) = versions.split(link.path())
            {
                if let Some(found) = self.in_submodule(git, &commits[age], link) {
                    of_submodules.append(found);
                    return false;
                }
                *kind = submodules::NOT_FETCHED;
                if let Some(problem) = submodules::asked_for(link, paths) {
                    *outcome = Outcome::Failed(None, problem);
                }
            }
            true
        });
        if paths.is_empty() {
            outcomes.iter_mut().for_each(excuse_archive);
        }
        let mut found = Discovery::default();
        for round in versions.rounds(outcomes) {
            found.append(self.list(round));
        }
        let sessions = versions.distinct(std::mem::take(&mut found.sessions));

        let changed = sessions.iter().filter(|stored| versions.split(&stored.source).is_some());
        let harnesses = BTreeSet::from_iter(changed.map(|stored| stored.harness));
        let mut known = Known::default();
        known.add_transcripts(git, &commits, &Vec::from_iter(harnesses));
        if let Some(kept) = &checkpoints {
            known.add_checkpoints(kept, git, &commits, &snapshots.sessions());
        }
        let known = Arc::new(known);
        let mark = |stored: StoredSession| {
            let known = Arc::clone(&known);
            let checkpointed = snapshots.by_source.get(&stored.source).cloned();
            stored.marking_earlier(move |session, boundary| {
                known.has(session, boundary)
                    || checkpointed.as_ref().is_some_and(|work| !work.brought(session, boundary))
            })
        };
        found.sessions = sessions.into_iter().map(mark).collect();
        found.append(of_submodules);
        found.sort();
        Ok(found)
    }
}

/// A range brings fonts and fixtures too. An archive that nobody asked for, and that does not say
/// by a name that it holds a transcript, must not fail it.
fn excuse_archive(outcome: &mut Outcome) {
    let Outcome::Failed(None, problem) = outcome else { return };
    let name = Name::of(&problem.source);
    let is_member = problem.source.to_string_lossy().contains(SEPARATOR);
    let is_archive = name.is_archive() || name.is_package() || name.says_nothing() || is_member;
    if is_archive && !name.is_json_lines() && problem.culprit == Culprit::File {
        log::debug!("{problem}");
        *outcome = Outcome::Unchecked(None, Source::new(&problem.source), CLOSED_ARCHIVE);
    }
}

/// Also gives the places where checkpoints are kept, if the commits name any.
fn enter_checkpoints<'a>(
    git: &'a Git,
    commits: &[Commit],
    walk: &mut Walk<'_>,
) -> io::Result<Option<Checkpoints<'a>>> {
    let mut named = BTreeMap::new();
    for commit in commits {
        named.extend(checkpoints::named_in(&commit.message).map(|id| (id, commit.short_id())));
    }
    if named.is_empty() {
        return Ok(None);
    }
    let kept = Checkpoints::of(git)?;
    for (id, commit) in named {
        match kept.find(id) {
            _ if walk.excludes(&Source::new(id)) => {}
            Some(folder) if walk.excludes(&folder) => {}
            Some(folder) => {
                walk.outcomes.extend(kept.lacking(id, &folder));
                walk.named(&folder);
            }
            None => walk.outcomes.push(kept.missing(id, commit)),
        }
    }
    walk.snapshots.metadata_trees.clone_from(&kept.metadata_trees);
    Ok(Some(kept))
}
