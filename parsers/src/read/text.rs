//! Picking apart the text in a store.

use sha2::{Digest, Sha256};

/// The text between the first `open` and the next `close`.
pub(crate) fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// The first `count` characters, or all of them.
pub(crate) fn first_chars(text: &str, count: usize) -> &str {
    &text[..text.char_indices().nth(count).map_or(text.len(), |(end, _)| end)]
}

/// The name and path in `<skill>\n<name>N</name>\n<path>P</path>…`, the wrapper that several
/// harnesses put around a skill that the user mentioned.
pub(crate) fn mentioned_skill(text: &str) -> Option<(&str, Option<&str>)> {
    let inside = text.trim_start().strip_prefix("<skill>")?;
    Some((between(inside, "<name>", "</name>")?, between(inside, "<path>", "</path>")))
}

/// Whether the text is compaudit's own recovery brief.
pub(crate) fn is_brief(text: &str) -> bool {
    text.starts_with("# Recovery brief for boundary ")
}

/// A short digest of some texts, to key a boundary that has no id which survives copying.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..16])
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Tells the line on which a slice of a document starts, counting only from the slice before.
pub(crate) struct LineFinder<'a> {
    document: &'a str,
    offset: usize,
    /// The line that `offset` is on.
    line: u64,
}

impl<'a> LineFinder<'a> {
    pub fn new(document: &'a str, first_line: u64) -> Self {
        Self { document, offset: 0, line: first_line }
    }

    pub fn line_of(&mut self, slice: &str) -> u64 {
        let to = slice.as_ptr().addr().saturating_sub(self.document.as_ptr().addr());
        let from = std::mem::replace(&mut self.offset, to);
        let passed = self.document.as_bytes().get(from.min(to)..from.max(to)).unwrap_or_default();
        let count = memchr::memchr_iter(b'\n', passed).count() as u64;
        self.line = if to < from { self.line.saturating_sub(count) } else { self.line + count };
        self.line
    }
}
