//! The unlinked temporary file that holds a long session's text.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use crate::source::read_at;

/// It is read by position, so any number of threads can read at once.
#[derive(Debug)]
pub(super) struct Spill(File);

impl Spill {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Self)
    }

    /// Writes the texts one after another, from that offset on.
    pub fn write(&mut self, offset: u64, texts: [&str; 2]) -> io::Result<()> {
        self.0.seek(SeekFrom::Start(offset))?;
        texts.iter().try_for_each(|text| self.0.write_all(text.as_bytes()))
    }

    pub fn read(&self, offset: u64, length: usize) -> io::Result<String> {
        let (mut bytes, mut filled) = (vec![0; length], 0);
        while filled < length {
            match read_at(&self.0, &mut bytes[filled..], offset + filled as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => filled += read,
            }
        }
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_back_in_any_order_and_between_writes() {
        let mut spill = Spill::new().unwrap();
        spill.write(0, ["one ", "two"]).unwrap();
        assert_eq!(spill.read(4, 3).unwrap(), "two");
        assert_eq!(spill.read(0, 3).unwrap(), "one");
        spill.write(7, ["three", "four"]).unwrap();
        assert_eq!(spill.read(12, 4).unwrap(), "four");
        assert!(spill.read(7, 10).is_err());
    }
}
