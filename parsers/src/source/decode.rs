//! The readers that turn a file's bytes into bounded UTF-8.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::bytes::Bytes;

/// An archive may unpack to this many times its size, or to [`UNPACKED_FLOOR`] if that is more.
const UNPACKED_RATIO: u64 = 200;
const UNPACKED_FLOOR: u64 = 1 << 30;

/// The file, unpacked and in UTF-8 without a byte-order mark.
pub(super) fn decode(mut file: Bytes) -> io::Result<Box<dyn Read>> {
    let magic = file.head(4)?;
    let limit = file.length().saturating_mul(UNPACKED_RATIO).max(UNPACKED_FLOOR);
    let unpacked: Box<dyn Read> = match Packing::of(&magic) {
        Packing::None => return transcode(&magic, Box::new(file)),
        Packing::Gzip => Box::new(Archive(flate2::read::MultiGzDecoder::new(file))),
        Packing::Zstd => Box::new(Archive(zstd::Decoder::new(file)?)),
    };
    let (mut unpacked, mut mark) = (Limited::new(unpacked, limit), Vec::new());
    unpacked.by_ref().take(4).read_to_end(&mut mark)?;
    transcode(&mark.clone(), Box::new(Cursor::new(mark).chain(unpacked)))
}

#[derive(PartialEq)]
pub(super) enum Packing {
    None,
    Gzip,
    Zstd,
}

impl Packing {
    pub fn of(magic: &[u8]) -> Self {
        match magic {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Self::Zstd,
            _ => Self::None,
        }
    }
}

/// Whether a file that starts so is its own content, give or take a byte-order mark.
pub(super) fn is_plain(magic: &[u8]) -> bool {
    Packing::of(magic) == Packing::None && missing_utf16_mark(magic).is_none()
}

/// The byte-order mark that UTF-16 which starts so has left out, if any. `None` for other text.
fn missing_utf16_mark(start: &[u8]) -> Option<&'static [u8]> {
    match start {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(&[]),
        [1..=127, 0, 1..=127, 0] => Some(&[0xff, 0xfe]),
        [0, 1..=127, 0, 1..=127] => Some(&[0xfe, 0xff]),
        _ => None,
    }
}

fn transcode(start: &[u8], mut reader: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    if start.starts_with("\u{feff}".as_bytes()) {
        return reader.read_exact(&mut [0; 3]).map(|()| reader);
    }
    let Some(mark) = missing_utf16_mark(start) else { return Ok(reader) };
    let marked = if mark.is_empty() { reader } else { Box::new(mark.chain(reader)) };
    Ok(Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(marked)))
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
        if self.read > self.limit {
            let limit = self.limit >> 20;
            return Err(io::Error::other(format!("its content is over the limit of {limit} MiB")));
        }
        Ok(read)
    }
}
