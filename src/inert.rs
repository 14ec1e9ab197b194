//! Makes strangers' text inert, so that no terminal, shell or CI runner acts on it.

use std::fmt::{Display, Write};

/// Whether a character can move the cursor, reorder the text or hide in it.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}')
}

/// The text on one line, with each active character spelled out as `\u{1b}`.
///
/// A CI runner obeys a line that starts with `::`, and `##[` or `##vso[` anywhere. Text may be
/// wrapped later, so `::` is defused after any space too.
pub(crate) fn line(text: impl Display) -> String {
    let text = text.to_string();
    let is_printable = text.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if is_printable && !text.contains("::") && !text.contains("##") {
        return text;
    }
    let (mut inert, mut done) = (String::with_capacity(text.len()), 0);
    let is_doubtful = |&(_, c): &(usize, char)| matches!(c, ..' ' | ':' | '#' | '\x7f'..);
    for (at, c) in text.char_indices().filter(is_doubtful) {
        inert.push_str(&text[done..at]);
        done = at + c.len_utf8();
        let rest = &text[at..];
        let command = rest.starts_with("::") && !text[..at].ends_with(|c: char| !c.is_whitespace())
            || starts_log_command(rest);
        match c {
            '\n' | '\t' => inert.push(' '),
            '\r' if rest.starts_with("\r\n") => {}
            c if command || is_active(c) => _ = write!(inert, "{}", c.escape_unicode()),
            c => inert.push(c),
        }
    }
    inert + &text[done..]
}

/// Like [`line`], but line feeds stay.
pub(crate) fn lines(text: &str) -> String {
    text.split('\n').map(|own| line(own.trim_end_matches('\r'))).collect::<Vec<_>>().join("\n")
}

/// A word as a POSIX shell must be given it.
pub(crate) fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "/._-:%@+,=…".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Whether the text starts with a command that CI runners find anywhere in a line.
pub(crate) fn starts_log_command(text: &str) -> bool {
    ["##[", "##vso[", "##teamcity["].iter().any(|command| text.starts_with(command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_reordering_and_workflow_commands_are_spelled_out() {
        assert_eq!(line("\x1b[2J\u{202e}a\rb"), r"\u{1b}[2J\u{202e}a\u{d}b");
        assert_eq!(lines("a\r\n  ::error::x ##[group]"), "a\n  \\u{3a}:error::x \\u{23}#[group]");
    }

    #[test]
    fn ordinary_text_is_unchanged() {
        let text = "t.py::test_x, ## Goal, résumé, 設計 and atom:f6b7…";
        assert_eq!(line(text), text);
    }
}
