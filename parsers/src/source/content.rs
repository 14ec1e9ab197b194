//! A file as people keep it: plain or compressed, UTF-8 or UTF-16.

use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::Path;

use rustc_hash::FxBuildHasher;

use super::bytes::Bytes;
use super::decode::{Limited, decode, is_plain};
use super::markers::Markers;
use super::{Medium, Source};
use crate::Problem;

/// The longest record, and the largest file that is read whole, in bytes.
pub(crate) const RECORD_LIMIT: usize = 256 << 20;

/// How much of a file's start decides whether it is worth parsing.
const SNIFFED: u64 = 4 << 10;

/// How much of a file's start tells it from another that has taken its place.
const PINNED: u64 = 512;

/// The length and hash of a file's first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Start {
    length: u64,
    hash: u64,
}

impl Start {
    fn of(file: &mut Bytes, at_most: u64) -> io::Result<Self> {
        let bytes = file.head(at_most)?;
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
    Source::named(path)?.text()
}

impl Source {
    /// From now on the file may grow, but it fails to open if it starts differently. A parser would
    /// find no boundary in what replaced its store, and that must not pass for a result.
    pub fn pinned(self) -> Result<Self, Problem> {
        let start = self.file().and_then(|mut file| Start::of(&mut file, PINNED));
        Ok(Self { pin: Some(start.map_err(|error| self.failed(error))?), ..self })
    }

    /// The content, unpacked and in UTF-8 without a byte-order mark.
    pub fn open(&self) -> Result<Box<dyn Read>, Problem> {
        self.file().and_then(decode).map_err(|error| self.failed(error))
    }

    fn file(&self) -> io::Result<Bytes> {
        let replaced = || io::Error::other("the file was replaced during the scan");
        // Opening a pipe that has taken the file's place would block.
        if self.pin.is_some()
            && matches!(self.medium, Medium::Disk)
            && !self.path.metadata()?.is_file()
        {
            return Err(replaced());
        }
        let mut file = self.bytes()?;
        match self.pin {
            Some(pin) if Start::of(&mut file, pin.length)? != pin => Err(replaced()),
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
        self.inner_path().file_name().is_some_and(|name| name.to_string_lossy().contains(".jsonl"))
    }

    /// False only if the file was read to its end and has none of the markers. A byte search may
    /// rule a file out; only a parsed record makes a boundary.
    pub fn may_contain(&self, markers: &[&str]) -> bool {
        let search = |mut file: Bytes| {
            let (mut markers, length) = (Markers::new(markers), file.length());
            if is_plain(&file.head(4)?) {
                return markers.are_in_file(file, length);
            }
            markers.are_in(decode(file)?)
        };
        self.file().and_then(search).unwrap_or(true)
    }
}
