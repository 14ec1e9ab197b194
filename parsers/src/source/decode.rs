//! The readers that turn a file's bytes into bounded UTF-8.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::bytes::Opened;
use super::frames::{Gzip, Zstd};

/// An archive may unpack to this many times its size, or to [`UNPACKED_FLOOR`] if that is more.
const UNPACKED_RATIO: u64 = 200;
const UNPACKED_FLOOR: u64 = 1 << 30;

/// How often a file may have been compressed.
const MOST_PACKINGS: usize = 4;

/// Enough of a file's start to tell how it is packed.
pub(super) const MAGIC: u64 = 48;

/// How files start that are not their own content, and the step that gets the content.
const STAND_INS: [(&[u8], &str); 17] = [
    (
        b"version https://git-lfs.github.com/spec/",
        "a Git LFS pointer; run `git lfs pull`, and name the file in the checkout",
    ),
    (b"/annex/objects/", "a git-annex pointer; run `git annex get`"),
    (b"\0GITCRYPT\0", "encrypted; run `git-crypt unlock`"),
    (b"age-encryption.org/", "encrypted; run `age --decrypt`"),
    (b"-----BEGIN AGE ENCRYPTED", "encrypted; run `age --decrypt`"),
    (b"-----BEGIN PGP MESSAGE", "encrypted; run `gpg --decrypt`"),
    (b"Salted__", "encrypted; run `openssl enc -d` with its cipher"),
    (b"U2FsdGVkX1", "encrypted; run `openssl enc -d -a` with its cipher"),
    (b"$ANSIBLE_VAULT;", "encrypted; run `ansible-vault decrypt`"),
    (b"\xfd7zXZ\0", "compressed with xz, which is not read; run `xz -d`"),
    (b"\x5d\0\0", "compressed with LZMA, which is not read; run `xz -d`"),
    (b"BZh", "compressed with bzip2, which is not read; run `bzip2 -d`"),
    (b"\x04\x22\x4d\x18", "compressed with LZ4, which is not read; run `lz4 -d`"),
    (b"LZIP\x01", "compressed with lzip, which is not read; run `lzip -d`"),
    (b"\x1f\x9d", "compressed with compress, which is not read; run `gzip -d`"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive, which is not read; run `7z x`"),
    (b"Rar!\x1a\x07", "a RAR archive, which is not read; run `unrar x`"),
];

/// The error for a file that could be read after that step by the user.
pub(super) fn needs_step(step: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, step)
}

/// The most that a file of that length may unpack to.
pub(super) fn unpacked_limit(length: u64) -> u64 {
    length.saturating_mul(UNPACKED_RATIO).max(UNPACKED_FLOOR)
}

#[derive(PartialEq)]
pub(super) enum Packing {
    None,
    Gzip,
    Zstd,
    /// With the step that gets the content.
    Other(&'static str),
}

impl Packing {
    pub fn of(magic: &[u8]) -> Self {
        match magic {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            // A text may start with `BZh` too, but only bzip2 goes on with a block's magic number.
            [b'B', b'Z', b'h', _, rest @ ..] if !rest.starts_with(b"1AY&SY") => Self::None,
            _ => (STAND_INS.iter().find(|(start, _)| magic.starts_with(start)))
                .map_or(Self::None, |(_, step)| Self::Other(step)),
        }
    }
}

/// The file, decompressed as often as it takes, each time to no more than `limit` bytes.
pub(super) fn unpack(file: Opened, limit: u64) -> io::Result<Box<dyn Read + Send>> {
    let mut content: Box<dyn Read + Send> = Box::new(file);
    for _ in 0..=MOST_PACKINGS {
        let (magic, packed) = peek(content, MAGIC)?;
        content = match Packing::of(&magic) {
            Packing::None => return Ok(Box::new(packed)),
            Packing::Gzip => Box::new(Limited::new(Archive(Gzip::new(packed)), limit)),
            Packing::Zstd => Box::new(Limited::new(Archive(Zstd::new(packed)?), limit)),
            Packing::Other(step) => return Err(needs_step(step)),
        };
    }
    Err(needs_step(&format!("compressed more than {MOST_PACKINGS} times over; unpack it")))
}

/// The first bytes, and a reader that still starts with them.
fn peek(mut reader: impl Read, length: u64) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::with_capacity(length as usize);
    reader.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(reader)))
}

/// Whether a file that starts so is its own content, give or take a byte-order mark.
pub(super) fn is_plain(magic: &[u8]) -> bool {
    Packing::of(magic) == Packing::None && missing_utf16_mark(magic).is_none()
}

/// The byte-order mark that UTF-16 which starts so has left out, if any. `None` for other text.
fn missing_utf16_mark(start: &[u8]) -> Option<&'static [u8]> {
    match start {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(&[]),
        [1..=127, 0, 1..=127, 0, ..] => Some(&[0xff, 0xfe]),
        [0, 1..=127, 0, 1..=127, ..] => Some(&[0xfe, 0xff]),
        _ => None,
    }
}

/// The text in UTF-8 without a byte-order mark.
pub(super) fn transcode(text: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    let (start, text) = peek(text, 4)?;
    let mut text: Box<dyn Read + Send> = Box::new(text);
    if start.starts_with("\u{feff}".as_bytes()) {
        return text.read_exact(&mut [0; 3]).map(|()| text);
    }
    let Some(mark) = missing_utf16_mark(&start) else { return Ok(text) };
    let marked = if mark.is_empty() { text } else { Box::new(mark.chain(text)) };
    Ok(Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(marked)))
}

/// A decompressor whose errors say that the archive is at fault.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(corrupt)
    }
}

pub(super) fn corrupt(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the archive is cut off or corrupt: {cause}"))
}

pub(crate) fn over_limit(limit: u64) -> io::Error {
    io::Error::other(format!("its content is over the limit of {} MiB", limit >> 20))
}

/// A reader that fails past a number of bytes.
pub(super) struct Limited<R> {
    reader: R,
    read: u64,
    limit: u64,
}

impl<R> Limited<R> {
    pub fn new(reader: R, limit: u64) -> Self {
        Self { reader, read: 0, limit }
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.read += read as u64;
        if self.read > self.limit { Err(over_limit(self.limit)) } else { Ok(read) }
    }
}
