//! A file as people keep it: plain or compressed, UTF-8 or UTF-16.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rustc_hash::FxBuildHasher;

use super::Source;
use super::archive::starts_archive;
use super::bytes::{Bytes, Opened};
use super::decode::{MAGIC, is_plain, over_limit, transcode, unpack, unpacked_limit};
use super::markers::{self, Markers};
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
    fn of(file: &Bytes, at_most: u64) -> io::Result<Self> {
        let bytes = file.head(at_most)?;
        Ok(Self { length: bytes.len() as u64, hash: FxBuildHasher.hash_one(bytes) })
    }

    pub fn is_that_of(self, file: &Bytes) -> io::Result<bool> {
        Ok(Self::of(file, self.length)? == self)
    }
}

/// What a file's first bytes say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Json,
    Sqlite,
    /// Zip or tar.
    Archive,
    /// Any other text, in which records may still follow.
    Text,
    Other,
}

/// Rewrites a file's text as it is read.
pub(crate) trait Filter: std::fmt::Debug + Send + Sync {
    fn apply(&self, text: Box<dyn Read + Send>) -> Box<dyn Read + Send>;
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
        if !self.is_on_disk() {
            return Ok(self);
        }
        let start = self.on_disk().and_then(|file| Start::of(&file, PINNED));
        Ok(Self { pin: Some(start.map_err(|error| self.failed(error))?), ..self })
    }

    /// The same file with the lines of those files after its own.
    pub fn continued_in(self, rest: &[Self]) -> Result<Self, Problem> {
        let parts = [&self].into_iter().chain(rest).map(Self::open).collect::<Result<_, _>>()?;
        let joined = Bytes::lasting_copy(Joined { parts, in_line: false });
        let copy = joined.and_then(|(copy, end)| end.map(|()| copy));
        Ok(Self { copy: Some(copy.map_err(|error| self.failed(error))?), ..self })
    }

    /// The content, unpacked and in UTF-8 without a byte-order mark.
    pub fn open(&self) -> Result<Box<dyn Read + Send>, Problem> {
        let unpacked = self.stored().and_then(|file| self.unpacked(file));
        unpacked.and_then(|content| self.decoded(content)).map_err(|error| self.failed(error))
    }

    fn decoded(&self, content: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        let text = transcode(content)?;
        Ok(match &self.filter {
            Some(filter) => filter.apply(text),
            None => text,
        })
    }

    /// The same file, with its text as the filter gives it.
    pub fn filtered(&self, filter: Arc<dyn Filter>) -> Self {
        Self { filter: Some(filter), ..self.clone() }
    }

    pub(super) fn unpacked(&self, file: Opened) -> io::Result<Box<dyn Read + Send>> {
        let limit = self.allowance().map_or(unpacked_limit(file.length()), |shared| shared.limit);
        unpack(file, limit)
    }

    /// The whole content as text.
    pub fn text(&self) -> Result<String, Problem> {
        let bytes = read_whole(self.open()?).map_err(|error| self.failed(error))?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// The first few kilobytes of the content.
    pub fn start(&self) -> Result<String, Problem> {
        let mut head = Vec::with_capacity(SNIFFED as usize);
        self.open()?.take(SNIFFED).read_to_end(&mut head).map_err(|error| self.failed(error))?;
        Ok(String::from_utf8_lossy(&head).into_owned())
    }

    /// The last so many bytes of the content, if they can be had without reading the rest.
    pub fn end(&self, at_most: u64) -> Option<String> {
        if self.filter.is_some() {
            return None;
        }
        let Opened::Seekable(bytes) = self.stored().ok()? else { return None };
        let length = at_most.min(bytes.length());
        let end = bytes.part(bytes.length() - length, length)?;
        is_plain(&bytes.head(MAGIC).ok()?)
            .then(|| Some(String::from_utf8_lossy(&end.head(length).ok()?).into_owned()))?
    }

    /// Sorts the file by its first bytes. Its first line may be the end of a cut record.
    pub fn content(&self) -> Result<Content, Problem> {
        let mut head = Vec::with_capacity(SNIFFED as usize);
        let read = self.open()?.take(SNIFFED).read_to_end(&mut head);
        if head.starts_with(b"SQLite format 3\0") {
            return Ok(Content::Sqlite);
        }
        if starts_archive(&head) {
            return Ok(Content::Archive);
        }
        let mut marks = head.iter().filter(|&&byte| byte != 0 && !byte.is_ascii_whitespace());
        let second_line = head.trim_ascii_start().split(|&byte| byte == b'\n').nth(1);
        if matches!((marks.next(), marks.next()), (Some(b'{'), _) | (Some(b'['), Some(b'{')))
            || second_line.is_some_and(|line| line.starts_with(b"{\""))
            || self.is_named_json_lines()
        {
            return Ok(Content::Json);
        }
        let other = if head.contains(&0) { Content::Other } else { Content::Text };
        read.map(|_| other).map_err(|error| self.failed(error))
    }

    /// Whether its name has `.jsonl` in it, as has that of an archive or a backup of such a file.
    pub fn is_named_json_lines(&self) -> bool {
        self.inner_path().file_name().is_some_and(|name| name.to_string_lossy().contains(".jsonl"))
    }

    /// Whether its content starts with all of the other's. False if either cannot be read.
    pub fn starts_with(&self, other: &Self) -> bool {
        let (Ok(whole), Ok(start)) = (self.open(), other.open()) else { return false };
        starts_with(whole, start).unwrap_or(false)
    }

    /// Whether the content has any of those words.
    pub fn holds_any(&self, words: &AhoCorasick) -> Result<bool, Problem> {
        markers::any_in(words, self.open()?).map_err(|error| self.failed(error))
    }

    /// Whether its first bytes are in no encoding of text, as those of a cipher are not.
    pub fn is_noise(&self) -> bool {
        let is_odd = |letter: &char| *letter == '\u{fffd}';
        self.start()
            .is_ok_and(|start| 4 * start.chars().filter(is_odd).count() > start.chars().count())
    }

    /// False only if the file was read to a clean end and has none of the markers. A byte search may
    /// rule a file out; only a parsed record makes a boundary.
    pub fn may_contain(&self, markers: &[&str]) -> bool {
        let searched = self.part.as_ref().and_then(|part| part.searched);
        let may_contain = match searched {
            Some((sought, found)) if sought == markers => found,
            _ => self.search_for(markers),
        };
        if !may_contain {
            log::debug!("{}: a byte search found no sign of a boundary", self.path.display());
        }
        may_contain
    }

    fn search_for(&self, markers: &[&str]) -> bool {
        let mut markers = Markers::new(markers);
        let search = |file| match file {
            Opened::Seekable(bytes) if self.filter.is_none() && is_plain(&bytes.head(MAGIC)?) => {
                markers.are_in_file(bytes.clone(), bytes.length())
            }
            file => markers.are_in(self.decoded(self.unpacked(file)?)?),
        };
        self.stored().and_then(search).unwrap_or(true) || markers.met_torn_end()
    }
}

