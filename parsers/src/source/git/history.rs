//! The commits of a range, what they change, and the repository's refs.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use super::{Git, name_of, process};

#[derive(Debug)]
pub(crate) struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// Whether the repository has all its parents, which a shallow clone may not.
    pub has_parents: bool,
    pub message: String,
    /// The files that it adds or changes. For a merge, those that differ from every parent's.
    pub changed: Vec<PathBuf>,
}

impl Git {
    /// The commits of a range, each before its parents. Only changes under `paths` are listed,
    /// unless there are none.
    pub(crate) fn commits(&self, range: &str, paths: &[PathBuf]) -> io::Result<Vec<Commit>> {
        // Of `A...B`, the commits that only A has are not B's work.
        let list = ["rev-list", "--topo-order", "--right-only", "--end-of-options", range, "--"];
        let mut commits = Vec::new();
        for id in self.run(&list)?.lines() {
            let text = String::from_utf8_lossy(&self.read(id)?).into_owned();
            let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
            let parents = header.lines().filter_map(|line| line.strip_prefix("parent "));
            let parents: Vec<_> = parents.map(str::to_owned).collect();
            let has_parents = parents.iter().all(|parent| self.resolve(parent).is_some());
            let (id, message) = (id.to_owned(), message.to_owned());
            commits.push(Commit { id, parents, has_parents, message, changed: Vec::new() });
        }
        let mut changes = self.changes(&commits, paths)?;
        for commit in &mut commits {
            commit.changed = changes.remove(&commit.id).unwrap_or_default();
        }
        Ok(commits)
    }

    fn changes(
        &self,
        commits: &[Commit],
        paths: &[PathBuf],
    ) -> io::Result<HashMap<String, Vec<PathBuf>>> {
        // The parents are spelled out, since at a shallow clone's edge git pretends there are none.
        let line = |commit: &Commit| {
            commit.parents.iter().fold(commit.id.clone(), |line, id| line + " " + id) + "\n"
        };
        let input: String = commits.iter().filter(|commit| commit.has_parents).map(line).collect();
        let options = "diff-tree --stdin --root -r -c --raw -z --no-renames --diff-filter=d --";
        let arguments =
            options.split(' ').map(OsStr::new).chain(paths.iter().map(|p| p.as_os_str()));
        let output = process::run(self.folder(), arguments, &input)?;
        // A commit's id is followed by two fields for each file: `:` with its modes, and its path.
        let (mut fields, mut commit) = (output.split(|&byte| byte == 0), String::new());
        let mut changes = HashMap::<_, Vec<_>>::new();
        while let Some(field) = fields.next() {
            if field.starts_with(b":") {
                let path = fields.next().map(|path| PathBuf::from(name_of(path)));
                changes.entry(commit.clone()).or_default().extend(path);
            } else {
                commit = String::from_utf8_lossy(field).into_owned();
            }
        }
        Ok(changes)
    }

    /// The whole names of the refs that fit those patterns, sorted.
    pub(crate) fn refs(&self, patterns: &[&str]) -> io::Result<Vec<String>> {
        let arguments = [&["for-each-ref", "--format=%(refname)"], patterns].concat();
        Ok(self.run(&arguments)?.lines().map(str::to_owned).collect())
    }
}
