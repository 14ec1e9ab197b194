//! A text without the marks that a terminal or an encoder added, and the way back to it.

use std::ops::Range;

const ESCAPE: u8 = 0x1b;

/// How source code, JSON and `cat -v` write the escape character.
const SPELLED_ESCAPES: [&str; 8] =
    [r"\u001b", r"\u001B", r"\x1b", r"\x1B", r"\033", r"\e", "^[", "␛"];

const ENTITIES: [(&str, char); 5] =
    [("&quot;", '"'), ("&#34;", '"'), ("&#39;", '\''), ("&apos;", '\''), ("&amp;", '&')];

/// A text with some parts left out or replaced by one character.
pub(crate) struct Plain {
    pub text: String,
    /// Each replacement's place in `text`, and where what it replaced ends in the original.
    edits: Vec<(Range<usize>, usize)>,
}

/// A part of a text, and what a reader takes it for.
type Edit = (Range<usize>, Option<char>);

impl Plain {
    /// The text without a terminal's codes, if it has any. `grep` puts them in the middle of words.
    pub fn without_colour(text: &str) -> Option<Self> {
        Self::edited(text, [ESCAPE, b'['], terminal_code)
    }

    /// The text with JSON's escapes and HTML's quotes read, however deeply nested, if it has any.
    pub(super) fn unescaped(text: &str) -> Option<Self> {
        Self::edited(text, [b'\\', b'&'], escape)
    }

    /// `edit` is asked at each of the marks, with the text that no earlier edit has taken.
    fn edited(
        original: &str,
        [one, other]: [u8; 2],
        edit: impl Fn(&str, usize) -> Option<Edit>,
    ) -> Option<Self> {
        let (mut plain, mut copied) = (Self { text: String::new(), edits: Vec::new() }, 0);
        for at in memchr::memchr2_iter(one, other, original.as_bytes()) {
            let rest = &original[copied..];
            let found = at.checked_sub(copied).and_then(|at| edit(rest, at));
            let Some((span, replacement)) = found else { continue };
            plain.text.reserve(rest.len());
            plain.text.push_str(&rest[..span.start]);
            let start = plain.text.len();
            plain.text.extend(replacement);
            copied += span.end;
            plain.edits.push((start..plain.text.len(), copied));
        }
        (copied > 0).then(|| Self { text: plain.text + &original[copied..], ..plain })
    }

    /// How many parts were left out or replaced.
    pub(super) fn edits(&self) -> usize {
        self.edits.len()
    }

    /// Where a span of the plain text stands in the original.
    pub(super) fn original(&self, span: Range<usize>) -> Range<usize> {
        let after = |edits: usize, offset: usize| match self.edits[..edits].last() {
            Some((place, end)) => end + offset - place.end,
            None => offset,
        };
        let start = self.edits.partition_point(|(place, _)| place.end <= span.start);
        let end = self.edits.partition_point(|(place, _)| place.start < span.end);
        after(start, span.start)..after(end, span.end)
    }
}

/// Colours take no room. Any other code moves the cursor, and so parts two words.
fn terminal_code(text: &str, at: usize) -> Option<Edit> {
    let (before, rest) = (&text[..at], &text.as_bytes()[at..]);
    match rest {
        [ESCAPE, b'(', b'B', ..] => return Some((at..at + 3, None)),
        [ESCAPE, b'\\', ..] => return Some((at..at + 2, Some(' '))),
        [ESCAPE, ..] => return None,
        _ => {}
    }
    let parameters = rest[1..].iter().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
    let command = *rest.get(1 + parameters).filter(|byte| byte.is_ascii_alphabetic())?;
    let (end, is_colour) = (at + parameters + 2, matches!(command, b'm' | b'K'));
    if before.as_bytes().last() == Some(&ESCAPE) {
        return Some((at - 1..end, (!is_colour).then_some(' ')));
    }
    let mut spelled = SPELLED_ESCAPES.iter().filter(|_| is_colour);
    let before = spelled.find_map(|escape| before.strip_suffix(escape))?;
    Some((before.trim_end_matches('\\').len()..end, None))
}

fn escape(text: &str, at: usize) -> Option<Edit> {
    let rest = &text[at..];
    if rest.starts_with('&') {
        let (entity, meant) = ENTITIES.iter().find(|(entity, _)| rest.starts_with(entity))?;
        return Some((at..at + entity.len(), Some(*meant)));
    }
    let (length, meant) = match *rest.as_bytes().get(1)? {
        b'n' => (2, '\n'),
        b'r' => (2, '\r'),
        b't' => (2, '\t'),
        quoted @ (b'"' | b'\'' | b'/') => (2, char::from(quoted)),
        b'u' => (6, char::from_u32(u32::from_str_radix(rest.get(2..6)?, 16).ok()?)?),
        _ => return None,
    };
    Some((text[..at].trim_end_matches('\\').len()..at + length, Some(meant)))
}

#[cfg(test)]
mod tests {
    use crate::identifier::table::yes;
    use crate::identifier::{Class, Extractor};

    #[test]
    fn colour_codes_are_not_text() {
        let cases = [
            "\x1b[32msrc/pool.go\x1b[m",
            "src/\x1b[01;31m\x1b[Kpool\x1b[m\x1b[K.go",
            "\x1b[38;5;208msrc/pool.go\x1b(B\x1b[m",
            "done\x1b[2Gsrc/pool.go",
            "\x1b]8;;\x1b\\src/pool.go",
            r#""\u001b[1msrc/pool.go\u001b[0m""#,
            "^[[1msrc/pool.go^[[0m",
        ];
        yes(Class::Path, &cases.map(|text| (text, "src/pool.go")));
    }

    #[test]
    fn spans_are_those_of_the_coloured_text_in_every_class() {
        let mut extractor = Extractor::default();
        extractor.add_class("order", r"\bORD\d+").unwrap();
        extractor.add_needles("rye");
        let text = "é \x1b[33m4be91f0\x1b[m \x1b[1mORD\x1b[0m42\x1b[0m \x1b[1mrye";
        let found = extractor.identifiers(text);
        let found: Vec<_> = found.iter().map(|id| (&*id.text, &text[id.span.clone()])).collect();
        assert_eq!(found, [("4be91f0", "4be91f0"), ("ORD42", "ORD\x1b[0m42"), ("rye", "rye")]);
    }
}
