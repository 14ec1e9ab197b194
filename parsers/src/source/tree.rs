//! The files and folders in an archive or a git commit. No name in it ever reaches the disk.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;
use std::{fmt, io};

use rpds::RedBlackTreeMapSync;

use super::archive::Allowance;
use super::bytes::Opened;
use super::{Git, Kind, Metadata};

/// The most files and folders that are listed in one tree.
pub(super) const MOST_ENTRIES: usize = 1_000_000;

/// How many links a path may lead through, as on Linux.
const MOST_LINKS: usize = 40;

pub(super) struct Tree {
    /// What stands before a member's path when it is shown, such as `run.zip!/` or `main:`.
    pub label: OsString,
    pub root: Node,
    pub origin: Origin,
}

pub(super) enum Origin {
    /// With what it may still unpack to.
    Archive(Allowance),
    Git(Git),
}

/// A copy shares all that it does not change, so a commit's tree costs what the commit changed.
pub(super) type Children = RedBlackTreeMapSync<OsString, Node>;

/// A folder's children, which are fetched when first needed; or else why they could not be.
type Listing =
    LazyLock<Result<Children, String>, Box<dyn FnOnce() -> Result<Children, String> + Send>>;

#[derive(Clone)]
pub(super) enum Node {
    File(Arc<dyn Member>),
    Folder(Children),
    LazyFolder(Arc<Listing>),
    Link(PathBuf),
    /// With the id of its commit.
    Submodule(String),
    /// A device or a pipe.
    Special,
}

/// A file in a tree.
pub(super) trait Member: Send + Sync {
    fn length(&self) -> u64;

    fn open(&self) -> io::Result<Opened>;

    fn modified(&self) -> Option<SystemTime> {
        None
    }

    /// A name that only files with the same bytes have.
    fn content_id(&self) -> Option<&str> {
        None
    }
}

impl Node {
    pub fn kind(&self) -> Kind {
        match self {
            Self::File(_) => Kind::File,
            Self::Folder(_) | Self::LazyFolder(_) => Kind::Folder,
            Self::Link(_) => Kind::Link,
            Self::Submodule(_) | Self::Special => Kind::Special,
        }
    }

    pub fn metadata(&self) -> Metadata {
        let (length, modified) = match self {
            Self::File(member) => (member.length(), member.modified()),
            _ => (0, None),
        };
        Metadata { kind: self.kind(), length, modified }
    }

    pub fn member(&self) -> io::Result<&Arc<dyn Member>> {
        match self {
            Self::File(member) => Ok(member),
            Self::Submodule(_) => Err(io::Error::other("a submodule; name it with --repo")),
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    pub fn children(&self) -> io::Result<&Children> {
        match self {
            Self::Folder(children) => Ok(children),
            Self::LazyFolder(listing) => {
                LazyLock::force(listing).as_ref().map_err(|cause| io::Error::other(&**cause))
            }
            _ => Err(io::ErrorKind::NotADirectory.into()),
        }
    }

    /// This folder with another node at that path, or with none. As in git, a folder is there
    /// only while it holds something.
    pub fn with(&self, path: &Path, node: Option<Self>) -> io::Result<Self> {
        let mut children = self.children()?.clone();
        let mut names = path.iter();
        let name = names.next().ok_or(io::ErrorKind::InvalidInput)?;
        let below = names.as_path();
        let child = if below.as_os_str().is_empty() {
            node
        } else {
            let new = Self::Folder(Children::default());
            let folder = children.get(name).unwrap_or(&new).with(below, node)?;
            (!folder.children()?.is_empty()).then_some(folder)
        };
        match child {
            Some(child) => children.insert_mut(name.to_owned(), child),
            None => _ = children.remove_mut(name),
        }
        Ok(Self::Folder(children))
    }

    /// What a path leads to from this root, and the same path with no link in it. A link cannot
    /// lead out.
    pub fn resolve(&self, path: &Path) -> io::Result<(PathBuf, &Self)> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
        let (mut real, mut above, mut node) = (PathBuf::new(), Vec::new(), self);
        let (mut pending, mut links): (Vec<_>, _) = (path.components().rev().collect(), 0);
        while let Some(step) = pending.pop() {
            match step {
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => return Err(missing()),
                Component::ParentDir => {
                    node = above.pop().ok_or_else(missing)?;
                    real.pop();
                }
                Component::Normal(name) => match node.children()?.get(name).ok_or_else(missing)? {
                    Self::Link(_) if links == MOST_LINKS => return Err(missing()),
                    Self::Link(target) => {
                        links += 1;
                        pending.extend(target.components().rev());
                    }
                    child => {
                        above.push(std::mem::replace(&mut node, child));
                        real.push(name);
                    }
                },
            }
        }
        Ok((real, node))
    }
}

impl Tree {
    /// The name to show for a path in it, which has the same separator on every system.
    pub fn shown(&self, inner: &Path) -> PathBuf {
        let mut shown = self.label.clone();
        for (index, name) in inner.iter().enumerate() {
            shown.push(if index == 0 { "" } else { "/" });
            shown.push(name);
        }
        shown.into()
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.label.fmt(f)
    }
}
