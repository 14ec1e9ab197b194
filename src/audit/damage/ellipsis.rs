//! The ellipses in a text, and the runs of characters that touch them.

use std::ops::Range;

use crate::identifier::ellipsis::runs;

/// No identifier that is worth completing is longer.
const REACH: usize = 1024;

/// Each run of ellipses or of three or more dots, except those of a harness's own cut.
pub(super) fn all(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text).filter(|span| !is_harness_cut(&text[..span.start], &text[span.end..]))
}

/// `…120 tokens truncated…` and `...[truncated]` quoted from a tool's output.
fn is_harness_cut(before: &str, after: &str) -> bool {
    let counted = after.trim_start_matches(|c: char| c.is_ascii_digit());
    let opens = [" tokens truncated", " chars truncated", "[truncated", "(truncated"];
    before.ends_with(" truncated") || opens.iter().any(|words| counted.starts_with(words))
}

/// The run of fitting characters that ends at `end`.
pub(super) fn run_before(text: &str, end: usize, fits: impl Fn(char) -> bool) -> &str {
    let near = &text[text.ceil_char_boundary(end.saturating_sub(REACH))..end];
    &near[near.trim_end_matches(fits).len()..]
}

/// The run of fitting characters that starts at `start`.
pub(super) fn run_after(text: &str, start: usize, fits: impl Fn(char) -> bool) -> &str {
    let near = &text[start..text.floor_char_boundary(start + REACH)];
    &near[..near.len() - near.trim_start_matches(fits).len()]
}

pub(super) fn in_id(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// The ends of a word that could be the start of an id's body, longest first: all of it, and what
/// follows each `-`, `_` or `0x`.
pub(super) fn heads(word: &str) -> impl Iterator<Item = &str> {
    let starts = word.match_indices(['-', '_']).map(|(at, _)| at + 1);
    let ends = std::iter::once(0).chain(starts).map(|start| &word[start..]);
    ends.map(|head| head.strip_prefix("0x").unwrap_or(head))
        .filter(|head| head.starts_with(char::is_alphanumeric))
}
