//! Picking apart the wrappers that harnesses put around text.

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

/// A short digest of some texts, to key a boundary that has no id which survives copying.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
