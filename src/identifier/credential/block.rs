//! The bodies of private keys, whole or cut off at either end.

use std::ops::Range;

use super::{Spans, line};
use crate::identifier::opaque::is_hex;

/// A body's lines are longer than this, but for the last.
const FULL_LINE: usize = 40;

/// If the cue is in the first or last line of a private key, adds its body and returns where the
/// search goes on. The text before `floor` has been dealt with.
pub(super) fn private_key(
    text: &str,
    floor: usize,
    cue: Range<usize>,
    spans: &mut Spans,
) -> Option<usize> {
    let is_putty = text[cue.start..].starts_with("Private-Lines:");
    if !is_putty && !text[..cue.end].ends_with("PRIVATE KEY") {
        return None;
    }
    let lead = line::before(text, cue.start);
    let rest = text[cue.end..].strip_prefix(" BLOCK").unwrap_or(&text[cue.end..]);
    let end = match is_putty {
        true => cue.end + line::after(text, cue.end).len(),
        false if rest.starts_with("--") || rest.starts_with(" --") => {
            line::skip(text, text.len() - rest.len() + 1, "-")
        }
        false => return None,
    };
    let (lead, marker) = lead.split_at(lead.rfind("--").unwrap_or(lead.len()));
    let body = match marker.contains("END") {
        true => before(text, floor, cue.start - marker.len() - lead.len()),
        false => after(text, line::margin(lead).trim_end_matches('-'), end),
    };
    let reached = body.as_ref().map_or(end, |body| body.end.max(end));
    spans.extend(body);
    Some(reached)
}

fn in_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// The encoded bytes that end a line, less the punctuation of a string in source code.
fn encoded_end(text: &str, line: Range<usize>) -> Range<usize> {
    let content = &text[line.clone()];
    let content = content.strip_suffix(" +").unwrap_or(content);
    let content = content.trim_end_matches(['"', '\'', '`', ',', ';', '\\', ' ', '\r']);
    line.start + content.trim_end_matches(in_base64).len()..line.start + content.len()
}

fn is_full(encoded: &str) -> bool {
    encoded.len() >= FULL_LINE && !is_hex(encoded) && encoded.contains(char::is_uppercase)
}

/// The body that follows a first line. Words that only mention that line have none.
fn after(text: &str, lead: &str, from: usize) -> Option<Range<usize>> {
    // In a variable, the line feeds may have become blanks or been dropped.
    let start = line::skip(text, from, " ");
    let run = &text[start..];
    let run = &run[..run.find(|c| !in_base64(c) && c != ' ').unwrap_or(run.len())];
    if run.split(' ').next().is_some_and(|first| first.len() >= 16 && !is_hex(first)) {
        return Some(start..start + run.trim_end().len());
    }
    let rest = line::after(text, from);
    if rest.contains(char::is_alphabetic) {
        return None;
    }
    let (mut body, mut others) = (None::<Range<usize>>, 0);
    for content in line::following(text, lead, from + rest.len()) {
        let (whole, encoded) =
            (&text[content.span.clone()], encoded_end(text, content.span.clone()));
        let is_alone = !text[content.span.start..encoded.start].contains(char::is_alphanumeric);
        let word = &text[encoded.clone()];
        let is_word = word.len() < 16 && word.chars().skip(1).all(char::is_lowercase);
        if whole.contains("PRIVATE KEY") {
            break;
        } else if is_full(word)
            || is_alone && !word.is_empty() && (body.is_some() || !is_word && !is_hex(word))
        {
            body = Some(body.map_or(encoded.start, |body| body.start)..encoded.end);
            others = 0;
        } else {
            // Headers such as `Proc-Type: …` come first. A string in source code has lines of quotes.
            let is_header =
                body.is_none() && whole.split(' ').next().is_some_and(|w| w.ends_with(':'));
            others += 1;
            if whole.contains(char::is_alphabetic) && !is_header || others > 5 {
                break;
            }
        }
    }
    body
}

/// The body that ends before the line that starts at `to`, as `tail` shows a key.
fn before(text: &str, floor: usize, to: usize) -> Option<Range<usize>> {
    let mut end = to;
    let mut lines = text.get(floor..to)?.rsplit('\n').map(|line| {
        let start = end - line.len();
        end = start.saturating_sub(1);
        encoded_end(text, start..start + line.len())
    });
    lines.next();
    let short: Vec<_> = lines.by_ref().take(3).collect();
    let full = short.iter().position(|line| is_full(&text[line.clone()]))?;
    let earlier = short[full..].iter().cloned().chain(lines);
    let first = earlier.take_while(|line| is_full(&text[line.clone()])).last()?;
    Some(first.start..short[0].end)
}
