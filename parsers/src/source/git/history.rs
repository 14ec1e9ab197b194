//! The commits of a range, and the repository's refs.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use super::{Git, process};

/// How many digits of a commit's id name it in a location.
const SHORT: usize = 12;

#[derive(Debug)]
pub(crate) struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// Whether the repository has all its parents, which a shallow clone may not.
    pub has_parents: bool,
    pub message: String,
}

impl Commit {
    pub fn short_id(&self) -> &str {
        Self::shortened(&self.id)
    }

    pub fn shortened(id: &str) -> &str {
        &id[..SHORT]
    }
}

impl Git {
    /// The commits of a range, each before its parents as far as git can tell.
    ///
    /// Git stops at a shallow edge even if another branch has brought the parent. So the parents
    /// are offered as further tips, until the range takes no more.
    pub(crate) fn commits(&self, range: &str) -> io::Result<Vec<Commit>> {
        // Of `A...B`, the commits that only A has are not B's work.
        let list = [
            "rev-list",
            "--topo-order",
            "--right-only",
            "--stdin",
            "--end-of-options",
            range,
            "--",
        ];
        let mut commits: Vec<Commit> = Vec::new();
        let mut met = HashSet::new();
        let mut tips = String::new();
        loop {
            let ids = self.run_with(&list, &tips);
            let ids =
                ids.map_err(|error| self.missing_end(range).map_or(error, io::Error::other))?;
            let known = commits.len();
            for id in ids.lines().filter(|&id| met.insert(id.to_owned())) {
                commits.push(self.commit(id)?);
            }
            let parents = commits[known..].iter().flat_map(|commit| &commit.parents);
            tips = self.as_tips(parents.filter(|&id| !met.contains(id)));
            if tips.is_empty() {
                return Ok(commits);
            }
        }
    }

    /// Those of the commits that the repository has, a line each.
    fn as_tips<'a>(&self, ids: impl IntoIterator<Item = &'a String>) -> String {
        ids.into_iter().filter_map(|id| self.resolve(id)).map(|id| id + "\n").collect()
    }

    /// Whether a path, as `git log` takes it, fits a file at an end of the range or in between.
    pub(crate) fn has_path(&self, range: &str, path: &Path) -> io::Result<bool> {
        let prints = |arguments: &[&str]| {
            let arguments = arguments.iter().map(OsStr::new).chain([path.as_os_str()]);
            process::run(self.folder(), arguments, "").map(|output| !output.is_empty())
        };
        let nothing = self.run(&["hash-object", "-t", "tree", "--stdin"])?;
        for end in self.run(&["rev-parse", "--revs-only", "--end-of-options", range])?.lines() {
            let end = end.trim_start_matches('^');
            if prints(&["diff-tree", "-r", "--name-only", nothing.trim(), end, "--"])? {
                return Ok(true);
            }
        }
        prints(&["rev-list", "-1", "--full-history", "--end-of-options", range, "--"])
    }

    /// The messages with that text, in any case, of those commits and all their ancestors.
    pub(crate) fn messages_with(&self, text: &str, tips: BTreeSet<&String>) -> io::Result<String> {
        let tips = self.as_tips(tips);
        if tips.is_empty() {
            return Ok(tips);
        }
        self.run_with(&["rev-list", "--stdin", "-i", "-F", "--grep", text, "--format=%B"], &tips)
    }

    /// The parents are read from the object, since at a shallow edge git pretends there are none.
    fn commit(&self, id: &str) -> io::Result<Commit> {
        let text = String::from_utf8_lossy(&self.read(id)?).into_owned();
        let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let parents = header.lines().filter_map(|line| line.strip_prefix("parent "));
        let parents: Vec<_> = parents.map(str::to_owned).collect();
        let has_parents = parents.iter().all(|parent| self.resolve(parent).is_some());
        Ok(Commit { id: id.to_owned(), parents, has_parents, message: message.to_owned() })
    }

    /// The whole names of the refs that fit those patterns, sorted.
    pub(crate) fn refs(&self, patterns: &[&str]) -> io::Result<Vec<String>> {
        let arguments = [&["for-each-ref", "--format=%(refname)"], patterns].concat();
        Ok(self.run(&arguments)?.lines().map(str::to_owned).collect())
    }
}