fn starts_with(mut whole: impl Read, mut start: impl Read) -> io::Result<bool> {
    let mut wanted = vec![0; 64 << 10];
    let mut found = wanted.clone();
    while let length @ 1.. = start.read(&mut wanted)? {
        whole.read_exact(&mut found[..length])?;
        if found[..length] != wanted[..length] {
            return Ok(false);
        }
    }
    Ok(true)
}

fn read_whole(mut content: impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, mut wanted) = (Vec::new(), SNIFFED as usize);
    loop {
        make_room(&mut bytes, wanted, RECORD_LIMIT + 1)?;
        let room = wanted - bytes.len();
        if content.by_ref().take(room as u64).read_to_end(&mut bytes)? < room {
            return Ok(bytes);
        }
        if bytes.len() > RECORD_LIMIT {
            return Err(over_limit(RECORD_LIMIT as u64));
        }
        wanted = (wanted * 2).min(RECORD_LIMIT + 1);
    }
}

/// Lets a buffer hold `wanted` bytes, on its way to `most` at most.
///
/// A vector that doubles ends up with twice the limit, and holds its old bytes too while it moves.
/// So a large one takes all its room in one step. Room that is never written to costs no memory.
pub(crate) fn make_room(buffer: &mut Vec<u8>, wanted: usize, most: usize) -> io::Result<()> {
    const LARGE: usize = 16 << 20;
    let more = |capacity: usize| capacity.saturating_sub(buffer.len());
    let (needed, all) = (more(wanted), more(most));
    if wanted > buffer.capacity() && (wanted <= LARGE || buffer.try_reserve_exact(all).is_err()) {
        buffer.try_reserve(needed)?;
    }
    Ok(())
}

/// Texts one after another, with a line feed after each that ends in the middle of a line.
struct Joined {
    parts: VecDeque<Box<dyn Read + Send>>,
    in_line: bool,
}

impl Read for Joined {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(part) = self.parts.front_mut().filter(|_| !buffer.is_empty()) {
            if let read @ 1.. = part.read(buffer)? {
                self.in_line = buffer[read - 1] != b'\n';
                return Ok(read);
            }
            self.parts.pop_front();
            if std::mem::take(&mut self.in_line) && !self.parts.is_empty() {
                buffer[0] = b'\n';
                return Ok(1);
            }
        }
        Ok(0)
    }
}
