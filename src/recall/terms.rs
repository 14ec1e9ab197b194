//! The words of a query, and a text as the search sees it.

use crate::excerpt::is_unspaced;

/// A longer query is a pasted text, whose start says enough.
const MOST_TERMS: usize = 64;

/// English words that would match nearly every passage. They count if there is nothing else.
const COMMON: &str = "\
    a about an and are as at be by did do does for from had has have how i in is it me my of on or \
    our s that the their there these this those to us was we were what when where which who why with \
    you your";

/// Words that ask for the newest match, and are not looked for unless there is nothing else.
const NEWEST: [&str; 5] = ["final", "last", "latest", "newest", "recent"];

/// Each term is one word, or two neighbouring characters of a script without spaces.
pub(super) struct Terms {
    pub each: Vec<String>,
    /// The words that were written together, as those of a path, an id or a name in camel case are.
    compounds: Vec<String>,
    /// Whether it has a word such as `last`.
    pub wants_newest: bool,
}

impl Terms {
    pub fn of(query: &str) -> Self {
        let mut each = Vec::new();
        for word in query.split(|c: char| !is_letter(c)) {
            let letters: Vec<_> = word.chars().collect();
            for run in letters.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)) {
                let size = if is_unspaced(run[0]) { run.len().min(2) } else { run.len() };
                each.extend(run.windows(size).map(|term| String::from_iter(term).to_lowercase()));
            }
        }
        let asks_for_newest = |term: &String| NEWEST.contains(&term.as_str());
        let wants_newest = each.iter().any(asks_for_newest);
        let is_common =
            |term: &String| asks_for_newest(term) || COMMON.split(' ').any(|common| common == term);
        if !each.iter().all(is_common) {
            each.retain(|term| !is_common(term));
        }
        each.truncate(MOST_TERMS);
        each.sort();
        each.dedup();
        let is_compound = |word: &String| {
            word.trim_matches(|c| !is_letter(c)).contains(|c| !is_letter(c) && c != '\'')
        };
        let compounds = query.split_whitespace().map(unhumped).filter(is_compound);
        Self { each, compounds: compounds.take(MOST_TERMS).collect(), wants_newest }
    }

    /// An FTS5 query for each term, and then for each compound. It is quoted, so that none is taken
    /// for an operator.
    pub fn queries(&self) -> Vec<String> {
        let phrase = |term: &String| format!("\"{}\"", spaced(term).replace(['"', '\0'], " "));
        self.each.iter().chain(&self.compounds).map(phrase).collect()
    }

    /// Whether a term starts with one of those stems.
    pub fn mention(&self, stems: &[&str]) -> bool {
        self.each.iter().any(|term| stems.iter().any(|stem| term.starts_with(stem)))
    }
}

/// A text as it is indexed. A name in camel case is found both whole and by its words.
pub(super) fn searchable(text: &str) -> String {
    let mut searchable = spaced(text);
    let names = text.split(|c: char| !c.is_ascii_alphanumeric());
    for name in names.filter(|name| name.as_bytes().windows(2).any(is_hump)) {
        searchable.push(' ');
        searchable += &unhumped(name);
    }
    searchable
}

/// Whether a word of a name in camel case starts at the second of two bytes.
pub(super) fn is_hump(pair: &[u8]) -> bool {
    matches!(pair, [b'a'..=b'z', b'A'..=b'Z'])
}

fn unhumped(name: &str) -> String {
    let mut words = String::new();
    for (at, character) in name.char_indices() {
        if at > 0 && is_hump(&name.as_bytes()[at - 1..=at]) {
            words.push(' ');
        }
        words.push(character);
    }
    words
}

/// Vowel and tone marks belong to their word.
fn is_letter(character: char) -> bool {
    character.is_alphanumeric()
        || is_unspaced(character)
        || matches!(character, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{dff}')
}

/// The text with each character of a script without spaces standing as a word.
fn spaced(text: &str) -> String {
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

    #[test]
    fn a_name_in_camel_case_is_also_its_words() {
        assert_eq!(searchable("call parseHookInput()"), "call parseHookInput() parse Hook Input");
        assert_eq!(Terms::of("userId").queries(), [r#""userid""#, r#""user Id""#]);
    }
}
