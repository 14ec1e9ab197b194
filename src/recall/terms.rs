//! The words of a query, and a text as the search sees it.

use crate::excerpt::is_unspaced;

/// A longer query is a pasted text, whose start says enough.
const MOST_TERMS: usize = 64;

/// English words that would match nearly every passage. They count if there is nothing else.
const COMMON: &str = "\
    a about an and are as at be by did do does for from had has have how i in is it me my of on or \
    our that the their there these this those to us was we were what when where which who why with \
    you your";

/// Each term is one word, or two neighbouring characters of a script without spaces.
pub(super) struct Terms {
    pub each: Vec<String>,
    /// The words that were written together, as those of a path or an id are.
    compounds: Vec<String>,
}

impl Terms {
    pub fn of(query: &str) -> Self {
        let mut each = Vec::new();
        for word in query.split(|c: char| !is_letter(c)) {
            let letters: Vec<_> = word.chars().collect();
            for run in letters.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)) {
                let size = if is_unspaced(run[0]) { run.len().min(2) } else { run.len() };
                each.extend(run.windows(size).map(|own| String::from_iter(own).to_lowercase()));
            }
        }
        let is_common = |term: &String| COMMON.split(' ').any(|common| common == term);
        if !each.iter().all(is_common) {
            each.retain(|term| !is_common(term));
        }
        each.truncate(MOST_TERMS);
        each.sort();
        each.dedup();
        let is_compound = |word: &&str| {
            word.trim_matches(|c| !is_letter(c)).contains(|c| !is_letter(c) && c != '\'')
        };
        let compounds = query.split_whitespace().filter(is_compound).take(MOST_TERMS);
        Self { each, compounds: compounds.map(str::to_owned).collect() }
    }

    /// An FTS5 query for each. It is quoted, so that none is taken for an operator.
    pub fn queries(&self) -> Vec<String> {
        let phrase = |term: &String| format!("\"{}\"", spaced(term).replace(['"', '\0'], " "));
        self.each.iter().chain(&self.compounds).map(phrase).collect()
    }
}

/// Vowel and tone marks belong to their word.
fn is_letter(character: char) -> bool {
    character.is_alphanumeric()
        || is_unspaced(character)
        || matches!(character, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{dff}')
}

/// The text with each character of a script without spaces standing as a word.
pub(super) fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unspaced(character) {
            spaced.extend([' ', character, ' '])
        } else {
            spaced.push(character)
        }
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_becomes_words_and_pairs_of_characters() {
        assert_eq!(Terms::of("the P2 Findings of it").each, ["findings", "p2"]);
        assert_eq!(Terms::of("支付模块api").each, ["api", "付模", "支付", "模块"]);
        assert_eq!(Terms::of("to be").each, ["be", "to"]);
        assert_eq!(Terms::of("a\"b NOT").queries(), [r#""b""#, r#""not""#, r#""a b""#]);
    }
}
