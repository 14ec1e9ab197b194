//! serde_json's indented layout, written a line's start at a time.
//!
//! Its own formatter makes one write for each level of each line, and a report has millions.

use std::io::{self, Write};

use serde_json::ser::Formatter;

const STEP: &[u8] = b"  ";

pub(super) struct Indented {
    /// What parts two items at this depth: a comma, a line feed and the indentation.
    gap: Vec<u8>,
    /// Whether the object or array that is open has had an item.
    has_item: bool,
}

impl Default for Indented {
    fn default() -> Self {
        Self { gap: b",\n".to_vec(), has_item: false }
    }
}

impl Indented {
    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.gap.extend_from_slice(STEP);
        self.has_item = false;
        out.write_all(bracket)
    }

    fn item<W: Write + ?Sized>(&self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(&self.gap[usize::from(is_first)..])
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.gap.truncate(self.gap.len() - STEP.len());
        if self.has_item {
            self.item(out, true)?;
        }
        out.write_all(bracket)
    }
}

impl Formatter for Indented {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_array_value<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.has_item = true;
        Ok(())
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.end_array_value(out)
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde_json::{Serializer, json};

    use super::*;

    #[test]
    fn the_layout_is_that_of_serde_json() {
        let value = json!({"a": [], "b": [1, {}, [[], 2], {"c": {"d": null}}], "e": {}});
        let mut out = Vec::new();
        value.serialize(&mut Serializer::with_formatter(&mut out, Indented::default())).unwrap();
        assert_eq!(out, serde_json::to_vec_pretty(&value).unwrap());
    }
}
