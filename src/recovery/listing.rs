//! The lists in a reply, as Markdown writes them.

/// A list is long if it is numbered up to this, or has so many items of another sort in a row.
const NUMBERED: usize = 5;
const UNNUMBERED: usize = 8;

/// Whether a reply holds a list that a summary is likely to reduce to its count.
pub(crate) fn has_long_list(reply: &str) -> bool {
    let mut numbers = prose(reply).filter_map(number).filter_map(|digits| digits.parse().ok());
    let is_numbered = (1..=NUMBERED).all(|wanted| numbers.any(|found: usize| found == wanted));
    let mut in_a_row = 0;
    // What is indented belongs to the item above it.
    let mut lines = prose(reply).filter(|line| !line.is_empty() && !line.starts_with(' '));
    is_numbered
        || lines.any(|line| {
            let is_item = ["- ", "* ", "|"].iter().any(|mark| line.starts_with(mark));
            in_a_row = if is_item { in_a_row + 1 } else { 0 };
            in_a_row >= UNNUMBERED
        })
}

/// The lines outside code blocks.
pub(super) fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut in_code = false;
    text.lines().filter(move |line| {
        in_code ^= is_fence(line);
        !in_code && !is_fence(line)
    })
}

pub(super) fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// The number of an item such as `3. Retry`, `**3) Retry**`, `### 3. Retry` or `| 3 | Retry |`.
pub(super) fn number(line: &str) -> Option<&str> {
    let item = line.trim_start_matches(['#', '*', '|', ' ']);
    let rest = item.trim_start_matches(|character: char| character.is_ascii_digit());
    let digits = &item[..item.len() - rest.len()];
    let is_marked = [". ", ") ", ".*", " |", "、"].iter().any(|mark| rest.starts_with(mark));
    (is_marked && matches!(digits.len(), 1..=3)).then_some(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_has_its_number_in_any_dress() {
        for line in ["3. Retry", "**3) Retry**", "### 3. Retry", "| 3 | Retry |", "**3.** Retry"] {
            assert_eq!(number(line), Some("3"), "{line}");
        }
        for line in ["3.5 seconds", "2026. A year", "- Retry", "3 retries"] {
            assert_eq!(number(line), None, "{line}");
        }
    }

    #[test]
    fn several_short_lists_make_no_long_one() {
        assert!(!has_long_list(&"Then:\n1. a\n2. b\n3. c\n".repeat(4)));
        assert!(!has_long_list(&"Then:\n- a\n- b\n- c\n".repeat(4)));
        assert!(has_long_list(&"- a\n  because\n\n".repeat(8)));
    }

    #[test]
    fn lines_of_code_make_no_list() {
        let steps = "1. a\n2. b\n3. c\n4. d\n5. e\n";
        assert!(has_long_list(steps));
        assert!(!has_long_list(&format!("```\n{steps}```\n")));
    }
}
