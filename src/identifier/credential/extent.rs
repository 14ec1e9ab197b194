//! Where a value ends.

/// Up to the closing quote. One that a letter follows was escaped, and is part of the value.
pub(super) fn quoted(text: &str, mark: char) -> &str {
    let ends = |&(at, found): &(usize, &str)| {
        !found.starts_with(mark) || !text[at + 1..].starts_with(char::is_alphanumeric)
    };
    &text[..text.match_indices([mark, '\n', '\r']).find(ends).map_or(text.len(), |(at, _)| at)]
}

/// Up to a blank, the end of a string or element, or the next pair of a list.
pub(super) fn bare(text: &str) -> &str {
    let starts_pair = |rest: &str| {
        let name = rest.bytes().take(40).take_while(|&b| b.is_ascii_alphanumeric() || b == b'_');
        let name = name.count();
        name > 0 && rest[name..].starts_with('=') && !rest[name..].starts_with("==")
    };
    let ends = |&(at, c): &(usize, char)| match c {
        '"' | '\'' | '`' => !text[at + 1..].starts_with(char::is_alphanumeric),
        '&' | ';' | ',' => starts_pair(&text[at + 1..]),
        '<' => text[at + 1..].starts_with('/'),
        ']' => text[at..].starts_with("]]>"),
        '…' => false,
        _ => c.is_whitespace() || c.len_utf8() > 2 && !c.is_alphanumeric(),
    };
    let value = &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)];
    let opens = value.contains(['(', '[', '{']);
    let closes = |c: char| ",;.:\\*".contains(c) || !opens && ")]}".contains(c);
    if value.ends_with("...") { value } else { value.trim_end_matches(closes) }
}
