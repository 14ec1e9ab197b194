//! Finds a rollout that another one refers to, whether or not the search came across it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use walkdir::WalkDir;

use super::rollout::{Name, Rollout};
use crate::read::input::Input;

/// The folders of a Codex root that hold rollouts.
pub(super) const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

/// How far below one of them a rollout lies: year, month, day, file.
const DEPTH: usize = 4;

/// Files by rollout id.
type Listing = HashMap<String, PathBuf>;

pub(super) struct Catalogue {
    /// What the search found, by rollout id. Being sorted by path, a plain file precedes its archive.
    found: HashMap<String, Vec<Arc<Rollout>>>,
    /// The folders that have had to be listed.
    listed: Mutex<HashMap<PathBuf, Listing>>,
}

impl Catalogue {
    pub fn new(rollouts: &[Arc<Rollout>]) -> Self {
        let mut found = HashMap::<_, Vec<_>>::new();
        for rollout in rollouts {
            found.entry(rollout.id.clone()).or_default().push(Arc::clone(rollout));
        }
        Self { found, listed: Mutex::default() }
    }

    /// The rollout with that id which `from` refers to, preferring one in the same root.
    pub fn find(&self, id: &str, from: &Rollout) -> Option<Arc<Rollout>> {
        // A renamed revert has lost its own id, and must not be taken for its base.
        let other = |rollout: &&Arc<Rollout>| {
            rollout.id != from.id || rollout.header.base != from.header.base
        };
        let mut found = self.found.get(id).into_iter().flatten().filter(other);
        let near = found.clone().find(|rollout| rollout.root == from.root).cloned();
        near.or_else(|| self.on_disk(id, from)).or_else(|| found.next().cloned())
    }

    /// Looks in the root of `from`, or beside it if it was copied out of one. The id comes from a
    /// transcript, so it is only ever compared with names and never made into a path.
    fn on_disk(&self, id: &str, from: &Rollout) -> Option<Arc<Rollout>> {
        let path = match &from.root {
            Some(root) => FOLDERS.iter().find_map(|name| self.listed(root.join(name), DEPTH, id)),
            None => self.listed(from.path().canonicalize().ok()?.parent()?.to_owned(), 1, id),
        };
        Rollout::open(Input::new(path?)).ok().map(Arc::new)
    }

    fn listed(&self, folder: PathBuf, depth: usize, id: &str) -> Option<PathBuf> {
        let mut listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        listed.entry(folder).or_insert_with_key(|folder| list(folder, depth)).get(id).cloned()
    }
}

fn list(folder: &Path, depth: usize) -> Listing {
    let walk = WalkDir::new(folder).max_depth(depth).follow_links(true);
    let mut listing = Listing::new();
    for entry in walk.sort_by(|a, b| a.file_name().cmp(b.file_name())).into_iter().flatten() {
        if let Some(name) = Name::of(entry.path()).filter(|_| entry.file_type().is_file()) {
            listing.entry(name.id().to_owned()).or_insert_with(|| entry.path().to_owned());
        }
    }
    listing
}

/// The Codex root that a rollout lies in, as it is named or else where its links lead.
pub(super) fn root_of(file: &Path) -> Option<PathBuf> {
    let above = |file: PathBuf| {
        let holds_rollouts = |folder: &&Path| FOLDERS.iter().any(|name| folder.ends_with(name));
        file.ancestors().skip(1).take(DEPTH).find(holds_rollouts)?.parent()?.canonicalize().ok()
    };
    let real = file.canonicalize().ok()?;
    std::path::absolute(file).ok().and_then(above).or_else(|| above(real))
}
