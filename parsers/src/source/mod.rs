//! Lists and opens files without changing them: on the disk, in a pipe, an archive or a git tree.
//!
//! No other module touches the file system to read a store. A parser holds a [`Source`] and reaches
//! the files around it from there, so it need not know what they are kept in.

mod any_of;
mod archive;
mod bytes;
mod content;
mod decode;
mod digest;
mod frames;
mod git;
mod markers;
mod names;
mod part;
mod pipe;
mod spool;
pub(crate) mod sqlite;
mod temporary;
mod tree;

use std::fs::{File, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use self::any_of::AnyOf;
use self::archive::Allowance;
pub(crate) use self::archive::{Archives, SEPARATOR};
pub(crate) use self::bytes::read_at;
use self::bytes::{Bytes, Opened};
use self::content::Start;
pub use self::content::read_text;
pub(crate) use self::content::{Content, Filter, RECORD_LIMIT, make_room};
pub(crate) use self::decode::over_limit;
pub(crate) use self::git::Commit;
pub use self::git::Git;
pub(crate) use self::part::{Part, Position};
use self::tree::{Node, Origin, Tree};
use crate::{Culprit, Problem, Severity};

/// A file or folder, which need not exist. A file can be read any number of times.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    path: PathBuf,
    /// The archive or git tree that holds it, and its path there. Otherwise it is on the disk.
    within: Option<(Arc<Tree>, PathBuf)>,
    /// What is read in the file's place, such as the bytes that came out of a pipe.
    copy: Option<Bytes>,
    /// How the file must still start.
    pin: Option<Start>,
    /// What its text goes through before it is read.
    filter: Option<Arc<dyn Filter>>,
    /// The one session's share of the file that counts, once it has been read through.
    part: Option<Arc<Part>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Special,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub kind: Kind,
    pub length: u64,
    pub modified: Option<SystemTime>,
}

