//! A file as people keep it: plain or compressed, UTF-8 or UTF-16, on disk or in a pipe.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memmem::Finder;
use tempfile::{NamedTempFile, TempPath};

use super::records::RECORD_LIMIT;
use crate::Problem;

/// An archive may unpack to this many times its size, or to [`UNPACKED_FLOOR`] if that is more.
const UNPACKED_RATIO: u64 = 200;
const UNPACKED_FLOOR: u64 = 1 << 30;

/// How long a named pipe may go without a writer.
const PIPE_WAIT: Duration = Duration::from_secs(5);

/// How much of a file's start decides whether it is worth parsing.
const SNIFFED: u64 = 4 << 10;

/// A file that can be read any number of times.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    path: PathBuf,
    /// The bytes of a pipe, which can be read only once.
    spool: Option<Arc<TempPath>>,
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
        Self { path: path.into(), spool: None }
    }

    /// Whatever the user named, which may be a pipe.
    pub fn named(path: &Path) -> Result<Self, Problem> {
        let failed = |error: io::Error| Problem::unreadable(path, error);
        if path == Path::new("-") {
            return Self::spooled("<stdin>".into(), io::stdin().lock()).map_err(failed);
        }
        let about = path.metadata().map_err(failed)?;
        if about.is_file() {
            Ok(Self::new(path))
        } else if about.is_dir() {
            Err(Problem::unreadable(path, "a folder, not a file"))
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
        io::copy(&mut Limited::new(pipe, UNPACKED_FLOOR * 4), &mut spool)?;
        Ok(Self { path, spool: Some(Arc::new(spool.into_temp_path())) })
    }

    /// The name to show.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's name without its folder, its extension or a `.gz` or `.zst` after that.
    pub fn stem(&self) -> String {
        let name = Path::new(unpacked_name(&self.path));
        name.file_stem().unwrap_or_default().to_string_lossy().into_owned()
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
        self.decoded().map_err(|error| self.failed(error))
    }

    fn decoded(&self) -> io::Result<Box<dyn Read>> {
        let file = File::open(self.on_disk())?;
        let length = file.metadata()?.len();
        let (magic, packed) = peek(Snapshot { file, left: length })?;
        let limit = length.saturating_mul(UNPACKED_RATIO).max(UNPACKED_FLOOR);
        let unpacked: Box<dyn Read> = match Packing::of(magic) {
            Packing::None => return transcode(magic, Box::new(packed)),
            Packing::Gzip => Box::new(Archive(flate2::read::MultiGzDecoder::new(packed))),
            Packing::Zstd => Box::new(Archive(zstd::Decoder::new(packed)?)),
        };
        let (mark, unpacked) = peek(Limited::new(unpacked, limit))?;
        transcode(mark, Box::new(unpacked))
    }

    /// The whole content as text.
    pub fn text(&self) -> Result<String, Problem> {
        let mut bytes = Vec::new();
        let mut limited = Limited::new(self.open()?, RECORD_LIMIT as u64);
        limited.read_to_end(&mut bytes).map_err(|error| self.failed(error))?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// Sorts the file by its first bytes. Its first line may be the end of a cut record.
    pub fn content(&self) -> Result<Content, Problem> {
        let mut head = Vec::new();
        let read = self.open()?.take(SNIFFED).read_to_end(&mut head);
        if head.starts_with(b"SQLite format 3\0") {
            return Ok(Content::Sqlite);
        }
        let blank = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
        let start = &head[head.iter().take_while(|byte| blank(byte)).count()..];
        let second_line = start.split(|&byte| byte == b'\n').nth(1).unwrap_or_default();
        if matches!(start.first(), Some(b'{' | b'['))
            || second_line.starts_with(b"{\"")
            || unpacked_name(&self.path).ends_with(".jsonl")
        {
            return Ok(Content::Json);
        }
        read.map(|_| Content::Other).map_err(|error| self.failed(error))
    }

    /// False only if the file was read to its end and has none of the markers. A byte search may
    /// rule a file out; only a parsed record makes a boundary.
    pub fn may_contain(&self, markers: &[&str]) -> bool {
        let Ok(mut reader) = self.open() else { return true };
        let finders: Vec<_> = markers.iter().map(Finder::new).collect();
        let overlap = markers.iter().map(|marker| marker.len()).max().unwrap_or(0);
        let (mut buffer, mut kept) = (vec![0; (64 << 10) + overlap], 0);
        loop {
            let filled = match reader.read(&mut buffer[kept..]) {
                Ok(0) => return false,
                Ok(read) => kept + read,
                Err(_) => return true,
            };
            if finders.iter().any(|finder| finder.find(&buffer[..filled]).is_some()) {
                return true;
            }
            kept = overlap.min(filled);
            buffer.copy_within(filled - kept..filled, 0);
        }
    }
}

/// A file's name less a final `.gz` or `.zst`; empty if it is not UTF-8.
pub(crate) fn unpacked_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".gz").or_else(|| name.strip_suffix(".zst")).unwrap_or(name)
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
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

#[derive(PartialEq)]
enum Packing {
    None,
    Gzip,
    Zstd,
}

impl Packing {
    fn of(magic: [u8; 4]) -> Self {
        match magic {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Self::Zstd,
            _ => Self::None,
        }
    }
}

/// The first four bytes, padded with spaces, and a reader that still starts with them.
fn peek(mut reader: impl Read) -> io::Result<([u8; 4], impl Read)> {
    let mut start = Vec::with_capacity(4);
    reader.by_ref().take(4).read_to_end(&mut start)?;
    let mut magic = [b' '; 4];
    magic[..start.len()].copy_from_slice(&start);
    Ok((magic, Cursor::new(start).chain(reader)))
}

fn transcode(mark: [u8; 4], mut reader: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let (missing_mark, has_mark): (&[u8], _) = match mark {
        [0xef, 0xbb, 0xbf, _] => return reader.read_exact(&mut [0; 3]).map(|()| reader),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => (&[], true),
        [1..=127, 0, 1..=127, 0] => (&[0xff, 0xfe], false),
        [0, 1..=127, 0, 1..=127] => (&[0xfe, 0xff], false),
        _ => return Ok(reader),
    };
    let marked: Box<dyn Read> =
        if has_mark { reader } else { Box::new(missing_mark.chain(reader)) };
    Ok(Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(marked)))
}

/// A file up to the length that it had when it was opened.
struct Snapshot {
    file: File,
    left: u64,
}

impl Read for Snapshot {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min(usize::try_from(self.left).unwrap_or(usize::MAX));
        if wanted == 0 {
            return Ok(0);
        }
        match self.file.read(&mut buffer[..wanted])? {
            0 => Err(io::Error::other("the file shrank while it was being read")),
            read => {
                self.left -= read as u64;
                Ok(read)
            }
        }
    }
}

/// A decompressor whose errors say that the archive is at fault.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain =
            |error| io::Error::other(format!("the archive is cut off or corrupt: {error}"));
        self.0.read(buffer).map_err(explain)
    }
}

/// A reader that fails past a number of bytes.
struct Limited<R> {
    reader: R,
    read: u64,
    limit: u64,
}

impl<R> Limited<R> {
    fn new(reader: R, limit: u64) -> Self {
        Self { reader, read: 0, limit }
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.read += read as u64;
        if self.read > self.limit {
            let limit = self.limit >> 20;
            return Err(io::Error::other(format!("its content is over the limit of {limit} MiB")));
        }
        Ok(read)
    }
}
