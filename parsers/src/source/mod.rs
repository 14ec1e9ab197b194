//! Lists and opens files wherever they are, without changing them.
//!
//! No other module touches the file system to read a store. A parser holds a [`Source`] and reaches
//! the files around it from there, so it need not know what they are kept in.

mod bytes;
mod content;
mod decode;
mod markers;
mod pipe;
pub(crate) mod sqlite;

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fs::{File, FileType};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use self::bytes::{Bytes, Span};
use self::content::Start;
pub use self::content::read_text;
pub(crate) use self::content::{Content, RECORD_LIMIT};
use crate::Problem;

/// A file or folder, which need not exist. A file can be read any number of times.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    path: PathBuf,
    medium: Medium,
    /// How the file must still start.
    pin: Option<Start>,
}

#[derive(Clone, Debug)]
enum Medium {
    Disk,
    /// The bytes are a copy. What lies around the pipe is on the disk.
    Pipe(Span),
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
        Self { path: path.into(), medium: Medium::Disk, pin: None }
    }

    /// Another path in whatever holds this one.
    fn at(&self, path: impl Into<PathBuf>) -> Self {
        Self::new(path)
    }

    /// The name to show. Do not take it apart or open it: it may also name what holds the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its path within whatever holds it, for comparing names.
    pub fn inner_path(&self) -> &Path {
        &self.path
    }

    /// Its name less a final `.gz` or `.zst`; empty if that is not UTF-8.
    pub fn name(&self) -> &str {
        unpacked_name(self.inner_path())
    }

    /// Its name without its extension or a `.gz` or `.zst` after that.
    pub fn stem(&self) -> String {
        let name = self.inner_path().file_name().unwrap_or_default().to_string_lossy();
        let stem = Path::new(without_packing(&name)).file_stem();
        stem.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its name, then those of the folders above it; empty where there is none.
    pub fn names_upward(&self) -> [&str; 5] {
        let mut names = self.inner_path().ancestors().map(unpacked_name);
        std::array::from_fn(|_| names.next().unwrap_or_default())
    }

    /// Whether those are the last names in its path.
    pub fn ends_with(&self, names: &str) -> bool {
        self.inner_path().ends_with(names)
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        self.at(self.inner_path().join(name))
    }

    pub fn sibling(&self, name: impl AsRef<OsStr>) -> Self {
        self.at(self.inner_path().with_file_name(name))
    }

    fn with_suffix(&self, suffix: &str) -> Self {
        let mut path = self.inner_path().as_os_str().to_owned();
        path.push(suffix);
        self.at(path)
    }

    /// Itself, then each folder that its path names above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.inner_path().ancestors().map(|path| self.at(path))
    }

    pub fn parent(&self) -> Option<Self> {
        self.inner_path().parent().map(|path| self.at(path))
    }

    /// The folder that it lies in, even if its path names none.
    pub fn folder(&self) -> Self {
        let named = self.inner_path().parent().filter(|folder| *folder != Path::new(""));
        self.at(named.unwrap_or(Path::new(".")))
    }

    /// The same, named from the root.
    pub fn absolute(&self) -> Option<Self> {
        std::path::absolute(&self.path).ok().map(Self::new)
    }

    /// The same, named from the root and with every link resolved. `None` if it does not exist.
    pub fn real(&self) -> Option<Self> {
        self.path.canonicalize().ok().map(Self::new)
    }

    /// About what it is or links to.
    pub fn metadata(&self) -> io::Result<Metadata> {
        let about = self.path.metadata()?;
        let (kind, modified) = (about.file_type().into(), about.modified().ok());
        Ok(Metadata { kind, length: about.len(), modified })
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
    fn bytes(&self) -> io::Result<Bytes> {
        match &self.medium {
            Medium::Disk => Bytes::of_file(File::open(&self.path)?),
            Medium::Pipe(copy) => Ok(Bytes::of_span(copy.clone())),
        }
    }

    pub fn failed(&self, error: io::Error) -> Problem {
        Problem::unreadable(self, error)
    }

    pub fn not_listed(&self, error: io::Error) -> Problem {
        Problem::unreadable(self, format!("cannot be listed: {error}"))
    }
}

impl AsRef<Path> for Source {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Source {}

impl Ord for Source {
    fn cmp(&self, other: &Self) -> Ordering {
        self.path.cmp(&other.path)
    }
}

impl PartialOrd for Source {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

/// A file's name less a final `.gz` or `.zst`; empty if it is not UTF-8.
fn unpacked_name(path: &Path) -> &str {
    without_packing(path.file_name().and_then(|name| name.to_str()).unwrap_or_default())
}

fn without_packing(name: &str) -> &str {
    name.strip_suffix(".gz").or_else(|| name.strip_suffix(".zst")).unwrap_or(name)
}
