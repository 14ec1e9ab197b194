//! A file as people keep it: plain or compressed, UTF-8 or UTF-16, on disk or in a pipe.

use std::fs::{File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rustc_hash::FxBuildHasher;
use tempfile::{NamedTempFile, TempPath};

use super::decode::{Limited, Packing, decode, is_plain, peek};
use super::markers::Markers;
use super::records::RECORD_LIMIT;
use crate::Problem;

/// The most that is taken from a pipe, which is kept in a temporary file.
const SPOOL_LIMIT: u64 = 4 << 30;

/// How long a named pipe may go without a writer.
const PIPE_WAIT: Duration = Duration::from_secs(5);

/// How much of a file's start decides whether it is worth parsing.
const SNIFFED: u64 = 4 << 10;

/// How much of a file's start tells it from another that has taken its place.
const PINNED: u64 = 512;

/// A file that can be read any number of times.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    path: PathBuf,
    /// The bytes of a pipe, which can be read only once.
    spool: Option<Arc<TempPath>>,
    /// How the file must still start.
    pin: Option<Start>,
}

/// The length and hash of a file's first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Start {
    length: u64,
    hash: u64,
}

impl Start {
    fn of(mut file: &File, at_most: u64) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(PINNED as usize);
        file.take(at_most).read_to_end(&mut bytes)?;
        file.rewind()?;
        Ok(Self { length: bytes.len() as u64, hash: FxBuildHasher.hash_one(bytes) })
    }
}

/// What a file's first bytes say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Json,
    Sqlite,
    Other,
}

/// Reads a text file whole, as stores are read: gzip or zstd, UTF-8 or UTF-16, `-` for standard
/// input. Invalid bytes become U+FFFD.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    Input::named(path)?.text()
}

