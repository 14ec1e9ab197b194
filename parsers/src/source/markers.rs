//! The byte search that tells whether a file is worth parsing.

use std::io::{self, Read, Seek, SeekFrom};

use aho_corasick::AhoCorasick;

use super::AnyOf;

/// How much is searched at a time. It stays in the processor's cache.
const CHUNK: usize = 64 << 10;

/// Texts of which any one may be a sign of a boundary.
pub(super) struct Markers<'a> {
    search: AnyOf<'a>,
    /// How far one search must reach into the next, so that no marker falls between them.
    overlap: usize,
    buffer: Vec<u8>,
    /// The file's last byte, once a search has reached it.
    last: Option<u8>,
}

impl<'a> Markers<'a> {
    pub fn new(markers: &'a [&'a str]) -> Self {
        let overlap = markers.iter().map(|marker| marker.len()).max().unwrap_or(0);
        Self { search: AnyOf::new(markers), overlap, buffer: vec![0; CHUNK + overlap], last: None }
    }

    /// Whether the file that was searched ends within a record, and so perhaps within a marker.
    pub fn met_torn_end(&self) -> bool {
        self.last.is_some_and(|last| !matches!(last, b'\n' | b'}' | b']'))
    }

    /// Searches a stream from its start.
    pub fn are_in(&mut self, mut stream: impl Read) -> io::Result<bool> {
        let mut kept = 0;
        loop {
            let filled = match stream.read(&mut self.buffer[kept..])? {
                0 => {
                    self.last = self.last.or(self.buffer[..kept].last().copied());
                    return Ok(false);
                }
                read => kept + read,
            };
            if self.search.is_in(&self.buffer[..filled]) {
                return Ok(true);
            }
            kept = self.overlap.min(filled);
            self.buffer.copy_within(filled - kept..filled, 0);
        }
    }

    /// Searches a file of that length from its end.
    ///
    /// A session fills a whole context before its first boundary, and only part of one after its
    /// last. The spans grow and each is read forwards, which is what a disk reads ahead for.
    pub fn are_in_file(&mut self, mut file: impl Read + Seek, length: u64) -> io::Result<bool> {
        let mut searched = 0;
        while searched < length {
            let end = (length - searched + self.overlap as u64).min(length);
            searched += (searched / 2).max(CHUNK as u64);
            let start = file.seek(SeekFrom::Start(length.saturating_sub(searched)))?;
            if self.are_in(file.by_ref().take(end - start))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Searches a stream for more words than [`AnyOf`] tells apart.
pub(super) fn any_in(words: &AhoCorasick, mut stream: impl Read) -> io::Result<bool> {
    let mut buffer = Vec::with_capacity(CHUNK + words.max_pattern_len());
    while stream.by_ref().take(CHUNK as u64).read_to_end(&mut buffer)? > 0 {
        if words.is_match(&buffer) {
            return Ok(true);
        }
        buffer.drain(..buffer.len().saturating_sub(words.max_pattern_len()));
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKER: &str = "boundary";
    const LENGTH: usize = 5 * CHUNK;

    fn verdicts(bytes: &[u8]) -> [bool; 3] {
        let mut markers = Markers::new(&["other", MARKER]);
        let from_the_end = markers.are_in_file(io::Cursor::new(bytes), bytes.len() as u64);
        let at_once = any_in(&AhoCorasick::new(["other", MARKER]).unwrap(), bytes);
        [markers.are_in(bytes).unwrap(), from_the_end.unwrap(), at_once.unwrap()]
    }

    #[test]
    fn a_marker_is_found_wherever_two_reads_meet() {
        for seam in (0..=LENGTH).step_by(CHUNK / 2) {
            for at in seam.saturating_sub(2 * MARKER.len())..seam + 2 * MARKER.len() {
                let mut bytes = vec![b' '; LENGTH];
                let Some(place) = bytes.get_mut(at..at + MARKER.len()) else { continue };
                place.copy_from_slice(MARKER.as_bytes());
                assert_eq!(verdicts(&bytes), [true; 3], "at {at}");
            }
        }
    }

    #[test]
    fn parts_of_a_marker_rule_nothing_in() {
        assert_eq!(verdicts("boundar ".repeat(LENGTH / 8).as_bytes()), [false; 3]);
        assert_eq!(verdicts(b""), [false; 3]);
    }

    #[test]
    fn a_file_that_has_shrunk_is_not_ruled_out() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(100).unwrap();
        let opened = crate::source::Bytes::of_file(file.try_clone().unwrap()).unwrap();
        file.set_len(5).unwrap();
        assert!(Markers::new(&[MARKER]).are_in_file(opened, 100).is_err());
    }
}
