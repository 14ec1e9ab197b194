//! An open file's bytes as they are stored, whether on the disk or in a temporary copy.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

/// A part of an open file, which any number of threads can read.
#[derive(Clone, Debug)]
pub(super) struct Span {
    file: Arc<Mutex<File>>,
    start: u64,
    pub length: u64,
}

impl Span {
    /// Copies a stream to a temporary file that has no name, and so cannot outlive the process.
    pub fn copy_of(mut stream: impl Read) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        let length = io::copy(&mut stream, &mut file)?;
        Ok(Self { file: Arc::new(Mutex::new(file)), start: 0, length })
    }
}

/// A reader that ends where its file ended when it was opened, so a live store cannot keep it busy.
pub(super) struct Bytes {
    span: Span,
    position: u64,
}

impl Bytes {
    pub fn of_file(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self::of_span(Span { file: Arc::new(Mutex::new(file)), start: 0, length }))
    }

    pub fn of_span(span: Span) -> Self {
        Self { span, position: 0 }
    }

    pub fn length(&self) -> u64 {
        self.span.length
    }

    /// The first bytes. The next read starts from the first again.
    pub fn head(&mut self, at_most: u64) -> io::Result<Vec<u8>> {
        let mut head = vec![0; at_most.min(self.length()) as usize];
        self.read_exact(&mut head)?;
        self.position = 0;
        Ok(head)
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.length().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let mut file = self.span.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.span.start + self.position))?;
        match file.read(&mut buffer[..wanted])? {
            0 => Err(io::Error::other("the file shrank while it was being read")),
            read => {
                self.position += read as u64;
                Ok(read)
            }
        }
    }
}

impl Seek for Bytes {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.length().checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
