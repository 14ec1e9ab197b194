//! The lists in a reply, as Markdown writes them.

/// A list is long if it has so many items that can be named by a number, or so many bullets.
const NUMBERED: usize = 5;
const BULLETS: usize = 12;

/// Whether a reply holds a list that a summary is likely to reduce to its count.
pub(crate) fn has_long_list(reply: &str) -> bool {
    let count = |is_item: fn(&str) -> bool| prose(reply).filter(|line| is_item(line)).count();
    count(|line| number(line).is_some()) >= NUMBERED
        // A table's first two lines are its heading.
        || count(|line| line.starts_with('|')) >= NUMBERED + 2
        || count(|line| line.starts_with("- ") || line.starts_with("* ")) >= BULLETS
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
    fn lines_of_code_make_no_list() {
        let steps = "1. a\n2. b\n3. c\n4. d\n5. e\n";
        assert!(has_long_list(steps));
        assert!(!has_long_list(&format!("```\n{steps}```\n")));
    }
}
