//! The members of a zip archive, each of which is unpacked as it is read.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rawzip::time::ZipDateTimeKind;
use rawzip::{CompressionMethod, ZipArchive};

use super::{Allowance, Holder, Members, corrupt};
use crate::source::bytes::{Bytes, Opened};
use crate::source::decode::needs_step;
use crate::source::frames::Zstd;
use crate::source::tree::{Children, Member, Node};

/// The longest path that a link may hold.
const LONGEST_LINK: u64 = 4096;

pub(super) fn starts(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

pub(super) fn list(
    bytes: Bytes,
    holder: &Holder,
    allowance: &Allowance,
    members: &mut Members,
) -> io::Result<()> {
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let archive = ZipArchive::from_seekable(bytes, &mut buffer)
        .map_err(|_| corrupt("its list of members is missing"))?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(entry) = entries.next_entry().map_err(corrupt)? {
        let path = entry.file_path().as_bytes();
        if matches!(path.last(), Some(b'/' | b'\\')) {
            members.add(path, Node::Folder(Children::default()))?;
            continue;
        }
        allowance.spend(entry.uncompressed_size_hint())?;
        let file = File {
            holder: holder.clone(),
            start: archive.get_entry(entry.wayfinder()).map_err(corrupt)?.compressed_data_range().0,
            packed: entry.compressed_size_hint(),
            method: (!entry.flags().is_encrypted()).then(|| entry.compression_method()),
            length: entry.uncompressed_size_hint(),
            checksum: entry.crc32(),
            modified: time(&entry.last_modified()),
        };
        let target = || io::read_to_string(file.open().ok()?.take(LONGEST_LINK)).ok();
        let link = entry.mode().is_symlink().then(target).flatten();
        members.add(path, link.map_or(Node::File(Arc::new(file)), |to| Node::Link(to.into())))?;
    }
    Ok(())
}

/// Most archives give no zone, which does no harm to the order of their members.
fn time(at: &ZipDateTimeKind) -> Option<SystemTime> {
    let [month, day, hour, minute, second] =
        [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(u8::cast_signed);
    let civil = DateTime::new(at.year().cast_signed(), month, day, hour, minute, second, 0).ok()?;
    let seconds = civil.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp().as_second();
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().ok()?))
}

struct File {
    holder: Holder,
    start: u64,
    packed: u64,
    /// `None` if it is encrypted.
    method: Option<CompressionMethod>,
    length: u64,
    checksum: u32,
    modified: Option<SystemTime>,
}

impl Member for File {
    fn length(&self) -> u64 {
        self.length
    }

    fn open(&self) -> io::Result<Opened> {
        let packed = self.holder.part(self.start, self.packed)?;
        let unpacked: Box<dyn Read + Send> = match self.method {
            Some(CompressionMethod::STORE) => Box::new(packed),
            Some(CompressionMethod::DEFLATE) => Box::new(DeflateDecoder::new(packed)),
            Some(CompressionMethod::ZSTD) => Box::new(Zstd::new(packed)?),
            Some(_) => return Err(needs_step("packed by a method that is not read; unzip it")),
            None => return Err(needs_step("encrypted; unzip it with its password")),
        };
        let reader = CrcReader::new(unpacked);
        let verified = Verified { reader, left: self.length, checksum: self.checksum };
        Ok(Opened::Stream(Box::new(verified), self.length))
    }

    fn modified(&self) -> Option<SystemTime> {
        self.modified
    }
}

/// Fails unless the member has the length and checksum that the archive lists. The limit on an
/// archive's content rests on those lengths.
struct Verified {
    reader: CrcReader<Box<dyn Read + Send>>,
    left: u64,
    checksum: u32,
}

impl Read for Verified {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer).map_err(corrupt)?;
        let wrong = || corrupt("a member does not have its listed length and checksum");
        self.left = self.left.checked_sub(read as u64).ok_or_else(wrong)?;
        let ended = read == 0 && !buffer.is_empty();
        if ended && (self.left, self.reader.crc().sum()) != (0, self.checksum) {
            return Err(wrong());
        }
        Ok(read)
    }
}
