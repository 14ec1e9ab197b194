//! Walks folders and archives, and enters each once however many paths and links lead to it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use rayon::prelude::*;

use super::entire::Snapshots;
use super::outcome::{Outcome, Reason};
use super::recognise::{enclosing_store, folder_store, is_barred, met_file, named_file};
use crate::Problem;
use crate::source::{Archives, Kind, Source};

pub(super) type Exclusion<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// A walk over the named paths. Links wait until the end, so a store keeps its own path.
pub(super) struct Walk<'a> {
    is_excluded: Exclusion<'a>,
    pub outcomes: Vec<Outcome>,
    pub snapshots: Snapshots,
    /// The files met in folders, still to be opened.
    files: Vec<Source>,
    links: VecDeque<Source>,
    /// The real path of each folder entered, and of each file that a link led to.
    visited: HashSet<Source>,
    /// For each folder above a [reached](Self::reach_changes) file, whether its files are looked at.
    above: HashMap<Source, bool>,
    archives: Archives,
}

impl<'a> Walk<'a> {
    pub fn new(is_excluded: Exclusion<'a>) -> Self {
        Self {
            is_excluded,
            outcomes: Vec::new(),
            snapshots: Snapshots::default(),
            files: Vec::new(),
            links: VecDeque::new(),
            visited: HashSet::new(),
            above: HashMap::new(),
            archives: Archives::default(),
        }
    }

    /// Takes what the user named.
    pub fn named(&mut self, path: &Source) {
        let path = &self.archives.locate(path);
        if self.excludes(path) {
            return;
        }
        if !path.is_dir() {
            match named_file(path) {
                Outcome::Archive(archive) => self.named_archive(&archive),
                outcome => self.outcomes.push(outcome),
            }
        } else if let Some(store) = enclosing_store(path) {
            self.outcomes.push(store);
        } else {
            self.walk(path, path.real().as_ref().unwrap_or(path));
        }
    }

    /// Takes the files that some commits changed.
    pub fn reach_changes(&mut self, files: Vec<Source>) {
        for file in files {
            // A database's newest work can be in its log alone.
            match file.name().strip_suffix("-wal") {
                Some(database) => self.reach(file.sibling(database)),
                None => self.reach(file),
            }
        }
    }

    /// Takes one file of a tree as if a walk from the top had met it.
    fn reach(&mut self, file: Source) {
        let folders: Vec<_> = file.ancestors().skip(1).collect();
        for folder in folders.into_iter().rev() {
            let is_open = self
                .above
                .get(&folder)
                .copied()
                .unwrap_or_else(|| !self.leaves_out(&folder) && !self.is_store(&folder));
            self.above.insert(folder, is_open);
            if !is_open {
                return;
            }
        }
        if !self.leaves_out(&file) && !file.is_dir() {
            self.files.push(file);
        }
    }

    fn leaves_out(&mut self, path: &Source) -> bool {
        if self.excludes(path) {
            return true;
        }
        let is_barred = is_barred(path);
        if is_barred {
            Reason::Barred.log(path);
        }
        is_barred
    }

    fn pass_over(&mut self, file: Source, reason: Reason) {
        self.outcomes.push(Outcome::PassedOver(file, reason));
    }

    pub fn fail(&mut self, problem: Problem) {
        self.outcomes.push(Outcome::Failed(None, problem));
    }

    /// Whether the user has excluded the path, which is then counted.
    pub fn excludes(&mut self, path: &Source) -> bool {
        let is_excluded = (self.is_excluded)(path.path())
            || path.inner_path() != path.path() && (self.is_excluded)(path.inner_path());
        if is_excluded {
            self.pass_over(path.clone(), Reason::Excluded);
        }
        is_excluded
    }

