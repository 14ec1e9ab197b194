//! The boundaries that were in a repository before a range of commits.
//!
//! What cannot be read is skipped in silence, which can only make more boundaries count as new.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::checkpoints::{self, Checkpoints};
use super::entire::{self, Snapshots};
use super::walk::Walk;
use super::{Discovery, Search};
use crate::source::Commit;
use crate::{Boundary, Depth, Git, Harness, Session};

/// For each key, the sessions with it.
#[derive(Default)]
pub(super) struct Known(HashMap<(Harness, String), HashSet<String>>);

impl Known {
    /// Every transcript of those harnesses counts, since a commit that moves, copies or forks one
    /// does not bring its boundaries.
    pub fn add_transcripts(&mut self, git: &Git, commits: &[Commit], harnesses: &[Harness]) {
        if harnesses.is_empty() {
            return;
        }
        log::debug!("what follows was there before the range, so its boundaries are left out");
        let search = Search::new(harnesses);
        let mut walk = search.walk();
        enter_bases(git, bases(commits), &mut walk);
        self.add(&search.list(walk.finish().outcomes), &Snapshots::default());
    }

    /// What the checkpoints of earlier commits brought of those sessions. Entire starts a
    /// checkpoint's work at the top again after a commit that left some of the files out.
    pub fn add_checkpoints(
        &mut self,
        kept: &Checkpoints<'_>,
        git: &Git,
        commits: &[Commit],
        sessions: &HashSet<&str>,
    ) {
        if sessions.is_empty() {
            return;
        }
        let within: HashSet<_> =
            commits.iter().flat_map(|commit| checkpoints::named_in(&commit.message)).collect();
        let messages = git.messages_with(checkpoints::TRAILER, bases(commits)).unwrap_or_default();
        let earlier: BTreeSet<_> =
            checkpoints::named_in(&messages).filter(|id| !within.contains(id)).collect();
        log::debug!("the checkpoints that follow were named before the range");
        let harnesses = Harness::all();
        let search = Search::new(&harnesses);
        let mut walk = search.walk();
        walk.snapshots.metadata_trees.clone_from(&kept.metadata_trees);
        for checkpoint in earlier.into_iter().filter_map(|id| kept.find(id)) {
            for folder in entire::session_folders(&checkpoint).into_iter().chain([checkpoint]) {
                let session = walk.snapshots.session_in(&folder);
                if session.is_some_and(|id| sessions.contains(&*id)) {
                    walk.named(&folder);
                }
            }
        }
        let Walk { outcomes, snapshots, .. } = walk.finish();
        self.add(&search.list(outcomes), &snapshots);
    }

    fn add(&mut self, found: &Discovery, snapshots: &Snapshots) {
        let keys_of = |session: Session| {
            let checkpointed = snapshots.by_source.get(&session.source);
            let mut keys = Vec::new();
            for (position, boundary) in session.boundaries.iter().enumerate() {
                if checkpointed.is_none_or(|work| work.brought(&session, boundary)) {
                    let id = session.owner(position).about.id.clone();
                    keys.push(((session.harness, boundary.key.clone()), id));
                }
            }
            keys
        };
        let families = found.families();
        let sessions =
            families.par_iter().flat_map_iter(|family| family.read(Depth::Boundaries).sessions);
        for (key, session) in sessions.flat_map_iter(keys_of).collect::<Vec<_>>() {
            self.0.entry(key).or_default().insert(session);
        }
    }

    pub fn has(&self, session: &Session, boundary: &Boundary) -> bool {
        let proves_a_copy = !boundary.keyed_by_content || boundary.inherited;
        let sessions = self.0.get(&(session.harness, boundary.key.clone()));
        sessions.is_some_and(|ids| proves_a_copy || ids.contains(&session.id))
    }
}

/// The commits that the range grew from.
fn bases(commits: &[Commit]) -> BTreeSet<&String> {
    let within: HashSet<_> = commits.iter().map(|commit| &commit.id).collect();
    let parents = commits.iter().flat_map(|commit| &commit.parents);
    parents.filter(|id| !within.contains(id)).collect()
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
        walk.reach_changes(git.changed(&steps, &[]).unwrap_or_default());
    }
}
