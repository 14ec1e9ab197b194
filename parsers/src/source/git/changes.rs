//! The files that commits change, each within its commit's tree.
//!
//! A parser looks at the files around a store, so it needs the whole tree. But to list a folder
//! again for each commit that adds to it costs the square of its size. A commit's tree is therefore
//! its first parent's, with the edits applied.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use super::{Commit, Git, name_of, process};
use crate::source::Source;
use crate::source::tree::Node;

/// One file as a commit left it.
struct Edit {
    path: PathBuf,
    /// Its mode and its object's id, unless it was deleted.
    entry: Option<(String, String)>,
}

/// By the commit's id.
type Edits = HashMap<String, Vec<Edit>>;

impl Git {
    /// The files that those commits add or change, under `paths` unless there are none. For a
    /// merge, they are those that differ from every parent's. A commit must come before its parents.
    pub(crate) fn changed(&self, commits: &[Commit], paths: &[PathBuf]) -> io::Result<Vec<Source>> {
        let commits: Vec<_> = commits.iter().filter(|commit| commit.has_parents).collect();
        let ids: HashSet<_> = commits.iter().map(|commit| &commit.id).collect();
        let follows = |commit: &Commit| commit.parents.first().is_some_and(|id| ids.contains(id));
        let followers = commits.iter().filter(|commit| follows(commit));
        let edits = self.diff(followers.map(|commit| (&commit.id, &commit.parents[..1])), &[])?;

        let is_told_by_edits =
            |commit: &Commit| follows(commit) && commit.parents.len() == 1 && paths.is_empty();
        let others = commits.iter().filter(|commit| !is_told_by_edits(commit));
        let changes = self.diff(others.map(|commit| (&commit.id, &commit.parents[..])), paths)?;

        let mut roots = HashMap::<_, Node>::new();
        let mut files = Vec::new();
        for commit in commits.iter().rev() {
            let parent = commit.parents.first().and_then(|id| roots.get(id));
            let edited = parent.and_then(|root| self.edited(root, of(&edits, commit)).ok());
            let root = edited.or_else(|| self.root(&commit.id));
            let root = root.ok_or_else(|| {
                io::Error::other(format!("the files of commit {} are missing", commit.short_id()))
            })?;
            let top = self.labelled(commit.short_id(), root.clone());
            roots.insert(&commit.id, root);
            let changed = of(if is_told_by_edits(commit) { &edits } else { &changes }, commit);
            let present = changed.iter().rev().filter(|edit| edit.entry.is_some());
            files.extend(present.map(|edit| top.join(&edit.path)));
        }
        files.reverse();
        Ok(files)
    }

    fn edited(&self, root: &Node, edits: &[Edit]) -> io::Result<Node> {
        // A file may take the name of a folder that is deleted with it, or the other way round.
        let (written, deleted): (Vec<_>, Vec<_>) =
            edits.iter().partition(|edit| edit.entry.is_some());
        let mut root = root.clone();
        for Edit { path, entry } in deleted.into_iter().chain(written) {
            let node = entry.as_ref().map(|(mode, id)| self.leaf(mode.as_bytes(), id.clone()));
            root = root.with(path, node)?;
        }
        Ok(root)
    }

    /// Compares each commit with those parents.
    fn diff<'a>(
        &self,
        commits: impl Iterator<Item = (&'a String, &'a [String])>,
        paths: &[PathBuf],
    ) -> io::Result<Edits> {
        let line = |(id, parents): (&String, &[String])| {
            parents.iter().fold(id.clone(), |line, parent| line + " " + parent) + "\n"
        };
        let input: String = commits.map(line).collect();
        let options = "diff-tree --stdin --root -r -c --raw -z --no-renames --";
        let arguments =
            options.split(' ').map(OsStr::new).chain(paths.iter().map(|path| path.as_os_str()));
        let output = process::run(self.folder(), arguments, &input)?;
        // A commit's id is followed by two fields for each file: its modes and ids, and its path.
        let mut fields = output.split(|&byte| byte == 0);
        let mut commit = String::new();
        let mut edits = Edits::new();
        while let Some(field) = fields.next() {
            let field = String::from_utf8_lossy(field);
            if !field.starts_with(':') {
                commit = field.into_owned();
            } else if let Some(path) = fields.next() {
                let edit = Edit { path: name_of(path).into(), entry: entry(&field) };
                edits.entry(commit.clone()).or_default().push(edit);
            }
        }
        Ok(edits)
    }
}

fn of<'a>(edits: &'a Edits, commit: &Commit) -> &'a [Edit] {
    edits.get(&commit.id).map_or(&[], Vec::as_slice)
}

/// The field has a colon for each parent, then the parents' modes and the commit's, then the ids in
/// the same order, and a status.
fn entry(field: &str) -> Option<(String, String)> {
    let parents = field.bytes().take_while(|&byte| byte == b':').count();
    let mut words = field.split(' ');
    let mode = words.nth(parents)?;
    let id = words.nth(parents)?;
    (mode != "000000").then(|| (mode.to_owned(), id.to_owned()))
}
