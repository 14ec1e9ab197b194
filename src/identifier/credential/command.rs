//! The short options that take a password in well-known programs.

use std::ops::Range;

use super::value::{self, QUOTES};
use super::{Spans, extent, header, line};

/// How an option takes its value.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `-pVALUE` only; after a space comes something else.
    Attached,
    Password,
    /// `user:password`.
    Login,
    Cookies,
}

const OPTIONS: [(&str, Takes, &[&str]); 7] = [
    ("-p", Takes::Attached, &["mysql", "mariadb", "7z "]),
    ("-p", Takes::Password, &["sshpass", " login", "mongo"]),
    ("-P", Takes::Password, &["sqlcmd", "mosquitto_", "zip "]),
    ("-a", Takes::Password, &["redis-cli", "valkey-cli"]),
    ("-u", Takes::Login, &["curl"]),
    ("--user", Takes::Login, &["curl"]),
    ("-b", Takes::Cookies, &["curl"]),
];

/// Adds the password that the option at a place is given, and returns where the search goes on.
pub(super) fn option(text: &str, at: usize, spans: &mut Spans) -> usize {
    let known = spans.len();
    for (option, takes, programs) in OPTIONS {
        if !text[at..].starts_with(option) {
            continue;
        }
        let command = command_before(text, at);
        let after = at + option.len();
        let start = if takes == Takes::Attached { after } else { line::skip(text, after, " =") };
        let is_own = |program: &&str| match command.rsplit_once(program) {
            // The options after `sshpass` has its password are another program's.
            Some((_, between)) => *program != "sshpass" || between.trim().is_empty(),
            None => false,
        };
        if !programs.iter().any(is_own) {
            continue;
        }
        if takes == Takes::Cookies {
            header::cookies(text, start, spans);
            continue;
        }
        let near = line::after(text, start);
        let (start, word) = match near.chars().next().filter(|c| QUOTES.contains(c)) {
            Some(mark) => (start + 1, extent::quoted(&near[1..], mark)),
            None => (start, extent::bare(near)),
        };
        let (skipped, secret) = match word.split_once(':') {
            // Some APIs take the key as the user's name.
            Some((key, "")) if takes == Takes::Login => (0, key),
            Some((user, password)) if takes == Takes::Login => (user.len() + 1, password),
            None if takes == Takes::Login => continue,
            _ => (0, word),
        };
        let is_ports = secret.contains(':') && !secret.contains(char::is_alphabetic);
        if !value::is_stand_in(secret) && !secret.starts_with(['-', ' ']) && !is_ports {
            spans.push(start + skipped..start + skipped + secret.len());
        }
    }
    spans[known..].last().map_or(at, |span| span.end)
}

/// The word in `echo WORD | …` before a place.
pub(super) fn echoed(text: &str, at: usize) -> Option<Range<usize>> {
    let command = command_before(text, at);
    let (echo, _) = command.rsplit_once('|')?;
    let word = echo.rsplit_once("echo ")?.1.trim_start_matches("-n ").trim_start_matches(QUOTES);
    let start = at - command.len() + echo.len() - word.len();
    let word = word.trim_end().trim_end_matches(QUOTES);
    (!value::is_stand_in(word)).then_some(start..start + word.len())
}

/// The command so far, over any lines that end in a backslash.
fn command_before(text: &str, at: usize) -> &str {
    let near = line::lines_before(text, at);
    let ends = |&(at, mark): &(usize, &str)| match mark {
        "\n" => !near[..at].trim_end().ends_with('\\'),
        _ => near[at + 1..].starts_with(' ') && near[..at].ends_with(['&', ' ']) && mark == "&",
    };
    near.rmatch_indices(['\n', '&']).find(ends).map_or(near, |(at, _)| &near[at + 1..])
}