impl Source {
    /// A path on the disk.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = if cfg!(windows) { names::with_slashes(path.into()) } else { path.into() };
        Self { path, within: None, copy: None, pin: None, filter: None, part: None }
    }

    fn root_of(tree: Tree) -> Self {
        let shown = Self::new(&tree.label);
        Self { within: Some((Arc::new(tree), PathBuf::new())), ..shown }
    }

    /// Its real path in the tree that holds it, and what is there. `None` if it is on the disk.
    fn node(&self) -> Option<io::Result<(PathBuf, &Node)>> {
        self.within.as_ref().map(|(tree, inner)| tree.root.resolve(inner))
    }

    /// This source under its absolute path.
    pub fn absolute(&self) -> Option<Self> {
        match self.within {
            Some(_) => Some(self.clone()),
            None => std::path::absolute(&self.path).ok().map(Self::new),
        }
    }

    /// This source under its absolute path, with every link resolved. `None` if it does not exist.
    /// A report may show it, so on Windows it is spelled as any other path is.
    pub fn real(&self) -> Option<Self> {
        let real =
            self.node().map_or_else(|| dunce::canonicalize(&self.path), |found| Ok(found?.0));
        real.ok().map(|path| self.at(path))
    }

    /// The path that this link holds.
    pub fn link_target(&self) -> Option<PathBuf> {
        let folder = self.folder();
        let Some(found) = folder.node() else { return self.path.read_link().ok() };
        match found.ok()?.1.children().ok()?.get(self.inner_path().file_name()?)? {
            Node::Link(target) => Some(target.clone()),
            _ => None,
        }
    }

    /// About what it is or links to.
    pub fn metadata(&self) -> io::Result<Metadata> {
        if let Some(found) = self.node() {
            return Ok(found?.1.metadata());
        }
        let about = self.path.metadata()?;
        let (kind, modified) = (about.file_type().into(), about.modified().ok());
        Ok(Metadata { kind, length: about.len(), modified })
    }

    /// A name that only files with the same bytes have, if what holds the file gives one.
    pub fn content_id(&self) -> Option<&str> {
        self.node()?.ok()?.1.member().ok()?.content_id()
    }

    /// The id of the commit that it stands for, if it is a submodule in a git tree.
    pub fn submodule_commit(&self) -> Option<String> {
        match self.node()?.ok()?.1 {
            Node::Submodule(id) => Some(id.clone()),
            _ => None,
        }
    }

    pub fn exists(&self) -> bool {
        self.metadata().is_ok()
    }

    pub fn is_file(&self) -> bool {
        self.metadata().is_ok_and(|about| about.kind == Kind::File)
    }

    pub fn is_dir(&self) -> bool {
        self.metadata().is_ok_and(|about| about.kind == Kind::Folder)
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.metadata().ok()?.modified
    }

    /// What is in the folder, sorted. Links are not followed.
    pub fn entries(&self) -> io::Result<Vec<(Self, Kind)>> {
        if let Some(found) = self.node() {
            let children = found?.1.children()?.iter();
            return Ok(children.map(|(name, node)| (self.join(name), node.kind())).collect());
        }
        let mut entries = Vec::new();
        for entry in self.path.read_dir()? {
            let entry = entry?;
            // A live store may have removed it since.
            let kind = entry.file_type().map_or(Kind::Special, Kind::from);
            entries.push((entry.file_name(), kind));
        }
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(entries.into_iter().map(|(name, kind)| (self.join(name), kind)).collect())
    }

    /// What is in the folder, sorted; nothing if it cannot be listed.
    pub fn list(&self) -> Vec<Self> {
        self.entries().into_iter().flatten().map(|(source, _)| source).collect()
    }

    /// This regular file, or else its `.gz` or `.zst` form.
    pub fn find(&self) -> Option<Self> {
        ["", ".gz", ".zst"].into_iter().map(|suffix| self.with_suffix(suffix)).find(Self::is_file)
    }

    /// The file that a transcript names within this folder. `None` if it is missing, or if the name
    /// or a link would lead outside the folder.
    pub fn sidecar(&self, name: &str) -> Option<Self> {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let file = self.join(name).find()?;
        file.real()?.inner_path().starts_with(self.real()?.inner_path()).then_some(file)
    }

    /// The file as it is stored.
    fn stored(&self) -> io::Result<Opened> {
        match (&self.copy, self.node()) {
            (Some(copy), _) => Ok(Opened::Seekable(copy.clone())),
            (None, Some(found)) => found?.1.member()?.open(),
            (None, None) => self.on_disk().map(Opened::Seekable),
        }
    }

    fn on_disk(&self) -> io::Result<Bytes> {
        let replaced = || io::Error::other("the file was replaced during the scan");
        // Opening a pipe that has taken the file's place would block.
        if self.pin.is_some() && !self.path.metadata()?.is_file() {
            return Err(replaced());
        }
        let file = Bytes::of_file(File::open(&self.path)?)?;
        match self.pin {
            Some(pin) if !pin.is_that_of(&file)? => Err(replaced()),
            _ => Ok(file),
        }
    }

    /// Whether its bytes are those of the file at its path.
    fn is_on_disk(&self) -> bool {
        self.within.is_none() && self.copy.is_none()
    }

    /// What the archive that holds it may still unpack to.
    fn allowance(&self) -> Option<&Allowance> {
        match &self.within.as_ref()?.0.origin {
            Origin::Archive(allowance) => Some(allowance),
            Origin::Git(_) => None,
        }
    }

    /// A file that only needs a step by the user is incomplete. Any other is unreadable.
    pub fn failed(&self, error: io::Error) -> Problem {
        if temporary::is_cause_of(&error) {
            return Problem::unreadable(self, error).blaming(Culprit::Machine);
        }
        let needs_step = error.kind() == io::ErrorKind::Unsupported;
        Problem::new(
            if needs_step { Severity::Incomplete } else { Severity::Unreadable },
            self,
            error,
        )
    }

    pub fn not_listed(&self, error: io::Error) -> Problem {
        Problem::unreadable(self, format!("cannot be listed: {error}"))
    }
}
