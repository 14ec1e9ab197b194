//! URLs, and git's `user@host:path` form of them.

use super::word::{Kinds, Shape, Word};

/// The URL whose part after the colon starts with the word.
pub(super) fn around(word: Word<'_>, shape: Shape) -> Option<Word<'_>> {
    if !shape.has(Kinds::SLASH) {
        return None;
    }
    let near = word.line_before(80).strip_suffix(':')?;
    let lead = if word.get().starts_with("//") { scheme(near)? } else { git_host(near)? };
    let start = word.start - 1 - lead.len();
    let end = word.start + length(&word.text[word.start..]);
    let link = Word { start, end, ..word }.trim_end(b".,;:!?*_~");
    // A stack trace puts a line and a column after a file's URL.
    let is_file = link.get().starts_with("file:");
    let link = if is_file { without_position(without_position(link)) } else { link };
    (link.end > word.start + 2).then_some(link)
}

/// The URL, going on at least from that place.
pub(super) fn through(link: Word<'_>, place: usize) -> Word<'_> {
    let end = place + length(&link.text[place..]);
    Word { end: end.max(link.end), ..link }.trim_end(b".,;:!?*_~")
}

fn without_position(link: Word<'_>) -> Word<'_> {
    let digits_gone = link.get().trim_end_matches(|c: char| c.is_ascii_digit());
    digits_gone.strip_suffix(':').map_or(link, |rest| link.part(0..rest.len()))
}

/// Whether the URL names one thing: it is not elided, a glob or a template. `text` is its masked
/// spelling.
pub(super) fn is_whole(link: Word<'_>, text: &str) -> bool {
    let after = link.after();
    let open_ended =
        text.ends_with(['/', '=', '-', '$', '@']) || after.starts_with([':', '.', '_']);
    let placeholder = after.trim_start_matches([':', '.', '_']);
    let template = placeholder.starts_with(['{', '<']) && !placeholder.starts_with("</")
        || placeholder.starts_with('*') && !placeholder.starts_with("**");
    let compares = text.contains("/compare/");
    let elided = link.is_cut() || text.contains("...") && !compares;
    !(elided || open_ended && template || text.contains(['*', '$']) || text.contains("%s"))
}

fn scheme(before: &str) -> Option<&str> {
    let in_scheme = |c: char| c.is_ascii_alphanumeric() || c == '+';
    let rest = before.trim_end_matches(in_scheme);
    let escape = usize::from(rest.ends_with('\\') && rest.len() < before.len());
    let scheme =
        before[rest.len() + escape..].trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    (2..=20).contains(&scheme.len()).then_some(scheme)
}

fn git_host(before: &str) -> Option<&str> {
    let host = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-');
    Some(&before[host.strip_suffix("git@")?.len()..])
}

/// A URL ends at white space, a quote, prose in another script, or a bracket that it did not open.
fn length(text: &str) -> usize {
    let (mut depth, mut last) = (0usize, ' ');
    for (at, c) in text.char_indices() {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            ')' | ']' | '"' | '\'' | '`' | '<' | '>' | '{' | '}' | '|' | '\\' | '^' => return at,
            ',' | ';' if starts_with_scheme(&text[at + 1..]) => return at,
            '*' if text[at..].starts_with("**") => return at,
            c if c.is_ascii_graphic() => {}
            c if c.is_alphanumeric() && (c.len_utf8() == 2 || last == '/' || !last.is_ascii()) => {}
            _ => return at,
        }
        last = c;
    }
    text.len()
}

fn starts_with_scheme(text: &str) -> bool {
    let scheme = text.bytes().take(20).take_while(|&b| b.is_ascii_alphanumeric() || b == b'+');
    text[scheme.count()..].starts_with("://")
}

#[cfg(test)]
mod tests {
    use crate::identifier::Class;
    use crate::identifier::table::{no, yes};

    #[test]
    fn urls_lose_their_decoration() {
        let page = "https://example.com/a/b?x=1&y=2#top";
        yes(
            Class::Url,
            &[
                (&format!("See {page}."), page),
                (&format!("[the page]({page}), then"), page),
                (&format!("**<{page}>**"), page),
                (&format!("请看{page}。然后"), page),
                (&format!(r#"\"{page}\"\n"#), page),
                ("HTTPS://EXAMPLE.COM/A", "HTTPS://EXAMPLE.COM/A"),
                (
                    "(https://example.com/wiki/Fold_(geology))",
                    "https://example.com/wiki/Fold_(geology)",
                ),
                ("at file:///srv/a.mjs:1:789", "file:///srv/a.mjs"),
                ("to s3://bucket/key.csv,", "s3://bucket/key.csv"),
                ("http://127.0.0.1:8080/up", "http://127.0.0.1:8080/up"),
                ("clone git@example.com:org/repo.git", "git@example.com:org/repo.git"),
                (
                    "https://example.com/jobs/9c41d7e2-5b0a-4f3c-8e17-d2a6b94c07f5",
                    "https://example.com/jobs/9c41d7e2-5b0a-4f3c-8e17-d2a6b94c07f5",
                ),
            ],
        );
    }

    #[test]
    fn templates_and_elided_urls_are_not_identifiers() {
        no(&[
            "https://",
            "http://...",
            "https://example.com/a/…",
            "https://example.com/.../b",
            "https://example.com/users/{id}",
            "https://example.com/${path}",
            "http://localhost:${port}",
            "https://<host>/a",
            "https://*.example.com",
            "case x: // a comment",
        ]);
    }
}
