//! Takes off what stands before each record on its line: a time stamp, a job's name, a colour.
//!
//! Lines with no JSON in them are left out. A damaged record stays, for its reader to report.

use std::borrow::Cow;
use std::io;

use super::{Layer, Numbered, Output, Pieces, append};
use crate::read::salvage::is_torn_or_whole;

/// Ends the name of a member, and so is in any piece of a record that matters.
const NAME_END: &str = "\":";

#[derive(Default)]
pub(super) struct Margins {
    pieces: Pieces,
    /// GitLab's newest line, since only the next one says whether it goes on.
    held: Option<Numbered>,
    spread: Spread,
}

/// How far an object has got that is spread over lines.
#[derive(Clone, Copy, Default)]
enum Spread {
    #[default]
    None,
    /// The line of that number ended in a brace. The next will tell whether that was JSON.
    Opened(u64),
    /// The margin has so many words, and so many objects are open.
    Within { words: usize, depth: usize },
}

impl Layer for Margins {
    fn take(&mut self, text: &str, first: u64, output: &mut Output) -> io::Result<()> {
        for (number, line) in (first..).zip(text.lines()) {
            match Piece::of(line) {
                Some(Piece::Container { stream, is_last, text }) => {
                    self.pieces.add(stream, number, text)?;
                    if is_last && let Some((start, line)) = self.pieces.take(stream) {
                        self.line(&line, start, output);
                    }
                }
                Some(Piece::Gitlab { continues, text }) => match &mut self.held {
                    Some((_, line)) if continues => append(line, text)?,
                    _ => {
                        self.release(output);
                        self.held = Some((number, text.to_owned()));
                    }
                },
                None => {
                    self.release(output);
                    self.line(line, number, output);
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output) {
        self.release(output);
        for (number, line) in self.pieces.unfinished() {
            self.line(&line, number, output);
        }
    }
}

impl Margins {
    fn release(&mut self, output: &mut Output) {
        if let Some((number, line)) = self.held.take() {
            self.line(&line, number, output);
        }
    }

    fn line(&mut self, line: &str, number: u64, output: &mut Output) {
        let line = without_colours(line);
        let line = without_doubled_quotes(line.trim_end());
        let line = &*line;
        if line.is_empty() {
            return;
        }
        if let Spread::Opened(start) = self.spread {
            self.spread = Spread::None;
            if let Some((margin, _)) = line.split_once('"')
                && line.contains(NAME_END)
                && record_start(line).is_none_or(|start| start > margin.len())
            {
                output.put(start, "{");
                self.spread = Spread::Within { words: margin.split_whitespace().count(), depth: 1 };
            }
        }
        if let Spread::Within { words, depth } = self.spread {
            self.spread = Spread::None;
            let inside = after_words(line, words);
            if continues_object(inside) {
                let closed = usize::from(inside.starts_with('}'));
                let depth = depth + usize::from(inside.ends_with('{')) - closed;
                if depth == 0 {
                    return output.put(number, "}");
                }
                self.spread = Spread::Within { words, depth };
                return output.put(number, &format!("  {inside}"));
            }
        }
        if record_start(line).is_none()
            && let quoted @ [_, ..] = &quoted_json(line)[..]
        {
            for inner in quoted.iter().flat_map(|text| text.lines()) {
                self.line(inner, number, output);
            }
        } else if line.contains(NAME_END) || record_start(line).is_some() {
            output.put(number, without_margin(line));
        } else if line.ends_with('{') {
            self.spread = Spread::Opened(number);
        }
    }
}

/// A line of a log that cuts long lines up, and marks the pieces after its time stamp.
enum Piece<'a> {
    /// Kubernetes and Podman write `stdout P text`, with `F` for a last piece.
    Container { stream: &'a str, is_last: bool, text: &'a str },
    /// GitLab writes `01O text`, and `01O+text` for what continues it.
    Gitlab { continues: bool, text: &'a str },
}

impl<'a> Piece<'a> {
    fn of(line: &'a str) -> Option<Self> {
        if !line.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        let (_time, rest) = line.split_once(' ')?;
        match rest.as_bytes() {
            [b'0'..=b'9', b'0'..=b'9', b'O' | b'E', mark @ (b' ' | b'+'), ..] => {
                Some(Self::Gitlab { continues: *mark == b'+', text: &rest[4..] })
            }
            _ => {
                let (stream, rest) = rest.split_once(' ')?;
                let (tag, text) = rest.split_once(' ').unwrap_or((rest, ""));
                let fits = matches!(stream, "stdout" | "stderr") && matches!(tag, "F" | "P");
                fits.then_some(Self::Container { stream, is_last: tag == "F", text })
            }
        }
    }
}

/// JSON spells an escape character out, so a bare one is always the terminal's.
fn without_colours(line: &str) -> Cow<'_, str> {
    let Some((plain, rest)) = line.split_once("\x1b[") else { return line.into() };
    let after_code = |text| match str::split_once(text, |last: char| last.is_ascii_alphabetic()) {
        Some((_, after)) => after,
        None => "",
    };
    Cow::Owned([plain].into_iter().chain(rest.split("\x1b[").map(after_code)).collect())
}

/// CSV doubles each quote within a field. In JSON, a brace and two quotes only start an empty name.
fn without_doubled_quotes(line: &str) -> Cow<'_, str> {
    let Some(start) = line.find('{') else { return line.into() };
    let is_field = line[..start].ends_with('"') && line[start..].starts_with("{\"\"");
    match line.rfind("}\"") {
        Some(end) if is_field && end > start => line[start..=end].replace("\"\"", "\"").into(),
        _ => line.into(),
    }
}

/// Where the line's first object starts, or the array that it opens.
fn record_start(line: &str) -> Option<usize> {
    let mut braces = memchr::memchr_iter(b'{', line.as_bytes());
    let brace = braces.find(|&at| line[at + 1..].trim_ascii_start().starts_with('"'))?;
    Some(line[..brace].trim_ascii_end().strip_suffix('[').map_or(brace, str::len))
}

/// The line as it is, unless all of it from some point on is JSON and none before.
fn without_margin(line: &str) -> &str {
    let (margin, json) = line.split_at(record_start(line).unwrap_or(0));
    let is_margin = !margin.is_empty()
        && !margin.contains(NAME_END)
        && !margin.contains('\0')
        && is_torn_or_whole(json.strip_suffix(',').unwrap_or(json));
    if is_margin { json } else { line }
}

/// The line's strings that hold JSON, as in `msg="{\"a\":1}"`.
fn quoted_json(line: &str) -> Vec<String> {
    let mut found = Vec::new();
    if !line.contains(r#"{\""#) {
        return found;
    }
    let mut rest = line;
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        rest = &rest[start + strings.byte_offset()..];
        if record_start(&text).is_some() {
            found.push(text);
        }
    }
    found
}

fn after_words(line: &str, count: usize) -> &str {
    let mut rest = line.trim_start();
    for _ in 0..count {
        rest = rest.trim_start_matches(|letter: char| !letter.is_whitespace()).trim_start();
    }
    rest
}

/// Whether the text could be a line within an object that is spread out.
fn continues_object(text: &str) -> bool {
    let value = text.trim_end_matches(',');
    text.starts_with('"')
        || matches!(value, "{" | "}" | "[" | "]" | "{}" | "[]" | "true" | "false" | "null")
        || value.parse::<f64>().is_ok()
}
