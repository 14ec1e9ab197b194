//! The words of a shell command, as places in a text that may be anything else as well.

use std::ops::Range;

use super::value::QUOTES;

/// How far a command is read, in bytes.
const REACH: usize = 2048;

/// A word of a command.
#[derive(Clone, Copy, Debug)]
pub(super) struct Argument<'a> {
    pub text: &'a str,
    start: usize,
}

impl<'a> Argument<'a> {
    pub fn at(text: &'a str, span: Range<usize>) -> Self {
        Self { start: span.start, text: &text[span] }
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The word without that many bytes at its start.
    pub fn skip(self, bytes: usize) -> Self {
        Self { text: &self.text[bytes..], start: self.start + bytes }
    }

    /// What follows the first such mark.
    pub fn after(self, mark: char) -> Option<Self> {
        self.text.find(mark).map(|at| self.skip(at + mark.len_utf8()))
    }

    pub fn is_quoted(self) -> bool {
        self.text.starts_with(['"', '\''])
    }

    pub fn is_option(self) -> bool {
        self.text.starts_with('-')
    }

    pub fn unquoted(self) -> Self {
        let inside = |mark| self.text.strip_prefix(mark)?.strip_suffix(mark);
        match inside('"').or_else(|| inside('\'')) {
            Some(text) => Self { text, start: self.start + 1 },
            None => self,
        }
    }

    pub fn lines(self) -> impl Iterator<Item = Self> {
        let mut start = self.start;
        self.text.split('\n').map(move |text| {
            let line = Self { text: text.trim_end(), start };
            start += text.len() + 1;
            line
        })
    }
}

/// The words up to the end of a command.
pub(super) struct Command<'a> {
    pub arguments: Vec<Argument<'a>>,
    /// Where the mark that ends it stands.
    pub end: usize,
    /// Whether its output goes to the next command.
    pub is_piped: bool,
}

impl<'a> Command<'a> {
    pub fn at(text: &'a str, start: usize) -> Self {
        let near = &text[..text.floor_char_boundary(start + REACH)];
        let mut arguments = Vec::new();
        let mut end = start;
        loop {
            end = near.len() - without_blanks(&near[end..]).len();
            let length = word_length(&near[end..]);
            if length == 0 {
                let is_piped = text[end..].starts_with('|') && !text[end..].starts_with("||");
                return Self { arguments, end, is_piped };
            }
            arguments.push(Argument::at(text, end..end + length));
            end += length;
            // A quote that the word did not open ends the string that holds the command.
            if near[end..].starts_with(QUOTES) {
                return Self { arguments, end, is_piped: false };
            }
        }
    }

    /// The values of those options, whether they follow a blank, `=` or a short option's letter.
    pub fn values_of(&self, options: &[&str]) -> Vec<Argument<'a>> {
        let value = |(place, argument): (usize, &Argument<'a>)| {
            options.iter().find_map(|option| match argument.text.strip_prefix(option)? {
                "" => self.arguments.get(place + 1).copied(),
                rest if rest.starts_with('=') => argument.after('='),
                _ if option.len() == 2 => Some(argument.skip(2)),
                _ => None,
            })
        };
        self.arguments.iter().enumerate().filter_map(value).collect()
    }
}

/// Where the command that runs up to a place starts, as far as `near`, the text before it, shows.
pub(super) fn start_in(near: &str) -> usize {
    let ends_command = |&(at, mark): &(usize, &str)| match mark {
        "\n" => !near[..at].trim_end().ends_with(['\\', '|']),
        "|" => true,
        _ => near[at + 1..].starts_with(' '),
    };
    near.rmatch_indices(['\n', '|', '&', ';']).find(ends_command).map_or(0, |(at, _)| at + 1)
}

/// The text without the blanks, and the escaped ends of lines, at its start.
fn without_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t']);
        match text.strip_prefix("\\\n").or_else(|| text.strip_prefix("\\\r\n")) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

fn word_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at + c.len_utf8()..];
        match c {
            '"' | '\'' if opens_quote(&text[..at]) => match rest.find(c) {
                Some(length) => at += length + 1,
                None => return at,
            },
            '"' | '\'' | '`' if !rest.starts_with(char::is_alphanumeric) => return at,
            ';' | '&' if rest.is_empty() || rest.starts_with([' ', '\n', '&']) => return at,
            '|' => return at,
            _ if c.is_whitespace() => return at,
            _ => {}
        }
        at += c.len_utf8();
    }
    at
}

/// Whether a quote after this start of a word opens a string, as in `-p'…'` and `--body="…"`.
fn opens_quote(start: &str) -> bool {
    let is_bundle = start.ends_with('u') && start.len() <= 6;
    let is_short_option = start.starts_with('-') && (start.len() == 2 || is_bundle);
    start.is_empty() || is_short_option || start.ends_with(['=', ':', '(', '[', '<', '$'])
}
