//! A commit's files, of which a folder is fetched only when something in it is asked for.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use super::process::Answer;
use super::{Git, name_of};
use crate::source::Source;
use crate::source::bytes::Opened;
use crate::source::tree::{Children, MOST_ENTRIES, Member, Node, Origin, Tree};
use crate::{Culprit, Problem};

impl Git {
    /// The top folder of a revision. Its files are shown as `git show` takes them: `revision:path`.
    pub(crate) fn tree(&self, revision: &str) -> Option<Source> {
        Some(self.labelled(revision, self.root(revision)?))
    }

    pub(super) fn root(&self, revision: &str) -> Option<Node> {
        let id = self.resolve(&format!("{revision}^{{tree}}"))?;
        Some(self.lazy_folder(id, Arc::default()))
    }

    pub(super) fn labelled(&self, revision: &str, root: Node) -> Source {
        let label = format!("{}:", self.shown(revision)).into();
        Source::root_of(Tree { label, root, origin: Origin::Git(self.clone()) })
    }

    /// What `REV` or `REV:PATH` names. As in git, a path is from the top unless it starts with `.`.
    pub(crate) fn named(&self, name: &str) -> Result<Source, Problem> {
        // A colon in braces belongs to the revision, as in `main@{2026-01-01 09:00}`.
        let in_braces =
            |at: usize| name[..at].matches('{').count() > name[..at].matches('}').count();
        let colon = name.match_indices(':').map(|(at, _)| at).find(|&at| !in_braces(at));
        let (revision, path) = colon.map_or((name, ""), |at| (&name[..at], &name[at + 1..]));
        let in_submodule = || {
            let (folder, revision) = revision.rsplit_once('@')?;
            self.submodule(Path::new(folder))?.tree(revision)
        };
        let root = self.tree(revision).or_else(in_submodule).ok_or_else(|| {
            Problem::unreadable(name, self.why_missing(revision)).blaming(Culprit::Repository)
        })?;
        if !matches!(path.split('/').next(), Some("." | "..")) {
            return Ok(root.join(path));
        }
        let here = self.run(&["rev-parse", "--show-prefix"]).unwrap_or_default();
        let named = root.join(here.trim_end_matches('\n')).join(path);
        Ok(named.real().unwrap_or(named))
    }

    /// `listed` counts the entries of the whole commit. Folders that repeat one another can make a
    /// tiny commit endless.
    fn lazy_folder(&self, id: String, listed: Arc<AtomicUsize>) -> Node {
        let git = self.clone();
        let list = move || git.children(&id, &listed).map_err(|error| error.to_string());
        Node::LazyFolder(Arc::new(LazyLock::new(Box::new(list))))
    }

    /// Each entry of a tree is a mode, a space, a name, a NUL and an id in binary.
    fn children(&self, tree: &str, listed: &Arc<AtomicUsize>) -> io::Result<Children> {
        if listed.load(Ordering::Relaxed) > MOST_ENTRIES {
            return Err(io::Error::other(format!("the commit has over {MOST_ENTRIES} files")));
        }
        let content = self.read(tree)?;
        let mut children = Children::default();
        let mut rest = &content[..];
        while !rest.is_empty() {
            let corrupt = || io::Error::other("git's record of it is corrupt");
            let (mode, after) = split_at_byte(rest, b' ').ok_or_else(corrupt)?;
            let (name, after) = split_at_byte(after, 0).ok_or_else(corrupt)?;
            let (id, after) = after.split_at_checked(tree.len() / 2).ok_or_else(corrupt)?;
            let id = hex::encode(id);
            let node = match mode {
                b"40000" | b"040000" => self.lazy_folder(id, Arc::clone(listed)),
                _ => self.leaf(mode, id),
            };
            children.insert_mut(name_of(name), node);
            rest = after;
        }
        listed.fetch_add(children.size(), Ordering::Relaxed);
        Ok(children)
    }

    /// An entry that is no folder.
    pub(super) fn leaf(&self, mode: &[u8], id: String) -> Node {
        match mode {
            b"120000" => self.read(&id).map_or(Node::Special, |to| Node::Link(name_of(&to).into())),
            b"160000" => Node::Submodule(id),
            _ => Node::File(Arc::new(Blob { git: self.clone(), id, length: OnceLock::new() })),
        }
    }
}

fn split_at_byte(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, bytes).map(|at| (&bytes[..at], &bytes[at + 1..]))
}

struct Blob {
    git: Git,
    id: String,
    length: OnceLock<u64>,
}

impl Member for Blob {
    /// A blob that a partial clone lacks counts as endless. It is then not passed over as empty or
    /// as a shorter snapshot, and opening it reports the problem.
    fn length(&self) -> u64 {
        *self.length.get_or_init(|| match self.git.ask(&self.id) {
            Ok(Answer::Object { length, .. }) => length,
            _ => u64::MAX,
        })
    }

    fn open(&self) -> io::Result<Opened> {
        self.git.bytes(&self.id).map(Opened::Seekable)
    }

    fn content_id(&self) -> Option<&str> {
        Some(&self.id)
    }
}
