//! The words in the name of a tool or an argument, and the arguments in a call's text.

/// The words of `issueId`, `issue_id` or `issue-id`, in lower case.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    for character in name.chars() {
        if previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
        previous = character;
    }
    let words = spaced.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// A tool's name without that of the server which offers it.
pub(super) fn without_server(tool: &str) -> &str {
    tool.rsplit_once("__").map_or(tool, |(_, name)| name)
}

/// The `name: value` lines of a call's text. Of a value with several lines, only the first.
pub(super) fn arguments(call: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = call.lines().filter_map(|line| line.split_once(": "));
    pairs.filter(|(name, _)| !name.contains(' '))
}