    /// Opens the files that were met.
    pub fn finish(mut self) -> Self {
        while let Some(link) = self.links.pop_front() {
            self.follow(link);
        }
        let files = std::mem::take(&mut self.files);
        let mut files = self.snapshots.take_from(files, &mut self.outcomes);
        // In git, one content is often under many paths and commits. It is opened once for each file
        // name, since the name can decide how it is read.
        let mut contents = HashSet::new();
        files.retain(|file| {
            let Some(id) = file.content_id() else { return true };
            let is_new = contents.insert((id.to_owned(), file.name().to_owned()));
            if !is_new {
                Reason::SameBytes.log(file);
            }
            is_new
        });
        for outcome in files.into_par_iter().map(met_file).collect::<Vec<_>>() {
            match outcome {
                // One at a time, so that a copy with no store in it is gone before the next is made.
                Outcome::Archive(archive) => self.archive(&archive),
                outcome => self.outcomes.push(outcome),
            }
        }
        self
    }

    fn named_archive(&mut self, archive: &Source) {
        let start = self.outcomes.len();
        self.archive(archive);
        let members = &self.outcomes[start..];
        if !members.is_empty() && members.iter().all(Outcome::is_no_store) {
            for member in self.outcomes.drain(start..) {
                if let Outcome::PassedOver(file, reason) = member {
                    reason.log(file);
                }
            }
            self.fail(Problem::unreadable(archive, "not a session store, nor an archive of one"));
        }
    }

    fn archive(&mut self, archive: &Source) {
        let real = archive.real().unwrap_or_else(|| archive.clone());
        // The suffix keeps this apart from the entry that following a link to the archive made.
        if !self.visited.insert(real.with_suffix("!")) {
            return Reason::Met.log(archive);
        }
        log::debug!("{}: searched as an archive", archive.path().display());
        let start = self.outcomes.len();
        match archive.unpack() {
            Ok((root, problem)) => {
                problem.into_iter().for_each(|problem| self.fail(problem));
                let mut within = Self::new(self.is_excluded);
                within.walk(&root, &root);
                self.outcomes.extend(within.finish().outcomes);
            }
            Err(problem) => self.fail(problem),
        }
        if self.outcomes.len() == start {
            self.pass_over(archive.clone(), Reason::Empty);
        }
    }

    fn walk(&mut self, root: &Source, real_root: &Source) {
        let mut pending = self.enter(root, real_root);
        while let Some((path, real, kind)) = pending.pop() {
            if self.excludes(&path) {
                continue;
            }
            let barred = is_barred(&path) || real != path && is_barred(&real);
            match kind {
                Kind::Folder if barred => Reason::Barred.log(path),
                Kind::Folder => pending.extend(self.enter(&path, &real)),
                _ if barred => self.pass_over(path, Reason::Barred),
                Kind::Link => self.links.push_back(path),
                Kind::File | Kind::Special => self.files.push(path),
            }
        }
    }

    /// Whether the folder is one store, which is then taken.
    fn is_store(&mut self, folder: &Source) -> bool {
        folder_store(folder).map(|store| self.outcomes.push(store)).is_some()
    }

    /// What to look at in a folder, last first, each with its real path. There is nothing if the
    /// folder was entered before, or is one store.
    fn enter(&mut self, folder: &Source, real: &Source) -> Vec<(Source, Source, Kind)> {
        if !self.visited.insert(real.clone()) {
            Reason::Met.log(folder);
            return Vec::new();
        }
        if self.is_store(folder) {
            return Vec::new();
        }
        let entries = folder.entries().map_err(|error| self.fail(folder.not_listed(error)));
        let with_real = |(path, kind): (Source, Kind)| {
            let real = real.join(path.inner_path().file_name().unwrap_or_default());
            (path, real, kind)
        };
        entries.unwrap_or_default().into_iter().rev().map(with_real).collect()
    }

    fn follow(&mut self, link: Source) {
        let Some(real) = link.real() else { return self.files.push(link) };
        if is_barred(&real) {
            self.pass_over(link, Reason::Barred);
        } else if real.is_dir() {
            let home = link.parent().and_then(|folder| folder.real());
            if home.is_some_and(|home| home.inner_path().starts_with(real.inner_path())) {
                Reason::LinkUpward.log(link);
            } else {
                self.walk(&link, &real);
            }
        } else if !real.parent().is_some_and(|folder| self.visited.contains(&folder))
            && self.visited.insert(real)
        {
            self.files.push(link);
        } else {
            Reason::Met.log(link);
        }
    }
}
