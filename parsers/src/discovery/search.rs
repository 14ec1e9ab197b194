//! Walks folders, and enters each once however many paths and links lead to it.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::recognise::{Outcome, enclosing_store, folder_store, is_barred, met_file, named_file};
use crate::Problem;

/// A walk over the named paths. Links wait until the end, so a store keeps its own path.
#[derive(Default)]
pub(super) struct Search {
    outcomes: Vec<Outcome>,
    /// The files met in folders, still to be opened.
    files: Vec<PathBuf>,
    links: VecDeque<PathBuf>,
    /// The real path of each folder entered, and of each file that a link led to.
    visited: HashSet<PathBuf>,
}

impl Search {
    pub fn named(&mut self, path: &Path) {
        if !path.is_dir() {
            self.outcomes.push(named_file(path));
        } else if let Some(store) = enclosing_store(path) {
            self.outcomes.push(store);
        } else {
            self.walk(path, &path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        }
    }

    pub fn finish(mut self) -> Vec<Outcome> {
        while let Some(link) = self.links.pop_front() {
            self.follow(link);
        }
        self.outcomes.par_extend(self.files.into_par_iter().map(met_file));
        self.outcomes
    }

    fn walk(&mut self, root: &Path, real_root: &Path) {
        let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                    let cause = format!("cannot be listed: {cause}");
                    let problem = Problem::unreadable(error.path().unwrap_or(root), cause);
                    self.outcomes.push(Outcome::Failed(None, problem));
                    continue;
                }
            };
            let (path, is_root) = (entry.path(), entry.depth() == 0);
            let real = real_root.join(path.strip_prefix(root).unwrap_or(path));
            let barred = !is_root && (is_barred(path) || real != path && is_barred(&real));
            if is_root || entry.file_type().is_dir() {
                if barred || !self.enter(path, real) {
                    entries.skip_current_dir();
                }
            } else if barred {
                self.outcomes.push(Outcome::NoStore);
            } else if entry.file_type().is_symlink() {
                self.links.push_back(entry.into_path());
            } else {
                self.files.push(entry.into_path());
            }
        }
    }

    /// Whether the files in a folder are to be looked at: not again, and not if it is one store.
    fn enter(&mut self, folder: &Path, real: PathBuf) -> bool {
        if !self.visited.insert(real) {
            return false;
        }
        folder_store(folder).map(|store| self.outcomes.push(store)).is_none()
    }

    fn follow(&mut self, link: PathBuf) {
        let Ok(real) = link.canonicalize() else { return self.files.push(link) };
        if is_barred(&real) {
            self.outcomes.push(Outcome::NoStore);
        } else if real.is_dir() {
            let home = link.parent().and_then(|folder| folder.canonicalize().ok());
            if !home.is_some_and(|home| home.starts_with(&real)) {
                self.walk(&link, &real);
            }
        } else if !real.parent().is_some_and(|folder| self.visited.contains(folder))
            && self.visited.insert(real)
        {
            self.files.push(link);
        }
    }
}
