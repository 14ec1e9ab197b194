//! The unlinked temporary file that holds a long session's text.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

/// Entries are short and mostly read back in order, so one read from the file serves many.
const READ_AHEAD: usize = 32 << 10;

#[derive(Debug)]
pub(super) struct Spill {
    file: BufReader<File>,
    /// Where the last read ended, unless a write or a failure has followed it.
    position: Option<u64>,
}

impl Spill {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            file: BufReader::with_capacity(READ_AHEAD, tempfile::tempfile()?),
            position: None,
        })
    }

    /// Writes the texts one after another, from that offset on.
    pub fn write(&mut self, offset: u64, texts: [&str; 2]) -> io::Result<()> {
        self.position = None;
        self.file.seek(SeekFrom::Start(offset))?;
        texts.iter().try_for_each(|text| self.file.get_mut().write_all(text.as_bytes()))
    }

    pub fn read(&mut self, offset: u64, length: usize) -> io::Result<String> {
        match self.position.take().and_then(|position| offset.checked_signed_diff(position)) {
            Some(distance) => self.file.seek_relative(distance)?,
            None => _ = self.file.seek(SeekFrom::Start(offset))?,
        }
        let mut bytes = vec![0; length];
        self.file.read_exact(&mut bytes)?;
        self.position = Some(offset + length as u64);
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_back_in_any_order_and_between_writes() {
        let (mut spill, long) = (Spill::new().unwrap(), "-".repeat(2 * READ_AHEAD));
        spill.write(0, ["one two", &long]).unwrap();
        let end = 7 + long.len() as u64;
        assert_eq!(spill.read(4, 3).unwrap(), "two");
        assert_eq!(spill.read(0, 3).unwrap(), "one");
        spill.write(end, ["three", "four"]).unwrap();
        assert_eq!(spill.read(3, 1).unwrap(), " ");
        assert_eq!(spill.read(end + 5, 4).unwrap(), "four");
        assert!(spill.read(end, 10).is_err());
        assert_eq!(spill.read(7, long.len()).unwrap(), long);
        assert_eq!(spill.read(end, 5).unwrap(), "three");
    }
}
