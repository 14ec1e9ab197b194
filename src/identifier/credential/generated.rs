//! Passwords that may hold any mark, and so look in part like code, a template or a list.

use std::ops::Range;

use super::line;
use super::value::QUOTES;
use super::words::words;
use crate::identifier::chance::{self, surprises};

const LENGTHS: std::ops::RangeInclusive<usize> = 6..=128;
const OPENERS: [char; 4] = ['(', '[', '{', '<'];
const CLOSERS: [char; 4] = [')', ']', '}', '>'];

/// What the text before a value says of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// `NAME=`, as in a file of variables.
    Variable,
    /// `name: ` or `name=`, which settings and code both have.
    Setting,
    Anywhere,
}

/// The password that starts at a place after a label, if its marks show that it is nothing else.
pub(super) fn at(text: &str, start: usize, place: Place) -> Option<Range<usize>> {
    let near = line::after(text, start);
    let word = near.split(char::is_whitespace).next()?;
    if word.len() < *LENGTHS.start()
        || !word.is_ascii()
        || !word.contains(is_mark)
        || is_macro_or_pattern(word)
    {
        return None;
    }
    if word.starts_with(QUOTES) {
        let (mark, inside) = word.split_at(1);
        if let Some(value) = before_quote(inside, mark) {
            return is_jumble(value).then(|| start + 1..start + 1 + value.len());
        }
        // The string goes on, after a blank or on the next line.
        if near[word.len()..].contains(mark) || inside.chars().all(char::is_alphanumeric) {
            return None;
        }
    }
    let value = unenclosed(word, line::before(text, start));
    let rest = &near[value.len()..];
    let is_alone = rest.is_empty() || rest.starts_with([' ', '\t', '"', '\'']);
    let is_bracketed = || {
        let opens_well = match place {
            Place::Variable => !value.starts_with(OPENERS) && !value.starts_with(['$', '%', '#']),
            Place::Setting => value.starts_with(char::is_alphanumeric),
            Place::Anywhere => false,
        };
        opens_well && value.contains(OPENERS)
    };
    let fits = is_jumble(value)
        || is_bracketed() && (!is_expression(value, rest) || is_alone && is_chosen(value, place));
    (fits && LENGTHS.contains(&value.len())).then_some(start..start + value.len())
}

/// `Token![<]` and `(?:[^"]+)` are code whose marks need not pair up.
fn is_macro_or_pattern(word: &str) -> bool {
    if !word.contains(['!', '?', '^']) {
        return false;
    }
    let name = word.split_once("![").and_then(|(start, _)| start.rsplit(OPENERS).next());
    name.is_some_and(|name| name.len() >= 3 && chance::is_word(name))
        || word.contains("(?:")
        || word.starts_with("/^")
}

/// What precedes the quote that closes a string. One that more of the word follows does not.
fn before_quote<'a>(word: &'a str, mark: &str) -> Option<&'a str> {
    let closes = |&at: &usize| {
        let rest = word[at + 1..].trim_start_matches([',', ';', ')', '}', ']', '/', '>', '.', '*']);
        let is_parted = rest.len() < word.len() - at - 1;
        rest.is_empty() || is_parted && (rest.starts_with(QUOTES) || rest.starts_with(['{', '<']))
    };
    word.match_indices(mark).map(|(at, _)| at).find(closes).map(|at| &word[..at])
}

/// The word without what closes the things that `lead` opened, and without a list's later pairs.
fn unenclosed<'a>(word: &'a str, lead: &str) -> &'a str {
    let is_open =
        |mark: &&str| lead.bytes().filter(|&byte| mark.as_bytes() == [byte]).count() % 2 == 1;
    let open = ["\"", "'", "`"].into_iter().filter(is_open);
    let word = open.fold(word, |word, mark| before_quote(word, mark).unwrap_or(word));
    let ends_value = |&at: &usize| {
        let rest = word[at + 1..].trim_start_matches(['"', '/']);
        let name = rest.split(['=', '>', '"', ':']).next().unwrap_or(rest);
        let is_name = name.len() >= 3 && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name && surprises(name) * 4 <= name.len() || words!("db id pwd uid").has(name)
    };
    let marks = word.match_indices(['&', ';', ',', '<']).map(|(at, _)| at);
    let marks = marks.filter(|&at| !word[at..].starts_with('<') || word[at..].starts_with("</"));
    let end = marks.filter(|&at| word[at..].contains(['=', '>', ':'])).find(ends_value);
    let is_open =
        |opener: char, closer: char| lead.matches(opener).count() > lead.matches(closer).count();
    let closes = |c: char| match CLOSERS.iter().position(|&closer| closer == c) {
        Some(kind) => is_open(OPENERS[kind], c),
        None => ",;.".contains(c) || c == '*' && lead.contains("**"),
    };
    word[..end.unwrap_or(word.len())].trim_end_matches(closes)
}

