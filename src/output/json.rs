//! JSON that is also safe to print in a terminal or a CI log.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Serializer;

use super::indented::Indented;
use crate::inert::{is_active, starts_log_command};

/// Writes an indented document.
pub(crate) fn document(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // serde_json writes a few bytes at a time, and a report may have hundreds of megabytes.
    let mut batches = BufWriter::with_capacity(64 << 10, Escaping(out));
    value.serialize(&mut Serializer::with_formatter(&mut batches, Indented::default()))?;
    writeln!(batches)?;
    batches.flush()
}

/// Writes one line of JSON Lines.
pub(crate) fn line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(Escaping(out), value)?;
    writeln!(out)
}

/// Escapes what JSON allows raw but a terminal or runner would act on. serde_json writes each run of
/// a string in one call, which a buffer never splits, and such characters occur only in strings.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const CHUNK: usize = 64;
        let is_suspect = |byte: u8| byte >= 0x7f || byte == b'#';
        // With no early exit, this loop is vectorised.
        let has_suspect =
            |bytes: &[u8]| bytes.iter().fold(false, |any, &byte| any | is_suspect(byte));
        let Some(text) = has_suspect(bytes).then(|| std::str::from_utf8(bytes).ok()).flatten()
        else {
            return self.0.write_all(bytes).map(|()| bytes.len());
        };
        let mut from = 0;
        let chunks = bytes.chunks(CHUNK).enumerate().filter(|(_, chunk)| has_suspect(chunk));
        let places = chunks.flat_map(|(index, chunk)| CHUNK * index..CHUNK * index + chunk.len());
        let suspects = places
            .filter(|&at| is_suspect(bytes[at]))
            .filter_map(|at| Some((at, text.get(at..)?.chars().next()?)));
        for (at, c) in suspects.filter(|&(at, c)| is_active(c) || starts_log_command(&text[at..])) {
            self.0.write_all(&bytes[from..at])?;
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(self.0, "\\u{unit:04x}")?;
            }
            from = at + c.len_utf8();
        }
        self.0.write_all(&bytes[from..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_escaped_and_read_back_the_same() {
        let (text, mut out) = ("é\u{9b}\u{202e}\u{e0041}##[x", Vec::new());
        line(&mut out, &text).unwrap();
        assert_eq!(
            std::str::from_utf8(&out).unwrap(),
            "\"é\\u009b\\u202e\\udb40\\udc41\\u0023#[x\"\n"
        );
        assert_eq!(serde_json::from_slice::<String>(&out).unwrap(), text);
    }

    #[test]
    fn they_are_escaped_at_any_distance_into_a_document() {
        for padding in (0..200).map(|length| " ".repeat(length)) {
            let mut out = Vec::new();
            document(&mut out, &format!("{padding}\u{202e}##[")).unwrap();
            assert_eq!(out, format!("\"{padding}\\u202e\\u0023#[\"\n").as_bytes());
        }
    }
}
