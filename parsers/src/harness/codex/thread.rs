//! The rollouts that are one session: a thread's first file, and one more for each revert.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::HARNESS;
use super::rollout::Rollout;
use crate::Session;

/// The files of one session that a search found.
#[derive(Debug)]
pub(super) struct Thread {
    /// Those that a revert has superseded, oldest first.
    older: Vec<Arc<Rollout>>,
    pub live: Arc<Rollout>,
}

impl Thread {
    /// Groups rollouts that are sorted by path. A second copy of one is a session of its own,
    /// unless it is only the archive of the first.
    pub fn group(rollouts: Vec<Arc<Rollout>>) -> Vec<Self> {
        let (mut names, mut identities) = (HashSet::new(), HashSet::new());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for rollout in rollouts {
            let (input, root) = (&rollout.input, rollout.root.clone());
            let start = input.records().start;
            if names.insert((input.sibling(input.name()), start, rollout.identity())) {
                let first = identities.insert((root.clone(), rollout.identity()));
                let copy = (!first).then(|| (input.path().to_owned(), start));
                groups.entry((root, rollout.thread.clone(), copy)).or_default().push(rollout);
            }
        }
        let thread = |mut older: Vec<Arc<Rollout>>| {
            older.sort_by(|a, b| a.age().cmp(&b.age()));
            older.pop().map(|live| Self { older, live })
        };
        groups.into_values().filter_map(thread).collect()
    }

    /// Oldest first.
    pub fn rollouts(&self) -> impl Iterator<Item = &Arc<Rollout>> {
        self.older.iter().chain([&self.live])
    }

    /// The session as its header describes it.
    pub fn about(&self) -> Session {
        let mut session = Session::new(HARNESS, &self.live.thread, self.live.path());
        session.cwd.clone_from(&self.live.header.cwd);
        session.version.clone_from(&self.live.header.version);
        session.repository.clone_from(&self.live.header.repository);
        session.parent.clone_from(&self.live.header.parent);
        session
    }
}
