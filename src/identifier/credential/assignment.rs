//! Finds the name around a cue and, if it is a label, the value that it is given.

use std::ops::Range;

use super::generated::{self, Place};
use super::label::{self, Label};
use super::value::{self, QUOTES, Tie};
use super::{Spans, command, header, line, login, piped, stored};
use crate::identifier::path::is_file_name;

/// No label is longer. The limit keeps a run of base64, which has cues by chance, from being one.
const LONGEST_NAME: usize = 96;

/// A name that is a label.
pub(super) struct Site<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub end: usize,
    pub label: Label,
    /// The near part of its line before it.
    pub lead: &'a str,
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The text before its last name, and that name.
pub(super) fn last_name(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.bytes().rev().take_while(|&byte| in_name(byte)).count())
}

/// Adds what the name around a cue labels, and returns where the search goes on.
pub(super) fn at(text: &str, cue: usize, spans: &mut Spans) -> usize {
    let bytes = text.as_bytes();
    let end = cue + bytes[cue..].iter().take_while(|&&byte| in_name(byte)).count();
    // In `token.len`, `f(token)`, `token[0]` and the like, the name is code and is given no value.
    let is_code = matches!(bytes[end..], [b'.' | b')' | b'/' | b';' | b'[', ..] | [b'(', b')', ..]);
    let ending = [".exe", ".basic"].into_iter().find(|ending| text[end..].starts_with(ending));
    let extension = ending.map_or(0, str::len);
    if is_code && extension == 0 && !text[..end].ends_with("put secret") {
        return end;
    }
    let before = bytes[..cue].iter().rev().take(LONGEST_NAME).take_while(|&&byte| in_name(byte));
    let start = cue - before.count();
    let start = start + gutter_in(&text[..start], &text[start..cue]);
    let (name, lead) = (&text[start..end], line::before(text, start));
    if name.len() > LONGEST_NAME {
        return end;
    }
    let previous = last_name(lead.strip_suffix([' ', '.']).unwrap_or_default()).1;
    // What these find may lie beyond other cues, so the search does not go on from there.
    command::arguments(text, name, end + extension, spans);
    spans.extend(login::password(text, name, end + extension));
    let named = label::of_name(name, previous);
    if let Some(label) = label::of_field(name, named, previous) {
        Site { text, name, end, label, lead }.typed(spans);
    }
    if piped::READERS.has(name) || name == "SecureString" || label::is_mentioned(name) {
        piped::input(text, name, start, spans);
        stored::values(text, name, start, spans);
    }
    let label = match name {
        "IDENTIFIED" | "identified" if text[end..].starts_with(' ') => Some(Label::Password),
        _ => named,
    };
    let Some(label) = label else { return end };
    let (site, known) = (Site { text, name, end, label, lead }, spans.len());
    if !site.pair(spans) {
        match site.separator() {
            Some((after, tie)) => site.after_separator(after, tie, spans),
            // A password may start with `=`.
            None if text[end..].starts_with('=') => spans.extend(site.generated(end + 1)),
            None => {}
        }
    }
    spans[known..].iter().fold(end, |reached, span| reached.max(span.end))
}

/// How much of a name's start is really `grep`'s `yml-12-` or a diff's `-`.
fn gutter_in(before: &str, name: &str) -> usize {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let ends =
        name.bytes().enumerate().filter(|&(_, byte)| byte == b'-').map(|(at, _)| at + 1).take(4);
    let is_gutter = |&end: &usize| {
        let last = name[..end - 1].rsplit('-').next().unwrap_or_default();
        is_number(last) || before.ends_with('.') && is_file_name(&format!("a.{}", &name[..end - 1]))
    };
    let gutter = ends.filter(is_gutter).last().unwrap_or(0);
    gutter + name[gutter..].bytes().take_while(|&byte| byte == b'-').count() % 2
}

