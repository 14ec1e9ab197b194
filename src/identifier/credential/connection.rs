//! The credentials in URLs and in connection strings that have no scheme.

use std::ops::Range;

use super::shape::{is_key, looks_random};
use super::value::{self, QUOTES};
use super::words::{Words, words};
use super::{Spans, line};
use crate::identifier::opaque::is_random;

/// Query parameters that carry a credential, besides those with a label's name.
const PARAMETERS: Words = Words::new("auth code jwt key pass session sig signature");

/// Hosts whose URLs end in the credential itself.
const WEBHOOKS: [&str; 5] = [
    "api.telegram.org/bot",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "hooks.slack.com/",
    "hooks.zapier.com/",
];

/// Adds the credentials of the URL whose `://` is at a place, and returns where its host starts.
pub(super) fn url(text: &str, colon: usize, spans: &mut Spans) -> usize {
    if !text[colon..].starts_with("://") {
        return colon;
    }
    let (start, rest) = (colon + 3, &text[colon + 3..]);
    let ends = |&(at, c): &(usize, char)| match c {
        ':' => rest[at..].starts_with("://"),
        '"' | '\'' | '`' => rest[at + 1..].starts_with([',', ':', '}', '>']),
        _ => c.is_whitespace(),
    };
    let url = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
    let is_web = ["http", "https", "ws", "wss"].iter().any(|web| text[..colon].ends_with(web));
    let host = user_length(url, is_web).map_or(0, |length| {
        let secret = secret_of_user(&url[..length]);
        spans.extend(secret.map(|span| start + span.start..start + span.end));
        length + 1
    });
    let place = url[host..].split(['"', '\'', '`', '<', '>', ')', '\\']).next().unwrap_or_default();
    let hooked = WEBHOOKS.iter().any(|hook| place.starts_with(hook));
    let mut offset = start + host;
    for part in place.split(['/', '?', '&', '#', ';']) {
        let (name, whole) = part.split_once('=').unwrap_or(("", part));
        let value = whole.trim_end_matches([',', '.', ']', '*']);
        let is_named = || PARAMETERS.has(name.rsplit(['_', '-']).next().unwrap_or(name));
        let is_secret = match name {
            "" => hooked && value.len() >= 20,
            _ => {
                value.len() >= 32 && is_random(value)
                    || value.len() >= 8 && !value::is_plain_word(value) && is_named()
            }
        };
        if is_secret && !value::is_stand_in(value) || is_key(value) {
            let start = offset + part.len() - whole.len();
            spans.push(start..start + value.len());
        }
        offset += part.len() + 1;
    }
    start + host
}

/// How much of a URL precedes the `@` before its host. A password may hold any character, `@` too.
fn user_length(url: &str, is_web: bool) -> Option<usize> {
    let first = url.find('@')?;
    let authority = &url[..url.find(['/', '?', '#']).unwrap_or(url.len())];
    let (user, password) = url[..first].split_once(':').unwrap_or((&url[..first], ""));
    if first > authority.len() || url[..first].contains(';') {
        // What follows the colon is then a port, unless it cannot be one.
        let port = password.split(['/', '?', '#', ';', ',']).next()?;
        let is_number = (1..=5).contains(&port.len()) && port.bytes().all(|b| b.is_ascii_digit());
        let is_port = is_number && (is_web || password.contains('=')) || is_slot(port);
        if user.contains(['/', '?', '#', '[', ';']) || is_port {
            return None;
        }
    }
    // A later `@` is the password's end too, if no query or list has started since.
    let rest = &url[first..];
    let query = rest.find('=').filter(|&at| rest[..at].contains(['?', ';']));
    let path = rest.find('/').filter(|_| is_web);
    let end = query.into_iter().chain(path).min().unwrap_or(rest.len());
    Some(first + rest[..end].rfind('@')?)
}

fn is_slot(port: &str) -> bool {
    !port.is_empty() && port.starts_with(['$', '{', '<', '%']) && value::is_stand_in(port)
}

/// The password in `user:password`, or the user if that is a token.
fn secret_of_user(user: &str) -> Option<Range<usize>> {
    let (name, password) = user.split_once(':').unwrap_or((user, ""));
    if password.is_empty() || password == "x-oauth-basic" {
        return (name.len() >= 16 && looks_random(name)).then_some(0..name.len());
    }
    (!value::is_stand_in(password)).then_some(name.len() + 1..user.len())
}

/// The passwords in `user:password@tcp(host)/db`, `user:password@host:5432` and `user/password@host`.
pub(super) fn without_scheme(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| {
        // Nearly every `@` starts a word, as a decorator or a package's scope does.
        text[..at].bytes().next_back().filter(|byte| !b" \t\n\"'`".contains(byte))?;
        let lead = line::before(text, at);
        let word = lead.rsplit(char::is_whitespace).next().filter(|word| !word.contains("://"))?;
        let is_oracle = word.contains("jdbc:oracle:") || lead.contains("sqlplus ");
        let password = if is_oracle { word.split_once('/')?.1 } else { after_user(word)? };
        let fits = is_oracle || leads_to_host(password, line::after(text, at + 1));
        (fits && !value::is_stand_in(password)).then(|| at - password.len()..at)
    })
}

/// What follows `user:`, which may come after a setting's name or `grep`'s file and line.
fn after_user(word: &str) -> Option<&str> {
    let users = word.match_indices(':').filter_map(|(at, _)| {
        let before = word[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let user = &word[before.len()..at];
        let is_user = user.starts_with(char::is_alphabetic)
            && !words!("cc email from mailto to").has(user)
            && !before.ends_with(['.', '/'])
            && !word[at + 1..].starts_with(QUOTES);
        is_user.then(|| (before.ends_with(['=', '"', '\'', '`']), &word[at + 1..]))
    });
    let assigned = users.clone().find(|(is_assigned, _)| *is_assigned);
    assigned.or_else(|| users.clone().next()).map(|(_, password)| password)
}

fn leads_to_host(password: &str, rest: &str) -> bool {
    if ["tcp(", "unix(", "cloudsql("].iter().any(|network| rest.starts_with(network)) {
        return true;
    }
    let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._-(".contains(c));
    let host = &rest[..rest.len() - after.len()];
    let port = after.strip_prefix(':').unwrap_or_default();
    let after_port = port.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_port = (2..=5).contains(&(port.len() - after_port.len()))
        && !after_port.starts_with(char::is_alphanumeric);
    // `npm:react@18.2.0`, `uses:actions/cache@v4` and `mailto:ann@example.com` name no server.
    let is_named = host.contains(char::is_alphabetic)
        && !host.trim_start_matches('v').starts_with(char::is_numeric);
    let is_server = has_port
        || is_named
            && (after.starts_with('/')
                || looks_random(password)
                || host.contains('.') && value::is_capitalised_password(password))
        || host.is_empty() && after.starts_with('/');
    let is_chosen = password.contains(|c: char| c.is_numeric() || "!#$%^&*".contains(c));
    is_server
        && !password.contains(['"', '\''])
        && (is_chosen && (has_port || !password.contains('/'))
            || has_port && after_port.starts_with('/'))
}
