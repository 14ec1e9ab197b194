//! Walks folders, and enters each once however many paths and links lead to it.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use rayon::prelude::*;

use super::recognise::{Outcome, enclosing_store, folder_store, is_barred, met_file, named_file};
use crate::source::{Kind, Source};

/// A walk over the named paths. Links wait until the end, so a store keeps its own path.
#[derive(Default)]
pub(super) struct Search {
    outcomes: Vec<Outcome>,
    /// The files met in folders, still to be opened.
    files: Vec<Source>,
    links: VecDeque<Source>,
    /// The real path of each folder entered, and of each file that a link led to.
    visited: HashSet<Source>,
}

impl Search {
    pub fn named(&mut self, path: &Path) {
        let path = &Source::new(path);
        if !path.is_dir() {
            self.outcomes.push(named_file(path));
        } else if let Some(store) = enclosing_store(path) {
            self.outcomes.push(store);
        } else {
            self.walk(path, path.real().as_ref().unwrap_or(path));
        }
    }

    pub fn finish(mut self) -> Vec<Outcome> {
        while let Some(link) = self.links.pop_front() {
            self.follow(link);
        }
        self.outcomes.par_extend(self.files.into_par_iter().map(met_file));
        self.outcomes
    }

    fn walk(&mut self, root: &Source, real_root: &Source) {
        let mut pending = self.enter(root, real_root);
        while let Some((path, real, kind)) = pending.pop() {
            let barred = is_barred(&path) || real != path && is_barred(&real);
            match kind {
                Kind::Folder if barred => {}
                Kind::Folder => pending.extend(self.enter(&path, &real)),
                _ if barred => self.outcomes.push(Outcome::NoStore),
                Kind::Link => self.links.push_back(path),
                Kind::File | Kind::Special => self.files.push(path),
            }
        }
    }

    /// What to look at in a folder, last first, each with its real path. There is nothing if the
    /// folder was entered before, or is one store.
    fn enter(&mut self, folder: &Source, real: &Source) -> Vec<(Source, Source, Kind)> {
        if !self.visited.insert(real.clone()) {
            return Vec::new();
        }
        let listed = folder_store(folder).map_or_else(
            || folder.entries().map_err(|error| Outcome::Failed(None, folder.not_listed(error))),
            Err,
        );
        let entries = listed.map_err(|outcome| self.outcomes.push(outcome)).unwrap_or_default();
        let with_real = |(path, kind): (Source, Kind)| {
            let real = real.join(path.inner_path().file_name().unwrap_or_default());
            (path, real, kind)
        };
        entries.into_iter().rev().map(with_real).collect()
    }

    fn follow(&mut self, link: Source) {
        let Some(real) = link.real() else { return self.files.push(link) };
        if is_barred(&real) {
            self.outcomes.push(Outcome::NoStore);
        } else if real.is_dir() {
            let home = link.parent().and_then(|folder| folder.real());
            if !home.is_some_and(|home| home.inner_path().starts_with(real.inner_path())) {
                self.walk(&link, &real);
            }
        } else if !real.parent().is_some_and(|folder| self.visited.contains(&folder))
            && self.visited.insert(real)
        {
            self.files.push(link);
        }
    }
}
