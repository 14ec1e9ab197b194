//! Cuts a text short without cutting a word. A cut inside one could leave the very damage that
//! this tool is there to find.

/// At most that many characters from the start of a text.
pub(crate) fn whole_words(text: &str, characters: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(characters) else { return text };
    // Paths may be written in a script without spaces, so its punctuation is the better place.
    // Compact JSON has no gaps but its commas.
    let gaps: [fn(char) -> bool; 2] =
        [|c| c.is_whitespace() || "、。，".contains(c), |c| c == ',' || is_unspaced(c)];
    let seen = &text[..end + next.len_utf8()];
    let [gap, letter] = gaps.map(|is_gap| seen.rfind(is_gap).unwrap_or(0));
    let is_far = seen[gap..].chars().nth(LONGEST_CLAUSE).is_some();
    seen[..if is_far || gap == 0 { gap.max(letter) } else { gap }].trim_end()
}

/// The same, with a mark that cannot be taken for an ellipsis if there is more.
pub(crate) fn marked_start(text: &str, characters: usize) -> String {
    let start = whole_words(text, characters);
    format!("{start}{}", if start.len() < text.len() { " [and more]" } else { "" })
}

/// About so many characters from the start of a text and so many from its end, with `[cut]` for the
/// rest. The word in which the start would end is finished, unless that is very long.
pub(crate) fn abridged(text: &str, from_start: usize, from_end: usize) -> String {
    let most = whole_words(text, from_start.saturating_add(from_end).saturating_add(from_end / 2));
    if most.len() == text.len() && from_end > 0 {
        return text.to_owned();
    }
    let longer = whole_words(text, from_start.saturating_add(LONGEST_CLAUSE));
    let gap =
        longer.char_indices().skip(from_start).find(|(_, character)| character.is_whitespace());
    let start = gap.map_or(longer, |(end, _)| &longer[..end]);
    if start.len() == text.len() {
        return text.to_owned();
    }
    // The text may have been abridged before.
    let end = last_words(&text[start.len()..], from_end).trim_start_matches(CUT).trim_start();
    let start = start.trim_end_matches(CUT).trim_end();
    format!("{start} {CUT} {end}").trim().to_owned()
}

/// At most that many characters from the end of a text, from the start of a line if one is near.
pub(crate) fn last_lines(text: &str, characters: usize) -> &str {
    let end = last_words(text, characters);
    if end.len() == text.len()
        || text[..text.len() - end.len()].trim_end_matches(' ').ends_with('\n')
    {
        return end;
    }
    match end.split_once('\n') {
        Some((part, lines)) if part.len() < end.len() / 3 => lines.trim_start_matches(['\r', '\n']),
        _ => end,
    }
}

/// At most that many characters from the end of a text.
fn last_words(text: &str, characters: usize) -> &str {
    let Some((before, _)) = text.char_indices().nth_back(characters) else { return text };
    let mut rest = text[before..].char_indices();
    let gap = rest.find(|&(_, character)| character.is_whitespace() || is_unspaced(character));
    gap.map_or("", |(at, character)| text[before + at + character.len_utf8()..].trim_start())
}

/// Stands for what is left out. An ellipsis could be taken for the end of a cut id.
pub(crate) const CUT: &str = "[cut]";

/// How many characters may be given up in order to end at punctuation.
const LONGEST_CLAUSE: usize = 80;

/// Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(
        character,
        '\u{e00}'..='\u{109f}'
            | '\u{1780}'..='\u{17ff}'
            | '\u{3005}'..='\u{312f}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ff9f}'
            | '\u{20000}'..='\u{3ffff}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_cut_between_words_in_any_script() {
        assert_eq!(whole_words("see 4be91f07c3a8 now", 10), "see");
        assert_eq!(whole_words("4be91f07c3a8", 10), "");
        assert_eq!(whole_words(r#"{"id":7,"sha":"4be91f07"}"#, 18), r#"{"id":7"#);
        assert_eq!(whole_words("先测试，再合并分支", 6), "先测试");
        assert_eq!(whole_words("先测试再合并分支", 5), "先测试再合");
    }

    #[test]
    fn an_abridged_text_keeps_whole_words_of_both_ends() {
        let text = format!("see 4be91f07c3a8 {}and then stop", "more ".repeat(40));
        assert_eq!(abridged(&text, 6, 12), "see 4be91f07c3a8 [cut] then stop");
        assert_eq!(abridged(&text, 6, 0), "see 4be91f07c3a8 [cut]");
        assert_eq!(abridged(&text, usize::MAX, 12), text);
        assert_eq!(abridged(&"f".repeat(200), 6, 12), "[cut]");
        assert_eq!(abridged("see this [cut] and that", 10, 0), "see this [cut]");
        assert_eq!(
            abridged(&"先测试再合并".repeat(40), 3, 3).split(" [cut] ").last(),
            Some("再合并")
        );
    }

    #[test]
    fn the_end_of_a_text_starts_with_a_line_if_one_is_near() {
        assert_eq!(last_lines("Done a b\nNext: run all tests", 22), "Next: run all tests");
        assert_eq!(last_lines("Next: run all the tests\nSoon", 20), "all the tests\nSoon");
        assert_eq!(last_lines("Short", 22), "Short");
    }
}
