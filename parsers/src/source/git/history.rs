//! The commits of a range, and the repository's refs.

use std::io;

use super::Git;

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
        &self.id[..SHORT]
    }
}

impl Git {
    /// The commits of a range, each before its parents.
    pub(crate) fn commits(&self, range: &str) -> io::Result<Vec<Commit>> {
        // Of `A...B`, the commits that only A has are not B's work.
        let list = ["rev-list", "--topo-order", "--right-only", "--end-of-options", range, "--"];
        self.run(&list)?.lines().map(|id| self.commit(id)).collect()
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
