//! Just enough of JavaScript's grammar to find a script's strings and decode them.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name, keyword or number.
    Word(&'a str),
    /// A string or template, decoded. A template's `${…}` stays as it is written.
    Text(Cow<'a, str>),
    Mark(char),
}

/// The tokens of a script with their places in it. Comments and regular expressions are skipped.
pub(super) fn tokens(source: &str) -> (Vec<Token<'_>>, Vec<Range<usize>>) {
    let (mut tokens, mut places, mut rest) = (Vec::new(), Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let until = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let (token, length) = match first {
            '/' if rest.starts_with("//") => (None, until("\n")),
            '/' if rest.starts_with("/*") => (None, until("*/")),
            '/' if expects_value(tokens.last()) => (None, regex_length(rest)),
            '"' | '\'' | '`' => {
                let (inside, length) = quoted(rest, first);
                let raw = tokens.ends_with(&[Token::Word("String"), Token::Mark('.'), RAW]);
                if raw {
                    tokens.truncate(tokens.len() - 3);
                    places.truncate(tokens.len());
                }
                (Some(Token::Text(if raw { inside.into() } else { unescape(inside) })), length)
            }
            _ if is_word(first) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                (Some(Token::Word(&rest[..length])), length)
            }
            _ => (Some(Token::Mark(first)), first.len_utf8()),
        };
        if let Some(token) = token {
            let start = source.len() - rest.len();
            tokens.push(token);
            places.push(start..start + length);
        }
        rest = rest[length..].trim_start();
    }
    (tokens, places)
}

const RAW: Token<'static> = Token::Word("raw");

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// Whether a `/` after this token opens a regular expression, rather than dividing.
fn expects_value(last: Option<&Token<'_>>) -> bool {
    match last {
        Some(Token::Mark(mark)) => !matches!(mark, ')' | ']' | '}'),
        Some(Token::Word(word)) => *word == "return",
        Some(Token::Text(_)) => false,
        None => true,
    }
}

fn regex_length(text: &str) -> usize {
    let (mut chars, mut in_class) = (text.char_indices().skip(1), false);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '[' | ']' => in_class = c == '[',
            '/' if !in_class => return at + 1,
            '\n' => return at,
            _ => {}
        }
    }
    text.len()
}

/// What is inside the string that a text starts with, and the string's length with its quotes.
fn quoted(text: &str, quote: char) -> (&str, usize) {
    let (mut chars, mut depth) = (text.char_indices().skip(1).peekable(), 0_usize);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '$' if quote == '`' && chars.next_if(|&(_, c)| c == '{').is_some() => depth += 1,
            '{' if depth > 0 => depth += 1,
            '}' if depth > 0 => depth -= 1,
            _ if c == quote && depth == 0 => return (&text[1..at], at + 1),
            _ => {}
        }
    }
    (&text[1..], text.len())
}

/// Resolves the escapes of JavaScript and so of JSON. It does not mind a text that was cut.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut chars = escape.chars();
        let letter = chars.next();
        let (decoded, after) = match letter {
            Some('n') => (Some('\n'), chars.as_str()),
            Some('r') => (Some('\r'), chars.as_str()),
            Some('t') => (Some('\t'), chars.as_str()),
            Some('b' | 'f' | 'v' | '0') => (Some(' '), chars.as_str()),
            Some('\n') => (None, chars.as_str()),
            _ => code_point(escape).map_or((letter, chars.as_str()), |(c, rest)| (Some(c), rest)),
        };
        plain.extend(decoded);
        rest = after;
    }
    (plain + rest).into()
}

/// The character that `xHH`, `uHHHH` or `u{H…}` stands for, and what follows it.
fn code_point(escape: &str) -> Option<(char, &str)> {
    let (code, rest) = if let Some(rest) = escape.strip_prefix("u{") {
        let (code, rest) = hex(rest, rest.bytes().take(7).position(|byte| byte == b'}')?)?;
        (code, rest.strip_prefix('}')?)
    } else if let Some(rest) = escape.strip_prefix('u') {
        hex(rest, 4)?
    } else {
        hex(escape.strip_prefix('x')?, 2)?
    };
    let pair = || {
        let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
        let units = [u16::try_from(code).ok()?, u16::try_from(low).ok()?];
        Some((char::decode_utf16(units).next()?.ok()?, rest))
    };
    let whole = char::from_u32(code).map(|c| (c, rest)).or_else(pair);
    Some(whole.unwrap_or((char::REPLACEMENT_CHARACTER, rest)))
}

fn hex(text: &str, digits: usize) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(digits)?;
    Some((u32::from_str_radix(digits, 16).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn strings(source: &str) -> Vec<String> {
        let text = |token| if let Token::Text(text) = token { Some(text.into()) } else { None };
        tokens(source).0.into_iter().filter_map(text).collect()
    }

    #[test]
    fn quotes_in_comments_and_regular_expressions_open_no_string() {
        assert_eq!(strings("// it's\nx.split(/['/]/, 'a') /* \" */ / 2 + \"b\""), ["a", "b"]);
    }

    #[test]
    fn a_template_may_hold_another() {
        assert_eq!(strings("`a ${f(`b`, {})} c`; 'd'"), ["a ${f(`b`, {})} c", "d"]);
    }

    #[test]
    fn a_raw_template_keeps_its_backslashes() {
        assert_eq!(strings(r"String.raw`C:\new`"), [r"C:\new"]);
    }

    #[test]
    fn every_kind_of_escape_is_resolved() {
        let escaped = r"a\nb\x41\u00e9\u{1F600}\ud83d\ude00\ud83d\'\\n\u12";
        assert_eq!(unescape(escaped), "a\nbAé😀😀\u{fffd}'\\nu12");
    }

    proptest! {
        #[test]
        fn any_text_splits_into_tokens(source in r#"([\\/'"`${}\[\]*\nux0é ]|String\.raw){0,24}"#) {
            let (tokens, places) = tokens(&source);
            prop_assert_eq!(tokens.len(), places.len());
            prop_assert!(places.into_iter().all(|place| source.get(place).is_some()));
        }
    }
}
