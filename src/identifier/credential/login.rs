//! A user's name and a password that are given together, as in `auth=("ann", "…")`.

use std::ops::Range;

use super::shape::looks_random;
use super::value::{self, QUOTES};
use super::{extent, generated, label, line};

/// The password in the pair that follows a name such as `auth`, which ends at a place.
pub(super) fn password(text: &str, name: &str, end: usize) -> Option<Range<usize>> {
    if !label::is_login(name) {
        return None;
    }
    let start = line::skip(text, end, "\"' :=>");
    let found = in_brackets(text, start, name).or_else(|| after_user(text, start, name))?;
    (!value::is_stand_in(&text[found.clone()])).then_some(found)
}

pub(super) fn is_password(word: &str) -> bool {
    value::is_typed_password(word) || looks_random(word) || generated::is_jumble(word)
}

/// `("ann", "…")`, `[user, '…']` or `("ann", Some("…"))`.
fn in_brackets(text: &str, start: usize, name: &str) -> Option<Range<usize>> {
    let near = line::lines_after(text, start);
    let (user, rest) = near.strip_prefix(['(', '['])?.split_once(',')?;
    let rest = rest.trim_start();
    let rest = rest.strip_prefix("Some(").unwrap_or(rest);
    let Some(mark) = rest.chars().next().filter(|mark| QUOTES.contains(mark)) else {
        // Only YAML leaves its strings bare.
        let password = rest.split_once(']')?.0;
        let start = start + near.len() - rest.len();
        let fits =
            near.starts_with('[') && !password.contains([' ', '\n']) && is_password(password);
        return fits.then_some(start..start + password.len());
    };
    let password = extent::quoted(&rest[1..], mark);
    let after = rest.get(password.len() + 2..)?.trim_start_matches([',', ' ', '\n', '\r', '\t']);
    let is_pair = !user.contains([')', ']', '{']) && after.starts_with([')', ']', '.']);
    // Other such lists hold roles or schemes, so a plain word needs a name that rules those out.
    let name = name.to_ascii_lowercase();
    let is_certain = near.starts_with('(') && (name == "auth" || name.contains("basic"));
    let start = start + near.len() - rest.len() + 1;
    (is_pair && (is_certain || is_password(password))).then_some(start..start + password.len())
}

/// `ann:…`, or the two items of a tool's argument, which stand on a line each.
fn after_user(text: &str, start: usize, name: &str) -> Option<Range<usize>> {
    let near = line::lines_after(text, start);
    let rest = near.trim_start_matches(|c: char| c.is_alphanumeric() || "._-@".contains(c));
    let has_user = rest.len() < near.len() && text[..start].ends_with([' ', '=', '"', '\'']);
    let marks: &[char] = if name.ends_with("_AUTH") { &[':', '/'] } else { &[':', '\n'] };
    let password = extent::bare(rest.strip_prefix(marks)?);
    let fits = if rest.starts_with('\n') {
        let ends_line = line::after(rest, 1 + password.len()).is_empty();
        text[..start].ends_with(": ") && ends_line && is_password(password)
    } else {
        name.starts_with("--") && !password.starts_with('/') || is_password(password)
    };
    let start = start + near.len() - rest.len() + 1;
    let is_auth = name.to_ascii_lowercase().ends_with("auth");
    (is_auth && has_user && fits).then_some(start..start + password.len())
}