/// Whether a character is a mark that names and paths do not have.
fn is_mark(c: char) -> bool {
    c.is_ascii_punctuation() && !matches!(c, '-' | '_' | '.' | '/' | ':')
}

/// Whether letters of both cases, digits and marks follow each other as only a generator has them.
pub(super) fn is_jumble(value: &str) -> bool {
    if !(8..=*LENGTHS.end()).contains(&value.len())
        || !value.bytes().all(|byte| byte.is_ascii_graphic())
        || !value.contains(is_mark)
        || value.contains("://")
    {
        return false;
    }
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let characters = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    let count = surprises(value);
    // Short names make short code look random: `kv[1][0]`, `${PG_PW}`.
    let may_be_code = is_expression(value, "") && (!has_both_cases || count < 7);
    let marks = value.chars().filter(|&c| is_mark(c));
    let marks = marks.fold(0u128, |distinct, mark| distinct | 1 << u32::from(mark)).count_ones();
    let is_odd = count >= 3 && (count * 2 >= characters || marks >= 4 && count * 4 >= characters);
    (is_odd || marks >= 6 && characters >= 4) && !may_be_code
}

/// Whether a backslash in a value is one of a generator's marks, and parts no lines.
pub(super) fn holds_backslash(value: &str) -> bool {
    let Some((_, rest)) = value.rsplit_once('\\') else { return false };
    let next_line = rest.get(1..).unwrap_or_default();
    let name = next_line.split(['=', ':']).next().unwrap_or_default();
    let is_name = name.chars().all(|c| c.is_ascii_uppercase() || c == '_') || surprises(name) == 0;
    is_jumble(value)
        && !(is_name && name.len() < next_line.len())
        && !next_line.is_empty()
        && value.starts_with(|c| c != '\\')
}

/// Whether a value that is also well-formed code is rather a password, as `Summer(2024)` is.
fn is_chosen(value: &str, place: Place) -> bool {
    let is_plainly_code = value.contains(QUOTES)
        || value.contains(['.', '$', ':'])
        || value.contains("()")
        || value.ends_with(OPENERS) && surprises(value) * 2 < value.len();
    let number = chance::runs(value).any(|run| run.len() >= 2 && run[0].is_ascii_digit());
    let is_capitalised = value.starts_with(char::is_uppercase) && !value.ends_with('>');
    !is_plainly_code
        && (place == Place::Variable || number && is_capitalised || value.ends_with(OPENERS))
}

/// Whether brackets and marks stand as they do in code or a template. `rest` follows on its line.
fn is_expression(value: &str, rest: &str) -> bool {
    let mut open = Vec::new();
    let mut quote = None;
    for (at, c) in value.char_indices() {
        let (before, after) = (&value[..at], &value[at + c.len_utf8()..]);
        let is_in_word = before.ends_with(char::is_alphanumeric);
        match c {
            _ if quote.is_some() => quote = quote.filter(|&mark| mark != c),
            '"' | '\'' | '`' if is_in_word && after.starts_with(char::is_alphanumeric) => {
                // Python's `b"…"` and `f"…"`.
                if before[..at - 1].ends_with(char::is_alphanumeric) {
                    return false;
                }
                quote = Some(c);
            }
            '"' | '\'' | '`' if !before.ends_with('<') => quote = Some(c),
            '>' if before.ends_with(['-', '=']) => {}
            '(' | '[' | '{' | '<' => open.push(c),
            ')' | ']' | '}' | '>' => {
                let opener = CLOSERS.iter().position(|&closer| closer == c).map(|at| OPENERS[at]);
                let is_trailing = open.is_empty() && !after.contains(char::is_alphanumeric);
                let is_type = before.ends_with('[') || before.contains("map[");
                let runs_on = after.starts_with(char::is_alphanumeric) && !is_type;
                if runs_on && !before.contains('$') || open.pop() != opener && !is_trailing {
                    return false;
                }
            }
            '#' | '^' | '~' | '@' | '\\' | '%' if !before.is_empty() && !after.is_empty() => {
                return false;
            }
            _ => {}
        }
    }
    let goes_on = !rest.trim().is_empty() || value.ends_with(OPENERS);
    open.is_empty() && quote.is_none() || goes_on
}