impl Site<'_> {
    /// Adds the value that follows, on this line or below it.
    pub fn after_separator(&self, after: usize, tie: Tie, spans: &mut Spans) {
        // Markdown closes its emphasis after the colon.
        let emphasis = if self.text[after..].starts_with("** ") { 2 } else { 0 };
        let start = line::skip(self.text, after + emphasis, " \t");
        let start = start + wrapping(line::after(self.text, start));
        let rest = line::after(self.text, start);
        let end = start + rest.len();
        if tie != Tie::Listed
            && let Some(password) = self.generated(start)
        {
            return spans.push(password);
        }
        match rest.trim_end().as_bytes() {
            [b'{' | b'[', ..] if self.label == Label::Cookie && !rest.contains('=') => {
                header::cookie_jar(self.text, start, spans);
            }
            [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+' | b'1'..=b'9'] | b"\"\"\"" | b"'''" => {
                if tie != Tie::Loose {
                    self.block(end, spans);
                }
            }
            [] | [b'\\' | b'(' | b'['] => self.below(end, spans),
            [b'{', ..] if tie != Tie::Listed && !rest.starts_with("{{") => {
                self.value_keys(start + 1, spans);
            }
            [b'[', b'"' | b'\'', ..] => self.list(start + 1, tie, spans),
            [b'[', ..] if self.is_header() => self.value(start + 1, tie, spans),
            [b'*', b'*', next, ..] if *next != b'*' => self.value(start + 2, tie, spans),
            _ => {
                let known = spans.len();
                self.value(start, tie, spans);
                match spans[known..].last() {
                    Some(last) if tie == Tie::Setting => self.folded(last.end, spans),
                    None if self.label == Label::Authorization
                        && !rest.trim_end().contains(' ') =>
                    {
                        self.below(end, spans);
                    }
                    None if tie != Tie::Loose => self.fallback(start, spans),
                    _ => {}
                }
            }
        }
    }

    /// Adds the value that starts at a place.
    pub fn value(&self, start: usize, tie: Tie, spans: &mut Spans) {
        match self.label {
            Label::Authorization if tie != Tie::Loose || self.is_quoted() => {
                spans.extend(header::authorization(self.text, start));
            }
            Label::Cookie if header::cookies(self.text, start, spans) => {}
            label => {
                let found = value::at(self.text, start, label, tie);
                let generated = if tie == Tie::Listed && found.is_some() {
                    None
                } else {
                    self.generated(start)
                };
                spans.extend(generated.or(found));
            }
        }
    }

    /// The password with any marks in it that starts at a place.
    fn generated(&self, start: usize) -> Option<Range<usize>> {
        let separator = self.text.get(self.end..start).unwrap_or_default();
        let is_plain = matches!(self.label, Label::Password | Label::Token);
        let place = match separator {
            _ if self.is_header() => return None,
            "=" if is_plain && self.is_constant() => Place::Variable,
            " " | "=" if is_plain && self.is_option() => Place::Variable,
            "=" | ": " | " = " if is_plain => Place::Setting,
            _ => Place::Anywhere,
        };
        let found = generated::at(self.text, start, place)?;
        // A doubtful label is as often a cache's key, whose marks part words that are not random.
        (is_plain || self.is_constant()).then_some(found)
    }

    /// Each string of `["…", "…"]`.
    fn list(&self, start: usize, tie: Tie, spans: &mut Spans) {
        let items = line::after(self.text, start).split(']').next().unwrap_or_default();
        self.value(start, tie, spans);
        for (comma, _) in items.match_indices(',').filter(|(at, _)| items[..*at].ends_with(QUOTES))
        {
            self.value(line::skip(self.text, start + comma + 1, " "), tie, spans);
        }
    }

    /// The string in an expression such as `Some("…")` or `process.env.SECRET ?? "…"`.
    fn fallback(&self, start: usize, spans: &mut Spans) {
        let code = line::after(self.text, start).trim_end_matches([')', ';', ',', ' ']);
        let Some(mark) = code.chars().next_back().filter(|mark| QUOTES.contains(mark)) else {
            return;
        };
        let Some((before, _)) = code[..code.len() - 1].rsplit_once(mark) else { return };
        let is_wrapped = before.ends_with('(') && !before.contains([' ', ',']);
        if is_wrapped || ["|| ", "?? ", " or ", "\", ", "', "].iter().any(|or| before.ends_with(or))
        {
            self.value(start + before.len(), Tie::Loose, spans);
        }
    }

    pub fn is_quoted(&self) -> bool {
        self.text[self.end..].starts_with(['"', '\''])
    }

    pub fn is_header(&self) -> bool {
        matches!(self.label, Label::Authorization | Label::Cookie)
    }

    /// Whether the name is in capitals, as a variable of the environment is.
    pub fn is_constant(&self) -> bool {
        !self
            .name
            .bytes()
            .rev()
            .take_while(|&byte| byte != b'-')
            .any(|byte| byte.is_ascii_lowercase())
    }
}

/// The length of what YAML and XML put in front of a value: a tag, an anchor or `<![CDATA[`.
fn wrapping(rest: &str) -> usize {
    let is_anchor = |word: &str| {
        word.strip_prefix('&')
            .is_some_and(|name| name.chars().all(char::is_alphabetic) && name != "mut")
    };
    if rest.starts_with("<![CDATA[") {
        return "<![CDATA[".len();
    }
    if !rest.starts_with(['!', '&']) {
        return 0;
    }
    match rest.split_once(' ') {
        Some((word, value)) if word == "!!str" || is_anchor(word) && !value.contains(' ') => {
            word.len() + 1
        }
        _ => 0,
    }
}
