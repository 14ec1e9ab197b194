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
}
