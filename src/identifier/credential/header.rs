//! The two HTTP headers whose values have parts: `Authorization` and cookies.

use std::ops::Range;

use super::shape::looks_random;
use super::value::{self, QUOTES};
use super::words::Words;
use super::{Spans, extent, line};

/// After one of these, even a plain word is the credential.
const SCHEMES: Words = Words::new("apikey api-key basic bearer bot key negotiate ntlm oauth token");

/// What `Set-Cookie` says about a cookie.
const ATTRIBUTES: Words = Words::new("domain expires max-age path priority samesite");

/// All that follows the scheme, whichever that is, or the whole value if it has none.
pub(super) fn authorization(text: &str, start: usize) -> Option<Range<usize>> {
    let start = line::skip(text, start, "\"'`");
    let first = extent::bare(line::after(text, start));
    let next = line::skip(text, start + first.len(), " \t\"'");
    let second = extent::bare(line::after(text, next));
    let is_scheme = text[start + first.len()..].starts_with([' ', '\t'])
        && first.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && !looks_random(first);
    let (start, word) = if is_scheme { (next, second) } else { (start, first) };
    let is_parameter = word.contains('=')
        && (word.trim_end_matches('=').contains('=')
            || text[start + word.len()..].starts_with('"'))
        && !looks_random(word.split('=').next()?);
    if is_scheme && is_parameter {
        let rest = &text[start..line::end(text, start)];
        // The parameters end where the string that holds the header does.
        let mut inside = false;
        let ends = |&(at, quote): &(usize, &str)| {
            let was_inside = inside;
            inside = quote == "\"" && !was_inside && rest[..at].ends_with('=');
            !was_inside && !inside
        };
        let end = rest.match_indices(QUOTES).find(ends).map_or(rest.len(), |(at, _)| at);
        return Some(start..start + end);
    }
    let is_code = word.contains(['(', '[', '{', '<']) || word.contains('.') && !looks_random(word);
    let fits = match is_scheme && SCHEMES.has(first) {
        true => word.len() >= 4 && !value::is_sentence_word(word),
        false => looks_random(word) || word.len() >= 6 && word.contains(char::is_numeric),
    };
    (fits && !is_code && !value::is_stand_in(word))
        .then(|| start..start + extent::bare(&text[start..]).len())
}

/// Adds the value of each cookie in a list, and says whether there is a list.
pub(super) fn cookies(text: &str, start: usize, spans: &mut Spans) -> bool {
    let (mut at, known) = (line::skip(text, start, "\"'`"), spans.len());
    loop {
        let near = line::after(text, at);
        let in_name = |c: char| c.is_ascii_alphanumeric() || "_-.$%[]:".contains(c);
        let name = &near[..near.find(|c| !in_name(c)).unwrap_or(near.len())];
        at += name.len();
        if !name.is_empty() && text[at..].starts_with('=') {
            let rest = &text[at + 1..];
            let inner =
                rest.strip_prefix('"').filter(|rest| rest.starts_with(char::is_alphanumeric));
            let value = inner.map_or_else(|| cookie(rest), |inner| extent::quoted(inner, '"'));
            let quotes = usize::from(inner.is_some());
            let start = at + 1 + quotes;
            at = text.ceil_char_boundary(start + value.len() + quotes);
            if !ATTRIBUTES.has(name) && !value::is_stand_in(value) {
                spans.push(start..start + value.len());
            }
            // A date has blanks in it, and so may a careless value.
            let more = line::after(text, at).split_once(';').map_or("", |(more, _)| more);
            at += if more.len() < 32 && !more.contains(QUOTES) { more.len() } else { 0 };
        }
        if !text[at..].starts_with(';')
            || at > spans[known..].last().map_or(start, |last| last.end) + 1024
        {
            return spans.len() > known;
        }
        at = line::skip(text, at + 1, " ");
    }
}

/// Adds the random strings of a table or list of cookies, as `{"sid": "…"}` or a browser's export.
pub(super) fn cookie_jar(text: &str, start: usize, spans: &mut Spans) {
    let (mut depth, mut at) = (0, start);
    for piece in text[start..].split_inclusive(['"', '\'', '{', '}', '[', ']']) {
        let string =
            piece.strip_suffix(['"', '\'']).filter(|string| !string.contains(char::is_whitespace));
        spans.extend(
            string.filter(|string| looks_random(string)).map(|string| at..at + string.len()),
        );
        at += piece.len();
        depth += i64::from(piece.ends_with(['{', '['])) - i64::from(piece.ends_with(['}', ']']));
        // Stop at the next mention of cookies, which gets its own pass, so nothing is read twice.
        if depth <= 0
            || ["ookie", "OOKIE"].iter().any(|jar| piece.contains(jar))
                && !text[at..].starts_with([',', '}'])
        {
            return;
        }
    }
}

/// Adds the value in a line of `curl`'s cookie file, given a place in its path, and returns its end.
pub(super) fn cookie_file(text: &str, path: usize, spans: &mut Spans) -> usize {
    let end = line::end(text, path);
    let value = text[path..end].splitn(5, '\t').nth(4).filter(|value| !value.contains('\t'));
    spans.extend(value.map(|value| end - value.len()..end));
    end
}

/// A cookie's value, which may be JSON.
fn cookie(text: &str) -> &str {
    let is_json = text.starts_with("{\"");
    let ends = |c: char| c == ';' || c.is_whitespace() || !is_json && QUOTES.contains(&c);
    &text[..text.find(ends).unwrap_or(text.len())]
}
