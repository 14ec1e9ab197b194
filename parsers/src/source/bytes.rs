//! An open file's bytes as they are stored.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::spool::Extent;
use super::temporary;

/// A short-lived copy up to this size is held in memory.
const SMALL: u64 = 1 << 20;

/// Bytes that can be read in any order. Clones share them, and each reads on its own.
///
/// They end where their file ended when it was opened, so a live store cannot keep a reader busy.
#[derive(Clone, Debug)]
pub(super) struct Bytes {
    data: Arc<Data>,
    start: u64,
    length: u64,
    position: u64,
}

#[derive(Debug)]
enum Data {
    File(File),
    Memory(Vec<u8>),
    Spooled(Extent),
}

impl Bytes {
    fn new(data: Data, length: u64) -> Self {
        Self { data: Arc::new(data), start: 0, length, position: 0 }
    }

    pub fn of_file(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self::new(Data::File(file), length))
    }

    /// A copy of that many bytes of a stream, which may hold a file open and so is not for keeping.
    pub fn brief_copy(stream: impl Read, length: u64) -> io::Result<Self> {
        let mut stream = stream.take(length);
        if length <= SMALL {
            let mut bytes = vec![0; length as usize];
            stream.read_exact(&mut bytes)?;
            return Ok(Self::new(Data::Memory(bytes), length));
        }
        let file = temporary::file()?;
        io::copy(&mut stream, &mut temporary::Writer(&file))?;
        Ok(Self::new(Data::File(file), length))
    }

    /// A copy of a stream, and the failure that ended it early, if one did.
    pub fn lasting_copy(stream: impl Read) -> io::Result<(Self, io::Result<()>)> {
        let (extent, end) = Extent::fill(stream)?;
        let length = extent.length();
        Ok((Self::new(Data::Spooled(extent), length), end))
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// `None` if it would reach past the end.
    pub fn part(&self, start: u64, length: u64) -> Option<Self> {
        let fits = start.checked_add(length)? <= self.length;
        fits.then(|| Self { start: self.start + start, length, position: 0, ..self.clone() })
    }

    /// The first bytes, wherever the reading has got to.
    pub fn head(&self, at_most: u64) -> io::Result<Vec<u8>> {
        let mut head = vec![0; at_most.min(self.length) as usize];
        Self { position: 0, ..self.clone() }.read_exact(&mut head)?;
        Ok(head)
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.length.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (buffer, offset) = (&mut buffer[..wanted], self.start + self.position);
        let read = match &*self.data {
            Data::File(file) => read_at(file, buffer, offset)?,
            Data::Memory(bytes) => (&bytes[offset as usize..]).read(buffer)?,
            Data::Spooled(extent) => extent.read_at(buffer, offset)?,
        };
        if read == 0 {
            return Err(io::Error::other("the file shrank while it was being read"));
        }
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Bytes {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.length.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

/// A file that has been opened.
pub(super) enum Opened {
    Seekable(Bytes),
    /// A member of a zip archive, with its length. It can be read only from its start.
    Stream(Box<dyn Read + Send>, u64),
}

impl Opened {
    pub fn length(&self) -> u64 {
        match self {
            Self::Seekable(bytes) => bytes.length(),
            Self::Stream(_, length) => *length,
        }
    }
}

impl Read for Opened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Seekable(bytes) => bytes.read(buffer),
            Self::Stream(stream, _) => stream.read(buffer),
        }
    }
}