impl Input {
    /// A regular file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), spool: None, pin: None }
    }

    /// Whatever the user named, which may be a pipe.
    pub fn named(path: &Path) -> Result<Self, Problem> {
        let failed = |error: io::Error| Problem::unreadable(path, error);
        if path == Path::new("-") {
            // A second reader would find it empty, and an empty text passes any check.
            static TAKEN: AtomicBool = AtomicBool::new(false);
            if TAKEN.swap(true, Ordering::Relaxed) {
                return Err(Problem::unreadable(
                    "<stdin>",
                    "`-` is given twice, but can be read only once",
                ));
            }
            return Self::spooled("<stdin>".into(), io::stdin().lock()).map_err(failed);
        }
        let about = path.metadata().map_err(failed)?;
        if about.is_file() {
            Ok(Self::new(path))
        } else if about.is_dir() {
            Err(Problem::unreadable(path, "a folder, not a file"))
        } else if !is_pipe(&about) {
            Err(Problem::unreadable(path, "neither a file nor a pipe"))
        } else {
            open_pipe(path).and_then(|pipe| Self::spooled(path.to_owned(), pipe)).map_err(failed)
        }
    }

    /// The regular file at `path`, or else its `.gz` or `.zst` form.
    pub fn find(path: impl AsRef<Path>) -> Option<Self> {
        ["", ".gz", ".zst"].into_iter().find_map(|suffix| {
            let path = with_suffix(path.as_ref(), suffix);
            path.is_file().then(|| Self::new(path))
        })
    }

    /// The file that a transcript names within `folder`. `None` if it is missing, or if the name
    /// or a link would lead outside `folder`.
    pub fn sidecar(folder: &Path, name: &str) -> Option<Self> {
        let plain = |part| matches!(part, std::path::Component::Normal(_));
        if !Path::new(name).components().all(plain) {
            return None;
        }
        let input = Self::find(folder.join(name))?;
        let inside = input.path.canonicalize().ok()?.starts_with(folder.canonicalize().ok()?);
        inside.then_some(input)
    }

    fn spooled(path: PathBuf, pipe: impl Read) -> io::Result<Self> {
        let mut spool = NamedTempFile::new()?;
        io::copy(&mut Limited::new(pipe, SPOOL_LIMIT), &mut spool)?;
        Ok(Self { path, spool: Some(Arc::new(spool.into_temp_path())), pin: None })
    }

    /// From now on the file may grow, but it fails to open if it starts differently. A parser would
    /// find no boundary in what replaced its store, and that must not pass for a result.
    pub fn pinned(self) -> Result<Self, Problem> {
        let start = self.file().and_then(|file| Start::of(&file, PINNED));
        Ok(Self { pin: Some(start.map_err(|error| self.failed(error))?), ..self })
    }

    /// The name to show.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's name without its folder, its extension or a `.gz` or `.zst` after that.
    pub fn stem(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let stem = Path::new(without_packing(&name)).file_stem();
        stem.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Where the bytes are.
    pub(super) fn on_disk(&self) -> &Path {
        self.spool.as_deref().map_or(&self.path, |spool| spool)
    }

    /// Whether it is compressed.
    pub(super) fn is_packed(&self) -> Result<bool, Problem> {
        let (magic, _) = File::open(self.on_disk()).and_then(peek).map_err(|e| self.failed(e))?;
        Ok(Packing::of(magic) != Packing::None)
    }

    pub(super) fn failed(&self, error: io::Error) -> Problem {
        Problem::unreadable(&self.path, error)
    }

    /// The content, unpacked and in UTF-8 without a byte-order mark. It ends where the file ended
    /// when it was opened, so a live store cannot keep a reader busy.
    pub fn open(&self) -> Result<Box<dyn Read>, Problem> {
        self.file().and_then(decode).map_err(|error| self.failed(error))
    }

    fn file(&self) -> io::Result<File> {
        let replaced = || io::Error::other("the file was replaced during the scan");
        // Opening a pipe that has taken the file's place would block.
        if self.pin.is_some() && !self.on_disk().metadata()?.is_file() {
            return Err(replaced());
        }
        let file = File::open(self.on_disk())?;
        match self.pin {
            Some(pin) if Start::of(&file, pin.length)? != pin => Err(replaced()),
            _ => Ok(file),
        }
    }

    /// The whole content as text.
    pub fn text(&self) -> Result<String, Problem> {
        let mut bytes = Vec::new();
        let mut limited = Limited::new(self.open()?, RECORD_LIMIT as u64);
        limited.read_to_end(&mut bytes).map_err(|error| self.failed(error))?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// The first few kilobytes of the content.
    pub fn start(&self) -> Result<String, Problem> {
        let mut head = Vec::new();
        self.open()?.take(SNIFFED).read_to_end(&mut head).map_err(|error| self.failed(error))?;
        Ok(String::from_utf8_lossy(&head).into_owned())
    }

    /// Sorts the file by its first bytes. Its first line may be the end of a cut record.
    pub fn content(&self) -> Result<Content, Problem> {
        let mut head = Vec::new();
        let read = self.open()?.take(SNIFFED).read_to_end(&mut head);
        if head.starts_with(b"SQLite format 3\0") {
            return Ok(Content::Sqlite);
        }
        // A tar archive holds its files as they are, but several of them and with headers between.
        if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) {
            return Ok(Content::Other);
        }
        let mut marks = head.iter().filter(|&&byte| byte != 0 && !byte.is_ascii_whitespace());
        let second_line = head.trim_ascii_start().split(|&byte| byte == b'\n').nth(1);
        if matches!((marks.next(), marks.next()), (Some(b'{'), _) | (Some(b'['), Some(b'{')))
            || second_line.is_some_and(|line| line.starts_with(b"{\""))
            || self.is_named_json_lines()
        {
            return Ok(Content::Json);
        }
        read.map(|_| Content::Other).map_err(|error| self.failed(error))
    }

    /// Whether its name has `.jsonl` in it, as has that of an archive or a backup of such a file.
    pub fn is_named_json_lines(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.to_string_lossy().contains(".jsonl"))
    }

    /// False only if the file was read to its end and has none of the markers. A byte search may
    /// rule a file out; only a parsed record makes a boundary.
    pub fn may_contain(&self, markers: &[&str]) -> bool {
        let search = |mut file: File| {
            let (mut markers, (magic, _)) = (Markers::new(markers), peek(&file)?);
            if is_plain(magic) {
                return markers.are_in_file(&file, file.metadata()?.len());
            }
            file.rewind()?;
            markers.are_in(decode(file)?)
        };
        self.file().and_then(search).unwrap_or(true)
    }
}

/// A file's name less a final `.gz` or `.zst`; empty if it is not UTF-8.
pub(crate) fn unpacked_name(path: &Path) -> &str {
    without_packing(path.file_name().and_then(|name| name.to_str()).unwrap_or_default())
}

fn without_packing(name: &str) -> &str {
    name.strip_suffix(".gz").or_else(|| name.strip_suffix(".zst")).unwrap_or(name)
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// As opposed to a device, which may never end.
#[cfg(unix)]
fn is_pipe(about: &Metadata) -> bool {
    use std::os::unix::fs::FileTypeExt;
    about.file_type().is_fifo()
}

#[cfg(not(unix))]
fn is_pipe(_about: &Metadata) -> bool {
    true
}

/// Opening a named pipe blocks until it has a writer, which may be never.
fn open_pipe(path: &Path) -> io::Result<File> {
    let (sender, receiver) = mpsc::channel();
    let path = path.to_owned();
    std::thread::Builder::new().spawn(move || sender.send(File::open(path)))?;
    receiver
        .recv_timeout(PIPE_WAIT)
        .map_err(|_| io::Error::other("a pipe that nothing writes to"))?
}
