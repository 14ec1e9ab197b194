//! Finds a rollout that another one refers to, whether or not the search came across it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::rollout::{Name, Rollout};
use crate::source::Source;

/// The folders of a Codex root that hold rollouts.
pub(super) const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

/// How far below one of them a rollout lies: year, month, day, file.
const DEPTH: usize = 4;

/// Files by rollout id.
type Listing = HashMap<String, Source>;

#[derive(Debug)]
pub(super) struct Catalogue {
    /// What the search found, by rollout id. Being sorted by path, a plain file precedes its archive.
    found: HashMap<String, Vec<Arc<Rollout>>>,
    /// The folders that have had to be listed.
    listed: Mutex<HashMap<Source, Listing>>,
}

impl Catalogue {
    pub fn new(rollouts: &[Arc<Rollout>]) -> Self {
        let mut found = HashMap::<_, Vec<_>>::new();
        for rollout in rollouts {
            found.entry(rollout.id.clone()).or_default().push(Arc::clone(rollout));
        }
        Self { found, listed: Mutex::default() }
    }

    /// The rollout that this one continues.
    pub fn base_of(&self, rollout: &Rollout) -> Option<Arc<Rollout>> {
        self.find(&rollout.header.base.as_ref()?.rollout, rollout)
    }

    /// The rollout with that id which `from` refers to, preferring one in the same root.
    pub fn find(&self, id: &str, from: &Rollout) -> Option<Arc<Rollout>> {
        // A renamed revert has lost its own id, and must not be taken for its base.
        let other = |rollout: &&Arc<Rollout>| {
            rollout.id != from.id || rollout.header.base != from.header.base
        };
        let mut found = self.found.get(id).into_iter().flatten().filter(other);
        let near = found.clone().find(|rollout| rollout.root == from.root).cloned();
        let twin = || found.clone().find(|rollout| has_twin_near(rollout, from)).cloned();
        let sure = near.or_else(twin).or_else(|| self.on_disk(id, from));
        sure.or_else(|| found.next().cloned())
    }

    /// Looks in the root of `from`, or beside it if it was copied out of one. The id comes from a
    /// transcript, so it is only ever compared with names and never made into a path.
    fn on_disk(&self, id: &str, from: &Rollout) -> Option<Arc<Rollout>> {
        let path = match &from.root {
            Some(root) => FOLDERS.iter().find_map(|name| self.listed(root.join(name), DEPTH, id)),
            None => self.listed(from.input.real()?.parent()?, 1, id),
        };
        Rollout::open(path?).ok().map(Arc::new)
    }

    fn listed(&self, folder: Source, depth: usize, id: &str) -> Option<Source> {
        let mut listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = listed.entry(folder).or_insert_with_key(|folder| {
            let mut listing = Listing::new();
            list(folder, depth, &mut listing);
            listing
        });
        listing.get(id).cloned()
    }
}

/// Whether the root of `from` has the very bytes of a rollout that lies in another, as the trees of
/// two commits do. A line of forks that were committed one by one is then still one family.
fn has_twin_near(rollout: &Rollout, from: &Rollout) -> bool {
    let twin = || match (&rollout.root, &from.root) {
        (Some(root), Some(near)) => {
            Some(near.join(rollout.input.inner_path().strip_prefix(root.inner_path()).ok()?))
        }
        _ => Some(from.input.sibling(rollout.input.name())),
    };
    let Some(content) = rollout.input.content_id() else { return false };
    twin().is_some_and(|twin| twin.content_id() == Some(content))
}

fn list(folder: &Source, depth: usize, listing: &mut Listing) {
    for entry in folder.list() {
        if let Some(name) = Name::of(&entry).filter(|_| entry.is_file()) {
            listing.entry(name.id().to_owned()).or_insert_with(|| entry.clone());
        } else if depth > 1 {
            list(&entry, depth - 1, listing);
        }
    }
}

/// The Codex root that a rollout lies in, as it is named or else where its links lead.
pub(super) fn root_of(file: &Source) -> Option<Source> {
    let above = |file: Source| {
        let holds_rollouts = |folder: &Source| FOLDERS.iter().any(|name| folder.ends_with(name));
        file.ancestors().skip(1).take(DEPTH).find(holds_rollouts)?.parent()?.real()
    };
    let real = file.real()?;
    file.absolute().and_then(above).or_else(|| above(real))
}
