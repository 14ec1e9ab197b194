//! What is in a folder, and what the folders above a path are called.

use std::path::{Path, PathBuf};

use super::input::unpacked_name;

/// What is in a folder, sorted; nothing if it cannot be listed.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The name of a path, then those of the folders above it; empty where there is none.
pub(crate) fn names_upward(path: &Path) -> [&str; 5] {
    let mut names = path.ancestors().map(unpacked_name);
    std::array::from_fn(|_| names.next().unwrap_or_default())
}
