//! The text near a place, and the next lines through whatever a tool put in front of each.

use std::ops::Range;

/// How far a look goes to either side, in bytes.
const REACH: usize = 256;

/// The near part of the line before a place.
pub(super) fn before(text: &str, at: usize) -> &str {
    let near = lines_before(text, at);
    memchr::memrchr(b'\n', near.as_bytes()).map_or(near, |feed| &near[feed + 1..])
}

/// The near part of the line after a place.
pub(super) fn after(text: &str, at: usize) -> &str {
    let near = lines_after(text, at);
    &near[..end(near, 0)]
}

pub(super) fn lines_before(text: &str, at: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at]
}

pub(super) fn lines_after(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + REACH)]
}

/// Where the line ends, however far that is.
pub(super) fn end(text: &str, at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// Where the run of those characters that starts at a place ends.
pub(super) fn skip(text: &str, at: usize, marks: &str) -> usize {
    let near = lines_after(text, at);
    at + near.len() - near.trim_start_matches(|c| marks.chars().any(|mark| mark == c)).len()
}

/// The start of a line, less what only the first line of a quoted text has: `{"output":"`, or the
/// name of a tool's argument.
pub(super) fn margin(lead: &str) -> &str {
    let opened = ["\":\"", "\": \""].iter().filter_map(|open| lead.rsplit_once(open));
    let quoted = opened.map(|(_, rest)| rest).min_by_key(|rest| rest.len());
    let is_argument = |name: &str| name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
    let argument =
        || lead.split_once(": ").filter(|(name, _)| is_argument(name) && *name != "name");
    quoted.or_else(|| argument().map(|(_, rest)| rest)).unwrap_or(lead)
}

/// A line without its gutter and indentation.
pub(super) struct Content {
    pub span: Range<usize>,
    /// How many bytes of the line precede it.
    pub column: usize,
}

/// The lines after the one that ends at `end`. `lead` is the start of an earlier line: line numbers,
/// `grep`'s file names, diff marks and a log's times are known by being much the same in each.
pub(super) fn following<'a>(
    text: &'a str,
    lead: &'a str,
    mut end: usize,
) -> impl Iterator<Item = Content> + 'a {
    std::iter::from_fn(move || {
        let start = text.len() - text[end..].trim_start_matches('\r').strip_prefix('\n')?.len();
        end = self::end(text, start);
        let line = text[start..end].trim_end();
        let column = line.len() - without_gutter(line, lead).len();
        Some(Content { span: start + column..start + line.len(), column })
    })
}

fn without_gutter<'a>(line: &'a str, lead: &str) -> &'a str {
    // These differ between a match and its context, and between the lines of a diff.
    let is_loose = |c: char| c.is_whitespace() || ":-+<>".contains(c);
    let (mut line, mut lead) = (line, lead);
    loop {
        (line, lead) = (line.trim_start_matches(is_loose), lead.trim_start_matches(is_loose));
        let (own, other) = (first_token(line), first_token(lead));
        let [letters, others] = [own, other].map(|token| token.chars().filter(|c| !c.is_numeric()));
        if own.is_empty() || other.is_empty() || own == "\"" || !letters.eq(others) {
            return line;
        }
        (line, lead) = (&line[own.len()..], &lead[other.len()..]);
    }
}

/// A run of letters and digits, or one other character.
fn first_token(text: &str) -> &str {
    let run = text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len());
    &text[..text.ceil_char_boundary(run.max(1))]
}
